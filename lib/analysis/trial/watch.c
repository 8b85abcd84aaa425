// One trial. Every figure is read from the bodies' placements, so all engines are measured alike.
#include "analysis/trial/trial.h"

enum { MOST_SHOWN = 120 };

/// Seconds: about how often it is looked at, for how long an angle must last, and how much is
/// replayed.
static const double LOOK = 1.0 / 60, HELD = 0.25, SHOWN = 4;
/// It has exploded with a joint this many metres open, or at this many metres a second.
static const double TORN = 1, WILD_SPEED = 500;

typedef struct film {
    const poise_stage *stage;
    const poise_placement *frames;
    int count;
    double dt; ///< Of a frame.
} film;

static poise_pose pose_in(const film *f, int frame, int body)
{
    return poise_pose_of(&f->frames[(size_t)frame * f->stage->count + body]);
}

static double gap_in(const film *f, int frame, int body)
{
    const poise_scene_joint *j = &f->stage->joints[body];
    const poise_pose own = pose_in(f, frame, body),
                     parent = pose_in(f, frame, f->stage->scene.bodies[body].parent);
    if (f->stage->exact_joints)
        return frame && !(vec_length(vec_sub(own.place, pose_in(f, frame - 1, body).place)) <
                          WILD_SPEED * f->dt)
                   ? INFINITY
                   : 0;
    const double gap = vec_length(
        vec_sub(vec_add(own.place, turn_vec(own.turn, vec_of(j->in_body.place))),
                vec_add(parent.place, turn_vec(parent.turn, vec_of(j->in_parent.place)))));
    return isnan(gap) ? INFINITY : gap;
}

/// One that sleeps stays as it is.
static double past_limit_in(const film *f, int frame, int body)
{
    const poise_scene_joint *j = &f->stage->joints[body];
    frame = frame < f->count ? frame : f->count - 1;
    const poise_turn own =
                         turn_after(pose_in(f, frame, body).turn, poise_pose_of(&j->in_body).turn),
                     parent =
                         turn_after(pose_in(f, frame, f->stage->scene.bodies[body].parent).turn,
                                    poise_pose_of(&j->in_parent).turn);
    return poise_past_limit(j, turn_unit(turn_after(turn_back(parent), own)));
}

/// The largest of the least values over so many frames in a row, if it is above `best`. Every such
/// run has a frame whose number is a multiple of its length, so few others need a look.
static double held_past_limit(const film *f, int body, int run, int end, double best)
{
    POISE_SCRATCH(scratch);
    double *before = poise_vector(scratch, run);
    for (int at = 0; at < end; at += run) {
        int known = 0;
        for (double least = INFINITY;
             known < run && known <= at &&
             (least = fmin(least, past_limit_in(f, at - known, body))) > best;)
            before[known++] = least;
        double least = INFINITY;
        for (int after = 0; known && after < run && at + after < end &&
                            (least = fmin(least, past_limit_in(f, at + after, body))) > best;
             after++)
            best = run - after <= known ? fmax(best, fmin(least, before[run - after - 1])) : best;
    }
    return best;
}

/// Exact joints do not open, so an explosion is put down to the body that spun fastest just before.
static int wildest_bone(const film *f)
{
    double fastest = 0;
    int wildest = -1;
    for (int k = 0; k < f->stage->count && f->count > 2; k++) {
        const double spin = vec_length(turn_angle(turn_after(
            pose_in(f, f->count - 2, k).turn, turn_back(pose_in(f, f->count - 3, k).turn))));
        wildest = spin > fastest ? f->stage->bones[k] : wildest;
        fastest = fmax(fastest, spin);
    }
    return wildest;
}

static void measure(film *f, poise_trial_end *out)
{
    const poise_stage *st = f->stage;
    const int run = (int)fmax(round(HELD / f->dt), 1);
    for (int frame = 0; frame < f->count; frame++) {
        out->gap = out->stretch = 0;
        for (int k = 1; k < st->count; k++) {
            const double gap = gap_in(f, frame, k);
            out->gap_bone = gap > out->gap ? st->bones[k] : out->gap_bone;
            out->gap = fmax(out->gap, gap);
            out->stretch += gap;
        }
        out->peak_gap = fmax(out->peak_gap, out->gap);
        f->count = out->gap > TORN ? frame + 1 : f->count;
    }
    out->exploded |= out->gap > TORN;
    out->awake |= out->exploded;
    out->gap_bone = out->exploded && st->exact_joints ? wildest_bone(f) : out->gap_bone;
    out->time = (f->count - 1) * f->dt;
    for (int k = 1; k < st->count; k++) {
        const double held =
            held_past_limit(f, k, run, f->count + (out->awake ? 0 : run), out->past_limit);
        out->limit_bone = held > out->past_limit ? st->bones[k] : out->limit_bone;
        out->past_limit = held;
    }
    out->past_limit *= 180 / M_PI;
}

/// Along the longest side of its first shape.
static poise_shape outline_of(const poise_stage *st, int body)
{
    const poise_scene_body *own = &st->scene.bodies[body];
    if (!own->shape_count)
        return poise_capsule_between(vec_of(st->joints[body].in_body.place), (poise_vec){0}, 0);
    const poise_shape *s = &st->shapes[own->first_shape];
    const poise_vec half = poise_shape_extents(s);
    const int axis = half.x >= fmax(half.y, half.z) ? 0 : half.y >= half.z ? 1 : 2;
    const double radius = (half.x + half.y + half.z - vec_at(half, axis)) / 2;
    const poise_vec arm = turn_vec(s->turn, vec_times(vec_axis(axis), vec_at(half, axis) - radius));
    return poise_capsule_between(vec_sub(s->place, arm), vec_add(s->place, arm), radius);
}

static poise_replay *replay_of(poise_pool *pool, const film *f)
{
    const int bones = f->stage->rig->skeleton.count,
              stride = (int)fmax(round(SHOWN / MOST_SHOWN / f->dt), 1),
              count = (int)fmin(ceil((f->count - 1.0) / stride), MOST_SHOWN) + 1;
    poise_replay r = {count, bones, poise_vector(pool, count), poise_vector(pool, bones),
                      (double(*)[2][3])poise_filled(pool, 6 * (size_t)count * bones, NAN)};
    for (int k = 0; k < f->stage->count; k++) {
        const poise_shape outline = outline_of(f->stage, k);
        r.radii[f->stage->bones[k]] = outline.radius;
        for (int shown = 0; shown < count; shown++) {
            const int frame = shown + 1 < count ? shown * stride : f->count - 1;
            const poise_shape s = poise_shape_moved(outline, pose_in(f, frame, k));
            const poise_vec arm = turn_vec(s.turn, s.half);
            r.times[shown] = frame * f->dt;
            for (int i = 0; i < 6; i++)
                r.ends[shown * bones + f->stage->bones[k]][i / 3][i % 3] =
                    vec_at(vec_step(s.place, arm, i < 3 ? -1 : 1), i % 3);
        }
    }
    return POISE_CLONE(pool, &r, 1);
}

poise_trial_end poise_watch_trial(poise_pool *pool, const poise_stage *st, poise_worker *worker,
                                  const poise_scene *scene, double time, poise_replay **replay)
{
    const int steps = (int)fmax(round(LOOK / scene->dt), 1);
    const poise_order order = {*scene, (int)fmax(round(time / (steps * scene->dt)), 1), steps};
    poise_trial_end out = {.gap_bone = -1, -1, .exploded = true, true};
    poise_reply reply;
    film f = {st, poise_ask_worker(worker, &order, &reply), 0, steps * scene->dt};
    if (f.frames) {
        f.count = reply.frames;
        out.exploded = reply.state == POISE_WORLD_LOST;
        out.awake = reply.state != POISE_WORLD_ASLEEP;
        out.steps = (reply.frames - 1) * steps;
        out.seconds = reply.seconds;
        measure(&f, &out);
    }
    if (out.exploded)
        out.gap = out.stretch = INFINITY;
    out.trouble = f.frames ? NULL : worker->trouble;
    if (replay)
        *replay = f.frames ? replay_of(pool, &f) : NULL;
    return out;
}
