// A request is lines: `file=NAME`, `ask=TEXT`, and flags to follow the command line of `serve`.
// After an empty line may come the editor's text. So the page can ask for nothing that a command
// could not, and the files are read afresh each time.
#include "page.h"

REPORTER(report_check, poise_report_check)
REPORTER(report_survey, poise_report_survey)

static int print_bytes(request *r, poise_bytes *bytes, const poise_error *error)
{
    keep(r->call, bytes);
    if (!bytes)
        return report_error(r->call, *r->call->operands.items, error);
    fwrite(bytes->data, 1, bytes->length, r->call->out);
    return EXIT_DONE;
}

static int load(request *r, poise_model **model)
{
    return load_model(r->call, *r->call->operands.items, model);
}

static int print_check(request *r, poise_output format)
{
    invocation *call = r->call;
    const char *path = *call->operands.items;
    poise_model *model = NULL;
    poise_rig_result *rig = NULL;
    poise_error error;
    const bool of_rig = is_rig(call, path);
    // A rig's pictures take long, and come with its remedies.
    call->options.traced = format == POISE_AS_VIEW && (!of_rig || !call->options.no_remedies);
    call->options.both_runs = call->options.traced && !of_rig;
    const int status = of_rig ? check_rig(call, path, &rig) : load(r, &model);
    if (status)
        return status;
    const void *result = keep(call, rig ? (void *)rig : poise_check(model, &call->options, &error));
    return print_bytes(r,
                       result ? (rig ? report_rig : report_check)(
                                    model, result, short_name(call, path), format, &error)
                              : NULL,
                       &error);
}

static int print_view(request *r)
{
    r->call->options.no_remedies = true;
    return print_check(r, POISE_AS_VIEW);
}

static int print_remedies(request *r)
{
    return print_check(r, POISE_AS_VIEW);
}

static int print_verdict(request *r)
{
    r->call->options.no_remedies = true;
    return print_check(r, POISE_AS_HEADLINE);
}

/// Only reads it. Its errors and warnings are the answer.
static int print_mistakes(request *r)
{
    poise_model *model;
    const poise_rig *rig;
    const char *path = *r->call->operands.items;
    r->call->err = r->call->out;
    (void)(is_rig(r->call, path) ? load_rig(r->call, path, &(source){0}, &rig) : load(r, &model));
    return EXIT_DONE;
}

/// `ask` is the ends of a slider, and then the name of its knob.
static int print_track(request *r)
{
    poise_model *model;
    poise_error error;
    char *name;
    poise_axis axis = {.from = strtod(r->ask, &name)};
    axis.to = strtod(name, &name);
    axis.name = name + (*name == ' ');
    const int status = load(r, &model);
    if (status)
        return status;
    const void *survey = keep(r->call, poise_survey_axis(model, &axis, &r->call->options, &error));
    return print_bytes(r, survey ? report_survey(model, survey, NULL, POISE_AS_JSON, &error) : NULL,
                       &error);
}

static int print_found(request *r)
{
    poise_model *model;
    poise_error error;
    const int status = load(r, &model);
    return status ? status : print_bytes(r, poise_find_params(model, r->ask, &error), &error);
}

static int print_workbook(request *r)
{
    poise_model *model;
    poise_error error;
    const int status = load(r, &model);
    return status ? status : print_bytes(r, poise_model_workbook(model, NULL, 0, &error), &error);
}

/// The file, and then the flags in force, a word on each line. With `ask`, only those to store.
static int print_flags_in_force(request *r)
{
    const words all = flags_in_force(r->call, *r->ask);
    if (!*r->ask)
        fprintf(r->call->out, "%s\n", *r->call->operands.items);
    for (int k = 0; k < all.count; k++)
        fprintf(r->call->out, "%s\n", all.items[k]);
    return EXIT_DONE;
}

typedef struct job {
    const char *name;
    int (*run)(request *r);
    enum {
        AT_ONCE,
        LATER,
        FILELESS
    } kind; ///< Later work leaves the other cores to the next verdict.
} job;

static const job jobs[] = {
    {"view", print_view},
    {"mistakes", print_mistakes},
    {"search", print_found},
    {"workbook", print_workbook},
    {"file", print_file},
    {"flags", print_flags_in_force},
    {"save", save_file},
    {"remedies", print_remedies, LATER},
    {"track", print_track, LATER},
    {"verdict", print_verdict, LATER},
    {"stamp", print_stamp, FILELESS},
    {"shelf", print_shelf, FILELESS},
};

static int read_request(request *r, const char *body)
{
    invocation *call = r->call;
    const char *gap = strstr(body, "\n\n"), *file = "";
    const words lines = split(
        call, format_text(call, "%.*s", (int)(gap ? (size_t)(gap - body) : strlen(body)), body),
        "\n");
    words changes = {0};
    r->edited = gap ? gap + 2 : NULL;
    for (int k = 0; k < lines.count; k++) {
        const char *line = lines.items[k];
        if (strncmp(line, "file=", strlen("file=")) == 0)
            file = line + strlen("file=");
        else if (strncmp(line, "ask=", strlen("ask=")) == 0)
            r->ask = line + strlen("ask=");
        else if (is_value_flag(line) || strncmp(line, "--set=", strlen("--set=")) == 0)
            append(call, &changes, line);
        else if (*line)
            return complain(call, EXIT_BAD_INPUT, "the page may change only values");
    }
    const words given = *file ? (words){0} : r->page->call->args;
    call->empty_clears = true;
    int status = take_flags(call, given.count, given.items);
    status = status ? status : take_flags(call, changes.count, changes.items);
    status = status ? status : finish_flags(call);
    call->load.only_program = r->page->program;
    return status ? status : choose_file(r, file);
}

static int do_job(request *r, const char *name, const char *body, poise_exchange *exchange)
{
    invocation *call = r->call;
    if (strcmp(name, "drop") == 0)
        return take_dropped(r, body, poise_exchange_length(exchange));
    for (const job *j = jobs; j < jobs + COUNT(jobs); j++) {
        if (strcmp(name, j->name) != 0)
            continue;
        const int status = j->kind == FILELESS ? EXIT_DONE : read_request(r, body);
        call->options.progress = poise_exchange_wanted;
        call->options.context = exchange;
        call->options.threads = j->kind == LATER ? 1 : call->options.threads;
        return status ? status : j->run(r);
    }
    return complain(call, EXIT_BAD_INPUT, "there is no such job");
}

void answer_page(void *context, const char *name, const char *body, poise_exchange *exchange)
{
    poise_os_stream answer, complaint;
    if (!poise_os_open_stream(&answer) || !poise_os_open_stream(&complaint))
        out_of_memory();
    invocation call = {.command = &serve_command,
                       .out = answer.file,
                       .err = complaint.file,
                       .options = poise_defaults(),
                       .load = poise_load_defaults()};
    const int status = do_job(&(request){context, &call, ""}, name, body, exchange);
    watch_files(context, call.read);
    if (!poise_os_close_stream(&answer) || !poise_os_close_stream(&complaint))
        out_of_memory();
    if (status)
        poise_exchange_reply(exchange, false, complaint.text);
    else
        poise_exchange_send(exchange, answer.text, answer.length);
    free(answer.text);
    free(complaint.text);
    release_all(&call);
}
