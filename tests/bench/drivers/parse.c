/// Times the parsing of a model with its const `n` set, and sizes its exact Jacobian.
///
/// Usage: parse MODEL_TEXT N
#include "driver.h"

static void measure(void *context)
{
    POISE_SCRATCH(pool);
    char **arguments = context;
    poise_load_options options = poise_load_defaults();
    options.settings = &(poise_setting){"n", arguments[1]};
    options.setting_count = 1;

    const double start = seconds_now();
    const poise_model *model = parse_model(pool, arguments[0], &options);
    const double seconds = seconds_now() - start;

    const poise_options defaults = poise_defaults();
    poise_system *s = poise_system_new(pool, model, NULL, 0, &defaults);
    const poise_gradient jacobian = poise_gradient_new(pool, s->graph, s->change, s->n, s->n);
    printf("{\"seconds\": %.9g, \"entries\": %d, \"slots\": %d}\n", seconds, jacobian.count,
           jacobian.tape->length);
}

int main(int argc, char **argv)
{
    return drive(measure, argc, argv, 2);
}
