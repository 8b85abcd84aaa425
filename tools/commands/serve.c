#include "../page/page.h"

/// A mistake that is there from the start ends the command, as it does any other.
static int try_input(invocation *call, const char *path, live_page *page)
{
    poise_model *model = NULL;
    poise_rig_result *rig = NULL;
    call->options.no_remedies = true;
    call->options.traced = false;
    const int status =
        is_rig(call, path) ? check_rig(call, path, &rig) : load_model(call, path, &model);
    keep(call, rig);
    page->program = model && poise_model_program(model) ? poise_model_program(model) : "";
    return status == EXIT_BAD_INPUT ? status : EXIT_DONE;
}

static int run(invocation *call)
{
    const char *path = call->operands.count ? *call->operands.items : NULL;
    live_page page = {call, "", PTHREAD_MUTEX_INITIALIZER};
    int64_t port = 0;
    poise_error error;
    if (call->directory || call->output || (path && strcmp(path, "-") == 0))
        return complain(
            call, EXIT_BAD_INPUT,
            "'serve' watches a file, so it takes no '-' or -o, and cannot stand in a notebook");
    if (!path && flags_in_force(call, false).count)
        return complain(call, EXIT_BAD_INPUT, "%s is for a file, and none is given",
                        *flags_in_force(call, false).items);
    int status = read_count(call, "--port", call->port, 0, 65535, &port);
    status = status || !path ? status : try_input(call, path, &page);
    if (status)
        return status;
    watch_files(&page, call->read);
    const poise_server *server = keep(call, poise_serve((int)port, answer_page, &page, &error));
    if (!server)
        return report_error(call, NULL, &error);
    fprintf(call->out, "The live page is at %s\nCtrl-C stops it.\n", server->address);
    fflush(call->out);
    if (!call->no_open)
        poise_os_open_browser(server->address);
    poise_os_wait_for_ever();
}

const command serve_command = {"serve",
                               "[MODEL|RIG]",
                               "A page to open, edit, tune and draw models in.",
                               "deer-wolves.poise",
                               "--port --no-open " JUDGE_FLAGS RIG_FLAGS,
                               0,
                               1,
                               run,
                               .own_format = true};
