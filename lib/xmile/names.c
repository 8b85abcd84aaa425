// Names: how XMILE compares them, how Poise spells them, and what they mean inside a module.
#include "base/unicode.h"
#include "xmile/project.h"

/// What the translation says itself, or what would be read as part of a statement.
static const char reserved[] =
    "t dt pi π inf true false and or not in all sum if else from to clamped stepped min max abs "
    "floor round clamp mod sqrt exp ln log10 sin cos tan asin acos atan sinh cosh tanh delay "
    "smooth "
    "random normal poisson ";

/// The next character, with `\n` and all other gaps as `_`; 0 for a quote that is not escaped.
static uint32_t next_in_name(const char **at)
{
    uint32_t c = poise_next_character(at);
    if (c == '\\' && **at && strchr("n\"\\", **at))
        return (c = poise_next_character(at)) == 'n' ? '_' : c;
    return c == '"' ? 0 : c <= ' ' || poise_is_blank(c) ? '_' : c;
}

static const char *rewritten(poise_pool *pool, const char *name, bool as_key)
{
    poise_text *out = poise_text_new(pool);
    for (bool gap = false; *name;) {
        const char *from = name;
        const uint32_t c = next_in_name(&name);
        if (!c || c == '_' || (!as_key && !poise_is_letter(c) && !(c >= '0' && c <= '9'))) {
            gap |= c != 0;
            continue;
        }
        poise_put(out, gap && out->length ? "_" : "");
        gap = false;
        if (as_key)
            poise_put_lower_case(out, c);
        else
            poise_put_bytes(out, from, name - from);
    }
    return out->data;
}

const char *poise_xmile_key(poise_pool *pool, const char *name)
{
    return rewritten(pool, name, true);
}

const char *poise_xmile_spelling(poise_pool *pool, const char *name)
{
    const char *own = rewritten(pool, name, false);
    return !*own ? "unnamed" : *own >= '0' && *own <= '9' ? poise_format(pool, "_%s", own) : own;
}

void poise_xmile_reserve_names(xmile_project *p)
{
    for (const char *word = reserved; *word; word += strcspn(word, " ") + 1)
        poise_names_set(&p->taken, poise_substring(p->pool, word, strcspn(word, " ")), 0);
}

const char *poise_xmile_claim(xmile_project *p, const char *wanted)
{
    const char *name = wanted;
    while (poise_names_get(&p->taken, name) >= 0) {
        const int asked = poise_names_get(&p->taken, wanted) + 1;
        poise_names_set(&p->taken, wanted, asked);
        name = asked == 1 ? poise_format(p->pool, "%s_", wanted)
                          : poise_format(p->pool, "%s_%d", wanted, asked);
    }
    poise_names_set(&p->taken, name, 1);
    return name;
}

xmile_variable *poise_xmile_find(const xmile_project *p, const xmile_module *from, const char *key)
{
    POISE_SCRATCH(scratch);
    // A dot in front means the root. Any other path starts here, or failing that further out.
    int found = *key == '.' ? poise_names_get(&p->variable_keys, key + 1) : -1;
    for (; from && found < 0; from = strchr(key, '.') ? from->outer : NULL)
        found = poise_names_get(&p->variable_keys, poise_format(scratch, "%s%s", from->path, key));
    return found < 0 ? NULL : p->variables[found];
}

xmile_variable *poise_xmile_meant(const xmile_project *p, xmile_variable *owner,
                                  const xmile_term *name)
{
    if (name->variable)
        return name->variable;
    xmile_variable *found = poise_xmile_find(p, owner->module, name->key);
    // A variable may be named after the built-in that defines it, as in `pi = PI`.
    if (found == owner && poise_xmile_among(name->key, "time dt pi starttime stoptime "))
        return NULL;
    return !found && xmile_same(name->key, "self") ? owner : found;
}

xmile_dimension *poise_xmile_dimension(const xmile_project *p, const char *key)
{
    const int found = poise_names_get(&p->dimension_keys, key);
    return found < 0 ? NULL : p->dimensions[found];
}
