// The narrowest type that mends a break, found by giving it to the model and running that.
#include "analysis/breaks/breaks.h"
#include "lang/objective.h"

enum { MOST_MENDED = 3, MOST_CHOICES = 12 };

/// A type is safe against a later break if it holds for this many times as long.
static const double LONGER = 1000;

/// Narrowest first.
static int list_choices(poise_type own, poise_break_kind kind, poise_type *choices)
{
    int count = 0;
    for (int bits = 8; bits <= 64; bits *= 2) {
        const bool wider = bits > own.bits, stalls = kind == POISE_BREAK_STALL;
        const bool is_unsigned = own.is_unsigned && kind != POISE_BREAK_UNDERFLOW;
        const int whole = own.bits - own.fraction;
        if (own.kind == POISE_WHOLE && !stalls &&
            (wider || (bits == own.bits && is_unsigned != own.is_unsigned)))
            choices[count++] = (poise_type){POISE_WHOLE, .bits = bits, .is_unsigned = is_unsigned};
        if (own.kind == POISE_FIXED && wider)
            choices[count++] =
                (poise_type){POISE_FIXED, .bits = bits, own.fraction * bits / own.bits};
        if (own.kind == POISE_FIXED && wider)
            choices[count++] =
                (poise_type){POISE_FIXED, .bits = bits, stalls ? bits - whole : own.fraction};
        if (own.kind == POISE_WHOLE && stalls && bits == 32)
            choices[count++] = (poise_type){POISE_FLOAT};
    }
    choices[count++] = (poise_type){POISE_DOUBLE};
    choices[count++] = (poise_type){POISE_BIG};
    return count;
}

typedef struct trial {
    const poise_request *request;
    const poise_break *about;
    poise_retyping change;
    bool safe;
} trial;

static void try_type(void *context)
{
    POISE_SCRATCH(scratch);
    trial *t = context;
    const poise_request changed = {poise_model_retyped(scratch, t->request->model, t->change),
                                   t->request->options};
    poise_system *s = poise_system_for(scratch, &changed, NULL, 0);
    const double horizon = t->about->in_time ? s->until : LONGER * t->about->at;
    poise_breaks found = {.clear_to = INFINITY};
    s->dt = t->about->dt;
    poise_find_breaks(scratch, &found, s, &changed.options, t->about->in_time ? 0 : horizon,
                      POISE_FULL_EFFORT / 3);
    t->safe = found.clear_to >= horizon - s->dt;
    for (int k = 0; k < found.count; k++)
        t->safe &= strcmp(found.items[k].name, t->about->name) != 0;
}

static const poise_site *site_of(const poise_model *model, const poise_break *about)
{
    const poise_site *site = model->sites;
    while (site->where.line != about->line ||
           strcmp(poise_type_name(site->type).text, about->type) != 0)
        site++;
    return site;
}

void poise_find_safe_types(poise_pool *pool, poise_break *items, int count,
                           const poise_request *request)
{
    const poise_model *model = request->model->dice ? request->model->dice : request->model;
    for (int k = 0; k < count && k < MOST_MENDED; k++) {
        poise_break *own = &items[k];
        poise_type choices[MOST_CHOICES];
        const poise_type type = site_of(model, own)->type;
        const int choice_count = list_choices(type, own->kind, choices);
        const char *name = poise_substring(pool, own->name, strcspn(own->name, "["));
        for (int i = 0; i < 2 * choice_count && !own->safe_type; i++) {
            trial t = {request, own, {i % 2 ? NULL : name, type, choices[i / 2]}};
            poise_error ignored;
            const poise_status status = poise_job(try_type, &t, &ignored);
            if (status == POISE_NO_MEMORY || status == POISE_CANCELLED)
                poise_fail_with(&ignored);
            own->everywhere = i % 2;
            if (t.safe)
                own->safe_type = poise_format(pool, "%s", poise_type_name(choices[i / 2]).text);
        }
    }
}
