// Named indices. An element is one number throughout a model, so it indexes any set that has it.
#include "base/unicode.h"
#include "lang/program.h"

#include <math.h>
#include <string.h>

int poise_add_element(poise_program *p, const char *name)
{
    POISE_SCRATCH(scratch);
    const char *key = poise_name_from(scratch, name, false);
    int number = poise_names_get(&p->element_numbers, key);
    if (number < 0) {
        poise_names_set(&p->element_numbers, key, number = p->element_count);
        POISE_PUSH(p->pool, p->elements, p->element_count, poise_format(p->pool, "%s", name));
    }
    return POISE_FIRST_ELEMENT - number;
}

int poise_find_element(const poise_program *p, const char *text)
{
    POISE_SCRATCH(scratch);
    if (!p || !p->element_count)
        return 0;
    int number = poise_names_get(&p->element_numbers, text);
    for (int trimmed = 0; trimmed < 2 && number < 0; trimmed++)
        number = poise_names_get(&p->element_numbers, poise_name_from(scratch, text, trimmed));
    return number < 0 ? 0 : POISE_FIRST_ELEMENT - number;
}

void poise_put_index(poise_text *out, const poise_program *p, int index)
{
    if (p && poise_is_element(index) && POISE_FIRST_ELEMENT - index < p->element_count)
        poise_put(out, p->elements[POISE_FIRST_ELEMENT - index]);
    else if (index == POISE_EVERY_MEMBER)
        poise_put(out, "*");
    else
        poise_put(out, poise_whole(index).text);
}

const char *poise_index_text(poise_pool *pool, const poise_program *p, int index)
{
    poise_text *text = poise_text_new(pool);
    poise_put_index(text, p, index);
    return text->data;
}

poise_set poise_set_new(poise_program *p)
{
    return (poise_set){.places = {p->pool}};
}

int poise_set_place(const poise_set *set, int index)
{
    return poise_names_get(&set->places, poise_whole(index).text);
}

int poise_set_add(poise_program *p, poise_set *set, int index)
{
    const int earlier = poise_set_place(set, index);
    if (earlier >= 0)
        return earlier;
    poise_names_set(&set->places, poise_whole(index).text, set->count);
    POISE_PUSH(p->pool, set->indices, set->count, index);
    return -1;
}

void poise_name_set(poise_program *p, const char *name, poise_set *set)
{
    poise_names_set(&p->set_numbers, name, p->set_count);
    POISE_PUSH(p->pool, p->sets, p->set_count, set);
}

const poise_set *poise_set_named(const poise_program *p, const char *name)
{
    const int number = p ? poise_names_get(&p->set_numbers, name) : -1;
    return number < 0 ? NULL : p->sets[number];
}

static int index_of_item(poise_program *p, const poise_expr *e)
{
    if (e->kind == POISE_EXPR_NUMBER && e->number == floor(e->number) && e->number <= 1e9)
        return (int)e->number;
    if (e->kind == POISE_EXPR_TEXT && *e->ref.name)
        return poise_add_element(p, poise_name_from(p->pool, e->ref.name, true));
    if (e->kind != POISE_EXPR_NAME || e->ref.subscript_count || e->ref.primes ||
        strchr(e->ref.name, '.'))
        poise_fail(POISE_BAD_INPUT, e->ref.where, "a set holds plain names or whole numbers");
    return poise_add_element(p, e->ref.name);
}

void poise_read_set(poise_program *p, const poise_statement *s)
{
    poise_set *set = POISE_NEW(p->pool, poise_set, 1);
    *set = poise_set_new(p);
    if (s->value->kind != POISE_EXPR_LIST || !s->value->arg_count)
        poise_fail(POISE_BAD_INPUT, s->value->ref.where,
                   "a set is a list of names, as in [fresh, core, whale]");
    for (int k = 0; k < s->value->arg_count; k++)
        if (poise_set_add(p, set, index_of_item(p, s->value->args[k])) >= 0)
            poise_fail(POISE_BAD_INPUT, s->value->args[k]->ref.where, "'%s' is in this set twice",
                       s->value->args[k]->ref.name);
    poise_name_set(p, s->target.name, set);
}
