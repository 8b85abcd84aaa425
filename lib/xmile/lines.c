// The lines of the translation: gathered as they are met, and then put in the order of a model.
#include "base/unicode.h"
#include "xmile/project.h"

#include <stdlib.h>

enum { COMMENT_WIDTH = 96 };

static _Noreturn void reject_size(const xmile_project *p, int line)
{
    XMILE_REJECT(p, line, NULL,
                 "the model is too large once its arrays and modules are written out: the "
                 "limit is %d MB",
                 POISE_MAX_FILE_BYTES >> 20);
}

void poise_xmile_spend(xmile_project *p, size_t bytes, int line)
{
    // Text is counted as it is read and as it is built, and again as a line.
    enum { PASSES = 4 };
    p->bytes += bytes;
    if (p->bytes > PASSES * (size_t)POISE_MAX_FILE_BYTES)
        reject_size(p, line);
}

void poise_xmile_say(xmile_project *p, xmile_section section, int origin, const char *format, ...)
{
    poise_text *text = poise_text_new(p->pool);
    va_list args;
    va_start(args, format);
    poise_putv(text, format, args);
    va_end(args);
    poise_xmile_spend(p, text->length, origin);
    const int module = section < XMILE_PARAMS ? -1
                       : section > XMILE_LETS ? p->module_count
                       : p->owner             ? p->owner->module->number
                                              : 0;
    const xmile_line line = {text->data,    section,
                             module,        section == XMILE_DRAW && p->owner ? p->owner->turn : 0,
                             p->line_count, origin};
    POISE_PUSH(p->pool, p->lines, p->line_count, line);
}

const char *poise_xmile_plain(poise_pool *pool, const char *text)
{
    poise_text *out = poise_text_new(pool);
    for (bool gap = false; *text;) {
        const char *from = text;
        const bool escape = *text == '\\' && text[1] == 'n';
        const uint32_t c = poise_next_character(&text);
        text += escape;
        const bool blank = escape || c <= ' ' || poise_is_blank(c);
        poise_put(out, gap && !blank && out->length ? " " : "");
        poise_put_bytes(out, from, blank ? 0 : text - from);
        gap = blank;
    }
    return out->data;
}

void poise_xmile_comment(xmile_project *p, xmile_section section, int origin, const char *text)
{
    for (text = poise_xmile_plain(p->pool, text); *text;) {
        size_t length = strcspn(text, " ");
        for (size_t next; text[length] &&
                          (next = length + 1 + strcspn(text + length + 1, " ")) <= COMMENT_WIDTH;)
            length = next;
        poise_xmile_say(p, section, origin, "# %.*s", (int)length, text);
        text += length + (text[length] != '\0');
    }
}

static int in_order(const void *a, const void *b)
{
    const xmile_line *x = a, *y = b;
    return x->module != y->module     ? x->module - y->module
           : x->section != y->section ? (int)x->section - (int)y->section
           : x->turn != y->turn       ? x->turn - y->turn
                                      : x->order - y->order;
}

typedef struct joined {
    const xmile_project *p;
    poise_text *code;
    poise_span *origins;
    int count;
} joined;

static void put_line(joined *j, int origin, const char *indent, const char *text)
{
    poise_putf(j->code, "%s%s\n", indent, text);
    POISE_PUSH(j->code->pool, j->origins, j->count, poise_xmile_place(j->p, origin, NULL));
}

static bool is_in_block(const xmile_line *line)
{
    return line->section > XMILE_LETS && line->section < XMILE_RUN;
}

static void put_between(joined *j, const xmile_line *last, const xmile_line *line)
{
    const xmile_project *p = j->p;
    if (is_in_block(last) && is_in_block(line))
        return;
    if (is_in_block(last))
        put_line(j, last->origin, "", "}");
    if (last->module != line->module || last->section != line->section)
        put_line(j, line->origin, "", "");
    if (last->module != line->module && line->module > 0 && line->module < p->module_count) {
        const char *path = poise_xmile_plain(p->pool, p->modules[line->module]->path);
        put_line(j, line->origin, "# The module ", path);
        put_line(j, line->origin, "", "");
    }
    if (is_in_block(line))
        put_line(j, line->origin, "", poise_format(p->pool, "every %s {", p->dt_text));
}

poise_translation *poise_xmile_join(xmile_project *p, poise_pool *lasting)
{
    joined j = {p, poise_text_new(lasting)};
    qsort(p->lines, p->line_count, sizeof *p->lines, in_order);
    for (int k = 0; k < p->line_count; k++) {
        const xmile_line *line = &p->lines[k];
        put_between(&j, k ? line - 1 : line, line);
        put_line(&j, line->origin, is_in_block(line) ? "    " : "", line->text);
    }
    if (j.code->length > POISE_MAX_FILE_BYTES)
        reject_size(p, 0);
    POISE_PUSH(lasting, j.origins, j.count, POISE_NOWHERE);
    poise_translation *out = POISE_NEW(lasting, poise_translation, 1);
    *out = (poise_translation){j.code->data, j.origins, .stockless = !p->has_state};
    for (int k = 0; k < p->warning_count; k++)
        POISE_PUSH(lasting, out->warnings, out->warning_count,
                   (struct poise_left_out){p->warnings[k].where,
                                           poise_format(lasting, "%s", p->warnings[k].text)});
    return out;
}
