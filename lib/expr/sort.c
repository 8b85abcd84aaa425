// Batcher's merge exchange, whose comparisons do not depend on the values.
#include "expr/graph.h"

int poise_sort_nodes(poise_graph *graph, int *x, int n)
{
    int top = 1, work = 0;
    while (2 * top < n)
        top *= 2;
    for (int p = top; p > 0; p /= 2) {
        for (int q = top, r = 0, d = p; d > 0; d = q - p, q /= 2, r = p) {
            for (int i = 0; i + d < n; i++) {
                if ((i & p) != r)
                    continue;
                const int low = POISE_BINARY(graph, MIN, x[i], x[i + d]);
                x[i + d] = POISE_BINARY(graph, MAX, x[i], x[i + d]);
                x[i] = low;
            }
            work += n;
        }
    }
    return work;
}
