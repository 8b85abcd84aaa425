#include "../tool.h"

REPORTER(report, poise_report_check)
REPORTER(report_ledger, poise_report_ledger)

/// One verdict: of a rig, or of a model under one set of values.
typedef struct entry {
    const char *path, *label;
    const poise_model *model;
    void *result; ///< NULL if it could not be had.
    int status;
} entry;

static int print_entry(invocation *call, const entry *e, bool first)
{
    poise_error error;
    const char *where = e->label ? format_text(call, "%s, %s", e->path, e->label) : e->path;
    const poise_output format =
        chosen_format(call) == POISE_AS_TEXT ? POISE_AS_HEADLINE : chosen_format(call);
    const poise_bytes *text =
        e->result ? keep(call, (e->model ? report : report_rig)(
                                   e->model, e->result, short_name(call, e->path), format, &error))
                  : NULL;
    if (e->result && !text)
        return report_error(call, e->path, &error);
    if (call->csv) {
        static const char *const verdicts[] = {"pass", "fail", "error", "undecided"};
        fprintf(call->out, "%s%s,%s,%s\n", first ? "file,variant,verdict\n" : "",
                escaped(call, e->path, format), escaped(call, e->label ? e->label : "", format),
                verdicts[e->status]);
    } else {
        fprintf(call->out, "%.*s  [%s]\n", text ? (int)text->length - 1 : 5,
                text ? text->data : "ERROR", escaped(call, where, POISE_AS_TEXT));
    }
    return e->status;
}

/// Lines are printed as they come. JSON and JUnit are each one document, and wait for the last.
typedef struct batch {
    const poise_checked **held;
    int count;
    bool several;
} batch;

static void hold(invocation *call, const entry *e, batch *all)
{
    poise_checked *item = allocate(call, 1, sizeof *item);
    *item = (poise_checked){e->path,
                            e->label,
                            short_name(call, e->path),
                            e->status,
                            e->model,
                            e->model ? e->result : NULL,
                            e->model ? NULL : e->result,
                            e->result ? NULL : call->complained};
    all->held = with_room(call, all->held, all->count, sizeof *all->held);
    all->held[all->count++] = item;
}

static int finish(invocation *call, entry e, bool alone, batch *done)
{
    hold(call, &e, done);
    if (alone) {
        int failure = e.result ? show(call,
                                      !e.model       ? report_rig
                                      : call->ledger ? report_ledger
                                                     : report,
                                      e.model, e.result, NULL)
                               : EXIT_DONE;
        return failure ? failure : e.status;
    }
    keep(call, e.result);
    done->several = true;
    return call->json ? e.status : print_entry(call, &e, done->count == 1);
}

static int check_file(invocation *call, const char *path, batch *done)
{
    const bool one_file = !done->several && call->operands.count == 1;
    variants all = {0};
    if (is_rig(call, path)) {
        if (call->ledger)
            return complain(call, EXIT_BAD_INPUT, "a rig has no ledger");
        poise_rig_result *result = NULL;
        int status = check_rig(call, path, &result);
        return finish(
            call, (entry){path, NULL, NULL, result, result ? status_of(result->verdict) : status},
            one_file, done);
    }
    int status = load_variants(call, path, &all);
    if (!status && (all.count > 1 || !one_file) && call->ledger)
        status = complain(call, EXIT_BAD_INPUT, "--ledger is of one model, with one set of values");
    if (!status && all.count > 1 && call->plot)
        status = complain(call, EXIT_BAD_INPUT,
                          "--plot draws one check, and the parameter file has %d rows", all.count);
    if (status)
        return finish(call, (entry){.path = path, .status = status}, one_file, done);
    poise_options options = call->options;
    // A line for each has no room for remedies.
    options.no_remedies |= !call->json && (!one_file || all.count > 1);
    for (int v = 0; v < all.count; v++) {
        poise_error error;
        poise_check_result *result = poise_check(all.models[v], &options, &error);
        entry e = {path, all.labels[v], all.models[v], result,
                   result ? status_of(result->verdict) : report_error(call, path, &error)};
        status = worse_status(status, finish(call, e, one_file && all.count == 1, done));
    }
    return status;
}

static int run(invocation *call)
{
    batch done = {0};
    int status = open_folders(call, &done.several);
    if (status)
        return status;
    if ((call->operands.count > 1 || done.several) && call->plot)
        return complain(call, EXIT_BAD_INPUT, "--plot draws one model, and there are %d",
                        call->operands.count);
    for (int k = 0; k < call->operands.count; k++)
        status = worse_status(status, check_file(call, call->operands.items[k], &done));
    poise_error error;
    const poise_bytes *junit =
        call->junit ? keep(call, poise_report_junit(done.held, done.count, &error)) : NULL;
    if (call->junit)
        status =
            worse_status(status, junit ? write_file(call, call->junit, junit->data, junit->length)
                                       : report_error(call, NULL, &error));
    if (!done.several || !call->json)
        return status;
    const poise_bytes *text = keep(call, poise_report_checks(done.held, done.count, &error));
    if (text)
        fputs(text->data, call->out);
    return text ? status : report_error(call, NULL, &error);
}

const command check_command = {
    "check",
    "MODEL|RIG|FOLDER...",
    "Is it safe to ship?",
    "deer-wolves.poise --dt 7",
    "--junit --ledger --ranges --no-remedies --no-rivals " JUDGE_FLAGS RIG_FLAGS,
    1,
    INT32_MAX,
    run};
