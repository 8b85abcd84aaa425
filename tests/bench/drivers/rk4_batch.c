/// Runs of a model by RK4 on the library's batched stepper.
///
/// Usage: rk4_batch MODEL_TEXT RUNS STEPS DT. Run k starts its first state at 0.5 + k / 10000.
#include "driver.h"

#include "expr/batch.h"
#include "integrate/methods.h"

enum { MOST_BINDINGS = 8 };

/// A batch is tied to its rows, so there is one for each pair of vectors that the stepper uses.
/// The model may read only its states.
typedef struct bindings {
    poise_pool *pool;
    const poise_tape *tape;
    struct binding {
        const double *x, *dxdt;
        poise_batch *batch;
    } made[MOST_BINDINGS];
    int count;
} bindings;

static void rates(void *context, double t, const double *x, double *dxdt)
{
    bindings *b = context;
    (void)t;
    int k = 0;
    while (k < b->count && (b->made[k].x != x || b->made[k].dxdt != dxdt))
        k++;
    if (k == MOST_BINDINGS)
        POISE_REFUSE("the stepper uses too many vectors");
    if (k == b->count)
        b->made[b->count++] = (struct binding){
            x, dxdt, poise_batch_new(b->pool, b->tape, (poise_lanes *)x, (poise_lanes *)dxdt)};
    poise_batch_run(b->made[k].batch);
}

static void run_all(void *context)
{
    POISE_SCRATCH(pool);
    char **arguments = context;
    const long runs = strtol(arguments[1], NULL, 10), steps = strtol(arguments[2], NULL, 10);
    const double dt = strtod(arguments[3], NULL);
    const poise_options options = poise_defaults();
    const poise_model *model = parse_model(pool, arguments[0], NULL);
    poise_system *s = poise_system_new(pool, model, NULL, 0, &options);
    bindings bound = {.pool = pool, .tape = poise_tape_new(pool, s->graph, s->change, s->n)};
    const poise_flow flow = {.n = s->n,
                             .lanes = POISE_LANES,
                             .velocity = poise_velocities(pool, model),
                             .context = &bound,
                             .rates = rates};
    poise_stepper *stepper = poise_stepper_new(pool, POISE_RK4, &flow);
    poise_lanes *x = POISE_NEW(pool, poise_lanes, s->n);

    for (long first = 0; first < runs; first += POISE_LANES) {
        for (int i = 0; i < s->n; i++)
            for (int lane = 0; lane < POISE_LANES; lane++)
                x[i][lane] = i ? s->start[i] : 0.5 + (double)(first + lane) / 10000;
        for (long step = 0; step < steps; step++)
            poise_stepper_step(stepper, (double)step * dt, dt, NULL, (double *)x);
        for (int lane = 0; lane < POISE_LANES && first + lane < runs; lane++)
            for (int i = 0; i < s->n; i++)
                printf("%.17g%c", x[i][lane], i + 1 < s->n ? ' ' : '\n');
    }
}

int main(int argc, char **argv)
{
    return drive(run_all, argc, argv, 4);
}
