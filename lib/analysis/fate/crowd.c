// The fate of a crowd is that it comes to a standstill, stops or overflows; any other stays open.
// Stability is by power iteration on differences of one frame.
#include "analysis/fate/crowd.h"

#include "analysis/fate/watcher.h"
#include "base/random.h"

enum { LOOK_EVERY = 16, LEAST_NUDGES = 64, MOST_NUDGES = 2048 };

/// As shares of a strand's size: a frame that moves it less is still; and a nudge.
static const double STILL = 1e-12, NUDGE = 1e-9;
static const double SUM_ROUNDING = 16 * DBL_EPSILON;
/// A smooth frame makes the same of a nudge this much smaller, within the second share.
static const double SMALLER = 0.01, SAME = 0.05;
/// A nudge that one frame widens this much has crossed a threshold.
static const double CROSSED = 1e4;
/// Growth that rounding, or a swing's passing swell, could account for.
static const double NO_GROWTH = 0.1;

poise_strand *poise_strands_of(poise_pool *pool, const poise_run *run, int *count)
{
    const poise_model *model = run->system->model;
    poise_strand *all = NULL;
    *count = 0;
    for (int i = 0; i < poise_shown_count(model); i++)
        if (!model->crowd->is_fixed[i])
            POISE_PUSH(pool, all, *count, (poise_strand){run->x + i, 1, i});
    for (int k = 0; k < model->crowd->column_count; k++)
        if (!model->crowd->is_fixed[poise_width(model) + k])
            POISE_PUSH(pool, all, *count,
                       (poise_strand){poise_throng_column(poise_run_members(run), k),
                                      model->crowd->count, poise_width(model) + k});
    return all;
}

static void take_frame(poise_run *run)
{
    poise_run_to(run, run->t + run->system->dt);
}

static double root_mean_square(const double *values, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i] * values[i];
    return sqrt(sum / count);
}

/// A single value that has never been more than the rounding of a sum, as a pot that is shared out
/// is, takes the size of that sum.
static void lift_sizes(const poise_strand *strands, int count, const double *sizes, double *lifted)
{
    double total = 0;
    for (int k = 0; k < count; k++)
        total = strands[k].count > 1 ? fmax(total, sizes[k] * strands[k].count) : total;
    for (int k = 0; k < count; k++)
        lifted[k] = strands[k].count == 1 && sizes[k] > 0 && sizes[k] < SUM_ROUNDING * total
                        ? total
                        : sizes[k];
}

typedef struct nudger {
    poise_run *run, *image, *twin;
    poise_strand *from, *to, *moved; ///< Of those three.
    double **nudge, *size;           ///< Its length is 1, with each strand in its size.
    int count;
    bool spares_whole; ///< Whole numbers are taken for counts and flags, and left alone.
    double effort;
    poise_nudging out;
} nudger;

/// Returns the length of the nudge's image, and in `along` how much of that is the way it went.
static double nudge_once(const nudger *n, double share, bool keep, double *along)
{
    double squares = *along = 0;
    poise_run_follow(n->twin, n->run, NULL);
    for (int k = 0; k < n->count; k++)
        for (int i = 0; i < n->from[k].count; i++) {
            double *x = &n->moved[k].values[i];
            *x += n->spares_whole && *x == floor(*x) ? 0 : share * n->size[k] * n->nudge[k][i];
        }
    poise_run_follow(n->twin, n->twin, NULL);
    take_frame(n->twin);
    for (int k = 0; k < n->count; k++) {
        const double scale = 1 / (share * n->size[k]), weight = 1.0 / n->from[k].count;
        for (int i = 0; i < n->from[k].count; i++) {
            const double image = scale * (n->moved[k].values[i] - n->to[k].values[i]);
            squares += weight * image * image;
            *along += weight * image * n->nudge[k][i];
            n->nudge[k][i] = keep ? image : n->nudge[k][i];
        }
    }
    const double shrink = keep && squares > 0 ? 1 / sqrt(squares) : 1;
    for (int k = 0; k < n->count; k++)
        for (int i = 0; i < n->from[k].count; i++)
            n->nudge[k][i] *= shrink;
    n->twin->work += n->run->system->model->crowd->count * (double)n->count;
    return sqrt(squares);
}

static void iterate(void *context)
{
    nudger *n = context;
    uint64_t seed = 1;
    for (int k = 0; k < n->count; k++)
        for (int i = 0; i < n->from[k].count; i++)
            n->nudge[k][i] = poise_signed_uniform(&seed);
    double along, before = n->twin->work, length = nudge_once(n, NUDGE, true, &along);
    const int frames =
        (int)fmin(MOST_NUDGES, fmax(LEAST_NUDGES, n->effort / (n->twin->work - before)));
    poise_nudging out = {.saws = true};
    for (int k = 1; k < frames && length > 0 && length < CROSSED; k++) {
        length = nudge_once(n, NUDGE, true, &along);
        out.growth += 2 * k < frames ? 0 : log(length);
        out.meant += 2 * k < frames ? 0 : along - 1;
        out.saws &= 2 * k < frames || along < -1 - SAME * SMALLER;
    }
    out.saws &= length > 1;
    out.is_smooth = length < CROSSED &&
                    (out.growth < NO_GROWTH || fabs(nudge_once(n, SMALLER * NUDGE, false, &along) /
                                                        nudge_once(n, NUDGE, false, &along) -
                                                    1) < SAME);
    n->out = out;
}

static void find_image(void *context)
{
    take_frame(context);
}

poise_nudging poise_nudge_crowd(poise_run *run, double effort)
{
    POISE_SCRATCH(scratch);
    nudger n = {run, poise_run_new(scratch, run->system, run->options),
                poise_run_new(scratch, run->system, run->options), .effort = effort};
    n.from = poise_strands_of(scratch, run, &n.count);
    n.to = poise_strands_of(scratch, n.image, &n.count);
    n.moved = poise_strands_of(scratch, n.twin, &n.count);
    n.nudge = POISE_NEW(scratch, double *, n.count);
    n.size = poise_vector(scratch, n.count);
    poise_error ignored;
    poise_run_follow(n.image, run, NULL);
    if (!poise_attempt(find_image, n.image, &ignored))
        return n.out;
    for (int k = 0; k < n.count; k++) {
        n.size[k] = fmax(root_mean_square(n.from[k].values, n.from[k].count),
                         root_mean_square(n.to[k].values, n.to[k].count));
        n.size[k] = n.size[k] > 0 ? n.size[k] : n.from[k].count > 1 ? 1 : DBL_MIN;
        n.nudge[k] = poise_vector(scratch, n.from[k].count);
    }
    lift_sizes(n.from, n.count, n.size, n.size);
    for (int k = 0; k < n.count; k++)
        n.size[k] = n.size[k] > DBL_MIN ? n.size[k] : 1;
    for (int round = 0; round < 2 && !n.out.is_smooth; round++) {
        n.spares_whole = round;
        poise_attempt(iterate, &n, &ignored);
    }
    run->work += n.twin->work;
    return n.out;
}

/// Takes a frame, and returns the most that it moved anything, as a share of the largest that its
/// strand has been seen to be.
static double watch_frame(poise_run *run, const poise_strand *strands, int count, double *peaks)
{
    POISE_SCRATCH(scratch);
    double **before = POISE_NEW(scratch, double *, count),
           *moves = poise_vector(scratch, 2 * (size_t)count), *sizes = moves + count, most = 0;
    for (int k = 0; k < count; k++)
        before[k] = POISE_CLONE(scratch, strands[k].values, strands[k].count);
    take_frame(run);
    for (int k = 0; k < count; k++) {
        double move = 0, peak = peaks[k];
        for (int i = 0; i < strands[k].count; i++) {
            move = poise_larger(move, fabs(strands[k].values[i] - before[k][i]));
            peak = poise_larger(peak, fabs(before[k][i]));
        }
        peaks[k] = peak;
        moves[k] = move;
        run->work += strands[k].count;
    }
    lift_sizes(strands, count, peaks, sizes);
    for (int k = 0; k < count; k++)
        most = fmax(most, moves[k] > 0 ? moves[k] / sizes[k] : 0);
    return most;
}

static void settle(watcher *w)
{
    poise_run *run = w->run;
    const poise_nudging nudged =
        run->options.arithmetic ? (poise_nudging){true} : poise_nudge_crowd(run, w->effort / 4);
    w->out->rest_unstable = nudged.is_smooth && (nudged.growth > POISE_SURE_GROWTH || nudged.saws);
    w->out->grounds = POISE_SAW_APPROACH;
    if (!w->out->rest_unstable && !(nudged.is_smooth && nudged.growth < NO_GROWTH))
        return;
    poise_run_look(run, POISE_SEE_SUMMARY);
    poise_copy(w->out->rest.x, run->x, w->system->width);
    poise_conclude(w, POISE_SETTLES, POISE_BY_CROWD);
}

void poise_watch_crowd(void *context)
{
    POISE_SCRATCH(scratch);
    watcher *w = context;
    poise_run *run = w->run;
    int count;
    const poise_strand *strands = poise_strands_of(scratch, run, &count);
    double *peaks = poise_vector(scratch, count), *earlier = poise_vector(scratch, count);
    // Where the fate is the verdict, it is not given up short of the model's own end.
    const double least = w->effort >= POISE_FULL_EFFORT && !w->system->model->requirement_count
                             ? w->system->until
                             : 0;
    for (int64_t look = 1; (run->work <= w->effort || run->t < least) && !poise_run_stopped(run);
         look++) {
        const bool still = watch_frame(run, strands, count, peaks) < STILL &&
                           (!run->past || poise_past_gap(run, NULL, w->size) < STILL);
        if (still && !w->system->uses_time && poise_timers_are_done(run)) {
            settle(w);
            return;
        }
        if (!(look & (look - 1))) {
            w->out->grounds = still ? POISE_SAW_CHANGE_AHEAD : POISE_SAW_NO_PATTERN;
            for (int k = 0; k < count && look > 2; k++)
                w->out->grounds =
                    peaks[k] > M_SQRT2 * earlier[k] ? POISE_SAW_GROWTH : w->out->grounds;
            poise_copy(earlier, peaks, count);
        }
        poise_run_to(run, run->t + LOOK_EVERY * w->system->dt);
    }
    if (poise_run_stopped(run))
        poise_conclude(w, POISE_STOPS, POISE_BY_STOP);
}
