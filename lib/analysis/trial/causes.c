// What is amiss in a rig as it is built, before any engine runs.
#include "analysis/trial/trial.h"

enum { MOST_OF_A_KIND = 3 };

/// Radians; and the ratio of two masses on one joint at which an iterative solver falls behind.
static const double SLIGHT_ANGLE = M_PI / 180, LOPSIDED = 30;

static const poise_bone_spec *bone_of(const poise_stage *st, int body)
{
    return &st->rig->skeleton.bones[st->bones[body]];
}

/// The place of the largest value above `least`, which is then struck out; or -1.
static int take_largest(double *values, int count, double least)
{
    int best = -1;
    for (int k = 0; k < count; k++)
        best = values[k] > (best < 0 ? least : values[best]) ? k : best;
    if (best >= 0)
        values[best] = NAN;
    return best;
}

const char **poise_overlapping_pairs(poise_pool *pool, const poise_stage *st, int *count)
{
    const int n = st->count;
    double *depths = POISE_CLONE(pool, st->overlap, (size_t)n * n);
    const char **pairs = NULL;
    *count = 0;
    for (int k; (k = take_largest(depths, n * n, POISE_DEEP_OVERLAP)) >= 0;)
        POISE_PUSH(pool, pairs, *count,
                   poise_format(pool, "%s,%s", bone_of(st, k % n)->name, bone_of(st, k / n)->name));
    return pairs;
}

#define CAUSE(...) POISE_PUSH(pool, out->causes, out->cause_count, poise_format(pool, __VA_ARGS__))

void poise_find_causes(poise_pool *pool, const poise_stage *st, poise_trials *out)
{
    POISE_SCRATCH(scratch);
    const int n = st->count;
    double *depths = POISE_CLONE(scratch, st->overlap, (size_t)n * n),
           *angles = poise_vector(scratch, n), *ratios = poise_vector(scratch, n);
    for (int k = 1; k < n; k++) {
        const poise_scene_body *own = &st->scene.bodies[k];
        angles[k] = poise_past_limit(&st->joints[k], POISE_NO_TURN);
        ratios[k] =
            st->exact_joints ? 1 : exp(fabs(log(own->mass / st->scene.bodies[own->parent].mass)));
    }
    for (int said = 0, k;
         said < MOST_OF_A_KIND && (k = take_largest(depths, n * n, POISE_DEEP_OVERLAP)) >= 0;
         said++)
        CAUSE("%s and %s overlap by %.0f mm, and collide", bone_of(st, k % n)->name,
              bone_of(st, k / n)->name, 1000 * st->overlap[k]);
    for (int said = 0, k; said < MOST_OF_A_KIND && (k = take_largest(angles, n, SLIGHT_ANGLE)) >= 0;
         said++)
        CAUSE("%s starts %.0f° outside its limits, and will pop into them", bone_of(st, k)->name,
              poise_past_limit(&st->joints[k], POISE_NO_TURN) * 180 / M_PI);
    for (int said = 0, k; said < MOST_OF_A_KIND && (k = take_largest(ratios, n, LOPSIDED)) >= 0;
         said++) {
        const poise_bone_spec *own = bone_of(st, k),
                              *parent = bone_of(st, st->scene.bodies[k].parent);
        CAUSE("%s (%s kg) is joined to %s (%s kg): a mass ratio of %s", own->name,
              POISE_NUM(own->mass), parent->name, POISE_NUM(parent->mass),
              poise_rounded(fmax(own->mass / parent->mass, parent->mass / own->mass), 3).text);
    }
}
