#include "../tool.h"

#include <math.h>

REPORTER(report, poise_report_map)

typedef struct table {
    FILE *out;
    const char *header;
    bool coloured;
    double a;
    char a_text[32];
} table;

static bool write_cell(void *context, double a, double b, const char *name, bool step_unstable,
                       double value)
{
    table *t = context;
    if (a != t->a)
        poise_number_text(t->a = a, t->a_text);
    fprintf(t->out, "%s%s,%.15g,%s,%s", t->header, t->a_text, b, name,
            step_unstable ? "true" : "false");
    if (t->coloured)
        fprintf(t->out, isnan(value) ? "," : ",%.7g", value);
    t->header = "";
    return fputc('\n', t->out) != EOF && !ferror(t->out);
}

static int run(invocation *call)
{
    /// Each cell of a rig is a whole check.
    enum { SIDE = 100, RIGS_SIDE = 6 };
    const char *path = *call->operands.items;
    const bool of_rig = is_rig(call, path);
    poise_model *model = NULL;
    const poise_rig *rig = NULL;
    poise_error error;
    poise_axis axes[2] = {{.count = of_rig ? RIGS_SIDE : SIDE},
                          {.count = of_rig ? RIGS_SIDE : SIDE}};
    int status = read_axis(call, call->operands.items[1], true, &axes[0]);
    status = status ? status : read_axis(call, call->operands.items[2], true, &axes[1]);
    status = status   ? status
             : of_rig ? load_rig(call, path, &(source){0}, &rig)
                      : load_model(call, path, &model);
    if (status)
        return status;

    table cells = {call->out, NULL, call->options.colour != NULL, NAN, ""};
    cells.header = format_text(
        call, "%s,%s,class,step_unstable%s\n", escaped(call, axes[0].name, POISE_AS_CSV),
        escaped(call, axes[1].name, POISE_AS_CSV), cells.coloured ? ",value" : "");
    poise_options options = call->options;
    options.on_cell = call->csv ? write_cell : NULL;
    options.context = &cells;
    poise_map_result *result = rig ? poise_rig_verdicts(rig, axes, &options, &error)
                                   : poise_map(model, axes, &options, &error);
    if (!call->csv)
        return show(call, report, model, result, &error);
    return keep(call, result) ? show_picture(call, report, model, result)
                              : report_error(call, *call->operands.items, &error);
}

const command map_command = {"map",
                             "MODEL|RIG A=LO:HI:N B=LO:HI:N",
                             "Which combinations are safe?",
                             "elbow.poise stiffness=100:9000:60 dt=0.001:0.02:40 --plot map.png",
                             "--fate --verdict --edges --color --at " JUDGE_FLAGS RIG_FLAGS,
                             3,
                             3,
                             run};
