// No proved box holds a point that the judge rules the other way. Each goal's bound is pushed to
// the very last that can be proved, so an enclosure that is too tight by a hair shows.
// `--points N` goes on until that many points are judged.
#include "random_model.h"

#include "analysis/range/range.h"

enum { K, C, BOUND, KNOBS, POINTS_A_BOX = 6, HALVINGS = 26 };

/// The judge's own solver is out by less than this.
static const double LEEWAY = 1e-7, WIDEST_BOUND = 300;

static long wanted_points = 2400;

typedef void maker(text *out, uint64_t *seed);

static void add_goal(text *out, uint64_t *seed, const char *const *states, int count)
{
    static const char *const measures[] = {"highest(%s)", "lowest(%s)",        "final(%s)",
                                           "mean(%s)",    "highest(%s^2 - k)", "first(%s > 0.1)"};
    const char *state = states[below(seed, count)], *sign = below(seed, 2) ? "" : "-";
    append(out, "\nparam bound = 0\nrequire ");
    if (!below(seed, 8)) {
        append(out, "not ever(%s%s > bound)\n", sign, state);
        return;
    }
    append(out, "%s", sign);
    for (const char *at = PICK(seed, measures); *at; at++) {
        if (*at == '%' && at++)
            append(out, "%s", state);
        else
            append(out, "%c", *at);
    }
    append(out, " < bound\n");
}

static void rough_frames(text *out, uint64_t *seed)
{
    static const char *const methods[] = {NULL,       NULL, NULL, "euler", "rk4", "semi_implicit",
                                          "stable_pd"};
    *out = random_model(seed, PICK(seed, methods));
    add_goal(out, seed, random_states, RANDOM_STATES);
}

static void rough_rates(text *out, uint64_t *seed)
{
    *out = random_model(seed, "euler");
    memset(strstr(out->data, "step euler"), '#', 1);
    add_goal(out, seed, random_states, RANDOM_STATES);
}

/// Rates that often come to rest, in every form that a model can ship in.
static void settling(text *out, uint64_t *seed)
{
    static const char *const first[] = {"k * (1 - x) - y",
                                        "x * (k - x) - c * x * y",
                                        "k - c * x - tanh(y)",
                                        "y",
                                        "min(k, 2 - y) - c * x",
                                        "c * y - k * x",
                                        "k / (1 + y^2) - x + 0.3 * sin(2 * pi * t / 3)"};
    static const char *const second[] = {
        "x - c * y",       "-k * x - c * y - x^3",  "y * (x - c) - 0.2 * y^2",
        "k * x - c * y",   "if(x > 0.8, 1, c) - y", "delay(x, 0.5) - k * y",
        "smooth(x, c) - y"};
    static const char *const steps[] = {"",
                                        "",
                                        "step euler 0.1",
                                        "step euler 0.6",
                                        "step rk4 0.5",
                                        "step euler 0.2 in [0.1, 0.5]",
                                        "step midpoint 0.25 in [0.2, 0.3]"};
    static const char *const extras[] = {"",
                                         "",
                                         "",
                                         "until 6",
                                         "until 30",
                                         "every 2 { x += 0.3 }",
                                         "at 1.5 { y *= 0.5 }",
                                         "when x > 1.5 { stop }",
                                         "when y > 0.9 { x = 0.1 }"};
    static const char *const fates[] = {
        "", "", "require settles", "require steady", "require bounded", "require step_limit > 0.7"};
    const char *a = PICK(seed, first), *b = PICK(seed, second);
    append(out, "param k = %.3f; param c = %.3f\nstate x = %.2f; state y = 0.3 * c\n",
           between(seed, 1, 3), between(seed, 0.3, 1), between(seed, 0.1, 1));
    if (below(seed, 3))
        append(out, "x' = %s\ny' = %s\n%s\n", a, b, PICK(seed, steps));
    else
        append(out, "update { x += dt * (%s); y += dt * (%s) }\nstep %s\n", a, b,
               below(seed, 3) ? "0.25" : "0.5 in [0.25, 0.75]");
    append(out, "%s\n", PICK(seed, extras));
    if (below(seed, 4)) {
        append(out, "%s", PICK(seed, fates));
        add_goal(out, seed, (const char *const[]){"x", "y"}, 2);
    } else {
        append(out, "param bound = 0\n");
    }
}

static void springs(text *out, uint64_t *seed)
{
    static const char *const methods[] = {"semi_implicit", "verlet", "euler", "implicit_damping"};
    append(out, "param k = %.3f; param c = %.3f; param bound = 0\nstate x = 1; state y = 0\n",
           log_between(seed, 10, 3000), log_between(seed, 1, 40));
    append(out, "x'' = -k * x - c * x' + %s\n", below(seed, 2) ? "9 * y" : "k * (y - x) / 3");
    append(out, "y'' = k * (x - y) - c * y' - %s\n", below(seed, 2) ? "y^3" : "50 * y");
    append(out, "step %s 1/60%s\n", PICK(seed, methods), below(seed, 3) ? "" : " in [1/120, 1/40]");
    if (below(seed, 2))
        append(out, "require step_limit > 0.03 - bound / 10000\n");
}

static struct family {
    const char *name;
    maker *make;
    double least_share; ///< Of boxes that must be decided, so that the test has something to test.
} families[] = {{"rough frames", rough_frames, 0.3},
                {"rough rates", rough_rates, 0.05},
                {"settling", settling, 0.3},
                {"springs", springs, 0.2}};

typedef struct trial {
    uint64_t *seed;
    long points;
    bool decided;
    text fault;
} trial;

static void judge_points(trial *t, const poise_request *request, const poise_knob *knobs,
                         const poise_interval *box, poise_proof proof)
{
    for (int point = 0; point < POINTS_A_BOX && !t->fault.length; point++, t->points++) {
        POISE_SCRATCH(scratch);
        double values[KNOBS] = {
            0, 0, box[BOUND].low + (proof == POISE_PROVED_TO_FAIL ? -LEEWAY : LEEWAY)};
        for (int k = K; k <= C; k++)
            values[k] = point < 4 ? (point >> k & 1 ? box[k].high : box[k].low)
                                  : between(t->seed, box[k].low, box[k].high);
        const poise_judgement *j = poise_judge_case(
            scratch, request, (poise_case){knobs, values, KNOBS},
            (poise_question){proof == POISE_GOALS_PROVED ? POISE_ASK(GOALS) : POISE_ASK_ALL,
                             POISE_SEARCH_EFFORT});
        const poise_verdict verdict =
            proof == POISE_GOALS_PROVED ? poise_ruled(j->rulings[POISE_ASPECT_GOALS]) : j->verdict;
        if (verdict == (proof == POISE_PROVED_TO_FAIL ? POISE_PASS : POISE_FAIL))
            append(&t->fault,
                   "proof %d of k %.17g %.17g c %.17g %.17g, but at --set k=%.17g --set c=%.17g "
                   "--set bound=%.17g: %s",
                   proof, box[K].low, box[K].high, box[C].low, box[C].high, values[K], values[C],
                   values[BOUND], verdict == POISE_PASS ? "it passes" : poise_why_not(scratch, j));
    }
    t->decided = true;
}

static void try_box(poise_pool *pool, void *result, const poise_request *request)
{
    (void)result;
    trial *t = (trial *)request->argument;
    const poise_knob knobs[] = {poise_knob_named(request->model, "k"),
                                poise_knob_named(request->model, "c"),
                                poise_knob_named(request->model, "bound")};
    poise_prover *prover = poise_prover_new(pool, request, knobs, KNOBS);
    const double width = log_between(t->seed, 1e-5, 0.3);
    poise_interval box[KNOBS];
    for (int k = K; k <= C; k++) {
        const double value = poise_knob_shipped(request->model, knobs[k]);
        box[k] = (poise_interval){value, value * (1 + width)};
    }
    for (int fails = 0; fails < 2; fails++) {
        poise_bracket b = {fails ? -WIDEST_BOUND : WIDEST_BOUND,
                           fails ? WIDEST_BOUND : -WIDEST_BOUND};
        poise_proof best = POISE_UNPROVED;
        b.at = b.good;
        for (int k = 0; k < HALVINGS; k++, poise_bracket_next(&b)) {
            box[BOUND] = poise_point(b.at);
            const poise_proof proof =
                poise_prove(prover, box, width, POISE_UNPROVED, POISE_SEARCH_EFFORT / 5);
            const bool good = proof != POISE_UNPROVED && (proof == POISE_PROVED_TO_FAIL) == fails;
            best = good ? proof : best;
            if (!best || !prover->reads[BOUND])
                break;
            poise_bracket_take(&b, good);
        }
        box[BOUND] = poise_point(b.good);
        if (best)
            judge_points(t, request, knobs, box, best);
    }
}

static void test_proofs_hold(void **state)
{
    const struct family *family = *state;
    uint64_t seed = first_seed(11);
    long points = 0, boxes = 0, decided = 0;
    for (; points < wanted_points / POISE_COUNT(families) && boxes < wanted_points; boxes++) {
        text source = {0};
        family->make(&source, &seed);
        poise_model *model = parse(source.data);
        trial t = {&seed};
        poise_error error;
        void *done = poise_answer(try_box, 1, model, NULL, &t, &error);
        EXPECT(done, source.data, "%s", error.message);
        EXPECT(!t.fault.length, source.data, "%s", t.fault.data);
        points += t.points;
        decided += t.decided;
        poise_result_free(done);
        poise_model_free(model);
    }
    print_message("%ld points, in %ld of %ld boxes\n", points, decided, boxes);
    assert_true((double)decided > family->least_share * (double)boxes);
}

int main(int count, char **words)
{
    poise_use_one_blas_thread();
    if (count == 3 && strcmp(words[1], "--points") == 0)
        wanted_points = strtol(words[2], NULL, 10);
    return RUN_TABLE(test_proofs_hold, families);
}
