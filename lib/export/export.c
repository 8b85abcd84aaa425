// A whole exported file: its head, its types and its functions.
#include "export/export.h"

#include "analysis/step/step.h"
#include "report/page.h"

#include <ctype.h>

enum {
    CATCH_UP = 8,      ///< Frames that one call of `advance` may take.
    MOST_SOLVED = 100, ///< States in a solve, whose matrix is on the game's stack.
};

void poise_code_line(poise_coder *c, const char *format, ...)
{
    poise_text *line = poise_text_new(c->pool);
    va_list args;
    va_start(args, format);
    poise_putv(line, format, args);
    va_end(args);
    c->indent -= *line->data == '}';
    poise_putf(c->out, "%*s%s\n", line->length && *line->data != '#' ? 4 * c->indent : 0, "",
               line->data);
    c->indent += *line->data != '/' && poise_ends_with(line->data, "{");
}

const char *poise_local_type(const poise_coder *c, poise_slot_type type)
{
    return c->js                                      ? "let"
           : type == POISE_REAL                       ? c->real
           : type == POISE_WIDE || type == POISE_DICE ? "double"
           : type == POISE_FLAG                       ? (c->csharp ? "bool" : "int")
                                                      : (c->csharp ? "long" : "long long");
}

const char *poise_converted(poise_coder *c, poise_slot_type type, const char *value)
{
    return c->js ? WORDS("Math.%s(%s)", type == POISE_COUNTER ? "trunc" : "fround", value)
                 : WORDS("(%s)(%s)", poise_local_type(c, type), value);
}

const char *poise_slot_declaration(poise_coder *c, int slot)
{
    const poise_slot *own = &c->program->slots[slot];
    return own->number.kind ? poise_type_in_code(c, own->number) : poise_local_type(c, own->type);
}

static const char *field_type(poise_coder *c, int slot)
{
    const poise_slot *own = &c->program->slots[slot];
    return own->number.kind          ? poise_type_in_code(c, own->number)
           : own->type == POISE_DICE ? "double"
                                     : c->real;
}

/// A literal may have more digits than the double that is nearest to it.
static const char *typed_default(poise_coder *c, int slot)
{
    const poise_program *p = c->program;
    const poise_type type = p->slots[slot].number;
    for (int node = p->definitions[slot - p->first_knob];
         c->graph->nodes[node].op == POISE_OP_TYPED;) {
        const poise_typed t = poise_typed_of(c->graph, node);
        if (t.verb == POISE_JOIN)
            return poise_conversion(c, type, t.type,
                                    poise_joined_literal(c, t.type, c->graph->nodes[t.a].value,
                                                         c->graph->nodes[t.b].value));
        node = t.verb == POISE_CONVERT ? t.a : POISE_ZERO;
    }
    return poise_typed_literal(c, type, c->defaults[slot]);
}

const char *poise_default_of(poise_coder *c, int slot)
{
    if (c->program->slots[slot].number.kind)
        return typed_default(c, slot);
    const bool outer = c->wide;
    c->wide |= c->program->slots[slot].type == POISE_DICE;
    const char *text =
        poise_literal(c, (c->single && !c->wide ? c->narrow_defaults : c->defaults)[slot]);
    c->wide = outer;
    return text;
}

/// A field whose name may clash gets an underscore, and keeps its own name too wherever it can.
static void write_field(poise_coder *c, const char *type, int slot, const char *after)
{
    const char *name = c->fields[slot];
    const int fraction = c->program->slots[slot].number.fraction;
    if (fraction)
        poise_code_line(c, "// In steps of 1/%.0f.", ldexp(1, fraction));
    const char *bare = c->aliases[slot], *test = bare ? poise_clash_test(c, bare) : NULL;
    if (test)
        poise_code_line(c, "#if %s", test);
    poise_code_line(c, "%s%s %s%s", c->csharp ? "public " : "", type, name, after);
    if (!test)
        return;
    poise_code_line(c, "#else");
    poise_code_line(c, "union { %s %s, %s; };", type, name, bare);
    poise_code_line(c, "#endif");
}

static void write_params(poise_coder *c, const poise_system *shipped, bool with_defaults)
{
    const poise_model *model = shipped->model;
    for (int i = 0; i < model->param_count; i++)
        write_field(c, field_type(c, c->program->first_knob + i), c->program->first_knob + i,
                    WORDS("%s%s;%s", with_defaults ? " = " : "",
                          with_defaults ? poise_default_of(c, c->program->first_knob + i) : "",
                          poise_is_constant(model->graph,
                                            poise_plain_of(model->graph, model->params[i].value))
                              ? ""
                              : " // worked out from other params, which it does not follow here"));
}

static void write_csharp_params(poise_coder *c, const poise_system *shipped)
{
    const char *const *fields = c->fields + c->program->first_knob;
    const int count = shipped->model->param_count;
    poise_code_line(c, "public class Params {");
    write_params(c, shipped, true);
    poise_code_line(c, "}\n");
    poise_code_line(c, "// The same as a struct, which Burst needs. Make one from a Params.");
    poise_code_line(c, "public struct %s {", c->values);
    write_params(c, shipped, false);
    poise_code_line(c, "public static implicit operator %s(Params p)", c->values);
    poise_code_line(c, "{");
    poise_code_line(c, "%s values = new %s();", c->values, c->values);
    for (int i = 0; i < count; i++)
        poise_code_line(c, "values.%s = p.%s;", fields[i], fields[i]);
    poise_code_line(c, "return values;");
    poise_code_line(c, "}");
    poise_code_line(c, "}\n");
}

static void write_c_params(poise_coder *c, const poise_system *shipped)
{
    const int count = shipped->model->param_count;
    poise_code_line(c, "typedef struct {");
    write_params(c, shipped, false);
    if (!count)
        poise_code_line(c, "char none;");
    poise_code_line(c, "} %s_params;\n", c->prefix);
    poise_code_line(c, "static inline %s_params %s_defaults(void)", c->prefix, c->prefix);
    poise_code_line(c, "{");
    poise_code_line(c, "%s_params p;", c->prefix);
    for (int i = 0; i < count; i++)
        poise_code_line(c, "p.%s = %s;", c->fields[c->program->first_knob + i],
                        poise_default_of(c, c->program->first_knob + i));
    poise_code_line(c, count ? "return p;" : "p.none = 0;\n    return p;");
    poise_code_line(c, "}\n");
}

static void write_state(poise_coder *c)
{
    const poise_program *p = c->program;
    const poise_model *model = p->system->model;
    const char *flag = c->csharp ? "bool" : "int", *whole = c->csharp ? "long" : "long long";
    poise_write_line_types(c);
    poise_code_line(c, c->csharp ? "public struct State {" : "typedef struct {");
    for (int i = 0; i < poise_stop_input(model); i++)
        write_field(c, field_type(c, i), i, ";");
    for (int j = 0; j < model->jump_count; j++) {
        const bool flagged = p->slots[poise_jump_slot(p, j)].type == POISE_FLAG;
        write_field(c, flagged ? flag : whole, poise_jump_slot(p, j),
                    WORDS("; // %s, on line %d",
                          flagged ? "has run and not yet turned false" : "times run",
                          model->jumps[j].where.line));
    }
    poise_write_line_fields(c);
    write_field(c, flag, poise_stop_input(model), ";");
    write_field(c, whole, p->frame, ";");
    poise_code_line(c, "%sdouble leftover; // time not yet stepped", c->csharp ? "public " : "");
    poise_code_line(c, c->csharp ? "}\n" : "} %s_state;\n", c->prefix);
}

static void write_advance(poise_coder *c)
{
    const char *m = c->member, *dt = poise_function_name(c, "dt"),
               *arguments = "@s, $p, double elapsed";
    poise_code_line(c, "// Takes the frames that fit in the time that has passed, and returns how "
                       "many. After a long");
    poise_code_line(c, "// stall it drops time, so that catching up cannot stall the game again.");
    poise_open_function(c, "int", "advance", arguments);
    poise_code_line(c, "%s steps = 0;", c->js ? "let" : "int");
    poise_code_line(c, "s%sleftover += elapsed;", m);
    poise_code_line(c, "for (; s%sleftover >= %s && steps < %d; steps++) {", m, dt, CATCH_UP);
    poise_code_line(c, "%s(%s);", poise_function_name(c, "step"),
                    c->csharp ? "ref s, ref p" : "s, p");
    poise_code_line(c, "s%sleftover -= %s;", m, dt);
    poise_code_line(c, "}");
    poise_code_line(c, "if (s%sleftover >= %s) s%sleftover = 0;", m, dt, m);
    poise_code_line(c, "return steps;");
    poise_close_function(c, "int", "advance", arguments, ", elapsed");
}

/// A backslash or a trigraph at the end of a line would carry the comment on, and a tag would end a
/// script in a page.
static const char *as_comment(char *text)
{
    static const char *const breaks[] = {"\xe2\x80\xa8", "\xe2\x80\xa9", "\xc2\x85"};
    for (char *at = text; *at; at++) {
        for (int k = 0; k < POISE_COUNT(breaks); k++)
            if (strncmp(at, breaks[k], strlen(breaks[k])) == 0)
                memset(at, ' ', strlen(breaks[k]));
        if ((unsigned char)*at < ' ' || (*at == '?' && at[1] == '?') ||
            (*at == '<' && at[1] != ' '))
            *at = ' ';
    }
    return text;
}

static void write_notice(poise_coder *c, poise_system *s, const char *name)
{
    poise_page page = {.pool = c->pool, .model = s->model};
    poise_reference reference = poise_reference_of(
        c->pool, s, poise_fate_of(c->pool, s, s->start, POISE_SEARCH_EFFORT), POISE_SEARCH_EFFORT);
    const double limit = poise_step_limit(&reference, s->method, NULL);
    poise_code_line(c, "// %s",
                    as_comment(WORDS("%s: %s, in %s. Step limit: %s%s.",
                                     s->model->title ? s->model->title : name,
                                     poise_step_words(&page, s->method, s->dt),
                                     s->model->is_typed ? "its own types" : c->real,
                                     poise_limit_words(&page, limit),
                                     s->dt >= limit ? ", so THIS STEP IS UNSTABLE" : "")));
    poise_code_line(c, "// Written by Poise. It is yours, under any licence%s.",
                    c->js ? "" : ", and it allocates nothing");
    poise_code_line(
        c, c->js ? "// Make a state with `const s = {}, p = NAME.defaults(); NAME.start(s, p)`, "
                   "and then call `step`."
           : c->csharp
               ? "// For the same bits on every machine, run it on a 64-bit runtime that does not "
                 "fuse "
                 "operations\n// (IL2CPP: -ffp-contract=off; Burst: FloatMode.Deterministic)."
               : "// For the same bits on every machine, compile with -ffp-contract=off and "
                 "without -ffast-math\n// (MSVC: /fp:precise), for SSE2 or better on x86.");
    bool library = false;
    for (int op = POISE_OP_POW; op <= POISE_OP_HYPOT; op++)
        library |= c->uses[0][op] || c->uses[1][op];
    if (library)
        poise_code_line(c, "// It calls the maths library, whose last bit varies by platform; "
                           "'poise drift' says where.");
    if (c->solves && s->n > POISE_SMALL_SOLVE)
        poise_code_line(c, "// Poise solves a system this large with LAPACK, so the two agree only "
                           "to within rounding.");
}

static void write_head(poise_coder *c, const char *name_space)
{
    if (c->csharp) {
        poise_code_line(c, "#pragma warning disable 162, 219, 649\n");
        if (name_space)
            poise_code_line(c, "namespace %s\n{\n", name_space);
        poise_code_line(c, "public static class %s\n{", c->prefix);
    } else if (c->js) {
        poise_code_line(c, "\nconst %s = (function () {", c->prefix);
        poise_code_line(c, "\"use strict\";\n");
    } else {
        poise_code_line(c, "#ifndef %s_included\n#define %s_included\n%s", c->prefix, c->prefix,
                        c->program->system->model->is_typed
                            ? "\n#include <math.h>\n#include <stdint.h>\n"
                        : c->uses_maths || c->solves || c->program->system->model->hidden
                            ? "\n#include <math.h>\n"
                            : "");
    }
    poise_code_line(c, "%s %s = %s;\n",
                    c->js       ? "const"
                    : c->csharp ? "public const double"
                                : "static const double",
                    poise_function_name(c, "dt"), poise_exact(c->program->system->dt).text);
    poise_write_support(c);
    if (c->uses_big)
        poise_write_big(c);
    poise_write_source(c, c->helpers->data);
    if (c->program->system->model->hidden)
        poise_write_draws(c);
}

static void name_fields(poise_coder *c)
{
    const poise_program *p = c->program;
    const int stop = p->system->width - 1;
    poise_forget_names(c);
    for (int slot = stop; slot < p->kept; slot++)
        if (p->slots[slot].type != POISE_WORD)
            poise_names_set(&c->taken, c->fields[slot] = p->slots[slot].name, 1);
    for (int slot = 0; slot < p->t; slot++)
        if (slot < stop || slot >= p->first_knob)
            c->fields[slot] = poise_safe_name(c, p->slots[slot].name);
    for (int slot = 0; slot < p->t && !c->csharp && !c->js; slot++)
        if (c->fields[slot] && poise_clash_test(c, c->fields[slot]))
            c->fields[slot] = poise_safe_local(c, c->aliases[slot] = c->fields[slot]);
    c->lines = POISE_NEW(c->pool, const char *, p->system->delay_count);
    for (int k = 0; k < p->system->delay_count; k++)
        c->lines[k] = poise_safe_name(c, WORDS("%s_line", c->fields[p->system->delays[k].state]));
    poise_names_set(&c->taken, c->prefix, 1);
    c->values = poise_safe_name(c, "ParamValues");
}

static void name_things(poise_coder *c, const char *name)
{
    static const char *const members[] = {"Dt",    "Step",  "Start", "Advance",
                                          "Rates", "Jumps", "Clamp", "Big"};
    char *prefix = WORDS("%s", name);
    *prefix = (char)(c->csharp ? toupper((unsigned char)*prefix) : *prefix);
    poise_forget_names(c);
    for (int k = 0; k < POISE_COUNT(members) - !c->program->system->model->has_big; k++)
        poise_safe_name(c, members[k]);
    c->prefix = (c->js ? poise_safe_local : poise_safe_name)(c, prefix);
    name_fields(c);
    for (int i = 0; i < c->program->label_count; i++)
        c->labels[c->program->labels[i].node] = c->program->labels[i].text;
}

typedef struct order {
    const char *language, *name;
} order;

static void refuse_what_cannot_be(const poise_system *s, const order *o, const char *name_space)
{
    const bool csharp = strcmp(o->language, "csharp") == 0;
    if (!csharp && strcmp(o->language, "c") != 0 && strcmp(o->language, "js") != 0)
        POISE_REFUSE("the language is 'c', 'csharp' or 'js', not '%s'", o->language);
    poise_refuse_members(s->model);
    if (!s->has_tape || !s->method)
        POISE_REFUSE(s->has_tape ? "the model has no 'step' line to export; add --dt and --method"
                                 : "the game's own code cannot be exported");
    if (name_space && !csharp)
        POISE_REFUSE("a namespace is for C#; otherwise, --name sets the prefix");
    if (name_space)
        poise_check_namespace(name_space);
    if (s->method >= POISE_BACKWARD_EULER && s->method <= POISE_SOFT_STEP && s->n > MOST_SOLVED)
        POISE_REFUSE("'%s' solves a linear system each step, which is exported for up to %d states",
                     poise_method_name(s->method), MOST_SOLVED);
}

/// A game may change any param, so none is folded.
static poise_program *program_with_free_params(poise_pool *pool, const poise_request *request)
{
    const int count = request->model->param_count;
    poise_knob *knobs = POISE_NEW(pool, poise_knob, count);
    for (int i = 0; i < count; i++)
        knobs[i] = (poise_knob){POISE_KNOB_PARAM, i};
    poise_system *s = poise_system_for(pool, request, knobs, count);
    return poise_lower_frame(pool, s, s->method, POISE_TYPED, true);
}

static void write_all(poise_pool *pool, void *result, const poise_request *request)
{
    POISE_SCRATCH(scratch);
    const order *o = request->argument;
    const char *name_space = request->options.name_space;
    poise_system *mean = poise_system_for(scratch, request, NULL, 0);
    const poise_request with_draws = {mean->model->dice, request->options};
    request = with_draws.model ? &with_draws : request;
    poise_system *shipped = with_draws.model ? poise_system_for(scratch, request, NULL, 0) : mean;
    refuse_what_cannot_be(shipped, o, name_space);
    const poise_program *p = program_with_free_params(scratch, request);
    const bool csharp = strcmp(o->language, "csharp") == 0, js = strcmp(o->language, "js") == 0,
               single = request->options.float32;
    poise_coder coder = {scratch,
                         p,
                         p->graph,
                         poise_text_new(scratch),
                         csharp,
                         js,
                         single,
                         .real = single ? "float" : "double",
                         .member = csharp || js ? "." : "->",
                         .indent = csharp || js,
                         .fields = POISE_NEW(scratch, const char *, p->slot_count),
                         .aliases = POISE_NEW(scratch, const char *, p->slot_count),
                         .places = POISE_NEW(scratch, const char *, p->slot_count),
                         .defaults = poise_vector(scratch, p->slot_count),
                         .narrow_defaults = poise_vector(scratch, p->slot_count),
                         .known = POISE_NEW(scratch, const char *, p->graph->count),
                         .labels = POISE_NEW(scratch, const char *, p->graph->count),
                         .helpers = poise_text_new(scratch),
                         .helper_names = {.pool = scratch}},
                *c = &coder;
    for (int i = 0; i < request->model->param_count; i++) {
        const poise_node *value = &shipped->graph->nodes[poise_plain_of(
            shipped->graph, shipped->image[request->model->params[i].value])];
        c->defaults[p->first_knob + i] = value->value;
        c->narrow_defaults[p->first_knob + i] = value->value32;
    }
    // A literal's digits are those of a double, whatever its size.
    poise_reads_codes = false;
    poise_find_types(c);
    name_things(c, o->name);
    if (!js) {
        (csharp ? write_csharp_params : write_c_params)(c, shipped);
        write_state(c);
    }
    poise_write_routines(c);
    write_advance(c);
    if (js) {
        poise_write_js_params(c);
        poise_write_js_tail(c);
    }
    // The head comes last, as it depends on what the rest has used.
    const poise_text *body = c->out;
    c->out = poise_text_new(pool);
    c->indent = 0;
    c->uses[1][POISE_OP_LOG2] |= c->uses_big;
    write_notice(c, mean, o->name);
    write_head(c, name_space);
    poise_put_bytes(c->out, body->data, body->length - csharp);
    poise_put(c->out, js ? "" : !csharp ? "#endif\n" : name_space ? "}\n\n}\n" : "}\n");
    *(poise_bytes *)result = (poise_bytes){c->out->data, c->out->length};
}

poise_bytes *poise_export(const poise_model *model, const char *language, const char *name,
                          const poise_options *options, poise_error *error)
{
    return poise_answer(write_all, sizeof(poise_bytes), model, options,
                        &(order){language, name && *name ? name : "model"}, error);
}
