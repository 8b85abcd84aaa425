/// Follows one branch with the tracer that `sweep` uses, in steps short enough to time.
///
/// Usage: trace MODEL_TEXT PARAM LOW HIGH LONGEST_STEP. The origin must be a rest at LOW.
#include "driver.h"

#include "analysis/sweep/tracer.h"

static void trace(void *context)
{
    POISE_SCRATCH(pool);
    char **arguments = context;
    const double low = strtod(arguments[2], NULL), high = strtod(arguments[3], NULL);
    const poise_options options = poise_defaults();
    const poise_model *model = parse_model(pool, arguments[0], NULL);
    const poise_knob knob = poise_knob_named(model, arguments[1]);
    poise_system *s = poise_system_new(pool, model, &knob, 1, &options);
    poise_system_turn(s, &low);
    poise_tracer *tracer = poise_tracer_new(pool, s, 0, low, high);
    tracer->curve.longest = strtod(arguments[4], NULL);
    const poise_rest origin = poise_rest_new(pool, s, poise_vector(pool, s->width));
    if (!poise_tracer_start(tracer, &origin, 1))
        POISE_REFUSE("no branch starts at the origin");

    long points = 1, found = 0;
    printf("{\"bifurcations\": [");
    for (; poise_tracer_next(tracer); points++)
        for (int k = 0; k < tracer->event_count; k++)
            printf("%s{\"type\": \"%s\", \"at\": %.17g}", found++ ? ", " : "",
                   poise_bifurcation_name(tracer->events[k].type), tracer->events[k].point.z[0]);
    printf("], \"points\": %ld}\n", points);
}

int main(int argc, char **argv)
{
    return drive(trace, argc, argv, 5);
}
