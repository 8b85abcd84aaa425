// The states of one statistic's chain. Each is what the statistic depends on: some slots of the
// frame, and what its measures have seen so far. Once its value is decided, only the measures are
// kept.
#include "analysis/exact/exact.h"

/// What a way costs beside its nodes, and what ruling on a state does.
static const double A_WAY = 150, A_RULING = 300;
enum { MOST_WAYS = 2000000 };

static poise_measure_kind kind_of(const poise_tracker *t, int k)
{
    return t->system->model->measures[t->measures[k]].kind;
}

static void read_subjects(const poise_tracker *t, const double *slots, double now)
{
    poise_tape_run(t->subjects, poise_load(t->system, now, slots, NULL), t->values);
}

/// As `integrate/ensemble.c` sees a run.
static void note(void *context, poise_mark mark, const double *slots)
{
    poise_tracker *t = context;
    if (!t->remembers || (mark != POISE_MARK_END && !t->system->model->jump_count))
        return;
    read_subjects(t, slots, t->now);
    for (int k = 0; k < t->measure_count; k++) {
        double *seen = &t->key[POISE_FIRST_SEEN + k];
        const double value = t->values[k];
        t->failed |= isnan(value);
        switch (kind_of(t, k)) {
        case POISE_MEASURE_LOWEST: *seen = fmin(*seen, value); break;
        case POISE_MEASURE_HIGHEST: *seen = fmax(*seen, value); break;
        case POISE_MEASURE_MEAN: *seen += mark == POISE_MARK_END && t->now > 0 ? value : 0; break;
        case POISE_MEASURE_EVER: *seen = value != 0 ? 0 : *seen; break;
        case POISE_MEASURE_FIRST:
            *seen = value == 0 || isfinite(*seen) ? *seen : t->timed ? t->now : POISE_JUST_NOW;
            break;
        default: break;
        }
    }
}

static void load_slots(const poise_tracker *t, const double *key)
{
    for (int k = 0; k < t->kept_count; k++)
        t->slots[t->kept[k]] = key[POISE_FIRST_SEEN + t->measure_count + k];
}

static poise_known measure_of(const poise_tracker *t, int k, double seen, double now, bool whole)
{
    switch (kind_of(t, k)) {
    case POISE_MEASURE_LOWEST:
        return whole ? poise_found(seen) : poise_open_within(-INFINITY, seen);
    case POISE_MEASURE_HIGHEST:
        return whole ? poise_found(seen) : poise_open_within(seen, INFINITY);
    case POISE_MEASURE_EVER:
        return whole || seen == 0 ? poise_found(seen == 0) : poise_open_within(0, 1);
    case POISE_MEASURE_FIRST:
        return seen == POISE_JUST_NOW && !isnan(now) ? poise_found(now)
               : seen == POISE_JUST_NOW              ? poise_open_within(0, INFINITY)
               : whole || isfinite(seen)             ? poise_found(isfinite(seen) ? seen : NAN)
                                         : (poise_known){NAN, true, {fmax(now, 0), INFINITY}, true};
    default:
        return !whole ? poise_open_within(-INFINITY, INFINITY)
                      : poise_found(kind_of(t, k) == POISE_MEASURE_MEAN && now > 0
                                        ? seen / round(now / t->system->dt)
                                        : t->values[k]);
    }
}

poise_known poise_tracked_value(poise_tracker *t, const double *key, double now, bool at_end)
{
    const bool whole =
        key[POISE_STANDING] == POISE_STOPPED || (at_end && key[POISE_STANDING] == POISE_GOING);
    if (whole) {
        load_slots(t, key);
        read_subjects(t, t->slots, fmax(now, 0));
    }
    for (int k = 0; k < t->measure_count; k++)
        t->known[t->measures[k]] = measure_of(t, k, key[POISE_FIRST_SEEN + k], now, whole);
    poise_formula_run(&t->formula, t->known);
    t->work += A_RULING;
    const poise_known own = poise_formula_output(&t->formula, 0);
    return !t->is_odds                            ? own
           : poise_holds(own) == POISE_NO_VERDICT ? poise_open_within(0, 1)
                                                  : poise_found(poise_holds(own) == POISE_PASS);
}

bool poise_depends_on_arrival(const poise_tracker *t, const double *key)
{
    bool depends = t->timed;
    for (int k = 0; k < t->measure_count; k++)
        depends |=
            kind_of(t, k) == POISE_MEASURE_MEAN ||
            (kind_of(t, k) == POISE_MEASURE_FIRST && key[POISE_FIRST_SEEN + k] == POISE_JUST_NOW);
    return depends;
}

/// Completes the key from the slots, after a frame from the key `before`.
static void finish_key(poise_tracker *t, const double *before)
{
    double *key = t->key, *kept = key + POISE_FIRST_SEEN + t->measure_count;
    bool changed = false, complete = true, just_now = false;
    for (int k = 0; k < t->measure_count; k++) {
        const double seen = key[POISE_FIRST_SEEN + k];
        changed |= seen != before[POISE_FIRST_SEEN + k] && kind_of(t, k) != POISE_MEASURE_MEAN;
        complete &= kind_of(t, k) >= POISE_MEASURE_FIRST && isfinite(seen);
        just_now |= kind_of(t, k) == POISE_MEASURE_FIRST && seen == POISE_JUST_NOW;
    }
    const bool decided =
        changed && (complete || !poise_tracked_value(t, key, t->timed ? t->now : NAN, false).open);
    key[POISE_STANDING] = decided                               ? POISE_DECIDED
                          : t->slots[t->system->width - 1] != 0 ? POISE_STOPPED
                                                                : POISE_GOING;
    t->needs_time |= just_now && key[POISE_STANDING] == POISE_GOING;
    for (int k = 0; k < t->kept_count; k++) {
        kept[k] = decided ? 0 : t->slots[t->kept[k]];
        t->has_fractions |=
            t->program->slots[t->kept[k]].type != POISE_WORD && kept[k] != floor(kept[k]);
    }
}

/// From the key in `before`, to the links of `from`.
static void take_ways(poise_tracker *t, poise_chain *c, int from, poise_routine_name routine)
{
    int ways = 0;
    for (bool more = true; more && !t->failed && !t->needs_time;) {
        poise_copy(t->key, t->before, c->width);
        load_slots(t, t->key);
        double work = A_WAY;
        const double chance = poise_next_outcome(t->outcomes, routine, t->slots, &more, &work);
        t->work += work;
        t->way_work += work;
        t->too_dear |= t->way_work > t->budget.ways;
        t->failed |= isnan(chance) || ++ways > MOST_WAYS || t->too_dear;
        finish_key(t, t->before);
        if (chance > 0)
            poise_chain_link(c, from, poise_chain_state(c, t->key), chance);
    }
    poise_chain_close_row(c, from);
}

void poise_track_from(poise_tracker *t, poise_chain *c, int state, double now)
{
    poise_copy(t->before, poise_chain_key(c, state), c->width);
    t->now = now;
    if (t->before[POISE_STANDING] == POISE_GOING || t->before[POISE_STANDING] == POISE_UNBORN) {
        const bool starts = t->before[POISE_STANDING] == POISE_UNBORN;
        t->before[POISE_STANDING] = POISE_GOING;
        take_ways(t, c, state, starts ? POISE_START : POISE_STEP);
        return;
    }
    poise_chain_link(c, state, state, 1);
    poise_chain_close_row(c, state);
}

poise_chain *poise_first_chain(poise_pool *pool, const poise_tracker *t)
{
    poise_chain *c = poise_chain_new(pool, POISE_FIRST_SEEN + t->measure_count + t->kept_count);
    double *key = poise_vector(pool, c->width);
    key[POISE_STANDING] = POISE_UNBORN;
    for (int k = 0; k < t->measure_count; k++)
        key[POISE_FIRST_SEEN + k] = kind_of(t, k) == POISE_MEASURE_HIGHEST ? -INFINITY
                                    : kind_of(t, k) == POISE_MEASURE_MEAN  ? 0
                                                                           : INFINITY;
    const int first = poise_chain_state(c, key);
    c->mass[first] = 1;
    return c;
}

/// False if one is more than a frame-by-frame summary.
static bool list_measures(poise_pool *pool, poise_tracker *t, double step_limit)
{
    const poise_model *model = t->system->model;
    const poise_tape *tape = t->formula.tape;
    int *nodes = POISE_NEW(pool, int, model->measure_count);
    t->measures = POISE_NEW(pool, int, model->measure_count);
    t->known = POISE_NEW(pool, poise_known, model->measure_count);
    for (int slot = tape->first_input; slot < tape->first_operation; slot++) {
        const int k = tape->code[slot].a - poise_measure_input(model, 0);
        if (k < 0)
            continue;
        const poise_measure *m = &model->measures[k];
        t->known[k] = poise_found(step_limit);
        if (m->kind == POISE_MEASURE_STEP_LIMIT && !isnan(step_limit))
            continue;
        if (m->kind < POISE_MEASURE_FINAL || m->kind > POISE_MEASURE_EVER ||
            (m->is_big && m->kind == POISE_MEASURE_MEAN))
            return false;
        t->remembers |= m->kind != POISE_MEASURE_FINAL;
        t->kinds |= 1U << m->kind;
        nodes[t->measure_count] = m->subject;
        t->measures[t->measure_count++] = k;
    }
    t->subjects = poise_system_tape(pool, t->system, nodes, t->measure_count);
    t->values = poise_vector(pool, t->measure_count);
    return true;
}

poise_tracker *poise_tracker_new(poise_pool *pool, poise_system *s, poise_run_options how,
                                 int statistic, double step_limit, bool timed)
{
    const poise_measure *m = &s->model->measures[statistic];
    poise_tracker *t = POISE_NEW(pool, poise_tracker, 1);
    *t = (poise_tracker){s, .formula = poise_formula_new(pool, s, &m->subject, 1),
                         .is_odds = m->kind == POISE_MEASURE_ODDS, .timed = timed};
    if ((m->is_big && m->kind == POISE_MEASURE_AVERAGE) || !how.method || how.mix ||
        how.arithmetic & POISE_FLOAT32 || s->delay_count || !s->has_tape ||
        !list_measures(pool, t, step_limit))
        return NULL;
    const poise_code *code = poise_frame_code(pool, s, how.method, how.arithmetic, false);
    const poise_program *p = t->program = code->program;
    bool *needed = POISE_NEW(pool, bool, p->slot_count);
    needed[s->width - 1] = true;
    for (int slot = t->subjects->first_input; slot < t->subjects->first_operation; slot++) {
        const int input = t->subjects->code[slot].a;
        needed[input < s->width ? input : 0] |= input < s->width;
        t->timed |= input == poise_time_input(s->model);
    }
    if (!(t->outcomes = poise_outcomes_new(pool, p, needed, note, t)))
        return NULL;
    t->timed |= needed[p->frame];
    for (int slot = 0; slot < p->kept; slot++)
        if (needed[slot])
            POISE_PUSH(pool, t->kept, t->kept_count, slot);
    poise_machine *machine = poise_machine_new(pool, code);
    poise_machine_tune(machine);
    t->slots = machine->registers;
    t->key = poise_vector(pool, POISE_FIRST_SEEN + t->measure_count + t->kept_count);
    t->before = poise_vector(pool, POISE_FIRST_SEEN + t->measure_count + t->kept_count);
    return t;
}
