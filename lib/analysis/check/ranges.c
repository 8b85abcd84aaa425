// Does the check pass for every combination of the params' ranges? Proof goes first. In what it
// leaves open, thousands of rests are screened on the batched path; then its narrowest boxes, the
// corners, a spread, the suspects and a local search get a whole judgement.
#include "analysis/check/check.h"
#include "analysis/lanes/lanes.h"
#include "analysis/range/range.h"
#include "analysis/vary.h"

enum {
    MOST_CORNER_PARAMS = 8,
    SPREAD = 128,
    SCREENED = 64 * POISE_LANES,
    MOST_SUSPECTS = 32,
    MOST_CRACKS = 32,
    SEARCH_STEPS = 60
};

static const double PROOF_WORK = 4 * POISE_FULL_EFFORT;

typedef struct survey {
    const poise_request *request;
    const poise_knob *knobs;
    const poise_scale *scales;
    int count;
    poise_division division;
    double *values; ///< `count` for each combination.
    int total, room;
    poise_verdict *verdicts;
    double *danger;
    poise_pool *pool;
} survey;

static double *to_values(const survey *v, const double *shares, double *values)
{
    for (int k = 0; k < v->count; k++)
        values[k] = poise_in_range(&v->scales[k].range, shares[k]);
    return values;
}

/// Rises toward 0 as a passing model nears the edge of a goal, of its step, or of stability.
static double danger_of(const poise_judgement *j)
{
    double margins[POISE_MOST_WATCHED], least = poise_overall(j->rulings).margin;
    poise_take_margins(j, margins);
    least = fmin(least, margins[POISE_ASPECT_REST]);
    return j->verdict == POISE_FAIL ? 1 : fmin(-least, 0);
}

static poise_verdict judge_at(const survey *v, const double *values, double effort, double *danger,
                              const char **fault)
{
    POISE_SCRATCH(scratch);
    const poise_judgement *j =
        poise_judge_case(scratch, v->request, (poise_case){v->knobs, values, v->count},
                         (poise_question){POISE_ASK_ALL, effort, .hasty = true});
    *danger = danger_of(j);
    if (fault && j->verdict == POISE_FAIL)
        *fault = poise_format(v->pool, "%s", poise_why_not(scratch, j));
    return j->verdict;
}

typedef struct round_of_tries {
    survey *v;
    int first;
} round_of_tries;

static void work(void *context, poise_queue *queue)
{
    const round_of_tries *r = context;
    for (int64_t k; poise_queue_next(queue, &k);) {
        k += r->first;
        r->v->verdicts[k] = judge_at(r->v, &POISE_AT(r->v->values, r->v->count, 0, k),
                                     POISE_SEARCH_EFFORT, &r->v->danger[k], NULL);
    }
}

static bool is_proved(const survey *v, const double *values)
{
    for (int i = 0; i < v->division.count; i++) {
        const poise_part *part = &v->division.parts[i];
        bool inside = part->proof == POISE_PROVED_TO_PASS;
        for (int k = 0; k < v->count && inside; k++)
            inside = poise_contains(part->box[k], values[k]);
        if (inside)
            return true;
    }
    return false;
}

static double *next_place(const survey *v)
{
    return &POISE_AT(v->values, v->count, 0, v->total);
}

static void add(survey *v, const double *shares)
{
    v->total += !is_proved(v, to_values(v, shares, next_place(v)));
}

/// Follows the shipped rest to many combinations at once, and adds those where it is not plainly
/// safe.
static int screen(survey *v, const poise_judgement *shipped)
{
    enum { STAGES = 6 };
    POISE_SCRATCH(scratch);
    if (!shipped->equations)
        return 0;
    const poise_outcome *o = shipped->equations->outcome;
    poise_system *s =
        poise_system_new(scratch, v->request->model, v->knobs, v->count, &v->request->options);
    poise_lane_solver *solver =
        o->fate == POISE_SETTLES && o->rest_is_root ? poise_lane_solver_new(scratch, s) : NULL;
    if (!solver)
        return 0;
    const double *spread =
        poise_spread(scratch, v->count, SPREAD + SCREENED) + (size_t)SPREAD * v->count;
    double *values = poise_vector(scratch, (size_t)v->count * POISE_LANES);
    for (int first = 0, suspects = 0; first < SCREENED; first += POISE_LANES) {
        for (int lane = 0; lane < POISE_LANES; lane++) {
            to_values(v, &POISE_AT(spread, v->count, 0, first + lane),
                      &POISE_AT(values, v->count, 0, lane));
            poise_lane_put(solver, lane, o->rest.x);
        }
        for (int round = 0; round < 3 * STAGES; round++) {
            const int stage = round / 2 + 1;
            double share = fmin(1, (double)stage / STAGES);
            for (int k = 0; k < v->count; k++)
                for (int lane = 0; lane < POISE_LANES; lane++)
                    poise_lane_knob(solver, k)[lane] =
                        s->knob_values[k] +
                        share * (POISE_AT(values, v->count, k, lane) - s->knob_values[k]);
            poise_lane_correct(solver);
        }
        for (int lane = 0; lane < POISE_LANES && suspects < MOST_SUSPECTS; lane++)
            if (solver->code[lane] != POISE_LANE_STABLE && ++suspects)
                add(v, &POISE_AT(spread, v->count, 0, first + lane));
    }
    return SCREENED;
}

static double safety(void *context, const double *shares)
{
    survey *v = context;
    if (v->verdicts[v->total - 1] == POISE_FAIL || v->total == v->room)
        return -1;
    const double *values = to_values(v, shares, next_place(v));
    const int k = v->total++;
    v->verdicts[k] = judge_at(v, values, POISE_SEARCH_EFFORT, &v->danger[k], NULL);
    return -v->danger[k];
}

/// The first failure, in the order of the list, that a full effort confirms; or -1.
static int find_witness(survey *v, poise_check_result *out, int first)
{
    for (int k = first; k < v->total; k++) {
        if (v->verdicts[k] == POISE_FAIL)
            v->verdicts[k] = judge_at(v, &POISE_AT(v->values, v->count, 0, k), POISE_FULL_EFFORT,
                                      &v->danger[k], &out->witness_fault);
        if (v->verdicts[k] == POISE_FAIL)
            return k;
    }
    return -1;
}

/// The boxes that proof got furthest into without deciding them.
static void list_cracks(survey *v)
{
    const poise_division *d = &v->division;
    for (int i = d->count - 1, listed = 0; i >= 0 && listed < MOST_CRACKS; i--) {
        const poise_part *part = &d->parts[i];
        if (part->halved || part->proof >= POISE_PROVED_TO_PASS || part->barren_in_a_row)
            continue;
        for (int k = 0; k < v->count; k++)
            next_place(v)[k] = poise_plainest(&v->scales[k], part->box[k], true);
        v->total++;
        listed++;
    }
}

static void list_combinations(poise_pool *pool, survey *v)
{
    const int corners = 1 << (v->count < MOST_CORNER_PARAMS ? v->count : MOST_CORNER_PARAMS);
    v->room = 2 + MOST_CRACKS + corners + SPREAD + MOST_SUSPECTS + 3 * SEARCH_STEPS;
    v->values = poise_vector(pool, (size_t)v->room * v->count);
    v->verdicts = POISE_NEW(pool, poise_verdict, v->room);
    v->danger = poise_vector(pool, v->room);
    double *spread = poise_spread(pool, v->count, corners > SPREAD ? corners : SPREAD),
           *corner = poise_vector(pool, v->count);
    if (v->division.failure)
        poise_copy(&POISE_AT(v->values, v->count, 0, v->total++), v->division.failure, v->count);
    for (int c = 0; c < corners; c++) {
        for (int k = 0; k < v->count; k++)
            corner[k] =
                k < MOST_CORNER_PARAMS ? c >> k & 1 : round(POISE_AT(spread, v->count, k, c));
        add(v, corner);
    }
    list_cracks(v);
    for (int k = 0; k < SPREAD; k++)
        add(v, &POISE_AT(spread, v->count, 0, k));
}

/// Returns the combination that fails, or -1.
static int hunt(poise_pool *scratch, survey *v, poise_check_result *out,
                const poise_judgement *shipped)
{
    enum { ROUND = 16 };
    list_combinations(scratch, v);
    out->screened = v->division.failure ? 0 : screen(v, shipped);
    int witness = -1, worst = 0;
    for (const int listed = v->total; out->tried < listed && witness < 0; v->total = listed) {
        const int first = out->tried, round = first || !v->division.failure ? ROUND : 1;
        v->total = out->tried = first + round < listed ? first + round : listed;
        poise_parallel(v->request->options.threads, v->total - first, work,
                       &(round_of_tries){v, first});
        witness = find_witness(v, out, first);
        poise_progress(0.7 + 0.3 * v->total / listed);
    }
    if (witness < 0 && v->total) {
        double *shares = poise_vector(scratch, v->count);
        for (int k = 0; k < v->total; k++)
            worst = v->danger[k] > v->danger[worst] ? k : worst;
        for (int k = 0; k < v->count; k++)
            shares[k] = poise_scale_share(&v->scales[k], POISE_AT(v->values, v->count, k, worst));
        poise_minimise(safety, v, v->count, shares, -0.1, 1e-3, SEARCH_STEPS);
        witness = find_witness(v, out, out->tried);
        out->tried = v->total;
    }
    for (int k = 0; k < out->tried; k++)
        out->undecided_tries += v->verdicts[k] == POISE_NO_VERDICT;
    return witness;
}

void poise_check_ranges(poise_pool *pool, poise_check_result *out, const poise_request *request,
                        const poise_judgement *shipped)
{
    POISE_SCRATCH(scratch);
    survey v = {.request = request, .pool = pool};
    v.knobs = poise_ranged_params(scratch, request->model, &v.count);
    if (!v.count)
        POISE_REFUSE(
            "--ranges needs a param with a range, as in 'param growth = 0.1 in [0.01, 0.5]'");
    poise_scale *scales = POISE_NEW(scratch, poise_scale, v.count);
    for (int k = 0; k < v.count; k++) {
        poise_amount q = request->model->params[v.knobs[k].index].shipped;
        q.value = fmin(fmax(q.value, q.low), q.high);
        scales[k] = poise_scale_of(q);
    }
    v.scales = scales;
    v.division = poise_divide(scratch, request, v.knobs, scales, v.count, PROOF_WORK, true);
    out->over_ranges = true;
    for (int i = 0; i < request->model->param_count && !out->endless; i++) {
        const poise_amount *q = &request->model->params[i].shipped;
        if (isinf(q->low) != isinf(q->high))
            out->endless = poise_format(pool, "%s", q->name);
    }
    out->barrier = v.division.barrier;
    out->proved = poise_share_proved(&v.division, scales, v.count, POISE_PROVED_TO_PASS);
    out->goals_proved = poise_share_proved(&v.division, scales, v.count, POISE_GOALS_PROVED);
    const int witness = out->proved < 1 ? hunt(scratch, &v, out, shipped) : -1;
    if (witness < 0 && out->verdict != POISE_FAIL) {
        out->verdict = out->undecided_tries ? POISE_NO_VERDICT : out->verdict;
        return;
    }
    for (int k = 0; k < v.count; k++)
        POISE_PUSH(
            pool, out->witness, out->witness_count,
            (poise_value){poise_format(pool, "%s", poise_knob_name(request->model, v.knobs[k])),
                          witness < 0 ? poise_knob_shipped(request->model, v.knobs[k])
                                      : POISE_AT(v.values, v.count, k, witness)});
    out->witness_fault = witness < 0 ? "these are the shipped values" : out->witness_fault;
    out->verdict = POISE_FAIL;
}
