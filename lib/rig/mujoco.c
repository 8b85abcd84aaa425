// All that we ask of MuJoCo, 2.2 or 3.
#include "base/library.h"
#include "numeric/linear.h"
#include "rig/mujoco_model.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#if mjVERSION_HEADER >= 311
#define OF_ITS_VERSION(X) X(mj_addBufferVFS) X(mj_loadAllPluginLibraries)
#else
#define OF_ITS_VERSION(X) X(mj_makeEmptyFileVFS)
#endif
// clang-format off
#define SYMBOLS(X) \
    X(mju_user_error) X(mju_user_warning) X(mj_versionString) X(mj_defaultVFS) X(mj_deleteVFS) \
    X(mj_loadXML) X(mj_copyModel) X(mj_deleteModel) X(mj_makeData) X(mj_deleteData) \
    X(mj_resetData) X(mj_kinematics) X(mj_integratePos) X(mj_fwdPosition) X(mj_fwdVelocity) \
    X(mj_fwdActuation) X(mj_mulM) X(mj_step) X(mj_setConst) OF_ITS_VERSION(X)
// clang-format on

enum { MOST_MISSING_FILES = 200 };

static void prepare(void);
POISE_LIBRARY(mj, POISE_MUJOCO, SYMBOLS, prepare);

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

static void prepare(void)
{
    hosts_error = *mj.mju_user_error;
    hosts_warning = *mj.mju_user_warning;
    *mj.mju_user_error = on_error;
    *mj.mju_user_warning = on_warning;
#if mjVERSION_HEADER >= 311
    mj.mj_loadAllPluginLibraries(POISE_MUJOCO_PLUGINS, NULL);
#endif
}

static void free_files(void *files)
{
    mj.mj_deleteVFS(files);
}

static void free_model(void *model)
{
    mj.mj_deleteModel(model);
}

static void free_data(void *data)
{
    mj.mj_deleteData(data);
}

static mjData *new_data(poise_pool *pool, const mjModel *m)
{
    return poise_own(pool, mj.mj_makeData(m), free_data);
}

typedef struct source {
    const char *xml, *name;
    const char *missing[MOST_MISSING_FILES]; ///< Meshes and textures that are not there.
    int missing_count;
    char message[1000];
} source;

static bool add_file(mjVFS *files, const char *name, const void *bytes, size_t length)
{
#if mjVERSION_HEADER >= 311
    return mj.mj_addBufferVFS(files, name, bytes, (int)length) == 0;
#else
    if (mj.mj_makeEmptyFileVFS(files, name, (int)length))
        return false;
    memcpy(files->filedata[files->nfile - 1], bytes, length);
    return true;
#endif
}

/// A tetrahedron of that size, in the format that the name calls for, or one grey pixel.
static bool add_stand_in(poise_pool *pool, mjVFS *files, const char *name, float size)
{
    static const int32_t faces[4][3] = {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}};
    static const char pixel[] =
        "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\10\0\0\0\0:~\x9bU\0\0\0\nIDATx\x9c"
        "ch\0\0\0\x82\0\x81w\xcdr\xb6\0\0\0\0IEND\xae"
        "B`\x82";
    const float corners[4][3] = {{0}, {size}, {0, size}, {0, 0, size}};
    poise_text *out = poise_text_new(pool);
    if (poise_ends_with(name, ".png")) {
        poise_put_bytes(out, pixel, sizeof pixel - 1);
    } else if (poise_ends_with(name, ".obj")) {
        poise_putf(out,
                   "v 0 0 0\nv %g 0 0\nv 0 %g 0\nv 0 0 %g\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n",
                   size, size, size);
    } else if (poise_ends_with(name, ".msh")) {
        poise_put_bytes(out, (const char *)(int32_t[]){4, 0, 0, 4}, 4 * sizeof(int32_t));
        poise_put_bytes(out, (const char *)corners, sizeof corners);
        poise_put_bytes(out, (const char *)faces, sizeof faces);
    } else if (poise_ends_with(name, ".stl")) {
        poise_put_bytes(out, (const char *)(int32_t[21]){[20] = 4}, 21 * sizeof(int32_t));
        for (int k = 0; k < 4 * 4; k++) {
            poise_put_bytes(out, (const char *)corners[k % 4 ? faces[k / 4][k % 4 - 1] : 0],
                            sizeof *corners);
            poise_put_bytes(out, "\0", k % 4 == 3 ? 2 : 0);
        }
    }
    return out->length && add_file(files, name, out->data, out->length);
}

/// NULL, with the reason in `message`, if it fails.
static mjModel *compile(poise_pool *pool, source *in, float stand_in_size)
{
    // Version 2 swaps the process's hooks while it compiles.
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    POISE_SCRATCH(scratch);
    mjVFS *files = POISE_NEW(scratch, mjVFS, 1);
    mj.mj_defaultVFS(files);
    poise_own(scratch, files, free_files);
    if (!add_file(files, in->name, in->xml, strlen(in->xml)))
        poise_fail(POISE_NO_MEMORY, POISE_NOWHERE, "out of memory");
    for (int k = 0; k < in->missing_count; k++)
        add_stand_in(scratch, files, in->missing[k], stand_in_size);
    pthread_mutex_lock(&one_at_a_time);
    mjModel *model = mj.mj_loadXML(in->name, files, in->message, sizeof in->message);
    pthread_mutex_unlock(&one_at_a_time);
    return model ? poise_own(pool, model, free_model) : NULL;
}

/// What stands between `opening` and the first of `closers` after it; "" if there is no opening.
static const char *part_after(poise_pool *pool, const char *message, const char *opening,
                              const char *closers)
{
    const char *at = strstr(message, opening);
    at = at ? at + strlen(opening) : "";
    return poise_substring(pool, at, strcspn(at, closers));
}

static _Noreturn void refuse(poise_pool *pool, source *in)
{
    const char *name = part_after(
                   pool, in->message,
                   mjVERSION_HEADER >= 300 ? "Element name '" : "Object name = ", ",'\n"),
               *place = strcasestr(in->message, "line"), *cause = in->message;
    while (place && !strchr(" =", place[strlen("line")]))
        place = strcasestr(place + 1, "line");
    const int line = place ? (int)strtol(place + strspn(place, "Lline number="), NULL, 10) : 0;
    for (const char *tag; (tag = strstr(cause, "Error: "));)
        cause = tag + strlen("Error: ");
    const char *detail = strstr(cause, "Line number=");
    if (detail && (detail = strstr(detail, ": ")))
        cause = poise_format(pool, "the XML is broken at or inside <%s>",
                             part_after(pool, detail, "name=", " \n"));
    const bool too_old =
        mjVERSION_HEADER < 300 && (strstr(cause, "unrecognized") || strstr(cause, "autolimits") ||
                                   strstr(cause, "invalid keyword"));
    poise_fail(POISE_BAD_INPUT,
               line > 0 ? (poise_span){line, 1, 0} : poise_place_of_name(in->xml, name),
               "MuJoCo %s cannot load %s%s%s: %.*s%s%s", mj.mj_versionString(), *name ? "'" : "it",
               name, *name ? "'" : "", (int)fmin((double)strcspn(cause, "\n"), 120), cause,
               too_old ? ". MuJoCo 3 may: " : "", too_old ? POISE_NEWER_MUJOCO : "");
}

/// A missing file gets a stand-in. If a second of another size gives the same masses, it was only
/// for show.
static mjModel *compile_patiently(poise_pool *pool, const char *xml, const char *name, bool *whole)
{
    POISE_SCRATCH(scratch);
    source in = {xml, name};
    mjModel *m;
    while (!(m = compile(pool, &in, 1))) {
        const char *file = part_after(scratch, in.message, "file '", "'");
        if (!*file || !strstr(in.message, "open") || in.missing_count == MOST_MISSING_FILES ||
            (in.missing_count && strcmp(file, in.missing[in.missing_count - 1]) == 0))
            refuse(scratch, &in);
        in.missing[in.missing_count++] = file;
    }
    const mjModel *other = in.missing_count ? compile(scratch, &in, 2) : m;
    if (!other)
        refuse(scratch, &in);
    for (size_t b = 0; b < (size_t)m->nbody; b++)
        if (m->body_weldid[b] && (m->body_mass[b] != other->body_mass[b] ||
                                  m->body_inertia[3 * b] != other->body_inertia[3 * b]))
            poise_fail(POISE_BAD_INPUT, poise_place_of_name(xml, m->names + m->name_bodyadr[b]),
                       "the body '%s' takes its mass from a mesh that cannot be opened (%s%s); "
                       "give it an <inertial>",
                       m->names + m->name_bodyadr[b], *in.missing,
                       in.missing_count > 1 ? ", or another" : "");
    *whole = !in.missing_count;
    return m;
}

static void open_body(poise_pool *pool, poise_body *body)
{
    const mjModel *m = body->rig->model;
    mjData *d = body->work = new_data(pool, m);
    body->position = d->qpos;
    body->velocity = d->qvel;
    body->position_count = (int)m->nq;
}

static void move(poise_body *body, const double *velocity, double time)
{
    mj.mj_integratePos(body->rig->model, body->position, velocity, time);
}

static void forces(poise_body *body, double *force, double *springs, double *mass)
{
    POISE_SCRATCH(scratch);
    const mjModel *m = body->rig->model;
    mjData *d = body->work;
    double *unit = poise_vector(scratch, m->nv);
    mj.mj_fwdPosition(m, d);
    mj.mj_fwdVelocity(m, d);
    mj.mj_fwdActuation(m, d);
    for (int i = 0; i < m->nv; i++) {
        force[i] = d->qfrc_passive[i] + d->qfrc_actuator[i] - d->qfrc_bias[i];
        if (springs)
            springs[i] = d->qfrc_passive[i] + d->qfrc_actuator[i];
        unit[i] = 1;
        if (mass)
            mj.mj_mulM(m, d, &POISE_AT(mass, m->nv, 0, i), unit);
        unit[i] = 0;
    }
}

static void find_poses(poise_body *body, poise_pose *poses)
{
    const mjModel *m = body->rig->model;
    mjData *d = body->work;
    mj.mj_kinematics(m, d);
    for (int i = 0; i < body->rig->skeleton.count; i++) {
        const poise_bone_spec *bone = &body->rig->skeleton.bones[i];
        const size_t b = bone->body;
        const poise_turn axes =
            turn_after(poise_turn_of(d->xquat + 4 * b), poise_turn_of(m->body_iquat + 4 * b));
        poses[i] =
            (poise_pose){vec_of(d->xipos + 3 * b), turn_after(axes, turn_back(bone->principal))};
    }
}

static void take_changes(poise_pool *pool, poise_rig *rig)
{
    POISE_SCRATCH(scratch);
    mjModel *m = rig->model = poise_own(pool, mj.mj_copyModel(NULL, rig->model), free_model);
    bool weighted = false;
    for (int j = 0; j < rig->joint_count; j++) {
        m->jnt_stiffness[j] = rig->joints[j].stiffness;
        for (int i = 0; i < rig->joints[j].count; i++)
            m->dof_damping[rig->joints[j].first + i] = rig->joints[j].damping;
    }
    for (const poise_bone_spec *bone = rig->skeleton.bones;
         bone < rig->skeleton.bones + rig->skeleton.count; bone++) {
        weighted |= m->body_mass[bone->body] != bone->mass;
        m->body_mass[bone->body] = bone->mass;
        for (size_t k = 0; k < 3; k++)
            m->body_inertia[3 * (size_t)bone->body + k] = vec_at(bone->inertia, (int)k);
    }
    if (weighted)
        mj.mj_setConst(m, new_data(scratch, m));
    poise_measure_gains(pool, rig);
}

/// One step of a second from rest turns a force f into the velocity (M + D)⁻¹ f. Measuring that
/// holds for whatever this version keeps implicit.
static bool implicit_damping(poise_body *body, double *matrix)
{
    POISE_SCRATCH(scratch);
    const int n = body->rig->freedoms;
    if (body->rig->file_method != POISE_IMPLICIT_DAMPING)
        return false;
    mjModel *m = poise_own(scratch, mj.mj_copyModel(NULL, body->rig->model), free_model);
    mjData *d = new_data(scratch, m);
    double *force = poise_vector(scratch, n), *mass = poise_matrix(scratch, n),
           *response = poise_matrix(scratch, n);
    forces(body, force, NULL, mass);
    m->opt.timestep = 1;
    for (int j = 0; j < n; j++) {
        const double push = POISE_AT(mass, n, j, j);
        mj.mj_resetData(m, d);
        poise_copy(d->qpos, body->position, m->nq);
        for (int i = 0; i < n; i++)
            d->qfrc_applied[i] = (i == j) * push - force[i];
        mj.mj_step(m, d);
        for (int i = 0; i < n; i++) {
            POISE_AT(response, n, i, j) = d->qvel[i] / push;
            POISE_AT(matrix, n, i, j) = i == j;
        }
    }
    poise_solver *solver = poise_solver_new(scratch, n);
    if (!poise_solver_factor(solver, n, response, NULL) || solver->singular)
        poise_fail(POISE_UNFINISHED, POISE_NOWHERE,
                   "the rig's masses and gains are too extreme to analyse");
    poise_solver_solve(solver, matrix, n);
    for (int k = 0; k < n * n; k++)
        matrix[k] -= mass[k];
    return true;
}

/// In free fall, gravity moves every part alike. A loose prop beside the rig does not count.
static void set_gravity(poise_pool *pool, poise_rig *rig, mjModel *m)
{
    bool falls = false, stands = false;
    for (int j = 0; j < m->njnt; j++) {
        const int root = m->body_rootid[m->jnt_bodyid[j]];
        const bool loose = m->body_jntnum[root] && m->jnt_type[m->body_jntadr[root]] == mjJNT_FREE;
        falls |= loose && m->jnt_type[j] != mjJNT_FREE;
        stands |= !loose;
    }
    const poise_vec gravity = poise_chosen_gravity(
        &rig->options, vec_times(vec_of(m->opt.gravity), !(m->opt.disableflags & mjDSBL_GRAVITY)));
    rig->weight = vec_length(gravity);
    rig->up = rig->weight > 0 && !rig->options.has_gravity ? vec_times(gravity, -1 / rig->weight)
                                                           : rig->up;
    for (int i = 0; i < 3; i++)
        m->opt.gravity[i] = falls ? 0 : vec_at(gravity, i);
    m->opt.disableflags =
        (m->opt.disableflags & ~mjDSBL_GRAVITY) | mjDSBL_CONSTRAINT | mjDSBL_CONTACT;
    if (falls && stands && vec_length(gravity) > 0)
        poise_leave_out(pool, rig, "gravity, since one of its trees is free");
}

/// The file keeps a level floor of its own, and otherwise gets one.
static void keep_own_file(poise_pool *pool, poise_rig *rig, const mjData *d, const char *name,
                          const char *xml)
{
    static const char floor[] = "<worldbody><geom type='plane' size='0 0 1' pos='0 0 0' quat='1 0 "
                                "0 0' contype='2147483647' conaffinity='2147483647'/></worldbody>";
    const mjModel *m = rig->model;
    const char *end = NULL;
    int planes = 0, level = 0;
    for (const char *at = xml; (at = strstr(at, "</mujoco")); at++)
        end = at;
    for (size_t g = 0; g < (size_t)m->ngeom; g++) {
        planes += m->geom_type[g] == mjGEOM_PLANE && (m->geom_contype[g] || m->geom_conaffinity[g]);
        level += m->geom_type[g] == mjGEOM_PLANE &&
                 (m->geom_contype[g] || m->geom_conaffinity[g]) &&
                 d->geom_xmat[9 * g + 8] > 1 - 1e-9;
    }
    if (!end || planes > 1 || planes != level || rig->up.z != 1)
        return;
    poise_text *file = poise_text_new(pool);
    poise_put_bytes(file, name, strlen(name) + 1);
    poise_putf(file, "%.*s%s%s", (int)(end - xml), xml, planes ? "" : floor, end);
    rig->own_file = file->data;
    rig->own_file_length = (int)file->length;
}

void poise_mujoco_load(poise_pool *pool, poise_rig *rig, const char *xml, const char *path)
{
    static const poise_dynamics dynamics = {open_body,  move,         forces,
                                            find_poses, take_changes, implicit_damping};
    POISE_SCRATCH(scratch);
    poise_library_need(&mj_library);
    const char *slash = path ? strrchr(path, '/') : NULL,
               *name = poise_format(scratch, "%.*spoise-rig.xml",
                                    slash ? (int)(slash + 1 - path) : 0, slash ? path : "");
    bool whole;
    mjModel *m = rig->model = compile_patiently(pool, xml, name, &whole);
    rig->dynamics = &dynamics;
    poise_describe_model(pool, rig, m, xml);
    set_gravity(pool, rig, m);
    mjData *d = new_data(scratch, m);
    mj.mj_kinematics(m, d);
    rig->skeleton = poise_model_skeleton(pool, m, d);
    poise_take_geoms(pool, rig, d, whole);
    if (whole && rig->format == POISE_MJCF)
        keep_own_file(pool, rig, d, name, xml);
}

bool poise_mujoco_has_urdf_balls(void)
{
    return mjVERSION_HEADER >= 300;
}
