// Functions that are written once for all languages, in the part of C that is also C#.
#include "export/export.h"

#include <ctype.h>
#include <string.h>

static const char *translated(poise_coder *c, const char *word)
{
    static const char *const words[][4] = {{"WORD", "unsigned long long", "ulong"},
                                           {"LONG", "long long", "long"},
                                           {"PUBLIC", "static inline", "public static", "function"},
                                           {"PRIVATE", "static inline", "static", "function"},
                                           {"sqrt", "sqrt", "System.Math.Sqrt", "Math.sqrt"},
                                           {"pow", "pow", "System.Math.Pow", "Math.pow"},
                                           {"log", "log", "System.Math.Log", "Math.log"},
                                           {"log2", "log2", "OWN_log2", "Math.log2"},
                                           {"log10", "log10", "System.Math.Log10", "Math.log10"},
                                           {"exp", "exp", "System.Math.Exp", "Math.exp"},
                                           {"cos", "cos", "System.Math.Cos", "Math.cos"},
                                           {"floor", "floor", "System.Math.Floor", "Math.floor"},
                                           {"fabs", "fabs", "System.Math.Abs", "Math.abs"},
                                           {"BIG", "OWN_big", "Big", "double"}};
    for (int k = 0; k < POISE_COUNT(words); k++)
        word = strcmp(word, words[k][0]) == 0 ? words[k][1 + c->csharp + 2 * c->js] : word;
    return strncmp(word, "OWN_", strlen("OWN_")) == 0 ||
                   strncmp(word, "draw_", strlen("draw_")) == 0
               ? WORDS("%s%s", c->prefix, strchr(word, '_'))
               : word;
}

void poise_write_source(poise_coder *c, const char *source)
{
    poise_text *line = poise_text_new(c->pool);
    const int outer = c->indent;
    for (const char *at = source; *at;) {
        const char *from = at++;
        while (isalnum((unsigned char)*from) && (isalnum((unsigned char)*at) || *at == '_'))
            at++;
        if (*from != ' ' || (line->length && line->data[line->length - 1] != ' '))
            poise_put(line, translated(c, poise_substring(c->pool, from, (size_t)(at - from))));
        if (!strchr(";{}", *from))
            continue;
        const bool opens = c->indent == outer,
                   closes = *from == '}' && c->indent == outer + 1 + c->csharp;
        if (closes && c->csharp)
            poise_code_line(c, "}");
        poise_code_line(c, "%s%s", c->js ? poise_js_line(c, line->data) : line->data,
                        closes ? "\n" : "");
        // A project may check all its arithmetic for overflow.
        if (opens && c->csharp)
            poise_code_line(c, "unchecked {");
        poise_text_clear(line);
    }
}
