// Verdicts as JUnit XML. What is undecided is an error there, since a skipped test would pass a
// build.
#include "report/page.h"

typedef struct batch {
    const poise_checked *const *items;
    int count;
} batch;

typedef struct suite {
    const char *name;
    poise_text *cases;
    int counts[POISE_NO_VERDICT + 1];
} suite;

static void put_attribute(poise_text *out, const char *key, const char *value)
{
    poise_putf(out, " %s=\"", key);
    poise_put_escaped(out, value ? value : "", POISE_AS_HTML);
    poise_put(out, "\"");
}

/// `details` is escaped already.
static void add_case(suite *s, const char *name, poise_verdict verdict, const char *message,
                     const char *details)
{
    const char *element = verdict == POISE_FAIL ? "failure" : "error";
    s->counts[verdict]++;
    poise_put(s->cases, "    <testcase");
    put_attribute(s->cases, "classname", s->name);
    put_attribute(s->cases, "name", name);
    if (verdict == POISE_PASS) {
        poise_put(s->cases, "/>\n");
        return;
    }
    poise_putf(s->cases, ">\n      <%s", element);
    put_attribute(s->cases, "message", message);
    poise_putf(s->cases, ">%s</%s>\n    </testcase>\n", details, element);
}

static void add_check(poise_pool *pool, suite *s, const poise_checked *c)
{
    poise_page page = {pool, c->model, poise_name_for(c->model, c->name), poise_text_new(pool)};
    poise_text *details = poise_text_new(pool);
    for (int k = 0; c->check && k < c->check->goal_count; k++)
        add_case(s, c->check->goals[k]->text, c->check->goals[k]->verdict,
                 c->check->goals[k]->measured, "");
    poise_reads_codes = c->model && c->model->has_big;
    const char *headline = c->check ? poise_headline_of(&page, &poise_check_reporter, c->check)
                                    : poise_headline_of(&page, &poise_rig_reporter, c->rig);
    poise_reads_codes = false;
    poise_write_blocks(&page, POISE_AS_TEXT);
    for (const char *line = page.out->data; *line;
         line += strcspn(line, "\n"), line += *line != 0) {
        poise_put_escaped(details, poise_substring(pool, line, strcspn(line, "\n")), POISE_AS_HTML);
        poise_put(details, "\n");
    }
    add_case(s, "the whole check", c->check ? c->check->verdict : c->rig->verdict, headline,
             details->data);
}

static void write_suites(poise_pool *pool, void *result, void *context)
{
    const batch *all = context;
    poise_text *out = poise_text_new(pool);
    poise_put(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"poise\">\n");
    for (int k = 0; k < all->count; k++) {
        POISE_SCRATCH(scratch);
        const poise_checked *c = all->items[k];
        suite s = {poise_format(scratch, "%s%s%s", c->file ? c->file : "model",
                                c->variant ? ", " : "", c->variant ? c->variant : ""),
                   poise_text_new(scratch)};
        if (c->check || c->rig)
            add_check(scratch, &s, c);
        else
            add_case(&s, "the whole check", POISE_NO_VERDICT, c->trouble, "");
        poise_put(out, "  <testsuite");
        put_attribute(out, "name", s.name);
        poise_putf(out, " tests=\"%d\" failures=\"%d\" errors=\"%d\">\n%s  </testsuite>\n",
                   s.counts[POISE_PASS] + s.counts[POISE_FAIL] + s.counts[POISE_NO_VERDICT],
                   s.counts[POISE_FAIL], s.counts[POISE_NO_VERDICT], s.cases->data);
    }
    poise_put(out, "</testsuites>\n");
    *(poise_bytes *)result = (poise_bytes){out->data, out->length};
}

poise_bytes *poise_report_junit(const poise_checked *const *items, int count, poise_error *error)
{
    return poise_produce(sizeof(poise_bytes), write_suites, &(batch){items, count}, error);
}
