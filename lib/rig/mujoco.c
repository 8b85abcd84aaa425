// All that we ask of MuJoCo, 2.2 or 3.
#include "numeric/linear.h"
#include "rig/rig.h"

#include <mujoco/mujoco.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct poise_body {
    const mjModel *model;
    mjData *data;
    double *anchor, *unit;
};

static void (*hosts_error)(const char *), (*hosts_warning)(const char *);

// By default an error exits, and both write a log file. Outside our calls the host keeps its hooks.
static void on_error(const char *message)
{
    if (poise_in_job())
        poise_fail(POISE_UNFINISHED, POISE_NOWHERE, "MuJoCo failed: %s", message);
    if (!hosts_error) {
        fprintf(stderr, "MuJoCo: %s\n", message);
        exit(EXIT_FAILURE);
    }
    hosts_error(message);
}

static void on_warning(const char *message)
{
    if (!poise_in_job() && hosts_warning)
        hosts_warning(message);
}

static void install_hooks(void)
{
    hosts_error = mju_user_error;
    hosts_warning = mju_user_warning;
    mju_user_error = on_error;
    mju_user_warning = on_warning;
}

static void free_files(void *files)
{
    mj_deleteVFS(files);
}

static void free_model(void *model)
{
    mj_deleteModel(model);
}

static _Noreturn void refuse(char *message)
{
    const char *place = strstr(message, "line ");
    int line = place ? (int)strtol(place + strspn(place, "line ="), NULL, 10) : 0;
    place = strstr(message, "Line number=");
    line = place ? (int)strtol(place + strlen("Line number="), NULL, 10) : line;
    for (char *c = message; *c; c++)
        *c = (char)(*c == '\n' ? (c[1] ? ' ' : '\0') : *c);
    poise_fail(POISE_BAD_INPUT, (poise_span){line > 0 ? line : 0, line > 0, 0},
               "MuJoCo %s cannot load it: %s", mj_versionString(), message);
}

static mjModel *compile(poise_pool *pool, const char *xml, const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    // Version 2 swaps the process's hooks while it compiles.
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    POISE_SCRATCH(scratch);
    pthread_once(&once, install_hooks);
    const char *slash = path ? strrchr(path, '/') : NULL;
    const char *name = poise_format(scratch, "%.*spoise-rig.xml",
                                    slash ? (int)(slash + 1 - path) : 0, slash ? path : "");
    mjVFS *files = POISE_NEW(scratch, mjVFS, 1);
    mj_defaultVFS(files);
    poise_own(scratch, files, free_files);
#if mjVERSION_HEADER >= 311
    int failed = mj_addBufferVFS(files, name, xml, (int)strlen(xml));
#else
    int failed = mj_makeEmptyFileVFS(files, name, (int)strlen(xml));
    if (!failed)
        memcpy(files->filedata[0], xml, strlen(xml));
#endif
    char message[400] = "out of memory";
    pthread_mutex_lock(&one_at_a_time);
    mjModel *model = failed ? NULL : mj_loadXML(name, files, message, sizeof message);
    pthread_mutex_unlock(&one_at_a_time);
    if (!model)
        refuse(message);
    return poise_own(pool, model, free_model);
}

static poise_rig_joint describe_joint(poise_pool *pool, const mjModel *m, int j)
{
    static const int counts[] = {6, 3, 1, 1};
    const char *name = mj_id2name(m, mjOBJ_JOINT, j);
    const int type = m->jnt_type[j];
    poise_rig_joint joint = {name ? poise_format(pool, "%s", name)
                                  : poise_format(pool, "joint %d", j + 1),
                             type,
                             m->jnt_dofadr[j],
                             counts[type],
                             type == mjJNT_SLIDE ? 0 : -1,
                             type != mjJNT_SLIDE,
                             m->jnt_stiffness[j],
                             m->dof_damping[m->jnt_dofadr[j]]};
    const mjtNum *range = m->jnt_range + 2 * (size_t)j;
    if (m->jnt_limited[j]) {
        joint.high =
            type == mjJNT_BALL ? range[1] / sqrt(3) : range[1] - m->qpos0[m->jnt_qposadr[j]];
        joint.low = type == mjJNT_BALL ? -joint.high : range[0] - m->qpos0[m->jnt_qposadr[j]];
    }
    return joint;
}

static void list_left_out(poise_pool *pool, poise_rig *rig, const mjModel *m)
{
    bool friction = false;
    for (int i = 0; i < m->nv; i++)
        friction |= m->dof_frictionloss[i] > 0;
    const char *parts[] = {"contacts", "joint limits", m->neq ? "equality constraints" : NULL,
                           friction ? "joint friction" : NULL, m->na ? "the lag of motors" : NULL};
    for (int k = 0; k < POISE_COUNT(parts); k++)
        if (parts[k])
            POISE_PUSH(pool, rig->left_out, rig->left_out_count, parts[k]);
}

void poise_dynamics_load(poise_pool *pool, poise_rig *rig, const char *xml, const char *path)
{
    mjModel *m = rig->dynamics = compile(pool, xml, path);
    rig->name = strcmp(m->names, "MuJoCo Model") != 0 && *m->names
                    ? poise_format(pool, "%s", m->names)
                    : NULL;
    rig->freedoms = (int)m->nv;
    bool falls = false;
    for (int j = 0; j < m->njnt; j++) {
        POISE_PUSH(pool, rig->joints, rig->joint_count, describe_joint(pool, m, j));
        falls |= m->jnt_type[j] == mjJNT_FREE && m->body_weldid[m->body_rootid[m->jnt_bodyid[j]]] &&
                 (j + 1 < m->njnt ? m->body_rootid[m->jnt_bodyid[j + 1]] == m->jnt_bodyid[j]
                                  : m->njnt == 1);
    }
    // In free fall, gravity moves every part alike.
    if (falls || rig->options.has_gravity)
        mju_copy3(m->opt.gravity, (mjtNum[]){0, 0, falls ? 0 : -rig->options.gravity});
    m->opt.disableflags &= rig->options.has_gravity ? ~mjDSBL_GRAVITY : ~0;
    m->opt.disableflags |= mjDSBL_CONSTRAINT | mjDSBL_CONTACT;
    rig->has_gravity = mju_norm3(m->opt.gravity) > 0;
    rig->file_dt = m->opt.timestep;
    rig->file_method = m->opt.integrator == mjINT_RK4 ? POISE_RK4 : POISE_IMPLICIT_DAMPING;
    rig->explicit_actuators = m->opt.integrator == mjINT_EULER;
#if mjVERSION_HEADER >= 300
    if (m->opt.integrator == mjINT_EULER && m->opt.disableflags & mjDSBL_EULERDAMP)
        rig->file_method = POISE_SEMI_IMPLICIT;
#endif
    list_left_out(pool, rig, m);
}

void poise_dynamics_set_gains(poise_rig *rig)
{
    mjModel *m = rig->dynamics;
    for (int j = 0; j < rig->joint_count; j++) {
        m->jnt_stiffness[j] = rig->joints[j].stiffness;
        for (int i = 0; i < rig->joints[j].count; i++)
            m->dof_damping[rig->joints[j].first + i] = rig->joints[j].damping;
    }
}

static void free_data(void *data)
{
    mj_deleteData(data);
}

poise_body *poise_body_new(poise_pool *pool, const poise_rig *rig)
{
    const mjModel *m = rig->dynamics;
    poise_body *body = POISE_NEW(pool, poise_body, 1);
    *body = (poise_body){m, poise_own(pool, mj_makeData(m), free_data),
                         POISE_CLONE(pool, m->qpos0, m->nq), poise_vector(pool, m->nv)};
    return body;
}

void poise_body_place(poise_body *body, const double *offset)
{
    poise_copy(body->data->qpos, body->anchor, body->model->nq);
    mju_zero(body->data->qvel, (int)body->model->nv);
    if (offset)
        poise_body_move(body, offset, 1);
}

void poise_body_anchor(poise_body *body)
{
    poise_copy(body->anchor, body->data->qpos, body->model->nq);
}

double *poise_body_velocity(poise_body *body)
{
    return body->data->qvel;
}

void poise_body_move(poise_body *body, const double *velocity, double time)
{
    mj_integratePos(body->model, body->data->qpos, velocity, time);
}

void poise_body_forces(poise_body *body, double *force, double *springs, double *mass)
{
    const mjModel *m = body->model;
    mjData *d = body->data;
    mj_fwdPosition(m, d);
    mj_fwdVelocity(m, d);
    mj_fwdActuation(m, d);
    for (int i = 0; i < m->nv; i++) {
        force[i] = d->qfrc_passive[i] + d->qfrc_actuator[i] - d->qfrc_bias[i];
        if (springs)
            springs[i] = d->qfrc_passive[i] + d->qfrc_actuator[i];
        body->unit[i] = 1;
        if (mass)
            mj_mulM(m, d, &POISE_AT(mass, m->nv, 0, i), body->unit);
        body->unit[i] = 0;
    }
}
