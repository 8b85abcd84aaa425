// What a script has in place of C's types, 64-bit words and header.
#include "export/export.h"

#include "report/page.h"

#include <ctype.h>

const char *poise_js_line(poise_coder *c, const char *line)
{
    static const char *const swaps[][2] = {{"(int)", "~~"},
                                           {"const int ", "const "},
                                           {"const double ", "const "},
                                           {"int ", "let "},
                                           {"double ", "let "}};
    const bool heads = strncmp(line, "function ", strlen("function ")) == 0;
    poise_text *out = poise_text_new(c->pool);
    for (const char *at = line; *at;) {
        int k = 0;
        while (k < POISE_COUNT(swaps) && strncmp(at, swaps[k][0], strlen(swaps[k][0])) != 0)
            k++;
        const bool swapped = k < POISE_COUNT(swaps) &&
                             (at == line || !(isalnum((unsigned char)at[-1]) || at[-1] == '_'));
        if (swapped)
            poise_put(out, heads ? "" : swaps[k][1]);
        else
            poise_put_bytes(out, at, 1);
        at += swapped ? strlen(swaps[k][0]) : 1;
    }
    return out->data;
}

void poise_write_js_draws(poise_coder *c)
{
    const char *n = c->prefix;
    poise_code_line(c, "function %s_mix(x) {", n);
    poise_code_line(c, "x = BigInt.asUintN(64, x);");
    poise_code_line(c, "x = BigInt.asUintN(64, (x ^ (x >> 30n)) * 0xbf58476d1ce4e5b9n);");
    poise_code_line(c, "x = BigInt.asUintN(64, (x ^ (x >> 27n)) * 0x94d049bb133111ebn);");
    poise_code_line(c, "return x ^ (x >> 31n);");
    poise_code_line(c, "}\n");
    poise_code_line(c, "function %s_luck(seed, run) {", n);
    poise_code_line(c,
                    "return Number((%s_mix(%s_mix(BigInt(seed) + 1n) + BigInt(run) * "
                    "0x9e3779b97f4a7c15n) >> 12n) + 4294967296n);",
                    n, n);
    poise_code_line(c, "}\n");
    poise_code_line(c, "// Every draw takes its numbers in [0, 1) from here. setUniform puts the "
                       "game's own in its place.");
    poise_code_line(c, "let %s_uniform = function (key, count) {", n);
    poise_code_line(c, "const x = key >= 0 && key < 1e18 ? BigInt(Math.trunc(key)) : 0n;");
    poise_code_line(c,
                    "return Number(%s_mix(x * 0x9e3779b97f4a7c15n + BigInt(count) * "
                    "0xd1b54a32d192ed03n) >> 11n) / 9007199254740992;",
                    n);
    poise_code_line(c, "};\n");
}

void poise_write_js_params(poise_coder *c)
{
    const poise_program *p = c->program;
    const poise_model *model = p->system->model;
    poise_code_line(c, "// The shipped values, with any in `changes` in their place. Params that "
                       "are worked out from");
    poise_code_line(c, "// others follow those changes, but not later ones.");
    poise_open_function(c, "void", "defaults", "changes");
    poise_safe_local(c, "changes");
    poise_code_line(c, "const p = {");
    for (int slot = p->first_knob; slot < p->first_knob + model->param_count; slot++)
        poise_code_line(c, "%s: %s,", c->fields[slot], poise_default_of(c, slot));
    poise_code_line(c, "...changes,");
    poise_code_line(c, "};");
    for (int k = 0; k < model->param_count; k++) {
        const int i = model->param_order[k];
        if (poise_is_constant(c->graph, p->definitions[i]))
            continue;
        poise_code_line(c, "if (changes && !Object.hasOwn(changes, \"%s\")) {",
                        c->fields[p->first_knob + i]);
        poise_code_line(c, "%s = %s;", c->places[p->first_knob + i],
                        poise_stored_text(c, p->first_knob + i, p->definitions[i],
                                          *poise_expressions(c, &p->definitions[i], 1, false)));
        poise_code_line(c, "}");
    }
    poise_code_line(c, "return p;");
    poise_close_function(c, "void", "defaults", "changes", "");
}

static void write_names(poise_coder *c, const char *key, const poise_variable *variables, int first,
                        int count)
{
    poise_code_line(c, "%s: {", key);
    for (int i = 0; i < count; i++) {
        poise_text *name = poise_text_new(c->pool);
        poise_put_escaped(name, variables[i].shipped.name, POISE_AS_JSON);
        poise_code_line(c, "%s: %s,", c->fields[first + i], name->data);
    }
    poise_code_line(c, "},");
}

void poise_write_js_tail(poise_coder *c)
{
    static const char *const members[] = {"dt", "defaults", "start", "step", "advance"};
    const poise_model *model = c->program->system->model;
    const char *n = c->prefix;
    poise_code_line(c, "return {");
    for (int k = 0; k < POISE_COUNT(members); k++)
        poise_code_line(c, "%s: %s_%s,", members[k], n, members[k]);
    if (c->uses_big)
        poise_code_line(c, "big: %s_big_of,\n        bigValue: %s_big_value,", n, n);
    if (model->hidden) {
        poise_code_line(c, "luck: %s_luck,", n);
        poise_code_line(c, "setUniform(uniform) { %s_uniform = uniform; },", n);
    }
    poise_code_line(c, "// What the model calls each field.");
    write_names(c, "states", model->states, 0, poise_stop_input(model) - model->hidden);
    write_names(c, "params", model->params, c->program->first_knob, model->param_count);
    poise_code_line(c, "};");
    poise_code_line(c, "})();\n");
    poise_code_line(c, "if (typeof module === \"object\") module.exports = %s;", n);
    poise_code_line(c, "else globalThis.%s = %s;", n, n);
}
