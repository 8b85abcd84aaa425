#include "analysis/judge/view.h"

#include "model/calendar.h"
#include "model/schedule.h"

/// "line 4", or "lines 4 and 7".
static const char *name_lines(poise_pool *pool, const poise_beat *beats, int count)
{
    enum { MOST_NAMED = 6 };
    int lines[MOST_NAMED], distinct = 0;
    for (int k = 0; k < count && distinct < MOST_NAMED; k++) {
        bool known = false;
        for (int i = 0; i < distinct; i++)
            known |= lines[i] == beats[k].line;
        if (!known)
            lines[distinct++] = beats[k].line;
    }
    poise_text *text = poise_text_new(pool);
    poise_put(text, distinct > 1 ? "lines " : "line ");
    for (int i = 0; i < distinct; i++) {
        poise_put_separator(text, i, distinct);
        poise_putf(text, "%d", lines[i]);
    }
    return text->data;
}

static const char *name_jumps(poise_pool *pool, const poise_model *model)
{
    POISE_SCRATCH(scratch);
    poise_beat *jumps = POISE_NEW(scratch, poise_beat, model->jump_count);
    for (int j = 0; j < model->jump_count; j++)
        jumps[j].line = model->jumps[j].where.line;
    return model->jump_count
               ? poise_format(pool, "the jump%s on %s", model->jump_count > 1 ? "s" : "",
                              name_lines(scratch, jumps, model->jump_count))
               : NULL;
}

static const char *why_no_rest(poise_pool *pool, const poise_lasting *l)
{
    POISE_SCRATCH(scratch);
    int count;
    const poise_beat *beats = poise_beats(scratch, l->system, &count);
    const char *lines = name_lines(scratch, beats, count);
    return l->course == POISE_EVER_CHANGING ? "The passing of time never stops changing it, so "
                                              "only a state that time leaves alone can be a rest"
           : l->course == POISE_PERIOD_TOO_LONG
               ? poise_format(pool,
                              "The period of the schedule on %s holds over %s frames or events, "
                              "which is too many to solve for",
                              lines, POISE_NUM(POISE_MOST_TICKS_A_PERIOD))
               : poise_format(pool,
                              "The periods on %s%s have no common multiple within %d times the "
                              "longest, so only a state that they leave alone can be a rest",
                              lines, l->system->kind->own_method ? " and the step" : "",
                              POISE_MOST_TURNS);
}

/// Whether the period stays a period as each knob moves a little.
static bool keeps_schedule(const poise_request *request, const poise_knob *knobs, int count)
{
    const double moved_by = 1e-3 * M_SQRT2;
    bool kept = true;
    for (int k = 0; k < count && kept; k++) {
        POISE_SCRATCH(scratch);
        poise_system *s =
            poise_system_new(scratch, request->model, &knobs[k], 1, &request->options);
        const double period = poise_own_period(s),
                     value = *s->knob_values != 0 ? *s->knob_values * (1 + moved_by) : moved_by;
        poise_system_turn(s, &value);
        kept = fabs(poise_own_period(s) / period - 1) < 10 * moved_by;
    }
    return kept;
}

poise_view poise_view_of(poise_pool *pool, const poise_request *request, const poise_knob *knobs,
                         int knob_count, poise_pool *words, poise_calendar *calendar)
{
    const poise_options *options = &request->options;
    poise_system *s = poise_system_for(pool, request, NULL, 0);
    const poise_model *model = s->model;
    poise_view view = {*request, *request, .has_rests = !model->no_mean.line && !model->crowd};
    // A die that does nothing here may do something where a knob is turned.
    view.has_dice = view.runs_decide =
        poise_dice_matter(poise_system_new(pool, model, knobs, knob_count, options), options, true);
    *calendar = (poise_calendar){.mean_model = view.has_dice};
    view.runs_decide |= model->crowd != NULL;
    if (!view.has_rests || (!model->jump_count && !poise_reads_time(s)))
        return view;
    if (options->freeze || options->at != 0) {
        view.runs.model = view.rests.model = poise_frozen_at(pool, model, options->at);
        calendar->note =
            poise_format(words, "The time is frozen at %s", POISE_TIME(model, options->at));
        calendar->left_out = name_jumps(words, model);
        return view;
    }
    poise_lasting l = poise_lasting_form(pool, s, options, NULL);
    if (l.reads_state)
        l = poise_lasting_form(pool, s, options,
                               poise_fate_of(pool, s, s->start, POISE_SEARCH_EFFORT)->run->x);
    view.rests.model = l.system->model;
    view.too_long = l.course == POISE_PERIOD_TOO_LONG;
    if (l.course > POISE_PERIODIC) {
        calendar->note = why_no_rest(words, &l);
    } else if (l.period > 0 && !keeps_schedule(&view.rests, knobs, knob_count)) {
        calendar->note = "What is varied moves one part of the schedule against another, or "
                         "against the step, so there is no period to follow";
    } else if (l.reads_state && knob_count) {
        calendar->note = poise_format(words,
                                      "Its rests depend on what the states have come to when line "
                                      "%d runs, so none is followed",
                                      l.reads_state->where.line);
    } else {
        calendar->period = l.period;
        view.runs_decide |= l.period == 0 && l.system->model->jump_count;
        if (l.system->model->jump_count < model->jump_count ||
            (s->uses_time && !l.system->uses_time))
            calendar->note = "One-off changes are taken as past";
        return view;
    }
    view.has_rests = false;
    view.runs_decide = true;
    return view;
}

bool poise_only_counts(const poise_system *s, const poise_outcome *o)
{
    bool counts = false;
    for (int i = 0; i < s->width - 1; i++) {
        if (i < s->n && !isnan(o->drift[i]))
            return false;
        counts |= !isnan(o->drift[i]);
    }
    return counts && s->mapping;
}

bool poise_anchor_in(poise_pool *pool, poise_system *s, poise_system *ran, const poise_outcome *o,
                     poise_rest *rest)
{
    enum { NEWTON_ITERATIONS = 40 };
    POISE_SCRATCH(scratch);
    if (!s->mapping && !ran->uses_time && ran->switch_count == s->switch_count &&
        ran->model->jump_count == s->model->jump_count)
        return poise_anchor_of(pool, ran, o, rest);
    if ((o->fate == POISE_RUNAWAY && !poise_only_counts(s, o)) || o->fate == POISE_STOPS ||
        o->failure.status)
        return false;
    poise_run *run = poise_run_new(scratch, ran, o->run->options);
    poise_run_follow(run, o->run, NULL);
    if (s->mapping && o->fate != POISE_SETTLES)
        poise_run_reaches(run, s->dt * ceil(o->run->t / s->dt - POISE_FRAME_LEEWAY));
    *rest = poise_rest_new(pool, s, o->fate == POISE_SETTLES ? o->rest.x : run->x);
    if (!s->mapping && o->rest_is_root)
        *rest = poise_rest_in(pool, s, ran, &o->rest);
    return poise_rest_solve(s, rest, NULL, NEWTON_ITERATIONS);
}
