#include "base/limits.h"
#include "lang/parser.h"

enum { LOOSEST, OR, AND, NOT, COMPARE, SUM, PRODUCT, PREFIX, POWER };

typedef struct operator_rule {
    const char *typed, *name;
    int binding;
} operator_rule;

static const operator_rule infixes[] = {
    {"or", "||", OR},      {"||", "||", OR},      {"and", "&&", AND},  {"&&", "&&", AND},
    {"<", "<", COMPARE},   {"<=", "<=", COMPARE}, {">", ">", COMPARE}, {">=", ">=", COMPARE},
    {"==", "==", COMPARE}, {"!=", "!=", COMPARE}, {"+", "+", SUM},     {"-", "-", SUM},
    {"*", "*", PRODUCT},   {"/", "/", PRODUCT},   {"^", "^", POWER},
};

static poise_expr *parse_above(poise_parser *p, int floor);

bool poise_accept(poise_parser *p, const char *text)
{
    bool found = poise_token_is(p->token, text);
    p->token += found;
    return found;
}

void poise_unexpected(const poise_parser *p, const char *wanted)
{
    const poise_token *token = p->token;
    if (token->kind == POISE_TOKEN_END || (token->kind == POISE_TOKEN_BREAK && !*token->text))
        poise_fail(POISE_BAD_INPUT, token->where, "expected %s, but the line ends here", wanted);
    poise_fail(POISE_BAD_INPUT, token->where, "expected %s, not '%.60s'", wanted, token->text);
}

void poise_expect(poise_parser *p, const char *text)
{
    char quoted[8] = "'";
    if (!poise_accept(p, text))
        poise_unexpected(p, strncat(strncat(quoted, text, 4), "'", 2));
}

/// A line goes on inside brackets, so a missing one would otherwise be reported far below.
static void expect_closing(poise_parser *p, const poise_token *opening, const char *closing)
{
    if (!poise_token_is(p->token, closing) &&
        (p->token->where.line > p->token[-1].where.line || p->token->kind == POISE_TOKEN_END))
        poise_fail(POISE_BAD_INPUT, opening->where, "this '%s' is never closed", opening->text);
    poise_expect(p, closing);
}

void poise_nest(poise_parser *p)
{
    if (++p->nesting > POISE_MAX_NESTING)
        poise_fail(POISE_BAD_INPUT, p->token->where, "nested too deeply: the limit is %d levels",
                   POISE_MAX_NESTING);
}

static poise_expr *expr_at(poise_parser *p, int kind, const poise_token *token)
{
    poise_expr *e = POISE_NEW(p->pool, poise_expr, 1);
    *e = (poise_expr){kind,
                      token->number,
                      {token->text, .where = token->where},
                      .begin = token->begin,
                      .end = token->end};
    return e;
}

static poise_expr *operation(poise_parser *p, const poise_token *token, const char *name,
                             poise_expr *left, poise_expr *right)
{
    poise_expr *e = expr_at(p, POISE_EXPR_CALL, token);
    e->ref.name = name;
    e->arg_count = right ? 2 : 1;
    e->args = poise_clone(p->pool, (poise_expr *[]){left, right}, 2, sizeof(poise_expr *));
    e->begin = right ? left->begin : token->begin;
    e->end = p->token[-1].end;
    return e;
}

static bool starts_loop(const poise_token *token)
{
    return token->kind == POISE_TOKEN_NAME && poise_token_is(token + 1, "in");
}

poise_subscript poise_parse_subscript(poise_parser *p)
{
    poise_subscript subscript = {0};
    if (starts_loop(p->token)) {
        subscript.name = p->token->text;
        p->token += 2;
    }
    subscript.from = poise_parse_expression(p);
    const bool names_set = subscript.from->kind == POISE_EXPR_NAME &&
                           !subscript.from->ref.subscript_count && !poise_token_is(p->token, "..");
    if (subscript.name && !names_set) {
        poise_expect(p, "..");
        subscript.to = poise_parse_expression(p);
    }
    if (subscript.name && poise_accept(p, "where"))
        subscript.condition = poise_parse_expression(p);
    return subscript;
}

static void parse_primes(poise_parser *p, poise_reference *ref)
{
    for (; poise_token_is(p->token, "'") || poise_token_is(p->token, "''"); p->token++)
        ref->primes += (int)strlen(p->token->text);
    if (ref->primes > 2)
        poise_fail(POISE_BAD_INPUT, ref->where, "only x' and x'' exist; add a state for more");
}

poise_reference poise_parse_reference(poise_parser *p)
{
    if (p->token->kind != POISE_TOKEN_NAME)
        poise_unexpected(p, "a name");
    poise_reference ref = {p->token->text, .where = p->token->where};
    p->token++;
    parse_primes(p, &ref);
    while (poise_token_is(p->token, "[")) {
        const poise_token *opening = p->token++;
        do {
            if (ref.subscript_count == POISE_MAX_INDICES)
                poise_fail(POISE_BAD_INPUT, p->token->where, "an array has at most %d indices",
                           POISE_MAX_INDICES);
            POISE_PUSH(p->pool, ref.subscripts, ref.subscript_count, poise_parse_subscript(p));
        } while (poise_accept(p, ","));
        expect_closing(p, opening, "]");
    }
    parse_primes(p, &ref);
    return ref;
}

static bool is_aggregate(const char *name)
{
    static const char *const names[] = {"sum", "count", "mean",     "median", "min",
                                        "max", "gini",  "quantile", "argmin", "argmax"};
    for (int k = 0; k < POISE_COUNT(names); k++)
        if (strcmp(name, names[k]) == 0)
            return true;
    return false;
}

static poise_expr *parse_items(poise_parser *p, poise_expr *e, const char *closing)
{
    const poise_token *opening = p->token++;
    if (e->kind == POISE_EXPR_CALL && is_aggregate(e->ref.name) && starts_loop(p->token)) {
        e->kind = POISE_EXPR_AGGREGATE;
        POISE_PUSH(p->pool, e->ref.subscripts, e->ref.subscript_count, poise_parse_subscript(p));
        poise_expect(p, ",");
    }
    while (!poise_token_is(p->token, closing)) {
        POISE_PUSH(p->pool, e->args, e->arg_count, poise_parse_expression(p));
        if (!poise_accept(p, ","))
            break;
    }
    expect_closing(p, opening, closing);
    const bool has_share = e->kind == POISE_EXPR_AGGREGATE && strcmp(e->ref.name, "quantile") == 0;
    if (e->kind == POISE_EXPR_AGGREGATE && e->arg_count != 1 + has_share)
        poise_fail(POISE_BAD_INPUT, e->ref.where, "this is written %s(j in 1..n, term%s)",
                   e->ref.name, has_share ? ", share" : "");
    e->end = p->token[-1].end;
    return e;
}

static const operator_rule *infix_at(const poise_token *token)
{
    for (int i = 0; i < POISE_COUNT(infixes); i++)
        if (poise_token_is(token, infixes[i].typed))
            return &infixes[i];
    return NULL;
}

/// `not` is an operator only before something that it could negate; otherwise it is a name.
static bool starts_negation(const poise_token *token)
{
    const poise_token *next = token + 1;
    return poise_token_is(token, "not") &&
           (next->kind == POISE_TOKEN_NUMBER || poise_token_is(next, "(") ||
            poise_token_is(next, "!") ||
            (next->kind == POISE_TOKEN_NAME && !infix_at(next) && !poise_token_is(next, "in")));
}

static poise_expr *parse_operand(poise_parser *p)
{
    const poise_token *token = p->token;
    if (poise_accept(p, "+"))
        return parse_above(p, PREFIX);
    if (poise_accept(p, "-") || poise_accept(p, "!"))
        return operation(p, token, token->text, parse_above(p, PREFIX), NULL);
    if (starts_negation(token) && poise_accept(p, "not"))
        return operation(p, token, "!", parse_above(p, NOT), NULL);
    if (poise_accept(p, "(")) {
        poise_expr *inner = poise_parse_expression(p);
        expect_closing(p, token, ")");
        inner->begin = token->begin;
        inner->end = p->token[-1].end;
        return inner;
    }
    if (poise_token_is(token, "["))
        return parse_items(p, expr_at(p, POISE_EXPR_LIST, token), "]");
    if (token->kind == POISE_TOKEN_NUMBER)
        return expr_at(p, POISE_EXPR_NUMBER, p->token++);
    if (token->kind == POISE_TOKEN_STRING)
        return expr_at(p, POISE_EXPR_TEXT, p->token++);
    if (token->kind != POISE_TOKEN_NAME)
        poise_unexpected(p, "a number, a name or '('");
    if (poise_token_is(token + 1, "("))
        return parse_items(p, expr_at(p, POISE_EXPR_CALL, p->token++), ")");
    poise_expr *e = expr_at(p, POISE_EXPR_NAME, token);
    e->ref = poise_parse_reference(p);
    e->end = p->token[-1].end;
    return e;
}

static poise_expr *parse_above(poise_parser *p, int floor)
{
    poise_nest(p);
    poise_expr *left = parse_operand(p);
    while (poise_token_is(p->token, "²") || poise_token_is(p->token, "³")) {
        const poise_token *token = p->token++;
        poise_expr *exponent = expr_at(p, POISE_EXPR_NUMBER, token);
        exponent->number = poise_token_is(token, "²") ? 2 : 3;
        left = operation(p, token, "^", left, exponent);
    }
    int previous = LOOSEST;
    for (const operator_rule *rule; (rule = infix_at(p->token)) && rule->binding > floor;) {
        const poise_token *token = p->token++;
        if (rule->binding == COMPARE && previous == COMPARE)
            poise_fail(POISE_BAD_INPUT, token->where,
                       "comparisons do not chain; write 'a < b and b < c'");
        previous = rule->binding;
        left = operation(p, token, rule->name, left,
                         parse_above(p, rule->binding == POWER ? PREFIX : rule->binding));
    }
    p->nesting--;
    return left;
}

poise_expr *poise_parse_expression(poise_parser *p)
{
    return parse_above(p, LOOSEST);
}

poise_expr *poise_parse_lone_expression(poise_pool *pool, const char *text)
{
    poise_parser p = {pool, poise_lex(pool, text, false).items, 0};
    poise_expr *e = poise_parse_expression(&p);
    if (p.token->kind != POISE_TOKEN_END)
        poise_unexpected(&p, poise_token_is(p.token, ",") ? "a decimal point" : "an operator");
    return e;
}
