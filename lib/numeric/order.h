/// What the order of very many values says. Each answer is NaN if a value is.
#ifndef POISE_NUMERIC_ORDER_H
#define POISE_NUMERIC_ORDER_H

#include <stdbool.h>

/// Both arrays have room for `count`, and may be changed and swapped.
typedef struct poise_ordering {
    double *values, *spare;
    int count;
    bool is_checked, has_nan, is_sorted;
} poise_ordering;

/// The least has rank 1. A rank past either end is that end.
double poise_value_at_rank(poise_ordering *ordering, double rank);
/// Over every two of that many of the least.
double poise_sum_of_gaps(poise_ordering *ordering, double count);

#endif
