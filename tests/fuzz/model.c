// Any text as a model: compiled, and run for a few steps.
#include "fuzz.h"

enum { MOST_STATES = 30, MOST_ROWS = 20 };

static bool count_row(void *rows, double t, int64_t jumps, const double *state)
{
    (void)t, (void)jumps, (void)state;
    return ++*(int *)rows < MOST_ROWS;
}

static void run_briefly(const poise_model *model)
{
    int rows = 0;
    poise_options options = poise_defaults();
    options.threads = 1;
    options.as_shipped = true;
    options.max_jumps = 50;
    options.on_row = count_row;
    options.context = &rows;
    poise_simulation *run = poise_simulate(model, &options, NULL);
    if (run)
        poise_result_free(poise_report_simulation(model, run, "fuzz", POISE_AS_JSON, NULL));
    poise_result_free(run);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    // A fixed step bounds the work, whatever the rates are.
    poise_load_options load = poise_load_defaults();
    load.dt = 0.25;
    load.until = 2;
    poise_error error;
    poise_model *model = poise_model_parse((const char *)data, size, &load, &error);
    if (model && poise_model_state_count(model) <= MOST_STATES)
        run_briefly(model);
    poise_model_free(model);
    return 0;
}
