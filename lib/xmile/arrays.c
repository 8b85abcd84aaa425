// Subscripts. An equation is written for its axes, and each array in it takes its indices from the
// axes of the same dimensions.
#include "xmile/project.h"

#include <stdlib.h>

static const char *loop_name(xmile_project *p, int axis)
{
    if (!p->loops[axis])
        p->loops[axis] = poise_xmile_claim(p, poise_format(p->pool, "%c", "ijk"[axis % 3]));
    return p->loops[axis];
}

void poise_xmile_bind(xmile_project *p, const xmile_variable *v, int element)
{
    p->axis_count = v->rank;
    for (int k = v->rank - 1, rest = element; k >= 0; rest /= v->dimensions[k--]->size) {
        xmile_axis *axis = &p->axes[k];
        *axis = (xmile_axis){v->dimensions[k], .loop = element < 0 ? loop_name(p, k) : NULL,
                             .place = rest % v->dimensions[k]->size};
        for (int earlier = 0; earlier < k; earlier++)
            axis->nth += v->dimensions[earlier] == axis->dimension;
    }
}

static const char *element_at(const xmile_project *p, const xmile_dimension *d, int place)
{
    return d->elements ? d->elements[place] : poise_format(p->pool, "%d", place + 1);
}

static const char *index_of(const xmile_project *p, const xmile_axis *axis, bool declaring)
{
    const xmile_dimension *d = axis->dimension;
    return !axis->loop   ? element_at(p, d, axis->place)
           : !declaring  ? axis->loop
           : d->elements ? poise_format(p->pool, "%s in %s", axis->loop, d->name)
                         : poise_format(p->pool, "%s in 1..%d", axis->loop, d->size);
}

const char *poise_xmile_indices(xmile_project *p, bool declaring, const char *more)
{
    poise_text *out = poise_text_new(p->pool);
    for (int k = 0; k < p->axis_count + (more != NULL); k++)
        poise_putf(out, "%s%s", k ? ", " : "[",
                   k < p->axis_count ? index_of(p, &p->axes[k], declaring) : more);
    poise_put(out, out->length ? "]" : "");
    return out->data;
}

int poise_xmile_element(const xmile_project *p, const xmile_dimension *d, const char *key)
{
    const int named = poise_names_get(&d->places, key);
    const char *dot = strchr(key, '.');
    if (named < 0 && dot && poise_xmile_dimension(p, poise_substring(p->pool, key, dot - key)))
        return poise_xmile_element(p, d, dot + 1);
    char *end;
    const long number = strtol(key, &end, 10);
    return named >= 0 ? named : !*end && number >= 1 && number <= d->size ? (int)number - 1 : -1;
}

static bool is_part_of(const xmile_dimension *part, const xmile_dimension *d)
{
    POISE_SCRATCH(scratch);
    bool inside = part == d || (part->elements && d->elements);
    for (int k = 0; inside && part != d && k < part->size; k++)
        inside = poise_names_get(&d->places, poise_xmile_key(scratch, part->elements[k])) >= 0;
    return inside || (!part->elements && !d->elements && part->size <= d->size);
}

/// What one position of a reference asks for.
typedef struct request {
    xmile_dimension *dimension; ///< NULL if it is single.
    int nth;
    bool named;  ///< By the dimension's name, which means the variable's own axis if there is one.
    bool single; ///< One element, named or worked out.
} request;

static request request_at(const xmile_project *p, const xmile_term *name, const xmile_variable *v,
                          int position)
{
    const xmile_term *s = name->count ? name->args[position] : NULL;
    request r = {v->dimensions[position]};
    if (s && s->kind == XMILE_EVERY && *s->key && !(r.dimension = poise_xmile_dimension(p, s->key)))
        XMILE_REJECT_TERM(p, s, "there is no dimension '%.80s'", s->key);
    if (s && s->kind != XMILE_EVERY && s->kind != XMILE_RANGE) {
        r.named = s->kind == XMILE_NAME && poise_names_get(&r.dimension->places, s->key) < 0;
        r.dimension = r.named ? poise_xmile_dimension(p, s->key) : NULL;
        r.single = !r.dimension;
    }
    for (int k = 0; k < position; k++) {
        const request earlier = request_at(p, name, v, k);
        r.nth += earlier.dimension == r.dimension && earlier.named == r.named;
    }
    return r;
}

/// The innermost that fits, from `first` on.
static xmile_axis *axis_for(xmile_project *p, request r, int first)
{
    for (int pass = !r.named; pass < 2; pass++)
        for (xmile_axis *axis = p->axes + p->axis_count; axis-- > p->axes + first;)
            if (axis->dimension == r.dimension && axis->nth == r.nth && (pass || !axis->reduced))
                return axis;
    return NULL;
}

/// Poise's elements have no numbers, so a const array leads each way.
static const char *conversion(xmile_project *p, xmile_dimension *d, bool to_number)
{
    const char **name = to_number ? &d->numbers : &d->by_number;
    if (*name)
        return *name;
    *name = poise_xmile_claim(p, poise_format(p->pool, to_number ? "%s_number" : "%s_at", d->name));
    poise_text *list = poise_text_new(p->pool);
    for (int k = 0; k < d->size; k++) {
        const char *item = to_number ? poise_format(p->pool, "%d", k + 1) : d->elements[k];
        const char *quote = *item >= '0' && *item <= '9' ? "" : "\"";
        poise_putf(list, "%s%s%s%s", k ? ", " : "", quote, item, quote);
    }
    poise_xmile_say(p, XMILE_SETS, d->line, "const %s[%s in %s] = [%s]", *name, loop_name(p, 0),
                    to_number ? d->name : poise_format(p->pool, "1..%d", d->size), list->data);
    return *name;
}

static const char *number_of(xmile_project *p, const xmile_axis *axis)
{
    return !axis->loop ? poise_format(p->pool, "%d", axis->place + 1)
           : axis->dimension->elements
               ? poise_format(p->pool, "%s[%s]", conversion(p, axis->dimension, true), axis->loop)
               : axis->loop;
}

/// An index from a number. Outside its dimension a reference is 0, so `guard` gains a condition.
static const char *index_by_number(xmile_project *p, xmile_dimension *d, const char *number,
                                   poise_text *guard)
{
    poise_putf(guard, "%s%s >= 1 and %s < %d", guard->length ? " and " : "", number, number,
               d->size + 1);
    const char *index = poise_format(p->pool, "clamp(floor(%s), 1, %d)", number, d->size);
    return d->elements ? poise_format(p->pool, "%s[%s]", conversion(p, d, false), index) : index;
}

static const char *index_at(xmile_project *p, const xmile_term *name, const xmile_variable *v,
                            int position, poise_text *guard)
{
    xmile_dimension *d = v->dimensions[position];
    const xmile_term *s = name->count ? name->args[position] : NULL;
    const request r = request_at(p, name, v, position);
    if (s && r.single) {
        const bool plain = s->kind == XMILE_NUMBER || (s->kind == XMILE_NAME && !s->count);
        const int place = plain ? poise_xmile_element(p, d, s->key) : -1;
        if (place < 0 && plain &&
            (s->kind == XMILE_NUMBER ||
             !(poise_xmile_meant(p, p->owner, s) || xmile_same(s->key, "time"))))
            XMILE_REJECT_TERM(p, s, "'%.80s' is no element of %.80s", s->text, d->name);
        return place >= 0 ? element_at(p, d, place)
                          : index_by_number(p, d, poise_xmile_text(p, s, XMILE_SUM), guard);
    }
    const xmile_axis *axis = axis_for(p, r, 0);
    if (axis && s && s->kind == XMILE_RANGE && !axis->reduced)
        XMILE_REJECT_TERM(p, s, "Poise reads a range of elements only inside SUM and its like");
    for (int k = 0; !axis && !r.nth && k < p->axis_count; k++)
        if (d->elements && is_part_of(p->axes[k].dimension, r.dimension))
            axis = &p->axes[k];
    if (!axis)
        XMILE_REJECT_TERM(
            p, name,
            "'%.80s' has an element for each %.80s, and '%.80s' has not; name one, or use SUM",
            v->name, r.dimension->name, p->owner->name);
    return is_part_of(axis->dimension, d) ? index_of(p, axis, false)
                                          : index_by_number(p, d, number_of(p, axis), guard);
}

static void count_subscripts(const xmile_project *p, const xmile_term *name,
                             const xmile_variable *v)
{
    if (name->count && name->count != v->rank)
        XMILE_REJECT_TERM(p, name, "'%.80s' takes %d subscript%s, not %d", v->name, v->rank,
                          v->rank == 1 ? "" : "s", name->count);
}

void poise_xmile_put_reference(xmile_project *p, poise_text *out, const xmile_term *name,
                               const xmile_variable *v)
{
    count_subscripts(p, name, v);
    if (!v->rank) {
        poise_put(out, v->name);
        return;
    }
    poise_text *guard = poise_text_new(p->pool), *indices = poise_text_new(p->pool);
    for (int k = 0; k < v->rank; k++)
        poise_putf(indices, "%s%s", k ? ", " : "", index_at(p, name, v, k, guard));
    poise_xmile_spend(p, guard->length + indices->length, name->line);
    poise_putf(out, guard->length ? "if(%s, %s[%s], 0)" : "%s%s[%s]", guard->data, v->name,
               indices->data);
}

bool poise_xmile_put_place(xmile_project *p, poise_text *out, const xmile_term *name)
{
    const xmile_axis *axis =
        axis_for(p, (request){poise_xmile_dimension(p, name->key), 0, true}, 0);
    const xmile_dimension *d =
        poise_xmile_dimension(p, poise_substring(p->pool, name->key, strcspn(name->key, ".")));
    int place = d ? poise_xmile_element(p, d, name->key) : -1;
    for (int k = 0; place < 0 && k < p->axis_count; k++)
        place = poise_names_get(&p->axes[k].dimension->places, name->key);
    if (axis || place >= 0)
        poise_put(out, axis ? number_of(p, axis) : poise_format(p->pool, "%d", place + 1));
    return axis || place >= 0;
}

static bool is_reduction(const xmile_term *term)
{
    return term->kind == XMILE_CALL && term->count == 1 &&
           poise_xmile_among(term->key, "sum mean prod min max size ");
}

static int end_of_range(const xmile_project *p, const xmile_dimension *d, const xmile_term *end)
{
    const int place = end->count ? -1 : poise_xmile_element(p, d, end->key);
    if (place < 0)
        XMILE_REJECT_TERM(p, end, "a range ends at an element of %.80s", d->name);
    return place;
}

/// Adds the axes that a reduction runs over, which come from `first` on.
static void find_axes(xmile_project *p, const xmile_term *term, int first)
{
    const xmile_variable *v =
        term->kind == XMILE_NAME ? poise_xmile_meant(p, p->owner, term) : NULL;
    if (v)
        count_subscripts(p, term, v);
    for (int k = 0; v && k < v->rank; k++) {
        const request r = request_at(p, term, v, k);
        if (r.single || (r.named && axis_for(p, r, 0)))
            continue;
        const xmile_term *range =
            term->count && term->args[k]->kind == XMILE_RANGE ? term->args[k] : NULL;
        const xmile_axis *known = axis_for(p, r, first),
                         axis = {r.dimension, r.nth, true,
                                 .first = range ? end_of_range(p, r.dimension, range->args[0]) : 0,
                                 .last = range ? end_of_range(p, r.dimension, range->args[1])
                                               : r.dimension->size - 1};
        if (axis.last < axis.first ||
            (known && (known->first != axis.first || known->last != axis.last)))
            XMILE_REJECT_TERM(p, term,
                              "the ranges of one dimension here must be the same, and rise");
        if (!known && p->axis_count == XMILE_MOST_AXES)
            XMILE_REJECT_TERM(p, term, "too many dimensions at once: the limit is %d",
                              XMILE_MOST_AXES);
        if (!known)
            p->axes[p->axis_count++] = axis;
    }
    for (int k = 0; k < term->count && !is_reduction(term); k++)
        find_axes(p, term->args[k], first);
}

/// A sum over a whole dimension is a loop. All else is written out.
static void put_over(xmile_project *p, poise_text *out, const xmile_term *call, int which)
{
    const bool adds = poise_xmile_among(call->key, "sum mean "),
               multiplies = xmile_same(call->key, "prod");
    if (which == p->axis_count) {
        poise_xmile_put(p, out, *call->args, multiplies ? XMILE_PREFIX : XMILE_SUM);
        return;
    }
    xmile_axis *axis = &p->axes[which];
    if (adds && axis->last - axis->first + 1 == axis->dimension->size) {
        axis->loop = loop_name(p, which);
        poise_putf(out, "sum(%s, ", index_of(p, axis, true));
        put_over(p, out, call, which + 1);
    } else {
        poise_putf(out, "%s(", adds || multiplies || axis->first == axis->last ? "" : call->key);
        for (axis->place = axis->first; axis->place <= axis->last; axis->place++) {
            poise_put(out, axis->place == axis->first ? ""
                           : adds                     ? " + "
                           : multiplies               ? " * "
                                                      : ", ");
            put_over(p, out, call, which + 1);
        }
    }
    poise_put(out, ")");
}

bool poise_xmile_put_reduction(xmile_project *p, poise_text *out, const xmile_term *call)
{
    if (!is_reduction(call))
        return false;
    const int first = p->axis_count;
    const xmile_dimension *named = poise_xmile_dimension(p, (*call->args)->key);
    find_axes(p, *call->args, first);
    double count = named && p->axis_count == first ? named->size : 1;
    for (int k = first; k < p->axis_count; k++)
        count *= p->axes[k].last - p->axes[k].first + 1;
    if (xmile_same(call->key, "size")) {
        poise_put(out, poise_exact(count).text);
    } else if (p->axis_count == first) {
        poise_xmile_put(p, out, *call->args, XMILE_ATOM);
    } else {
        const bool mean = xmile_same(call->key, "mean");
        poise_put(out, mean ? "(" : "");
        put_over(p, out, call, first);
        if (mean)
            poise_putf(out, " / %s)", poise_exact(count).text);
    }
    p->axis_count = first;
    return true;
}
