#include "lang/params.h"
#include "base/dates.h"
#include "sheet/tables.h"

#include "base/limits.h"
#include "base/unicode.h"
#include "model/model.h"

#include <ctype.h>
#include <string.h>

static const char *loosened(poise_pool *pool, const char *name)
{
    char *loose = POISE_NEW(pool, char, strlen(name) + 1), *out = loose;
    for (const char *c = name; *c; c++)
        if (!strchr(" _-.", *c))
            *out++ = (char)tolower((unsigned char)*c);
    return loose;
}

static void add_name(poise_matcher *m, const char *name)
{
    const char *index = strchr(name, '[');
    if (index && !poise_ends_with(name, "'"))
        add_name(m, poise_substring(m->scratch, name, (size_t)(index - name)));
    if (poise_names_get(&m->exact, name) >= 0)
        return;
    const char *loose = loosened(m->scratch, name);
    poise_names_set(&m->exact, name, m->name_count);
    poise_names_set(&m->loose, loose,
                    poise_names_get(&m->loose, loose) < 0 ? m->name_count : INT32_MAX);
    POISE_PUSH(m->scratch, m->names, m->name_count, name);
}

const char *poise_match(poise_matcher *m, const char *name)
{
    POISE_SCRATCH(scratch);
    int index = poise_names_get(&m->exact, name);
    index = index >= 0 || !*name ? index : poise_names_get(&m->loose, loosened(scratch, name));
    return index >= 0 && index < m->name_count ? m->names[index] : NULL;
}

void poise_begin_variant(poise_matcher *m, const char *name)
{
    poise_variant variant = {name ? poise_format(m->pool, "%s", name) : NULL, NULL, 0};
    POISE_PUSH(m->pool, m->out->variants, m->out->count, POISE_CLONE(m->pool, &variant, 1));
    m->given = (poise_names){.pool = m->scratch};
}

void poise_give(poise_matcher *m, const char *name, const char *value, const char *place, int line)
{
    poise_variant *variant = m->out->variants[m->out->count - 1];
    int earlier = poise_names_get(&m->given, name);
    if (earlier >= 0)
        poise_fail(POISE_BAD_INPUT, (poise_span){line, line > 0, 0},
                   "'%s' is given twice: at %s and at %s", name, m->places[earlier], place);
    poise_names_set(&m->given, name, m->place_count);
    POISE_PUSH(m->scratch, m->places, m->place_count, place);
    POISE_PUSH(
        m->pool, variant->settings, variant->setting_count,
        (poise_setting){poise_format(m->pool, "%s", name), poise_format(m->pool, "%s", value)});
}

void poise_skip(poise_matcher *m, const char *name)
{
    if (*name)
        POISE_PUSH(m->scratch, m->unknown, m->unknown_count, name);
}

/// Near misses come first, since they are the likely mistakes.
static const char *list_unknown(poise_matcher *m)
{
    enum { MOST_LISTED = 10, MOST_COMPARED = 2000 };
    poise_text *text = poise_text_new(m->pool);
    int listed = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int k = 0; k < m->unknown_count && k < MOST_COMPARED && listed < MOST_LISTED; k++) {
            const char *name = m->unknown[k],
                       *leaf = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
            const char *near = poise_nearest_name(
                leaf, m->names, m->name_count < MOST_COMPARED ? m->name_count : MOST_COMPARED);
            if ((near == NULL) != pass)
                continue;
            poise_putf(text, "%s%s", listed++ ? ", " : "",
                       strlen(name) > 60 ? "(a long name)" : name);
            if (near)
                poise_putf(text, " (did you mean '%s'?)", near);
        }
    }
    if (listed < m->unknown_count)
        poise_putf(text, " and %d more", m->unknown_count - listed);
    return text->data;
}

typedef struct file {
    const poise_model *model;
    const char *bytes;
    size_t length;
} file;

static bool is_json(const char *text)
{
    const char *first = text + strspn(text, " \t\n");
    return *first == '{' || *first == '/' ||
           (*first == '[' && strchr("{[\"]", first[1 + strspn(first + 1, " \t\n")]));
}

static void give_all(poise_matcher *m, const poise_variant *from, const char *sheet)
{
    for (int k = 0; k < from->setting_count; k++)
        poise_give(m, from->settings[k].name, from->settings[k].value,
                   poise_format(m->scratch, "the sheet '%s'", sheet), 0);
}

/// Each sheet with names of the model counts. One may have variants, and each gets the others'
/// values.
static void read_book(poise_matcher *m, const poise_book *book)
{
    poise_params *out = m->out, *sheets = POISE_NEW(m->scratch, poise_params, book->count);
    int several = -1, unknown = 0;
    for (int k = 0; k < book->count; k++) {
        const int given = m->place_count, skipped = m->unknown_count;
        m->out = &sheets[k];
        poise_read_table_params(m, &book->sheets[k]);
        if (sheets[k].count > 1 && several >= 0)
            POISE_REFUSE("only one sheet may have several rows of values, but '%s' and '%s' do",
                         book->sheets[several].sheet, book->sheets[k].sheet);
        several = sheets[k].count > 1 ? k : several;
        for (int u = skipped; u < m->unknown_count && m->place_count > given; u++)
            m->unknown[unknown++] = m->unknown[u];
    }
    m->unknown_count = m->place_count ? unknown : m->unknown_count;
    m->out = out;
    for (int v = 0; v < (several < 0 ? 1 : sheets[several].count); v++) {
        poise_begin_variant(m, several < 0 ? NULL : sheets[several].variants[v]->name);
        for (int k = 0; k < book->count; k++)
            if (sheets[k].count)
                give_all(m, sheets[k].variants[k == several ? v : 0], book->sheets[k].sheet);
    }
}

static const char *note_of(poise_matcher *m)
{
    poise_text *note = poise_text_new(m->pool);
    if (m->array_by_rows)
        poise_putf(note,
                   "each row is read as a variant that sets all of '%s'; if the rows are its "
                   "elements, read the file in the model, with table NAME = \"FILE\"%s",
                   m->array_by_rows, m->unknown_count ? "; " : "");
    if (m->unknown_count)
        poise_putf(note, "skipped, as the model has no such name: %s", list_unknown(m));
    return note->length ? note->data : NULL;
}

static void parse(poise_pool *pool, void *result, void *context)
{
    POISE_SCRATCH(scratch);
    const file *in = context;
    const poise_model *model = in->model;
    poise_matcher m = {pool, scratch, result, .exact = {.pool = scratch},
                       .loose = {.pool = scratch}};
    if (in->length > POISE_MAX_FILE_BYTES)
        POISE_REFUSE("the file is too large: the limit is %d MB", POISE_MAX_FILE_BYTES >> 20);
    for (int i = 0; i < model->param_count; i++)
        add_name(&m, model->params[i].shipped.name);
    for (int i = 0; i < model->const_count; i++)
        add_name(&m, model->consts[i].text);
    for (int i = 0; i < poise_stop_input(model); i++)
        add_name(&m, poise_state_name(model, i));
    const double unit = poise_seconds_in(model->time_unit);
    const char *text = poise_is_workbook(in->bytes, in->length)
                           ? NULL
                           : poise_decode(scratch, in->bytes, in->length);
    if (!text) {
        const poise_book book = poise_book_read(scratch, in->bytes, in->length, unit);
        read_book(&m, &book);
    } else if (is_json(text)) {
        poise_read_json_params(&m, text);
    } else {
        poise_table table = poise_read_separated(scratch, text);
        table.seconds_in_unit = unit;
        poise_read_table_params(&m, &table);
    }
    if (!m.place_count)
        POISE_REFUSE("no name in this file is a param, const or state of the model%s%s",
                     m.unknown_count ? "; it has " : "", list_unknown(&m));
    m.out->note = note_of(&m);
}

poise_params *poise_params_parse(const poise_model *model, const char *bytes, size_t length,
                                 poise_error *error)
{
    return poise_produce(sizeof(poise_params), parse, &(file){model, bytes, length}, error);
}

static void parse_flags(poise_pool *pool, void *result, void *context)
{
    POISE_SCRATCH(scratch);
    const file *in = context;
    if (in->length > POISE_MAX_FILE_BYTES || poise_is_workbook(in->bytes, in->length))
        return;
    const char *text = poise_decode(scratch, in->bytes, in->length);
    if (is_json(text))
        poise_read_json_flags(pool, result, text);
}

poise_stored_flags *poise_params_flags(const char *bytes, size_t length, poise_error *error)
{
    return poise_produce(sizeof(poise_stored_flags), parse_flags, &(file){NULL, bytes, length},
                         error);
}
