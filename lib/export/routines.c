// The routines of a frame program as functions.
#include "export/export.h"

#include <ctype.h>
#include <string.h>

static const char *const routine_names[POISE_ROUTINES] = {"rates", "clamp", "jumps", "step",
                                                          "start"};

const char *poise_function_name(poise_coder *c, const char *name)
{
    return c->csharp ? WORDS("%c%s", toupper((unsigned char)*name), name + 1)
                     : WORDS("%s_%s", c->prefix, name);
}

const char *poise_state_type(poise_coder *c)
{
    return c->csharp ? "State" : WORDS("%s_state", c->prefix);
}

static void write_signature(poise_coder *c, const char *type, const char *name,
                            const char *arguments, const char *params)
{
    poise_text *list = poise_text_new(c->pool);
    for (const char *at = arguments; *at; at++) {
        if (c->js && strchr("@$", *at))
            continue;
        if (*at == '@')
            poise_putf(list, c->csharp ? "ref %s " : "%s *", poise_state_type(c));
        else
            poise_put_bytes(list, *at == '$' ? params : at, *at == '$' ? strlen(params) : 1);
    }
    if (c->js) {
        poise_code_line(
            c, "%s {",
            poise_js_line(c, WORDS("function %s(%s)", poise_function_name(c, name), list->data)));
        return;
    }
    poise_code_line(c, "%s %s %s(%s)", c->csharp ? "public static" : "static inline", type,
                    poise_function_name(c, name), list->data);
    poise_code_line(c, "{");
}

void poise_open_function(poise_coder *c, const char *type, const char *name, const char *arguments)
{
    poise_forget_names(c);
    write_signature(c, type, name, arguments,
                    c->csharp ? WORDS("ref %s ", c->values)
                              : WORDS("const %s_params *", c->prefix));
    if (!c->csharp && !c->js && strstr(arguments, "$p"))
        poise_code_line(c, "(void)s, (void)p%s;",
                        strstr(arguments, " t") ? ", (void)t, (void)dt" : "");
}

void poise_close_function(poise_coder *c, const char *type, const char *name, const char *arguments,
                          const char *passed)
{
    poise_code_line(c, "}\n");
    if (!c->csharp)
        return;
    write_signature(c, type, name, arguments, "Params ");
    poise_code_line(c, "%s values = p;", c->values);
    poise_code_line(c, "%s%s(ref s, ref values%s);", strcmp(type, "void") ? "return " : "",
                    poise_function_name(c, name), passed);
    poise_code_line(c, "}\n");
}

static void declare_local(poise_coder *c, int index)
{
    const poise_slot *slot = &c->program->slots[index];
    const bool own_name = index == c->program->t || index == c->program->dt;
    if (slot->member == 0 && c->js)
        poise_code_line(c, "const %s = { ...s };", slot->name);
    else if (slot->member == 0)
        poise_code_line(c, "%s %s = %ss;", poise_state_type(c), slot->name, c->csharp ? "" : "*");
    if (slot->member >= 0)
        return;
    c->places[index] = own_name ? slot->name : poise_safe_local(c, slot->name);
    poise_code_line(c, "%s %s = %s;", poise_slot_declaration(c, index), c->places[index],
                    slot->type == POISE_FLAG && (c->csharp || c->js) ? "false" : "0");
}

/// A local that is first set outside any choice or loop is declared there, and so is a `let`.
static void declare_locals(poise_coder *c, const poise_routine *routine, const bool *needed)
{
    const poise_program *p = c->program;
    bool *seen = POISE_NEW(c->pool, bool, p->slot_count);
    int depth = 0;
    for (int slot = p->t; slot < p->slot_count; slot++)
        c->places[slot] = p->slots[slot].member >= 0 ? c->places[slot] : NULL;
    for (const poise_stmt *s = routine->body; s < routine->body + routine->length; s++) {
        depth += (s->kind == POISE_IF || s->kind == POISE_LOOP) - (s->kind == POISE_END);
        const int vectors = s->kind == POISE_CALL ? 2 : 0;
        for (int k = -vectors; k < (s->kind == POISE_ASSIGN ? s->count : 0); k++) {
            const int slot = k >= 0 ? s->targets[k] : k == -1 ? s->to : s->from;
            const poise_slot *about = &p->slots[slot];
            if (slot >= p->t && needed[slot] && !seen[slot] &&
                (about->member >= 0 || (depth && about->type != POISE_REAL)))
                declare_local(c, slot);
            seen[slot] = true;
        }
    }
}

static void write_store(poise_coder *c, int index, int node, const char *value)
{
    const poise_program *p = c->program;
    const poise_slot_type type = p->slots[index].type;
    const poise_node *n = &c->graph->nodes[node];
    const char *declared = "";
    if (!c->places[index]) {
        declared = WORDS("%s ", poise_slot_declaration(c, index));
        c->places[index] = index == p->t || index == p->dt
                               ? p->slots[index].name
                               : poise_safe_local(c, p->slots[index].name);
    }
    const poise_node *other = &c->graph->nodes[n->operand[1]];
    if (type == POISE_COUNTER && n->op == POISE_OP_ADD && n->operand[0] == POISE_ONE &&
        other->op == POISE_OP_INPUT && other->input == index)
        poise_code_line(c, "%s++;", c->places[index]);
    else if (type == POISE_COUNTER && node == POISE_ZERO)
        poise_code_line(c, "%s%s = 0;", declared, c->places[index]);
    else if (type == POISE_COUNTER || (type == POISE_REAL && c->single && c->wide))
        poise_code_line(c, "%s%s = %s;", declared, c->places[index],
                        poise_converted(c, type, value));
    else
        poise_code_line(c, "%s%s = %s;", declared, c->places[index], value);
}

// A program as written never reads what the same statement has set, so the stores go in turn.
static void write_assign(poise_coder *c, const poise_stmt *s, const bool *needed)
{
    int *targets = POISE_NEW(c->pool, int, 2 * (size_t)s->count), *values = targets + s->count;
    for (int flags = 0; flags < 2; flags++) {
        int count = 0;
        for (int i = 0; i < s->count; i++) {
            targets[count] = s->targets[i];
            values[count] = s->values[i];
            count += needed[s->targets[i]] &&
                     (c->program->slots[s->targets[i]].type == POISE_FLAG) == flags;
        }
        const char **texts = poise_expressions(c, values, count, flags);
        for (int i = 0; i < count; i++)
            write_store(c, targets[i], values[i],
                        flags ? texts[i] : poise_stored_text(c, targets[i], values[i], texts[i]));
    }
}

static void write_solve(poise_coder *c, const poise_stmt *s)
{
    const int n = s->number;
    const char *cells = poise_safe_local(c, "cells");
    const char **values = poise_expressions(c, s->values, s->count, false);
    c->solves = true;
    if (c->csharp)
        poise_code_line(c, "%s_cells %s = new %s_cells();", c->prefix, cells, c->prefix);
    else
        poise_code_line(c, c->js ? "const %s = new Float64Array(%d);" : "double %s[%d] = {0};",
                        cells, n * (n + 2));
    for (int k = 0; k < s->count; k++)
        poise_code_line(c, "%s[%d] = %s;", cells,
                        POISE_AT(s->targets, 2, 0, k) + n * POISE_AT(s->targets, 2, 1, k),
                        values[k]);
    for (int i = 0; i < n; i++)
        poise_code_line(c, "%s[%d] = %s;", cells, n * n + i, c->places[s->to + i]);
    poise_code_line(c, "%s_solve(%s%s);", c->prefix, c->csharp ? "ref " : "", cells);
    for (int i = 0; i < n; i++)
        poise_code_line(c, "%s = %s[%d];", c->places[s->to + i], cells, n * n + i);
}

static void write_product(poise_coder *c, const poise_stmt *s)
{
    const char *cast = !c->single ? "" : c->js ? "Math.fround" : c->csharp ? "(float)" : "";
    for (int i = 0; i < s->number; i++) {
        for (int j = 0; j < s->number; j++) {
            const double weight = s->matrix[i + (size_t)j * s->number];
            if (!isfinite(weight))
                POISE_REFUSE("the matrix exponential of this model is not finite");
            if ((c->single ? (float)weight : weight) != 0)
                poise_code_line(c, "%s = %s(%s + %s(%s * %s));", c->places[s->to + i], cast,
                                c->places[s->to + i], cast, poise_literal(c, weight),
                                c->places[s->from + j]);
        }
    }
}

static const char *vector_argument(poise_coder *c, int first)
{
    const char *name = first ? c->program->slots[first].name : "s";
    return WORDS("%s%s", c->csharp ? "ref " : first && !c->js ? "&" : "", name);
}

static void write_call(poise_coder *c, const poise_stmt *s)
{
    const char *more = "";
    if (s->number == POISE_RATES) {
        const char *time = *poise_expressions(c, &s->time, 1, false);
        more = WORDS(", %s, dt, %s",
                     c->single && c->wide ? poise_converted(c, POISE_REAL, time) : time,
                     vector_argument(c, s->to));
    }
    poise_code_line(c, "%s(%s, %sp%s);", poise_function_name(c, routine_names[s->number]),
                    vector_argument(c, s->from), c->csharp ? "ref " : "", more);
}

static void write_statement(poise_coder *c, const poise_stmt *s, const bool *needed)
{
    const char *word = NULL;
    c->wide = s->wide;
    if (s->note)
        poise_code_line(c, "// %s", s->note);
    if (s->kind == POISE_IF || s->kind == POISE_LEAVE)
        word = *poise_expressions(c, &s->condition, 1, true);
    switch (s->kind) {
    case POISE_ASSIGN: write_assign(c, s, needed); break;
    case POISE_IF: poise_code_line(c, "if (%s) {", word); break;
    case POISE_ELSE: poise_code_line(c, "} else {"); break;
    case POISE_LOOP:
        word = poise_safe_local(c, "turn");
        poise_code_line(c, "for (%s %s = 0; %s < %d; %s++) {", c->js ? "let" : "int", word, word,
                        s->number, word);
        break;
    case POISE_LEAVE: poise_code_line(c, "if (%s) break;", word); break;
    case POISE_END: poise_code_line(c, "}"); break;
    case POISE_SOLVE: write_solve(c, s); break;
    case POISE_ADD_PRODUCT: write_product(c, s); break;
    case POISE_CALL: write_call(c, s); break;
    case POISE_HOST: POISE_REFUSE("a Jacobian by differences cannot be exported");
    case POISE_FILL_LINE:
    case POISE_PASS_LINE: poise_write_line_statement(c, s); break;
    case POISE_ASSIGN_MEMBERS:
    case POISE_MARK: break;
    }
}

static void write_routine(poise_coder *c, poise_routine_name name)
{
    const poise_program *p = c->program;
    const poise_routine *routine = &p->routines[name];
    const bool *needed = poise_needed_slots(c->pool, p, name), rates = name == POISE_RATES;
    const char *arguments = !rates  ? "@s, $p"
                            : c->js ? "s, p, t, dt, rate"
                                    : WORDS("@s, $p, %s t, %s dt, @rate", c->real, c->real);
    if (name == POISE_STEP)
        poise_code_line(c, "// One frame.");
    poise_open_function(c, "void", routine_names[name], arguments);
    if (name == POISE_STEP)
        poise_code_line(c, "if (%s) return;", c->places[p->system->width - 1]);
    if (name == POISE_START)
        poise_code_line(c, "s%sleftover = 0;", c->member);
    if (rates) {
        c->places[p->t] = "t";
        c->places[p->dt] = "dt";
    } else {
        declare_locals(c, routine, needed);
    }
    for (const poise_stmt *s = routine->body; s < routine->body + routine->length; s++) {
        // Nobody watches exported code.
        if (s->kind == POISE_IF && s[1].kind == POISE_MARK && s[2].kind == POISE_END)
            s += 2;
        else
            write_statement(c, s, needed);
    }
    c->wide = false;
    poise_close_function(c, "void", routine_names[name], arguments,
                         rates ? ", t, dt, ref rate" : "");
}

void poise_write_routines(poise_coder *c)
{
    const poise_program *p = c->program;
    for (int i = 0; i < p->slot_count; i++) {
        const poise_slot *slot = &p->slots[i];
        if (slot->member >= 0)
            c->places[i] =
                WORDS("%s%s%s", slot->name, i - slot->member == p->rate ? c->member : ".",
                      c->fields[slot->member]);
        else if (i < p->t && slot->type != POISE_WORD)
            c->places[i] = i == p->tick
                               ? poise_function_name(c, "dt")
                               : WORDS("%c%s%s", i < p->kept ? 's' : 'p', c->member, c->fields[i]);
    }
    for (poise_routine_name name = 0; name < POISE_ROUTINES; name++)
        if (p->routines[name].length)
            write_routine(c, name);
}
