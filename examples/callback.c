// Finds the step limit of a spring that is written in C.
//   cc callback.c $(pkg-config --cflags --libs poise)
#include <poise/poise.h>

#include <stdio.h>

enum { POSITION, VELOCITY, STATE_COUNT };
enum { STIFFNESS, DAMPING, PARAM_COUNT };

static void spring(void *context, double t, const double *x, const double *params, double *dxdt)
{
    (void)context, (void)t;
    dxdt[POSITION] = x[VELOCITY];
    dxdt[VELOCITY] = -params[STIFFNESS] * x[POSITION] - params[DAMPING] * x[VELOCITY];
}

int main(void)
{
    const poise_quantity states[] = {{"position", 1, -5, 5, false}, {"velocity", 0, 0, 0, false}};
    const poise_quantity params[] = {{"stiffness", 400, 0, 0, false}, {"damping", 10, 0, 0, false}};
    poise_callbacks callbacks = poise_callbacks_defaults();
    callbacks.states = states;
    callbacks.state_count = STATE_COUNT;
    callbacks.params = params;
    callbacks.param_count = PARAM_COUNT;
    callbacks.rates = spring;
    callbacks.method = POISE_EULER;
    callbacks.dt = 1.0 / 60;

    poise_error error;
    poise_model *model = poise_model_new(&callbacks, &error);
    poise_check_result *result = model ? poise_check(model, NULL, &error) : NULL;
    if (!result) {
        fprintf(stderr, "%s\n", error.message);
        poise_model_free(model);
        return 1;
    }
    printf("It %s, and %s is stable below %.3f seconds.\n", poise_fate_name(result->fate),
           poise_method_name(result->step->method), result->step->limit);
    poise_result_free(result);
    poise_model_free(model);
    return 0;
}
