#include "analysis/measure/ruling.h"
#include "report/plots/plot.h"

#include <stdlib.h>

static const char **joint_names(poise_page *p, const poise_rig_result *r)
{
    const char **names = POISE_NEW(p->pool, const char *, r->joint_count);
    for (int j = 0; j < r->joint_count; j++)
        names[j] = r->joints[j]->name;
    return names;
}

static int by_blame(const void *a, const void *b)
{
    const poise_joint *x = *(poise_joint *const *)a, *y = *(poise_joint *const *)b;
    if (x->limit == y->limit && x->share != y->share && isinf(x->limit))
        return (x->share < y->share) - (x->share > y->share);
    double first = fmin(x->limit, DBL_MAX), second = fmin(y->limit, DBL_MAX);
    return first != second ? (first > second) - (first < second) : strcmp(x->name, y->name);
}

/// Those that move, tightest first.
static poise_joint **sorted_joints(poise_page *p, const poise_rig_result *r, int *count)
{
    poise_joint **joints = POISE_NEW(p->pool, poise_joint *, r->joint_count);
    *count = 0;
    for (int j = 0; j < r->joint_count; j++)
        if (!isnan(r->joints[j]->limit))
            joints[(*count)++] = r->joints[j];
    qsort(joints, *count, sizeof(poise_joint *), by_blame);
    return joints;
}

static const char *figure(poise_page *p, double value, double direction)
{
    return isnan(value) ? "-"
           : isinf(value)
               ? "any"
               : POISE_WORDS(p, "%s",
                             poise_rounded(poise_round_toward(value, 3, direction), 3).text);
}

static void say_joints(poise_page *p, const poise_rig_result *r)
{
    int count;
    poise_joint **joints = sorted_joints(p, r, &count);
    poise_say(
        p, POISE_HEADER_ROW,
        "joint\tshare\tHz\tratio\tfelt Hz\tfelt ratio\tstiffness\tsafe up to\tdamping\tsafe at");
    for (int j = 0; j < count; j++) {
        const poise_joint *joint = joints[j];
        poise_say(p, POISE_ROW, "%s\t%s\t%s\t%s\t%s%s\t%s\t%s\t%s\t%s\t%s", joint->name,
                  joint->share > 0 ? POISE_WORDS(p, "%.0f%%", 100 * joint->share) : "-",
                  figure(p, joint->frequency, 0), figure(p, joint->damping_ratio, 0),
                  figure(p, joint->felt_frequency, 0), joint->capped ? " (capped)" : "",
                  figure(p, joint->felt_ratio, 0), figure(p, joint->stiffness, 0),
                  figure(p, joint->safe_stiffness, -1), figure(p, joint->damping, 0),
                  figure(p, joint->safe_damping, joint->safe_damping == joint->damping ? 0 : -1));
    }
    poise_gap(p);
}

/// One that has an amount for each of many joints gets a line for each.
static void say_remedy(poise_page *p, const char *text)
{
    const char *list = strstr(text, ": "), *next = list ? strstr(list, ", ") : NULL;
    const bool several = next && strstr(next + 1, ", ");
    poise_say(p, POISE_ITEM, "%.*s", several ? (int)(list + 1 - text) : (int)strlen(text), text);
    for (; several && list; list = next) {
        next = strstr(list + 2, ", ");
        poise_say(p, POISE_ITEM, "  %.*s", next ? (int)(next - list - 2) : (int)strlen(list + 2),
                  list + 2);
    }
}

static void say_findings(poise_page *p, const poise_rig_result *r)
{
    poise_text *blamed = poise_text_new(p->pool);
    bool capped = false, springs = false;
    for (int j = 0; j < r->joint_count; j++) {
        if (r->joints[j]->share >= 0.1 || (j == r->culprit && r->joints[j]->share > 0))
            poise_putf(blamed, "%s%s (%.0f%%)", blamed->length ? ", " : ", set by ",
                       r->joints[j]->name, 100 * r->joints[j]->share);
        capped |= r->joints[j]->capped;
        springs |= r->joints[j]->stiffness > 0;
    }
    if (r->reason)
        poise_say(p, POISE_LINE, "It is undecided because %s.", r->reason);
    if (r->limit > 0 && isfinite(r->limit))
        poise_say(p, POISE_LINE, "The step is %s, and at rest it is stable below %s%s.",
                  poise_time_words(p, r->dt), poise_limit_words(p, r->limit), blamed->data);
    if (r->pose_count)
        poise_say(p, POISE_LINE, "In the worst of %d poses the limit is %s%s.", r->pose_count,
                  poise_limit_words(p, r->worst_pose_limit),
                  r->dt < r->limit && r->dt >= r->worst_pose_limit ? ", so that pose is NOT safe"
                                                                   : "");
    if (!isnan(r->kick))
        poise_say(
            p, POISE_LINE,
            "A kick of %s rad is survived at %s; that figure is rough, and moves with --seed.",
            POISE_NUM(r->kick), poise_limit_words(p, r->kick_limit));
    if (r->pose_count && isfinite(r->stiffness_scale[r->method - POISE_EULER]))
        poise_say(p, POISE_LINE,
                  r->stiffness_scale[r->method - POISE_EULER] > 0
                      ? "Every stiffness may be at most %s times what it is."
                      : "The dampers alone are too strong for this step.%.0s",
                  figure(p, r->stiffness_scale[r->method - POISE_EULER], -1));
    if (capped)
        poise_say(p, POISE_LINE,
                  "The engine silently caps the gains of the joints marked below: none gets "
                  "stiffer than %s Hz.",
                  figure(p, 1 / (8 * M_PI * r->dt), 0));
    if (r->topples)
        poise_say(p, POISE_LINE,
                  "Gravity beats the springs at this pose, so the rig topples from it whatever the "
                  "step.");
    if (!springs)
        poise_say(p, POISE_LINE, "No joint has any stiffness; --stiffness gives some.");
    poise_gap(p);
    if (r->remedy_count)
        poise_say(p, POISE_LINE, "Any one of these mends it at rest:");
    for (int k = 0; k < r->remedy_count; k++)
        say_remedy(p, r->remedies[k]->text);
    poise_gap(p);
}

static void say_played_joints(poise_page *p, const poise_rig_result *r)
{
    int count;
    poise_joint **joints = sorted_joints(p, r, &count);
    poise_say(p, POISE_HEADER_ROW,
              "joint\tshare\tHz\tratio\tfelt Hz\tfelt ratio\tstiffness\tdamping");
    for (int j = 0; j < count && j < POISE_MOST_RIG_ROWS; j++) {
        const poise_joint *joint = joints[j];
        poise_say(p, POISE_ROW, "%s\t%s\t%s\t%s\t%s%s\t%s\t%s\t%s", joint->name,
                  joint->share >= 0.005 ? POISE_WORDS(p, "%.0f%%", 100 * joint->share) : "-",
                  figure(p, joint->frequency, 0), figure(p, joint->damping_ratio, 0),
                  figure(p, joint->felt_frequency, 0), joint->capped ? " (capped)" : "",
                  figure(p, joint->felt_ratio, 0), figure(p, joint->stiffness, 0),
                  figure(p, joint->damping, 0));
    }
    poise_gap(p);
    if (count > POISE_MOST_RIG_ROWS)
        poise_say(p, POISE_LINE, "The other joints and bones are in --json.");
}

static void text_of_rule(poise_page *p, const poise_rig_result *r)
{
    static const char *const verdicts[] = {"PASS  %s is stable as shipped (%s).",
                                           "FAIL  %s explodes as shipped (%s).",
                                           "UNDECIDED  %s may or may not hold as shipped (%s)."};
    const char *how = r->engine ? POISE_WORDS(p, "%s at %s Hz, %d substep%s", r->engine,
                                              POISE_NUM(1 / (r->dt * r->substeps)), r->substeps,
                                              r->substeps > 1 ? "s" : "")
                                : poise_step_words(p, r->method, r->dt);
    poise_say(p, POISE_HEADLINE, verdicts[r->verdict], r->name ? r->name : p->name, how);
    poise_say_rig_warnings(p, r);
    say_findings(p, r);
    poise_say_limits(p, r->limits, r->limit_count,
                     r->engine && !r->pose_count ? POISE_NO_METHOD : r->method, r->dt,
                     joint_names(p, r));
    say_joints(p, r);
}

static void text(poise_page *p, const void *result)
{
    const poise_rig_result *r = result;
    const bool leads = poise_trials_lead(r);
    bool springs = false;
    for (int j = 0; j < r->joint_count; j++)
        springs |= r->joints[j]->stiffness > 0;
    if (!leads)
        (r->play ? poise_say_play : text_of_rule)(p, r);
    if (r->trials)
        poise_say_trials(p, r);
    if (leads && r->rulings[POISE_ASPECT_STEP].standing == POISE_MISSED)
        poise_say(p, POISE_LINE, "Its step is unstable too, even in free fall.");
    if (r->play && (!leads || springs))
        say_played_joints(p, r);
    else if (leads && springs && r->rulings[POISE_ASPECT_STEP].standing)
        poise_say(p, POISE_LINE, "With exact joints and %s, its springs are stable %s%s.",
                  poise_method_name(r->method),
                  isfinite(r->limit) && r->limit > 0 ? "below " : "at ",
                  poise_limit_words(p, r->limit));
    poise_text *parts = poise_text_new(p->pool);
    for (int k = 0; k < r->left_out_count; k++) {
        poise_put_separator(parts, k, r->left_out_count);
        poise_put(parts, r->left_out[k]);
    }
    poise_say(p, POISE_LINE, "Degrees of freedom: %d. Left out: %s.", r->freedoms,
              parts->length ? parts->data : "nothing");
    if (leads && r->trials && (r->trials->is_guide || !r->evidence || *r->evidence == 'm'))
        return;
    if (r->play)
        poise_say(
            p, POISE_LINE,
            *r->evidence == 'm'
                ? "This model of %s was checked against runs of the real engine."
                : "%s is taken to be the engine that it is built on; its own build was not run.",
            r->engine);
    else if (r->evidence)
        poise_say(p, POISE_LINE, "The rule of %s for one joint was %s.", r->engine,
                  *r->evidence == 'm' ? "measured in the engine"
                                      : "read from its source, and not run");
}

static void json_joint(poise_page *p, const poise_joint *j)
{
    const poise_value fields[] = {{"share", j->share},
                                  {"frequency", j->frequency},
                                  {"damping_ratio", j->damping_ratio},
                                  {"felt_frequency", j->felt_frequency},
                                  {"felt_ratio", j->felt_ratio},
                                  {"stiffness", j->stiffness},
                                  {"damping", j->damping},
                                  {"safe_stiffness", j->safe_stiffness},
                                  {"safe_damping", j->safe_damping},
                                  {"limit", j->limit}};
    poise_json_open(p, j->name, "{{");
    for (int k = 0; k < POISE_COUNT(fields); k++)
        poise_json_number(p, fields[k].name, fields[k].value);
    poise_json_bool(p, "capped", j->capped);
    poise_json_close(p, '}');
}

static void json(poise_page *p, const void *result)
{
    const poise_rig_result *r = result;
    poise_json_bool(p, "pass", r->verdict == POISE_PASS);
    poise_json_bool(p, "decided", r->verdict != POISE_NO_VERDICT);
    poise_json_rulings(p, r->rulings);
    poise_json_string(p, "reason", r->reason);
    poise_json_string(p, "engine", r->engine);
    // A program may rely on the key, so a limit that was not sought is null, with that reason.
    const bool unsought = r->play && isnan(r->limit);
    poise_json_step(
        p, &(poise_step_check){
               r->method, r->dt, unsought ? INFINITY : r->limit,
               r->play ? (r->play->conduct ? POISE_FAIL : POISE_PASS)
                       : poise_ruled(r->rulings[POISE_ASPECT_STEP]),
               r->dt >= r->limit,
               .reason =
                   unsought ? "the limit is not known; 'poise timestep' searches for it" : NULL});
    if (unsought)
        poise_json_undecided(p, "step.limit");
    poise_json_limits(p, r->limits, r->limit_count, r->dt * r->substeps, false);
    poise_json_open(p, "stiffness_scale", "{");
    for (int k = 0; k < r->limit_count; k++)
        poise_json_settled(p, "stiffness_scale", poise_method_name(r->limits[k]->method),
                           r->stiffness_scale[k]);
    poise_json_close(p, '}');
    const int bone = r->rulings[POISE_ASPECT_TRIALS].standing == POISE_MISSED
                         ? r->trials->sets[r->trials->worst].culprit
                         : -1;
    poise_json_number(p, "stiffness_ratio", r->stiffness_ratio);
    poise_json_string(p, "culprit",
                      bone >= 0         ? r->bones[bone]->name
                      : r->culprit >= 0 ? r->joints[r->culprit]->name
                                        : NULL);
    poise_json_bool(p, "topples", r->topples);
    if (r->pose_count)
        poise_json_number(p, "worst_pose_limit", r->worst_pose_limit);
    if (!isnan(r->kick))
        poise_json_number(p, "kick_limit", r->kick_limit);
    poise_json_open(p, "joints", "{");
    for (int j = 0; j < r->joint_count; j++)
        if (!isnan(r->joints[j]->limit))
            json_joint(p, r->joints[j]);
    poise_json_close(p, '}');
    poise_json_play(p, r);
    if (r->trials)
        poise_json_trials(p, r);
    poise_json_remedies(p, r->remedies, r->remedy_count);
    poise_json_strings(p, "left_out", r->left_out, r->left_out_count);
}

static void csv(poise_page *p, const void *result)
{
    const poise_rig_result *r = result;
    poise_csv_limits(p, r->limits, r->limit_count, r->dt * r->substeps, joint_names(p, r));
}

static void plot(poise_page *p, const void *result)
{
    enum { MOST_BARS = 16 };
    const poise_rig_result *r = result;
    poise_plot_bar bars[MOST_BARS] = {
        {"whole rig", r->verdict == POISE_NO_VERDICT ? NAN : r->limit}};
    int count, shown = 1;
    poise_joint **joints = sorted_joints(p, r, &count);
    for (; shown <= count && shown < MOST_BARS; shown++)
        bars[shown] = (poise_plot_bar){joints[shown - 1]->name, joints[shown - 1]->limit};
    poise_plot_replays(p, r);
    if (r->bone_count)
        poise_plot_skeleton(p, r);
    if (r->play && r->play->map)
        poise_plot_rig_map(p, r);
    else if (!r->play && !r->trials && r->verdict != POISE_NO_VERDICT)
        poise_plot_limits(p, bars, shown, r->dt);
}

const poise_reporter poise_rig_reporter = {text, json, csv, plot, poise_rig_view};

poise_bytes *poise_report_rig(const poise_rig_result *result, const char *name, poise_output format,
                              poise_error *error)
{
    return poise_report(&poise_rig_reporter, NULL, result, name, format, error);
}
