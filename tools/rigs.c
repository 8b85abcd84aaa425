// A rig, and the options that only rigs take.
#include "tool.h"

#include <math.h>

bool is_rig(invocation *call, const char *path)
{
    static const char *const endings[] = {".xml",    ".mjcf",  ".urdf", ".csv", ".tsv",
                                          ".prefab", ".unity", ".tscn", ".scn"};
    source file = {0};
    if (is_workbook(path))
        return peek_source(call, path, &file) && poise_is_bone_workbook(file.data, file.length);
    for (int k = 0; k < COUNT(endings); k++)
        if (has_ending(path, endings[k]))
            return true;
    return false;
}

poise_bytes *report_rig(const poise_model *model, const void *result, const char *name,
                        poise_output format, poise_error *error)
{
    (void)model;
    return poise_report_rig(result, name, format, error);
}

int refuse_rig_flags(invocation *call)
{
    const char *given = rig_flag_given(call);
    for (int k = 0; k < call->operands.count; k++)
        given = !given || is_rig(call, call->operands.items[k]) ? NULL : given;
    return given
               ? complain(call, EXIT_BAD_INPUT,
                          "%s and its like are for rigs; change a model's param with --set", given)
               : EXIT_DONE;
}

/// Those for every joint go first, so that one for a single joint wins wherever it stands.
static int read_gains(invocation *call, const char *flag, words given, const poise_value **gains,
                      int *count)
{
    poise_value *values = allocate(call, given.count, sizeof *values);
    int status = EXIT_DONE;
    for (int k = 0; k < 2 * given.count && !status; k++) {
        const char *text = given.items[k % given.count], *equals = strrchr(text, '=');
        if (!equals != (k < given.count))
            continue;
        values[*count].name = equals ? format_text(call, "%.*s", (int)(equals - text), text) : NULL;
        status = read_number(call, flag, equals ? equals + 1 : text, 0, HUGE_VAL,
                             &values[(*count)++].value);
    }
    *gains = values;
    return status;
}

const char *rig_path(invocation *call, const char *path)
{
    return call->directory ? format_text(call, "%s/%s", call->directory, path) : path;
}

int load_rig(invocation *call, const char *path, source *file, const poise_rig **rig)
{
    poise_rig_options options = poise_rig_defaults();
    poise_error error;
    options.engine = call->engine;
    options.method = call->load.method;
    options.dt = call->load.dt;
    options.has_gravity = call->gravity != NULL;
    if ((call->operands.count == 1 || call->command != &check_command) &&
        (call->goals.count || call->sets.count || call->params.count || call->hz ||
         call->options.ranges || call->options.float32))
        return complain(
            call, EXIT_BAD_INPUT,
            "--set, --params, --require, --hz, --ranges and --float32 are for models; a rig takes "
            "--stiffness, --damping and --dt");
    const int root = read_choice(call, "--root", call->root, "fixed", "free"),
              up = read_choice(call, "--up", call->up, "y", "z");
    int64_t iterations = 0, substeps = 0, trials = 0;
    if (root < 0 || up < 0 ||
        read_count(call, "--iterations", call->iterations, 1, 255, &iterations) ||
        read_count(call, "--substeps", call->substeps, 1, 64, &substeps) ||
        read_count(call, "--trials", call->trials, 1, 100000, &trials) ||
        read_number(call, "--max-gap", call->max_gap, 1e-300, HUGE_VAL, &options.max_gap) ||
        read_number(call, "--max-past-limit", call->max_past_limit, 1e-300, 360,
                    &options.max_past_limit) ||
        read_number(call, "--least-mass", call->least_mass, 1e-300, 1e9, &options.least_mass) ||
        read_number(call, "--max-stretch", call->max_stretch, 1e-300, HUGE_VAL,
                    &options.max_stretch) ||
        read_number(call, "--max-sag", call->max_sag, 1e-300, HUGE_VAL, &options.max_sag) ||
        read_number(call, "--gravity", call->gravity, -HUGE_VAL, HUGE_VAL, &options.gravity) ||
        read_number(call, "--kick", call->kick, 1e-300, M_PI, &options.kick) ||
        read_number(call, "--stiffness-times", call->stiffness_times, 1e-300, 1e12,
                    &options.stiffness_times) ||
        read_number(call, "--damping-times", call->damping_times, 1e-300, 1e12,
                    &options.damping_times) ||
        read_gains(call, "--stiffness", call->stiffness, &options.stiffness,
                   &options.stiffness_count) ||
        read_gains(call, "--damping", call->damping, &options.damping, &options.damping_count) ||
        (!file->data && read_source(call, path, file)))
        return EXIT_BAD_INPUT;
    options.iterations = (int)iterations;
    options.substeps = (int)substeps;
    options.trials = (int)trials;
    options.stabilise = call->stabilise;
    options.apart = call->apart.items;
    options.apart_count = call->apart.count;
    options.solver = call->solver;
    options.root = (poise_rig_root)root;
    options.y_up = up == 1;
    options.find_limit = call->command == &timestep_command;
    *rig = keep(call,
                poise_rig_parse(file->data, file->length, rig_path(call, path), &options, &error));
    return *rig ? EXIT_DONE : report_error(call, path, &error);
}

int check_rig(invocation *call, const char *path, poise_rig_result **result)
{
    const poise_rig *rig = NULL;
    poise_error error;
    const int status = load_rig(call, path, &(source){0}, &rig);
    if (status)
        return status;
    *result = poise_rig_check(rig, &call->options, &error);
    return *result ? EXIT_DONE : report_error(call, path, &error);
}
