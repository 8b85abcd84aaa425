// Newton's step for more than three unknowns, by Gaussian elimination across lanes.
#include "analysis/lanes/lanes.h"

/// Swaps rows k and i from column k on, in the lanes where row i has the larger pivot.
static inline __attribute__((always_inline)) void raise_pivot(int n, poise_lanes *m, int k, int i)
{
    poise_lanes swaps;
    double any = 0;
#pragma omp simd reduction(+ : any)
    for (int lane = 0; lane < POISE_LANES; lane++)
        any += swaps[lane] = fabs(m[i + k * n][lane]) > 4 * fabs(m[k + k * n][lane]) ? 1.0 : 0.0;
    for (int j = k; j <= n && any > 0; j++) {
        POISE_EACH_LANE(lane)
        {
            double top = m[k + j * n][lane], other = m[i + j * n][lane];
            m[k + j * n][lane] = swaps[lane] != 0 ? other : top;
            m[i + j * n][lane] = swaps[lane] != 0 ? top : other;
        }
    }
}

POISE_VECTORISED static void eliminate(poise_lane_solver *s)
{
    const int n = s->n;
    poise_lanes *m = s->work, *right = m + (size_t)n * n;
    for (int k = 0; k < n * (n + 1); k++) {
        const double *from = s->output[k < n * n ? n + k : k - n * n], scale = 1 / s->floor[k % n];
        POISE_EACH_LANE(lane) m[k][lane] = from[lane] * scale;
    }
    for (int k = 0; k < n; k++) {
        for (int i = k + 1; i < n; i++)
            raise_pivot(n, m, k, i);
        POISE_EACH_LANE(lane) m[k + k * n][lane] = 1 / m[k + k * n][lane];
        for (int j = k + 1; j <= n; j++) {
            POISE_EACH_LANE(lane) m[k + j * n][lane] *= m[k + k * n][lane];
            for (int i = k + 1; i < n; i++)
                POISE_EACH_LANE(lane) m[i + j * n][lane] -= m[i + k * n][lane] * m[k + j * n][lane];
        }
    }
    POISE_EACH_LANE(lane) s->moved[lane] = 0;
    for (int k = n - 1; k >= 0; k--) {
        double *x = *s->x[k];
        for (int i = 0; i < k; i++)
            POISE_EACH_LANE(lane) right[i][lane] -= m[i + k * n][lane] * right[k][lane];
        POISE_EACH_LANE(lane)
        s->moved[lane] += fabs(right[k][lane]) / (fabs(x[lane] -= right[k][lane]) + s->floor[k]);
    }
}

void poise_lanes_newton(poise_lane_solver *s)
{
    eliminate(s);
}
