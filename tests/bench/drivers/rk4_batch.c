/// Runs of a model by RK4, 64 at a time on the frame program.
///
/// Usage: rk4_batch MODEL_TEXT RUNS STEPS DT. Run k starts its first state at 0.5 + k / 10000.
#include "driver.h"

#include "frame/code.h"

static void run_routine(poise_lane_machine *machine, poise_routine_name routine)
{
    machine->next = machine->code->entry[routine];
    while (poise_lane_machine_run(machine) != POISE_MARK_END) {
    }
}

static void run_all(void *context)
{
    POISE_SCRATCH(pool);
    char **arguments = context;
    const long runs = strtol(arguments[1], NULL, 10), steps = strtol(arguments[2], NULL, 10);
    const poise_options options = poise_defaults();
    const poise_knob knobs[] = {{POISE_KNOB_START, 0}, {POISE_KNOB_STEP, 0}};
    poise_system *s =
        poise_system_new(pool, parse_model(pool, arguments[0], NULL), knobs, 2, &options);
    poise_lane_machine *machine =
        poise_lane_machine_new(pool, poise_frame_code(pool, s, POISE_RK4, 0, true));

    for (long first = 0; first < runs; first += POISE_LANES) {
        for (int lane = 0; lane < POISE_LANES; lane++) {
            poise_system_turn(
                s, (double[]){0.5 + (double)(first + lane) / 10000, strtod(arguments[3], NULL)});
            poise_lane_machine_tune(machine, lane);
            machine->masks[0][lane] = 1;
        }
        run_routine(machine, POISE_START);
        for (long step = 0; step < steps; step++)
            run_routine(machine, POISE_STEP);
        for (int lane = 0; lane < POISE_LANES && first + lane < runs; lane++)
            for (int i = 0; i < s->n; i++)
                printf("%.17g%c", machine->registers[i][lane], i + 1 < s->n ? ' ' : '\n');
    }
}

int main(int argc, char **argv)
{
    return drive(run_all, argc, argv, 4);
}
