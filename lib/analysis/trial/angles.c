// Joint angles. A cone or a pyramid splits a turn into a twist about x and a swing after it.
#include "analysis/trial/trial.h"
#include "base/random.h"

static double outside(const poise_scene_joint *j, int axis, double angle)
{
    return fmax(fabs(remainder(angle - (j->low[axis] + j->high[axis]) / 2, 2 * M_PI)) -
                    (j->high[axis] - j->low[axis]) / 2,
                0);
}

/// The distance to an ellipse with those half-axes, by bisection on Lagrange's multiplier.
static double outside_ellipse(double u, double v, double a, double b)
{
    const double thinnest = 1e-6;
    if (a == b)
        return fmax(hypot(u, v) - a, 0);
    a = fmax(a, thinnest);
    b = fmax(b, thinnest);
    double low = 0, high = hypot(a * u, b * v);
    for (int k = 0; k < 40; k++) {
        const double t = (low + high) / 2;
        *(pow(a * u / (t + a * a), 2) + pow(b * v / (t + b * b), 2) > 1 ? &low : &high) = t;
    }
    return hypot(u * low / (low + a * a), v * low / (low + b * b));
}

/// Two sets of angles give each turn, and the nearer counts.
static double outside_box(const poise_scene_joint *j, poise_turn turn)
{
    const poise_mat m = mat_of(turn);
    const poise_vec *c = m.column;
    const double y = asin(fmin(fmax(c[2].x, -1), 1)),
                 z = j->turning < 3 ? 0 : atan2(-c[1].x, c[0].x);
    if (j->turning < 3)
        return fmax(outside(j, 0, atan2(c[1].z, c[1].y)), outside(j, 1, atan2(c[2].x, c[0].x)));
    const double x = atan2(-c[2].y, c[2].z);
    return fmin(
        fmax(outside(j, 1, y), fmax(outside(j, 0, x), outside(j, 2, z))),
        fmax(outside(j, 1, M_PI - y), fmax(outside(j, 0, x + M_PI), outside(j, 2, z + M_PI))));
}

double poise_past_limit(const poise_scene_joint *j, poise_turn turn)
{
    if (!j->limit || !j->turning)
        return 0;
    if (j->limit == POISE_WHOLE_ANGLE)
        return fmax(vec_length(turn_angle(turn)) - *j->high, 0);
    if (j->limit == POISE_EULER_BOX)
        return outside_box(j, turn);
    const double twist = 2 * atan2(turn.v.x, turn.w), twisted = outside(j, 0, twist);
    if (j->turning == 1)
        return twisted;
    const poise_turn swing = turn_short(turn_after(turn, turn_by((poise_vec){-twist, 0, 0})));
    const poise_vec way = turn_angle(swing);
    // As the swing nears a half turn, any twist is a small turn away.
    return fmax(twisted * fmin(1, 2 * swing.w),
                j->limit == POISE_CONE ? outside_ellipse(way.y, way.z, j->high[1], j->high[2])
                                       : fmax(outside(j, 1, 2 * atan2(swing.v.y, swing.w)),
                                              outside(j, 2, 2 * atan2(swing.v.z, swing.w))));
}

poise_turn poise_draw_turn(const poise_scene_joint *j, double share, uint64_t *seed, double *angles)
{
    const double around = 2 * M_PI * poise_uniform(seed), out = share * sqrt(poise_uniform(seed));
    for (int k = 0; k < 3; k++) {
        // A free axis is given a quarter turn each way.
        const bool is_free = j->high[k] - j->low[k] > 2 * M_PI - 1e-6;
        const double low = is_free ? -M_PI / 2 : j->low[k], high = is_free ? M_PI / 2 : j->high[k],
                     nearest = fmin(fmax(0, low), high);
        angles[k] = nearest + share * (low + (high - low) * poise_uniform(seed) - nearest);
        if (k && j->limit == POISE_CONE)
            angles[k] = out * high * (k == 1 ? cos(around) : sin(around));
    }
    const poise_turn twist = turn_by((poise_vec){angles[0], 0, 0});
    if (j->limit == POISE_WHOLE_ANGLE)
        return turn_by(vec_times(vec_of(angles), 1 / sqrt(3)));
    return j->limit == POISE_EULER_BOX
               ? turn_after(twist, turn_after(turn_by((poise_vec){0, angles[1], 0}),
                                              turn_by((poise_vec){0, 0, angles[2]})))
               : turn_after(turn_by((poise_vec){0, angles[1], angles[2]}), twist);
}
