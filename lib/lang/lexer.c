#include "lang/lexer.h"

#include "base/unicode.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/// Longer spellings come first. The others are what word processors make of ours.
static const struct {
    const char *typed, *meant;
} symbols[] = {
    {"**", "^"},  {"->", "->"}, {"→", "->"},  {"–>", "->"}, {"..", ".."}, {"<=", "<="},
    {">=", ">="}, {"==", "=="}, {"!=", "!="}, {"&&", "&&"}, {"||", "||"}, {"+=", "+="},
    {"-=", "-="}, {"*=", "*="}, {"/=", "/="}, {"+", "+"},   {"-", "-"},   {"*", "*"},
    {"/", "/"},   {"^", "^"},   {"<", "<"},   {">", ">"},   {"=", "="},   {"!", "!"},
    {"(", "("},   {")", ")"},   {"[", "["},   {"]", "]"},   {"{", "{"},   {"}", "}"},
    {",", ","},   {"'", "'"},   {"−=", "-="}, {"–=", "-="}, {"−", "-"},   {"–", "-"},
    {"—", "-"},   {"‐", "-"},   {"‑", "-"},   {"×", "*"},   {"·", "*"},   {"⋅", "*"},
    {"÷", "/"},   {"≤", "<="},  {"≥", ">="},  {"≠", "!="},  {"’", "'"},   {"‘", "'"},
    {"′", "'"},   {"´", "'"},   {"″", "''"},  {"…", ".."},  {"²", "²"},   {"³", "³"},
};

static const struct {
    uint32_t character;
    const char *advice;
} strays[] = {
    {'%', "write 0.05 for 5%, and mod(a, b) for a remainder"},
    {'?', "write if(condition, a, b)"},
    {':', "ranges are written 'in [low, high]', and blocks go in braces"},
    {'&', "write 'and'"},
    {'|', "write 'or', or abs(x)"},
    {'.', "a dot stands only between a table and its column; in other names, use '_'"},
};

typedef struct lexer {
    poise_pool *pool;
    poise_tokens out;
    const char *at, *counted; ///< `column` is that of `counted`.
    int line, column, depth;
    bool placed;
} lexer;

static poise_span span(lexer *l, const char *begin, const char *end)
{
    for (; l->counted < begin; l->column++) {
        if (poise_next_character(&l->counted) == '\n') {
            l->line++;
            l->column = 0;
        }
    }
    int length = 0;
    for (; begin < end; length++)
        poise_next_character(&begin);
    return l->placed ? (poise_span){l->line, l->column, length} : POISE_NOWHERE;
}

static poise_token *emit(lexer *l, int kind, const char *end, const char *text)
{
    POISE_PUSH(l->pool, l->out.items, l->out.count,
               (poise_token){kind, text, 0, l->at, end, span(l, l->at, end)});
    l->at = end;
    return &l->out.items[l->out.count - 1];
}

static int symbol_at(const char *at)
{
    for (int i = 0; i < POISE_COUNT(symbols); i++)
        if (*at == *symbols[i].typed &&
            strncmp(at, symbols[i].typed, strlen(symbols[i].typed)) == 0)
            return i;
    return -1;
}

static bool is_quote(uint32_t c)
{
    return c == '"' || (c >= 0x201c && c <= 0x201f) || c == 0xab || c == 0xbb;
}

static const char *name_end(const char *at)
{
    for (const char *next = at;; at = next) {
        uint32_t c = poise_next_character(&next);
        if (!poise_is_letter(c) && !(c >= '0' && c <= '9'))
            return at;
    }
}

static const char *digits_end(const char *at)
{
    while (isdigit((unsigned char)*at) || (*at == '_' && isdigit((unsigned char)at[1])))
        at++;
    return at;
}

static void lex_number(lexer *l)
{
    const char *end = digits_end(l->at);
    if (*end == '.' && end[1] != '.')
        end = digits_end(end + 1);
    poise_text *plain = poise_text_new(l->pool);
    if (*end == 'e' || *end == 'E') {
        const char *digits = end + 1 + (end[1] == '+' || end[1] == '-' ? 1 : 0);
        digits += strncmp(digits, "−", strlen("−")) == 0 ? strlen("−") : 0;
        end = isdigit((unsigned char)*digits) ? digits_end(digits) : end;
    }
    for (const char *c = l->at; c < end;) {
        uint32_t character = poise_next_character(&c);
        if (character != '_')
            poise_put_bytes(plain, &(char){(char)(character < 0x80 ? character : '-')}, 1);
    }
    if ((*end == 'f' || *end == 'F') && name_end(end) == end + 1)
        end++;
    poise_span where = span(l, l->at, name_end(end));
    if (name_end(end) != end)
        poise_fail(POISE_BAD_INPUT, where,
                   "'%.*s' is not a number; to multiply, put '*' between the two",
                   (int)(name_end(end) - l->at), l->at);
    emit(l, POISE_TOKEN_NUMBER, end, plain->data)->number = strtod(plain->data, NULL);
}

/// Straight quotes end at a straight quote, if the line has one, so curly ones can stand inside.
static void lex_string(lexer *l, const char *at)
{
    bool straight = *l->at == '"' && at[strcspn(at, "\"\n")] == '"';
    poise_text *text = poise_text_new(l->pool);
    for (;;) {
        const char *from = at;
        uint32_t c = poise_next_character(&at);
        if (c == '\n' || c == 0)
            poise_fail(POISE_BAD_INPUT, span(l, l->at, from), "this text has no closing quote");
        if (straight ? c == '"' : is_quote(c))
            break;
        if (c == '\\' && (*at == '"' || *at == '\\'))
            from = at++;
        poise_put_bytes(text, c < ' ' ? " " : from, (size_t)(at - from));
    }
    emit(l, POISE_TOKEN_STRING, at, text->data);
}

static const poise_token *last(const lexer *l)
{
    static const poise_token nothing = {.kind = POISE_TOKEN_BREAK, .text = ""};
    return l->out.count ? &l->out.items[l->out.count - 1] : &nothing;
}

static bool ends_operand(const poise_token *token)
{
    if (token->kind == POISE_TOKEN_SYMBOL)
        return strchr(")]'", *token->text) || (unsigned char)*token->text >= 0x80;
    return token->kind != POISE_TOKEN_BREAK;
}

static bool line_goes_on(const lexer *l)
{
    const poise_token *token = last(l);
    if (l->depth > 0 || token->kind == POISE_TOKEN_BREAK)
        return true;
    if (token->kind == POISE_TOKEN_NAME)
        return l->out.count > 2 && ends_operand(token - 1) &&
               (strcmp(token->text, "and") == 0 || strcmp(token->text, "or") == 0);
    return !ends_operand(token) && *token->text != '}';
}

/// `gold // 10` and `gold // size * 2` look like division; `x = 5 // 10 is too many` does not.
static void note_divisor(lexer *l)
{
    const char *begin = l->at + 2 + strspn(l->at + 2, " \t"), *end = name_end(begin);
    while (*end == '.' && isdigit((unsigned char)*begin))
        end = name_end(end + 1);
    char next = end[strspn(end, " \t")];
    if (end == begin || !ends_operand(last(l)) || (next && !strchr("\n+-*/);}#", next)))
        return;
    poise_token token = {isdigit((unsigned char)*begin) ? POISE_TOKEN_NUMBER : POISE_TOKEN_NAME,
                         poise_substring(l->pool, begin, (size_t)(end - begin)),
                         .where = span(l, l->at, end)};
    if (token.where.line == last(l)->where.line)
        POISE_PUSH(l->pool, l->out.divisors, l->out.divisor_count, token);
}

static void lex_symbol(lexer *l, uint32_t c, const char *next)
{
    int symbol = symbol_at(l->at);
    if (symbol < 0) {
        const char *advice = NULL;
        for (int i = 0; i < POISE_COUNT(strays); i++)
            advice = strays[i].character == c ? strays[i].advice : advice;
        if (c < ' ' || c == 0x7f)
            poise_fail(POISE_BAD_INPUT, span(l, l->at, next), "unexpected control character %u", c);
        poise_fail(POISE_BAD_INPUT, span(l, l->at, next), "unexpected '%.*s'%s%s",
                   (int)(next - l->at), l->at, advice ? "; " : "", advice ? advice : "");
    }
    const char *meant = symbols[symbol].meant;
    l->depth += (*meant == '(' || *meant == '[') - (l->depth && (*meant == ')' || *meant == ']'));
    emit(l, POISE_TOKEN_SYMBOL, l->at + strlen(symbols[symbol].typed), meant);
}

static bool takes_text(const poise_token *token)
{
    return strcmp(token->text, "title") == 0 || strcmp(token->text, "include") == 0 ||
           strcmp(token->text, "sheet") == 0 || strcmp(token->text, "range") == 0 ||
           strcmp(token->text, "key") == 0;
}

static void lex_one(lexer *l)
{
    const char *next = l->at;
    uint32_t c = poise_next_character(&next);
    if (poise_is_blank(c) || (c == '\n' && line_goes_on(l))) {
        l->at = next;
    } else if (c == '\n' || c == ';') {
        emit(l, POISE_TOKEN_BREAK, next, c == ';' ? ";" : "");
    } else if (c == '#' || (c == '/' && *next == '/')) {
        if (c == '/')
            note_divisor(l);
        l->at += strcspn(l->at, "\n");
    } else if ((c >= '0' && c <= '9') || (c == '.' && isdigit((unsigned char)*next))) {
        lex_number(l);
    } else if (is_quote(c) && last(l)->end == l->at && ends_operand(last(l)) &&
               !takes_text(last(l))) {
        emit(l, POISE_TOKEN_SYMBOL, next, "''");
    } else if (is_quote(c)) {
        lex_string(l, next);
    } else if (c == 0x221e) {
        emit(l, POISE_TOKEN_NAME, next, "inf");
    } else if (poise_is_letter(c)) {
        const char *end = name_end(l->at);
        end = *end == '.' && name_end(end + 1) > end + 1 ? name_end(end + 1) : end;
        emit(l, POISE_TOKEN_NAME, end, poise_substring(l->pool, l->at, (size_t)(end - l->at)));
    } else {
        lex_symbol(l, c, next);
    }
}

poise_tokens poise_lex(poise_pool *pool, const char *source, bool placed)
{
    lexer l = {
        .pool = pool, .at = source, .counted = source, .line = 1, .column = 1, .placed = placed};
    while (*l.at)
        lex_one(&l);
    // An error at the end of the file points just past the last token, not at an empty line.
    poise_token end = {POISE_TOKEN_END, "", 0, l.at, l.at, last(&l)->where};
    end.where.column += last(&l)->kind == POISE_TOKEN_BREAK ? 0 : end.where.length;
    end.where.length = 1;
    POISE_PUSH(pool, l.out.items, l.out.count, end);
    return l.out;
}
