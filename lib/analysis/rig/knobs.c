// What a search, a map or a margin may change in a rig.
#include "analysis/rig/judge.h"

poise_amount poise_rig_knob_of(const poise_court *court, poise_rig_knob knob)
{
    const poise_setup *setup = &court->setup;
    const poise_rig *rig = court->rig;
    const bool tried = poise_is_tried(court);
    const double hz = poise_round_toward(1 / (tried ? setup->settings.dt : setup->frame), 12, 0),
                 iterations = tried                ? setup->settings.iterations
                              : setup->tick.solver ? setup->tick.iterations
                                                   : 0;
    double lightest = INFINITY, heaviest = 0;
    bool springs = false;
    for (const poise_bone_spec *bone = rig->skeleton.bones;
         bone < rig->skeleton.bones + rig->skeleton.count; bone++) {
        lightest = fmin(lightest, poise_or(bone->mass, INFINITY));
        heaviest = fmax(heaviest, bone->mass);
    }
    for (int j = 0; j < rig->joint_count; j++)
        springs |= rig->joints[j].stiffness > 0;
    switch (knob) {
    case POISE_RATE:
        return (poise_amount){"hz", hz, 1, tried ? 2e4 / setup->settings.substeps : 1e6};
    case POISE_ITERATIONS:
        return (poise_amount){"iterations", iterations, 1,
                              iterations > 0 ? POISE_MOST_ITERATIONS : 1, .whole = true};
    case POISE_SUBSTEPS:
        return (poise_amount){"substeps", setup->settings.substeps, 1,
                              setup->tick.solver == POISE_BOX2D ? 1 : fmin(64, floor(2e4 / hz)),
                              .whole = true};
    case POISE_STIFFNESS:
        return (poise_amount){"stiffness_factor", 1, springs ? 1e-3 : 1, springs ? 1e3 : 1};
    default: return (poise_amount){"least_mass", lightest, lightest, heaviest};
    }
}

poise_rig_knob poise_rig_knob_named(const poise_court *court, const char *name)
{
    POISE_SCRATCH(scratch);
    poise_text *all = poise_text_new(scratch);
    for (poise_rig_knob knob = 0; knob < POISE_RIG_KNOBS; knob++) {
        const poise_amount q = poise_rig_knob_of(court, knob);
        if ((q.low < q.high || knob == POISE_MASSES) && strcmp(name, q.name) == 0)
            return knob;
        if (q.low < q.high || knob == POISE_MASSES)
            poise_putf(all, "%s%s", all->length ? ", " : "", q.name);
    }
    POISE_REFUSE("this rig has no knob '%s'; it has %s", name, all->data);
}

poise_rig_options poise_turn_knob(poise_rig_options options, poise_rig_knob knob, double value)
{
    switch (knob) {
    case POISE_RATE: options.dt = 1 / value; break;
    case POISE_ITERATIONS: options.iterations = (int)lround(value); break;
    case POISE_SUBSTEPS: options.substeps = (int)lround(value); break;
    case POISE_STIFFNESS:
        options.stiffness_times = poise_or(options.stiffness_times, 1) * value;
        options.damping_times = poise_or(options.damping_times, 1) * sqrt(value);
        break;
    default: options.least_mass = value;
    }
    return options;
}
