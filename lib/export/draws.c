// The samplers, printed from the text that Poise itself is compiled from.
#include "export/export.h"

#define POISE_SOURCE_OF_DRAWS(...) static const char source_of_draws[] = #__VA_ARGS__;
#define POISE_SOURCE_OF_LAWS(...) static const char source_of_laws[] = #__VA_ARGS__;
#include "expr/samplers.h"

void poise_write_draws(poise_coder *c)
{
    const char *name = c->prefix;
    poise_code_line(
        c, "// Set the param `luck` to %s_luck(seed, run) for Poise's run of that seed and number.",
        name);
    if (!c->js)
        poise_write_source(c, source_of_draws);
    if (c->js) {
        poise_write_js_draws(c);
    } else if (c->csharp) {
        poise_code_line(
            c,
            "// Every draw takes its numbers in [0, 1) from here. Set it to use the game's own.");
        poise_code_line(
            c, "public static System.Func<double, int, double> %s_uniform = %s_default_uniform;\n",
            name, name);
    } else {
        poise_code_line(c, "// Every draw takes its numbers in [0, 1) from here. Define it first "
                           "to use the game's own.");
        poise_code_line(c, "#ifndef %s_uniform\n#define %s_uniform %s_default_uniform\n#endif\n",
                        name, name, name);
    }
    poise_write_source(c, source_of_laws);
}
