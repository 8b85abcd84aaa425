/// Vectors and rotations in three dimensions.
#ifndef POISE_NUMERIC_SPACE_H
#define POISE_NUMERIC_SPACE_H

#include <math.h>

typedef struct poise_vec {
    double x, y, z;
} poise_vec;

/// A unit quaternion.
typedef struct poise_turn {
    double w;
    poise_vec v;
} poise_turn;

typedef struct poise_mat {
    poise_vec column[3];
} poise_mat;

#define POISE_NO_TURN ((poise_turn){1})

static inline poise_vec vec_of(const double *v)
{
    return (poise_vec){v[0], v[1], v[2]};
}

static inline poise_vec vec_axis(int i)
{
    return (poise_vec){i == 0, i == 1, i == 2};
}

static inline double vec_at(poise_vec a, int i)
{
    return i == 0 ? a.x : i == 1 ? a.y : a.z;
}

static inline poise_vec vec_add(poise_vec a, poise_vec b)
{
    return (poise_vec){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline poise_vec vec_sub(poise_vec a, poise_vec b)
{
    return (poise_vec){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline poise_vec vec_times(poise_vec a, double s)
{
    return (poise_vec){a.x * s, a.y * s, a.z * s};
}

/// a + s b
static inline poise_vec vec_step(poise_vec a, poise_vec b, double s)
{
    return vec_add(a, vec_times(b, s));
}

static inline double vec_dot(poise_vec a, poise_vec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline poise_vec vec_cross(poise_vec a, poise_vec b)
{
    return (poise_vec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vec_length(poise_vec a)
{
    return sqrt(vec_dot(a, a));
}

static inline poise_vec vec_unit(poise_vec a)
{
    return vec_times(a, 1 / vec_length(a));
}

static inline poise_vec vec_capped(poise_vec a, double most)
{
    return vec_dot(a, a) > most * most ? vec_times(a, most / vec_length(a)) : a;
}

/// b, and then a.
static inline poise_turn turn_after(poise_turn a, poise_turn b)
{
    return (poise_turn){a.w * b.w - vec_dot(a.v, b.v),
                        vec_step(vec_step(vec_cross(a.v, b.v), b.v, a.w), a.v, b.w)};
}

static inline poise_turn turn_back(poise_turn a)
{
    return (poise_turn){a.w, vec_times(a.v, -1)};
}

static inline poise_turn turn_unit(poise_turn a)
{
    const double scale = 1 / sqrt(a.w * a.w + vec_dot(a.v, a.v));
    return (poise_turn){a.w * scale, vec_times(a.v, scale)};
}

/// The same rotation, by the shorter way round.
static inline poise_turn turn_short(poise_turn a)
{
    return a.w < 0 ? (poise_turn){-a.w, vec_times(a.v, -1)} : a;
}

static inline poise_vec turn_vec(poise_turn q, poise_vec a)
{
    const poise_vec twice = vec_times(vec_cross(q.v, a), 2);
    return vec_add(vec_step(a, twice, q.w), vec_cross(q.v, twice));
}

/// About that vector, by its length.
static inline poise_turn turn_by(poise_vec angle)
{
    // Below this, the series is exact to rounding.
    const double small = 1e-5, square = vec_dot(angle, angle);
    if (square < small)
        return (poise_turn){1 - square / 8 + square * square / 384,
                            vec_times(angle, 0.5 - square / 48 + square * square / 3840)};
    const double size = sqrt(square);
    return (poise_turn){cos(size / 2), vec_times(angle, sin(size / 2) / size)};
}

/// The inverse of `turn_by`.
static inline poise_vec turn_angle(poise_turn q)
{
    q = turn_short(q);
    const double sine = vec_length(q.v);
    return vec_times(q.v, sine > 0 ? 2 * atan2(sine, q.w) / sine : 2);
}

/// The least rotation that takes x to that unit vector.
static inline poise_turn turn_x_to(poise_vec to)
{
    const double opposite = 1e-12;
    return 1 + to.x < opposite ? (poise_turn){0, {0, 0, 1}}
                               : turn_unit((poise_turn){1 + to.x, {0, -to.z, to.y}});
}

/// The rotation that takes x along the first vector, and y as near to the second as it can.
static inline poise_turn turn_to_axes(poise_vec x, poise_vec y)
{
    const poise_turn first = turn_x_to(vec_unit(x));
    y = turn_vec(turn_back(first), y);
    return turn_after(first, turn_by((poise_vec){atan2(y.z, y.y), 0, 0}));
}

static inline poise_mat mat_of(poise_turn q)
{
    const double w = q.w, x = q.v.x, y = q.v.y, z = q.v.z;
    return (poise_mat){{{1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)},
                        {2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)},
                        {2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)}}};
}

static inline poise_vec mat_vec(const poise_mat *m, poise_vec a)
{
    return vec_step(vec_step(vec_times(m->column[0], a.x), m->column[1], a.y), m->column[2], a.z);
}

/// The symmetric matrix with these principal values, along the axes that `q` turns x, y and z to.
static inline poise_mat mat_principal(poise_turn q, poise_vec values)
{
    const poise_mat axes = mat_of(q);
    const poise_vec *c = axes.column;
    return (poise_mat){
        {mat_vec(&axes, (poise_vec){values.x * c[0].x, values.y * c[1].x, values.z * c[2].x}),
         mat_vec(&axes, (poise_vec){values.x * c[0].y, values.y * c[1].y, values.z * c[2].y}),
         mat_vec(&axes, (poise_vec){values.x * c[0].z, values.y * c[1].z, values.z * c[2].z})}};
}

/// By Cramer's rule.
static inline poise_vec mat_solve(const poise_mat *m, poise_vec b)
{
    const poise_vec *c = m->column, first = vec_cross(c[1], c[2]);
    return vec_times((poise_vec){vec_dot(b, first), vec_dot(b, vec_cross(c[2], c[0])),
                                 vec_dot(b, vec_cross(c[0], c[1]))},
                     1 / vec_dot(c[0], first));
}

#endif
