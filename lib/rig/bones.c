// A bone table, as MJCF.
#include "base/table.h"
#include "rig/rig.h"

#include <math.h>
#include <strings.h>

enum { NAME, PARENT, JOINT, X0, RADIUS = X0 + 6, MASS, STIFFNESS, DAMPING, HERTZ, RATIO, COLUMNS };
enum { MOST_BONES = 500, WORLD = -1 };

static const char *const titles[COLUMNS] = {"name", "parent",    "joint",   "x0",    "y0",
                                            "z0",   "x1",        "y1",      "z1",    "radius",
                                            "mass", "stiffness", "damping", "hertz", "ratio"};
static const char *const joint_types[] = {"x", "y", "z", "ball", "fixed", "free"};
enum { BALL = 3, FIXED, FREE };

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
    poise_bone_joint *joints;
    int joint_count;
    poise_text *xml;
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

static void read_bone(skeleton *s, const poise_table_row *row)
{
    const char *joint = poise_table_cell(row, s->column[JOINT]);
    bone b = {poise_table_cell(row, s->column[NAME]), {row->line, 1, 0}, WORLD, joint_named(joint)};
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
        if (k >= RADIUS && (b.value[k] < 0 || (k <= MASS && b.value[k] == 0)))
            poise_fail(POISE_BAD_INPUT, b.where, "the %s of '%s' must be %s, not %s", titles[k],
                       b.name, k <= MASS ? "positive" : "0 or more", cell);
        if (k >= HERTZ && !isnan(b.value[k]) && !isnan(b.value[k - HERTZ + STIFFNESS]))
            poise_fail(POISE_BAD_INPUT, b.where, "'%s' has both %s and %s; give one", b.name,
                       titles[k - HERTZ + STIFFNESS], titles[k]);
    }
    for (int k = STIFFNESS; k <= DAMPING && b.joint <= BALL; k++)
        if (isnan(b.value[k]) && isnan(b.value[k + HERTZ - STIFFNESS]))
            poise_fail(POISE_BAD_INPUT, b.where, "'%s' has no %s; write 0 for none", b.name,
                       titles[k]);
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
        for (int pass = 0; pass < 2 && b->parent == WORLD; pass++)
            for (int j = 0; j < s->count; j++)
                b->parent =
                    (pass ? strcasecmp : strcmp)(s->parents[i], s->names[j]) == 0 ? j : b->parent;
        poise_guess guess = {.typed = s->parents[i],
                             .best = poise_nearest_name(s->parents[i], s->names, s->count)};
        if (b->parent == WORLD && *s->parents[i] && strcasecmp(s->parents[i], "world") != 0)
            poise_fail(POISE_BAD_INPUT, b->where, "the parent of '%s' is '%s', which is no bone%s",
                       b->name, s->parents[i], poise_guess_hint(s->pool, &guess));
        if (b->joint == FREE && b->parent != WORLD)
            poise_fail(POISE_BAD_INPUT, b->where, "'%s' is free, so it cannot have a parent",
                       b->name);
    }
    for (int i = 0; i < s->count; i++)
        for (int at = s->bones[i].parent, steps = 0; at != WORLD && steps < s->count;
             at = s->bones[at].parent, steps++)
            if (at == i)
                poise_fail(POISE_BAD_INPUT, s->bones[i].where,
                           "'%s' is its own ancestor: its parents form a loop", s->bones[i].name);
}

static void write_children(skeleton *s, int parent, const double *origin)
{
    for (int i = 0; i < s->count; i++) {
        const bone *b = &s->bones[i];
        const double *v = b->value, *from = v + X0, *to = from + 3;
        if (b->parent != parent)
            continue;
        poise_putf(s->xml, "<body pos='%.17g %.17g %.17g'>", from[0] - origin[0],
                   from[1] - origin[1], from[2] - origin[2]);
        if (b->joint == FREE)
            poise_put(s->xml, "<freejoint/>");
        else if (b->joint != FIXED)
            poise_putf(s->xml,
                       "<joint type='%s' axis='%d %d %d' stiffness='%.17g' damping='%.17g'/>",
                       b->joint == BALL ? "ball" : "hinge", b->joint == 0, b->joint == 1,
                       b->joint >= 2, fmax(v[STIFFNESS], 0), fmax(v[DAMPING], 0));
        if (b->joint != FIXED)
            POISE_PUSH(s->pool, s->joints, s->joint_count,
                       (poise_bone_joint){b->name, v[HERTZ], v[RATIO]});
        poise_putf(s->xml, "<geom size='%.17g' mass='%.17g' ", v[RADIUS], v[MASS]);
        if (hypot(hypot(to[0] - from[0], to[1] - from[1]), to[2] - from[2]) > 1e-6)
            poise_putf(s->xml, "type='capsule' fromto='0 0 0 %.17g %.17g %.17g'", to[0] - from[0],
                       to[1] - from[1], to[2] - from[2]);
        poise_put(s->xml, "/>");
        write_children(s, i, from);
        poise_put(s->xml, "</body>");
    }
}

const char *poise_bones_to_mjcf(poise_pool *pool, const char *bytes, size_t length,
                                poise_bone_joint **joints)
{
    skeleton s = {pool,
                  poise_table_read(pool, bytes, length),
                  .bones = POISE_NEW(pool, bone, MOST_BONES),
                  .names = POISE_NEW(pool, const char *, MOST_BONES),
                  .parents = POISE_NEW(pool, const char *, MOST_BONES),
                  .xml = poise_text_new(pool)};
    const int header = find_header(&s);
    for (const poise_table_row *row = s.table.rows + header + 1; row < s.table.rows + s.table.count;
         row++) {
        if (s.count == MOST_BONES)
            poise_fail(POISE_BAD_INPUT, (poise_span){row->line, 1, 0},
                       "too many bones: the limit is %d", MOST_BONES);
        if (row->count > s.table.rows[header].count &&
            poise_looks_numeric(row->cells[s.table.rows[header].count]))
            poise_fail(
                POISE_BAD_INPUT, (poise_span){row->line, 1, 0},
                "this row has more values than there are columns; is a comma part of a number?");
        // A row with no numbers and no joint is a heading, a note, units, or the titles again.
        bool numbers = false;
        for (int c = 0; c < row->count; c++)
            numbers |= poise_looks_numeric(row->cells[c]);
        if ((numbers && row->count > 1) ||
            joint_named(poise_table_cell(row, s.column[JOINT])) < POISE_COUNT(joint_types))
            read_bone(&s, row);
    }
    link_bones(&s);
    poise_put(s.xml, "<mujoco><option gravity='0 0 0'/><worldbody>");
    write_children(&s, WORLD, (double[3]){0});
    poise_put(s.xml, "</worldbody></mujoco>");
    *joints = s.joints;
    return s.xml->data;
}
