// Changes that make a rig stable at its step. Each is made a little at a time, on whichever joints
// set the limit, until the whole rig passes the same test that it failed.
#include "analysis/rig/rig.h"

enum { MOST_ROUNDS = 300 };

static void offer(poise_pool *pool, poise_rig_result *out, poise_remedy remedy)
{
    remedy.value = NAN;
    POISE_PUSH(pool, out->remedies, out->remedy_count, POISE_CLONE(pool, &remedy, 1));
}

/// Softening keeps the damping ratio where the damper is explicit, and the damper where it helps.
static void change_row(poise_rig_matrices *r, int i, bool soften, double amount,
                       poise_method method)
{
    const size_t at = i + (size_t)i * r->n;
    if (!soften) {
        r->m[at] += amount;
        return;
    }
    r->k[at] -= (1 - amount) * r->springs[at];
    r->springs[at] *= amount;
    if (method != POISE_IMPLICIT_DAMPING && method != POISE_STABLE_PD)
        r->c[at] *= sqrt(amount);
}

static void try_change(poise_pool *pool, poise_rig_result *out, const poise_rig_matrices *given,
                       const double *inertia, bool soften)
{
    POISE_SCRATCH(scratch);
    poise_rig_matrices r = poise_rig_matrices_clone(scratch, given);
    double *amount = poise_filled(scratch, out->joint_count, soften);
    for (int round = 0; !poise_rig_is_stable(&r, out->method, 1.01 * out->dt); round++) {
        POISE_SCRATCH(pass);
        if (round == MOST_ROUNDS)
            return;
        const double *shares = poise_rig_shares(pass, &r, out->method, out->dt);
        double top = 0;
        for (int i = 0; i < r.n; i++)
            top = fmax(top, shares[i]);
        for (int j = 0; j < out->joint_count; j++) {
            double share = 0;
            for (int i = 0; i < r.n; i++)
                share = r.joint[i] == j ? fmax(share, shares[i]) : share;
            // Amounts are kept to two digits, so that what is printed is what was tried.
            double next = soften ? poise_round_toward(0.8 * amount[j], 2, -1)
                                 : poise_round_toward(1.2 * amount[j] + 0.2 * inertia[j], 2, 1);
            for (int i = 0; i < r.n && share > 0.7 * top; i++)
                if (r.joint[i] == j)
                    change_row(&r, i, soften, soften ? next / amount[j] : next - amount[j],
                               out->method);
            amount[j] = share > 0.7 * top ? next : amount[j];
            if (soften && amount[j] < POISE_LEAST_STIFFNESS)
                return;
        }
    }
    poise_text *text = poise_text_new(pool);
    const bool dampers =
        soften && out->method != POISE_IMPLICIT_DAMPING && out->method != POISE_STABLE_PD;
    poise_put(text, !soften   ? "more inertia (armature, kg m²):"
                    : dampers ? "softer joints, at the same damping ratio; stiffness times:"
                              : "softer joints; stiffness times:");
    poise_remedy remedy = {.stiffness = POISE_NEW(pool, poise_value, out->joint_count),
                           .damping = POISE_NEW(pool, poise_value, out->joint_count)};
    for (int j = 0, named = 0; j < out->joint_count; j++) {
        const poise_joint *joint = out->joints[j];
        if (amount[j] == soften)
            continue;
        poise_putf(text, "%s %s %s", named++ ? "," : "", joint->name, POISE_NUM(amount[j]));
        remedy.stiffness[remedy.gain_count] =
            (poise_value){joint->name, joint->stiffness * amount[j]};
        remedy.damping[remedy.gain_count] =
            (poise_value){joint->name, joint->damping * (dampers ? sqrt(amount[j]) : 1)};
        remedy.gain_count += soften;
    }
    remedy.text = text->data;
    offer(pool, out, remedy);
}

void poise_find_rig_remedies(poise_pool *pool, poise_rig_result *out, const poise_rig_matrices *r,
                             const double *inertia)
{
    const double frame = out->dt * out->substeps;
    const int count = poise_substeps(frame, out->limit);
    if (count && poise_rig_is_stable(r, out->method, frame / count))
        offer(pool, out,
              (poise_remedy){poise_format(pool, "%d substeps a frame (%s Hz)", count,
                                          POISE_NUM(count / frame)),
                             .substeps = count});
    for (int soften = 1;
         soften >= 0 && out->limit > 0 && (r->n <= 60 || poise_has_energy_test(out->method));
         soften--)
        try_change(pool, out, r, inertia, soften);
    for (int k = 0; k < out->limit_count && !out->engine; k++)
        if (out->limits[k]->limit > out->dt)
            offer(pool, out,
                  (poise_remedy){poise_format(pool, "the method %s",
                                              poise_method_name(out->limits[k]->method)),
                                 .method = out->limits[k]->method});
}
