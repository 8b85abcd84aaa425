// The arrays are reallocated, as a pool would keep each that is outgrown, and they are large.
#include "analysis/exact/exact.h"

#include "base/random.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_ROOM = 64 };

void poise_chain_clear(poise_chain *c)
{
    void *arrays[] = {c->keys, c->mass, c->next_mass, c->rows, c->links, c->table};
    for (int k = 0; k < POISE_COUNT(arrays); k++)
        free(arrays[k]);
    *c = (poise_chain){.width = c->width};
}

static void release(void *chain)
{
    poise_chain_clear(chain);
}

poise_chain *poise_chain_new(poise_pool *pool, int width)
{
    return poise_own(pool, POISE_CLONE(pool, &(poise_chain){.width = width}, 1), release);
}

static void *resized(void *items, size_t count, size_t size)
{
    void *larger = realloc(items, count * size);
    if (!larger)
        poise_fail(POISE_NO_MEMORY, POISE_NOWHERE, "out of memory");
    return larger;
}

/// Where the table has that key's state, or room for it.
static int *place_of(const poise_chain *c, const double *key)
{
    uint64_t hash = 0;
    for (int i = 0; i < c->width; i++)
        hash = poise_mix(hash + poise_bits(key[i]));
    for (;; hash++) {
        int *place = &c->table[hash & (2 * (uint64_t)c->room - 1)];
        if (*place < 0 || memcmp(poise_chain_key(c, *place), key, c->width * sizeof *key) == 0)
            return place;
    }
}

static void grow(poise_chain *c)
{
    const size_t room = c->room ? 2 * (size_t)c->room : FIRST_ROOM;
    c->keys = resized(c->keys, room * c->width, sizeof *c->keys);
    c->mass = resized(c->mass, room, sizeof *c->mass);
    c->next_mass = resized(c->next_mass, room, sizeof *c->mass);
    c->rows = resized(c->rows, room, sizeof *c->rows);
    c->table =
        memset(resized(c->table, 2 * room, sizeof *c->table), -1, 2 * room * sizeof *c->table);
    c->room = (int)room;
    for (int state = 0; state < c->count; state++)
        *place_of(c, poise_chain_key(c, state)) = state;
}

int poise_chain_state(poise_chain *c, const double *key)
{
    if (c->count == c->room)
        grow(c);
    int *place = place_of(c, key);
    if (*place >= 0)
        return *place;
    memcpy(poise_chain_key(c, c->count), key, c->width * sizeof *key);
    c->mass[c->count] = c->next_mass[c->count] = 0;
    c->rows[c->count] = (struct poise_row){0};
    return *place = c->count++;
}

void poise_chain_link(poise_chain *c, int from, int to, double chance)
{
    struct poise_row *row = &c->rows[from];
    if (row->first == row->end)
        row->first = row->end = c->link_count;
    // Until the row is done, a state's `next_mass` is where the row has its link, plus one.
    const double place = c->next_mass[to];
    if (place > row->first) {
        c->links[(unsigned)place - 1].chance += chance;
        return;
    }
    if (c->link_count == c->link_room) {
        c->links = resized(c->links, 2 * (size_t)c->link_room + FIRST_ROOM, sizeof *c->links);
        c->link_room = 2 * c->link_room + FIRST_ROOM;
    }
    c->links[c->link_count++] = (poise_link){to, chance};
    c->next_mass[to] = row->end = c->link_count;
}

void poise_chain_close_row(poise_chain *c, int from)
{
    const struct poise_row row = c->rows[from];
    double total = 0;
    for (unsigned k = row.first; k < row.end; k++) {
        total += c->links[k].chance;
        c->next_mass[c->links[k].to] = 0;
    }
    for (unsigned k = row.first; k < row.end; k++)
        c->links[k].chance /= total;
}

void poise_chain_advance(poise_chain *c)
{
    double *restrict mass = c->mass, *restrict next = c->next_mass;
    const poise_link *links = c->links;
    for (int state = 0; state < c->count; state++) {
        const double own = mass[state];
        const struct poise_row row = c->rows[state];
        mass[state] = 0;
        for (unsigned k = row.first; k < row.end && own > 0; k++)
            next[links[k].to] += own * links[k].chance;
    }
    c->mass = next;
    c->next_mass = mass;
}
