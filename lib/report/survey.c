// What is proved and searched over ranges, in words and as JSON.
#include "report/page.h"

enum { MOST_BANDS_SAID = 6 };

const char *poise_share_words(poise_page *p, double share)
{
    // Only all of it is called 100%.
    return share >= 1 ? "all"
           : share <= 0
               ? "none"
               : POISE_WORDS(
                     p, "%s%%",
                     poise_rounded(poise_round_toward(100 * share, share < 0.99 ? 2 : 4, -1), 4)
                         .text);
}

const char *poise_band_words(poise_page *p, const poise_survey *s, const poise_knob_band *band)
{
    if (band->low == band->high)
        return POISE_WORDS(p, "%s", poise_exact(band->low).text);
    const double inner = band == s->bands + s->own
                             ? s->value
                             : poise_middle((poise_interval){band->low, band->high});
    const char *ends[2];
    // Each is rounded inward, so that what is printed has the band's verdict too.
    for (int side = 0; side < 2; side++) {
        const double end = side ? band->high : band->low;
        int digits = 4;
        while (digits < 17 && isfinite(end) && end != 0 &&
               fabs(poise_round_toward(end, digits, side ? -1 : 1) - end) >
                   fmin(fabs(inner - end), (band->high - band->low) / 20))
            digits++;
        ends[side] = POISE_WORDS(
            p, "%s",
            isfinite(end) && end != 0
                ? poise_rounded(poise_round_toward(end, digits, side ? -1 : 1), digits).text
                : POISE_NUM(end));
    }
    return POISE_WORDS(p, "%s to %s", ends[0], ends[1]);
}

const char *poise_proof_words(poise_page *p, const poise_survey *s)
{
    const poise_knob_band *own = &s->bands[s->own];
    if (own->proved >= 1)
        return "all";
    return POISE_WORDS(p, "%s%s; %d tried", poise_share_words(p, own->proved),
                       own->goals_proved > own->proved + 0.01
                           ? POISE_WORDS(p, " (goals: %s)", poise_share_words(p, own->goals_proved))
                           : "",
                       s->tried);
}

void poise_say_bands(poise_page *p, const poise_survey *s)
{
    static const char *const verbs[] = {"passes", "fails", "is undecided"};
    for (int k = 0; k < s->band_count && k < MOST_BANDS_SAID; k++) {
        const poise_knob_band *band = &s->bands[k];
        poise_say(p, POISE_ITEM, "%s %s %s %s%s%s", s->name, verbs[band->verdict],
                  band->low == band->high ? "at" : "from", poise_band_words(p, s, band),
                  band->verdict == POISE_PASS ? "" : ": ",
                  band->verdict == POISE_PASS ? "" : band->reasons[k < s->own]);
    }
    if (s->band_count > MOST_BANDS_SAID)
        poise_say(p, POISE_ITEM, "and %d more bands of %s, which --json lists",
                  s->band_count - MOST_BANDS_SAID, s->name);
}

void poise_say_ranges(poise_page *p, const poise_check_result *r)
{
    if (!r->over_ranges)
        return;
    if (r->witness_count) {
        poise_say(p, POISE_LINE, "It fails at these values, where %s:", r->witness_fault);
        for (int k = 0; k < r->witness_count; k++)
            poise_say(p, POISE_ITEM, "%s = %s", r->witness[k].name,
                      poise_exact(r->witness[k].value).text);
        if (r->proved > 0)
            poise_say(p, POISE_LINE, "It is proved to pass over %s of the ranges.",
                      poise_share_words(p, r->proved));
    } else if (r->proved >= 1) {
        poise_say(p, POISE_LINE, "It is proved to pass at every combination of the ranges.");
    } else {
        poise_say(
            p, POISE_LINE,
            "It is proved to pass over %s of the ranges%s%s%s. The rest was only searched: no "
            "failure in %d combinations (%d undecided)%s.",
            poise_share_words(p, r->proved), r->barrier ? ", since " : "",
            r->barrier ? r->barrier : "",
            r->goals_proved > r->proved ? POISE_WORDS(p, "; its goals alone, over %s",
                                                      poise_share_words(p, r->goals_proved))
                                        : "",
            r->tried, r->undecided_tries,
            r->screened ? POISE_WORDS(p, ", nor at the rests of %d more", r->screened) : "");
    }
    if (r->endless && !r->witness_count)
        poise_say(p, POISE_LINE,
                  "A range with one end, as %s has, is no part of that: 'margins' follows it.",
                  r->endless);
    poise_gap(p);
}

void poise_json_bands(poise_page *p, const char *key, const poise_knob_band *bands, int count,
                      poise_verdict verdict)
{
    poise_json_open(p, key, "[");
    for (const poise_knob_band *band = bands; band && band < bands + count; band++) {
        if (band->verdict != verdict)
            continue;
        poise_json_open(p, NULL, "{{");
        poise_json_number(p, "low", band->low);
        poise_json_number(p, "high", band->high);
        poise_json_number(p, "proved", band->proved);
        if (verdict != POISE_PASS)
            poise_json_string(p, "reason", *band->reasons);
        poise_json_close(p, '}');
    }
    poise_json_close(p, ']');
}

void poise_json_own_band(poise_page *p, const poise_survey *s)
{
    poise_json_number(p, "proved", s->bands[s->own].proved);
    poise_json_number(p, "goals_proved", s->bands[s->own].goals_proved);
    poise_json_number(p, "tried", s->tried);
    poise_json_string(p, "no_proof", s->barrier);
}

static void text(poise_page *p, const void *result)
{
    const poise_survey *s = result;
    poise_say(p, POISE_HEADLINE, "%s along %s:", p->name, s->name);
    poise_say_bands(p, s);
}

static void json(poise_page *p, const void *result)
{
    const poise_survey *s = result;
    poise_json_bands(p, "passing", s->bands, s->band_count, POISE_PASS);
    poise_json_bands(p, "failing", s->bands, s->band_count, POISE_FAIL);
    poise_json_bands(p, "proofs", s->proofs, s->proof_count, POISE_PASS);
    poise_json_number(p, "tried", s->tried);
}

poise_bytes *poise_report_survey(const poise_model *model, const poise_survey *result,
                                 const char *name, poise_output format, poise_error *error)
{
    return poise_report(&(poise_reporter){text, json}, model, result, name, format, error);
}
