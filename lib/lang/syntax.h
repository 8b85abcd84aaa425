/// The syntax tree, and the parser that builds it.
#ifndef POISE_LANG_SYNTAX_H
#define POISE_LANG_SYNTAX_H

#include "expr/types.h"
#include "lang/lexer.h"

typedef struct poise_expr poise_expr;

/// `i in from..to`; `i in from`, a set, when `to` is NULL; or one index `from` when `name` is NULL.
typedef struct poise_subscript {
    const char *name;
    poise_expr *from, *to;
    poise_expr *condition; ///< After `where`, or NULL.
} poise_subscript;

/// `heat[i in 1..n]'`, wherever a name can stand.
typedef struct poise_reference {
    const char *name;
    poise_subscript *subscripts;
    int subscript_count, primes;
    poise_span where;
} poise_reference;

struct poise_expr {
    /// An operator is a call to its own symbol. An aggregate, such as a sum, has its loop as a
    /// subscript.
    enum {
        POISE_EXPR_NUMBER,
        POISE_EXPR_NAME,
        POISE_EXPR_CALL,
        POISE_EXPR_AGGREGATE,
        POISE_EXPR_LIST,
        POISE_EXPR_TEXT ///< An element, spelt as in its sheet.
    } kind;
    double number;
    poise_reference ref;
    poise_expr **args;
    int arg_count;
    const char *begin, *end; ///< In the source.
};

typedef enum poise_statement_kind {
    POISE_STMT_PARAM,
    POISE_STMT_CONST,
    POISE_STMT_STATE,
    POISE_STMT_VAR,
    POISE_STMT_LET,
    POISE_STMT_SET,
    POISE_STMT_TABLE,
    POISE_STMT_CURVE,
    POISE_STMT_FN,   ///< The last that declares a name.
    POISE_STMT_FLOW, ///< Only as a keyword: it is parsed to a `let`.
    POISE_STMT_ACTION,
    POISE_STMT_INCLUDE,
    POISE_STMT_TITLE,
    POISE_STMT_TIME,
    POISE_STMT_NUMBERS,
    POISE_STMT_START,
    POISE_STMT_STEP,
    POISE_STMT_UNTIL,
    POISE_STMT_UPDATE,
    POISE_STMT_WHEN,
    POISE_STMT_AT,
    POISE_STMT_EVERY,
    POISE_STMT_WHILE,
    POISE_STMT_RANDOMLY,
    POISE_STMT_REQUIRE,
    POISE_STMT_MINIMIZE,
    POISE_STMT_MAXIMIZE,
    POISE_STMT_IF, ///< The first that only a block can hold.
    POISE_STMT_REPEAT,
    POISE_STMT_STOP,
    POISE_STMT_ASSIGN, ///< Outside braces, a rate.
    POISE_STMT_RANGE,  ///< Of a table's cells: a `param` with no value.
} poise_statement_kind;

typedef struct poise_statement {
    poise_statement_kind kind;
    poise_span where;
    poise_reference target; ///< Also a title, a time unit or a method. A function's subscripts
                            ///< name its arguments.
    const char *operation;  ///< "+" for `+=`; NULL for `=`.
    poise_expr *value, *low, *high; ///< A curve goes from `low` to `high`.
    const poise_token *path, *sheet, *area, *key;
    const char *label;       ///< After a jump's `as`.
    poise_reference ends[2]; ///< Of a flow: from, and to. A name is NULL where there is none.
    poise_span range_where;
    bool clamped, stepped, has_type, with_chance;
    poise_type type;
    int sequence; ///< Its place in the whole model.
    struct poise_statement *body, *otherwise, *next;
} poise_statement;

/// Refuses bits that make no sense.
poise_type poise_fixed_type(double whole_bits, double fraction_bits, poise_span where);
const char *poise_statement_keyword(poise_statement_kind kind);
poise_statement *poise_parse_statements(poise_pool *pool, const poise_tokens *tokens);
poise_expr *poise_parse_lone_expression(poise_pool *pool, const char *text);

#endif
