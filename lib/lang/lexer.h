/// Model text as tokens.
#ifndef POISE_LANG_LEXER_H
#define POISE_LANG_LEXER_H

#include "base/job.h"

typedef struct poise_token {
    enum {
        POISE_TOKEN_END,
        POISE_TOKEN_BREAK,
        POISE_TOKEN_NUMBER,
        POISE_TOKEN_NAME,
        POISE_TOKEN_STRING,
        POISE_TOKEN_SYMBOL
    } kind;
    const char *text; ///< A symbol has one spelling here, however it was typed.
    double number;
    const char *begin, *end; ///< In the source.
    poise_span where;
} poise_token;

typedef struct poise_tokens {
    poise_token *items; ///< The last is POISE_TOKEN_END.
    int count;
    poise_token *divisors; ///< What follows a `//` that may have been meant to divide.
    int divisor_count;
} poise_tokens;

/// With `placed` false the tokens have no position, as suits text that is not in the file.
poise_tokens poise_lex(poise_pool *pool, const char *source, bool placed);

#endif
