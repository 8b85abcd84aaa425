#include "../tool.h"

static int run(invocation *call)
{
    const char *path = *call->operands.items;
    const char *language = call->lang                                        ? call->lang
                           : call->output && has_ending(call->output, ".cs") ? "csharp"
                           : call->output && has_ending(call->output, ".js") ? "js"
                                                                             : "c";
    poise_model *model;
    poise_error error;
    int status = load_model(call, path, &model);
    if (status)
        return status;
    const char *name = call->name ? call->name : short_name(call, path);
    const poise_bytes *code =
        keep(call, poise_export(model, language, name, &call->options, &error));
    if (code)
        fputs(code->data, call->out);
    const char *hidden = poise_unity_class(name);
    if (code && hidden && strcmp(language, "csharp") == 0)
        fprintf(call->err, "poise: warning: Unity has a class %s too, which this one hides%s\n",
                hidden,
                call->options.name_space ? " inside its namespace; --name gives it another name"
                                         : "; add --namespace, or choose another --name");
    return code ? EXIT_DONE : report_error(call, path, &error);
}

const command export_command = {"export",
                                "MODEL",
                                "The step function, as source code for the game.",
                                "camera.poise --lang csharp --float32 -o Camera.cs",
                                "--lang --name --namespace --float32 ",
                                1,
                                1,
                                run,
                                .own_format = true,
                                .needs_each_member = true};
