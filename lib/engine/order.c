// The order in which each engine visits joints. A few passes do not converge, so it matters.
#include "engine/rows.h"

static void reverse(int *items, int count)
{
    for (int k = 0; k < count / 2; k++) {
        const int held = items[k];
        items[k] = items[count - 1 - k];
        items[count - 1 - k] = held;
    }
}

/// Bullet sorts by island. With equal keys, its quicksort turns the list over, and then each half.
static void shuffle_as_quicksort(int *items, int count)
{
    if (count < 2)
        return;
    reverse(items, count);
    shuffle_as_quicksort(items, count / 2);
    shuffle_as_quicksort(items + count - count / 2, count / 2);
}

static bool share_a_bone(const poise_skeleton *s, int a, int b)
{
    return s->bones[a].parent == b || s->bones[b].parent == a ||
           s->bones[a].parent == s->bones[b].parent;
}

/// Each joint takes the first colour that neither of its bones has. Those on the world come after
/// all others of their bone.
static void sort_by_colour(const poise_skeleton *s, int *items, int count)
{
    POISE_SCRATCH(scratch);
    int *colour = POISE_NEW(scratch, int, count), *given = POISE_CLONE(scratch, items, count);
    for (int k = 0; k < count; k++) {
        colour[k] = s->bones[given[k]].parent == POISE_WORLD ? count : 0;
        for (int other = 0; other < k && colour[k] < count; other++) {
            if (colour[other] == colour[k] && share_a_bone(s, given[k], given[other])) {
                colour[k]++;
                other = -1;
            }
        }
    }
    for (int c = 0, next = 0; c <= count; c++)
        for (int k = 0; k < count; k++)
            if (colour[k] == c)
                items[next++] = given[k];
}

int *poise_visiting_order(poise_pool *pool, const poise_skeleton *s, poise_solver_kind solver,
                          int *count)
{
    int *order = POISE_NEW(pool, int, s->count);
    *count = 0;
    for (int i = 0; i < s->count; i++)
        if (s->bones[i].turning != POISE_LOOSE)
            order[(*count)++] = i;
    if (solver == POISE_BULLET)
        shuffle_as_quicksort(order, *count);
    if (solver == POISE_PGS || solver == POISE_TGS)
        reverse(order, *count);
    if (solver != POISE_BULLET && solver != POISE_JOLT)
        sort_by_colour(s, order, *count);
    return order;
}
