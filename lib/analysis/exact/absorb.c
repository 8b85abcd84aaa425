// Absorption by state reduction (Grassmann, Taksar and Heyman, 1985). Nothing is subtracted, so the
// rarest ending keeps all its digits. From the last state down, each row is rewritten to lead only
// to earlier states and to ends; a state that then leads nowhere stands for a closed class.
#include "analysis/exact/exact.h"

/// What one link costs, beside an operation of a tape.
static const double A_LINK = 3;
enum { MOST_LINKS = 20000000 };

typedef struct reducer {
    poise_pool *pool;
    double *chance; ///< Of the row in hand, by state.
    int *touched, touched_count;
    poise_link *links;
    size_t link_count;
    struct reduced {
        size_t first, end;
        double frames; ///< Until one of its links is taken.
    } * rows;
} reducer;

static void add(reducer *r, const poise_link *links, size_t count, double weight)
{
    for (const poise_link *link = links; link < links + count; link++) {
        const double added = weight * link->chance;
        if (r->chance[link->to] == 0 && added > 0)
            r->touched[r->touched_count++] = link->to;
        r->chance[link->to] += added;
    }
}

static double reduce_row(reducer *r, const poise_chain *c, int state)
{
    const struct poise_row own = c->rows[state];
    double frames = 1, leaving = 0, work = 0;
    int top = state;
    r->touched_count = 0;
    add(r, c->links + own.first, own.end - own.first, 1);
    for (int k = 0; k < r->touched_count; k++) {
        const struct reduced *row = &r->rows[r->touched[k]];
        top = r->touched[k] > top && row->end > row->first ? r->touched[k] : top;
    }
    for (int later = top; later > state; later--) {
        const struct reduced *row = &r->rows[later];
        const double weight = r->chance[later];
        if (weight == 0 || row->end == row->first)
            continue;
        r->chance[later] = 0;
        frames += weight * row->frames;
        add(r, r->links + row->first, row->end - row->first, weight);
        work += A_LINK * (double)(row->end - row->first);
    }
    r->chance[state] = 0;
    for (int k = 0; k < r->touched_count; k++)
        leaving += r->chance[r->touched[k]];
    r->rows[state].first = r->link_count;
    for (const int *to = r->touched; to < r->touched + r->touched_count; r->chance[*to++] = 0)
        if (r->chance[*to] > 0)
            POISE_PUSH(r->pool, r->links, r->link_count,
                       (poise_link){*to, r->chance[*to] / leaving});
    r->rows[state].end = r->link_count;
    r->rows[state].frames = frames / leaving;
    return work + top - state + A_LINK * r->touched_count;
}

double poise_absorb(poise_chain *c, double *work, double budget)
{
    POISE_SCRATCH(scratch);
    reducer r = {scratch, poise_vector(scratch, c->count), POISE_NEW(scratch, int, c->count),
                 .links = POISE_NEW(scratch, poise_link, 1),
                 .rows = POISE_NEW(scratch, struct reduced, c->count)};
    for (int state = c->count - 1; state >= 0; state--)
        if ((*work += reduce_row(&r, c, state)) > budget || r.link_count > MOST_LINKS)
            return NAN;
    double frames = 0;
    for (int state = c->count - 1; state >= 0; state--) {
        const struct reduced row = r.rows[state];
        if (row.end == row.first || c->mass[state] == 0)
            continue;
        for (size_t k = row.first; k < row.end; k++)
            c->mass[r.links[k].to] += c->mass[state] * r.links[k].chance;
        frames += c->mass[state] * row.frames;
        c->mass[state] = 0;
    }
    return frames;
}
