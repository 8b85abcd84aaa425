// A run of the engine's steps. Motion is read from changes of pose, since some engines give speeds
// to bodies that stand still.
#include "analysis/rig/play.h"
#include "base/random.h"

/// In seconds, and metres a second.
static const double KICK_AT = 5, WATCHED = 4, KICK = 0.05;
/// The rig may end with this many times the energy of the kick.
static const double SLACK = 3;
/// It has flown apart with this many times the energy that it was ever given, and enough more to
/// cross its own reach twice a second.
static const double MADE_ENERGY = 10, WILD = 2;
/// Drops under this many metres are none.
static const double NO_DROP = 1e-6;

void poise_set_states(poise_world *w, const poise_bone_state *states)
{
    memcpy(w->states, states, w->skeleton->count * sizeof *states);
}

void poise_add_strain(const poise_skeleton *s, const poise_twist *motion, double *shares)
{
    for (int i = 0; i < s->count; i++) {
        const poise_bone_spec *bone = &s->bones[i];
        const poise_twist held =
            bone->parent == POISE_WORLD ? (poise_twist){0} : motion[bone->parent];
        const poise_vec from =
            bone->parent == POISE_WORLD ? bone->centre : s->bones[bone->parent].centre;
        const poise_twist own = {
            vec_sub(motion[i].move,
                    vec_add(held.move, vec_cross(held.turn, vec_sub(bone->centre, from)))),
            vec_sub(motion[i].turn, held.turn)};
        shares[i] +=
            bone->turning == POISE_LOOSE ? 0 : poise_twist_product(bone, POISE_NO_TURN, own, own);
    }
}

/// The tip of the limb with the most joints.
static int deepest_bone(const poise_skeleton *s)
{
    int deepest = 0;
    for (int i = 0, most = 0; i < s->count; i++) {
        int depth = 0;
        for (int at = i; at != POISE_WORLD; at = s->bones[at].parent)
            depth++;
        deepest = depth > most ? i : deepest;
        most = depth > most ? depth : most;
    }
    return deepest;
}

/// The way that it swings about the nearest joint that turns.
static poise_vec kick_direction(const poise_world *w, int tip)
{
    const poise_bone_spec *bones = w->skeleton->bones, *joint = &bones[tip];
    while (!joint->turning && joint->parent != POISE_WORLD)
        joint = &bones[joint->parent];
    const poise_vec arm = vec_sub(bones[tip].centre, joint->anchor),
                    axis = turn_vec(w->tick.solver == POISE_BOX2D ? w->plane : joint->frame,
                                    vec_axis(0)),
                    swing = vec_cross(axis, arm);
    poise_vec best =
        vec_length(swing) > 0 ? vec_unit(swing) : turn_vec(turn_x_to(axis), vec_axis(1));
    return vec_times(best, best.x < 0 ? -1 : 1);
}

/// What exact joints would still have of the energy that the fall releases.
static double energy_left(const poise_skeleton *s, const poise_ideal *ideal)
{
    const double margin = 10, most = 2;
    double decay = ideal->decay;
    // Some engines drop a damper that has no spring.
    for (int i = 0; i < s->count; i++)
        decay = s->bones[i].turning > 0 && *s->bones[i].stiffness == 0 ? 0 : decay;
    return ideal->release * fmin(most, margin * exp(-2 * decay * (POISE_PLAY_TIME - WATCHED)));
}

static double sag_of(const poise_skeleton *s, const double *drops, const poise_pose *ideal)
{
    double most = 0, most_ideal = 0;
    for (int i = 0; i < s->count && ideal; i++) {
        most = fmax(most, drops[i]);
        most_ideal = fmax(most_ideal, poise_drop_of(s, i, ideal[i].place));
    }
    return !ideal ? NAN : most_ideal > NO_DROP ? most / most_ideal : most > NO_DROP ? INFINITY : 1;
}

static int64_t ticks_in(const poise_world *w, double time)
{
    return lround(fmax(time / w->tick.dt, 1));
}

/// Steps once. Returns the kinetic energy that is seen, and leaves each bone's `motion`.
static double watch_tick(poise_world *w, poise_pose *before, poise_twist *motion)
{
    double energy = 0;
    for (int i = 0; i < w->skeleton->count; i++)
        before[i] = w->states[i].pose;
    poise_keep_alive();
    poise_world_step(w);
    for (int i = 0; i < w->skeleton->count; i++) {
        motion[i] = poise_twist_between(before[i], w->states[i].pose);
        energy += poise_twist_product(&w->skeleton->bones[i], before[i].turn, motion[i], motion[i]);
    }
    return energy / (2 * w->tick.dt * w->tick.dt);
}

poise_trial poise_drop_rig(poise_pool *pool, poise_world *w, const poise_ideal *ideal)
{
    POISE_SCRATCH(scratch);
    const poise_skeleton *s = w->skeleton;
    const int tip = deepest_bone(s);
    const int64_t ticks = ticks_in(w, POISE_PLAY_TIME), watched = ticks_in(w, WATCHED);
    const double kick = s->bones[tip].mass * KICK * KICK / 2, reach = poise_reach_of(s);
    poise_trial out = {POISE_HOLDS, NAN, NAN, .drops = poise_vector(pool, s->count),
                       poise_vector(pool, s->count)};
    poise_pose *before = POISE_NEW(scratch, poise_pose, s->count);
    poise_twist *motion = POISE_NEW(scratch, poise_twist, s->count);
    double fallen = 0, wild = 0, late = 0;
    for (int i = 0; i < s->count; i++)
        wild += s->bones[i].mass * pow(WILD * reach, 2) / 2;
    for (int64_t k = 0; k < ticks && !out.conduct; k++) {
        if (k == ticks_in(w, KICK_AT))
            w->states[tip].velocity =
                vec_step(w->states[tip].velocity, kick_direction(w, tip), KICK);
        const double energy = watch_tick(w, before, motion);
        const bool counts = k >= ticks - watched;
        double work = 0;
        for (int i = 0; i < s->count; i++) {
            const double drop = poise_drop_of(s, i, w->states[i].pose.place);
            work += s->bones[i].mass * vec_length(s->gravity) * fmin(drop, MADE_ENERGY * reach);
            out.drops[i] += counts ? drop / (double)watched : 0;
            out.stretch += counts ? poise_joint_gap(w, i) / (double)watched : 0;
        }
        fallen = fmax(fallen, work);
        late = counts ? fmax(late, energy) : 0;
        if (!(energy < MADE_ENERGY * (ideal->release + fallen + kick) + wild)) {
            out.conduct = POISE_FLIES_APART;
            out.failed_at = (double)(k + 1) * w->tick.dt;
        }
        if ((counts || out.conduct) && isfinite(energy))
            poise_add_strain(s, motion, out.shares);
    }
    out.quiet = !out.conduct && late < SLACK * kick;
    if (!out.conduct && late > SLACK * kick + energy_left(s, ideal))
        out.conduct = POISE_SHAKES;
    out.end = POISE_CLONE(pool, w->states, s->count);
    out.sag = sag_of(s, out.drops, ideal->rest);
    for (int i = 0; i < s->count && out.conduct == POISE_FLIES_APART; i++)
        out.drops[i] = out.stretch = out.sag = NAN;
    return out;
}

void poise_jostle_rig(poise_world *w, const poise_ideal *ideal, poise_trial *trial)
{
    POISE_SCRATCH(scratch);
    const poise_skeleton *s = w->skeleton;
    const int64_t ticks = ticks_in(w, POISE_PLAY_TIME);
    const poise_vec normal =
        w->tick.solver == POISE_BOX2D ? turn_vec(w->plane, vec_axis(0)) : (poise_vec){0};
    poise_pose *before = POISE_NEW(scratch, poise_pose, s->count);
    poise_twist *motion = POISE_NEW(scratch, poise_twist, s->count);
    double allowed = energy_left(s, ideal);
    uint64_t seed = 1;
    poise_set_states(w, trial->end);
    for (int i = 0; i < s->count; i++) {
        const double parts[] = {poise_normal(&seed), poise_normal(&seed), poise_normal(&seed)};
        const poise_vec way = vec_step(vec_of(parts), normal, -vec_dot(normal, vec_of(parts)));
        w->states[i].velocity = vec_step(w->states[i].velocity, vec_unit(way), KICK);
        allowed += SLACK * s->bones[i].mass * KICK * KICK / 2;
    }
    for (int64_t k = 0; k < ticks && !trial->conduct; k++) {
        const double energy = watch_tick(w, before, motion);
        if (!isfinite(energy) || (k >= ticks - ticks_in(w, WATCHED) && energy > allowed))
            trial->conduct = POISE_BUILDS_UP;
    }
    memset(trial->shares, 0, s->count * sizeof *trial->shares);
    poise_add_strain(s, motion, trial->shares);
}
