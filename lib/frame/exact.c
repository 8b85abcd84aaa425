// Statement by statement, each typed node becomes its plain meaning, or else the exact steps of its
// type. A value with extra words keeps them in slots of their own.
#include "frame/exact.h"

#include "frame/code.h"

typedef poise_exact_value value;

typedef struct speller {
    poise_builder *b;
    bool in_doubles, watches;
    value *values;               ///< For each node of the program as it was.
    poise_fitted *fittings;      ///< The same, for those with a site.
    int *targets, *nodes, count; ///< The assignment that is being made.
} speller;

static const poise_type DOUBLE = {0}, BIG = {POISE_BIG};

static poise_fitted converted(const speller *s, poise_type t, value a)
{
    poise_builder *b = s->b;
    if (poise_has_ends(t))
        return poise_whole_conversion(b->graph, t, a, s->in_doubles);
    if (t.kind == POISE_BIG && !s->in_doubles)
        return (poise_fitted){
            a.type.kind == POISE_BIG ? a : poise_big_from(b->graph, a.real, POISE_ZERO)};
    const int real =
        t.kind == POISE_FLOAT && a.type.kind != POISE_FLOAT ? OP(NARROW, a.real, 0) : a.real;
    const int most = NUMBER(poise_type_end(t, 1));
    return (poise_fitted){
        {t, real}, a.real, OP(SUB, OP(LT, most, real), OP(LT, real, OP(NEG, most, 0)))};
}

static value from_main(const speller *s, poise_type t, int main)
{
    poise_graph *g = s->b->graph;
    if (t.kind == POISE_BIG && !s->in_doubles)
        return poise_big_from(g, poise_word_node(g, POISE_CODE_MANTISSA, BIG, main, 0),
                              poise_word_node(g, POISE_CODE_EXPONENT, BIG, main, 0));
    return converted(s, t, (value){DOUBLE, main}).value;
}

static int main_of(const speller *s, value x)
{
    return x.type.kind == POISE_BIG && !s->in_doubles
               ? poise_word_node(s->b->graph, POISE_TO_CODE, BIG, x.words[0], x.words[1])
               : x.real;
}

static int words_of(const speller *s, poise_type t)
{
    return s->in_doubles ? 0 : poise_extra_words(t);
}

static value read_slot(const speller *s, int index)
{
    poise_builder *b = s->b;
    const poise_slot *slot = &b->program->slots[index];
    value x = {slot->number, SLOT(index)};
    if (words_of(s, x.type) && !slot->words)
        return from_main(s, x.type, x.real);
    for (int k = 0; k < words_of(s, x.type); k++)
        x.words[k] = SLOT(slot->words + k);
    if (words_of(s, x.type) == 2)
        x.real = poise_word_node(b->graph, POISE_SHIFT, BIG, x.words[0], x.words[1]);
    return x;
}

static poise_fitted operated(const speller *s, poise_typed t, int plain)
{
    poise_builder *b = s->b;
    poise_graph *g = b->graph;
    if (t.verb == POISE_CONVERT)
        return converted(s, t.type, s->values[t.a]);
    if (t.verb == POISE_JOIN && s->in_doubles)
        return (poise_fitted){{t.type, fabs(g->nodes[plain].value) < 0x1p52 ? plain : NUMBER(NAN)}};
    if (t.verb == POISE_JOIN && t.type.kind == POISE_BIG)
        return (poise_fitted){poise_big_from(g, t.a, t.b)};
    if (t.verb == POISE_JOIN)
        return (poise_fitted){{t.type, plain, {poise_word_node(g, POISE_JOIN, t.type, t.a, t.b)}}};
    const value x = converted(s, t.type, s->values[t.a]).value,
                y = converted(s, t.type, s->values[t.b]).value;
    if (poise_has_ends(t.type))
        return poise_whole_operation(g, t.verb, t.type, x, y, s->in_doubles);
    if (t.type.kind == POISE_BIG && !s->in_doubles)
        return (poise_fitted){poise_big_operation(g, t.verb, x, y)};
    const int result =
        poise_node_make(g, t.verb == POISE_ORDER ? POISE_OP_SUB : t.verb, x.real, y.real, 0);
    return converted(s, poise_result_type(t), (value){DOUBLE, result});
}

/// A param that was folded has lost its type, and takes that of the other side.
static value chosen(const speller *s, int condition, value x, value y)
{
    poise_builder *b = s->b;
    const poise_type t = poise_is_constant(b->graph, x.real) && !x.type.kind ? y.type : x.type;
    x = converted(s, t, x).value;
    y = converted(s, t, y).value;
    return (value){
        t,
        CHOOSE(condition, x.real, y.real),
        {CHOOSE(condition, x.words[0], y.words[0]), CHOOSE(condition, x.words[1], y.words[1])},
        CHOOSE(condition, x.fault, y.fault)};
}

static void spell(const speller *s, const int *order, int count)
{
    poise_graph *g = s->b->graph;
    for (int k = 0; k < count; k++) {
        const int index = order[k];
        const poise_node node = g->nodes[index];
        const value *x[] = {&s->values[node.operand[0]], &s->values[node.operand[1]],
                            &s->values[node.operand[2]]};
        g->where = node.where;
        if (node.op == POISE_OP_TYPED)
            s->fittings[index] = operated(s, poise_typed_of(g, index), node.operand[0]);
        s->values[index] =
            node.op == POISE_OP_TYPED                               ? s->fittings[index].value
            : node.op == POISE_OP_INPUT                             ? read_slot(s, node.input)
            : node.op == POISE_OP_CONST || node.op == POISE_OP_ARGS ? (value){DOUBLE, index}
            : node.op == POISE_OP_IF
                ? chosen(s, x[0]->real, *x[1], *x[2])
                : (value){DOUBLE, poise_node_make(g, node.op, x[0]->real, x[1]->real, x[2]->real)};
    }
}

static void assign(speller *s, int target, int node)
{
    int same = s->count;
    POISE_PUSH(s->b->pool, s->targets, same, target);
    POISE_PUSH(s->b->pool, s->nodes, s->count, node);
}

static void store(speller *s, int target, value x)
{
    const poise_slot slot = s->b->program->slots[target];
    x = slot.number.kind ? converted(s, slot.number, x).value : x;
    assign(s, target, slot.number.kind ? main_of(s, x) : x.real);
    for (int k = 0; k < words_of(s, slot.number); k++)
        assign(s, slot.words + k, x.words[k]);
}

static void flush(speller *s, poise_stmt like)
{
    like.count = s->count;
    like.targets = s->targets;
    like.values = s->nodes;
    if (s->count)
        poise_emit(s->b, like);
    s->targets = s->nodes = NULL;
    s->count = 0;
}

static bool differs_between_members(const poise_builder *b, int node)
{
    POISE_SCRATCH(scratch);
    int count;
    const int *order = poise_graph_reach(scratch, b->graph, &node, 1, &count);
    while (count--)
        if (b->graph->nodes[order[count]].op == POISE_OP_INPUT &&
            poise_is_member_slot(b->program, b->graph->nodes[order[count]].input))
            return true;
    return false;
}

/// For each node, the condition on which the statement makes any use of it.
static int *find_uses(poise_pool *pool, const speller *s, const poise_stmt *statement,
                      const int *order, int count)
{
    poise_builder *b = s->b;
    int *used = POISE_NEW(pool, int, order[count - 1] + 1);
    used[statement->condition] = POISE_ONE;
    for (int k = 0; k < statement->count; k++)
        if (poise_tally_at(b->program, statement->targets[k]) < 0)
            used[statement->values[k]] = POISE_ONE;
    while (count--) {
        const poise_node node = b->graph->nodes[order[count]];
        // What one member reads of a tally, all have had a part in.
        for (int k = 0; node.op == POISE_OP_INPUT && poise_tally_at(b->program, node.input) >= 0 &&
                        k < statement->count;
             k++) {
            const int own = used[order[count]];
            int *part = &used[statement->values[k]];
            if (statement->targets[k] == node.input)
                *part = differs_between_members(b, own) ? POISE_ONE : OP(OR, *part, own);
        }
        const int first = s->values[node.operand[0]].real;
        for (int k = 0; k < poise_op_operands(node.op); k++) {
            const bool if_true = (node.op == POISE_OP_IF || node.op == POISE_OP_AND) && k == 1,
                       if_false =
                           (node.op == POISE_OP_IF && k == 2) || (node.op == POISE_OP_OR && k == 1);
            const int own = OP(AND, used[order[count]],
                               if_true    ? first
                               : if_false ? NOT(first)
                                          : POISE_ONE);
            int *operand = &used[node.operand[k]];
            *operand = *operand == own ? own : OP(OR, *operand, own);
        }
    }
    return used;
}

/// Adds what each site came to, to its slots. In doubles there is only the one for any spill.
static void watch_sites(speller *s, const poise_stmt *statement, const int *order, int count)
{
    POISE_SCRATCH(scratch);
    poise_builder *b = s->b;
    const poise_program *p = b->program;
    const int *used = find_uses(scratch, s, statement, order, count);
    const int slots = poise_watch_slots(p);
    int *seen = POISE_NEW(scratch, int, slots);
    for (int k = 0; k < slots; k++)
        seen[k] = SLOT(p->watch + k);
    for (int k = 0; k < count; k++) {
        if (b->graph->nodes[order[k]].op != POISE_OP_TYPED)
            continue;
        const poise_typed t = poise_typed_of(b->graph, order[k]);
        const poise_fitted *f = &s->fittings[order[k]];
        const int use = used[order[k]], spill = t.type.overflow ? POISE_ZERO : f->spill;
        if (s->in_doubles) {
            const bool counts = !t.type.overflow || t.type.bits > 32;
            *seen =
                OP(MAX, *seen, CHOOSE(use, OP(ABS, counts ? f->spill : POISE_ZERO, 0), POISE_ZERO));
            continue;
        }
        const int values[POISE_SITE_SLOTS] = {OP(NEG, f->before, 0), f->before, OP(NEG, spill, 0),
                                              spill};
        for (int i = 0; i < POISE_SITE_SLOTS && t.site; i++) {
            int *own = &seen[(t.site - 1) * POISE_SITE_SLOTS + i];
            *own = CHOOSE(use, OP(MAX, *own, values[i]), *own);
        }
    }
    for (int k = 0; k < slots; k++)
        if (seen[k] != SLOT(p->watch + k))
            assign(s, p->watch + k, seen[k]);
}

static void spell_statement(speller *s, poise_stmt statement, bool watches)
{
    POISE_SCRATCH(scratch);
    const bool assigns = statement.kind <= POISE_ASSIGN_MEMBERS;
    const int *roots = assigns ? statement.values : &statement.condition,
              root_count = assigns ? statement.count : 1;
    int count, *order = poise_graph_reach(scratch, s->b->graph, roots, root_count, &count);
    spell(s, order, count);
    for (int k = 0; k < root_count && assigns; k++)
        store(s, statement.targets[k], s->values[roots[k]]);
    if (watches)
        watch_sites(s, &statement, order, count);
    flush(s, (poise_stmt){assigns ? statement.kind : POISE_ASSIGN, statement.wide,
                          .recurs = statement.recurs, statement.only_reads});
    if (assigns)
        return;
    statement.condition = s->values[statement.condition].real;
    poise_emit(s->b, statement);
}

/// A run starts from doubles. Where the words do not match those, it takes the exact start values
/// if they do, and otherwise the doubles.
static void write_taking(speller *s, const poise_stmt *start)
{
    poise_builder *b = s->b;
    for (int i = 0; i < b->system->width - 1; i++) {
        const poise_type t = b->program->slots[i].number;
        if (!t.kind)
            continue;
        value x = from_main(s, t, SLOT(i)), held = read_slot(s, i);
        for (int k = 0; k < start->count && words_of(s, t); k++) {
            const value first = converted(s, t, s->values[start->values[k]]).value;
            x = start->targets[k] == i ? chosen(s, OP(EQ, main_of(s, first), SLOT(i)), first, x)
                                       : x;
        }
        if (words_of(s, t) == 1)
            held.real = poise_word_node(b->graph, POISE_FROM_WORD, t, *held.words, 0);
        store(s, i, words_of(s, t) ? chosen(s, OP(EQ, main_of(s, held), SLOT(i)), held, x) : x);
    }
    flush(s, (poise_stmt){POISE_ASSIGN, true});
}

void poise_spell_out_types(poise_builder *b, unsigned arithmetic)
{
    poise_program *p = b->program;
    speller s = {b, arithmetic & POISE_FOR_PROOF, arithmetic & (POISE_WATCHED | POISE_FOR_PROOF),
                 POISE_NEW(b->scratch, value, b->graph->count),
                 POISE_NEW(b->scratch, poise_fitted, b->graph->count)};
    const poise_stmt *start = p->routines[POISE_START].body;
    for (poise_routine_name name = 0; name < POISE_TAKE; name++) {
        const poise_routine was = p->routines[name];
        *(b->routine = &p->routines[name]) = (poise_routine){0};
        for (int k = 0; k < was.length; k++) {
            const enum poise_stmt_kind kind = was.body[k].kind;
            if (kind <= POISE_IF || kind == POISE_LEAVE)
                spell_statement(&s, was.body[k],
                                s.watches && name != POISE_START && name < POISE_LOOK);
            else
                poise_emit(b, was.body[k]);
        }
    }
    b->routine = &p->routines[POISE_TAKE];
    write_taking(&s, start);
}
