// The stages of each engine's tick, with its clamps and its default constants.
#include "engine/rows.h"

#include <float.h>

/// The share of a joint's error that Jolt and Bullet take out at a time.
static const double BAUMGARTE = 0.2;

#define EACH_LINK(w, link)                                                                         \
    for (poise_link *link = (w)->links; (link) < (w)->links + (w)->link_count; (link)++)
#define EACH_BODY(w, body)                                                                         \
    for (poise_solver_body *body = (w)->bodies; (body) < (w)->bodies + (w)->skeleton->count;       \
         (body)++)

static void orient(poise_solver_body *b)
{
    b->agility = mat_principal(turn_after(b->state->pose.turn, b->principal), b->inverse_inertia);
}

static void accelerate(poise_world *w, double h)
{
    EACH_BODY (w, b) {
        orient(b);
        b->start = b->state->pose;
        b->turned = (poise_vec){0};
        b->last_spin = b->state->spin;
        b->state->velocity = vec_step(b->state->velocity, w->gravity, b->falls ? 0 : h);
    }
}

static void cap_speeds(poise_world *w, double velocity, double spin)
{
    EACH_BODY (w, b) {
        b->state->velocity = vec_capped(b->state->velocity, velocity);
        b->state->spin = vec_capped(b->state->spin, spin);
    }
}

static void shift(poise_solver_body *b, poise_vec move, poise_vec angle)
{
    poise_pose *pose = &b->state->pose;
    *pose =
        (poise_pose){vec_add(pose->place, move), turn_unit(turn_after(turn_by(angle), pose->turn))};
    b->turned = vec_add(b->turned, angle);
}

static void move(poise_world *w, double h)
{
    EACH_BODY (w, b) {
        poise_vec angle = vec_times(b->state->spin, h);
        // Box2D steps along the tangent of the circle, and then goes back to it.
        if (w->tick.solver == POISE_BOX2D && vec_length(angle) > 0)
            angle = vec_times(angle, atan(vec_length(angle)) / vec_length(angle));
        shift(b, vec_times(b->state->velocity, h),
              w->tick.solver == POISE_BULLET ? vec_capped(angle, M_PI / 4) : angle);
    }
}

static void build(poise_world *w, double h)
{
    EACH_LINK (w, link)
        poise_build_rows(w, link, h);
}

/// Each rigid row closes its error at `rate`, and gives way by `give` times its own response.
static void set_bias(poise_world *w, double rate, double give)
{
    EACH_LINK (w, link) {
        for (poise_row *row = link->rows; row < link->rows + link->count; row++) {
            if (row->kind == POISE_SPRING_ROW)
                continue;
            row->bias = rate * row->error;
            row->softness = give * row->response;
            row->mass = 1 / (row->response + row->softness);
        }
    }
}

static void warm_start(poise_world *w)
{
    EACH_LINK (w, link) {
        poise_load_impulses(link);
        for (int k = 0; k < link->count; k++)
            poise_push(link, &link->rows[k], link->rows[k].impulse);
    }
}

static void sweep(poise_world *w, int passes)
{
    for (int pass = 0; pass < passes; pass++)
        EACH_LINK (w, link)
            poise_solve_rows(link, link->rows, link->count);
}

static void keep_impulses(poise_world *w)
{
    EACH_LINK (w, link)
        poise_keep_impulses(link);
}

/// Moves the two bodies themselves, and leaves their speeds.
static void mend_part(poise_link *link, bool point)
{
    if (!point && link->bone->turning == 3)
        return;
    orient(link->ends[0]);
    orient(link->ends[1]);
    poise_build_part(link, point);
    for (int end = 0; end < 2; end++) {
        poise_vec push = {0}, angle = {0};
        for (const poise_row *row = link->rows; row < link->rows + link->count; row++) {
            const double amount = (end ? -1 : 1) * BAUMGARTE * row->error * row->mass;
            push = vec_step(push, row->along, amount * link->ends[end]->lightness);
            angle = vec_step(angle, row->spin[end], amount);
        }
        shift(link->ends[end], push, angle);
    }
}

static void step_jolt(poise_world *w, double h)
{
    enum { POSITION_PASSES = 2 };
    const double fastest = 500, fastest_spin = 15 * M_PI;
    accelerate(w, h);
    cap_speeds(w, fastest, fastest_spin);
    build(w, h);
    warm_start(w);
    sweep(w, w->tick.iterations);
    keep_impulses(w);
    cap_speeds(w, fastest, fastest_spin);
    move(w, h);
    for (int pass = 0; pass < POSITION_PASSES; pass++) {
        EACH_LINK (w, link) {
            mend_part(link, link->bone->turning == 1);
            mend_part(link, link->bone->turning != 1);
        }
    }
}

/// Even a rigid joint is a spring, of 60 Hz and twice critical damping.
static void substep_box2d(poise_world *w, double h)
{
    const double fastest = 400, ratio = 2, omega = 2 * M_PI * fmin(60, 0.25 / h),
                 lag = 2 * ratio + h * omega;
    accelerate(w, h);
    build(w, h);
    warm_start(w);
    set_bias(w, omega / lag, 1 / (h * omega * lag));
    sweep(w, 1);
    keep_impulses(w);
    cap_speeds(w, fastest, M_PI / 4 / w->tick.dt);
    move(w, h);
    build(w, h);
    EACH_LINK (w, link)
        poise_load_impulses(link);
    sweep(w, 1);
    keep_impulses(w);
}

static const double PHYSX_FASTEST_SPIN = 100;

static void step_pgs(poise_world *w, double h)
{
    accelerate(w, h);
    cap_speeds(w, INFINITY, w->tick.fastest_spin > 0 ? w->tick.fastest_spin : PHYSX_FASTEST_SPIN);
    build(w, h);
    set_bias(w, 1 / h, 0);
    sweep(w, w->tick.iterations);
    move(w, h);
    set_bias(w, 0, 0);
    sweep(w, 1);
}

static double turn_error(const poise_link *link, const poise_row *row)
{
    return row->error + vec_dot(row->about[1], link->ends[1]->turned) -
           vec_dot(row->about[0], link->ends[0]->turned);
}

/// A row of the point, with the arms as they are now, and made independent of the locks.
static poise_row follow_point(const poise_link *link, poise_row row)
{
    for (int end = 0; end < 2; end++) {
        const poise_solver_body *b = link->ends[end];
        const poise_vec arm = turn_vec(b->state->pose.turn, link->arms[end]),
                        moved = vec_add(vec_sub(b->state->pose.place, b->start.place),
                                        vec_sub(arm, turn_vec(b->start.turn, link->arms[end])));
        row.about[end] = vec_cross(arm, row.along);
        row.error += (end ? 1 : -1) * vec_dot(row.along, moved);
    }
    for (const poise_row *lock = link->rows; lock->kind != POISE_POINT_ROW; lock++) {
        if (lock->kind != POISE_TURN_ROW)
            continue;
        const double share =
            (vec_dot(row.about[0], lock->spin[0]) + vec_dot(row.about[1], lock->spin[1])) *
            lock->mass;
        row.about[0] = vec_step(row.about[0], lock->about[0], -share);
        row.about[1] = vec_step(row.about[1], lock->about[1], -share);
        row.error -= share * turn_error(link, lock);
    }
    poise_weigh_row(link, &row);
    return row;
}

/// With a `rate` of 0, the springs sit out.
static void sweep_tgs(poise_world *w, double h, double rate)
{
    const double fastest_turn = 0.75 / w->tick.dt, fastest_point = 15 / w->tick.dt;
    EACH_LINK (w, link) {
        for (const poise_row *first = link->rows; first < link->rows + link->count; first++) {
            const bool point = first->kind == POISE_POINT_ROW;
            poise_row row = point ? follow_point(link, *first) : *first;
            const double error = point ? row.error : turn_error(link, first),
                         fastest = point ? fastest_point : fastest_turn;
            row.bias = row.kind == POISE_SPRING_ROW ? h * row.stiffness * row.softness * error
                                                    : fmax(-fastest, fmin(rate * error, fastest));
            poise_solve_rows(link, &row, rate > 0 || row.kind != POISE_SPRING_ROW);
        }
    }
}

/// Each iteration is a substep, but gravity comes all at once, and the rows are made only once.
static void step_tgs(poise_world *w, double dt)
{
    const double h = dt / w->tick.iterations;
    accelerate(w, dt);
    cap_speeds(w, INFINITY, w->tick.fastest_spin > 0 ? w->tick.fastest_spin : PHYSX_FASTEST_SPIN);
    build(w, h);
    for (int k = 0; k < w->tick.iterations; k++) {
        sweep_tgs(w, h, 1 / (h * sqrt(w->tick.iterations)));
        move(w, h);
    }
    sweep_tgs(w, h, 0);
}

/// Euler's equations by one Newton step of backward Euler, in the body's own axes.
static void precess(poise_solver_body *b, poise_vec inertia, double h)
{
    const poise_turn axes = turn_after(b->state->pose.turn, b->principal);
    const poise_vec spin = turn_vec(turn_back(axes), b->state->spin),
                    momentum = {inertia.x * spin.x, inertia.y * spin.y, inertia.z * spin.z};
    poise_mat slope;
    for (int i = 0; i < 3; i++) {
        const poise_vec unit = vec_times(vec_axis(i), vec_at(inertia, i));
        slope.column[i] =
            vec_step(unit, vec_add(vec_cross(spin, unit), vec_cross(vec_axis(i), momentum)), h);
    }
    // Bullet takes the matrix of a small bone to be singular, and so leaves its spin alone.
    if (vec_dot(slope.column[0], vec_cross(slope.column[1], slope.column[2])) > FLT_EPSILON)
        b->state->spin = vec_step(b->state->spin,
                                  turn_vec(axes, mat_solve(&slope, vec_cross(spin, momentum))), -h);
}

static void step_bullet(poise_world *w, double h)
{
    accelerate(w, h);
    EACH_BODY (w, b)
        precess(b, w->skeleton->bones[b - w->bodies].inertia, h);
    build(w, h);
    set_bias(w, BAUMGARTE / h, 0);
    sweep(w, w->tick.iterations);
    move(w, h);
}

void poise_world_step(poise_world *w)
{
    const double dt = w->tick.dt;
    switch (w->tick.solver) {
    case POISE_JOLT: step_jolt(w, dt); break;
    case POISE_BOX2D:
        for (int k = 0; k < w->tick.iterations; k++)
            substep_box2d(w, dt / w->tick.iterations);
        break;
    case POISE_PGS: step_pgs(w, dt); break;
    case POISE_TGS: step_tgs(w, dt); break;
    case POISE_BULLET: step_bullet(w, dt); break;
    case POISE_BY_RULE: break;
    }
}
