// A rig's file with other masses, and all else as it was. The copy is read back, and must have
// them.
#include "base/unicode.h"
#include "poise/report.h"
#include "rig/rig.h"
#include "sheet/workbook.h"

#include <stdlib.h>

typedef struct copy {
    const poise_rig *rig;
    const char *bytes, *path;
    size_t length;
    double least;
    poise_pool *pool;
    char *text;
} copy;

static void splice(copy *c, const char *from, const char *to, const char *with)
{
    c->text = poise_format(c->pool, "%.*s%s%s", (int)(from - c->text), c->text, with, to);
}

static const char *line_at(const copy *c, int line)
{
    const char *at = c->text;
    while (--line > 0 && strchr(at, '\n'))
        at = strchr(at, '\n') + 1;
    return at;
}

static void change_cell(copy *c, const poise_bone_spec *bone)
{
    int column;
    const poise_table table = poise_bone_table(c->pool, c->bytes, c->length, &column);
    const char *from = line_at(c, bone->line), *to = from;
    for (bool quoted = false;
         *to && (quoted || (*to != '\n' && (*to != table.separator || column))); to++) {
        quoted ^= *to == '"';
        if (!quoted && *to == table.separator && column--)
            from = to + 1;
    }
    poise_digits digits = poise_exact(c->least);
    if (table.decimal == ',' && strchr(digits.text, '.'))
        *strchr(digits.text, '.') = ',';
    splice(
        c, from, to,
        poise_format(c->pool, strchr(digits.text, table.separator) ? "\"%s\"" : "%s", digits.text));
}

/// In Unity's and Godot's files, the bone's line has its mass, or else heads a node that has none.
static void change_line(copy *c, const poise_bone_spec *bone)
{
    const char *from = line_at(c, bone->line), *end = from + strcspn(from, "\n"),
               *key = strstr(from, "value:");
    if (*from == '[') {
        splice(c, end, end, poise_format(c->pool, "\nmass = %s", poise_exact(c->least).text));
        return;
    }
    key = key && key < end ? key : from;
    key += strcspn(key, ":=\n");
    if (key < end)
        splice(c, key + 1, end, poise_format(c->pool, " %s", poise_exact(c->least).text));
}

static const char *scaled_inertial(const copy *c, const char *from, const char *to, double factor)
{
    static const char *const keys[] = {"mass", "value", "inertia", "ixx", "ixy",
                                       "ixz",  "iyy",   "iyz",     "izz"};
    poise_text *out = poise_text_new(c->pool);
    for (const char *quote;
         (quote = strpbrk(from, "\"'")) && quote < to && strchr(quote + 1, *quote);) {
        const char *close = strchr(quote + 1, *quote),
                   *key = poise_trimmed(c->pool, from, strcspn(from, "="));
        bool scales = false;
        for (int k = 0; k < POISE_COUNT(keys); k++)
            scales |= poise_ends_with(key, keys[k]);
        poise_put_bytes(out, from, (scales ? quote : close) + 1 - from);
        for (const char *at = quote + 1; scales && at < close;) {
            char *end;
            const double value = strtod(at, &end);
            if (end > at)
                poise_putf(out, "%s%.12g", at > quote + 1 ? " " : "", value * factor);
            at = end > at ? end : close;
        }
        poise_put_bytes(out, quote, scales);
        from = close + 1;
    }
    poise_put_bytes(out, from, from < to ? to - from : 0);
    return out->data;
}

static void change_element(copy *c, const poise_bone_spec *bone)
{
    const char *tag = c->rig->format == POISE_URDF ? "link" : "body",
               *opening = poise_format(c->pool, "<%s", tag), *end = NULL;
    for (const char *at = c->text; !end && (at = strstr(at, opening)); at++) {
        const char *head = poise_substring(c->pool, at, strcspn(at, ">"));
        if (strstr(head, poise_format(c->pool, "name=\"%s\"", bone->name)) ||
            strstr(head, poise_format(c->pool, "name='%s'", bone->name)))
            end = at + strlen(head) + (at[strlen(head)] == '>');
    }
    if (!end)
        return;
    const char *own = strstr(end, "<inertial"), *child = strstr(end, opening),
               *closing = strstr(end, poise_format(c->pool, "</%s", tag));
    const double factor = c->least / bone->file_mass;
    if (own && own < closing && (!child || own < child)) {
        const char *last = strstr(own, c->rig->format == POISE_URDF ? "</inertial" : ">");
        if (last)
            splice(c, own, last, scaled_inertial(c, own, last, factor));
        return;
    }
    const poise_vec at = bone->in_file.place,
                    inertia = vec_times(bone->inertia, c->least / bone->mass);
    const poise_turn q = bone->in_file.turn;
    splice(c, end, end,
           poise_format(c->pool,
                        "<inertial pos=\"%.12g %.12g %.12g\" quat=\"%.12g %.12g %.12g %.12g\" "
                        "mass=\"%s\" diaginertia=\"%.12g %.12g %.12g\"/>",
                        at.x, at.y, at.z, q.w, q.v.x, q.v.y, q.v.z, poise_exact(c->least).text,
                        inertia.x, inertia.y, inertia.z));
}

static bool is_light(const copy *c, const poise_bone_spec *bone)
{
    return bone->file_mass > 0 && bone->file_mass < c->least;
}

static poise_text *changed_workbook(poise_pool *pool, const copy *c)
{
    const poise_skeleton *s = &c->rig->skeleton;
    const poise_workbook *book = poise_read_workbook(c->pool, c->bytes, c->length);
    int column, count = 0;
    const int sheet =
        poise_find_sheet(book, poise_bone_table(c->pool, c->bytes, c->length, &column).sheet);
    poise_cell_change *changes = POISE_NEW(c->pool, poise_cell_change, s->count);
    for (const poise_bone_spec *bone = s->bones; bone < s->bones + s->count; bone++) {
        changes[count] =
            (poise_cell_change){poise_cell_at(book, sheet, bone->line - 1, column), c->least};
        if (is_light(c, bone) && !poise_is_typed(changes[count++].cell, POISE_NUMBER_CELL))
            poise_fail(POISE_BAD_INPUT, (poise_span){bone->line, 1, 0},
                       "the mass of '%s' is no typed number, and would be lost", bone->name);
    }
    return poise_write_workbook(pool, book, c->bytes, c->length, changes, count);
}

static poise_text *changed_text(poise_pool *pool, copy *c)
{
    const poise_skeleton *s = &c->rig->skeleton;
    bool *done = POISE_NEW(c->pool, bool, s->count);
    c->text = poise_decode(c->pool, c->bytes, c->length);
    // From the end, so that the lines of the others stay.
    for (int k = 0, last = 0; k < s->count; k++, done[last] = true) {
        for (int i = 0; i < s->count; i++)
            last = !done[i] && (done[last] || s->bones[i].line > s->bones[last].line) ? i : last;
        const poise_bone_spec *bone = &s->bones[last];
        if (is_light(c, bone) && (bone->line || c->rig->model))
            (c->rig->model                        ? change_element
             : c->rig->format == POISE_BONE_TABLE ? change_cell
                                                  : change_line)(c, bone);
    }
    const char *first_end = memchr(c->bytes, '\n', c->length);
    poise_text *out = poise_text_new(pool);
    for (const char *at = c->text; *at; at++) {
        poise_put(out, *at == '\n' && first_end && first_end > c->bytes && first_end[-1] == '\r'
                           ? "\r"
                           : "");
        poise_put_bytes(out, at, 1);
    }
    return out;
}

static void release(void *rig)
{
    poise_rig_free(rig);
}

static void make_copy(poise_pool *pool, void *result, void *context)
{
    POISE_SCRATCH(scratch);
    copy *c = context;
    c->pool = scratch;
    const poise_text *out =
        poise_is_workbook(c->bytes, c->length) ? changed_workbook(pool, c) : changed_text(pool, c);
    const poise_skeleton *s = &c->rig->skeleton;
    poise_error error;
    poise_rig *again = poise_rig_parse(out->data, out->length, c->path,
                                       &(poise_rig_options){.root = c->rig->options.root}, &error);
    if (!again)
        poise_fail(POISE_UNFINISHED, POISE_NOWHERE, "the masses cannot be changed in this file: %s",
                   error.message);
    poise_own(scratch, again, release);
    for (int i = 0; i < s->count; i++) {
        const double wanted = is_light(c, &s->bones[i]) ? c->least : s->bones[i].file_mass;
        if (again->skeleton.count != s->count ||
            !(fabs(again->skeleton.bones[i].mass - wanted) <= 1e-6 * wanted))
            poise_fail(POISE_UNFINISHED, POISE_NOWHERE,
                       "the mass of '%s' is not set in this file alone; make it %s kg by hand",
                       s->bones[i].name, POISE_NUM(wanted));
    }
    *(poise_bytes *)result = (poise_bytes){out->data, out->length};
}

poise_bytes *poise_rig_copy(const poise_rig *rig, const char *bytes, size_t length,
                            const char *path, double least_mass, poise_error *error)
{
    return poise_produce(sizeof(poise_bytes), make_copy,
                         &(copy){rig, bytes, path, length, least_mass}, error);
}
