// What tubes of every kind share. Errors get new symbols after each step, along axes that turn with
// the run (Lohner's QR method, 1987), since a box that is turned and boxed again grows each time.
#include "analysis/proof/tube.h"

#include "base/progress.h"
#include "numeric/linear.h"

/// With more states that are uncertain, the axes stay those of the states.
enum { MOST_TURNED = 12 };

/// Errors that are this many times all that a state has been leave nothing to prove.
static const double USELESS = 2;
/// A direction with less of its length left than this is one that the others have already.
static const double DEPENDENT = 1e-6;
/// A state that has yet to move is taken to be this share of its scale.
static const double LEAST_SIZE = 1e-3;

poise_tube *poise_tube_new(poise_pool *pool, poise_box *box, const poise_tube_kind *kind,
                           poise_form *x)
{
    POISE_SCRATCH(scratch);
    poise_system *s = box->system;
    const poise_model *model = s->model;
    int *subjects = POISE_NEW(scratch, int, model->measure_count);
    for (int k = 0; k < model->measure_count; k++)
        subjects[k] = box->counts[k] ? model->measures[k].subject : POISE_ZERO;
    const poise_tube tube = {
        kind,
        NULL,
        box,
        box->forms,
        x,
        poise_form_array(pool, box->forms, 1),
        poise_box_inputs(pool, box),
        poise_form_tape_new(pool, box->forms,
                            poise_system_tape(pool, s, subjects, model->measure_count)),
        POISE_NEW(pool, poise_record, model->measure_count),
        .size = poise_vector(pool, s->width),
        .noise = poise_vector(pool, s->width),
        .room = poise_vector(pool, (size_t)2 * MOST_TURNED * MOST_TURNED),
        POISE_NEW(pool, poise_interval,
                  2 * (size_t)box->forms->most_slopes * box->forms->most_slopes),
        poise_vector(pool, s->width),
        .tick = poise_form_array(pool, box->forms, 1)};
    for (int i = 0; i < s->width; i++)
        tube.input[i] = &x[i];
    tube.input[poise_time_input(model)] = tube.t;
    return POISE_CLONE(pool, &tube, 1);
}

static void clear_record(poise_tube *tube)
{
    const poise_interval never = {INFINITY, INFINITY};
    for (int k = 0; k < tube->box->system->model->measure_count; k++)
        tube->record[k] = (poise_record){never, {-INFINITY, -INFINITY}, .first = never};
    tube->records = true;
}

bool poise_tube_start(poise_tube *tube)
{
    const poise_system *s = tube->box->system;
    for (int i = 0; i < s->width + s->model->jump_count; i++) {
        if (i < s->width - 1)
            poise_form_copy(tube->forms, &tube->x[i], tube->box->start[i]);
        else
            poise_form_set(tube->forms, &tube->x[i], poise_point(0));
    }
    for (int i = 0; i < s->width; i++) {
        tube->size[i] = LEAST_SIZE * (i < s->n ? s->scale[i] : 1);
        tube->noise[i] = DBL_EPSILON * tube->size[i];
    }
    poise_form_set(tube->forms, tube->t, poise_point(0));
    tube->steps = 0;
    clear_record(tube);
    tube->kind->follow(tube, NULL);
    return tube->kind->begin(tube);
}

void poise_tube_follow(poise_tube *tube, const poise_tube *other)
{
    const poise_box *box = tube->box;
    const poise_system *s = box->system;
    for (int i = -1; i < s->width + s->model->jump_count; i++) {
        poise_form *own = i < 0 ? tube->t : &tube->x[i];
        poise_form_copy(tube->forms, own, i < 0 ? other->t : &other->x[i]);
        poise_form_forget(tube->forms, own, box->first_state_symbol, tube->forms->symbols);
    }
    poise_copy(tube->size, other->size, s->width);
    poise_copy(tube->noise, other->noise, s->width);
    tube->mix = POISE_STEADY_FRAMES;
    clear_record(tube);
    tube->kind->follow(tube, other->kind == tube->kind ? other : NULL);
}

bool poise_tube_record(poise_tube *tube, poise_interval t)
{
    bool defined = true;
    for (int k = 0; k < tube->subjects.tape->output_count; k++) {
        const poise_form *subject = poise_form_output(&tube->subjects, k);
        const poise_interval v = subject->range;
        poise_record *own = &tube->record[k];
        defined &= !subject->doubtful;
        own->lowest =
            (poise_interval){fmin(own->lowest.low, v.low), fmin(own->lowest.high, v.high)};
        own->highest =
            (poise_interval){fmax(own->highest.low, v.low), fmax(own->highest.high, v.high)};
        own->first.low = v.low != 0 || v.high != 0 ? fmin(own->first.low, t.low) : own->first.low;
        own->first.high = poise_contains(v, 0) ? own->first.high : fmin(own->first.high, t.high);
    }
    return defined;
}

bool poise_tube_observe(poise_tube *tube)
{
    const poise_system *s = tube->box->system;
    bool bounded = poise_is_exact(&tube->x[s->width - 1]);
    for (int i = 0; i < s->width - 1; i++)
        bounded &= poise_is_bounded(&tube->x[i]);
    if (!tube->records || !bounded || !s->model->measure_count)
        return bounded;
    poise_form_tape_run(tube->forms, &tube->subjects, tube->input);
    for (int k = 0; k < s->model->measure_count; k++)
        tube->record[k].last = poise_form_output(&tube->subjects, k)->range;
    return poise_tube_record(tube, tube->t->range);
}

/// The states and vars, and last the clock.
static poise_form *quantity(const poise_tube *tube, int i)
{
    return i < tube->box->system->width - 1 ? &tube->x[i] : tube->t;
}

/// Takes from `v` what the first `count` axes have of it, twice over for rounding. Returns whether
/// enough is left to be one more axis.
static bool make_axis(int n, const double *axes, int count, double *v)
{
    double before = 0, after = 0;
    for (int i = 0; i < n; i++)
        before += v[i] * v[i];
    for (int k = 0; k < 2 * count; k++) {
        const double *axis = &POISE_AT(axes, n, 0, k % count);
        double along = 0;
        for (int i = 0; i < n; i++)
            along += axis[i] * v[i];
        for (int i = 0; i < n; i++)
            v[i] -= along * axis[i];
    }
    for (int i = 0; i < n; i++)
        after += v[i] * v[i];
    const bool enough = after > DEPENDENT * DEPENDENT * before && after > DBL_MIN;
    for (int i = 0; i < n && enough; i++)
        v[i] /= sqrt(after);
    return enough;
}

/// In units of each quantity's noise: the old symbols' directions in order, and then any others.
static void find_axes(const poise_tube *tube, const int *which, int n, double *axes)
{
    const poise_box *box = tube->box;
    for (int count = 0, tried = 0; count < n; tried++) {
        double *v = &POISE_AT(axes, n, 0, count);
        for (int i = 0; i < n; i++)
            v[i] = tried >= box->state_symbols
                       ? i == tried - box->state_symbols
                       : quantity(tube, which[i])->part[box->first_state_symbol + tried] /
                             tube->noise[which[i]];
        count += make_axis(n, axes, count, v);
    }
}

static void renew_along_axes(poise_tube *tube, const int *which, int n)
{
    const int first = tube->box->first_state_symbol, end = tube->forms->symbols;
    double *axes = tube->room, *reach = axes + (size_t)n * n, all = 0;
    find_axes(tube, which, n, axes);
    for (int k = 0; k < n; k++) {
        const double *axis = &POISE_AT(axes, n, 0, k);
        double along[POISE_MOST_STATE_SYMBOLS + 1];
        reach[k] = 0;
        for (int j = first; j < end; j++)
            along[j - first] = 0;
        for (int i = 0; i < n; i++) {
            const poise_form *x = quantity(tube, which[i]);
            const double weight = axis[i] / tube->noise[which[i]];
            reach[k] += fabs(weight) * x->error;
            for (int j = first; j < end; j++)
                along[j - first] += weight * x->part[j];
        }
        for (int j = first; j < end; j++)
            reach[k] += fabs(along[j - first]);
        all += reach[k];
    }
    // The axes are square to one another only to within rounding.
    const double rounding = 4 * n * DBL_EPSILON * all;
    for (int i = 0; i < n; i++) {
        poise_form *x = quantity(tube, which[i]);
        for (int j = first; j < end; j++)
            x->part[j] = 0;
        for (int k = 0; k < n; k++)
            x->part[first + which[k]] =
                POISE_AT(axes, n, i, k) * (reach[k] + rounding) * tube->noise[which[i]];
        x->error = 0;
        poise_form_tidy(tube->forms, x);
    }
}

static void renew_alone(poise_tube *tube, int i)
{
    const int first = tube->box->first_state_symbol;
    poise_form *x = quantity(tube, i);
    poise_form_forget(tube->forms, x, first, tube->forms->symbols);
    x->part[first + i] = x->error;
    x->error = 0;
    poise_form_tidy(tube->forms, x);
}

void poise_tube_carry_slopes(poise_tube *tube)
{
    const int n = tube->forms->slopes;
    poise_interval *next = tube->slopes + (size_t)n * n;
    for (int k = 0; k < n * n; k++) {
        const poise_form *x = &tube->x[k % n];
        next[k] = poise_point(0);
        for (int j = 0; j < n && x->sloped; j++)
            next[k] = poise_interval_add(
                next[k], poise_interval_mul(x->slope[j], POISE_AT(tube->slopes, n, j, k / n)));
    }
    for (int k = 0; k < n * n; k++) {
        const int i = k % n;
        tube->slopes[k] = poise_interval_div(next[k], poise_point(tube->unit[i]));
        tube->x[i].slope[k / n] = poise_point(i == k / n ? tube->unit[i] : 0);
    }
    tube->forms->work += n * n * n / 2.0;
}

bool poise_tube_renew(poise_tube *tube)
{
    poise_tube_carry_slopes(tube);
    const poise_box *box = tube->box;
    const int width = box->system->width;
    int which[POISE_MOST_STATE_SYMBOLS], count = 0;
    bool useful = true;
    for (int i = 0; i < width; i++) {
        poise_form *x = quantity(tube, i);
        double known = 0, noise = x->error;
        for (int j = box->first_state_symbol; j < tube->forms->symbols; j++)
            noise += fabs(x->part[j]);
        for (int k = 0; k < box->first_state_symbol; k++)
            known += fabs(x->part[k]);
        tube->size[i] = poise_larger(tube->size[i], fabs(x->centre) + known);
        for (int k = 0; k < box->first_state_symbol; k++)
            box->influence[k] = poise_larger(box->influence[k], fabs(x->part[k]) / tube->size[i]);
        // A clamp may know more than the symbols do.
        if (noise > x->range.high - x->range.low) {
            poise_form_forget(tube->forms, x, box->first_state_symbol, tube->forms->symbols);
            noise = x->error;
        }
        tube->noise[i] = poise_larger(tube->noise[i], noise);
        useful &= noise < USELESS * fmax(tube->size[i],
                                         i < box->system->n ? fmin(box->system->scale[i], 1) : 1);
        if (noise > 0 && box->state_symbols)
            which[count++] = i;
    }
    if (count > 1 && count <= MOST_TURNED && useful) {
        renew_along_axes(tube, which, count);
        tube->forms->work += count * (1 + count / 2.0);
    } else {
        for (int k = 0; k < count; k++)
            renew_alone(tube, which[k]);
    }
    if (++tube->steps % 1024 == 0)
        poise_keep_alive();
    return useful;
}
