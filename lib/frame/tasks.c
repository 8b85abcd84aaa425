// The statements that work on whole vectors, for any machine.
#include "frame/code.h"

#include "numeric/linear.h"

struct poise_workshop {
    const poise_code *code;
    double *x, *out;
    poise_square matrix;
    double *factored; ///< Its values when it last was. Most frames have the same ones again.
    poise_solver *solver;
    bool solvable;
    poise_throng *throng;
};

poise_workshop *poise_workshop_new(poise_pool *pool, const poise_code *code)
{
    if (!code->task_count)
        return NULL;
    poise_system *s = code->program->system;
    poise_workshop *shop = POISE_NEW(pool, poise_workshop, 1);
    int longest = 0;
    shop->code = code;
    for (const poise_task *task = code->tasks; task < code->tasks + code->task_count; task++) {
        longest = task->number > longest ? task->number : longest;
        if (task->kind == POISE_SOLVE && !shop->solver) {
            shop->matrix = poise_square_for(pool, s, s->n, false);
            shop->solver = poise_solver_for(pool, &shop->matrix);
            shop->factored = poise_filled(pool, task->count, NAN);
        }
    }
    shop->x = poise_vector(pool, s->width);
    shop->out = poise_vector(pool, longest);
    shop->throng = s->model->crowd ? poise_throng_new(pool, code->program) : NULL;
    return shop;
}

poise_throng *poise_workshop_throng(const poise_workshop *shop)
{
    return shop ? shop->throng : NULL;
}

static double solve(poise_workshop *shop, const poise_task *task, const double *r, size_t stride)
{
    const double n = task->number;
    bool changed = false;
    for (int k = 0; k < task->count; k++) {
        changed |= shop->factored[k] != r[task->values[k] * stride];
        shop->factored[k] = r[task->values[k] * stride];
    }
    if (changed) {
        poise_square_clear(&shop->matrix, task->number);
        for (int k = 0; k < task->count; k++)
            poise_square_add(&shop->matrix, POISE_AT(task->targets, 2, 0, k),
                             POISE_AT(task->targets, 2, 1, k), shop->factored[k]);
        shop->solvable =
            poise_solver_take(shop->solver, &shop->matrix, NULL) && !shop->solver->singular;
    }
    for (int i = 0; i < task->number; i++)
        shop->out[i] = shop->solvable ? r[(task->to + i) * stride] : NAN;
    if (shop->solvable)
        poise_solver_solve(shop->solver, shop->out, 1);
    if (shop->matrix.sparse)
        return poise_factor_cost(shop->code->program->system) * (changed + 0.05);
    return n * n / 2 + changed * n * (n * (3 + n / 20) + 30);
}

static double multiply_add(unsigned arithmetic, double a, double b, double c)
{
    if (!(arithmetic & POISE_FLOAT32))
        return arithmetic & POISE_FUSED ? fma(a, b, c) : a * b + c;
    return arithmetic & POISE_FUSED ? fmaf((float)a, (float)b, (float)c)
                                    : (float)a * (float)b + (float)c;
}

static double add_product(poise_workshop *shop, const poise_task *task, const double *r,
                          size_t stride)
{
    const unsigned arithmetic = shop->code->arithmetic;
    const int n = task->number;
    for (int i = 0; i < n; i++) {
        shop->out[i] = r[(task->to + i) * stride];
        for (int j = 0; j < n; j++) {
            const double weight = POISE_AT(task->matrix, n, i, j);
            if ((arithmetic & POISE_FLOAT32 ? (float)weight : weight) != 0)
                shop->out[i] =
                    multiply_add(arithmetic, weight, r[(task->from + j) * stride], shop->out[i]);
        }
    }
    return (double)n * n;
}

static double call_host(poise_workshop *shop, const poise_task *task, const double *r,
                        size_t stride)
{
    poise_system *s = shop->code->program->system;
    for (int i = 0; i < s->width; i++)
        shop->x[i] = r[(i < s->n ? task->from + i : i) * stride];
    return task->host(s, r[task->time * stride], shop->x, shop->out) + 20 + 10.0 * task->number;
}

double poise_do_task(poise_workshop *shop, int index, double *registers, int stride)
{
    const poise_task *task = &shop->code->tasks[index];
    if (task->passes)
        return poise_make_passes(shop->throng, task->passes, registers);
    const double work = (task->kind == POISE_SOLVE  ? solve
                         : task->kind == POISE_HOST ? call_host
                                                    : add_product)(shop, task, registers, stride);
    for (int i = 0; i < task->number; i++)
        registers[(size_t)(task->to + i) * stride] = shop->out[i];
    return work;
}
