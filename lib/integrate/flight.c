// Smooth motion carries its derivatives along, by the variational equations or the chain rule. Any
// other, and a stiff one, is run from beside the start, for central differences.
#include "integrate/flight.h"

/// A smooth flight of more steps than this is stiff.
enum { MOST_STEPS = 3000, MOST_RUN_WORK = 30000000 };

static const double TOLERANCE = 1e-9, SLOPE_TOLERANCE = 1e-6, RUN_TOLERANCE = 1e-12, NUDGE = 1e-5;

static int width_of(const poise_flier *f, bool derived)
{
    return f->system->n * (derived ? f->system->n + 2 : 1);
}

/// `y` holds the state, and then the slopes if `derived`.
static bool change_of(poise_flier *f, const double *y, bool derived, double *out)
{
    poise_system *s = f->system;
    const int n = s->n;
    poise_copy(f->x, y, n);
    f->work += f->tape->length + (derived ? f->partial_count * (n + 1.0) : 0);
    if (!derived)
        return poise_change(s, 0, f->x, NULL, out);
    poise_tape_run(f->tape, poise_load(s, 0, f->x, NULL), f->values);
    for (int i = 0; i < width_of(f, true); i++)
        out[i] = i < n ? f->values[i] : 0;
    for (int k = 0; k < f->partial_count; k++) {
        const poise_partial d = f->partials[k];
        for (int j = 1; j <= n + 1 && d.input < n; j++)
            POISE_AT(out, n, d.row, j) += f->values[n + k] * POISE_AT(y, n, d.input, j);
        if (d.input >= n)
            POISE_AT(out, n, d.row, n + 1) += f->values[n + k];
    }
    return poise_all_finite(out, n);
}

static bool plain_rates(void *context, double t, const double *y, double *out)
{
    (void)t;
    return change_of(context, y, false, out);
}

static bool derived_rates(void *context, double t, const double *y, double *out)
{
    (void)t;
    return change_of(context, y, true, out);
}

static void derive(poise_pool *pool, poise_flier *f)
{
    POISE_SCRATCH(scratch);
    poise_system *s = f->system;
    const int knob = s->knobs->kind == POISE_KNOB_PARAM
                         ? poise_param_input(s->model, s->knobs->index)
                     : s->knobs->kind == POISE_KNOB_STEP ? poise_step_input(s->model)
                     : s->knobs->index >= s->n           ? s->knobs->index
                                                         : -1;
    int count;
    f->partials = poise_graph_derive(pool, s->graph, s->change, s->n, 0, s->input_count, &count);
    int *roots = POISE_NEW(scratch, int, s->n + count);
    for (int i = 0; i < s->n; i++)
        roots[i] = s->change[i];
    for (int k = 0; k < count; k++) {
        if (f->partials[k].input < s->n || f->partials[k].input == knob) {
            roots[s->n + f->partial_count] = f->partials[k].node;
            f->partials[f->partial_count++] = f->partials[k];
        }
    }
    f->tape = poise_tape_new(pool, s->graph, roots, s->n + f->partial_count);
    f->values = poise_vector(pool, s->n + f->partial_count);
    for (int k = 0; k < 2 && !s->kind->domain; k++)
        f->steppers[k] = poise_ode_stepper_new(
            pool, (poise_ode){width_of(f, k), f, k ? derived_rates : plain_rates});
}

poise_flier *poise_flier_new(poise_pool *pool, poise_system *s)
{
    poise_flier *f = POISE_NEW(pool, poise_flier, 1);
    const poise_run_options how = {s->kind->own_method, .tolerance = RUN_TOLERANCE};
    *f = (poise_flier){s, poise_run_new(pool, s, how), .size = POISE_CLONE(pool, s->scale, s->n),
                       .x = POISE_CLONE(pool, s->start, s->width)};
    if (s->has_tape && !s->differences && !s->model->jump_count &&
        (s->kind->domain || (!s->switch_count && !s->has_clamps)))
        derive(pool, f);
    return f;
}

double poise_flier_error(const poise_flier *f)
{
    return !f->tape ? 1e-5 : f->system->kind->domain ? 1e-11 : 1e-7;
}

static double size_at(const poise_flier *f, int i, const double *x)
{
    return f->size[i] > 0 ? f->size[i] : fabs(x[i]) + DBL_MIN;
}

/// The step's error over what is allowed.
static double error_ratio(const poise_flier *f, const double *y, const double *error, bool derived)
{
    const int n = f->system->n;
    double ratio = 0;
    for (int i = 0; i < n; i++)
        ratio =
            fmax(ratio, fabs(error[i]) / (TOLERANCE * size_at(f, i, y) + DBL_EPSILON * fabs(y[i])));
    for (int j = 1; j <= n && derived; j++) {
        double worst = 0, largest = 1 / size_at(f, j - 1, y);
        for (int i = 0; i < n; i++) {
            worst = fmax(worst, fabs(POISE_AT(error, n, i, j)) / size_at(f, i, y));
            largest = fmax(largest, fabs(POISE_AT(y, n, i, j)) / size_at(f, i, y));
        }
        ratio = fmax(ratio, worst / (SLOPE_TOLERANCE * largest));
    }
    return ratio;
}

/// Leaves the flier without a tape if the motion proves stiff.
static bool integrate(poise_flier *f, double time, bool derived, double *y, double *rate,
                      double *pace)
{
    POISE_SCRATCH(scratch);
    const int width = width_of(f, derived);
    double *next = poise_vector(scratch, 2 * (size_t)width), *error = next + width;
    double left = time, h = *pace > 0 ? *pace : time / 3;
    for (int steps = 0; left > 0; steps++) {
        f->tape = steps < MOST_STEPS ? f->tape : NULL;
        if (!f->tape || h < DBL_EPSILON * time)
            return false;
        h = left / ceil(left / h);
        const double ratio =
            poise_ode_step(f->steppers[derived], &(poise_ode_start){0, y, rate}, h, next, error)
                ? error_ratio(f, next, error, derived)
                : INFINITY;
        const double factor = fmin(4, fmax(0.2, 0.85 * pow(ratio + DBL_MIN, -0.125)));
        if (ratio <= 1) {
            poise_copy(y, next, width);
            *pace = left == time ? h * factor : *pace;
            left -= h;
            if (!change_of(f, y, derived, rate))
                return false;
        }
        h *= factor;
    }
    return true;
}

static bool fly_smoothly(poise_flier *f, const double *from, double time, bool derived, double *end,
                         double *pace)
{
    POISE_SCRATCH(scratch);
    poise_system *s = f->system;
    const int n = s->n, width = width_of(f, derived);
    double *y = poise_vector(scratch, 2 * (size_t)width), *rate = y + width;
    poise_copy(f->x, s->start, s->width);
    poise_copy(y, from, n);
    for (int i = 0; i < n && derived; i++)
        POISE_AT(y, n, i, i + 1) = 1;
    for (int frame = 0; s->kind->domain && frame < (int)time; frame++) {
        change_of(f, y, derived, rate);
        for (int i = 0; i < width; i++)
            y[i] += rate[i];
    }
    if (!s->kind->domain &&
        !(change_of(f, y, derived, rate) && integrate(f, time, derived, y, rate, pace)))
        return false;
    poise_copy(end, y, n);
    poise_copy(end + n, rate, n);
    poise_copy(&POISE_AT(end, n, 0, 2), y + n, width - n);
    return poise_all_finite(y, width);
}

typedef struct trip {
    poise_flier *flier;
    double time;
    poise_flight_watcher *watch;
    void *context;
} trip;

static void travel(void *context)
{
    const trip *t = context;
    poise_run *run = t->flier->run;
    const double most = run->work + MOST_RUN_WORK;
    poise_run_restart(run, 0, t->flier->x);
    for (poise_piece piece; (piece = poise_run_next(run, t->time));) {
        if (run->work > most)
            poise_fail(POISE_UNFINISHED, POISE_NOWHERE, "too many steps");
        if (t->watch && piece == POISE_RUN_MOVED)
            t->watch(t->context, run);
    }
}

bool poise_watch_flight(poise_flier *f, const double *from, double time,
                        poise_flight_watcher *watch, void *context)
{
    const poise_system *s = f->system;
    const double before = f->run->work;
    poise_error ignored;
    poise_copy(f->x, s->start, s->width);
    poise_copy(f->x, from, s->n);
    f->run->options.tolerance = watch ? TOLERANCE : RUN_TOLERANCE;
    const bool arrived =
        poise_attempt(travel, &(trip){f, time * poise_change_time(s), watch, context}, &ignored);
    f->work += f->run->work - before;
    return arrived && !poise_run_stopped(f->run);
}

/// The slope by that state or, past the last, by the knob.
static bool difference(poise_flier *f, const double *from, double time, int j, double *column)
{
    POISE_SCRATCH(scratch);
    poise_system *s = f->system;
    const int n = s->n;
    double *x = POISE_CLONE(scratch, from, n),
           *knobs = POISE_CLONE(scratch, s->knob_values, s->knob_count);
    double *moved = j < n ? &x[j] : knobs;
    const double centre = *moved, nudge = NUDGE * (j < n ? size_at(f, j, from) : f->knob_size);
    bool arrived = true;
    for (int side = -1; side <= 1; side += 2) {
        *moved = centre + side * nudge;
        poise_system_turn(s, knobs);
        arrived = arrived && poise_watch_flight(f, x, time, NULL, NULL);
        for (int i = 0; i < n; i++)
            column[i] = side < 0 ? f->run->x[i] : (f->run->x[i] - column[i]) / (2 * nudge);
    }
    *moved = centre;
    poise_system_turn(s, knobs);
    return arrived;
}

bool poise_fly(poise_flier *f, const double *from, double time, bool derived, double *end,
               double *pace)
{
    const int n = f->system->n;
    if (!(time > 0))
        return false;
    if (f->tape && fly_smoothly(f, from, time, derived, end, pace))
        return true;
    if (f->tape || !poise_watch_flight(f, from, time, NULL, NULL))
        return false;
    poise_copy(end, f->run->x, n);
    poise_run_sample(f->run, f->run->t, NULL, end + n);
    for (int j = 0; j <= n && derived; j++)
        if (!difference(f, from, time, j, &POISE_AT(end, n, 0, j + 2)))
            return false;
    return true;
}

bool poise_flier_rate(poise_flier *f, const double *from, double time, double *rate)
{
    const double brief = 1e-6;
    if (f->tape)
        return change_of(f, from, false, rate);
    if (!poise_watch_flight(f, from, brief * time, NULL, NULL))
        return false;
    poise_run_sample(f->run, f->run->t, NULL, rate);
    return true;
}
