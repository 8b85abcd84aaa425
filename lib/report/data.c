// JSON and CSV.
#include "report/page.h"

#include <stdlib.h>

static bool on_one_line(const poise_page *page)
{
    return page->inline_levels & ((1U << page->depth) - 1);
}

static void begin_value(poise_page *page, const char *key)
{
    poise_put(page->out, page->fresh ? "" : on_one_line(page) ? ", " : ",");
    if (page->depth && !on_one_line(page))
        poise_putf(page->out, "\n%*s", 2 * page->depth, "");
    if (key) {
        poise_put_escaped(page->out, key, POISE_AS_JSON);
        poise_put(page->out, ": ");
    }
    page->fresh = false;
}

void poise_json_open(poise_page *page, const char *key, const char *brackets)
{
    begin_value(page, key);
    poise_put_bytes(page->out, brackets, 1);
    page->inline_levels =
        (page->inline_levels & ~(1U << page->depth)) | (uint32_t)(brackets[1] != 0) << page->depth;
    page->depth++;
    page->fresh = true;
}

void poise_json_close(poise_page *page, char bracket)
{
    if (!page->fresh && !on_one_line(page))
        poise_putf(page->out, "\n%*s", 2 * page->depth - 2, "");
    poise_put_bytes(page->out, &bracket, 1);
    page->depth--;
    page->fresh = false;
}

/// A reader would take a number past a double's range for infinity, or for 0.
static void put_digits(poise_page *page, const char *key, const char *digits)
{
    const bool beyond = poise_reads_codes && strchr(digits, 'e') && !isnormal(strtod(digits, NULL));
    begin_value(page, key);
    poise_put_escaped(page->out, digits, beyond ? POISE_AS_JSON : POISE_AS_TEXT);
}

void poise_json_number(poise_page *page, const char *key, double value)
{
    put_digits(page, key, isfinite(value) ? poise_exact(value).text : "null");
}

/// If that is the first of a large array's places, puts its summary. Returns whether the place is
/// no more than a part of one.
bool poise_json_summary(poise_page *page, const double *x, int count, int index)
{
    double summary[POISE_SUMMARY_SIZE];
    if (poise_summary_at(page, x, count, index, summary)) {
        poise_json_open(page, page->model->states[index].array, "{{");
        for (int k = 0; k < POISE_SUMMARY_SIZE; k++)
            poise_json_number(page, poise_summary_names[k], summary[k]);
        poise_json_close(page, '}');
    }
    return poise_is_in_summary(page->model, index);
}

void poise_json_typed_state(poise_page *page, const char *key, const double *kept)
{
    const poise_model *model = page->model;
    poise_json_open(page, key, "{{");
    for (int i = 0; i < poise_shown_count(model); i++)
        if (!poise_json_summary(page, kept, poise_shown_count(model), i))
            put_digits(
                page, poise_state_name(model, i),
                poise_typed_text(model->states[i].type, kept[i],
                                 kept + poise_word_slot(model->dice ? model->dice : model, i))
                    .text);
    poise_json_close(page, '}');
}

void poise_json_undecided(poise_page *page, const char *key)
{
    POISE_PUSH(page->pool, page->undecided, page->undecided_count, key);
}

void poise_json_settled(poise_page *page, const char *path, const char *key, double value)
{
    if (isnan(value))
        poise_json_undecided(page, path ? POISE_WORDS(page, "%s.%s", path, key) : key);
    else
        poise_json_number(page, key, value);
}

void poise_json_bool(poise_page *page, const char *key, bool value)
{
    begin_value(page, key);
    poise_put(page->out, value ? "true" : "false");
}

void poise_json_string(poise_page *page, const char *key, const char *value)
{
    begin_value(page, key);
    poise_put_escaped(page->out, value ? value : "null", value ? POISE_AS_JSON : POISE_AS_TEXT);
}

void poise_json_strings(poise_page *page, const char *key, const char *const *values, int count)
{
    poise_json_open(page, key, "[");
    for (int i = 0; i < count; i++)
        poise_json_string(page, NULL, values[i]);
    poise_json_close(page, ']');
}

void poise_json_state(poise_page *page, const char *key, const double *x, int count)
{
    poise_json_open(page, key, "{{");
    for (int i = 0; i < count; i++)
        if (!poise_json_summary(page, x, count, i))
            poise_json_number(page, poise_state_name(page->model, i), x[i]);
    poise_json_close(page, '}');
}

void poise_json_complex(poise_page *page, const char *key, const poise_eigenvalue *values,
                        int count)
{
    poise_json_open(page, key, "[[");
    for (int k = 0; k < count; k++) {
        poise_json_open(page, NULL, "[");
        poise_json_number(page, NULL, values[k].re);
        poise_json_number(page, NULL, values[k].im);
        poise_json_close(page, ']');
    }
    poise_json_close(page, ']');
}

void poise_csv_text(poise_page *page, const char *text)
{
    poise_put(page->out, page->fresh ? "" : ",");
    poise_put_escaped(page->out, text ? text : "", POISE_AS_CSV);
    page->fresh = false;
}

void poise_csv_number(poise_page *page, double value)
{
    poise_csv_text(page, "");
    poise_put(page->out, isnan(value) ? "" : poise_exact(value).text);
}

void poise_csv_state(poise_page *page, const double *x)
{
    for (int i = 0; i < page->model->state_count; i++)
        poise_csv_number(page, x[i]);
}

void poise_csv_header(poise_page *page, const char *titles, bool states)
{
    poise_csv_text(page, "");
    poise_put(page->out, titles);
    for (int i = 0; states && i < page->model->state_count; i++)
        poise_csv_text(page, poise_state_name(page->model, i));
    poise_csv_end(page);
}

void poise_csv_end(poise_page *page)
{
    poise_put(page->out, "\n");
    page->fresh = true;
}
