// Sequential impulses: projected Gauss-Seidel on the speeds of rigid bodies (Catto, 2005).
#include "engine/rows.h"

static double coupling(const poise_link *link, const poise_row *a, const poise_row *b)
{
    return vec_dot(a->along, b->along) * (link->ends[0]->lightness + link->ends[1]->lightness) +
           vec_dot(a->about[0], b->spin[0]) + vec_dot(a->about[1], b->spin[1]);
}

void poise_weigh_row(const poise_link *link, poise_row *row)
{
    for (int end = 0; end < 2; end++)
        row->spin[end] = mat_vec(&link->ends[end]->agility, row->about[end]);
    row->response = coupling(link, row, row);
    row->mass = 1 / row->response;
}

void poise_join_rows(poise_link *link, int first)
{
    for (poise_row *row = link->rows + first + 1; row < link->rows + link->count; row++) {
        for (const poise_row *before = link->rows + first; before < row; before++) {
            const double share = row->taken[before - link->rows] =
                coupling(link, row, before) * before->mass;
            row->along = vec_step(row->along, before->along, -share);
            row->error -= share * before->error;
            for (int end = 0; end < 2; end++) {
                row->about[end] = vec_step(row->about[end], before->about[end], -share);
                row->spin[end] = vec_step(row->spin[end], before->spin[end], -share);
            }
        }
        row->response = coupling(link, row, row);
        row->mass = 1 / row->response;
    }
}

void poise_solve_rows(const poise_link *link, poise_row *rows, int count)
{
    const poise_bone_state *parent = link->ends[0]->state, *child = link->ends[1]->state;
    for (poise_row *row = rows; row < rows + count; row++) {
        const double speed = vec_dot(row->along, vec_sub(child->velocity, parent->velocity)) +
                             vec_dot(row->about[1], child->spin) -
                             vec_dot(row->about[0], parent->spin),
                     wanted = row->impulse -
                              row->mass * (speed + row->bias + row->softness * row->impulse),
                     total = wanted < row->low    ? row->low
                             : wanted > row->high ? row->high
                                                  : wanted;
        poise_push(link, row, total - row->impulse);
        row->impulse = total;
    }
}

void poise_load_impulses(poise_link *link)
{
    const double *kept = link->ends[1]->state->impulse;
    for (int j = 0; j < link->count; j++) {
        link->rows[j].impulse = kept[j];
        for (int i = j + 1; i < link->count; i++)
            link->rows[j].impulse += kept[i] * link->rows[i].taken[j];
    }
}

void poise_keep_impulses(const poise_link *link)
{
    double *kept = link->ends[1]->state->impulse;
    for (int j = link->count - 1; j >= 0; j--) {
        kept[j] = link->rows[j].impulse;
        for (int i = j + 1; i < link->count; i++)
            kept[j] -= kept[i] * link->rows[i].taken[j];
    }
}
