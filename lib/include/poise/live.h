/// The live page: its server, and the parts of it that a report can hold.
#ifndef POISE_LIVE_H
#define POISE_LIVE_H

#include "poise/report.h"

/// One request of the page.
typedef struct poise_exchange poise_exchange;

/// Called on several threads at once. `job` is a word, and `body` ends with a zero.
typedef void poise_answerer(void *context, const char *job, const char *body,
                            poise_exchange *exchange);

typedef struct poise_server {
    const char *address; ///< For a browser. It holds the token that every request needs.
} poise_server;

/// Serves the page on loopback until the result is freed with poise_result_free. Port 0 takes any
/// that is free. On failure, returns NULL and fills `error`.
POISE_API poise_server *poise_serve(int port, poise_answerer *answer, void *context,
                                    poise_error *error);
/// Copies the text. Unless `ok`, it is a message for the user.
POISE_API void poise_exchange_reply(poise_exchange *exchange, bool ok, const char *text);
/// The same for a file.
POISE_API void poise_exchange_send(poise_exchange *exchange, const char *bytes, size_t length);
/// Of the body, which may hold zeros.
POISE_API size_t poise_exchange_length(const poise_exchange *exchange);
/// Whether the page still waits for the answer. It fits the option `progress`.
POISE_API bool poise_exchange_wanted(void *exchange, double share_done);

/// The first params whose names hold those words, as JSON for the page.
POISE_API poise_bytes *poise_find_params(const poise_model *model, const char *text,
                                         poise_error *error);

/// HTML for `poise_html_page`: sliders that redraw the shipped loop in the reader's browser. It
/// fails for a model that cannot be exported, or that has no param with a range.
POISE_API poise_bytes *poise_report_sliders(const poise_model *model,
                                            const poise_check_result *check, poise_error *error);

/// HTML for the end of a page, which draws all its POISE_AS_CHARTS.
POISE_API poise_bytes *poise_chart_script(poise_error *error);

#endif
