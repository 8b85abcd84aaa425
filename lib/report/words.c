// Phrases and JSON that several results share.
#include "analysis/chance/chance.h"
#include "report/page.h"

enum { MOST_NAMED = 6, MOST_MODES = 5 };

const char *poise_time_unit(const poise_page *page)
{
    return page->model ? page->model->time_unit : "second";
}

const char *poise_time_words(poise_page *page, double time)
{
    return isfinite(time)
               ? POISE_WORDS(page, "%s", poise_duration(poise_time_unit(page), time).text)
               : "-";
}

const char *poise_limit_words(poise_page *page, double limit)
{
    return isnan(limit)   ? "undecided"
           : limit == 0   ? "no step"
           : isinf(limit) ? "any step"
                          : poise_time_words(page, poise_round_toward(limit, 3, 0));
}

const char *poise_step_words(poise_page *page, poise_method method, double dt)
{
    const char *name = method == POISE_UPDATE ? "its update" : poise_method_name(method);
    if (poise_is_seconds(poise_time_unit(page)) && dt < 1)
        return POISE_WORDS(page, "%s at %s Hz", name, POISE_NUM(1 / dt));
    return POISE_WORDS(page, "%s with a step of %s", name, poise_time_words(page, dt));
}

bool poise_summary_at(poise_page *page, const double *x, int count, int index, double *summary)
{
    POISE_SCRATCH(scratch);
    const poise_variable *all = page->model->states;
    const char *array = all[index].array;
    for (int i = index - 1; i >= 0 && array; i--)
        array = all[i].array && strcmp(all[i].array, array) == 0 ? NULL : array;
    if (!array)
        return false;
    double *values = NULL, sum = 0;
    int members = 0;
    for (int i = index; i < count; i++) {
        if (!all[i].array || strcmp(all[i].array, array) != 0)
            continue;
        POISE_PUSH(scratch, values, members, x[i]);
        sum += x[i];
    }
    for (int k = 0; k < POISE_SUMMARY_SIZE; k++)
        summary[k] = poise_is_in_summary(page->model, index) ? values[k]
                     : !k || isnan(sum)                      ? sum / members
                                        : poise_quantile(values, members, poise_summary_shares[k]);
    return true;
}

const char *poise_state_words(poise_page *page, const double *x, int count)
{
    poise_text *text = poise_text_new(page->pool);
    int left = 0;
    for (int i = 0; i < count; i++)
        left += !page->model->states[i].array;
    for (int i = 0, room = left > MOST_NAMED + 1 ? MOST_NAMED : left; i < count; i++) {
        const char *comma = text->length ? ", " : "";
        double own[POISE_SUMMARY_SIZE];
        if (poise_summary_at(page, x, count, i, own))
            poise_putf(text, "%s%s (mean %s, p5 %s, p50 %s, p95 %s)", comma,
                       page->model->states[i].array, POISE_NUM(own[0]), POISE_NUM(own[1]),
                       POISE_NUM(own[2]), POISE_NUM(own[3]));
        if (page->model->states[i].array || !room)
            continue;
        poise_putf(text, "%s%s %s", comma, poise_state_name(page->model, i), POISE_NUM(x[i]));
        room--;
        left--;
    }
    if (left)
        poise_putf(text, " and %d more", left);
    return text->data;
}

const char *poise_complex_words(poise_page *page, poise_eigenvalue v)
{
    v.re = fabs(v.re) <= v.error ? 0 : v.re;
    return fabs(v.im) <= v.error
               ? POISE_WORDS(page, "%s", POISE_NUM(v.re))
               : POISE_WORDS(page, "%s ± %si", POISE_NUM(v.re), POISE_NUM(fabs(v.im)));
}

static void say_mode(poise_page *page, poise_eigenvalue v)
{
    const poise_model *model = page->model;
    const poise_domain domain = page->calendar.period > 0 ? POISE_DISCRETE : model->kind->domain;
    const char *turn_name = page->calendar.period > 0 ? "period" : "frame";
    const double dt = page->calendar.period > 0 ? page->calendar.period : model->shipped_dt,
                 span = domain ? dt : 1;
    const poise_pole pole = poise_pole_of(domain, v.re - domain, v.im);
    const double rate = pole.rate / span, turn = pole.turn / span;
    poise_text *text = poise_text_new(page->pool);
    if (isinf(rate) || (domain && hypot(v.re, v.im) <= v.error))
        poise_putf(text, "gone in one %s", turn_name);
    else if (fabs(pole.rate) <= v.error + domain * 4 * DBL_EPSILON)
        poise_put(text, "neither grows nor dies");
    else
        poise_putf(text, "%s in %s", rate < 0 ? "halves" : "doubles",
                   poise_time_words(page, M_LN2 / fabs(rate)));
    if (v.im == 0 && turn > 0 && isfinite(rate))
        poise_putf(text, ", changing sign every %s", turn_name);
    else if (v.im != 0 && poise_is_seconds(model->time_unit) && turn > 2 * M_PI)
        poise_putf(text, ", rings at %s Hz", poise_rounded(turn / (2 * M_PI), 3).text);
    else if (v.im != 0)
        poise_putf(text, ", swings with period %s", poise_time_words(page, 2 * M_PI / turn));
    if (v.im != 0 && rate < 0)
        poise_putf(text, ", damping ratio %s", poise_rounded(-rate / hypot(rate, turn), 2).text);
    for (int k = 0;
         k < POISE_LEADING_STATES && model->state_count > 1 && (k == 0 || v.share[k] > 0.15); k++)
        poise_putf(text, "%s%s", k ? ", " : "; mostly ", poise_state_name(model, v.state[k]));
    poise_say(page, POISE_ITEM, "%s (%s)", text->data, poise_complex_words(page, v));
}

void poise_say_modes(poise_page *page, const poise_equilibrium *rest)
{
    if (!rest->eigenvalue_count)
        return;
    page->in_details = true;
    poise_say(
        page, POISE_LINE, "What a nudge does at %s, a %s, with the %s:",
        poise_state_words(page, rest->state, page->model->state_count),
        rest->kind < POISE_DEGENERATE ? poise_kind_name(rest->kind)
                                      : POISE_WORDS(page, "%s rest", poise_kind_name(rest->kind)),
        rest->leading_only ? (page->model->kind->domain ? "leading multipliers, which are not all"
                                                        : "leading eigenvalues, which are not all")
        : page->calendar.period > 0    ? "multipliers of a period"
        : page->model->kind->domain    ? "multipliers of a frame"
        : poise_has_delay(page->model) ? "leading roots"
                                       : "eigenvalues");
    for (int k = 0, said = 0; k < rest->eigenvalue_count; k++) {
        const poise_eigenvalue *v = &rest->eigenvalues[k];
        if (said == MOST_MODES && k < rest->eigenvalue_count - 2) {
            poise_say(page, POISE_ITEM, "(%d more)", rest->eigenvalue_count - 2 - k);
            k = rest->eigenvalue_count - 3;
            said++;
        } else if (v->im >= 0) {
            say_mode(page, *v);
            said++;
        }
    }
    page->in_details = false;
}

const char *poise_rest_words(const poise_equilibrium *rest)
{
    const bool swings = rest->kind == POISE_FOCUS;
    switch (rest->stability) {
    case POISE_STABLE:
        return rest->kind == POISE_PINNED    ? "stable, held against a clamp"
               : rest->kind == POISE_SLIDING ? "stable, held on a threshold"
               : swings                      ? "stable; after a nudge it swings back"
                                             : "stable; after a nudge it comes back";
    case POISE_UNSTABLE:
        return swings ? "unstable; a nudge starts a growing swing"
                      : "unstable; a nudge sends it away";
    case POISE_NEUTRAL: return "neutral; a nudge neither grows nor dies";
    default: return "undecided";
    }
}

void poise_say_totals(poise_page *page, poise_total *const *totals, int count)
{
    enum { LONGEST = 120 };
    for (int k = 0; k < count && k < MOST_NAMED; k++) {
        const char *text = totals[k]->text,
                   *cut = strlen(text) > LONGEST ? strstr(text + LONGEST / 2, " + ") : NULL;
        poise_say(page, POISE_LINE, "%.*s%s stays %s.", cut ? (int)(cut - text) : LONGEST, text,
                  cut ? " + ..." : "", poise_rounded(totals[k]->value, 6).text);
    }
    if (count > MOST_NAMED)
        poise_say(page, POISE_LINE, "%d more totals are conserved.", count - MOST_NAMED);
}

void poise_say_jitter(poise_page *page, const poise_jitter *jitter)
{
    if (!jitter)
        return;
    poise_say(
        page, POISE_LINE,
        "The shipped loop never quite stops. It jitters by %s; set any sleep threshold above that.",
        poise_state_words(page, jitter->swing, page->model->state_count));
    if (jitter->sunk_state >= 0)
        poise_say(page, POISE_LINE,
                  "%s sinks up to %s past its boundary before a frame catches it.",
                  poise_state_name(page->model, jitter->sunk_state), POISE_NUM(jitter->sinking));
}

void poise_say_warnings(poise_page *page, const char *const *warnings, int count)
{
    poise_gap(page);
    if (count)
        poise_say(page, POISE_LINE, "Watch out:");
    for (int k = 0; k < count; k++)
        poise_say(page, POISE_ITEM, "%s", warnings[k]);
    poise_gap(page);
}

void poise_say_skipped(poise_page *page, const char *const *skipped, int count)
{
    if (count)
        poise_say(page, POISE_LINE, "Left undone:");
    for (int k = 0; k < count; k++)
        poise_say(page, POISE_ITEM, "%s", skipped[k]);
    poise_gap(page);
}

void poise_json_rest(poise_page *page, const poise_equilibrium *rest)
{
    poise_json_string(page, "stability", poise_stability_name(rest->stability));
    poise_json_string(page, "kind", poise_kind_name(rest->kind));
    poise_json_complex(page, "eigenvalues", rest->eigenvalues, rest->eigenvalue_count);
    poise_json_open(page, "eigenvalue_errors", "[[");
    for (int k = 0; k < rest->eigenvalue_count; k++)
        poise_json_number(page, NULL, poise_round_toward(rest->eigenvalues[k].error, 2, 0));
    poise_json_close(page, ']');
    poise_json_bool(page, "leading_only", rest->leading_only);
    poise_json_number(page, "state_error", poise_round_toward(rest->residual, 2, 0));
    poise_json_string(page, "caps", rest->caps);
    poise_json_string(page, "note", rest->note);
}

void poise_json_totals(poise_page *page, poise_total *const *totals, int count)
{
    poise_json_open(page, "conserved", "[");
    for (int k = 0; k < count; k++) {
        poise_json_open(page, NULL, "{{");
        poise_json_string(page, "sum", totals[k]->text);
        poise_json_number(page, "value", totals[k]->value);
        poise_json_state(page, "weights", totals[k]->weights, page->model->state_count);
        poise_json_close(page, '}');
    }
    poise_json_close(page, ']');
}

void poise_json_jitter(poise_page *page, const poise_jitter *jitter)
{
    if (jitter) {
        poise_json_state(page, "jitter", jitter->swing, page->model->state_count);
        poise_json_number(page, "sinking", jitter->sinking);
    }
}

void poise_json_values(poise_page *page, const char *key, const poise_value *values, int count)
{
    poise_json_open(page, key, "{");
    for (int k = 0; k < count; k++)
        poise_json_number(page, values[k].name, values[k].value);
    poise_json_close(page, '}');
}

void poise_json_goals(poise_page *page, poise_goal *const *goals, int count)
{
    poise_json_open(page, "requirements", "[");
    for (int k = 0; k < count; k++) {
        poise_json_open(page, NULL, "{{");
        poise_json_string(page, "require", goals[k]->text);
        poise_json_number(page, "line", goals[k]->line);
        poise_json_bool(page, "met", goals[k]->verdict == POISE_PASS);
        poise_json_string(page, "measured", goals[k]->measured);
        poise_json_number(page, "value", goals[k]->left);
        poise_json_number(page, "ideal", goals[k]->ideal);
        if (goals[k]->frames)
            poise_json_string(page, "frames", goals[k]->frames);
        if (page->model->dice) {
            poise_json_number(page, "low", goals[k]->low);
            poise_json_number(page, "high", goals[k]->high);
            poise_json_bool(page, "exact", goals[k]->exact);
            poise_json_number(page, "run", goals[k]->run < 0 ? NAN : (double)goals[k]->run);
        }
        poise_json_close(page, '}');
    }
    poise_json_close(page, ']');
}

void poise_json_rulings(poise_page *page, const poise_ruling *rulings)
{
    poise_json_open(page, "rulings", "{{");
    for (poise_aspect aspect = 0; aspect < POISE_ASPECTS; aspect++)
        poise_json_string(page, poise_aspect_name(aspect),
                          poise_standing_name(rulings[aspect].standing));
    poise_json_close(page, '}');
    poise_json_open(page, "causes", "{{");
    for (poise_aspect aspect = 0; aspect < POISE_ASPECTS; aspect++)
        if (rulings[aspect].cause)
            poise_json_string(page, poise_aspect_name(aspect),
                              poise_cause_name(rulings[aspect].cause));
    poise_json_close(page, '}');
}

void poise_json_remedies(poise_page *page, poise_remedy *const *remedies, int count)
{
    poise_json_open(page, "remedies", "[");
    for (int k = 0; k < count; k++) {
        const poise_remedy *remedy = remedies[k];
        poise_json_open(page, NULL, "{{");
        poise_json_string(page, "text", remedy->text);
        if (remedy->substeps)
            poise_json_number(page, "substeps", remedy->substeps);
        if (remedy->method)
            poise_json_string(page, "method", poise_method_name(remedy->method));
        if (remedy->param) {
            poise_json_string(page, "param", remedy->param);
            poise_json_number(page, "value", remedy->value);
        }
        if (remedy->apart_count)
            poise_json_strings(page, "no_collide", remedy->apart, remedy->apart_count);
        if (remedy->cost > 0)
            poise_json_number(page, "cost", remedy->cost);
        poise_json_close(page, '}');
    }
    poise_json_close(page, ']');
}

void poise_json_step(poise_page *p, const poise_step_check *step)
{
    poise_json_open(p, "step", "{");
    poise_json_string(p, "method", poise_method_name(step->method));
    poise_json_number(p, "dt", step->dt);
    poise_json_settled(p, "step", "limit", step->limit);
    if (step->verdict == POISE_NO_VERDICT)
        poise_json_undecided(p, "step.stable");
    else
        poise_json_bool(p, "stable", step->verdict == POISE_PASS);
    poise_json_jitter(p, step->jitter);
    poise_json_string(p, "reason", step->reason);
    if (step->pattern) {
        poise_json_open(p, "pattern", "[[");
        for (int k = 0; k < step->pattern_count; k++)
            poise_json_number(p, NULL, step->pattern[k]);
        poise_json_close(p, ']');
        poise_json_number(p, "pattern_growth", step->pattern_growth);
    } else {
        poise_json_string(p, "pattern", NULL);
    }
    poise_json_close(p, '}');
}
