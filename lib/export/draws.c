// The samplers, printed from the text that Poise itself is compiled from.
#include "export/export.h"

#include <ctype.h>
#include <string.h>

#define POISE_SOURCE_OF_DRAWS(...) static const char source_of_draws[] = #__VA_ARGS__;
#define POISE_SOURCE_OF_LAWS(...) static const char source_of_laws[] = #__VA_ARGS__;
#include "expr/samplers.h"

static const char *translated(poise_coder *c, const char *word)
{
    static const char *const words[][4] = {{"WORD", "unsigned long long", "ulong"},
                                           {"LONG", "long long", "long"},
                                           {"PUBLIC", "static inline", "public static", "function"},
                                           {"PRIVATE", "static inline", "static", "function"},
                                           {"sqrt", "sqrt", "System.Math.Sqrt", "Math.sqrt"},
                                           {"log", "log", "System.Math.Log", "Math.log"},
                                           {"exp", "exp", "System.Math.Exp", "Math.exp"},
                                           {"cos", "cos", "System.Math.Cos", "Math.cos"},
                                           {"floor", "floor", "System.Math.Floor", "Math.floor"},
                                           {"fabs", "fabs", "System.Math.Abs", "Math.abs"}};
    for (int k = 0; k < POISE_COUNT(words); k++)
        if (strcmp(word, words[k][0]) == 0)
            return words[k][1 + c->csharp + 2 * c->js];
    return strncmp(word, "draw_", strlen("draw_")) == 0
               ? WORDS("%s_%s", c->prefix, word + strlen("draw_"))
               : word;
}

/// The preprocessor has put the source on one line.
static void write_source(poise_coder *c, const char *source)
{
    poise_text *line = poise_text_new(c->pool);
    const int outer = c->indent;
    for (const char *at = source; *at;) {
        const char *from = at++;
        while (isalnum((unsigned char)*from) && (isalnum((unsigned char)*at) || *at == '_'))
            at++;
        if (line->length || *from != ' ')
            poise_put(line, translated(c, poise_substring(c->pool, from, (size_t)(at - from))));
        if (!strchr(";{}", *from))
            continue;
        poise_code_line(c, "%s%s", c->js ? poise_js_line(c, line->data) : line->data,
                        *from == '}' && c->indent == outer + 1 ? "\n" : "");
        poise_text_clear(line);
    }
}

void poise_write_draws(poise_coder *c)
{
    const char *name = c->prefix;
    poise_code_line(
        c, "// Set the param `luck` to %s_luck(seed, run) for Poise's run of that seed and number.",
        name);
    if (!c->js)
        write_source(c, source_of_draws);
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
    write_source(c, source_of_laws);
}
