#include "tool.h"

#include <math.h>

// In the order that reads best in the table.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
typedef struct flag {
    const char *name,
        *value; ///< `value` is NULL for a switch.
    size_t offset;
    enum { FOR_SOME, FOR_RIGS, FOR_ALL } users;
    const char *help;
    bool repeats;
} flag;

#define AT(member) offsetof(invocation, member)

static const flag flags[] = {
    {"--ranges", NULL, AT(options.ranges), FOR_SOME, "also try combinations of the params' ranges"},
    {"--no-rivals", NULL, AT(options.no_rivals), FOR_SOME,
     "do not look for what other starts lead to"},
    {"--no-remedies", NULL, AT(options.no_remedies), FOR_SOME,
     "do not search for changes that mend a failure"},
    {"--ideal", NULL, AT(options.ideal), FOR_SOME,
     "take goals on the equations, not on the shipped loop"},
    {"--require", "COND...", AT(goals), FOR_SOME, "one more goal, as in 'lowest(gold) >= 0'",
     .repeats = true},
    {"--at", "T", AT(at), FOR_SOME, "freeze the time at T, and leave jumps out"},
    {"--hz", "30,60,144", AT(hz), FOR_SOME, "set these frame rates side by side"},
    {"--as-shipped", NULL, AT(options.as_shipped), FOR_SOME,
     "use the model's own step, not an accurate solver"},
    {"--float32", NULL, AT(options.float32), FOR_SOME,
     "round every operation as a game's float does"},
    {"--each-member", NULL, AT(load.each_member), FOR_SOME,
     "make a state of each member of an array with over 1,000"},
    {"--max-jumps", "N", AT(max_jumps), FOR_SOME, "give up after N jumps (a million)"},
    {"--show", "E,...", AT(show), FOR_SOME, "the columns: expressions, arrays or 'all'",
     .repeats = true},
    {"--every", "T", AT(every), FOR_SOME, "a row at each multiple of T, and no others"},
    {"--log", NULL, AT(options.log_axis), FOR_SOME, "draw on a log axis"},
    {"--ledger", NULL, AT(ledger), FOR_SOME,
     "show and draw only where each state's flows come from and go"},
    {"--levers", "MEASURE", AT(measure), FOR_SOME,
     "rank the params by their effect on this (the first goal's)"},
    {"--markdown", NULL, AT(markdown), FOR_SOME, "write Markdown, as for a pull request"},
    {"--fit", "FILE", AT(fit), FOR_SOME,
     "match a table of observations, in place of meeting the goals"},
    {"--against", "LOG", AT(against), FOR_SOME,
     "replay a recording of the game, in place of a second model"},
    {"--junit", "FILE", AT(junit), FOR_SOME,
     "also write JUnit XML, with a test case for each goal"},
    {"--hash", NULL, AT(hash), FOR_SOME, "print a hash of the run's bits"},
    {"--text", NULL, AT(text), FOR_SOME, "a summary for a person, in place of CSV"},
    {"--cycles", NULL, AT(options.cycles), FOR_SOME,
     "follow cycles too; for an update model, also draw the orbit diagram"},
    {"--edges", NULL, AT(options.edges), FOR_SOME,
     "also follow and draw the curves where rests change"},
    {"--fate", NULL, AT(options.fate), FOR_SOME,
     "run each cell from the start; an axis may be a start value"},
    {"--verdict", NULL, AT(options.verdict), FOR_SOME, "class each cell by the whole check"},
    {"--color", "WHAT", AT(options.colour), FOR_SOME,
     "colour by stability, settling, limit, or a measure such as 'final(deer)'"},
    {"--vary", "A,B", AT(vary), FOR_SOME,
     "the params to search, or A=LO:HI (all that have a range)"},
    {"--population", "N", AT(population), FOR_SOME, "candidates in a generation"},
    {"--generations", "N", AT(generations), FOR_SOME, "how many generations"},
    {"--seed", "N", AT(seed), FOR_SOME, "for everything random"},
    {"--runs", "N", AT(runs), FOR_SOME, "with chance: make this many runs"},
    {"--run", "K", AT(run), FOR_SOME, "with chance: replay that run of the seed"},
    {"--tolerance", "X", AT(tolerance), FOR_SOME,
     "the gap in any state that counts as parting (drift: 0.001; compare: the log's rounding)"},
    {"--lang", "c|csharp|js", AT(lang), FOR_SOME, "the language to write"},
    {"--name", "NAME", AT(name), FOR_SOME, "the prefix or class name (from the file's name)"},
    {"--namespace", "NAME", AT(options.name_space), FOR_SOME, "put the C# class in this namespace"},
    {"--engine", "NAME", AT(engine), FOR_RIGS,
     "rig: mujoco, jolt, godot3d, box2d, physx, unity, bullet, godot, or your own"},
    {"--iterations", "N", AT(iterations), FOR_RIGS,
     "rig: of the engine's solver; for box2d, substeps"},
    {"--substeps", "N", AT(substeps), FOR_RIGS, "rig: cut each frame into N steps"},
    {"--trials", "N", AT(trials), FOR_RIGS,
     "rig: make N drops, hits and hangs, even without limits"},
    {"--max-gap", "METRES", AT(max_gap), FOR_RIGS,
     "rig: fail if the median trial leaves a joint this open (0.01; Bullet 0.025)"},
    {"--max-past-limit", "DEGREES", AT(max_past_limit), FOR_RIGS,
     "rig: fail if it holds a joint this far past a limit (25)"},
    {"--least-mass", "KG", AT(least_mass), FOR_RIGS, "rig: give lighter bones this mass"},
    {"--stabilise", NULL, AT(stabilise), FOR_RIGS, "rig: call Jolt's RagdollSettings::Stabilize()"},
    {"--no-collide", "A,B...", AT(apart), FOR_RIGS,
     "rig: let these two bones pass through one another", .repeats = true},
    {"--solver", "pgs|tgs", AT(solver), FOR_RIGS, "rig: PhysX's solver (pgs)"},
    {"--max-stretch", "METRES", AT(max_stretch), FOR_RIGS,
     "rig: fail if its joints open by more, in all"},
    {"--max-sag", "RATIO", AT(max_sag), FOR_RIGS,
     "rig: fail if it sinks more than this many times too far"},
    {"--root", "free|fixed", AT(root), FOR_RIGS,
     "rig: in place of what a URDF or a bone table has"},
    {"--up", "y|z", AT(up), FOR_RIGS, "rig: the axis that gravity pulls against (z)"},
    {"--stiffness", "[JOINT=]K...", AT(stiffness), FOR_RIGS, "rig: for one joint, or for all",
     .repeats = true},
    {"--damping", "[JOINT=]C...", AT(damping), FOR_RIGS, "rig: for one joint, or for all",
     .repeats = true},
    {"--stiffness-times", "F", AT(stiffness_times), FOR_RIGS, "rig: multiply every stiffness"},
    {"--damping-times", "F", AT(damping_times), FOR_RIGS, "rig: multiply every damping"},
    {"--gravity", "G", AT(gravity), FOR_RIGS, "rig: downward gravity, in place of the file's"},
    {"--kick", "RADIANS", AT(kick), FOR_RIGS,
     "rig: also find the step that survives a kick of this size"},
    {"--port", "N", AT(port), FOR_SOME, "listen on this port (any that is free)"},
    {"--no-open", NULL, AT(no_open), FOR_SOME, "print the address, and start no browser"},
    {"--set", "NAME=E...", AT(sets), FOR_ALL, "change a param, a const or a start value",
     .repeats = true},
    {"--params", "FILE...", AT(params), FOR_ALL, "the same from JSON, CSV or TSV", .repeats = true},
    {"--allow-run", NULL, AT(load.allow_run), FOR_ALL,
     "let a model start the program that it names"},
    {"--method", "M", AT(method), FOR_ALL, "replace the method of the step line"},
    {"--dt", "E", AT(dt), FOR_ALL, "replace the step, as in 1/60"},
    {"--until", "T", AT(until), FOR_ALL, "replace the until line"},
    {"--jacobian", "exact|fd", AT(jacobian), FOR_ALL, "exact derivatives, or finite differences"},
    {"--json", NULL, AT(json), FOR_ALL, "write JSON"},
    {"--csv", NULL, AT(csv), FOR_ALL, "write CSV"},
    {"--plot", "FILE", AT(plot), FOR_ALL, "draw to .svg, .png or .pdf, or write the script to .gp"},
    {"-o", "FILE", AT(output), FOR_ALL, "write to this file"},
    {"--threads", "N", AT(threads), FOR_ALL, "use N threads; results do not depend on it"},
    {"--help", NULL, AT(help), FOR_ALL, "show this"},
};

static bool takes(const command *cmd, const flag *f)
{
    char word[32];
    snprintf(word, sizeof word, "%s ", f->name);
    if (cmd->own_format && (f->offset == AT(json) || f->offset == AT(csv) || f->offset == AT(plot)))
        return false;
    return f->users == FOR_ALL || strstr(cmd->flags, word);
}

void print_flags(FILE *out, const command *cmd)
{
    for (const flag *f = flags; f < flags + COUNT(flags); f++)
        if (takes(cmd, f))
            fprintf(out, "  %s %-*s %s\n", f->name, 24 - (int)strlen(f->name),
                    f->value ? f->value : "", f->help);
}

const char *suggest(invocation *call, const char *typed, const char *const *names, int count)
{
    const char *best = poise_nearest_name(typed, names, count);
    return best ? format_text(call, "; did you mean '%s'?", best) : "";
}

words split(invocation *call, const char *text, const char *separators)
{
    words parts = {0};
    for (;; text++) {
        text += strspn(text, " ");
        int length = 0;
        for (int depth = 0; text[length] && ((depth > 0 && text[length] == ',') ||
                                             !strchr(separators, text[length]));
             length++)
            depth += (text[length] == '[') - (text[length] == ']');
        int kept = length;
        while (kept && text[kept - 1] == ' ')
            kept--;
        append(call, &parts, format_text(call, "%.*s", kept, text));
        text += length;
        if (!*text)
            return parts;
    }
}

int read_number(invocation *call, const char *name, const char *text, double low, double high,
                double *value)
{
    poise_error error;
    if (!text)
        return EXIT_DONE;
    if (!poise_number_parse(text, value, &error))
        return complain(call, EXIT_BAD_INPUT, "%s %s: %s", name, text, error.message);
    if (*value < low && low > 0 && low < 1e-100)
        return complain(call, EXIT_BAD_INPUT, "%s must be above 0, not %s", name, text);
    if (*value < low || *value > high)
        return complain(call, EXIT_BAD_INPUT, "%s must be at %s %.15g, not %s", name,
                        *value < low ? "least" : "most", *value < low ? low : high, text);
    return EXIT_DONE;
}

int read_count(invocation *call, const char *name, const char *text, double low, double high,
               int64_t *count)
{
    double value = (double)*count;
    int status = read_number(call, name, text, low, high, &value);
    if (!status && value != floor(value))
        return complain(call, EXIT_BAD_INPUT, "%s must be a whole number, not %s", name, text);
    *count = status ? 0 : (int64_t)value;
    return status;
}

int read_choice(invocation *call, const char *name, const char *text, const char *first,
                const char *second)
{
    if (!text || strcmp(text, first) == 0 || strcmp(text, second) == 0)
        return !text ? 0 : strcmp(text, first) == 0 ? 1 : 2;
    complain(call, EXIT_BAD_INPUT, "%s is '%s' or '%s', not '%s'", name, first, second, text);
    return -1;
}

const char *rig_flag_given(const invocation *call)
{
    for (const flag *f = flags; f < flags + COUNT(flags); f++) {
        const void *place = (const char *)call + f->offset;
        if (f->users == FOR_RIGS && (!f->value    ? *(const bool *)place
                                     : f->repeats ? ((const words *)place)->count > 0
                                                  : *(const char *const *)place != NULL))
            return f->name;
    }
    return NULL;
}

int read_axis(invocation *call, const char *text, bool counted, poise_axis *axis)
{
    const char *equals = strchr(text, '=');
    const words parts = split(call, equals ? equals + 1 : "", ":");
    int64_t count = axis->count;
    if (!equals || parts.count < 2 || parts.count > 2 + counted)
        return complain(call, EXIT_BAD_INPUT, "'%s' is not of the form NAME=LO:HI%s", text,
                        counted ? ":N" : "");
    axis->name = *split(call, text, "=").items;
    int status = read_number(call, axis->name, parts.items[0], -HUGE_VAL, HUGE_VAL, &axis->from);
    status = status ? status
                    : read_number(call, axis->name, parts.items[1], -HUGE_VAL, HUGE_VAL, &axis->to);
    status = status || parts.count < 3
                 ? status
                 : read_count(call, "the count of an axis", parts.items[2], 1, 1e9, &count);
    axis->count = (int)count;
    return status;
}

static int read_numbers(invocation *call)
{
    poise_options *o = &call->options;
    int64_t threads = 0, seed = 0, population = 0, generations = 0;
    const words rates = call->hz ? split(call, call->hz, ",") : (words){0};
    double *hz = allocate(call, rates.count, sizeof *hz);
    bool bad = read_number(call, "--dt", call->dt, 1e-300, HUGE_VAL, &call->load.dt) ||
               read_number(call, "--until", call->until, 1e-300, 1e280, &call->load.until) ||
               read_number(call, "--every", call->every, 1e-300, HUGE_VAL, &o->every) ||
               read_number(call, "--at", call->at, -HUGE_VAL, HUGE_VAL, &o->at) ||
               read_number(call, "--tolerance", call->tolerance, 1e-300, HUGE_VAL, &o->tolerance) ||
               read_count(call, "--threads", call->threads, 1, 1024, &threads) ||
               read_count(call, "--seed", call->seed, 0, 9e15, &seed) ||
               read_count(call, "--population", call->population, 4, 100000, &population) ||
               read_count(call, "--generations", call->generations, 1, 100000, &generations) ||
               read_count(call, "--runs", call->runs, 1, 1e8, &o->runs) ||
               read_count(call, "--run", call->run, 0, 9e15, &o->run) ||
               read_count(call, "--max-jumps", call->max_jumps, 1, 1e9, &o->max_jumps);
    for (int k = 0; k < rates.count && !bad; k++)
        bad = read_number(call, "--hz", rates.items[k], 1e-300, HUGE_VAL, &hz[k]);
    const words vary = call->vary ? split(call, call->vary, ",") : (words){0};
    call->load.requirements = call->goals.items;
    call->load.requirement_count = call->goals.count;
    o->vary = vary.items;
    o->vary_count = vary.count;
    o->threads = (int)threads;
    o->seed = (uint64_t)seed;
    o->population = (int)population;
    o->generations = (int)generations;
    o->freeze = call->at != NULL;
    o->rates_hz = hz;
    o->rate_count = rates.count;
    return bad ? EXIT_BAD_INPUT : EXIT_DONE;
}

static int interpret(invocation *call)
{
    poise_error error;
    call->options.progress = show_progress;
    call->options.context = call;
    call->options.traced = call->plot || call->command->own_format;
    if (call->directory && call->load.allow_run && !call->trusted)
        return complain(call, EXIT_BAD_INPUT,
                        "a notebook runs programs only if 'poise notebook' itself has --allow-run");
    call->load.allow_run |= call->trusted;
    call->load.folder = call->directory;
    if (call->json + call->csv + call->text + call->markdown > 1)
        return complain(call, EXIT_BAD_INPUT, "choose one of --json, --csv and %s",
                        call->markdown ? "--markdown" : "--text");
    if (call->method && !(call->load.method = poise_method_find(call->method, &error)))
        return report_error(call, NULL, &error);
    const int jacobian = read_choice(call, "--jacobian", call->jacobian, "exact", "fd");
    if (jacobian < 0)
        return EXIT_BAD_INPUT;
    call->options.jacobian = (poise_jacobian)jacobian;
    if (call->plot && !has_ending(call->plot, ".gp") && !has_ending(call->plot, ".svg") &&
        !has_ending(call->plot, ".png") && !has_ending(call->plot, ".pdf"))
        return complain(call, EXIT_BAD_INPUT,
                        "--plot takes a file that ends in .svg, .png, .pdf or .gp, not '%s'",
                        call->plot);
    if (call->plot && call->output && strcmp(call->plot, call->output) == 0)
        return complain(call, EXIT_BAD_INPUT, "--plot and -o name the same file");
    return read_numbers(call);
}

static const flag *find_flag(invocation *call, const char *name)
{
    static const char *const aliases[][2] = {{"-h", "--help"},
                                             {"--output", "-o"},
                                             {"--colour", "--color"},
                                             {"--stabilize", "--stabilise"}};
    words names = {0};
    for (int k = 0; k < COUNT(aliases); k++)
        name = strcmp(name, aliases[k][0]) == 0 ? aliases[k][1] : name;
    for (const flag *f = flags; f < flags + COUNT(flags); f++) {
        if (takes(call->command, f) && strcmp(name, f->name) == 0)
            return f;
        if (takes(call->command, f))
            append(call, &names, f->name);
    }
    complain(call, EXIT_BAD_INPUT, "'%s' has no option '%s'%s", call->command->name, name,
             suggest(call, name, names.items, names.count));
    return NULL;
}

int take_flags(invocation *call, int count, const char *const *args)
{
    bool only_operands = false;
    for (int i = 0; i < count; i++) {
        if (only_operands || args[i][0] != '-' || !args[i][1]) {
            append(call, &call->operands, args[i]);
            continue;
        }
        if ((only_operands = strcmp(args[i], "--") == 0))
            continue;
        const char *value = strchr(args[i], '=');
        const flag *f = find_flag(call, *split(call, args[i], "=").items);
        if (!f)
            return EXIT_BAD_INPUT;
        value = value ? value + 1 : f->value && i + 1 < count ? args[++i] : NULL;
        if (!value != !f->value)
            return complain(call, EXIT_BAD_INPUT, "%s takes %s", f->name,
                            f->value ? f->value : "no value");
        void *place = (char *)call + f->offset;
        if (!f->value)
            *(bool *)place = true;
        else if (f->repeats)
            append(call, place, value);
        else
            *(const char **)place = value;
    }
    return EXIT_DONE;
}

static const flag *flag_of(const char *word)
{
    for (const flag *f = flags; f < flags + COUNT(flags); f++)
        if (strlen(f->name) == strcspn(word, "=") && strncmp(word, f->name, strlen(f->name)) == 0)
            return f;
    return NULL;
}

bool is_value_flag(const char *word)
{
    const flag *f = flag_of(word);
    char name[32];
    snprintf(name, sizeof name, "%s ", f ? f->name : "?");
    return f && !f->value == !strchr(word, '=') &&
           (f->users == FOR_RIGS || strstr("--dt --method --until " JUDGE_FLAGS, name));
}

static bool holds(words list, const char *word)
{
    for (int k = 0; k < list.count; k++)
        if (strcmp(list.items[k], word) == 0)
            return true;
    return false;
}

/// The command line wins over a file, and a command passes over flags that it has no use for.
static int take_stored(invocation *call, const char *path, bool *alone)
{
    source file;
    poise_error error;
    int status = read_source(call, path, &file);
    if (status)
        return status;
    const poise_stored_flags *stored =
        keep(call, poise_params_flags(file.data, file.length, &error));
    if (!stored)
        return report_error(call, file.name, &error);
    *alone = stored->alone;
    for (int k = 0; k < stored->count && !status; k++) {
        const char *word = stored->items[k];
        if (!is_value_flag(word))
            return complain(call, EXIT_BAD_INPUT, "%s: a parameter file cannot give '%.60s'",
                            file.name, word);
        const flag *f = flag_of(word);
        const void *place = (char *)call + f->offset;
        const bool given = f->repeats ? holds(*(const words *)place, strchr(word, '=') + 1)
                                      : f->value && *(const char *const *)place;
        status = given || !takes(call->command, f) ? EXIT_DONE : take_flags(call, 1, &word);
    }
    return status;
}

int finish_flags(invocation *call)
{
    int status = EXIT_DONE;
    // A later file wins over an earlier one.
    for (int k = call->params.count - 1; k >= 0 && !status; k--) {
        bool alone = false;
        status = take_stored(call, call->params.items[k], &alone);
        if (alone)
            memmove(call->params.items + k, call->params.items + k + 1,
                    (--call->params.count - k) * sizeof *call->params.items);
    }
    for (const flag *f = flags; f < flags + COUNT(flags) && call->empty_clears; f++) {
        const char **place = (const char **)((char *)call + f->offset);
        if (f->value && !f->repeats && *place && !**place)
            *place = NULL;
    }
    return status ? status : interpret(call);
}

words flags_in_force(invocation *call, bool only_values)
{
    words all = {0};
    for (const flag *f = flags; f < flags + COUNT(flags); f++) {
        const void *place = (char *)call + f->offset;
        const words values = f->repeats ? *(const words *)place
                             : f->value
                                 ? (words){(const char **)place, !!*(const char *const *)place}
                                 : (words){NULL, *(const bool *)place};
        const bool loads = f->offset == AT(sets) || f->offset == AT(params) ||
                           f->offset == AT(load.allow_run) || f->offset == AT(jacobian);
        for (int k = 0; k < values.count; k++) {
            const char *word =
                values.items ? format_text(call, "%s=%s", f->name, values.items[k]) : f->name;
            if (is_value_flag(word) || (loads && !only_values))
                append(call, &all, word);
        }
    }
    return all;
}
