// MuJoCo, 2.2 or 3. It runs the rig's own file if there is one, and otherwise the scene as MJCF.
#include "poise/engine.h"

#include <math.h>
#include <mujoco/mujoco.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct poise_engine_world {
    const poise_scene *scene;
    mjModel *model;
    mjData *data;
    int *bodies;
    bool *apart; ///< By the model's bodies.
    double floor;
};

/// A worker has one at a time, and MuJoCo's filter has no context.
static poise_engine_world world;

static void on_error(const char *message)
{
    fputs(message, stderr);
    _Exit(EXIT_FAILURE);
}

static void on_warning(const char *message)
{
    (void)message;
}

static bool is_floor(const mjModel *m, size_t geom)
{
    return m->geom_type[geom] == mjGEOM_PLANE &&
           (m->geom_contype[geom] || m->geom_conaffinity[geom]);
}

/// Props and scenery of the file are out of the rig's way.
static bool takes_part(const mjModel *m, int geom)
{
    return is_floor(m, geom) ||
           m->body_rootid[m->geom_bodyid[geom]] == m->body_rootid[*world.bodies];
}

static int is_filtered(const mjModel *m, mjData *d, int a, int b)
{
    (void)d;
    return (takes_part(m, a) != takes_part(m, b) && !is_floor(m, a) && !is_floor(m, b)) ||
           !((m->geom_contype[a] & m->geom_conaffinity[b]) |
             (m->geom_contype[b] & m->geom_conaffinity[a])) ||
           world.apart[m->geom_bodyid[a] * m->nbody + m->geom_bodyid[b]];
}

const char *poise_engine_begin(void)
{
    static char version[32];
    mju_user_error = on_error;
    mju_user_warning = on_warning;
    snprintf(version, sizeof version, "MuJoCo %s", mj_versionString());
    return version;
}

static void quaternion_of(const poise_placement *p, mjtNum *q)
{
    mju_copy4(q, (mjtNum[]){p->turn[3], p->turn[0], p->turn[1], p->turn[2]});
}

typedef struct text {
    char *data;
    size_t length;
} text;

/// Returns where the new bytes go. A zero follows them.
static char *extend(text *out, size_t more)
{
    char *larger = realloc(out->data, out->length + more + 1);
    if (!larger)
        on_error("the scene cannot be held");
    out->data = larger;
    larger[out->length += more] = 0;
    return larger + out->length - more;
}

__attribute__((format(printf, 2, 3))) static void put(text *out, const char *format, ...)
{
    va_list args;
    char *words = NULL;
    va_start(args, format);
    const int length = vasprintf(&words, format, args);
    va_end(args);
    if (length < 0)
        on_error("the scene cannot be held");
    else
        memcpy(extend(out, length), words, length);
    free(words);
}

static void put_numbers(text *out, const char *name, const double *values, int count)
{
    put(out, " %s='", name);
    for (int k = 0; k < count; k++)
        put(out, " %.17g", values[k]);
    put(out, "'");
}

static void put_shape(text *out, const poise_scene_shape *s, int index, double friction)
{
    static const char *const types[] = {"sphere", "capsule", "cylinder", "box", "mesh"};
    const bool is_long = s->kind == POISE_CAPSULE || s->kind == POISE_CYLINDER;
    mjtNum own[4], q[4];
    quaternion_of(&s->in_body, own);
    // MuJoCo's lie along z.
    mju_mulQuat(q, own, (mjtNum[]){1, 0, is_long, 0});
    put(out, "<geom type='%s' friction='%.17g'", types[s->kind], friction);
    put_numbers(out, "pos", s->in_body.place, 3);
    put_numbers(out, "quat", q, 4);
    if (s->kind == POISE_HULL)
        put(out, " mesh='m%d'", index);
    else
        put_numbers(out, "size",
                    s->kind == POISE_BOX ? s->half : (double[]){s->radius, s->half[0], 0}, 3);
    put(out, "/>");
}

static void put_joint(text *out, const poise_scene_joint *j)
{
    const bool ball = j->turning == 3 && j->limit != POISE_EULER_BOX;
    mjtNum frame[4], axis[3];
    quaternion_of(&j->in_body, frame);
    for (int k = 0; k < (ball ? 1 : j->turning); k++) {
        mju_rotVecQuat(axis, (mjtNum[]){k == 0, k == 1, k == 2}, frame);
        put(out,
            "<joint type='%s' stiffness='%.17g' damping='%.17g' frictionloss='%.17g' "
            "springref='%.17g' armature='%.17g'",
            ball ? "ball" : "hinge", j->stiffness[k], j->damping[k], j->friction, j->ease[k],
            j->armature);
        put_numbers(out, "pos", j->in_body.place, 3);
        put_numbers(out, "axis", axis, 3);
        if (j->limit && j->high[k] - j->low[k] < 2 * mjPI - 1e-6)
            put(out, " limited='true' range='%.17g %.17g'", ball ? 0 : j->low[k],
                j->high[k] + 1e-9);
        put(out, "/>");
    }
}

static void put_body(text *out, const poise_scene *scene, int index)
{
    const poise_scene_body *body = &scene->bodies[index];
    mjtNum in_parent[4], in_body[4], back[3], unturned[4], place[3], turn[4];
    quaternion_of(&body->joint.in_parent, in_parent);
    quaternion_of(&body->joint.in_body, in_body);
    mju_negPose(back, unturned, body->joint.in_body.place, in_body);
    mju_mulPose(place, turn, body->joint.in_parent.place, in_parent, back, unturned);
    put(out, "<body name='b%d'", index);
    put_numbers(out, "pos", place, 3);
    put_numbers(out, "quat", turn, 4);
    put(out, "><inertial pos='0 0 0' mass='%.17g'", body->mass);
    put_numbers(out, "diaginertia", body->inertia, 3);
    put(out, "%s", index ? "/>" : "/><freejoint/>");
    if (index)
        put_joint(out, &body->joint);
    for (int k = body->first_shape; k < body->first_shape + body->shape_count; k++)
        put_shape(out, &scene->shapes[k], k, body->friction);
    for (int k = index + 1; k < scene->body_count; k++)
        if (scene->bodies[k].parent == index)
            put_body(out, scene, k);
    put(out, "</body>");
}

/// A path, a zero and the text.
static char *file_of(const poise_scene *scene, size_t *length)
{
    text whole = {0}, *out = &whole;
    if (scene->file) {
        memcpy(extend(out, scene->file_length), scene->file, scene->file_length);
    } else {
        put(out, "scene.xml%c<mujoco><compiler angle='radian' balanceinertia='true'/><asset>", 0);
        for (int k = 0; k < scene->shape_count; k++) {
            if (scene->shapes[k].kind != POISE_HULL)
                continue;
            put(out, "<mesh name='m%d'", k);
            put_numbers(out, "vertex", scene->points[scene->shapes[k].first_point],
                        3 * scene->shapes[k].point_count);
            put(out, "/>");
        }
        put(out, "</asset><worldbody><geom type='plane' size='0 0 1' friction='0.5'/>");
        put_body(out, scene, 0);
        put(out, "</worldbody>");
        if (scene->pinned >= 0)
            put(out, "<equality><connect body1='b%d' anchor='0 0 0'/></equality>", scene->pinned);
        put(out, "</mujoco>");
    }
    *length = whole.length;
    return whole.data;
}

/// Most trials have the model of the last.
static const mjModel *model_of(const poise_scene *scene)
{
    static char *last;
    static size_t last_length;
    static mjModel *model;
    static mjVFS files;
    size_t length;
    char *path = file_of(scene, &length), message[1000];
    const bool same = model && length == last_length && memcmp(path, last, length) == 0;
    free(last);
    last = path;
    last_length = length;
    if (same)
        return model;
    const char *xml = path + strlen(path) + 1;
    mj_deleteModel(model);
    mj_defaultVFS(&files);
#if mjVERSION_HEADER >= 311
    mj_addBufferVFS(&files, path, xml, (int)strlen(xml));
#else
    mj_makeEmptyFileVFS(&files, path, (int)strlen(xml));
    memcpy(files.filedata[0], xml, strlen(xml));
#endif
    if (!(model = mj_loadXML(path, &files, message, sizeof message)))
        fputs(message, stderr);
    mj_deleteVFS(&files);
    return model;
}

static void take_changes(const poise_scene *scene, mjModel *m)
{
    m->opt.timestep = scene->dt / scene->substeps;
    m->opt.iterations = scene->iterations ? scene->iterations : m->opt.iterations;
    mju_copy3(m->opt.gravity, (mjtNum[]){0, 0, -scene->gravity});
    for (int k = 0; k < scene->body_count && scene->file; k++) {
        const size_t b = world.bodies[k];
        m->body_mass[b] = scene->bodies[k].mass;
        mju_copy3(m->body_inertia + 3 * b, scene->bodies[k].inertia);
    }
    mju_scl(m->jnt_stiffness, m->jnt_stiffness, scene->file ? scene->stiffness_times : 1,
            (int)m->njnt);
    mju_scl(m->dof_damping, m->dof_damping, scene->file ? scene->damping_times : 1, (int)m->nv);
    for (int k = 0; k < 2 * scene->pair_count; k++)
        world.apart[world.bodies[scene->apart[k / 2][k % 2]] * m->nbody +
                    world.bodies[scene->apart[k / 2][!(k % 2)]]] = true;
    mj_setConst(m, world.data);
    mj_resetData(m, world.data);
}

/// Turns the body's own joints until it is placed as the scene says; its parent already is.
static void pose_body(const mjModel *m, mjData *d, const poise_scene_body *body, size_t b)
{
    mjtNum wanted[4], back[4], frame[4], axis[3];
    quaternion_of(&body->start, frame);
    mju_negQuat(back, m->body_iquat + 4 * b);
    mju_mulQuat(wanted, frame, back);
    for (int k = 0; k < m->body_jntnum[b]; k++) {
        const size_t j = m->body_jntadr[b] + k;
        mjtNum *q = d->qpos + m->jnt_qposadr[j];
        if (m->jnt_type[j] == mjJNT_FREE) {
            mju_rotVecQuat(axis, m->body_ipos + 3 * b, wanted);
            mju_sub3(q, body->start.place, axis);
            q[2] += world.floor;
            mju_copy4(q + 3, wanted);
            mju_copy3(d->qvel + m->jnt_dofadr[j], world.scene->velocity);
        } else if (m->jnt_type[j] == mjJNT_BALL) {
            mj_kinematics(m, d);
            mju_negQuat(back, d->xquat + 4 * b);
            mju_mulQuat(q, back, wanted);
        } else if (m->jnt_type[j] == mjJNT_HINGE && k < body->joint.turning) {
            // A third hinge may point against the joint's z.
            mju_cross(axis, m->jnt_axis + 3 * (j - k), m->jnt_axis + 3 * (j - k + (k > 0)));
            *q += k == 2 && mju_dot3(axis, m->jnt_axis + 3 * j) < 0 ? -body->joint.start[k]
                                                                    : body->joint.start[k];
        }
    }
}

static void pin(const poise_scene *scene, mjModel *m, const mjData *d)
{
    const size_t b = world.bodies[scene->pinned];
    mju_copy3(m->eq_data, scene->pin);
    mju_rotVecQuat(m->eq_data + 3, scene->pin, d->xquat + 4 * b);
    mju_addTo3(m->eq_data + 3, d->xpos + 3 * b);
}

poise_engine_world *poise_engine_open(const poise_scene *scene)
{
    mjcb_contactfilter = NULL;
    const mjModel *compiled = model_of(scene);
    if (!compiled)
        return NULL;
    mjModel *m = mj_copyModel(NULL, compiled);
    world = (poise_engine_world){scene, m, mj_makeData(m), calloc(scene->body_count, sizeof(int)),
                                 calloc((size_t)m->nbody * m->nbody, sizeof(bool))};
    mjData *d = world.data;
    if (!world.bodies || !world.apart)
        on_error("the scene cannot be held");
    for (int k = 0; k < scene->body_count; k++)
        world.bodies[k] = scene->file ? scene->bodies[k].in_file : k + 1;
    take_changes(scene, m);
    mj_kinematics(m, d);
    for (size_t g = 0; g < (size_t)m->ngeom; g++)
        world.floor = is_floor(m, g) ? d->geom_xpos[3 * g + 2] : world.floor;
    for (int k = 0; k < scene->body_count; k++) {
        pose_body(m, d, &scene->bodies[k], world.bodies[k]);
        mju_scl3(d->xfrc_applied + 6 * (size_t)world.bodies[k], scene->bodies[k].impulse,
                 1 / m->opt.timestep);
    }
    mj_kinematics(m, d);
    if (scene->pinned >= 0)
        pin(scene, m, d);
    mjcb_contactfilter = is_filtered;
    return &world;
}

poise_world_state poise_engine_step(poise_engine_world *w)
{
    for (int k = 0; k < w->scene->substeps; k++) {
        mj_step(w->model, w->data);
        mju_zero(w->data->xfrc_applied, 6 * (int)w->model->nbody);
    }
    const mjWarningStat *warnings = w->data->warning;
    return warnings[mjWARN_BADQPOS].number + warnings[mjWARN_BADQVEL].number +
                   warnings[mjWARN_BADQACC].number
               ? POISE_WORLD_LOST
               : POISE_WORLD_AWAKE;
}

poise_placement poise_engine_read(const poise_engine_world *w, int body)
{
    const size_t b = w->bodies[body];
    const mjtNum *p = w->data->xipos + 3 * b;
    mjtNum q[4];
    mju_mulQuat(q, w->data->xquat + 4 * b, w->model->body_iquat + 4 * b);
    return (poise_placement){{p[0], p[1], p[2] - w->floor}, {q[1], q[2], q[3], q[0]}};
}

void poise_engine_close(poise_engine_world *w)
{
    mj_deleteData(w->data);
    mj_deleteModel(w->model);
    free(w->bodies);
    free(w->apart);
}
