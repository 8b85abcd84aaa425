// The extremes of each member of a crowd, which a report gives as their summary.
#include "analysis/measure/meter.h"

#include "numeric/order.h"

POISE_VECTORISED static void widen(const double *restrict x, double *restrict low,
                                   double *restrict high, int count)
{
    for (int i = 0; i < count; i++) {
        low[i] = x[i] < low[i] ? x[i] : low[i];
        high[i] = x[i] > high[i] ? x[i] : high[i];
    }
}

static const double *members_of(const meter *m, int column)
{
    const poise_crowd *crowd = m->system->model->crowd;
    return poise_throng_column(poise_run_members(m->run), column) + crowd->columns[column].from -
           crowd->first;
}

void poise_note_members(meter *m)
{
    const poise_crowd *crowd = m->system->model->crowd;
    if (!m->extremes)
        m->extremes = POISE_NEW(m->pool, double *, 2 * (size_t)crowd->column_count);
    for (int k = 0; k < crowd->column_count; k++) {
        const int count = crowd->columns[k].to - crowd->columns[k].from + 1;
        double **own = m->extremes + 2 * (size_t)k;
        if (crowd->columns[k].summary >= m->system->n)
            continue;
        for (int side = 0; side < 2 && !own[1]; side++)
            own[side] = POISE_CLONE(m->pool, members_of(m, k), count);
        widen(members_of(m, k), own[0], own[1], count);
    }
}

/// Returns the least of them, or for a `side` of 1 the greatest.
static double summarise(double *values, int count, int side, double *summary)
{
    POISE_SCRATCH(scratch);
    poise_ordering order = {values, poise_vector(scratch, count), count};
    *summary = 0;
    for (int i = 0; i < count; i++)
        *summary += values[i] / count;
    for (int k = 1; k < POISE_SUMMARY_SIZE; k++)
        summary[k] =
            poise_value_at_rank(&order, ceil(poise_summary_shares[k] * count * (1 - DBL_EPSILON)));
    return poise_value_at_rank(&order, side ? count : 1);
}

void poise_sum_up_members(meter *m)
{
    const poise_crowd *crowd = m->system->model->crowd;
    poise_measured *out = m->out;
    out->members = poise_take(m->lasting, crowd->column_count, sizeof *out->members);
    for (int k = 0; k < crowd->column_count; k++) {
        const poise_crowd_column *own = &crowd->columns[k];
        const int first = own->summary;
        out->members[k][0] = out->members[k][1] = NAN;
        // The summary itself is taken only now and then.
        for (int i = first; i < first + POISE_SUMMARY_SIZE && i < m->system->n; i++)
            out->lowest[i] = out->highest[i] = out->mean[i] = out->swing[i] = out->settling[i] =
                NAN;
        for (int side = 0; side < 2 && m->extremes && first < m->system->n; side++)
            out->members[k][side] = summarise(m->extremes[2 * k + side], own->to - own->from + 1,
                                              side, (side ? out->highest : out->lowest) + first);
    }
}
