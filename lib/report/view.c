// What the live page shows of a check. A change is a word of the command line, as a key and a value
// to join, so the page needs to know nothing of what it changes.
#include "report/page.h"

#include "base/names.h"
#include "base/unicode.h"
#include "engine/engine.h"
#include "poise/live.h"

#include <stdlib.h>

enum { MOST_SLIDERS = 40, MOST_FOUND = 30, MOST_NAMES = 2000 };

static void open_knob(poise_page *p, const char *key, const char *label)
{
    poise_json_open(p, NULL, "{{");
    poise_json_string(p, "key", key);
    poise_json_string(p, "label", label);
}

/// `axis` is its name in a survey, or NULL.
static void slider(poise_page *p, const char *key, const char *axis, poise_amount q)
{
    open_knob(p, key, q.name);
    poise_json_string(p, "axis", axis);
    poise_json_number(p, "value", q.value);
    poise_json_number(p, "low", q.low);
    poise_json_number(p, "high", q.high);
    poise_json_bool(p, "whole", q.whole);
    poise_json_close(p, '}');
}

static void choice(poise_page *p, const char *key, const char *label, const char *chosen,
                   const char *const *all, int count)
{
    open_knob(p, key, label);
    poise_json_string(p, "chosen", chosen ? chosen : "");
    poise_json_strings(p, "choices", all, count);
    poise_json_close(p, '}');
}

static void param_slider(poise_page *p, const poise_variable *param)
{
    poise_amount q = param->shipped;
    const size_t stem = strcspn(q.name, "[") + 1;
    // A column of whole numbers may well hold counts or indices.
    bool whole = param->is_cell && q.name[stem - 1] && !isfinite(q.high - q.low);
    for (int i = 0; i < p->model->param_count && whole; i++) {
        const poise_amount *other = &p->model->params[i].shipped;
        whole = strncmp(other->name, q.name, stem) != 0 || other->value == floor(other->value);
    }
    q.whole |= whole;
    slider(p, POISE_WORDS(p, "--set=%s=", q.name), q.name, q);
}

static void change(poise_page *p, const char *key, double value)
{
    poise_json_string(p, key, poise_exact(value).text);
}

/// `times` holds the factors that a rig's stiffness and damping already have.
static void remedy_changes(poise_page *p, const poise_remedy *r, double frame, const double *times)
{
    if (r->substeps && (!p->model || poise_is_seconds(p->model->time_unit)))
        change(p, "--dt=1/", poise_round_toward(r->substeps / frame, 12, 0));
    else if (r->substeps)
        change(p, "--dt=", frame / r->substeps);
    if (r->method)
        poise_json_string(p, "--method=", poise_method_name(r->method));
    for (int k = 0; k < r->gain_count; k++) {
        change(p, POISE_WORDS(p, "--stiffness=%s=", r->stiffness[k].name),
               r->stiffness[k].value / times[0]);
        change(p, POISE_WORDS(p, "--damping=%s=", r->damping[k].name),
               r->damping[k].value / times[1]);
    }
    for (int k = 0; k < r->apart_count; k++)
        poise_json_string(p, POISE_WORDS(p, "--no-collide=%s", r->apart[k]), "");
    if (!r->param)
        return;
    if (p->model) {
        change(p, POISE_WORDS(p, "--set=%s=", r->param), r->value);
    } else if (strcmp(r->param, "stiffness_factor") == 0) {
        change(p, "--stiffness-times=", times[0] * r->value);
        change(p, "--damping-times=", times[1] * sqrt(r->value));
    } else if (strcmp(r->param, "stabilise") == 0) {
        poise_json_string(p, "--stabilise", "");
    } else {
        change(p,
               strcmp(r->param, "hz") == 0           ? "--dt=1/"
               : strcmp(r->param, "least_mass") == 0 ? "--least-mass="
                                                     : POISE_WORDS(p, "--%s=", r->param),
               r->value);
    }
}

/// One that only an edit of the file can make has no changes.
static void list_remedies(poise_page *p, poise_remedy *const *remedies, int count, double frame,
                          const double *times)
{
    poise_json_open(p, "remedies", "[");
    for (int k = 0; k < count; k++) {
        poise_json_open(p, NULL, "{{");
        poise_json_string(p, "text", remedies[k]->text);
        poise_json_open(p, "changes", "{");
        remedy_changes(p, remedies[k], frame, times);
        poise_json_close(p, '}');
        poise_json_close(p, '}');
    }
    poise_json_close(p, ']');
}

static const char *verdict_word(poise_verdict verdict)
{
    return verdict == POISE_PASS ? "pass" : verdict == POISE_FAIL ? "fail" : "undecided";
}

static void list_goals(poise_page *p, const poise_check_result *r)
{
    poise_json_open(p, "goals", "[");
    for (int k = 0; k < r->goal_count; k++) {
        const poise_goal *goal = r->goals[k];
        poise_json_open(p, NULL, "{{");
        poise_json_string(p, "text", goal->text);
        poise_json_string(p, "verdict", verdict_word(goal->verdict));
        poise_json_string(p, "measured", goal->measured);
        poise_json_string(p, "margin",
                          !isfinite(goal->margin)
                              ? ""
                              : POISE_WORDS(p, goal->margin < 0 ? "misses by %s" : "%s to spare",
                                            poise_rounded(fabs(goal->margin), 3).text));
        poise_json_close(p, '}');
    }
    poise_json_close(p, ']');
}

void poise_json_knobs(poise_page *p)
{
    const poise_model *m = p->model;
    const char *methods[POISE_METHOD_COUNT];
    int count = 0;
    poise_json_open(p, "knobs", "[");
    for (int i = 0, shown = 0; i < m->param_count && shown < MOST_SLIDERS; i++) {
        const poise_amount *q = &m->params[i].shipped;
        if (((isfinite(q->high - q->low) && q->high > q->low) ||
             (m->workbook.is_model && m->param_count <= MOST_SLIDERS)) &&
            ++shown)
            param_slider(p, &m->params[i]);
    }
    const double dt = m->kind->own_method && !m->step_where.line ? 0 : m->shipped_dt;
    if (dt > 0 && poise_is_seconds(m->time_unit))
        slider(p, "--dt=1/", "dt", (poise_amount){"frames a second", 1 / dt, 0.25 / dt, 8 / dt});
    else if (dt > 0)
        slider(p, "--dt=", "dt", (poise_amount){"step", dt, dt / 8, 4 * dt});
    for (poise_method method = POISE_EULER;
         method < POISE_METHOD_COUNT && dt > 0 && m->kind->takes_methods; method++)
        if (poise_has_positions(m) || !poise_methods[method].needs_positions)
            methods[count++] = poise_method_name(method);
    if (count)
        choice(p, "--method=", "method", poise_method_name(m->method), methods, count);
    poise_json_close(p, ']');
    poise_json_number(p, "params", m->param_count);
    poise_json_bool(p, "workbook", m->files.count && !m->files.items->text);
}

static void list_closers(poise_page *p, const poise_exploits *e)
{
    poise_json_open(p, "closers", "[");
    for (int k = 0; e && k < e->closer_count && k < POISE_MOST_CLOSERS; k++) {
        poise_json_open(p, NULL, "{{");
        poise_json_string(p, "text", poise_closer_words(p, e->closers[k]));
        poise_json_open(p, "changes", "{");
        if (e->closers[k]->param)
            change(p, POISE_WORDS(p, "--set=%s=", e->closers[k]->param), e->closers[k]->value);
        poise_json_close(p, '}');
        poise_json_close(p, '}');
    }
    poise_json_close(p, ']');
}

/// Every value that a setting has replaced, as a number, wherever the setting came from.
static void list_settings(poise_page *p)
{
    const poise_model *m = p->model;
    poise_names listed = {.pool = p->pool};
    poise_json_open(p, "settings", "{{");
    for (int k = 0; k < m->param_count + poise_shown_count(m); k++) {
        const poise_variable *v =
            k < m->param_count ? &m->params[k] : &m->states[k - m->param_count];
        const char *name = v->shipped.name;
        if (!v->is_set)
            continue;
        poise_json_number(p, name, v->shipped.value);
        poise_names_set(&listed, name, 1);
        poise_names_set(&listed, poise_other_cell_name(p->pool, name), 1);
        poise_names_set(&listed, poise_substring(p->pool, name, strcspn(name, "[")), 1);
    }
    for (int k = m->loaded.setting_count - 1; k >= 0; k--) {
        const poise_setting *s = &m->loaded.settings[k];
        const char *name = poise_tight_indices(p->pool, s->name);
        char *end;
        double value = strtod(s->value, &end);
        for (int i = 0; i < m->const_count; i++)
            if (strcmp(m->consts[i].text, name) == 0)
                value = m->graph->nodes[m->consts[i].node].value, end = "";
        if (poise_names_get(&listed, name) < 0 && !*end)
            poise_json_number(p, name, value);
        poise_names_set(&listed, name, 1);
    }
    poise_json_close(p, '}');
}

/// What a goal may be about.
static void list_subjects(poise_page *p)
{
    const poise_model *m = p->model;
    poise_json_open(p, "subjects", "[[");
    for (int k = 0; k < poise_shown_count(m) + m->let_count && k < MOST_NAMES; k++)
        poise_json_string(p, NULL,
                          k < poise_shown_count(m) ? poise_state_name(m, k)
                                                   : m->lets[k - poise_shown_count(m)].text);
    poise_json_close(p, ']');
}

void poise_check_view(poise_page *p, const void *check)
{
    const poise_check_result *r = check;
    poise_json_string(p, "verdict", verdict_word(r->verdict));
    list_goals(p, r);
    list_remedies(p, r->remedies, r->remedy_count, p->model->shipped_dt, (double[]){1, 1});
    poise_json_knobs(p);
    list_closers(p, r->exploits);
    list_settings(p);
    list_subjects(p);
    poise_json_bool(p, "dice", p->model->dice);
}

void poise_rig_view(poise_page *p, const void *rig)
{
    enum { MOST_ENGINES = 16 };
    const poise_rig_result *r = rig;
    const double frame = r->dt * r->substeps;
    const char *engines[MOST_ENGINES] = {""};
    int count = 1;
    while (count < MOST_ENGINES && (engines[count] = poise_engine_name(count - 1)))
        count++;
    poise_json_string(p, "verdict", verdict_word(r->verdict));
    poise_json_strings(p, "goals", NULL, 0);
    list_remedies(p, r->remedies, r->remedy_count, frame,
                  (double[]){r->stiffness_times, r->damping_times});
    poise_json_open(p, "knobs", "[");
    choice(p, "--engine=", "engine", r->engine, engines, count);
    slider(p, "--dt=1/", NULL,
           (poise_amount){"ticks a second", 1 / frame, 15, fmax(2000, 2 / frame), .whole = true});
    if (r->play)
        slider(p, "--iterations=", NULL,
               (poise_amount){r->method == POISE_SOFT_STEP ? "substeps" : "iterations",
                              r->play->iterations, 1, 128, .whole = true});
    slider(p, "--stiffness-times=", NULL,
           (poise_amount){"stiffness, times", r->stiffness_times, 0.01, 100});
    slider(p, "--damping-times=", NULL,
           (poise_amount){"damping, times", r->damping_times, 0.01, 100});
    poise_json_close(p, ']');
    poise_json_number(p, "params", 0);
    poise_json_string(p, "reason", r->verdict == POISE_NO_VERDICT ? r->reason : NULL);
}

/// A name is made from the labels of its row and column, so each word of a label is in it.
static bool has_words(const char *name, const char *words)
{
    POISE_SCRATCH(scratch);
    bool all = strspn(words, "_") < strlen(words);
    for (size_t length; all && *words; words += length + (words[length] == '_')) {
        length = strcspn(words, "_");
        all = strcasestr(name, poise_substring(scratch, words, length));
    }
    return all;
}

static void list_found(poise_page *p, const void *text)
{
    const poise_model *m = p->model;
    const char *words = poise_name_from(p->pool, text, true);
    poise_json_open(p, "knobs", "[");
    // The one with just that name comes first.
    for (int k = 0, found = 0; k < 2 * m->param_count && found < MOST_FOUND; k++) {
        const poise_variable *v = &m->params[k % m->param_count];
        const bool exact =
            strcmp(v->shipped.name, text) == 0 || (v->address && strcasecmp(v->address, text) == 0);
        if (k < m->param_count ? exact : !exact && has_words(v->shipped.name, words))
            param_slider(p, v), found++;
    }
    poise_json_close(p, ']');
}

poise_bytes *poise_find_params(const poise_model *model, const char *text, poise_error *error)
{
    static const poise_reporter reporter = {.json = list_found};
    return poise_report(&reporter, model, text, NULL, POISE_AS_JSON, error);
}
