// The same model at several frame rates, side by side.
#include "analysis/step/step.h"
#include "integrate/step_matrix.h"

#include <complex.h>

/// Runs that differ by more than this share of the swing feel different.
static const double NOTICEABLE = 0.02;

/// The ringing and damping that the slowest mode really has, from its multiplier.
static void feel(poise_system *s, poise_reference *r, poise_method method, poise_frame_rate *rate)
{
    POISE_SCRATCH(scratch);
    poise_rest rest = poise_rest_clone(scratch, s, &r->rest);
    poise_linear l = {.count = s->n};
    if (s->is_map && poise_rest_solve(s, &rest, NULL, 30)) {
        l = poise_linearise(scratch, s, &rest, NULL);
    } else if (!s->is_map) {
        double *step = poise_step_matrix(scratch, method, s->n, r->sides->matrix,
                                         poise_velocities(scratch, s->model), s->dt);
        l.values = poise_spectrum(scratch, &(poise_uncertain){s->n, step, NULL, NULL});
        poise_classify(&l, true);
    }
    for (int k = 0; l.values && k < l.count; k++) {
        if (hypot(l.values[k].re, l.values[k].im) <= l.values[k].error + 1e-12)
            continue;
        double complex pole = clog(1 + l.values[k].re + fabs(l.values[k].im) * I);
        rate->frequency = cimag(pole) / (2 * M_PI * s->dt);
        rate->damping_ratio = isinf(creal(pole))          ? 1
                              : fabs(creal(pole)) < 1e-12 ? 0
                                                          : -creal(pole) / cabs(pole);
        return;
    }
}

static double value_at(const poise_trace *trace, int column, double t, int *row)
{
    const int stride = trace->column_count + 2;
    while (*row + 2 < trace->row_count && POISE_AT(trace->rows, stride, 0, *row + 1) <= t)
        ++*row;
    const double *a = &POISE_AT(trace->rows, stride, 0, *row),
                 *b = a + (trace->row_count > 1 ? stride : 0);
    double share = b[0] > a[0] ? fmin(1, (t - a[0]) / (b[0] - a[0])) : 1;
    return a[column + 2] + share * (b[column + 2] - a[column + 2]);
}

static double settling_of(const poise_trace *trace, int n)
{
    const int stride = trace->column_count + 2;
    const double *last = &POISE_AT(trace->rows, stride, 0, trace->row_count - 1);
    double time = 0;
    for (int c = 2; c < stride && trace->states[c - 2] < n; c++) {
        double reach = 0;
        for (const double *row = trace->rows; row <= last; row += stride) {
            reach = fmax(reach, fabs(row[c] - last[c]));
            time = fabs(row[c] - last[c]) > 0.02 * reach ? fmax(time, row[0]) : time;
        }
    }
    return time < 0.8 * last[0] ? time : NAN;
}

/// At the frames of the slower rate, where its run is known and not interpolated.
static void compare(const poise_reference *r, poise_frame_rate *slow, poise_frame_rate *fast,
                    poise_timestep_result *out, double *largest)
{
    const poise_trace *a = slow->trace;
    for (int c = 0; c < a->column_count && a->states[c] < r->system->n; c++) {
        for (int row = 0, other = 0; row < a->row_count; row++) {
            const double *at = &POISE_AT(a->rows, a->column_count + 2, 0, row);
            double gap =
                fabs(at[c + 2] - value_at(fast->trace, c, at[0], &other)) / r->size[a->states[c]];
            slow->gap = fmax(slow->gap, gap);
            fast->gap = fmax(fast->gap, gap);
            out->gap_state = gap > *largest ? a->states[c] : out->gap_state;
            *largest = fmax(*largest, gap);
        }
    }
}

void poise_compare_rates(poise_pool *pool, poise_reference *r, const poise_options *options,
                         poise_timestep_result *out)
{
    POISE_SCRATCH(scratch);
    poise_system *s = r->system;
    const double shipped = s->dt;
    out->rate_method = s->method                       ? s->method
                       : poise_has_positions(s->model) ? POISE_SEMI_IMPLICIT
                                                       : POISE_EULER;
    s->dt = r->dt;
    poise_measured measured =
        poise_measure_run(scratch, s, r->outcome, NULL, 0, false, POISE_SEARCH_EFFORT);
    double span = 0, largest = 0;
    for (int i = 0; i < s->n; i++) {
        span = fmax(span, 3 * measured.settling[i]);
        if (isfinite(measured.highest[i] - measured.lowest[i]))
            r->size[i] = fmax(r->size[i] * (measured.highest[i] == measured.lowest[i]),
                              measured.highest[i] - measured.lowest[i]);
    }
    span = s->until > 0             ? s->until
           : span > 0               ? span
           : r->outcome->period > 0 ? 5 * r->outcome->period
                                    : fmin(r->horizon, 10);
    for (int k = 0; k < options->rate_count; k++) {
        double hz = options->rates_hz[k];
        if (!(hz > 0 && isfinite(hz)))
            POISE_REFUSE("a frame rate must be above 0");
        s->dt = 1 / hz;
        poise_frame_rate rate = {
            hz,
            poise_check_step(scratch, r, out->rate_method, 1 / hz, false)->verdict,
            NAN,
            NAN,
            NAN,
            NAN,
            poise_trace_run(pool, s, (poise_run_options){.method = out->rate_method},
                            fmax(span, 10 / hz))};
        if (r->has_rest)
            feel(s, r, out->rate_method, &rate);
        if (rate.stable == POISE_PASS && r->outcome->fate == POISE_SETTLES)
            rate.settling_time = settling_of(rate.trace, s->n);
        POISE_PUSH(pool, out->rates, out->rate_count, POISE_CLONE(pool, &rate, 1));
    }
    s->dt = shipped;
    for (int j = 0; j < out->rate_count; j++)
        for (int k = 0; k < out->rate_count; k++)
            if (out->rates[j]->hz < out->rates[k]->hz && out->rates[j]->stable == POISE_PASS &&
                out->rates[k]->stable == POISE_PASS)
                compare(r, out->rates[j], out->rates[k], out, &largest);
    out->depends_on_rate = largest > NOTICEABLE;
}
