// A rig's trials in a real engine.
#include "report/page.h"

static const char *bone_name(const poise_rig_result *r, int bone)
{
    return bone < 0 ? NULL : r->bones[bone]->name;
}

static const char *angle_words(poise_page *p, double degrees)
{
    return POISE_WORDS(p, "%.0f°", degrees);
}

static const char *finding(poise_page *p, const poise_rig_result *r)
{
    const poise_trials *t = r->trials;
    const poise_trial_set *set = &t->sets[t->worst];
    const char *kind = poise_trial_name(t->worst),
               *bone = set->culprit < 0 ? "a bone" : bone_name(r, set->culprit);
    switch (set->ruling.cause) {
    case POISE_CAUSE_EXPLOSION:
        return set->worst.trouble
                   ? POISE_WORDS(p, "breaks the engine in %s %d", kind, set->worst.number)
                   : POISE_WORDS(p, "explodes in %.0f of %d %ss, %sat %s",
                                 set->exploded * set->count, set->count, kind,
                                 set->exploded * set->count > 1.5 ? "most often " : "", bone);
    case POISE_CAUSE_GAP:
        return POISE_WORDS(p, "stays open by %s at the joint of %s, after a %s",
                           poise_length_words(p, set->gap), bone, kind);
    case POISE_CAUSE_PAST_LIMIT:
        return POISE_WORDS(p, "bends %s past a limit in a %s, most often at %s",
                           angle_words(p, set->past_limit), kind, bone);
    case POISE_CAUSE_GOAL:
        return POISE_WORDS(p, "stretches by %s when it hangs, past the %s allowed",
                           poise_length_words(p, set->stretch),
                           poise_length_words(p, r->max_stretch));
    default:
        return POISE_WORDS(p, "holds in %d drops and %d hits", t->sets[POISE_DROP].count,
                           t->sets[POISE_HIT].count);
    }
}

static const char *engine_words(poise_page *p, const poise_trials *t)
{
    const poise_scene *scene = &t->sets[t->worst].scene;
    return POISE_WORDS(p, "%s at %s Hz%s%s%s", t->version, POISE_NUM(1 / t->dt),
                       scene->iterations ? POISE_WORDS(p, ", %d iterations", scene->iterations)
                                         : "",
                       scene->substeps > 1 ? POISE_WORDS(p, ", %d substeps", scene->substeps) : "",
                       scene->stabilised ? ", stabilised" : "");
}

const char *poise_worst_trial_words(poise_page *p, const poise_rig_result *r)
{
    const poise_trials *t = r->trials;
    const poise_trial_end *end = &t->sets[t->worst].worst;
    const char *which = POISE_WORDS(p, "%s %d", poise_trial_name(t->worst), end->number);
    if (end->trouble)
        return POISE_WORDS(p, "In %s, the engine %s", which, end->trouble);
    if (end->exploded)
        return POISE_WORDS(p, "In %s, %s flies off after %s", which,
                           end->gap_bone < 0 ? "it" : bone_name(r, end->gap_bone),
                           poise_time_words(p, end->time));
    return POISE_WORDS(p, "The worst is %s: %s%s", which,
                       end->gap_bone < 0
                           ? ""
                           : POISE_WORDS(p, "%s ends %s open, and ", bone_name(r, end->gap_bone),
                                         poise_length_words(p, end->gap)),
                       end->limit_bone < 0 ? "no joint passes a limit"
                                           : POISE_WORDS(p, "%s is held %s past a limit",
                                                         bone_name(r, end->limit_bone),
                                                         angle_words(p, end->past_limit)));
}

bool poise_trials_lead(const poise_rig_result *r)
{
    return r->trials &&
           r->rulings[POISE_ASPECT_TRIALS].standing >= r->rulings[POISE_ASPECT_STEP].standing &&
           r->rulings[POISE_ASPECT_TRIALS].standing >= r->rulings[POISE_ASPECT_GOALS].standing;
}

static void say_table(poise_page *p, const poise_trials *t)
{
    poise_gap(p);
    poise_say(p, POISE_HEADER_ROW,
              "trial\tcount\tmedian gap\tmedian past a limit\texploded\tstill awake");
    for (const poise_trial_set *set = t->sets; set < t->sets + POISE_TRIAL_KINDS; set++)
        if (set->count)
            poise_say(p, POISE_ROW, "%s%s\t%d\t%s\t%s\t%.0f\t%s", poise_trial_name(set - t->sets),
                      set->ruling.standing ? "" : " (not judged)", set->count,
                      isinf(set->gap) ? "-" : poise_length_words(p, set->gap),
                      angle_words(p, set->past_limit), set->exploded * set->count,
                      isnan(set->awake) || set == &t->sets[POISE_HANG]
                          ? "-"
                          : POISE_WORDS(p, "%.0f%%", 100 * set->awake));
    poise_say(p, POISE_ROW, "allowed\t\t%s\t%s°\t0\tany", poise_length_words(p, t->max_gap),
              POISE_NUM(t->max_past_limit));
    poise_gap(p);
}

void poise_say_trials(poise_page *p, const poise_rig_result *r)
{
    static const char *const verdicts[] = {"PASS", "FAIL", "UNDECIDED"};
    const poise_trials *t = r->trials;
    const char *name = r->name ? r->name : p->name;
    const bool leads = poise_trials_lead(r);
    if (leads && t->is_guide)
        poise_say(p, POISE_HEADLINE, "UNDECIDED  %s may or may not hold in %s.", name, r->engine);
    else if (leads)
        poise_say(p, POISE_HEADLINE, "%s  %s %s (%s).", verdicts[r->verdict], name, finding(p, r),
                  engine_words(p, t));
    if (leads && r->reason)
        poise_say(p, POISE_LINE, "%s undecided because %s.",
                  r->verdict == POISE_FAIL ? "Its step is" : "It is", r->reason);
    if (t->is_guide)
        poise_say(p, POISE_LINE, "As a guide, it %s in %s: it %s. --engine jolt gates on that.",
                  t->sets[t->worst].ruling.standing == POISE_MET ? "passes" : "FAILS",
                  engine_words(p, t), finding(p, r));
    else if (!leads)
        poise_say(p, POISE_LINE, "In %s, it %s.", engine_words(p, t), finding(p, r));
    poise_say(p, POISE_LINE, "%s.", poise_worst_trial_words(p, r));
    if (t->close)
        poise_say(p, POISE_LINE, "A median is so near its bound that another --seed may tip it.");
    if (!isnan(t->limit))
        poise_say(p, POISE_LINE,
                  "The lowest tick rate that was found to pass is %s. Trials blur that edge, so "
                  "leave a margin.",
                  isinf(t->limit) ? "under 4 Hz"
                                  : POISE_WORDS(p, "%s Hz", poise_rounded(1 / t->limit, 3).text));
    if (leads)
        poise_say_rig_warnings(p, r);
    poise_gap(p);
    if (t->cause_count)
        poise_say(p, POISE_LINE,
                  t->sets[t->worst].ruling.standing == POISE_MET ? "Worth a look:"
                                                                 : "Likely causes:");
    for (int k = 0; k < t->cause_count; k++)
        poise_say(p, POISE_ITEM, "%s", t->causes[k]);
    poise_gap(p);
    if (leads && r->verdict == POISE_FAIL && r->remedy_count)
        poise_say_rig_remedies(p, r);
    say_table(p, t);
}

static void json_numbers(poise_page *p, const char *key, const double *values, int count)
{
    poise_json_open(p, key, "[[");
    for (int k = 0; k < count; k++)
        poise_json_number(p, NULL, values[k]);
    poise_json_close(p, ']');
}

#define ARRAY(owner, field) json_numbers(p, #field, (owner)->field, POISE_COUNT((owner)->field))
#define NUMBER(owner, field) poise_json_number(p, #field, (owner)->field)

static void json_placement(poise_page *p, const char *key, const poise_placement *at)
{
    poise_json_open(p, key, "{");
    ARRAY(at, place);
    ARRAY(at, turn);
    poise_json_close(p, '}');
}

static void json_joint(poise_page *p, const poise_scene_joint *j)
{
    static const char *const limits[] = {"none", "cone", "pyramid", "euler_box", "whole_angle"};
    poise_json_open(p, "joint", "{");
    NUMBER(j, turning);
    json_placement(p, "in_parent", &j->in_parent);
    json_placement(p, "in_body", &j->in_body);
    poise_json_string(p, "limit", limits[j->limit]);
    ARRAY(j, low), ARRAY(j, high), ARRAY(j, stiffness), ARRAY(j, damping), ARRAY(j, ease);
    NUMBER(j, most_torque), NUMBER(j, friction);
    poise_json_close(p, '}');
}

static void json_body(poise_page *p, const poise_scene *scene, const poise_scene_body *body,
                      const char *name)
{
    static const char *const kinds[] = {"sphere", "capsule", "cylinder", "box", "hull"};
    poise_json_open(p, NULL, "{{");
    poise_json_string(p, "name", name);
    NUMBER(body, parent), NUMBER(body, mass), ARRAY(body, inertia), ARRAY(body, impulse);
    NUMBER(body, friction), NUMBER(body, bounce), NUMBER(body, drag), NUMBER(body, spin_drag);
    json_placement(p, "start", &body->start);
    if (body->parent >= 0)
        json_joint(p, &body->joint);
    poise_json_open(p, "shapes", "[");
    for (int k = body->first_shape; k < body->first_shape + body->shape_count; k++) {
        const poise_scene_shape *s = &scene->shapes[k];
        poise_json_open(p, NULL, "{");
        poise_json_string(p, "kind", kinds[s->kind]);
        json_placement(p, "in_body", &s->in_body);
        NUMBER(s, radius), ARRAY(s, half);
        if (s->point_count)
            json_numbers(p, "points", scene->points[s->first_point], 3 * s->point_count);
        poise_json_close(p, '}');
    }
    poise_json_close(p, ']');
    poise_json_close(p, '}');
}

static void json_worst(poise_page *p, const poise_rig_result *r, const poise_trial_set *set)
{
    const poise_trial_end *end = &set->worst;
    const poise_scene *scene = &set->scene;
    poise_json_open(p, "worst", "{");
    NUMBER(end, number), NUMBER(end, gap), NUMBER(end, past_limit), NUMBER(end, time);
    poise_json_string(p, "gap_bone", bone_name(r, end->gap_bone));
    poise_json_string(p, "limit_bone", bone_name(r, end->limit_bone));
    poise_json_bool(p, "exploded", end->exploded);
    poise_json_bool(p, "awake", end->awake);
    poise_json_string(p, "trouble", end->trouble);
    NUMBER(scene, dt), NUMBER(scene, gravity), NUMBER(scene, iterations), NUMBER(scene, substeps);
    poise_json_bool(p, "stabilised", scene->stabilised);
    ARRAY(scene, velocity), NUMBER(scene, pinned), ARRAY(scene, pin);
    poise_json_open(p, "apart", "[[");
    for (int k = 0; k < scene->pair_count; k++)
        json_numbers(p, NULL, (double[]){scene->apart[k][0], scene->apart[k][1]}, 2);
    poise_json_close(p, ']');
    poise_json_open(p, "bodies", "[");
    for (int k = 0; k < scene->body_count; k++)
        json_body(p, scene, &scene->bodies[k], bone_name(r, set->bones[k]));
    poise_json_close(p, ']');
    poise_json_close(p, '}');
}

void poise_json_trials(poise_page *p, const poise_rig_result *r)
{
    const poise_trials *t = r->trials;
    poise_json_open(p, "trials", "{");
    poise_json_string(p, "engine", t->engine);
    poise_json_string(p, "version", t->version);
    poise_json_bool(p, "guide", t->is_guide);
    poise_json_bool(p, "pass", t->sets[t->worst].ruling.standing == POISE_MET);
    poise_json_string(p, "decided_by", poise_trial_name(t->worst));
    poise_json_bool(p, "close", t->close);
    poise_json_number(p, "engine_seconds", t->seconds);
    NUMBER(t, max_gap), NUMBER(t, max_past_limit);
    poise_json_strings(p, "causes", t->causes, t->cause_count);
    for (const poise_trial_set *set = t->sets; set < t->sets + POISE_TRIAL_KINDS; set++) {
        if (!set->count)
            continue;
        poise_json_open(p, poise_trial_name(set - t->sets), "{");
        NUMBER(set, count), NUMBER(set, gap), NUMBER(set, stretch), NUMBER(set, past_limit),
            NUMBER(set, exploded), NUMBER(set, awake);
        poise_json_string(p, "culprit", bone_name(r, set->culprit));
        json_worst(p, r, set);
        poise_json_close(p, '}');
    }
    poise_json_close(p, '}');
}
