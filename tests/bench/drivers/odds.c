/// Times the judge on a model's goals alone.
///
/// Usage: odds MODEL_TEXT
#include "analysis/judge/judge.h"
#include "driver.h"

static void measure(void *context)
{
    POISE_SCRATCH(pool);
    char **arguments = context;
    const poise_options options = poise_defaults();
    const double start = seconds_now();
    poise_system *s =
        poise_system_new(pool, parse_model(pool, arguments[0], NULL), NULL, 0, &options);
    const poise_judgement *j =
        poise_judge(pool, s, &options, (poise_question){POISE_ASK(GOALS), POISE_FULL_EFFORT});
    printf("{\"seconds\": %.9g, \"exact\": %d, \"value\": %.17g}\n", seconds_now() - start,
           j->judged->goals->exact, j->judged->goals->left);
}

int main(int argc, char **argv)
{
    return drive(measure, argc, argv, 1);
}
