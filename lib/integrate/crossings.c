// Finds the first moment in a step at which a guard goes below zero. The step is halved until a
// cubic shows each guard to be clear of zero or steadily moving, so a graze that begins and ends
// inside the step is seen.
#include "integrate/inside.h"
#include "numeric/cubic.h"

enum { MAX_DEPTH = 48, MAX_READINGS = 400 };

/// A guard that is this far below zero where it crosses, as a share of its fall, has leapt there.
static const double LEAP = 1e-6;

typedef struct scan {
    poise_run *run;
    double *x, *rate, *nearby, *spare;
    int readings;
    double found; ///< The offset of the crossing.
    const poise_reading *early, *late;
    double *value;
} scan;

static void read_guards(scan *c, double t, const double *x, double *out)
{
    poise_run *run = c->run;
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    const int fixed = poise_guard_count(s);
    if (s->has_clamps || a->sliding_count || !isnan(run->zeno))
        poise_regime_rates(run, t, x, c->spare);
    poise_watch(s, t, x, run->regime.level, run->watched);
    poise_guards(s, &run->regime, x, run->watched, a->free_rate, out);
    if (a->sliding_count)
        poise_follower_guards(run, t, x, out);
    for (int g = fixed; g < a->guard_count; g++)
        out[g] = poise_hold_guard(run, g - fixed);
    for (int g = 0; g < a->guard_count; g++)
        out[g] = isnan(out[g]) ? INFINITY : out[g] + a->slack[g];
    run->work += a->cost + 4 * a->guard_count;
}

static poise_reading *take_reading(scan *c, int slot, double offset, double length)
{
    poise_run *run = c->run;
    poise_accurate *a = run->accurate;
    poise_reading *r = &a->readings[slot];
    if (!r->value) {
        r->value = poise_vector(a->pool, 2 * (size_t)a->guard_count);
        r->slope = r->value + a->guard_count;
    }
    r->offset = offset;
    double t = run->t0 + offset, nudge = (t + fmax(1e-6 * length, 1e4 * DBL_EPSILON * t)) - t;
    poise_accurate_sample(run, offset, c->x, c->rate);
    for (int i = 0; i < run->system->width; i++)
        c->nearby[i] = c->x[i] + (i < run->system->n ? nudge * c->rate[i] : 0);
    read_guards(c, t + nudge, c->nearby, r->slope);
    read_guards(c, t, c->x, r->value);
    for (int g = 0; g < a->guard_count; g++)
        r->slope[g] = isfinite(r->value[g] + r->slope[g]) ? (r->slope[g] - r->value[g]) / nudge : 0;
    c->readings++;
    return r;
}

static poise_cubic cubic_of(const poise_reading *a, const poise_reading *b, int g)
{
    double length = b->offset - a->offset;
    return poise_hermite(a->value[g], b->value[g], a->slope[g] * length, b->slope[g] * length);
}

/// Whether the ends tell the whole story of guard `g`, if the cubic is out by `doubt` at most.
static bool is_plain(const poise_reading *a, const poise_reading *b, int g, double doubt)
{
    double length = b->offset - a->offset, rise = b->value[g] - a->value[g];
    double first = a->slope[g] * length, last = b->slope[g] * length,
           least = fmin(a->value[g], b->value[g]);
    if (!isfinite(rise) || least >= 4 * (fabs(first) + fabs(last) + fabs(rise)))
        return true;
    poise_cubic p = cubic_of(a, b, g);
    if (fmin(least, poise_cubic_at(&p, poise_cubic_turn(&p, -1))) >= 2 * doubt)
        return true;
    double lowest = rise > 0 ? -0.02 : 0;
    return doubt < 0.02 * fabs(rise) && first / rise >= lowest && last / rise >= lowest &&
           first / rise <= 3.1 && last / rise <= 3.1;
}

/// The least of the guards that end below zero, each as a share of its fall.
static double least_share(const scan *c, const double *value)
{
    double least = INFINITY;
    for (int g = 0; g < c->run->accurate->guard_count; g++)
        if (c->late->value[g] < 0)
            least = fmin(least, value[g] / (fabs(c->early->value[g]) - c->late->value[g]));
    return least;
}

static double least_at(void *context, double offset)
{
    scan *c = context;
    poise_accurate_sample(c->run, offset, c->x, NULL);
    read_guards(c, c->run->t0 + offset, c->x, c->value);
    double least = least_share(c, c->value);
    // A guard that starts at zero has not crossed until it is below.
    return least == 0 && least_share(c, c->early->value) <= 0 ? 1e-3 : least;
}

static bool locate(scan *c, const poise_reading *early, const poise_reading *late)
{
    poise_accurate *a = c->run->accurate;
    c->early = early;
    c->late = late;
    for (int g = 0; g < a->guard_count; g++)
        a->lifted[g] |= early->value[g] > a->slack[g] && early->offset > 0;
    double last = least_share(c, late->value), first = least_share(c, early->value);
    if (last == INFINITY)
        return false;
    double tolerance = fmax(1e-15 * (late->offset - early->offset), DBL_EPSILON * c->run->t0);
    c->found = poise_root(least_at, c, early->offset, late->offset, first > 0 ? first : 1e-3, last,
                          tolerance);
    least_at(c, c->found);
    for (int g = 0; g < a->guard_count; g++) {
        double fall = fabs(early->value[g]) - late->value[g];
        a->crossed[g] = late->value[g] < 0 && c->value[g] <= 1e-13 * fall;
        const double blur = 16 * tolerance * fmin(fabs(early->slope[g]), fabs(late->slope[g]));
        a->leapt[g] = a->crossed[g] && c->value[g] < -(LEAP * fall + blur);
        if (a->crossed[g] && (a->lifted[g] || early->value[g] > a->slack[g]))
            a->progress = c->run->t0 + c->found;
    }
    return true;
}

/// `doubt` is how far the enclosing cubic missed at its middle, or NULL for a whole step.
static bool search(scan *c, const poise_reading *early, const poise_reading *late,
                   const double *doubt, int depth)
{
    const int count = c->run->accurate->guard_count;
    double length = late->offset - early->offset;
    bool plain = true;
    for (int g = 0; g < count && plain; g++)
        plain = is_plain(early, late, g, doubt ? doubt[g] : INFINITY);
    if (plain || depth == MAX_DEPTH || c->readings > MAX_READINGS ||
        length <= 64 * DBL_EPSILON * c->run->t)
        return locate(c, early, late);
    POISE_SCRATCH(scratch);
    // Off centre, so that a periodic guard cannot hide in step with the halving.
    const double share = 0.47;
    const poise_reading *middle =
        take_reading(c, 2 + depth, early->offset + share * length, length);
    double *missed = poise_vector(scratch, count);
    for (int g = 0; g < count; g++) {
        poise_cubic p = cubic_of(early, late, g);
        missed[g] = fabs(poise_cubic_at(&p, share) - middle->value[g]);
    }
    return search(c, early, middle, missed, depth + 1) ||
           search(c, middle, late, missed, depth + 1);
}

/// A guard that starts on its boundary, or a hair past it, gets room for rounding.
static void set_slack(scan *c, poise_reading *start)
{
    const poise_system *s = c->run->system;
    poise_accurate *a = c->run->accurate;
    for (int g = 0; g < a->guard_count; g++) {
        double noise = 0;
        if (g < 2 * s->switch_count && !s->switches[g / 2].triggers) {
            double size =
                isnan(c->run->regime.edge[g / 2]) ? c->run->watched[s->switch_count + g / 2] : 1;
            noise = size * (s->switches[g / 2].jumps ? 16 * DBL_EPSILON : 1e-9);
        }
        a->slack[g] = start->value[g] < noise ? noise - start->value[g] : 0;
        a->lifted[g] |= start->value[g] > noise;
        start->value[g] = fmax(start->value[g], noise);
    }
}

/// Puts the state exactly on what it has reached.
static void land(poise_run *run)
{
    poise_system *s = run->system;
    poise_accurate *a = run->accurate;
    for (int k = 0; k < s->switch_count; k++) {
        const poise_switch *sw = &s->switches[k];
        if (!(a->crossed[2 * (size_t)k] || a->crossed[2 * k + 1]) || !isnan(run->regime.edge[k]))
            continue;
        if (a->leapt[2 * (size_t)k] || a->leapt[2 * k + 1] || a->followers[k].leader)
            continue;
        a->touch[k] = sw->stairs ? round(run->watched[k]) : 0;
        if (sw->state >= 0)
            run->x[sw->state] -= sw->sign * (run->watched[k] - a->touch[k]);
    }
    for (int g = 2 * s->switch_count; g < poise_guard_count(s); g++) {
        int i = g / 2 - s->switch_count;
        if (a->crossed[g] && !run->regime.pin[i])
            run->x[i] = poise_bound(s, i, g % 2 ? 1 : -1);
    }
    poise_clamp(s, run->x);
}

bool poise_find_crossing(poise_run *run)
{
    POISE_SCRATCH(scratch);
    poise_accurate *a = run->accurate;
    const size_t width = run->system->width;
    double *room = poise_vector(scratch, 4 * width + a->guard_count);
    scan c = {
        run, room, room + width, room + 2 * width, room + 3 * width, .value = room + 4 * width};
    for (int g = 0; g < a->guard_count; g++)
        a->slack[g] = 0;
    poise_reading *start = take_reading(&c, 0, 0, a->taken);
    set_slack(&c, start);
    if (!search(&c, start, take_reading(&c, 1, a->taken, a->taken), NULL, 0))
        return false;
    poise_copy(run->x, c.x, width);
    run->t = c.found < a->taken ? run->t0 + c.found : run->t;
    // The next event is likely as near as this one was.
    a->h = fmin(a->h, fmax(4 * c.found, 0.25 * a->taken));
    a->taken = c.found;
    a->rate_known = false;
    land(run);
    return true;
}
