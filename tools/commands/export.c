#include "../tool.h"

static int run(invocation *call)
{
    const char *path = *call->operands.items;
    const char *language = call->lang                                        ? call->lang
                           : call->output && has_ending(call->output, ".cs") ? "csharp"
                                                                             : "c";
    poise_model *model;
    poise_error error;
    int status = load_model(call, path, &model);
    if (status)
        return status;
    const poise_bytes *code =
        keep(call, poise_export(model, language, call->name ? call->name : short_name(call, path),
                                &call->options, &error));
    if (code)
        fputs(code->data, call->out);
    return code ? EXIT_DONE : report_error(call, path, &error);
}

const command export_command = {"export",
                                "MODEL",
                                "The step function, as source code for the game.",
                                "camera.poise --lang csharp --float32 -o Camera.cs",
                                "--lang --name --float32 ",
                                1,
                                1,
                                run,
                                .own_format = true};
