// Values given from outside the model: --set and parameter files.
#include "lang/compiler.h"

#include <string.h>

enum { MOST_NAMES = 4 };

void poise_note_settings(poise_compiler *c)
{
    for (int i = 0; i < c->options->setting_count; i++)
        poise_names_set(&c->settings, poise_setting_name(c->scratch, c->program, i), i);
}

typedef struct setting_use {
    poise_compiler *c;
    poise_symbol *symbol;
    const char *text;
} setting_use;

static void lower_setting(void *context)
{
    const setting_use *use = context;
    const poise_expr *e = poise_parse_lone_expression(use->c->scratch, use->text);
    use->symbol->node = poise_lower_for(use->c, use->symbol, e);
    use->symbol->element = use->c->element;
}

int poise_setting_for(poise_compiler *c, const poise_symbol *symbol)
{
    POISE_SCRATCH(scratch);
    const char *names[MOST_NAMES] = {
        symbol->name, symbol->sheet ? poise_other_cell_name(scratch, symbol->name) : NULL};
    int latest = -1;
    for (int k = 0; k < 2; k++)
        if (names[k] && !poise_ends_with(names[k], "'"))
            names[2 + k] = poise_substring(scratch, names[k], strcspn(names[k], "["));
    for (int k = 0; k < MOST_NAMES; k++) {
        const int found = names[k] ? poise_names_get(&c->settings, names[k]) : -1;
        latest = found > latest ? found : latest;
        if (found >= 0 && symbol->sheet)
            poise_names_set(&c->set, names[k], found);
    }
    return latest;
}

bool poise_is_array_of(const char *name, const poise_symbol *element)
{
    POISE_SCRATCH(scratch);
    const char *stem = poise_format(scratch, "%s[", name);
    return strncmp(element->name, stem, strlen(stem)) == 0 ||
           (element->sheet &&
            strncmp(poise_other_cell_name(scratch, element->name), stem, strlen(stem)) == 0);
}

void poise_apply_setting(poise_compiler *c, poise_symbol *symbol)
{
    const int setting = c->settings.count ? poise_setting_for(c, symbol) : -1;
    if (setting < 0 || symbol->kind >= POISE_STMT_LET)
        return;
    const poise_setting *given = &c->options->settings[setting];
    poise_error error;
    // Inside its own setting, the name means the file's value: growth=2*growth.
    poise_symbol *outer = c->being_set;
    c->being_set = symbol;
    symbol->is_set = true;
    if (poise_job(lower_setting, &(setting_use){c, symbol, given->value}, &error) != POISE_OK)
        poise_fail(error.status, error.where, "in the setting %s=%s: %s", given->name, given->value,
                   error.message);
    c->being_set = outer;
}

void poise_check_settings(poise_compiler *c)
{
    for (int i = 0; i < c->options->setting_count; i++) {
        const char *name = poise_setting_name(c->scratch, c->program, i);
        const poise_symbol *symbol = poise_symbol_find(c, name);
        if (poise_names_get(&c->set, name) >= 0 || (symbol && symbol->kind < POISE_STMT_LET))
            continue;
        if (symbol)
            POISE_REFUSE("cannot set '%s': it is a %s; make it a param", name,
                         poise_statement_keyword(symbol->kind));
        poise_guess guess = {.typed = name};
        for (int k = 0; k < c->symbol_count; k++)
            if (c->symbols[k]->kind < POISE_STMT_LET)
                poise_guess_offer(&guess, c->symbols[k]->name);
        poise_offer_workbook_names(c, &guess);
        const bool cell =
            poise_sheet_named(c->program, poise_substring(c->scratch, name, strcspn(name, "[")));
        const poise_symbol *array =
            poise_symbol_find(c, poise_substring(c->scratch, name, strcspn(name, "[")));
        if (array && array->members.place)
            POISE_REFUSE("cannot set '%s' alone among so many; set the whole array, as in %s=if(%s "
                         "== 1, 5, %s)",
                         name, array->name,
                         array->statement->target.subscripts[array->members.place - 1].name,
                         array->name);
        POISE_REFUSE("cannot set '%s': the model %s%s", name,
                     cell ? "uses no such cell" : "has no such param, const or state",
                     strcmp(name, "dt") == 0 ? "; the step is set with --dt"
                                             : poise_guess_hint(c->scratch, &guess));
    }
}
