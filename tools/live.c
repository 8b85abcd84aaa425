// A request is the command line of `serve` with the page's changes after it, one on each line. So
// the page can ask for nothing that a command could not, and the files are read afresh each time.
#include "live.h"

#include <inttypes.h>

REPORTER(report_check, poise_report_check)
REPORTER(report_survey, poise_report_survey)

void watch_files(live_page *page, words paths)
{
    pthread_mutex_lock(&page->lock);
    for (int k = 0; k < paths.count; k++) {
        int place = 0;
        while (place < page->watched.count &&
               strcmp(page->watched.items[place], paths.items[k]) != 0)
            place++;
        if (place == page->watched.count)
            append(page->call, &page->watched, format_text(page->call, "%s", paths.items[k]));
    }
    pthread_mutex_unlock(&page->lock);
}

/// Text that changes when a file is saved.
static void print_stamp(live_page *page, FILE *out)
{
    pthread_mutex_lock(&page->lock);
    for (int k = 0; k < page->watched.count; k++)
        fprintf(out, "%" PRIu64 " ", poise_os_stamp(page->watched.items[k]));
    pthread_mutex_unlock(&page->lock);
}

/// What `check` would be given for the same answer, a word on each line.
static void print_command(const invocation *serve, FILE *out)
{
    for (int k = 0; k < serve->args.count; k++) {
        const char *word = serve->args.items[k];
        if (strcmp(word, "--no-open") != 0 && strncmp(word, "--port", strlen("--port")) != 0)
            fprintf(out, "%s\n", word);
        k += strcmp(word, "--port") == 0;
    }
}

/// None of these names a file.
static bool may_change(const char *word)
{
    static const char *const flags[] = {
        "--set=",       "--dt=",      "--method=",          "--engine=",       "--iterations=",
        "--stiffness=", "--damping=", "--stiffness-times=", "--damping-times="};
    bool allowed = false;
    for (int k = 0; k < COUNT(flags); k++)
        allowed |= strncmp(word, flags[k], strlen(flags[k])) == 0;
    return allowed;
}

static int take_changes(invocation *call, const invocation *serve, const char *body)
{
    const words lines = split(call, body, "\n");
    words changes = {0};
    for (int k = 0; k < lines.count; k++) {
        if (*lines.items[k] && !may_change(lines.items[k]))
            return complain(call, EXIT_BAD_INPUT, "the page may change only values");
        if (*lines.items[k])
            append(call, &changes, lines.items[k]);
    }
    int status = parse_flags(call, serve->args.count, serve->args.items);
    status = status ? status : parse_flags(call, changes.count, changes.items);
    call->engine = call->engine && *call->engine ? call->engine : NULL;
    return status;
}

static int print_check(invocation *call, bool verdict_only)
{
    const char *path = *call->operands.items;
    poise_model *model = NULL;
    poise_rig_result *rig = NULL;
    poise_error error;
    const bool of_rig = is_rig(call, path);
    call->options.traced = call->options.both_runs = !verdict_only && !of_rig;
    const int status = of_rig ? check_rig(call, path, &rig) : load_model(call, path, &model);
    if (status)
        return status;
    const void *result = keep(call, rig ? (void *)rig : poise_check(model, &call->options, &error));
    const poise_bytes *text =
        result ? keep(call, (rig ? report_rig : report_check)(
                                model, result, short_name(call, path),
                                verdict_only ? POISE_AS_HEADLINE : POISE_AS_VIEW, &error))
               : NULL;
    if (text)
        fputs(text->data, call->out);
    return text ? EXIT_DONE : report_error(call, path, &error);
}

/// `asked` is the ends of a slider, and then the name of its knob.
static int print_track(invocation *call, const char *asked)
{
    poise_model *model;
    poise_error error;
    char *name;
    poise_axis axis = {.from = strtod(asked, &name)};
    axis.to = strtod(name, &name);
    axis.name = name + (*name == ' ');
    const int status = load_model(call, *call->operands.items, &model);
    const void *survey =
        status ? NULL : keep(call, poise_survey_axis(model, &axis, &call->options, &error));
    const poise_bytes *text =
        survey ? keep(call, report_survey(model, survey, NULL, POISE_AS_JSON, &error)) : NULL;
    if (text)
        fputs(text->data, call->out);
    return status || text ? status : report_error(call, NULL, &error);
}

static int print_found(invocation *call, const char *text)
{
    poise_model *model;
    poise_error error;
    const int status = load_model(call, *call->operands.items, &model);
    const poise_bytes *found = status ? NULL : keep(call, poise_find_params(model, text, &error));
    if (found)
        fputs(found->data, call->out);
    return status || found ? status : report_error(call, NULL, &error);
}

/// Its name on one line, and then its bytes in hexadecimal, since an answer is text.
static int print_workbook(invocation *call)
{
    const char *path = *call->operands.items;
    poise_model *model;
    poise_error error;
    const int status = load_model(call, path, &model);
    const poise_bytes *copy =
        status ? NULL : keep(call, poise_model_workbook(model, NULL, 0, &error));
    if (!copy)
        return status ? status : report_error(call, NULL, &error);
    fprintf(call->out, "%s-tuned%s\n", short_name(call, path),
            is_workbook(path) ? strrchr(path, '.') : ".xlsx");
    for (size_t k = 0; k < copy->length; k++)
        fprintf(call->out, "%02x", (unsigned char)copy->data[k]);
    return EXIT_DONE;
}

static int do_job(live_page *page, invocation *call, const char *job, const char *body,
                  poise_exchange *exchange)
{
    const bool search = strcmp(job, "search") == 0, verdict = strcmp(job, "verdict") == 0,
               remedies = strcmp(job, "remedies") == 0, track = strcmp(job, "track") == 0;
    const size_t asked = track ? strcspn(body, "\n") : 0;
    const int status = take_changes(call, page->call, search ? "" : body + asked);
    call->options.progress = poise_exchange_wanted;
    call->options.context = exchange;
    call->options.no_remedies = !remedies;
    // The work that follows the verdict leaves the other cores to the next one.
    call->options.threads = verdict || remedies || track ? 1 : call->options.threads;
    if (status)
        return status;
    if (search)
        return print_found(call, body);
    if (track)
        return print_track(call, format_text(call, "%.*s", (int)asked, body));
    if (strcmp(job, "workbook") == 0)
        return print_workbook(call);
    if (verdict || remedies || strcmp(job, "view") == 0)
        return print_check(call, verdict);
    if (strcmp(job, "stamp") == 0)
        print_stamp(page, call->out);
    else if (strcmp(job, "command") == 0)
        print_command(page->call, call->out);
    else
        return complain(call, EXIT_BAD_INPUT, "there is no such job");
    return EXIT_DONE;
}

void answer_page(void *context, const char *job, const char *body, poise_exchange *exchange)
{
    poise_os_stream answer, complaint;
    if (!poise_os_open_stream(&answer) || !poise_os_open_stream(&complaint))
        out_of_memory();
    invocation call = {.command = &serve_command,
                       .out = answer.file,
                       .err = complaint.file,
                       .options = poise_defaults(),
                       .load = poise_load_defaults()};
    const int status = do_job(context, &call, job, body, exchange);
    watch_files(context, call.read);
    if (!poise_os_close_stream(&answer) || !poise_os_close_stream(&complaint))
        out_of_memory();
    poise_exchange_reply(exchange, !status, status ? complaint.text : answer.text);
    free(answer.text);
    free(complaint.text);
    release_all(&call);
}
