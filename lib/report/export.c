// The step follows the same stages, clamps and order of jumps as integrate/frames.c, so that the
// exported code gives the same bits.
#include "report/export.h"

#include "analysis/step/step.h"
#include "integrate/methods.h"

#include <ctype.h>

#define WORDS(...) poise_format(c->pool, __VA_ARGS__)

enum { CATCH_UP = 8 };

/// `@` stands for a state that is passed by reference, and `$` for the params.
static const char *declared(poise_coder *c, const char *arguments)
{
    poise_text *text = poise_text_new(c->pool);
    for (const char *at = arguments; *at; at++) {
        if (*at == '@' || *at == '$')
            poise_put(text, c->csharp ? (*at == '@' ? "ref State " : "Params ")
                                      : WORDS(*at == '@' ? "%s_state *" : "const %s_params *",
                                              c->prefix));
        else
            poise_put_bytes(text, at, 1);
    }
    return text->data;
}

static const char *function(poise_coder *c, const char *name)
{
    return c->csharp ? WORDS("%c%s", toupper((unsigned char)*name), name + 1)
                     : WORDS("%s_%s", c->prefix, name);
}

static void open_function(poise_coder *c, const char *type, const char *name, const char *arguments)
{
    poise_forget_names(c);
    poise_code(c, "%s %s %s(%s)", c->csharp ? "public static" : "static inline", type,
               function(c, name), declared(c, arguments));
    poise_code(c, "{");
    if (!c->csharp && strstr(arguments, "$p"))
        poise_code(c, "(void)s, (void)p%s;", strstr(arguments, " t") ? ", (void)t, (void)dt" : "");
}

static const char *of_state(poise_coder *c, int input)
{
    return WORDS("s%s%s", c->member, c->fields[input]);
}

static const char *state_type(poise_coder *c)
{
    return c->csharp ? "State" : WORDS("%s_state", c->prefix);
}

/// The argument that passes the function's own state on.
static const char *self(poise_coder *c)
{
    return c->csharp ? "ref s" : "s";
}

static const char *default_of(poise_coder *c, int param)
{
    const poise_node *value =
        &c->system->graph->nodes[c->system->image[c->model->params[param].value]];
    return poise_literal(c, c->single ? value->value32 : value->value);
}

static void write_types(poise_coder *c)
{
    const poise_model *model = c->model;
    const char *visible = c->csharp ? "public " : "", *flag = c->csharp ? "bool" : "int",
               *whole = c->csharp ? "long" : "long long";
    poise_code(c, c->csharp ? "public class Params {" : "typedef struct {");
    for (int i = 0; i < model->param_count; i++) {
        poise_code(c, "%s%s %s%s%s;%s", visible, c->real, c->fields[poise_param_input(model, i)],
                   c->csharp ? " = " : "", c->csharp ? default_of(c, i) : "",
                   poise_is_constant(c->graph, model->params[i].value)
                       ? ""
                       : " // worked out from other params, which it does not follow here");
    }
    if (!model->param_count && !c->csharp)
        poise_code(c, "char none;");
    poise_code(c, c->csharp ? "}\n" : "} %s_params;\n", c->prefix);
    poise_code(c, c->csharp ? "public struct State {" : "typedef struct {");
    for (int i = 0; i < poise_stop_input(model); i++)
        poise_code(c, "%s%s %s;", visible, c->real, c->fields[i]);
    for (int j = 0; j < model->jump_count; j++)
        poise_code(c, "%s%s jump_%d; // %s, on line %d", visible,
                   model->jumps[j].kind == POISE_WHEN ? flag : whole, j + 1,
                   model->jumps[j].kind == POISE_WHEN ? "has run and not yet turned false"
                                                      : "times run",
                   model->jumps[j].where.line);
    poise_code(c, "%s%s stopped;", visible, flag);
    poise_code(c, "%s%s frame;", visible, whole);
    poise_code(c, "%sdouble leftover; // time not yet stepped", visible);
    poise_code(c, c->csharp ? "}\n" : "} %s_state;\n", c->prefix);
    if (c->csharp)
        return;
    open_function(c, WORDS("%s_params", c->prefix), "defaults", "void");
    poise_code(c, "%s_params p;", c->prefix);
    for (int i = 0; i < model->param_count; i++) {
        poise_code(c, "p.%s = %s;", c->fields[poise_param_input(model, i)], default_of(c, i));
    }
    poise_code(c, model->param_count ? "return p;" : "p.none = 0;\n    return p;");
    poise_code(c, "}\n");
}

static void write_block(poise_coder *c, const poise_block_code *block)
{
    const int stop = poise_stop_input(c->model);
    for (int k = 0; k < block->line_count; k++) {
        const poise_line *line = &block->lines[k];
        const char *value =
            line->kind <= POISE_LINE_IF
                ? *poise_expressions(c, &line->value, 1,
                                     line->kind == POISE_LINE_IF || line->target == stop)
                : NULL;
        const char *counter = line->kind == POISE_LINE_REPEAT ? poise_safe_name(c, "round") : NULL;
        switch (line->kind) {
        case POISE_LINE_SET:
            if (line->target == stop && line->value != POISE_ONE)
                value = WORDS("%s || (%s)", of_state(c, stop), value);
            if (line->target != c->graph->nodes[line->value].input ||
                c->graph->nodes[line->value].op != POISE_OP_INPUT)
                poise_code(c, "%s = %s;",
                           line->target < 0 ? c->locals[-line->target] : of_state(c, line->target),
                           line->target == stop && line->value == POISE_ONE
                               ? (c->csharp ? "true" : "1")
                               : value);
            break;
        case POISE_LINE_LET:
            poise_code(c, "%s %s = %s;", c->real,
                       c->locals[-line->target] = poise_safe_name(c, line->name), value);
            if (!c->csharp && !c->read[-line->target])
                poise_code(c, "(void)%s;", c->locals[-line->target]);
            break;
        case POISE_LINE_IF: poise_code(c, "if (%s) {", value); break;
        case POISE_LINE_ELSE: poise_code(c, "} else {"); break;
        case POISE_LINE_REPEAT:
            poise_code(c, "for (int %s = 0; %s < %d; %s++) {", counter, counter, line->target,
                       counter);
            break;
        case POISE_LINE_END: poise_code(c, "}"); break;
        }
    }
}

static void write_clamps(poise_coder *c)
{
    open_function(c, "void", "clamp", "@s, $p");
    for (int k = 0; k < 2 * c->system->n; k++) {
        const poise_variable *state = &c->model->states[k / 2];
        const int *bound = k % 2 ? &state->high : &state->low;
        if (!state->shipped.clamped || isinf(c->graph->nodes[*bound].value))
            continue;
        const char *limit = *poise_expressions(c, bound, 1, false), *x = of_state(c, k / 2);
        poise_code(c, "if (%s %c= (%s)) {", x, "<>"[k % 2], limit);
        poise_code(c, "%s = %s;", x, limit);
        if (state->velocity >= 0)
            poise_code(c, "if (%s %c 0) %s = 0;", of_state(c, state->velocity), "<>"[k % 2],
                       of_state(c, state->velocity));
        poise_code(c, "}");
    }
    poise_code(c, "}\n");
}

static void write_clamp_call(poise_coder *c)
{
    if (c->system->has_clamps)
        poise_code(c, "%s(%s, p);", function(c, "clamp"), self(c));
}

static void write_clock(poise_coder *c)
{
    poise_code(c, "%s t = (%s)((double)s%sframe * %s), dt = (%s)%s;", c->real, c->real, c->member,
               function(c, "dt"), c->real, function(c, "dt"));
    if (!c->csharp)
        poise_code(c, "(void)t, (void)dt;");
}

static void write_jumps(poise_coder *c)
{
    const poise_model *model = c->model;
    const int count = model->jump_count;
    poise_code(c, "// Jumps run in order, and one may trigger another.");
    open_function(c, "void", "jumps", "@s, $p");
    write_clock(c);
    poise_code(c,
               "for (int next = 0, quiet = 0, chain = 0; quiet++ < %d && chain < 1000 && "
               "!s%sstopped; next = (next + 1) %% %d) {",
               count, c->member, count);
    const char **due = POISE_NEW(c->pool, const char *, count);
    for (int j = 0; j < count; j++) {
        const char *memory = WORDS("s%sjump_%d", c->member, j + 1),
                   *time = WORDS("%s", poise_exact(c->system->jump_times[j]).text),
                   *now = WORDS("((double)s%sframe + 1e-6) * %s", c->member, function(c, "dt"));
        if (model->jumps[j].kind == POISE_WHEN) {
            const char *condition = *poise_expressions(c, &model->jumps[j].trigger, 1, true),
                       *holds = poise_safe_name(c, "holds");
            poise_code(c, "%s %s = %s;", c->csharp ? "bool" : "int", holds, condition);
            poise_code(c, "%s = %s && %s;", memory, memory, holds);
            due[j] = WORDS("%s && !%s", holds, memory);
        } else {
            due[j] = model->jumps[j].kind == POISE_AT
                         ? WORDS("%s == 0 && %s <= %s", memory, time, now)
                         : WORDS("(double)(%s + 1) * %s <= %s", memory, time, now);
        }
    }
    for (int j = 0; j < count; j++) {
        poise_code(c, "if (next == %d && %s) {", j, due[j]);
        write_block(c, &model->jumps[j].body);
        write_clamp_call(c);
        poise_code(c, "s%sjump_%d%s;", c->member, j + 1,
                   model->jumps[j].kind != POISE_WHEN ? "++"
                   : c->csharp                        ? " = true"
                                                      : " = 1");
        poise_code(c, model->jumps[j].kind == POISE_WHEN ? "quiet = 0; chain++;" : "quiet = 0;");
        poise_code(c, "}");
    }
    poise_code(c, "}");
    poise_code(c, "}\n");
}

static void write_rates(poise_coder *c)
{
    open_function(c, "void", "rates", WORDS("@s, $p, %s t, %s dt, @rate", c->real, c->real));
    const char **rates = poise_expressions(c, c->model->rates, c->system->n, false);
    for (int i = 0; i < c->system->n; i++)
        poise_code(c, "rate%s%s = %s;", c->member, c->fields[i], rates[i]);
    poise_code(c, "}\n");
}

static const char *const vectors[] = {"s", "trial", "slope", "later"};

static const char *element(poise_coder *c, poise_vector_name vector, int i)
{
    return vector == POISE_STATE ? of_state(c, i) : WORDS("%s.%s", vectors[vector], c->fields[i]);
}

static void write_stage(poise_coder *c, poise_stage stage)
{
    const char *reference = c->csharp ? "ref " : "&",
               *factor = stage.kind == POISE_STAGE_ADD
                             ? (stage.number > 1 ? WORDS("%d * ", stage.number) : "")
                         : stage.number > 1 ? WORDS("dt / %d * ", stage.number)
                                            : "dt * ";
    if (stage.kind == POISE_STAGE_RATES)
        poise_code(c, "%s(%s, p, %s, dt, %s%s);", function(c, "rates"),
                   stage.from ? WORDS("%s%s", reference, vectors[stage.from]) : self(c),
                   stage.number > 1 ? "t + dt / 2"
                   : stage.number   ? "t + dt"
                                    : "t",
                   reference, vectors[stage.to]);
    for (int i = 0; i < c->system->n && stage.kind != POISE_STAGE_RATES; i++) {
        const int velocity = c->model->states[i].velocity;
        const bool drifts = stage.kind == POISE_STAGE_DRIFT;
        if ((!drifts && stage.kind != POISE_STAGE_KICK) || drifts == (velocity >= 0))
            poise_code(c, "%s %s %s%s;", element(c, stage.to, i),
                       stage.to == stage.from ? "+=" : WORDS("= %s +", element(c, stage.from, i)),
                       factor, element(c, stage.by, drifts ? velocity : i));
    }
}

static void write_exact(poise_coder *c)
{
    poise_system *s = c->system;
    double *jacobian = poise_matrix(c->pool, s->n), *integral = poise_matrix(c->pool, s->n);
    if (!poise_jacobian_at(s, 0, s->start, NULL, NULL, 0, jacobian, NULL, NULL) ||
        !poise_exact_step(s->n, jacobian, s->dt, integral))
        POISE_REFUSE("the matrix exponential of this model is not finite");
    write_stage(c, *poise_method_stages(POISE_EULER));
    poise_code(c, "// The integral of exp(J t) over one step. It holds for the default params; "
                  "export again after changing one that J depends on.");
    for (int i = 0; i < s->n; i++)
        for (int j = 0; j < s->n; j++)
            if ((c->single ? (float)POISE_AT(integral, s->n, i, j)
                           : POISE_AT(integral, s->n, i, j)) != 0)
                poise_code(c, "%s += %s * %s;", of_state(c, i),
                           poise_literal(c, POISE_AT(integral, s->n, i, j)),
                           element(c, POISE_SLOPE, j));
}

static void write_step(poise_coder *c)
{
    const poise_method method = c->system->method;
    poise_code(c, "// One frame.");
    open_function(c, "void", "step", "@s, $p");
    poise_code(c, "if (s%sstopped) return;", c->member);
    write_clock(c);
    for (int vector = POISE_TRIAL; vector <= POISE_LATER && method != POISE_UPDATE; vector++)
        if (vector == POISE_SLOPE || method == POISE_RK4 ||
            (method == POISE_MIDPOINT && vector == POISE_TRIAL))
            poise_code(c, "%s %s = %ss;", state_type(c), vectors[vector], c->csharp ? "" : "*");
    if (method == POISE_UPDATE)
        write_block(c, &c->model->frame);
    else if (method == POISE_EXACT)
        write_exact(c);
    for (const poise_stage *stage = poise_method_stages(method); stage && stage->kind; stage++)
        write_stage(c, *stage);
    write_clamp_call(c);
    poise_code(c, "s%sframe++;", c->member);
    if (c->model->jump_count)
        poise_code(c, "%s(%s, p);", function(c, "jumps"), self(c));
    poise_code(c, "}\n");
}

static void write_start_and_advance(poise_coder *c)
{
    const char *m = c->member, *no = c->csharp ? "false" : "0", *dt = function(c, "dt");
    open_function(c, "void", "start", "@s, $p");
    for (int i = 0; i < poise_stop_input(c->model); i++)
        poise_code(c, "%s = %s;", of_state(c, i),
                   c->single && c->graph->nodes[c->model->states[i].value].op == POISE_OP_CONST
                       ? poise_literal(c, c->system->start[i])
                       : *poise_expressions(c, &c->model->states[i].value, 1, false));
    for (int j = 0; j < c->model->jump_count; j++)
        poise_code(c, "s%sjump_%d = %s;", m, j + 1,
                   c->model->jumps[j].kind == POISE_WHEN ? no : "0");
    poise_code(c, "s%sstopped = %s; s%sframe = 0; s%sleftover = 0;", m, no, m, m);
    if (c->model->jump_count)
        poise_code(c, "%s(%s, p);", function(c, "jumps"), self(c));
    poise_code(c, "}\n");
    poise_code(c, "// Takes the frames that fit in the time that has passed, and returns how many. "
                  "After a long");
    poise_code(c, "// stall it drops time, so that catching up cannot stall the game again.");
    open_function(c, "int", "advance", "@s, $p, double elapsed");
    poise_code(c, "int steps = 0;");
    poise_code(c, "s%sleftover += elapsed;", m);
    poise_code(c, "for (; s%sleftover >= %s && steps < %d; steps++) {", m, dt, CATCH_UP);
    poise_code(c, "%s(%s, p);", function(c, "step"), self(c));
    poise_code(c, "s%sleftover -= %s;", m, dt);
    poise_code(c, "}");
    poise_code(c, "if (s%sleftover >= %s) s%sleftover = 0;", m, dt, m);
    poise_code(c, "return steps;");
    poise_code(c, "}");
}

static void write_head(poise_coder *c, const char *name)
{
    poise_system *s = c->system;
    poise_page page = {.pool = c->pool, .model = c->model};
    poise_reference reference = poise_reference_of(
        c->pool, s, poise_fate_of(c->pool, s, s->start, POISE_SEARCH_EFFORT), POISE_SEARCH_EFFORT);
    const double limit = poise_step_limit(&reference, s->method, NULL);
    // A backslash or a trigraph at the end of a line would carry the comment on.
    char *title =
        WORDS("%s: %s, in %s. Step limit: %s%s.", c->model->title ? c->model->title : name,
              poise_step_words(&page, s->method, s->dt), c->real, poise_limit_words(&page, limit),
              s->dt >= limit ? ", so THIS STEP IS UNSTABLE" : "");
    for (char *at = title; *at; at++)
        *at = (char)((unsigned char)*at < ' ' || (*at == '?' && at[1] == '?') ||
                             strncmp(at, "\xe2\x80\xa8", 3) == 0 ||
                             strncmp(at, "\xe2\x80\xa9", 3) == 0 || strncmp(at, "\xc2\x85", 2) == 0
                         ? ' '
                         : *at);
    poise_code(c, "// %s", title);
    poise_code(c, "// Written by Poise. It is yours, under any licence, and it allocates nothing.");
    poise_code(c,
               c->csharp
                   ? "// For the same bits on every machine, run it on a 64-bit runtime that does "
                     "not fuse operations\n// (IL2CPP: -ffp-contract=off; Burst: FloatMode.Strict)."
                   : "// For the same bits on every machine, compile with -ffp-contract=off and "
                     "without -ffast-math\n// (MSVC: /fp:precise), for SSE2 or better on x86.");
    bool library = false, maths = false;
    for (int op = POISE_OP_SQRT; op <= POISE_OP_HYPOT; op++) {
        library |= c->uses[op] && poise_op_is_library(op);
        maths |= c->uses[op] && op != POISE_OP_MIN && op != POISE_OP_MAX;
    }
    if (library)
        poise_code(c, "// It calls the maths library, whose last bit varies by platform; 'poise "
                      "drift' says where.");
    if (c->csharp)
        poise_code(c, "#pragma warning disable 219\n\npublic static class %s\n{", c->prefix);
    else
        poise_code(c, "#ifndef %s_included\n#define %s_included\n%s", c->prefix, c->prefix,
                   maths ? "\n#include <math.h>\n" : "");
    poise_code(c, "%s double %s = %s;\n", c->csharp ? "public const" : "static const",
               function(c, "dt"), poise_exact(s->dt).text);
    for (poise_op op = POISE_OP_MIN; op <= POISE_OP_MAX; op++)
        if (c->uses[op])
            poise_code(c, "static %s%s %s_%s(%s a, %s b) { return a %c b ? a : b; }\n",
                       c->csharp ? "" : "inline ", c->real, c->prefix, poise_op_spelling(op),
                       c->real, c->real, op == POISE_OP_MIN ? '<' : '>');
}

static void name_things(poise_coder *c, const char *name)
{
    const poise_model *model = c->model;
    int locals = 1;
    poise_forget_names(c);
    char *prefix = WORDS("%s", name);
    *prefix = (char)(c->csharp ? toupper((unsigned char)*prefix) : *prefix);
    for (const char *const *member = (const char *const[]){"Dt", "Step", "Start", "Advance",
                                                           "Rates", "Jumps", "Clamp", NULL};
         *member; member++)
        poise_safe_name(c, *member);
    c->prefix = poise_safe_name(c, prefix);
    poise_forget_names(c);
    for (int j = 0; j < model->jump_count; j++)
        poise_safe_name(c, WORDS("jump_%d", j + 1));
    for (int i = 0; i < poise_stop_input(model); i++)
        c->fields[i] = poise_safe_name(c, poise_state_name(model, i));
    c->fields[poise_stop_input(model)] = "stopped";
    for (int i = 0; i < model->param_count; i++)
        c->fields[poise_param_input(model, i)] = poise_safe_name(c, model->params[i].shipped.name);
    for (int i = 0; i < model->let_count; i++)
        c->labels[model->lets[i].node] = model->lets[i].text;
    for (int i = 0; i < c->graph->count; i++)
        locals = c->graph->nodes[i].input <= -locals ? 1 - c->graph->nodes[i].input : locals;
    c->locals = POISE_NEW(c->pool, const char *, locals);
    c->read = POISE_NEW(c->pool, bool, locals);
    for (int i = 0; i < c->graph->count; i++)
        for (int k = 0; k < poise_op_operands(c->graph->nodes[i].op); k++)
            if (c->graph->nodes[c->graph->nodes[i].operand[k]].input < 0)
                c->read[-c->graph->nodes[c->graph->nodes[i].operand[k]].input] = true;
}

typedef struct order {
    const char *language, *name;
} order;

static void write_all(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    const order *o = request->argument;
    const poise_model *model = request->model;
    poise_system *s = poise_dense_system(scratch, request, NULL, 0);
    const bool csharp = strcmp(o->language, "csharp") == 0;
    if (!csharp && strcmp(o->language, "c") != 0)
        POISE_REFUSE("the language is 'c' or 'csharp', not '%s'", o->language);
    if (!s->has_tape || !s->method)
        POISE_REFUSE(s->has_tape ? "the model has no 'step' line to export; add --dt and --method"
                                 : "a callback model cannot be exported");
    if (s->method == POISE_EXACT ? !poise_method_applies(s, s->method)
                                 : s->method != POISE_UPDATE && !poise_method_stages(s->method))
        POISE_REFUSE(s->method == POISE_EXACT
                         ? "'%s' is for linear rates that do not use t"
                         : "'%s' solves a linear system each step, and is not exported; for linear "
                           "rates, --method exact is stable at any step",
                     poise_method_name(s->method));
    poise_coder coder = {scratch,
                         s,
                         model,
                         poise_graph_clone(scratch, model->graph),
                         poise_text_new(scratch),
                         csharp,
                         request->options.float32,
                         request->options.float32 ? "float" : "double",
                         csharp ? "." : "->",
                         csharp,
                         POISE_NEW(scratch, const char *, s->input_count),
                         POISE_NEW(scratch, const char *, model->graph->count),
                         POISE_NEW(scratch, const char *, model->graph->count)};
    poise_coder *c = &coder;
    name_things(c, o->name);
    write_types(c);
    if (model->rates)
        write_rates(c);
    if (s->has_clamps)
        write_clamps(c);
    if (model->jump_count)
        write_jumps(c);
    write_step(c);
    write_start_and_advance(c);
    // The head comes last, as it depends on what the rest has used.
    const poise_text *body = c->out;
    c->out = poise_text_new(pool);
    c->indent = 0;
    write_head(c, o->name);
    poise_putf(c->out, "%s%s", body->data, csharp ? "}\n" : "\n#endif\n");
    *(poise_bytes *)result = (poise_bytes){c->out->data, c->out->length};
}

poise_bytes *poise_export(const poise_model *model, const char *language, const char *name,
                          const poise_options *options, poise_error *error)
{
    return poise_answer(write_all, sizeof(poise_bytes), model, options,
                        &(order){language, name && *name ? name : "model"}, error);
}
