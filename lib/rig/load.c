#include "base/limits.h"
#include "base/table.h"
#include "base/unicode.h"
#include "model/model.h"
#include "rig/assembly.h"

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
                if (damping)
                    joint->damping = gains[k].value;
                else
                    joint->stiffness = gains[k].value;
                found = true;
            }
        }
        if (!found && gains[k].name)
            POISE_REFUSE("the rig has no joint '%s'%s", gains[k].name,
                         poise_guess_hint(scratch, &guess));
    }
}

poise_vec poise_chosen_gravity(const poise_rig_options *options, poise_vec files)
{
    return options->has_gravity || options->y_up
               ? vec_times(vec_axis(options->y_up ? 1 : 2),
                           options->has_gravity ? -options->gravity : -vec_length(files))
               : files;
}

void poise_leave_out(poise_pool *pool, poise_rig *rig, const char *format, ...)
{
    poise_text *text = poise_text_new(pool);
    va_list args;
    va_start(args, format);
    poise_putv(text, format, args);
    va_end(args);
    for (int k = 0; k < rig->left_out_count; k++)
        if (strcmp(rig->left_out[k], text->data) == 0)
            return;
    POISE_PUSH(pool, rig->left_out, rig->left_out_count, text->data);
}

/// A name may have a comma in it.
static struct poise_pair pair_named(const poise_skeleton *s, const char *text)
{
    POISE_SCRATCH(scratch);
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++) {
        struct poise_pair pair = {{-1, -1}};
        const char *names[] = {poise_trimmed(scratch, text, comma - text),
                               poise_trimmed(scratch, comma + 1, strlen(comma + 1))};
        for (int k = 0; k < 2 * s->count; k++)
            pair.bones[k % 2] =
                strcmp(names[k % 2], s->bones[k / 2].name) == 0 ? k / 2 : pair.bones[k % 2];
        if (pair.bones[0] >= 0 && pair.bones[1] >= 0)
            return pair;
    }
    POISE_REFUSE("--no-collide takes two bones of the rig, as in '%s,%s', not '%s'", s->bones->name,
                 s->bones[s->count - 1].name, text);
}

poise_rig *poise_rig_with(poise_pool *pool, const poise_rig *given,
                          const poise_rig_options *options)
{
    poise_rig *rig = POISE_CLONE(pool, given, 1);
    poise_skeleton *s = &rig->skeleton;
    rig->joints = POISE_CLONE(pool, given->joints, given->joint_count);
    s->bones = POISE_CLONE(pool, s->bones, s->count);
    s->apart = POISE_CLONE(pool, s->apart, s->apart_count);
    apply_gains(rig, options->stiffness, options->stiffness_count, false);
    apply_gains(rig, options->damping, options->damping_count, true);
    for (poise_rig_joint *joint = rig->joints; joint < rig->joints + rig->joint_count; joint++) {
        joint->stiffness *=
            poise_or(options->stiffness_times, 1) / poise_or(given->options.stiffness_times, 1);
        joint->damping *=
            poise_or(options->damping_times, 1) / poise_or(given->options.damping_times, 1);
    }
    for (poise_bone_spec *bone = s->bones; bone < s->bones + s->count; bone++) {
        if (!(bone->mass > 0))
            continue;
        const double mass = fmax(bone->file_mass, options->least_mass);
        bone->inertia = vec_times(bone->inertia, mass / bone->mass);
        bone->mass = mass;
    }
    for (int k = 0; k < options->apart_count; k++)
        POISE_PUSH(pool, s->apart, s->apart_count, pair_named(s, options->apart[k]));
    // Its own file takes only the factors on its gains.
    rig->own_file = options->stiffness_count + options->damping_count ? NULL : rig->own_file;
    rig->options = *options;
    rig->options.stiffness_count = rig->options.damping_count = rig->options.apart_count = 0;
    rig->dynamics->take_changes(pool, rig);
    return rig;
}

typedef struct file {
    const char *bytes, *path;
    size_t length;
    const poise_rig_options *options;
} file;

static void load(poise_pool *pool, void *result, void *context);

static void release(void *rig)
{
    poise_result_free(rig);
}

static void load_freed(poise_pool *pool, poise_rig *rig, const file *in)
{
    poise_rig_options options = in->options ? *in->options : poise_rig_defaults();
    poise_error error;
    options.root = POISE_ROOT_FREE;
    poise_rig *freed = poise_produce(sizeof(poise_rig), load,
                                     &(file){in->bytes, in->path, in->length, &options}, &error);
    if (!freed && error.status == POISE_NO_MEMORY)
        poise_fail_with(&error);
    rig->freed = freed ? poise_own(pool, freed, release) : NULL;
}

static poise_rig_format format_of(const file *in, const char *text)
{
    text += strspn(text, " \t\n");
    if (*text == '<')
        return poise_is_urdf(text) ? POISE_URDF : POISE_MJCF;
    if (strncmp(text, "%YAML", strlen("%YAML")) == 0 ||
        strncmp(text, "--- !u!", strlen("--- !u!")) == 0)
        return POISE_PREFAB;
    if (strstr(text, "[gd_scene"))
        return POISE_TSCN;
    return in->path && poise_ends_with(in->path, ".tscn") ? POISE_TSCN : POISE_BONE_TABLE;
}

static void read_file(poise_pool *pool, poise_rig *rig, const file *in)
{
    POISE_SCRATCH(scratch);
    const char *path = in->path ? in->path : "";
    const bool is_unitys = poise_ends_with(path, ".prefab") || poise_ends_with(path, ".unity"),
               is_binary = (is_unitys && in->length > 1 && !in->bytes[0] && !in->bytes[1]) ||
                           poise_ends_with(path, ".scn");
    const char *text = is_binary || poise_is_workbook(in->bytes, in->length)
                           ? ""
                           : poise_decode(scratch, in->bytes, in->length);
    rig->format = format_of(in, text);
    if (is_unitys && rig->format != POISE_PREFAB)
        POISE_REFUSE("this is not Unity's text; if it is binary, set Asset Serialization to Force "
                     "Text, under Project Settings > Editor, and save it again");
    if (is_binary)
        POISE_REFUSE("this scene is binary; save it as .tscn");
    if (rig->format == POISE_MJCF && rig->options.root)
        POISE_REFUSE("--root is not for MJCF; add or remove the root's <freejoint/>");
    switch (rig->format) {
    case POISE_BONE_TABLE: poise_read_bones(pool, rig, in->bytes, in->length); break;
    case POISE_MJCF: poise_mujoco_load(pool, rig, text, in->path); break;
    case POISE_URDF:
        poise_mujoco_load(pool, rig, poise_prepare_urdf(pool, rig, text), in->path);
        break;
    case POISE_PREFAB: poise_read_unity(pool, rig, text, in->path); break;
    case POISE_TSCN: poise_read_godot(pool, rig, text, in->path); break;
    }
}

static void load(poise_pool *pool, void *result, void *context)
{
    const file *in = context;
    poise_rig *rig = result;
    poise_rig_options options = in->options ? *in->options : poise_rig_defaults();
    if (in->length > POISE_MAX_FILE_BYTES)
        POISE_REFUSE("the rig is too large: the limit is %d MB", POISE_MAX_FILE_BYTES >> 20);
    options.engine = options.engine ? poise_format(pool, "%s", options.engine) : NULL;
    options.solver = options.solver ? poise_format(pool, "%s", options.solver) : NULL;
    *rig = (poise_rig){
        .options = options, .weight = POISE_USUAL_GRAVITY, vec_axis(options.y_up ? 1 : 2)};
    read_file(pool, rig, in);
    bool moves = false;
    for (int j = 0; j < rig->joint_count; j++)
        moves |= rig->joints[j].type != POISE_FREE;
    if (!moves || rig->freedoms > MOST_FREEDOMS)
        POISE_REFUSE(moves ? "the rig is too large: the limit is %d degrees of freedom"
                           : "the rig has no joint that bends or slides%.0d",
                     moves ? MOST_FREEDOMS : 0);
    for (int i = 0; i < rig->skeleton.count; i++)
        rig->skeleton.bones[i].file_mass = rig->skeleton.bones[i].mass;
    rig->file_method =
        rig->format == POISE_URDF && !rig->sets_step ? POISE_NO_METHOD : rig->file_method;
    rig->weight = options.has_gravity ? options.gravity : rig->weight;
    options.y_up = rig->options.y_up;
    rig->options = poise_rig_defaults();
    *rig = *poise_rig_with(pool, rig, &options);
    if (rig->welded)
        load_freed(pool, rig, in);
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
