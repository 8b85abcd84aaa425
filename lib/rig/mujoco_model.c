#include "rig/mujoco_model.h"

#include "config.h"

#ifdef POISE_MUJOCO_COUNTS_ACTUATORS
#define ACTUATORS(m) ((m)->nactuator)
#else
#define ACTUATORS(m) ((m)->nu)
#endif

/// Hinges of one body are taken as one joint if their axes are this near to square.
static const double SQUARE = 0.05;

poise_span poise_place_of_name(const char *xml, const char *name)
{
    const size_t length = strlen(name), key = strlen("name=");
    for (const char *at = xml; length && (at = strstr(at, "name=")); at++) {
        if (!at[key] || strncmp(at + key + 1, name, length) != 0 || at[key + 1 + length] != at[key])
            continue;
        poise_span where = {1, 1, 0};
        for (; xml < at; xml++)
            where.line += *xml == '\n';
        return where;
    }
    return POISE_NOWHERE;
}

static const char *name_or_number(poise_pool *pool, const mjModel *m, int address, const char *kind,
                                  int number)
{
    return m->names[address] ? poise_format(pool, "%s", m->names + address)
                             : poise_format(pool, "%s %d", kind, number);
}

static void check_gain(const char *xml, const char *name, const char *what, double value)
{
    if (!(value >= 0 && isfinite(value)))
        poise_fail(POISE_BAD_INPUT, poise_place_of_name(xml, name),
                   "the %s of '%s' must be 0 or more, not %g", what, name, value);
}

static poise_rig_joint describe_joint(poise_pool *pool, const mjModel *m, int j, const char *xml)
{
    static const int counts[] = {6, 3, 1, 1};
    const int type = m->jnt_type[j];
    poise_rig_joint joint = {name_or_number(pool, m, m->name_jntadr[j], "joint", j + 1),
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
    check_gain(xml, joint.name, "stiffness", joint.stiffness);
    check_gain(xml, joint.name, "damping", joint.damping);
    check_gain(xml, joint.name, "armature", m->dof_armature[joint.first]);
    return joint;
}

static void check_actuator(poise_pool *pool, poise_rig *rig, const mjModel *m, int a,
                           const char *xml)
{
    const char *name = name_or_number(pool, m, m->name_actuatoradr[a], "actuator", a + 1);
    const mjtNum *bias = m->actuator_biasprm + (size_t)a * mjNBIAS;
    if (m->actuator_biastype[a] == mjBIAS_AFFINE) {
        check_gain(xml, name, "stiffness (kp)", -bias[1]);
        check_gain(xml, name, "damping (kv)", -bias[2]);
    }
#if mjVERSION_HEADER >= 300
    // Other states follow only the control, which is 0.
    if (m->actuator_actnum[a] &&
        (m->actuator_plugin[a] >= 0 || m->actuator_dyntype[a] > mjDYN_MUSCLE))
        rig->undecidable = poise_format(pool,
                                        "the actuator '%s' has a state of its own, such as an "
                                        "integral gain's, which is not modelled",
                                        name);
#else
    (void)rig;
#endif
}

void poise_describe_model(poise_pool *pool, poise_rig *rig, const mjModel *m, const char *xml)
{
    rig->name = strcmp(m->names, "MuJoCo Model") != 0 && *m->names
                    ? poise_format(pool, "%s", m->names)
                    : NULL;
    rig->freedoms = (int)m->nv;
    for (int j = 0; j < m->njnt; j++)
        POISE_PUSH(pool, rig->joints, rig->joint_count, describe_joint(pool, m, j, xml));
    for (int t = 0; t < m->ntendon; t++) {
        const char *name = name_or_number(pool, m, m->name_tendonadr[t], "tendon", t + 1);
        check_gain(xml, name, "stiffness", m->tendon_stiffness[t]);
        check_gain(xml, name, "damping", m->tendon_damping[t]);
    }
    for (int a = 0; a < ACTUATORS(m); a++)
        check_actuator(pool, rig, m, a, xml);
    for (int i = 0; i < m->nv; i++)
        rig->has_armature |= m->dof_armature[i] > 0;
    rig->has_ties = m->neq;
    if (m->na)
        poise_leave_out(pool, rig, "the lag of motors");
    if (!(m->opt.timestep > 0 && isfinite(m->opt.timestep + vec_length(vec_of(m->opt.gravity)))))
        POISE_REFUSE("the timestep must be above 0, and the gravity must be numbers");
    rig->file_dt = m->opt.timestep;
    rig->in_fluid = m->opt.viscosity > 0;
    rig->file_method = m->opt.integrator == mjINT_RK4 ? POISE_RK4 : POISE_IMPLICIT_DAMPING;
#if mjVERSION_HEADER >= 300
    if (m->opt.integrator == mjINT_EULER && m->opt.disableflags & mjDSBL_EULERDAMP)
        rig->file_method = POISE_SEMI_IMPLICIT;
#endif
}

/// Returns why a game engine has no such joint, or NULL.
static const char *join_bone(poise_bone_spec *bone, const mjModel *m, const mjData *d)
{
    const int count = m->body_jntnum[bone->body], *types = m->jnt_type + bone->joint;
    if (!count)
        return NULL;
    const mjtNum *axes = d->xaxis + 3 * (size_t)bone->joint;
    bone->anchor = vec_of(d->xanchor + 3 * (size_t)bone->joint);
    bone->friction = m->dof_frictionloss[m->jnt_dofadr[bone->joint]];
    bone->armature = m->dof_armature[m->jnt_dofadr[bone->joint]];
    if (count == 1 && (*types == mjJNT_FREE || *types == mjJNT_BALL)) {
        bone->limit = *types == mjJNT_BALL && m->jnt_limited[bone->joint] ? POISE_WHOLE_ANGLE
                                                                          : POISE_NO_LIMIT;
        for (int k = 0; k < 3; k++)
            bone->low[k] = -(bone->high[k] = m->jnt_range[2 * (size_t)bone->joint + 1]);
        bone->turning = *types == mjJNT_FREE ? POISE_LOOSE : 3;
        return NULL;
    }
    for (size_t k = 0; k < (size_t)count; k++) {
        if (types[k] != mjJNT_HINGE)
            return types[k] == mjJNT_SLIDE ? "slides" : "has a ball and another joint";
        for (size_t other = 0; other < k; other++)
            if (fabs(vec_dot(vec_of(axes + 3 * k), vec_of(axes + 3 * other))) > SQUARE)
                return "has hinges that are not square to one another";
    }
    bone->turning = count;
    bone->frame =
        count > 1 ? turn_to_axes(vec_of(axes), vec_of(axes + 3)) : turn_x_to(vec_of(axes));
    bone->limit = count > 1 ? POISE_EULER_BOX : POISE_CONE;
    for (size_t k = 0; k < (size_t)count; k++) {
        const size_t j = bone->joint + k;
        const bool against =
            vec_dot(turn_vec(bone->frame, vec_axis((int)k)), vec_of(axes + 3 * k)) < 0;
        for (size_t end = 0; end < 2; end++)
            (end == against ? bone->low : bone->high)[k] =
                (against ? -1 : 1) * (m->jnt_limited[j]
                                          ? m->jnt_range[2 * j + end] - m->qpos0[m->jnt_qposadr[j]]
                                      : end ? M_PI
                                            : -M_PI);
    }
    return NULL;
}

poise_skeleton poise_model_skeleton(poise_pool *pool, const mjModel *m, const mjData *d)
{
    POISE_SCRATCH(scratch);
    poise_skeleton s = {POISE_NEW(pool, poise_bone_spec, m->nbody), POISE_NEW(pool, int, m->nbody),
                        0, vec_of(m->opt.gravity)};
    int *bone_of = POISE_NEW(scratch, int, m->nbody);
    bone_of[0] = POISE_WORLD;
    for (size_t b = 1; b < (size_t)m->nbody; b++) {
        const int parent = bone_of[b] = bone_of[m->body_parentid[b]];
        const bool solid = m->body_mass[b] > mjMINVAL && m->body_inertia[3 * b + 2] > mjMINVAL &&
                           m->body_inertia[3 * b + 1] > mjMINVAL &&
                           m->body_inertia[3 * b] > mjMINVAL;
        // What is welded to the world is part of it, and a mere marker is part of its parent.
        if (!m->body_weldid[b] || (!m->body_jntnum[b] && m->body_mass[b] <= mjMINVAL))
            continue;
        const poise_turn turn = poise_turn_of(d->xquat + 4 * b);
        poise_bone_spec *bone = &s.bones[bone_of[b] = s.descent[s.count] = s.count];
        *bone = (poise_bone_spec){
            name_or_number(pool, m, m->name_bodyadr[b], "body", (int)b),
            parent,
            0,
            m->body_jntadr[b],
            (int)b,
            vec_of(d->xpos + 3 * b),
            vec_of(d->xipos + 3 * b),
            .frame = turn,
            turn_after(turn, poise_turn_of(m->body_iquat + 4 * b)),
            vec_of(m->body_inertia + 3 * b),
            m->body_mass[b],
            .surface = POISE_USUAL_SURFACE,
            .in_file = {vec_of(m->body_ipos + 3 * b), poise_turn_of(m->body_iquat + 4 * b)}};
        const char *odd = join_bone(bone, m, d);
        bone->tip = vec_step(vec_times(bone->centre, 2), bone->anchor, -1);
        if (parent != POISE_WORLD && parent == s.count - 1)
            s.bones[parent].tip = bone->anchor;
        if ((odd || !solid) && !s.unfit)
            s.unfit = poise_format(pool, "'%s' %s", bone->name,
                                   odd ? odd : "has no mass or no inertia of its own");
        s.count++;
    }
    return s;
}
