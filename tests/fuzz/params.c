// Any bytes as JSON or a table of values, which are then given to a model; as telemetry; and as a
// model's table.
#include "fuzz.h"

static const char text[] = "const n = 3; param gain[i in 1..n] = 1\n"
                           "param growth = 0.12; param predation = 0.015; param room = 150\n"
                           "param efficiency = 0.25; param death = 0.08\n"
                           "state deer = 50; state wolves = 8\n"
                           "deer' = growth * deer; wolves'' = -death * wolves\n";

static const char reader[] = "table t = \"t\"; state x = 1\n"
                             "x' = sum(r in t, sum(c in t.columns, t[r, c])) - x\n";

static const char *load_table(void *table, const char *path, const char **bytes, size_t *length)
{
    (void)path;
    *bytes = ((poise_bytes *)table)->data;
    *length = ((poise_bytes *)table)->length;
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static poise_model *model;
    poise_error error;
    if (!model && !(model = poise_model_parse(text, sizeof text - 1, NULL, &error)))
        __builtin_trap();
    poise_params *params = poise_params_parse(model, (const char *)data, size, &error);
    if (params && params->count) {
        poise_load_options load = poise_load_defaults();
        load.settings = params->variants[0]->settings;
        load.setting_count = params->variants[0]->setting_count;
        poise_model_free(poise_model_parse(text, sizeof text - 1, &load, &error));
    }
    poise_result_free(params);
    poise_result_free(poise_observations_parse(model, (const char *)data, size, &error));
    poise_load_options tables = poise_load_defaults();
    tables.loader = load_table;
    tables.loader_context = &(poise_bytes){(char *)data, size};
    poise_model_free(poise_model_parse(reader, sizeof reader - 1, &tables, &error));
    return 0;
}
