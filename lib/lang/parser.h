/// What the parsers of statements and of expressions share.
#ifndef POISE_LANG_PARSER_H
#define POISE_LANG_PARSER_H

#include "lang/syntax.h"

#include <string.h>

typedef struct poise_parser {
    poise_pool *pool;
    const poise_token *token; ///< The next one.
    int nesting;
} poise_parser;

static inline bool poise_token_is(const poise_token *token, const char *text)
{
    return (token->kind == POISE_TOKEN_SYMBOL || token->kind == POISE_TOKEN_NAME) &&
           strcmp(token->text, text) == 0;
}

bool poise_accept(poise_parser *p, const char *text);
void poise_expect(poise_parser *p, const char *text);
_Noreturn void poise_unexpected(const poise_parser *p, const char *wanted);
/// Counts one level of nesting, which the caller takes off again.
void poise_nest(poise_parser *p);

poise_expr *poise_parse_expression(poise_parser *p);
poise_subscript poise_parse_subscript(poise_parser *p);
poise_reference poise_parse_reference(poise_parser *p);

#endif
