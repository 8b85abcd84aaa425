// Parses a model once, and checks it again at each position of an editor's slider.
//   cc slider.c $(pkg-config --cflags --libs poise)
#include <poise/poise.h>

#include <stdio.h>
#include <string.h>

static const char text[] = "param follow = 10 in [1, 200]\n"
                           "state gap = 5\n"
                           "gap' = -follow * gap\n"
                           "step euler 1/60\n";

static bool on_slider(const poise_model *model, double follow, poise_error *error)
{
    static const char *const verdicts[] = {"pass", "fail"};
    poise_options options = poise_defaults();
    options.no_remedies = true; // The search for them is the slow part of a failure.

    poise_model *moved = poise_model_with(model, "follow", follow, error);
    poise_check_result *result = moved ? poise_check(moved, &options, error) : NULL;
    const bool checked = result != NULL;
    if (checked)
        printf("follow = %g: %s\n", follow,
               result->verdict <= POISE_FAIL ? verdicts[result->verdict] : "undecided");
    poise_result_free(result);
    poise_model_free(moved);
    return checked;
}

int main(void)
{
    poise_error error;
    poise_model *model = poise_model_parse(text, strlen(text), NULL, &error);
    bool going = model != NULL;
    for (int follow = 25; going && follow <= 150; follow += 25)
        going = on_slider(model, follow, &error);
    if (!going)
        fprintf(stderr, "%s\n%s\n", error.message, error.excerpt);
    poise_model_free(model);
    return going ? 0 : 1;
}
