// A run is stepped in windows. Where what its frames add repeats exactly, it leaps as far as that
// still holds. Where a window's sum only changes slowly, it leaps by the trapezoid rule on those
// sums (projective integration: Gear and Kevrekidis, 2003), and the times are estimates.
#include "analysis/breaks/breaks.h"

#include "base/random.h"
#include "model/schedule.h"
#include "numeric/bracket.h"

enum { WINDOW = 2048, LEAST_REPEATS = 4, MOST_REMEMBERED = 256 };

/// By how much a window's sum may change over a rough leap, without and with chance; and from one
/// window to the next, for it to be a trend at all.
static const double SLOW_CHANGE = 0.05, SLOW_WITH_DICE = 0.2, TREND = 0.3;
/// Past this, a count of frames is no longer exact.
static const double LAST_FRAME = 0x1p52;
/// What watching a frame costs, for each site and quantity.
static const double WATCHING = 6;

poise_journey *poise_journey_new(poise_pool *pool, poise_system *s, double budget)
{
    const poise_run_options how = {s->method, POISE_TYPED | POISE_WATCHED, .max_jumps = INT64_MAX};
    poise_journey j = {pool,
                       poise_run_new(pool, s, how),
                       poise_run_new(pool, s, how),
                       poise_frame_code(pool, s, how.method, how.arithmetic, false)->program,
                       .budget = budget,
                       .stride = 1};
    j.spilt = poise_take(pool, s->model->site_count, sizeof *j.spilt);
    j.ends = poise_vector(pool, s->model->site_count);
    for (int k = 0; k < s->model->site_count; k++)
        j.ends[k] = poise_type_end(s->model->sites[k].type, 1);
    j.standstills = POISE_NEW(pool, struct poise_standstill, s->width);
    j.before = poise_vector(pool, j.program->kept);
    j.moves = POISE_NEW(pool, uint64_t, WINDOW);
    for (int i = 0; i < s->width - 1; i++)
        j.standstills[i].low = j.standstills[i].high = s->start[i];
    for (int k = 0, remembered = 0; k < s->model->site_count && remembered < MOST_REMEMBERED; k++) {
        const int i = s->model->sites[k].stored;
        if (i >= 0 && !s->model->crowd && !j.standstills[i].state && ++remembered)
            j.standstills[i].state = POISE_CLONE(pool, j.run->x, j.program->kept);
    }
    // Only the starts of a crowd have been watched so far.
    for (int k = 0; k < 2 * s->model->site_count; k++)
        j.spilt[k / 2][k % 2] =
            DBL_MIN *
            j.run->x[j.program->watch + k / 2 * POISE_SITE_SLOTS + POISE_UNDERFLOWED + k % 2];
    return POISE_CLONE(pool, &j, 1);
}

static void run_frame(void *context)
{
    poise_run *run = context;
    const double dt = run->system->dt;
    for (const double end = (round(run->t / dt) + 1) * dt * (1 + POISE_CLOCK_ROUNDING);
         poise_run_next(run, end);)
        ;
}

bool poise_take_frame(poise_run *run)
{
    poise_error ignored;
    return poise_attempt(run_frame, run, &ignored) && !poise_run_stopped(run);
}

static int quantities(const poise_journey *j)
{
    return j->run->system->width - 1;
}

static double *slots_of(const poise_journey *j, const poise_run *run, int site)
{
    return run->x + j->program->watch + (size_t)site * POISE_SITE_SLOTS;
}

static void clear_sites(const poise_journey *j, const poise_run *run)
{
    for (int k = 0; k < run->system->model->site_count; k++) {
        double *slots = slots_of(j, run, k);
        slots[POISE_MOST_BELOW] = slots[POISE_MOST_ABOVE] = -INFINITY;
        slots[POISE_UNDERFLOWED] = slots[POISE_OVERFLOWED_END] = 0;
    }
}

static void note_sites(poise_journey *j)
{
    const poise_model *model = j->run->system->model;
    for (int k = 0; k < model->site_count; k++) {
        const poise_site *site = &model->sites[k];
        const double *slots = slots_of(j, j->run, k);
        if (slots[POISE_MOST_ABOVE] == -INFINITY)
            continue;
        for (int side = 0; side < 2; side++) {
            const bool fresh = slots[POISE_UNDERFLOWED + side] > 0 && j->spilt[k][side] == 0;
            j->spilt[k][side] = fresh ? j->frame : j->spilt[k][side];
            j->spills += fresh;
        }
        if (!site->type.overflow && j->frame <= j->leaps_from)
            j->nearest = fmax(j->nearest,
                              fmax(slots[POISE_MOST_BELOW], slots[POISE_MOST_ABOVE]) / j->ends[k]);
        if (site->stored >= 0 && !model->crowd && !j->standstills[site->stored].site)
            j->standstills[site->stored].site = k + 1;
    }
}

static void step(poise_journey *j)
{
    poise_run *run = j->run;
    const poise_model *model = run->system->model;
    uint64_t move = 0;
    poise_copy(j->before, run->x, j->program->kept);
    clear_sites(j, run);
    j->over = !poise_take_frame(run);
    j->frame++;
    for (int i = 0; i < quantities(j); i++) {
        struct poise_standstill *own = &j->standstills[i];
        const double added = (double)(poise_exact_value_in(model, run->x, i) -
                                      poise_exact_value_in(model, j->before, i));
        move = poise_mix(move + poise_bits(added + 0.0));
        if (added != 0)
            *own = (struct poise_standstill){j->frame, own->state, 0, fmin(own->low, run->x[i]),
                                             fmax(own->high, run->x[i])};
        else if (own->since == j->frame - 1 && own->state)
            poise_copy(own->state, j->before, j->program->kept);
    }
    note_sites(j);
    for (int i = 0; i < quantities(j); i++)
        j->standstills[i].site *= j->standstills[i].since < j->frame;
    j->moves[j->move_count++] = move;
    run->work += WATCHING * (quantities(j) + model->site_count);
}

/// The least period of the window's moves (Knuth, Morris and Pratt), or 0 if it is too long.
static int period_of(const poise_journey *j)
{
    POISE_SCRATCH(scratch);
    int *border = POISE_NEW(scratch, int, WINDOW + 1);
    border[0] = -1;
    for (int k = 0, length = -1; k < WINDOW; border[++k] = ++length)
        while (length >= 0 && j->moves[k] != j->moves[length])
            length = border[length];
    const int period = WINDOW - border[WINDOW];
    return period * LEAST_REPEATS <= WINDOW ? period : 0;
}

/// Puts the probe that many strides on, each of which adds `sum`. False if a value would not fit.
static bool place_probe(const poise_journey *j, const long double *sum, double strides, int frames)
{
    poise_run *probe = j->probe;
    const poise_model *model = probe->system->model;
    poise_run_follow(probe, j->run, NULL);
    for (int i = 0; i < quantities(j); i++) {
        const poise_type type = model->states[i].type;
        const long double value = poise_exact_value_in(model, probe->x, i) + strides * sum[i];
        if (!(value >= poise_type_end(type, -1) && value < poise_type_end(type, 1)) && sum[i] != 0)
            return false;
        if (sum[i] != 0)
            poise_put_exact_value(model, probe->x, i, value);
    }
    poise_run_follow(probe, probe, NULL);
    poise_run_skip(probe, (j->frame + strides * frames) * probe->system->dt - probe->t);
    return true;
}

/// What a stride from there adds. False if anything spills, or it does not get that far.
static bool try_stride(poise_journey *j, const long double *sum, double strides, int frames,
                       long double *added)
{
    poise_run *probe = j->probe;
    const poise_model *model = probe->system->model;
    if (!place_probe(j, sum, strides, frames))
        return false;
    for (int i = 0; i < quantities(j); i++)
        added[i] = -poise_exact_value_in(model, probe->x, i);
    clear_sites(j, probe);
    bool calm = true;
    probe->work = 0;
    for (int k = 0; k < frames && calm; k++)
        calm = poise_take_frame(probe);
    j->run->work += probe->work;
    for (int k = 0; k < 2 * model->site_count; k++)
        calm &= !(slots_of(j, probe, k / 2)[POISE_UNDERFLOWED + k % 2] > 0) ||
                j->spilt[k / 2][k % 2] > 0;
    for (int i = 0; i < quantities(j); i++)
        added[i] += poise_exact_value_in(model, probe->x, i);
    return calm;
}

static void leap(poise_journey *j, const long double *sum, double strides, int frames)
{
    if (strides < 1 || !place_probe(j, sum, strides, frames))
        return;
    poise_run_follow(j->run, j->probe, NULL);
    j->frame += strides * frames;
    for (int i = 0; i < quantities(j); i++) {
        struct poise_standstill *own = &j->standstills[i];
        if (sum[i] != 0)
            *own = (struct poise_standstill){j->frame, own->state, 0, fmin(own->low, j->run->x[i]),
                                             fmax(own->high, j->run->x[i])};
    }
}

/// How many strides fit before the end, and before any timer that a window may not have seen.
static double strides_within(const poise_journey *j, double end, int frames)
{
    const poise_system *s = j->run->system;
    for (int k = 0; k < s->model->jump_count; k++)
        if (s->model->jumps[k].kind == POISE_AT ||
            s->jump_times[k] * LEAST_REPEATS > WINDOW * s->dt)
            end = fmin(end, poise_run_timer(j->run, k) / s->dt);
    return floor((fmin(end, LAST_FRAME) - j->frame) / frames) - 2;
}

/// Returns how many frames it passed.
static double leap_exactly(poise_journey *j, double end, int period)
{
    POISE_SCRATCH(scratch);
    long double *sum = POISE_NEW(scratch, long double, 2 * (size_t)quantities(j)),
                *later = sum + quantities(j);
    if (!try_stride(j, later, 0, period, sum))
        return 0;
    poise_bracket b = {0, strides_within(j, end, period) + 1, .whole = true};
    for (bool doubling = true; b.bad - b.good > 1 && (doubling || poise_bracket_next(&b));) {
        b.at = doubling ? fmin(2 * b.good + 1, b.bad - 1) : b.at;
        bool same = try_stride(j, sum, b.at, period, later);
        for (int i = 0; i < quantities(j) && same; i++)
            same = later[i] == sum[i];
        doubling &= same;
        b.good = same ? b.at : b.good;
        b.bad = same ? b.bad : b.at;
    }
    leap(j, sum, b.good, period);
    j->over = j->frame + 4.0 * period > LAST_FRAME;
    return b.good * period;
}

static void leap_roughly(poise_journey *j, double end)
{
    POISE_SCRATCH(scratch);
    const poise_system *s = j->run->system;
    const int n = quantities(j),
              schedule =
                  (int)fmin(WINDOW, round(poise_schedule_period(j->run->system, s->dt) / s->dt)),
              frames = schedule ? WINDOW / schedule * schedule : WINDOW;
    long double *sum = POISE_NEW(scratch, long double, 3 * (size_t)n), *later = sum + n,
                *none = later + n;
    if (!try_stride(j, none, 0, frames, sum) || !try_stride(j, sum, 1, frames, later))
        return;
    bool moves = false;
    for (int i = 0; i < n; i++) {
        sum[i] = fabsl(later[i] - sum[i]) <= TREND * fabsl(sum[i]) ? sum[i] : 0;
        moves |= sum[i] != 0 && i < n - s->model->hidden;
    }
    for (j->stride = fmin(4 * j->stride, strides_within(j, end, frames)); moves && j->stride >= 2;
         j->stride = floor(j->stride / 2)) {
        bool slow = try_stride(j, sum, j->stride, frames, later);
        for (int i = 0; i < n && slow; i++)
            slow = sum[i] == 0 ||
                   fabsl(later[i] - sum[i]) <=
                       (s->model->hidden ? SLOW_WITH_DICE : SLOW_CHANGE) * fabsl(sum[i]);
        if (!slow)
            continue;
        // Each sum is that of the stride which begins there.
        for (int i = 0; i < n; i++)
            sum[i] += sum[i] != 0 ? (later[i] - sum[i]) * (j->stride - 1) / (2 * j->stride) : 0;
        leap(j, sum, j->stride, frames);
        j->estimated = true;
        return;
    }
    j->stride = 1;
}

void poise_travel(poise_journey *j, double end, bool to_a_spill)
{
    for (const int spills = j->spills; j->frame < end && !j->over && j->run->work < j->budget &&
                                       !(to_a_spill && j->spills > spills);) {
        step(j);
        if (j->move_count < WINDOW)
            continue;
        j->move_count = 0;
        const bool affords = j->run->work * j->leaps_from / j->frame < j->budget / 2;
        if ((j->frame < j->leaps_from && affords) || j->over || j->run->past ||
            j->run->system->model->crowd || (to_a_spill && j->spills > spills))
            continue;
        const int period = j->run->system->model->hidden ? 0 : period_of(j);
        // Exact leaps are worth their cost for as long as the work lasts.
        if (!period || (leap_exactly(j, end, period) < j->frame * SLOW_CHANGE / 10 &&
                        j->run->work > j->budget / 8))
            leap_roughly(j, end);
    }
}
