// A rig in a game engine: whether it holds, and how far it gives.
#include "report/page.h"

const char *poise_length_words(poise_page *p, double metres)
{
    const double unseen = 5e-6;
    return isnan(metres) ? "-"
           : fabs(metres) >= 1
               ? POISE_WORDS(p, "%s m", poise_rounded(metres, 3).text)
               : POISE_WORDS(p, "%s mm",
                             poise_rounded(fabs(metres) < unseen ? 0 : 1000 * metres, 3).text);
}

static const poise_bone *lowest_bone(const poise_rig_result *r)
{
    const poise_bone *lowest = *r->bones;
    for (int i = 0; i < r->bone_count; i++)
        lowest = r->bones[i]->drop > lowest->drop ? r->bones[i] : lowest;
    return lowest;
}

void poise_say_rig_warnings(poise_page *p, const poise_rig_result *r)
{
    const double by_frequency = pow(r->ideal_frequency / r->felt_frequency, 2);
    if (r->soft)
        poise_say(p, POISE_LINE,
                  "Warning: it is less than half as stiff as asked. It %s %s times too soft.",
                  by_frequency > 2 ? "swings as if" : "sags as if",
                  poise_rounded(by_frequency > 2 ? by_frequency : r->sag, 2).text);
    for (int k = 0; k < r->note_count; k++)
        poise_say(p, POISE_LINE, "%s", r->notes[k]);
}

static const char *outcome_words(poise_page *p, const poise_rig_result *r)
{
    switch (r->play->conduct) {
    case POISE_FLIES_APART:
        return POISE_WORDS(p, "flies apart after %s", poise_time_words(p, r->play->failed_at));
    case POISE_SHAKES: return "is still moving after 30 s, long after exact joints would rest";
    case POISE_BUILDS_UP:
        return isnan(r->play->spectral_radius)
                   ? "builds up a shake when it is jostled"
                   : POISE_WORDS(p, "builds up a shake, which doubles every %s",
                                 poise_time_words(p, r->dt * r->substeps * M_LN2 /
                                                         log(r->play->spectral_radius)));
    case POISE_HOLDS: break;
    }
    if (r->max_stretch > 0 && r->stretch > r->max_stretch)
        return POISE_WORDS(p, "stretches by %s, past the %s allowed",
                           poise_length_words(p, r->stretch),
                           poise_length_words(p, r->max_stretch));
    if (r->max_sag > 0 && r->sag > r->max_sag)
        return isinf(r->sag)
                   ? "sinks where exact joints would not sink at all"
                   : POISE_WORDS(p, "sags %s times as far as it should, past the %s allowed",
                                 poise_rounded(r->sag, 3).text, POISE_NUM(r->max_sag));
    return r->soft ? "holds together, but is too soft" : "holds";
}

static void say_blame(poise_page *p, const poise_rig_result *r)
{
    const double worth_naming = 0.1;
    poise_text *blamed = poise_text_new(p->pool);
    for (int i = 0; i < r->bone_count; i++)
        if (r->bones[i]->share >= worth_naming)
            poise_putf(blamed, "%s%s (%.0f%%)", blamed->length ? ", " : "", r->bones[i]->name,
                       100 * r->bones[i]->share);
    if (r->play->conduct)
        poise_say(p, POISE_LINE,
                  blamed->length ? "Most of the motion is at the joints of %s."
                                 : "The motion is spread over many joints.%s",
                  blamed->data);
}

static void say_measures(poise_page *p, const poise_rig_result *r)
{
    const poise_bone *lowest = lowest_bone(r);
    const bool loaded = r->play->loaded;
    bool capped = false;
    for (int j = 0; j < r->joint_count; j++)
        capped |= r->joints[j]->capped;
    if (r->play->conduct != POISE_FLIES_APART && loaded)
        poise_say(
            p, POISE_LINE, "Its joints open by %s in all. %s sinks %s%s.",
            poise_length_words(p, r->stretch), lowest->name, poise_length_words(p, lowest->drop),
            isnan(lowest->ideal_drop) ? ""
                                      : POISE_WORDS(p, ", against %s with exact joints",
                                                    poise_length_words(p, lowest->ideal_drop)));
    else if (!loaded)
        poise_say(p, POISE_LINE, "Nothing loads it, so nothing sags. %s",
                  r->trials
                      ? "That is in free fall."
                      : "Try --gravity 9.81 on a fixed root, or --trials 32 to drop a free one.");
    if (!isnan(r->felt_frequency))
        poise_say(p, POISE_LINE, "Its slowest swing is at %s Hz, against %s Hz with exact joints.",
                  poise_rounded(r->felt_frequency, 3).text,
                  poise_rounded(r->ideal_frequency, 3).text);
    if (!isnan(r->limit))
        poise_say(
            p, POISE_LINE, "The lowest tick rate at which it holds is %s.",
            isinf(r->limit)
                ? "under 4 Hz"
                : POISE_WORDS(p, "%s Hz", poise_rounded(1 / (r->limit * r->substeps), 3).text));
    if (capped)
        poise_say(p, POISE_LINE,
                  "The engine silently caps the gains of the joints marked below: none gets "
                  "stiffer than %s Hz.",
                  poise_rounded(1 / (8 * M_PI * r->dt), 3).text);
    if (r->topples)
        poise_say(p, POISE_LINE,
                  "Gravity beats the springs at this pose, so the rig topples from it.");
}

void poise_say_rig_remedies(poise_page *p, const poise_rig_result *r)
{
    if (r->remedy_count)
        poise_say(p, POISE_LINE, "Each of these was tried, and mends it%s. The cheapest is first.",
                  r->trials && !r->trials->is_guide ? " in trials that the search did not see"
                                                    : "");
    for (int k = 0; k < r->remedy_count; k++)
        poise_say(p, POISE_ITEM, "%s%s", r->remedies[k]->text,
                  r->remedies[k]->cost > 0
                      ? POISE_WORDS(p, "; the engine took %.1f times as long", r->remedies[k]->cost)
                      : "");
    poise_gap(p);
}

void poise_say_play(poise_page *p, const poise_rig_result *r)
{
    static const char *const verdicts[] = {"PASS", "FAIL", "UNDECIDED"};
    const poise_play *play = r->play;
    poise_say(p, POISE_HEADLINE, "%s  %s %s (%s%s%s at %s Hz, %d %s%s%s).", verdicts[r->verdict],
              r->name ? r->name : p->name, outcome_words(p, r), r->engine, play->solver ? " " : "",
              play->solver ? play->solver : "", POISE_NUM(1 / (r->dt * r->substeps)),
              play->iterations, r->method == POISE_SOFT_STEP ? "substep" : "iteration",
              play->iterations > 1 ? "s" : "",
              r->substeps > 1 && r->method != POISE_SOFT_STEP
                  ? POISE_WORDS(p, ", %d substeps", r->substeps)
                  : "");
    if (r->reason)
        poise_say(p, POISE_LINE, "It is undecided because %s.", r->reason);
    poise_say_rig_warnings(p, r);
    say_blame(p, r);
    say_measures(p, r);
    poise_gap(p);
    poise_say_rig_remedies(p, r);
    if (!isnan(play->holds_below))
        poise_say(
            p, POISE_LINE,
            "Softer springs are no remedy: they would have to lose %.4g%% of their stiffness.",
            100 * (1 - play->holds_below));
    poise_gap(p);
}

void poise_json_play(poise_page *p, const poise_rig_result *r)
{
    static const char *const conducts[] = {"holds", "flies_apart", "shakes", "builds_up"};
    if (r->play) {
        poise_json_string(p, "conduct", conducts[r->play->conduct]);
        poise_json_string(p, "solver", r->play->solver);
        poise_json_number(p, "iterations", r->play->iterations);
        poise_json_number(p, "spectral_radius", r->play->spectral_radius);
    }
    poise_json_number(p, "stretch", r->stretch);
    poise_json_number(p, "sag", r->sag);
    poise_json_bool(p, "soft", r->soft);
    poise_json_open(p, "frequency", "{{");
    poise_json_number(p, "ideal", r->ideal_frequency);
    poise_json_number(p, "felt", r->felt_frequency);
    poise_json_close(p, '}');
    poise_json_open(p, "bones", "{");
    for (int i = 0; i < r->bone_count; i++) {
        poise_json_open(p, r->bones[i]->name, "{{");
        poise_json_number(p, "drop", r->bones[i]->drop);
        poise_json_number(p, "ideal_drop", r->bones[i]->ideal_drop);
        poise_json_number(p, "share", r->bones[i]->share);
        poise_json_number(p, "mass", r->bones[i]->mass);
        poise_json_string(p, "parent",
                          r->bones[i]->parent < 0 ? NULL : r->bones[r->bones[i]->parent]->name);
        poise_json_close(p, '}');
    }
    poise_json_close(p, '}');
    if (!isnan(r->free_root_limit))
        poise_json_number(p, "free_root_limit", r->free_root_limit);
    poise_json_strings(p, "notes", r->notes, r->note_count);
}
