// A bone table, as a skeleton of capsules.
#include "base/unicode.h"
#include "numeric/linear.h"
#include "rig/rig.h"
#include "sheet/tables.h"

#include <strings.h>

enum {
    NAME,
    PARENT,
    JOINT,
    X0,
    RADIUS = X0 + 6,
    MASS,
    STIFFNESS,
    DAMPING,
    HERTZ,
    RATIO,
    FRICTION,
    SWING,
    TWIST,
    LOWER,
    UPPER,
    COLUMNS
};

static const char *const titles[COLUMNS] = {"name",     "parent",    "joint",   "x0",    "y0",
                                            "z0",       "x1",        "y1",      "z1",    "radius",
                                            "mass",     "stiffness", "damping", "hertz", "ratio",
                                            "friction", "swing",     "twist",   "lower", "upper"};
static const char *const joint_types[] = {"x", "y", "z", "ball", "fixed", "free"};
enum { BALL = 3, FIXED, FREE };

static const double LEAST_INERTIA = 1e-15, DEGREE = M_PI / 180;

typedef struct bone {
    const char *name;
    poise_span where;
    int parent, joint;
    double value[COLUMNS];
} bone;

typedef struct skeleton {
    poise_pool *pool;
    poise_table table;
    int column[COLUMNS];
    bone *bones;
    const char **names, **parents;
    int count;
} skeleton;

/// A title may carry a unit, as in "Mass (kg)".
static int find_columns(skeleton *s, const poise_table_row *row)
{
    int found = 0;
    for (int k = 0; k < COLUMNS; k++) {
        s->column[k] = -1;
        for (int c = 0; c < row->count; c++) {
            if (!poise_same_label(
                    poise_substring(s->pool, row->cells[c], strcspn(row->cells[c], "([")),
                    titles[k]))
                continue;
            if (s->column[k] >= 0)
                poise_fail(POISE_BAD_INPUT, (poise_span){row->line, 1, 0},
                           "there are two '%s' columns", titles[k]);
            s->column[k] = c;
            found++;
        }
    }
    return found;
}

static int find_header(skeleton *s)
{
    int header = 0;
    while (header < s->table.count && header < 100 && find_columns(s, &s->table.rows[header]) < 3)
        header++;
    if (header == s->table.count || header == 100)
        POISE_REFUSE("this is no bone table: it needs the columns name, parent, joint, x0, y0, z0, "
                     "x1, y1, z1, radius, mass, stiffness and damping");
    const poise_table_row *row = &s->table.rows[header];
    for (int k = 0; k < HERTZ; k++) {
        if (s->column[k] >= 0 || (k >= STIFFNESS && s->column[k + HERTZ - STIFFNESS] >= 0))
            continue;
        const char *near = poise_nearest_name(titles[k], row->cells, row->count);
        poise_fail(POISE_BAD_INPUT, (poise_span){row->line, 1, 0}, "the table has no '%s' column%s",
                   titles[k], near ? poise_format(s->pool, "; is '%s' meant to be it?", near) : "");
    }
    return header;
}

/// Past the last type if it is none.
static int joint_named(const char *name)
{
    int type = 0;
    while (type < POISE_COUNT(joint_types) && strcasecmp(name, joint_types[type]) != 0)
        type++;
    return type;
}

static void check_limits(const bone *b)
{
    const double *v = b->value;
    for (int k = SWING; k <= UPPER && b->joint <= BALL; k++) {
        if (!isnan(v[k]) && v[k] != 0 && (k < LOWER) != (b->joint == BALL))
            poise_fail(POISE_BAD_INPUT, b->where, "'%s' is a %s, so its limits are %s, not %s",
                       b->name, k < LOWER ? "hinge" : "ball",
                       k < LOWER ? "lower and upper" : "swing and twist", titles[k]);
        if (fabs(v[k]) > (k < LOWER ? 180 : 360))
            poise_fail(POISE_BAD_INPUT, b->where,
                       "the %s of '%s' is %g; it is in degrees, up to %d", titles[k], b->name, v[k],
                       k < LOWER ? 180 : 360);
    }
    if (b->joint < BALL && (isnan(v[LOWER]) != isnan(v[UPPER]) || v[LOWER] > v[UPPER]))
        poise_fail(POISE_BAD_INPUT, b->where,
                   "'%s' needs both a lower and an upper limit, in that order, or neither",
                   b->name);
}

static void read_bone(skeleton *s, const poise_table_row *row)
{
    const char *joint = poise_table_cell(row, s->column[JOINT]);
    bone b = {
        poise_table_cell(row, s->column[NAME]), {row->line, 1, 0}, POISE_WORLD, joint_named(joint)};
    if (!*b.name)
        poise_fail(POISE_BAD_INPUT, b.where, "this bone has no name");
    if (b.joint == POISE_COUNT(joint_types))
        poise_fail(POISE_BAD_INPUT, b.where,
                   "the joint of '%s' is '%s'; it must be x, y, z, ball, fixed or free", b.name,
                   joint);
    for (int k = X0; k < COLUMNS; k++) {
        const char *cell = poise_table_cell(row, s->column[k]);
        b.value[k] =
            k >= STIFFNESS && !*cell
                ? NAN
                : poise_table_number(&s->table, cell, row->line,
                                     poise_format(s->pool, "the %s of '%s'", titles[k], b.name));
        if (k >= RADIUS && k < LOWER && (b.value[k] < 0 || (k <= MASS && b.value[k] == 0)))
            poise_fail(POISE_BAD_INPUT, b.where, "the %s of '%s' must be %s, not %s", titles[k],
                       b.name, k <= MASS ? "positive" : "0 or more", cell);
        if (k >= HERTZ && k <= RATIO && !isnan(b.value[k]) &&
            !isnan(b.value[k - HERTZ + STIFFNESS]))
            poise_fail(POISE_BAD_INPUT, b.where, "'%s' has both %s and %s; give one", b.name,
                       titles[k - HERTZ + STIFFNESS], titles[k]);
    }
    for (int k = STIFFNESS; k <= DAMPING && b.joint <= BALL; k++)
        if (isnan(b.value[k]) && isnan(b.value[k + HERTZ - STIFFNESS]))
            poise_fail(POISE_BAD_INPUT, b.where, "'%s' has no %s; write 0 for none", b.name,
                       titles[k]);
    check_limits(&b);
    for (int i = 0; i < s->count; i++)
        if (strcmp(s->names[i], b.name) == 0)
            poise_fail(POISE_BAD_INPUT, b.where, "there is already a bone '%s', on line %d", b.name,
                       s->bones[i].where.line);
    s->parents[s->count] = poise_table_cell(row, s->column[PARENT]);
    s->names[s->count] = b.name;
    s->bones[s->count++] = b;
}

static void link_bones(skeleton *s)
{
    for (int i = 0; i < s->count; i++) {
        bone *b = &s->bones[i];
        for (int pass = 0; pass < 2 && b->parent == POISE_WORLD; pass++)
            for (int j = 0; j < s->count; j++)
                b->parent =
                    (pass ? strcasecmp : strcmp)(s->parents[i], s->names[j]) == 0 ? j : b->parent;
        poise_guess guess = {.typed = s->parents[i],
                             .best = poise_nearest_name(s->parents[i], s->names, s->count)};
        if (b->parent == POISE_WORLD && *s->parents[i] && strcasecmp(s->parents[i], "world") != 0)
            poise_fail(POISE_BAD_INPUT, b->where, "the parent of '%s' is '%s', which is no bone%s",
                       b->name, s->parents[i], poise_guess_hint(s->pool, &guess));
        if (b->joint == FREE && b->parent != POISE_WORLD)
            poise_fail(POISE_BAD_INPUT, b->where, "'%s' is free, so it cannot have a parent",
                       b->name);
    }
    for (int i = 0; i < s->count; i++)
        for (int at = s->bones[i].parent, steps = 0; at != POISE_WORLD && steps < s->count;
             at = s->bones[at].parent, steps++)
            if (at == i)
                poise_fail(POISE_BAD_INPUT, s->bones[i].where,
                           "'%s' is its own ancestor: its parents form a loop", s->bones[i].name);
}

static void take_limits(poise_bone_spec *spec, const bone *b)
{
    const double *v = b->value;
    if (b->joint < BALL && !isnan(v[LOWER])) {
        spec->limit = POISE_CONE;
        *spec->low = DEGREE * v[LOWER];
        *spec->high = DEGREE * v[UPPER];
    } else if (b->joint == BALL && !(isnan(v[SWING]) && isnan(v[TWIST]))) {
        spec->limit = POISE_CONE;
        spec->frame = spec->principal;
        for (int k = 0; k < 3; k++)
            spec->low[k] = -(spec->high[k] = fmin(DEGREE * v[k ? SWING : TWIST], M_PI));
    }
}

static poise_bone_spec capsule(poise_pool *pool, const bone *b)
{
    const double *v = b->value, k = fmax(v[STIFFNESS], 0) * (b->joint != FREE),
                 c = fmax(v[DAMPING], 0) * (b->joint != FREE);
    const poise_shape shape = poise_capsule_between(vec_of(v + X0), vec_of(v + X0 + 3), v[RADIUS]);
    poise_bone_spec spec = {poise_format(pool, "%s", b->name),
                            b->parent,
                            b->joint < BALL     ? 1
                            : b->joint == BALL  ? 3
                            : b->joint == FIXED ? 0
                                                : POISE_LOOSE,
                            .anchor = vec_of(v + X0),
                            .tip = vec_of(v + X0 + 3),
                            b->joint < BALL ? turn_x_to(vec_axis(b->joint)) : POISE_NO_TURN,
                            .mass = v[MASS],
                            {k, k, k},
                            {c, c, c},
                            .friction = fmax(v[FRICTION], 0),
                            .surface = POISE_USUAL_SURFACE,
                            POISE_CLONE(pool, &shape, 1),
                            1,
                            .line = b->where.line};
    poise_weigh_shapes(&spec);
    const bool too_small = !(fmin(spec.inertia.x, spec.mass) > LEAST_INERTIA);
    if (too_small || !(spec.inertia.y + vec_length(spec.anchor) < 1 / LEAST_INERTIA))
        poise_fail(POISE_BAD_INPUT, b->where,
                   "'%s' is too %s to work with; are the units metres and kilograms?", b->name,
                   too_small && !(v[RADIUS] + vec_length(spec.tip) + vec_length(spec.anchor) >
                                  1 / LEAST_INERTIA)
                       ? "small or light"
                       : "large");
    take_limits(&spec, b);
    return spec;
}

static int descend(poise_skeleton *out, int parent, int count)
{
    for (int i = 0; i < out->count; i++) {
        if (out->bones[i].parent == parent) {
            out->descent[count] = i;
            count = descend(out, i, count + 1);
        }
    }
    return count;
}

/// A frequency and a damping ratio are taken against the inertia of all that hangs from the joint.
static void apply_hertz(const skeleton *s, poise_rig *rig)
{
    double *mass = poise_matrix(s->pool, rig->freedoms);
    poise_body_forces(poise_body_new(s->pool, rig), poise_vector(s->pool, rig->freedoms), NULL,
                      mass);
    for (int b = 0; b < s->count; b++) {
        if (s->bones[b].joint > BALL)
            continue;
        poise_rig_joint *joint = &rig->joints[rig->skeleton.bones[b].joint];
        const double *v = s->bones[b].value;
        double inertia = 0;
        for (int i = joint->first; i < joint->first + joint->count; i++)
            inertia += POISE_AT(mass, rig->freedoms, i, i) / joint->count;
        if (!isnan(v[HERTZ]))
            joint->stiffness = inertia * pow(2 * M_PI * v[HERTZ], 2);
        if (!isnan(v[RATIO]))
            joint->damping = 2 * v[RATIO] * sqrt(joint->stiffness * inertia);
    }
}

static void build_rig(poise_pool *pool, skeleton *s, poise_rig *rig)
{
    const poise_rig_root root = rig->options.root;
    rig->skeleton = (poise_skeleton){POISE_NEW(pool, poise_bone_spec, s->count),
                                     POISE_NEW(pool, int, s->count), s->count};
    for (int i = 0; i < s->count; i++) {
        bone *b = &s->bones[i];
        if (b->parent == POISE_WORLD && (root == POISE_ROOT_FREE || (root && b->joint == FREE)))
            b->joint = root == POISE_ROOT_FREE ? FREE : FIXED;
        rig->skeleton.bones[i] = capsule(pool, b);
    }
    descend(&rig->skeleton, POISE_WORLD, 0);
    poise_rig_from_skeleton(pool, rig, (poise_vec){0});
    apply_hertz(s, rig);
}

typedef struct glance {
    const char *bytes;
    size_t length;
    bool found;
} glance;

static void seek_bones(void *context)
{
    /// A table of items may have a name, a mass and a radius too.
    enum { TELLING = 6 };
    POISE_SCRATCH(pool);
    glance *g = context;
    static const char *const marks[] = {"<mujoco ",
                                        "<mujoco>",
                                        "<robot",
                                        "\nCharacterJoint:",
                                        "\nConfigurableJoint:",
                                        "\nHingeJoint:",
                                        "\"PhysicalBone3D\"",
                                        "Joint3D\""};
    const char *text =
        poise_is_workbook(g->bytes, g->length) ? NULL : poise_decode(pool, g->bytes, g->length);
    for (int k = 0; k < POISE_COUNT(marks) && text; k++)
        g->found |= strstr(text, marks[k]) != NULL;
    skeleton s = {pool, g->found ? (poise_table){0}
                        : text   ? poise_read_separated(pool, text)
                                 : poise_glance_at_workbook(pool, g->bytes, g->length)};
    for (int row = 0; row < s.table.count && row < 100 && !g->found; row++)
        g->found = find_columns(&s, &s.table.rows[row]) >= TELLING ||
                   (s.column[PARENT] >= 0 && s.column[JOINT] >= 0);
}

bool poise_looks_like_rig(const char *bytes, size_t length)
{
    glance g = {bytes, length};
    return poise_job(seek_bones, &g, &(poise_error){0}) == POISE_OK && g.found;
}

bool poise_is_bone_workbook(const char *bytes, size_t length)
{
    return poise_is_workbook(bytes, length) && poise_looks_like_rig(bytes, length);
}

poise_table poise_bone_table(poise_pool *pool, const char *bytes, size_t length, int *masses)
{
    skeleton s = {pool, *poise_book_read(pool, bytes, length, NAN).sheets};
    find_header(&s);
    *masses = s.column[MASS];
    return s.table;
}

void poise_read_bones(poise_pool *lasting, poise_rig *rig, const char *bytes, size_t length)
{
    POISE_SCRATCH(pool);
    skeleton s = {pool, *poise_book_read(pool, bytes, length, NAN).sheets,
                  .bones = POISE_NEW(pool, bone, POISE_MOST_BONES),
                  .names = POISE_NEW(pool, const char *, POISE_MOST_BONES),
                  .parents = POISE_NEW(pool, const char *, POISE_MOST_BONES)};
    const int header = find_header(&s);
    for (const poise_table_row *row = s.table.rows + header + 1; row < s.table.rows + s.table.count;
         row++) {
        if (s.count == POISE_MOST_BONES)
            poise_fail(POISE_BAD_INPUT, (poise_span){row->line, 1, 0},
                       "too many bones: the limit is %d", POISE_MOST_BONES);
        if (row->count > s.table.rows[header].count &&
            poise_looks_numeric(row->cells[s.table.rows[header].count]))
            poise_fail(
                POISE_BAD_INPUT, (poise_span){row->line, 1, 0},
                "this row has more values than there are columns; is a comma part of a number?");
        // A row with no numbers and no joint is a heading, a note, units, or the titles again; nor
        // is a total a bone.
        bool numbers = false;
        for (int c = 0; c < row->count; c++)
            numbers |= poise_looks_numeric(row->cells[c]);
        if ((numbers && row->count > 1 &&
             !poise_is_summary(poise_table_cell(row, s.column[NAME]))) ||
            joint_named(poise_table_cell(row, s.column[JOINT])) < POISE_COUNT(joint_types))
            read_bone(&s, row);
    }
    link_bones(&s);
    build_rig(lasting, &s, rig);
}
