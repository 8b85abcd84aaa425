#include "base/limits.h"
#include "base/unicode.h"
#include "model/model.h"
#include "numeric/linear.h"
#include "rig/rig.h"

enum { MOST_FREEDOMS = 600 };

static void apply_gains(poise_rig *rig, const poise_value *gains, int count, bool damping)
{
    POISE_SCRATCH(scratch);
    for (int k = 0; k < count; k++) {
        poise_guess guess = {.typed = gains[k].name};
        bool found = false;
        if (!(gains[k].value >= 0 && isfinite(gains[k].value)))
            POISE_REFUSE("a gain must be 0 or more");
        for (poise_rig_joint *joint = rig->joints; joint < rig->joints + rig->joint_count;
             joint++) {
            if (gains[k].name)
                poise_guess_offer(&guess, joint->name);
            if (gains[k].name ? strcmp(gains[k].name, joint->name) == 0
                              : joint->type != POISE_FREE) {
                *(damping ? &joint->damping : &joint->stiffness) = gains[k].value;
                found = true;
            }
        }
        if (!found && gains[k].name)
            POISE_REFUSE("the rig has no joint '%s'%s", gains[k].name,
                         poise_guess_hint(scratch, &guess));
    }
}

/// A frequency and a damping ratio are taken against the inertia of all that hangs from the joint.
static void apply_bones(poise_pool *pool, poise_rig *rig, const poise_bone_joint *bones)
{
    POISE_SCRATCH(scratch);
    double *mass = poise_matrix(scratch, rig->freedoms);
    poise_body_forces(poise_body_new(scratch, rig), poise_vector(scratch, rig->freedoms), NULL,
                      mass);
    for (int j = 0; j < rig->joint_count; j++) {
        poise_rig_joint *joint = &rig->joints[j];
        double inertia = 0;
        for (int i = joint->first; i < joint->first + joint->count; i++)
            inertia += POISE_AT(mass, rig->freedoms, i, i) / joint->count;
        joint->name = poise_format(pool, "%s", bones[j].name);
        if (!isnan(bones[j].hertz) && joint->type != POISE_FREE)
            joint->stiffness = inertia * pow(2 * M_PI * bones[j].hertz, 2);
        if (!isnan(bones[j].ratio))
            joint->damping = 2 * bones[j].ratio * sqrt(joint->stiffness * inertia);
    }
}

typedef struct file {
    const char *bytes, *path;
    size_t length;
    const poise_rig_options *options;
} file;

static void load(poise_pool *pool, void *result, void *context)
{
    POISE_SCRATCH(scratch);
    const file *in = context;
    poise_rig *rig = result;
    poise_rig_options *options = &rig->options;
    *options = poise_rig_defaults();
    poise_adopt_options(options, in->options);
    if (in->length > POISE_MAX_FILE_BYTES)
        POISE_REFUSE("the rig is too large: the limit is %d MB", POISE_MAX_FILE_BYTES >> 20);
    const char *text = poise_decode(scratch, in->bytes, in->length);
    const bool is_xml = text[strspn(text, " \t\n")] == '<';
    poise_bone_joint *bones = NULL;
    poise_dynamics_load(pool, rig,
                        is_xml ? text : poise_bones_to_mjcf(scratch, in->bytes, in->length, &bones),
                        in->path);
    bool moves = false;
    for (int j = 0; j < rig->joint_count; j++)
        moves |= rig->joints[j].type != POISE_FREE;
    if (!moves || rig->freedoms > MOST_FREEDOMS)
        POISE_REFUSE(moves ? "the rig is too large: the limit is %d degrees of freedom"
                           : "the rig has no joint that bends or slides%.0d",
                     moves ? MOST_FREEDOMS : 0);
    if (bones)
        apply_bones(pool, rig, bones);
    if (!is_xml || strstr(text, "<robot"))
        rig->file_method = POISE_NO_METHOD;
    apply_gains(rig, options->stiffness, options->stiffness_count, false);
    apply_gains(rig, options->damping, options->damping_count, true);
    poise_dynamics_set_gains(rig);
    options->stiffness = options->damping = NULL;
    options->engine = options->engine ? poise_format(pool, "%s", options->engine) : NULL;
}

poise_rig *poise_rig_parse(const char *bytes, size_t length, const char *path,
                           const poise_rig_options *options, poise_error *error)
{
    return poise_produce(sizeof(poise_rig), load, &(file){bytes, path, length, options}, error);
}

void poise_rig_free(poise_rig *rig)
{
    poise_result_free(rig);
}
