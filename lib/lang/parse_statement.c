#include "base/text.h"
#include "lang/parser.h"
#include "model/model.h"

static const char *const keywords[] = {
    "param",   "const",    "state",    "var",     "let",    "set",   "table",   "curve",
    "fn",      "flow",     "action",   "include", "title",  "time",  "numbers", "start",
    "step",    "until",    "update",   "when",    "at",     "every", "while",   "randomly",
    "require", "minimize", "maximize", "if",      "repeat", "stop"};

static poise_statement *parse_statement(poise_parser *p, bool in_block);

const char *poise_statement_keyword(poise_statement_kind kind)
{
    return keywords[kind];
}

static bool is_assignment(const poise_token *token)
{
    const char *text = token->text;
    return token->kind == POISE_TOKEN_SYMBOL &&
           (strcmp(text, "=") == 0 || (strchr("+-*/", *text) && text[1] == '='));
}

static bool ends_statement(const poise_token *token)
{
    return token->kind == POISE_TOKEN_BREAK || token->kind == POISE_TOKEN_END ||
           poise_token_is(token, "}");
}

static const poise_token *past_breaks(const poise_token *token)
{
    while (token->kind == POISE_TOKEN_BREAK)
        token++;
    return token;
}

static poise_statement *parse_list(poise_parser *p, bool in_block)
{
    poise_statement *first = NULL, **link = &first;
    for (;;) {
        p->token = past_breaks(p->token);
        if (p->token->kind == POISE_TOKEN_END || (in_block && poise_token_is(p->token, "}")))
            return first;
        *link = parse_statement(p, in_block);
        link = &(*link)->next;
        if (ends_statement(p->token) || poise_token_is(p->token - 1, "}"))
            continue;
        if (poise_token_is(p->token, ",") && p->token[1].kind == POISE_TOKEN_NUMBER)
            poise_fail(
                POISE_BAD_INPUT, p->token->where,
                "a number cannot hold a comma; write 0.5 with a point, and 1200 with nothing");
        poise_unexpected(p, "an operator or the end of the line");
    }
}

static poise_statement *parse_block(poise_parser *p)
{
    if (poise_token_is(past_breaks(p->token), "{"))
        p->token = past_breaks(p->token);
    if (poise_token_is(p->token, "="))
        poise_fail(POISE_BAD_INPUT, p->token->where, "'=' assigns; to compare, write '=='");
    const poise_token *opening = p->token;
    poise_expect(p, "{");
    poise_nest(p);
    poise_statement *body = parse_list(p, true);
    p->nesting--;
    if (!poise_accept(p, "}"))
        poise_fail(POISE_BAD_INPUT, opening->where, "this '{' is never closed");
    return body;
}

/// As in C, one statement needs no braces.
static poise_statement *parse_branch(poise_parser *p)
{
    if (past_breaks(p->token)->kind != POISE_TOKEN_NAME)
        return parse_block(p);
    p->token = past_breaks(p->token);
    poise_nest(p);
    poise_statement *only = parse_statement(p, true);
    p->nesting--;
    return only;
}

static bool starts_name(const poise_token *token)
{
    const poise_token *next = token + 1;
    return is_assignment(next) || poise_token_is(next, "'") || poise_token_is(next, "''") ||
           poise_token_is(next, "[");
}

static void parse_range(poise_parser *p, poise_statement *s)
{
    const poise_token *opening = ++p->token;
    poise_expect(p, "[");
    s->low = poise_parse_expression(p);
    poise_expect(p, ",");
    s->high = poise_parse_expression(p);
    poise_expect(p, "]");
    s->range_where = opening->where;
    if (p->token[-1].where.line == opening->where.line)
        s->range_where.length += p->token[-1].where.column - opening->where.column;
}

static void refuse_dot(const poise_reference *name)
{
    if (strchr(name->name, '.'))
        poise_fail(
            POISE_BAD_INPUT, name->where,
            "names cannot contain dots, which stand between a table and its column; use '_'");
}

static const poise_token *parse_text(poise_parser *p, const char *wanted)
{
    if (p->token->kind != POISE_TOKEN_STRING || !*p->token->text)
        poise_unexpected(p, wanted);
    return p->token++;
}

static void parse_data(poise_parser *p, poise_statement *s)
{
    if (p->token->kind != POISE_TOKEN_NAME)
        poise_unexpected(p, "a name");
    s->target = (poise_reference){p->token->text, .where = p->token->where};
    refuse_dot(&s->target);
    p->token++;
    poise_expect(p, "=");
    if (s->kind == POISE_STMT_TABLE) {
        s->path = parse_text(p, "a file's name in double quotes");
        for (;;) {
            if (!s->sheet && poise_accept(p, "sheet"))
                s->sheet = parse_text(p, "a sheet's name in double quotes");
            else if (!s->area && poise_accept(p, "range"))
                s->area = parse_text(p, "cells in double quotes, as in \"B3:F20\"");
            else if (!s->key && poise_accept(p, "key"))
                s->key = parse_text(p, "a column's heading in double quotes");
            else
                break;
        }
    } else if (s->kind == POISE_STMT_CURVE) {
        s->low = poise_parse_expression(p);
        poise_expect(p, "->");
        s->high = poise_parse_expression(p);
        s->stepped = poise_accept(p, "stepped");
    } else {
        if (!poise_token_is(p->token, "["))
            poise_unexpected(p, "a list of names, as in [fresh, core, whale]");
        s->value = poise_parse_expression(p);
    }
}

poise_type poise_fixed_type(double whole, double fraction, poise_span where)
{
    if (!(whole >= 1 && fraction >= 1 && whole + fraction <= 64) ||
        fmod(whole, 1) + fmod(fraction, 1) > 0)
        poise_fail(POISE_BAD_INPUT, where,
                   "fixed point has whole bits, with the sign, and bits of fraction: at least 1 of "
                   "each, and 64 in all");
    return (poise_type){POISE_FIXED, .bits = (uint8_t)(whole + fraction), (uint8_t)fraction};
}

static void parse_type(poise_parser *p, poise_statement *s)
{
    const poise_token *name = p->token++;
    if (name->kind != POISE_TOKEN_NAME || !poise_type_named(name->text, &s->type))
        poise_fail(POISE_BAD_INPUT, name->where,
                   "expected a type: int8 to int64, uint8 to uint64, float32, float64, fixed(16, "
                   "16) or big");
    if (s->type.kind == POISE_FIXED) {
        double bits[2];
        for (int k = 0; k < 2; k++) {
            poise_expect(p, k ? "," : "(");
            if (p->token->kind != POISE_TOKEN_NUMBER)
                poise_unexpected(p, "a number of bits, as in fixed(16, 16)");
            bits[k] = p->token++->number;
        }
        poise_expect(p, ")");
        s->type = poise_fixed_type(bits[0], bits[1], name->where);
    }
    s->has_type = true;
    s->type.overflow = poise_accept(p, "wrapping")     ? POISE_WRAPS
                       : poise_accept(p, "saturating") ? POISE_SATURATES
                                                       : POISE_BREAKS;
    if (s->type.overflow && !poise_has_ends(s->type))
        poise_fail(POISE_BAD_INPUT, p->token[-1].where, "only an integer or fixed point can be %s",
                   p->token[-1].text);
}

static void parse_declaration(poise_parser *p, poise_statement *s)
{
    s->target = poise_parse_reference(p);
    if (s->kind == POISE_STMT_PARAM && poise_token_is(p->token, "in")) {
        s->kind = POISE_STMT_RANGE;
        parse_range(p, s);
        return;
    }
    // A workbook gives such names as shop.price to single values.
    if (s->kind == POISE_STMT_FN || s->target.subscript_count)
        refuse_dot(&s->target);
    if (s->kind == POISE_STMT_FN) {
        if (s->target.subscript_count)
            poise_fail(POISE_BAD_INPUT, s->target.where, "a function cannot be an array");
        poise_expect(p, "(");
        while (p->token->kind == POISE_TOKEN_NAME) {
            POISE_PUSH(p->pool, s->target.subscripts, s->target.subscript_count,
                       (poise_subscript){.name = p->token++->text});
            if (!poise_accept(p, ","))
                break;
        }
        poise_expect(p, ")");
    }
    if (s->target.primes > (s->kind == POISE_STMT_STATE))
        poise_fail(POISE_BAD_INPUT, s->target.where, "a rate is written without '%s' before it",
                   keywords[s->kind]);
    poise_expect(p, "=");
    s->value = poise_parse_expression(p);
    if (poise_token_is(p->token, "in")) {
        if (s->kind != POISE_STMT_PARAM && s->kind != POISE_STMT_STATE)
            poise_fail(POISE_BAD_INPUT, p->token->where, "only a param or a state has a range");
        parse_range(p, s);
    }
    if (poise_token_is(p->token, "clamped") && (s->kind != POISE_STMT_STATE || !s->low))
        poise_fail(POISE_BAD_INPUT, p->token->where,
                   "'clamped' follows a state's range: state x = 1 in [0, inf] clamped");
    s->clamped = poise_accept(p, "clamped");
    if (poise_token_is(p->token, "as") && (s->kind == POISE_STMT_CONST || s->kind == POISE_STMT_FN))
        poise_fail(POISE_BAD_INPUT, p->token->where,
                   "a %s has no type of its own; a cast gives one, as in int32(x)",
                   keywords[s->kind]);
    if (poise_accept(p, "as"))
        parse_type(p, s);
    if (s->has_type && poise_token_is(p->token, "in"))
        poise_fail(POISE_BAD_INPUT, p->token->where,
                   "the range comes before the type: = 1 in [0, 9] as int32");
    s->clamped |=
        s->has_type && s->low && s->kind == POISE_STMT_STATE && poise_accept(p, "clamped");
}

static void parse_flow(poise_parser *p, poise_statement *s)
{
    s->kind = POISE_STMT_LET;
    s->target = poise_parse_reference(p);
    refuse_dot(&s->target);
    for (int end; (end = poise_token_is(p->token, "to")) || poise_token_is(p->token, "from");) {
        if (s->ends[end].name)
            poise_unexpected(p, "'='");
        p->token++;
        s->ends[end] = poise_parse_reference(p);
    }
    if (s->target.primes || !poise_token_is(p->token, "="))
        poise_unexpected(p, "'from STATE', 'to STATE' or '='");
    p->token++;
    s->value = poise_parse_expression(p);
}

static void parse_step(poise_parser *p, poise_statement *s)
{
    const poise_token *word = p->token;
    if (word->kind == POISE_TOKEN_NAME) {
        bool hyphen = poise_token_is(word + 1, "-") && word[2].kind == POISE_TOKEN_NAME;
        const char *joined = hyphen ? poise_format(p->pool, "%s_%s", word->text, word[2].text) : "";
        int taken = poise_method_lookup(joined) ? 3
                    : poise_method_lookup(word->text) || word[1].kind == POISE_TOKEN_NUMBER ||
                            (word[1].kind == POISE_TOKEN_NAME &&
                             !(poise_token_is(word + 1, "in") && poise_token_is(word + 2, "[")))
                        ? 1
                        : 0;
        if (taken)
            s->target = (poise_reference){taken == 3 ? joined : word->text, .where = word->where};
        p->token += taken;
    }
    if (ends_statement(p->token))
        poise_unexpected(p, "the length of a step, as in 'step euler 1/60'");
    s->value = poise_parse_expression(p);
    if (poise_token_is(p->token, "in"))
        parse_range(p, s);
}

static void parse_words(poise_parser *p, poise_statement *s)
{
    bool unit = s->kind == POISE_STMT_TIME;
    if (p->token->kind != POISE_TOKEN_STRING && !(unit && p->token->kind == POISE_TOKEN_NAME))
        poise_unexpected(p, unit ? "a unit, as in 'time day'" : "a title in double quotes");
    s->target.name = p->token++->text;
}

static void parse_if(poise_parser *p, poise_statement *s)
{
    s->value = poise_parse_expression(p);
    s->body = parse_branch(p);
    const poise_token *next = past_breaks(p->token);
    if (poise_token_is(next, "else") && !starts_name(next)) {
        p->token = next + 1;
        s->otherwise = parse_branch(p);
    }
}

static void parse_assignment(poise_parser *p, poise_statement *s, bool in_block)
{
    s->target = poise_parse_reference(p);
    if (!is_assignment(p->token))
        poise_unexpected(p, "'='");
    if (!in_block && (!s->target.primes || p->token->text[1]))
        poise_fail(POISE_BAD_INPUT, s->where,
                   "outside braces, write a rate (%s' = ...) or start the line with param, state "
                   "or let",
                   s->target.name);
    s->operation = p->token->text[1] ? poise_substring(p->pool, p->token->text, 1) : NULL;
    p->token++;
    s->value = poise_parse_expression(p);
}

static poise_statement_kind parse_keyword(poise_parser *p, bool in_block)
{
    const poise_token *word = p->token;
    if (word->kind != POISE_TOKEN_NAME)
        poise_unexpected(p, strchr("+-*/", *word->text)
                                ? "a statement (to go on, end the line above with the operator)"
                                : "a statement");
    if (starts_name(word))
        return POISE_STMT_ASSIGN;
    p->token++;
    poise_guess guess = {.typed = word->text};
    for (int kind = 0; kind < POISE_COUNT(keywords); kind++) {
        bool fits = kind == POISE_STMT_LET || (kind >= POISE_STMT_IF) == in_block;
        if (fits)
            poise_guess_offer(&guess, keywords[kind]);
        if (!poise_token_is(word, keywords[kind]))
            continue;
        if (!fits)
            poise_fail(POISE_BAD_INPUT, word->where, "'%s' belongs %s braces%s", word->text,
                       in_block ? "outside" : "inside",
                       in_block && kind <= POISE_STMT_VAR ? "; use 'let' here" : "");
        return kind;
    }
    poise_fail(POISE_BAD_INPUT, word->where, "unknown statement '%s'%s", word->text,
               !guess.best && in_block && p->token->kind == POISE_TOKEN_NAME
                   ? "; a new local is written 'let name = ...'"
                   : poise_guess_hint(p->pool, &guess));
}

static poise_statement *parse_statement(poise_parser *p, bool in_block)
{
    poise_statement *s = POISE_NEW(p->pool, poise_statement, 1);
    s->where = p->token->where;
    s->kind = parse_keyword(p, in_block);
    switch (s->kind) {
    case POISE_STMT_TITLE:
    case POISE_STMT_TIME: parse_words(p, s); break;
    case POISE_STMT_NUMBERS: parse_type(p, s); break;
    case POISE_STMT_SET:
    case POISE_STMT_TABLE:
    case POISE_STMT_CURVE: parse_data(p, s); break;
    case POISE_STMT_INCLUDE: s->path = parse_text(p, "a file's name in double quotes"); break;
    case POISE_STMT_FLOW: parse_flow(p, s); break;
    case POISE_STMT_ACTION:
        s->target = poise_parse_reference(p);
        refuse_dot(&s->target);
        s->body = parse_block(p);
        break;
    case POISE_STMT_STEP: parse_step(p, s); break;
    case POISE_STMT_START:
    case POISE_STMT_UNTIL:
    case POISE_STMT_REQUIRE:
    case POISE_STMT_MINIMIZE:
    case POISE_STMT_MAXIMIZE: s->value = poise_parse_expression(p); break;
    case POISE_STMT_WHEN:
    case POISE_STMT_AT:
    case POISE_STMT_EVERY:
    case POISE_STMT_WHILE:
    case POISE_STMT_RANDOMLY:
        s->value = poise_parse_expression(p);
        if (poise_accept(p, "as")) {
            if (p->token->kind != POISE_TOKEN_NAME)
                poise_unexpected(p, "a name for this jump");
            s->label = p->token++->text;
        }
        s->body = parse_block(p);
        break;
    case POISE_STMT_UPDATE:
        if (!poise_accept(p, "from")) {
            s->body = parse_block(p);
            break;
        }
        s->path = parse_text(p, "a command or a library in double quotes");
        if ((s->with_chance = poise_accept(p, "with")) && !poise_accept(p, "chance"))
            poise_unexpected(p, "'chance'");
        break;
    case POISE_STMT_IF: parse_if(p, s); break;
    case POISE_STMT_REPEAT:
        POISE_PUSH(p->pool, s->target.subscripts, s->target.subscript_count,
                   poise_parse_subscript(p));
        s->body = parse_block(p);
        break;
    case POISE_STMT_STOP: break;
    case POISE_STMT_ASSIGN: parse_assignment(p, s, in_block); break;
    default: parse_declaration(p, s);
    }
    return s;
}

poise_statement *poise_parse_statements(poise_pool *pool, const poise_tokens *tokens)
{
    return parse_list(&(poise_parser){pool, tokens->items, 0}, false);
}
