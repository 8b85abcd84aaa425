#include "tool.h"

#include <errno.h>

static const command *const commands[] = {
    &check_command,  &equilibria_command, &timestep_command, &simulate_command,
    &sweep_command,  &margins_command,    &levers_command,   &compare_command,
    &map_command,    &tune_command,       &drift_command,    &export_command,
    &report_command, &notebook_command,   &serve_command,    &import_command};

static void print_overview(FILE *out)
{
    fputs("poise: is this economy stable, and what timestep does this ragdoll need?\n\n"
          "Usage: poise COMMAND MODEL [options]\n\nCommands:\n",
          out);
    for (int k = 0; k < COUNT(commands); k++)
        fprintf(out, "  %-11s %s\n", commands[k]->name, commands[k]->summary);
    fputs("\n'poise COMMAND --help' gives its options and an example.\n"
          "Exit status: 0 done or passed, 1 the model failed, 2 bad input, 3 undecided or "
          "unfinished.\n",
          out);
}

static void print_help(FILE *out, const command *cmd)
{
    fprintf(out, "%s\n\nUsage: poise %s %s [options]\n\nExample:\n  poise %s %s\n\nOptions:\n",
            cmd->summary, cmd->name, cmd->operands, cmd->name, cmd->example);
    print_flags(out, cmd);
}

static int find_command(invocation *call, const char *name)
{
    const char *names[COUNT(commands)];
    for (int k = 0; k < COUNT(commands); k++) {
        names[k] = commands[k]->name;
        call->command = strcmp(name, names[k]) == 0 ? commands[k] : call->command;
    }
    if (call->command)
        return EXIT_DONE;
    const char *hint = has_ending(name, ".poise")
                           ? format_text(call, "; try 'poise check %s'", name)
                           : suggest(call, name, names, COUNT(names));
    return complain(call, EXIT_BAD_INPUT, "unknown command '%s'%s", name,
                    *hint ? hint : "; 'poise --help' lists them");
}

/// Most commands take -o to mean their standard output.
static int run_command(invocation *call)
{
    const command *cmd = call->command;
    if (call->directory && (call->output || call->junit || cmd == &notebook_command))
        return complain(call, EXIT_BAD_INPUT,
                        "a notebook's commands write no files, so they take no -o");
    if (!call->output || strstr(cmd->flags, "-o "))
        return cmd->run(call);
    draft file;
    FILE *screen = call->out;
    int status = open_draft(call, call->output, &file);
    if (status)
        return status;
    call->out = file.file;
    status = cmd->run(call);
    call->out = screen;
    bool whole = status <= EXIT_FAILED || (status == EXIT_UNFINISHED && !call->complained);
    int closing = close_draft(call, &file, whole);
    return closing ? closing : status;
}

static int run(invocation *call, int count, const char *const *args)
{
    const bool wants_help = count && (strcmp(*args, "--help") == 0 || strcmp(*args, "-h") == 0 ||
                                      strcmp(*args, "help") == 0);
    if (count == wants_help) {
        print_overview(count ? call->out : call->err);
        return count ? EXIT_DONE : EXIT_BAD_INPUT;
    }
    if (strcmp(*args, "--version") == 0) {
        fprintf(call->out, "poise %s\n", poise_version());
        return EXIT_DONE;
    }
    call->args = (words){(const char **)args + 1, count - 1};
    int status = find_command(call, args[wants_help]);
    status = status || wants_help ? status : take_flags(call, count - 1, args + 1);
    status = status || wants_help || call->help ? status : finish_flags(call);
    if (status)
        return status;
    const command *cmd = call->command;
    if (wants_help || call->help) {
        print_help(call->out, cmd);
        return EXIT_DONE;
    }
    if (call->operands.count < cmd->least_operands || call->operands.count > cmd->most_operands)
        return complain(call, EXIT_BAD_INPUT, "'%s' takes %s, as in:\n  poise %s %s", cmd->name,
                        cmd->operands, cmd->name, cmd->example);
    return run_command(call);
}

int dispatch(invocation *call, int count, const char *const *args)
{
    call->options = poise_defaults();
    call->load = poise_load_defaults();
    int status = run(call, count, args);
    clear_progress();
    if (fflush(call->out) || ferror(call->out))
        status = complain(call, EXIT_UNFINISHED, "cannot write the output: %s", strerror(errno));
    release_all(call);
    return status;
}
