#include "base/job.h"
#include "poise/live.h"

static void refuse(void *context)
{
    (void)context;
    POISE_REFUSE("this build has no live page: it needs libmicrohttpd and CodeMirror");
}

poise_server *poise_serve(int port, poise_answerer *answer, void *context, poise_error *error)
{
    (void)port, (void)answer;
    poise_job(refuse, context, error);
    return NULL;
}

void poise_exchange_reply(poise_exchange *exchange, bool ok, const char *text)
{
    (void)exchange, (void)ok, (void)text;
}

bool poise_exchange_wanted(void *exchange, double share_done)
{
    (void)exchange, (void)share_done;
    return false;
}

void poise_exchange_send(poise_exchange *exchange, const char *bytes, size_t length)
{
    (void)exchange, (void)bytes, (void)length;
}

size_t poise_exchange_length(const poise_exchange *exchange)
{
    (void)exchange;
    return 0;
}
