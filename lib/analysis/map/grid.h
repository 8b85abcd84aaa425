/// A map is worked out in strips of up to 64 columns, each on its own, so that neither the number
/// of threads nor the direction of an axis can change a cell.
#ifndef POISE_ANALYSIS_MAP_GRID_H
#define POISE_ANALYSIS_MAP_GRID_H

#include "analysis/judge/view.h"
#include "analysis/lanes/lanes.h"
#include "poise/map.h"

typedef struct poise_grid {
    const poise_view *view;
    poise_request coloured; ///< For runs, with the measure as its objective.
    poise_knob knobs[2];
    int count[2];
    double *values[2]; ///< Rising.
    double shipped[2];
    /// NULL if no rest is followed. Otherwise that of each column at the shipped B; its `x` is NULL
    /// where it could not be followed there.
    poise_rest *bases;
    poise_system *system; ///< That `bases` belong to. Each thread has one like it.
    enum {
        POISE_COLOUR_CLASS,
        POISE_COLOUR_LIMIT,
        POISE_COLOUR_SETTLING,
        POISE_COLOUR_MEASURE
    } colour;
} poise_grid;

/// Added to a cell's class where the rest is stable and the shipped step is not.
enum { POISE_STEP_FLAG = 0x80 };

typedef struct poise_strip {
    int first, width;
    unsigned char *cells; ///< POISE_LANES for each row.
    float *values;        ///< The same, or NULL.
    double *rests;        ///< With `fate`: where each cell settles, `n` numbers each.
} poise_strip;

// follow.c
void poise_find_bases(poise_pool *pool, poise_grid *grid);
/// What one thread follows its strips with.
typedef struct poise_marcher poise_marcher;
poise_marcher *poise_marcher_new(poise_pool *pool, const poise_grid *grid);
void poise_follow_strip(poise_marcher *marcher, poise_strip *strip);

// map.c
/// The colour of the cell at those values. With a rest, the system's knobs are there too.
double poise_colour_of(const poise_grid *grid, const double *at, poise_system *system,
                       const poise_rest *rest);

#endif
