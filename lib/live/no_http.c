#include "base/job.h"
#include "poise/live.h"

static void refuse(void *context)
{
    (void)context;
    POISE_REFUSE("this build has no live page: it needs libmicrohttpd and Chart.js");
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
