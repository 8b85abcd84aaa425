// Every call to libmicrohttpd. Any page that the user visits can send requests to loopback, so each
// must name this host, come from no other origin, and carry the token.
#include "base/library.h"
#include "base/text.h"
#include "live/assets.h"
#include "poise/live.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>

// clang-format off
#define CALLS(X) \
    X(MHD_start_daemon) X(MHD_stop_daemon) \
    X(MHD_lookup_connection_value) X(MHD_get_connection_info) \
    X(MHD_create_response_from_buffer) X(MHD_add_response_header) \
    X(MHD_queue_response) X(MHD_destroy_response)
// clang-format on
POISE_LIBRARY(http, POISE_MICROHTTPD, CALLS, NULL);

enum { MOST_BODY = 10 << 20, MOST_CONNECTIONS = 32, IDLE_SECONDS = 60, TOKEN_BYTES = 16 };

typedef struct server {
    poise_server shown;
    poise_answerer *answer;
    void *context;
    int port;
    const char *token, *hosts[2];
} server;

struct poise_exchange {
    struct MHD_Connection *connection;
    enum MHD_Result sent;
    size_t length, room;
    char body[];
};

static enum MHD_Result send_bytes(struct MHD_Connection *connection, unsigned status,
                                  const char *text, size_t length)
{
    const char *const headers[][2] = {{"Content-Type", text == poise_live_page
                                                           ? "text/html; charset=utf-8"
                                                           : "text/plain; charset=utf-8"},
                                      {"Content-Security-Policy", poise_live_policy},
                                      {"X-Content-Type-Options", "nosniff"},
                                      {"Referrer-Policy", "same-origin"},
                                      {"Cache-Control", "no-store"}};
    struct MHD_Response *response =
        http.MHD_create_response_from_buffer(length, (void *)text, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    for (int k = 0; k < POISE_COUNT(headers); k++)
        http.MHD_add_response_header(response, headers[k][0], headers[k][1]);
    const enum MHD_Result result = http.MHD_queue_response(connection, status, response);
    http.MHD_destroy_response(response);
    return result;
}

static enum MHD_Result send_text(struct MHD_Connection *connection, unsigned status,
                                 const char *text)
{
    return send_bytes(connection, status, text, strlen(text));
}

void poise_exchange_send(poise_exchange *exchange, const char *bytes, size_t length)
{
    exchange->sent = send_bytes(exchange->connection, MHD_HTTP_OK, bytes, length);
}

size_t poise_exchange_length(const poise_exchange *exchange)
{
    return exchange->length;
}

void poise_exchange_reply(poise_exchange *exchange, bool ok, const char *text)
{
    exchange->sent = send_text(exchange->connection, ok ? MHD_HTTP_OK : MHD_HTTP_BAD_REQUEST, text);
}

bool poise_exchange_wanted(void *exchange, double share_done)
{
    (void)share_done;
    // A browser sends nothing more while it waits, so anything to read is the end of the stream.
    return !poise_os_has_input(
        (intptr_t)http
            .MHD_get_connection_info(((poise_exchange *)exchange)->connection,
                                     MHD_CONNECTION_INFO_CONNECTION_FD)
            ->connect_fd);
}

static bool is_own_host(const server *s, const char *host)
{
    return host && (strcmp(host, s->hosts[0]) == 0 || strcmp(host, s->hosts[1]) == 0);
}

/// In a time that does not tell how much of it is right.
static bool is_token(const server *s, const char *given)
{
    int differs = !given || strlen(given) != strlen(s->token);
    for (size_t k = 0, count = differs ? 0 : strlen(given); k < count; k++)
        differs |= given[k] ^ s->token[k];
    return !differs;
}

static const char *why_forbidden(const server *s, struct MHD_Connection *connection)
{
    const char *origin = http.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
    if (!is_own_host(s, http.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host")))
        return "That is not this server's host name.\n";
    if (origin && (strncmp(origin, "http://", strlen("http://")) != 0 ||
                   !is_own_host(s, origin + strlen("http://"))))
        return "Requests from other sites are refused.\n";
    return is_token(s, http.MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "token"))
               ? NULL
               : "Use the whole address that 'poise serve' printed, with its token.\n";
}

static enum MHD_Result begin(const server *s, struct MHD_Connection *connection, const char *url,
                             const char *method, void **exchange)
{
    const char *trouble = why_forbidden(s, connection),
               *length =
                   http.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Length");
    if (trouble)
        return send_text(connection, MHD_HTTP_FORBIDDEN, trouble);
    if (strcmp(method, "GET") == 0 && strcmp(url, "/") == 0)
        return send_text(connection, MHD_HTTP_OK, poise_live_page);
    if (strcmp(method, "POST") != 0 || *url != '/')
        return send_text(connection, MHD_HTTP_NOT_FOUND, "There is only the one page.\n");
    const size_t room = length ? strtoull(length, NULL, 10) : MOST_BODY;
    if (room > MOST_BODY)
        return send_text(connection, MHD_HTTP_CONTENT_TOO_LARGE,
                         "The limit of a request is 10 MB.\n");
    poise_exchange *made = *exchange = calloc(1, sizeof(poise_exchange) + room + 1);
    if (made)
        made->room = room;
    return made ? MHD_YES : MHD_NO;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *data,
                                  size_t *size, void **kept)
{
    (void)version;
    const server *s = context;
    poise_exchange *exchange = *kept;
    if (!exchange)
        return begin(s, connection, url, method, kept);
    if (*size > exchange->room - exchange->length)
        return MHD_NO;
    if (*size) {
        memcpy(exchange->body + exchange->length, data, *size);
        exchange->length += *size;
        *size = 0;
        return MHD_YES;
    }
    exchange->connection = connection;
    s->answer(s->context, url + 1, exchange->body, exchange);
    return exchange->sent;
}

static void on_done(void *context, struct MHD_Connection *connection, void **kept,
                    enum MHD_RequestTerminationCode why)
{
    (void)context, (void)connection, (void)why;
    free(*kept);
}

/// The socket is ours to make, so that a failure has its reason.
static MHD_socket listen_on(int *port)
{
    const char *why;
    const intptr_t listener = poise_os_listen(port, MOST_CONNECTIONS, &why);
    if (listener < 0)
        POISE_REFUSE("cannot listen on port %d: %s; choose another, or leave --port out", *port,
                     why);
    return (MHD_socket)listener;
}

static void stop(void *daemon)
{
    http.MHD_stop_daemon(daemon);
}

static void start(poise_pool *pool, void *result, void *context)
{
    server *s = result;
    unsigned char secret[TOKEN_BYTES];
    poise_text *token = poise_text_new(pool);
    *s = *(const server *)context;
    if (s->port < 0 || s->port > UINT16_MAX)
        POISE_REFUSE("a port is from 1 to 65535");
    poise_library_need(&http_library);
    if (!poise_os_secret(secret, sizeof secret))
        poise_fail(POISE_IO_FAILED, POISE_NOWHERE, "cannot make a token: %s", strerror(errno));
    for (int k = 0; k < TOKEN_BYTES; k++)
        poise_putf(token, "%02x", secret[k]);
    const MHD_socket listener = listen_on(&s->port);
    // A browser leaves out the usual port.
    const char *port = s->port == 80 ? "" : poise_format(pool, ":%d", s->port);
    s->token = token->data;
    s->hosts[0] = poise_format(pool, "127.0.0.1%s", port);
    s->hosts[1] = poise_format(pool, "localhost%s", port);
    s->shown.address = poise_format(pool, "http://%s/?token=%s", s->hosts[0], s->token);
    poise_own(pool,
              http.MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_AUTO_INTERNAL_THREAD, 0,
                                    NULL, NULL, on_request, s, MHD_OPTION_LISTEN_SOCKET, listener,
                                    MHD_OPTION_NOTIFY_COMPLETED, on_done, NULL,
                                    MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
                                    MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
                                    MHD_OPTION_THREAD_STACK_SIZE, (size_t)8 << 20, MHD_OPTION_END),
              stop);
}

poise_server *poise_serve(int port, poise_answerer *answer, void *context, poise_error *error)
{
    return poise_produce(sizeof(server), start, &(server){{0}, answer, context, port}, error);
}
