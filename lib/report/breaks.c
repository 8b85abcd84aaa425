// Overflows and stalls, in words and as JSON.
#include "report/page.h"

#include <inttypes.h>

enum { MOST_SAID = 8 };

static const char *when_words(poise_page *p, const poise_break *b)
{
    return POISE_WORDS(p, "%s%s", b->estimated ? "about " : "", poise_time_words(p, b->at));
}

const char *poise_break_words(poise_page *p, const poise_break *b)
{
    return POISE_WORDS(p, "%s%s after %s",
                       b->kind == POISE_BREAK_STALL      ? "stalls"
                       : b->kind == POISE_BREAK_OVERFLOW ? "overflows"
                                                         : "underflows",
                       *b->name ? POISE_WORDS(p, " in %s", b->name) : "", when_words(p, b));
}

static void say_break(poise_page *p, const poise_break *b)
{
    const char *name = *b->name ? b->name : "a condition",
               *under = POISE_WORDS(p, "%s%s",
                                    b->dt != p->model->shipped_dt
                                        ? POISE_WORDS(p, ", at %s", poise_rate_words(p, 1 / b->dt))
                                        : "",
                                    b->run >= 0 ? POISE_WORDS(p, ", in run %" PRId64, b->run) : "");
    const char *what =
        b->kind == POISE_BREAK_STALL
            ? POISE_WORDS(
                  p, "%s stalls at %s: from then on, %s loses all of each gain. In doubles it %s",
                  name, poise_rounded(b->value, 9).text, b->type,
                  isnan(b->exact) ? "keeps going"
                                  : POISE_WORDS(p, "reaches %s", poise_rounded(b->exact, 9).text))
            : POISE_WORDS(p, "a result for %s goes %s %s", name,
                          b->kind == POISE_BREAK_OVERFLOW ? "past the top of"
                          : *b->type == 'u'               ? "below zero in"
                                                          : "past the bottom of",
                          b->type);
    poise_say(p, POISE_LINE, "%s %s%s, on line %d, %s.", b->in_time ? "After" : "Later, after",
              when_words(p, b), under, b->line, what);
    if (b->safe_type)
        poise_say(p, POISE_ITEM, "%s is safe%s: %s.", b->safe_type,
                  b->in_time ? "" : " for over 1,000 times as long",
                  b->everywhere
                      ? POISE_WORDS(p, "write it in place of each %s", b->type)
                      : POISE_WORDS(p, "declare %.*s as that", (int)strcspn(name, "["), name));
    if (b->kind == POISE_BREAK_UNDERFLOW && *b->type == 'u')
        poise_say(p, POISE_ITEM, "If it should stop at zero, write 'as %s saturating'.", b->type);
}

void poise_say_breaks(poise_page *p, const poise_check_result *r)
{
    for (int k = 0; k < r->break_count && k < MOST_SAID; k++)
        say_break(p, &r->breaks[k]);
    if (r->rulings[POISE_ASPECT_NUMBERS].standing == POISE_OPEN)
        poise_say(p, POISE_LINE, "The work ran out before its types were seen to hold to the end.");
    else if (!r->break_count && p->model->site_count)
        poise_say(p, POISE_LINE, "No value overflows or stalls%s.",
                  isinf(r->clear_to) ? ""
                                     : POISE_WORDS(p, " in the %s for which it was followed",
                                                   poise_time_words(p, r->clear_to)));
}

void poise_json_breaks(poise_page *p, const poise_check_result *r)
{
    poise_json_open(p, "breaks", "[");
    for (const poise_break *b = r->breaks; b && b < r->breaks + r->break_count; b++) {
        poise_json_open(p, NULL, "{{");
        poise_json_string(p, "kind", poise_break_name(b->kind));
        poise_json_string(p, "name", b->name);
        poise_json_number(p, "line", b->line);
        poise_json_number(p, "at", b->at);
        poise_json_bool(p, "in_time", b->in_time);
        poise_json_bool(p, "estimated", b->estimated);
        poise_json_string(p, "type", b->type);
        poise_json_string(p, "safe_type", b->safe_type);
        poise_json_close(p, '}');
    }
    poise_json_close(p, ']');
}
