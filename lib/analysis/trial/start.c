// How a trial starts: a seeded pose, and then a height, a blow or a pin.
#include "analysis/trial/trial.h"
#include "base/random.h"

enum { MOST_DRAWS = 60, DRAWS_AT_FULL_RANGE = 20, UPRIGHT_ONE_IN = 4 };

/// Of a joint's range; radians from upright.
static const double POSE_SHARE = 0.5, LEAN = 0.2;
/// Metres, metres a second and newton seconds.
static const double LOWEST_DROP = 0.2, HIGHEST_DROP = 1.5, STANDING = 0.01, SIDEWAYS = 2,
                    BLOW = 100, FASTEST_BLOW = 20;

static bool is_tangled(const poise_stage *st, const poise_pose *poses)
{
    for (int a = 0; a < st->count; a++)
        for (int b = 0; b < a; b++)
            if (st->overlap[a * st->count + b] < POISE_DEEP_OVERLAP &&
                poise_bodies_overlap(st, poses, a, b) >
                    POISE_DEEP_OVERLAP + fmax(st->overlap[a * st->count + b], 0))
                return true;
    return false;
}

static void draw_pose(const poise_stage *st, uint64_t seed, poise_scene_body *bodies,
                      poise_pose *poses)
{
    for (int draw = 0; draw < MOST_DRAWS && (!draw || is_tangled(st, poses)); draw++) {
        const double share = POSE_SHARE * fmin(1, (double)(MOST_DRAWS - 1 - draw) /
                                                      (MOST_DRAWS - DRAWS_AT_FULL_RANGE));
        for (int k = 1; k < st->count; k++) {
            const poise_scene_joint *j = &st->joints[k];
            const poise_pose bent = poise_pose_within(
                poise_pose_of(&j->in_parent),
                (poise_pose){.turn = poise_draw_turn(j, share, &seed, bodies[k].joint.start)});
            poses[k] = poise_pose_within(poise_pose_within(poses[bodies[k].parent], bent),
                                         poise_pose_back(poise_pose_of(&j->in_body)));
        }
    }
}

static poise_vec level_direction(uint64_t *seed)
{
    const double around = 2 * M_PI * poise_uniform(seed);
    return (poise_vec){cos(around), sin(around), 0};
}

static poise_turn draw_attitude(const poise_stage *st, bool upright, uint64_t *seed)
{
    const double any[] = {poise_normal(seed), poise_normal(seed), poise_normal(seed),
                          poise_normal(seed)};
    const poise_vec axis = level_direction(seed);
    const poise_turn lean = turn_by(vec_times(axis, LEAN * poise_uniform(seed))),
                     raised = turn_after(turn_x_to(vec_axis(2)), turn_back(turn_x_to(st->rig->up)));
    return upright
               ? turn_after(lean, turn_after(raised, st->rig->skeleton.bones[*st->bones].principal))
               : turn_unit((poise_turn){any[3], vec_of(any)});
}

static double lowest_point(const poise_stage *st, const poise_pose *poses)
{
    double lowest = INFINITY;
    for (int k = 0; k < st->count; k++) {
        lowest = fmin(lowest, poses[k].place.z);
        for (int i = 0; i < st->scene.bodies[k].shape_count; i++) {
            const poise_shape s =
                poise_shape_moved(st->shapes[st->scene.bodies[k].first_shape + i], poses[k]);
            lowest = fmin(lowest, -poise_shape_reach(&s, (poise_vec){0, 0, -1}));
        }
    }
    return lowest;
}

/// By the tip of a limb. Returns a height at which nothing can touch the floor.
static double pin(const poise_stage *st, poise_scene *scene, int number)
{
    POISE_SCRATCH(scratch);
    int *limbs = POISE_NEW(scratch, int, st->count), count = 0;
    double length = 1;
    for (int k = 0; k < st->count; k++) {
        length += 2 * (st->reach[k] + vec_length(vec_of(st->joints[k].in_body.place)) +
                       vec_length(vec_of(st->joints[k].in_parent.place)));
        limbs[count] = k;
        count += k + 1 == st->count || scene->bodies[k + 1].parent != k;
    }
    scene->pinned = limbs[count ? number % count : 0];
    for (int i = 0; i < 3; i++)
        scene->pin[i] = -st->joints[scene->pinned].in_body.place[i];
    scene->file_length = 0;
    scene->file = NULL;
    return length;
}

poise_scene poise_start_trial(poise_pool *pool, const poise_stage *st, poise_trial_kind kind,
                              int number, uint64_t seed)
{
    POISE_SCRATCH(scratch);
    poise_scene scene = st->scene;
    poise_scene_body *bodies = POISE_CLONE(pool, scene.bodies, st->count);
    poise_pose *poses = POISE_NEW(scratch, poise_pose, st->count);
    seed = poise_mix(poise_mix(seed + 1) + (uint64_t)number * POISE_TRIAL_KINDS + kind);
    poses->turn = draw_attitude(st, kind != POISE_DROP || number % UPRIGHT_ONE_IN == 0, &seed);
    draw_pose(st, poise_mix(seed), bodies, poses);
    const poise_vec way = level_direction(&seed);
    const double first = poise_uniform(&seed), second = poise_uniform(&seed),
                 height = kind == POISE_DROP  ? LOWEST_DROP + (HIGHEST_DROP - LOWEST_DROP) * first
                          : kind == POISE_HIT ? STANDING
                                              : pin(st, &scene, number),
                 lift = height - lowest_point(st, poses);
    poise_scene_body *struck = &bodies[(int)(first * st->count)];
    for (int i = 0; i < 2; i++) {
        scene.velocity[i] = (kind == POISE_DROP) * SIDEWAYS * second * vec_at(way, i);
        struck->impulse[i] =
            (kind == POISE_HIT) * fmin(BLOW, FASTEST_BLOW * struck->mass) * vec_at(way, i);
    }
    for (int k = 0; k < st->count; k++) {
        poses[k].place.z += lift;
        bodies[k].start = poise_placement_of(poses[k]);
    }
    scene.bodies = bodies;
    return scene;
}
