// A sweep of a whole-number knob. Branches are followed through the values between, since that is
// how they are found; what is kept of them, and of the regions, is at whole values alone.
#include "analysis/sweep/sweep.h"

enum { MOST_VALUES = 400, ITERATIONS = 20 };

static void keep_whole_points(poise_pool *pool, poise_branch *branch, poise_system *s,
                              double stride)
{
    POISE_SCRATCH(scratch);
    poise_branch_point **kept = NULL;
    int count = 0;
    for (int k = 0; k < branch->count; k++) {
        const double here = branch->points[k]->at, before = branch->points[k ? k - 1 : 0]->at,
                     way = here < before ? -1 : 1;
        for (int64_t step = (int64_t)floor(way * before / stride) + 1;
             (double)step < way * here / stride; step++) {
            poise_branch_point point;
            if (!poise_branch_at(pool, s, branch, k, way * (double)step * stride, &point))
                continue;
            poise_system_turn(s, &point.at);
            poise_rest rest = poise_rest_new(scratch, s, point.state);
            if (!branch->cycles && poise_rest_solve(s, &rest, NULL, ITERATIONS))
                poise_copy(point.state, rest.x, s->n);
            POISE_PUSH(pool, kept, count, POISE_CLONE(pool, &point, 1));
        }
        if (fmod(here, stride) == 0)
            POISE_PUSH(pool, kept, count, branch->points[k]);
    }
    branch->points = kept;
    branch->count = count;
}

void poise_keep_whole_values(poise_pool *pool, poise_sweep_result *out, poise_system *s)
{
    int count = 0;
    for (int k = 0; k < out->branch_count; k++) {
        keep_whole_points(pool, out->branches[k], s, ceil((out->to - out->from) / MOST_VALUES));
        out->branches[count] = out->branches[k];
        count += out->branches[k]->count > 0;
    }
    out->branch_count = count;
    count = 0;
    for (int k = 0; k < out->region_count; k++) {
        poise_region *own = out->regions[k], *last = count ? out->regions[count - 1] : NULL;
        own->from = ceil(own->from);
        own->to = k + 1 < out->region_count ? ceil(own->to) - 1 : own->to;
        if (own->from <= own->to && last && strcmp(last->text, own->text) == 0)
            last->to = own->to;
        else if (own->from <= own->to)
            out->regions[count++] = own;
    }
    out->region_count = count;
}
