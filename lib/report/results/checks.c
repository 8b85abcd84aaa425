// Several verdicts as one JSON document.
#include "report/page.h"

typedef struct batch {
    const poise_checked *const *items;
    int count;
} batch;

static void json_of_one(poise_page *p, const void *item)
{
    const poise_checked *c = item;
    poise_json_string(p, "file", c->file);
    poise_json_string(p, "variant", c->variant);
    poise_json_number(p, "status", c->status);
    if (c->check)
        poise_check_reporter.json(p, c->check);
    else if (c->rig)
        poise_rig_reporter.json(p, c->rig);
    else
        poise_json_bool(p, "pass", false);
}

static void json(poise_page *p, const void *result)
{
    const batch *all = result;
    poise_json_open(p, "results", "[");
    for (int k = 0; k < all->count; k++) {
        const poise_checked *c = all->items[k];
        p->model = c->model;
        p->name = poise_name_for(c->model, c->name);
        poise_json_result(p, NULL, &(poise_reporter){.json = json_of_one}, c);
    }
    poise_json_close(p, ']');
}

poise_bytes *poise_report_checks(const poise_checked *const *items, int count, poise_error *error)
{
    return poise_report(&(poise_reporter){.json = json}, NULL, &(batch){items, count}, "Several",
                        POISE_AS_JSON, error);
}
