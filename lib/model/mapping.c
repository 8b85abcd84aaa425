// A map that is known only by running it, as a system.
#include "model/cache.h"

#include "numeric/linear.h"

poise_system *poise_system_of_mapping(poise_pool *pool, poise_system *base, poise_mapping mapping)
{
    const int n = base->width - 1;
    poise_model *model = POISE_CLONE(pool, base->model, 1);
    *model = (poise_model){.title = model->title,
                           .time_unit = model->time_unit,
                           .source = model->source,
                           .graph = model->graph,
                           .state_count = n,
                           .states = model->states,
                           .is_map = true};
    poise_system *s = POISE_NEW(pool, poise_system, 1);
    *s = (poise_system){.pool = pool,
                        .model = model,
                        .graph = base->graph,
                        .n = n,
                        .width = base->width,
                        .is_map = true,
                        .mapping = POISE_CLONE(pool, &mapping, 1),
                        .start = base->start,
                        .low = base->low,
                        .high = base->high,
                        .dt = base->dt,
                        .scale = POISE_CLONE(pool, mapping.size, n),
                        .cache = POISE_NEW(pool, struct poise_system_cache, 1)};
    // A jump may undo a total of the flow.
    const poise_totals *totals = poise_system_totals(base);
    poise_totals *own = &s->cache->totals;
    *own = (poise_totals){base->model->jump_count ? 0 : totals->count,
                          poise_vector(pool, (size_t)totals->count * n), totals->dependent};
    for (int k = 0; k < own->count; k++)
        poise_copy(&POISE_AT(own->weights, n, 0, k), &POISE_AT(totals->weights, base->n, 0, k),
                   base->n);
    s->cache->totals_state = POISE_TOTALS_FIXED;
    return s;
}

bool poise_mapping_change(const poise_system *s, const double *x, double *out)
{
    const bool exists = s->mapping->apply(s->mapping->context, x, out);
    for (int i = 0; i < s->n; i++)
        out[i] = exists ? out[i] - x[i] : NAN;
    return poise_all_finite(out, s->n);
}

bool poise_mapping_jacobian(const poise_system *s, const double *x, double *jacobian, double *error)
{
    const poise_mapping *m = s->mapping;
    const int n = s->n;
    const bool exists = m->differentiate(m->context, x, jacobian);
    for (int i = 0; i < n; i++) {
        POISE_AT(jacobian, n, i, i) += exists ? -1 : NAN;
        if (error)
            POISE_AT(error, n, i, i) = m->slope_error;
    }
    return exists;
}
