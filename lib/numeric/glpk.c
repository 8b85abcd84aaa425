#include "numeric/glpk.h"

#include "base/library.h"
#include "base/progress.h"

#include <glpk.h>

// clang-format off
#define SYMBOLS(X) \
    X(glp_add_cols) X(glp_add_rows) X(glp_adv_basis) X(glp_create_prob) X(glp_delete_prob) \
    X(glp_error_hook) X(glp_exact) X(glp_free_env) X(glp_get_col_prim) X(glp_get_row_dual) \
    X(glp_get_status) X(glp_init_env) X(glp_init_smcp) X(glp_load_matrix) X(glp_scale_prob) \
    X(glp_set_col_bnds) X(glp_set_obj_coef) X(glp_set_obj_dir) X(glp_set_row_bnds) \
    X(glp_simplex) X(glp_std_basis) X(glp_term_out)
// clang-format on
POISE_LIBRARY(glpk, POISE_GLPK, SYMBOLS, NULL);

enum { STEPS_A_LINE = 50 };

/// GLPK keeps an environment for each thread, which is ours only if we began it.
typedef struct session {
    glp_prob *problem;
    bool own;
    int talked;
} session;

static void end_session(void *context)
{
    const session *s = context;
    if (s->own) {
        glpk.glp_free_env();
        return;
    }
    glpk.glp_delete_prob(s->problem);
    glpk.glp_term_out(s->talked);
}

static void on_error(void *context)
{
    (void)context;
    poise_fail(POISE_NO_MEMORY, POISE_NOWHERE, "GLPK failed, or ran out of memory");
}

static void load(glp_prob *p, const poise_lp *lp)
{
    POISE_SCRATCH(scratch);
    int *rows = POISE_NEW(scratch, int, 2 * ((size_t)lp->count + 1)),
        *columns = rows + lp->count + 1;
    double *values = poise_vector(scratch, lp->count + 1);
    glpk.glp_set_obj_dir(p, GLP_MAX);
    glpk.glp_add_rows(p, lp->rows);
    glpk.glp_add_cols(p, lp->columns);
    for (int i = 0; i < lp->rows; i++)
        glpk.glp_set_row_bnds(p, i + 1, GLP_FX, lp->right[i], lp->right[i]);
    for (int j = 0; j < lp->columns; j++) {
        glpk.glp_set_col_bnds(p, j + 1, GLP_LO, 0, 0);
        glpk.glp_set_obj_coef(p, j + 1, lp->objective[j]);
    }
    for (int k = 0; k < lp->count; k++) {
        rows[k + 1] = lp->coefficients[k].row + 1;
        columns[k + 1] = lp->coefficients[k].column + 1;
        values[k + 1] = lp->coefficients[k].value;
    }
    glpk.glp_load_matrix(p, lp->count, rows, columns, values);
}

bool poise_lp_solve(const poise_lp *lp, bool exact, double *x, double *dual)
{
    POISE_SCRATCH(scratch);
    poise_keep_alive();
    poise_library_need(&glpk_library);
    session *s = POISE_NEW(scratch, session, 1);
    s->own = glpk.glp_init_env() == 0;
    s->talked = glpk.glp_term_out(GLP_OFF);
    if (s->own)
        glpk.glp_error_hook(on_error, NULL);
    glp_prob *p = s->problem = glpk.glp_create_prob();
    poise_own(scratch, s, end_session);
    load(p, lp);
    glp_smcp settings;
    glpk.glp_init_smcp(&settings);
    settings.msg_lev = GLP_MSG_OFF;
    settings.it_lim = 1000 + STEPS_A_LINE * (lp->rows + lp->columns);
    glpk.glp_scale_prob(p, GLP_SF_AUTO);
    glpk.glp_adv_basis(p, 0);
    int trouble = glpk.glp_simplex(p, &settings);
    // A basis that rounding let pass may be singular in exact arithmetic.
    if (exact && (trouble || (trouble = glpk.glp_exact(p, &settings)))) {
        glpk.glp_std_basis(p);
        trouble = glpk.glp_exact(p, &settings);
    }
    if (trouble || glpk.glp_get_status(p) != GLP_OPT)
        return false;
    for (int j = 0; j < lp->columns; j++)
        x[j] = glpk.glp_get_col_prim(p, j + 1);
    for (int i = 0; i < lp->rows && dual; i++)
        dual[i] = glpk.glp_get_row_dual(p, i + 1);
    return true;
}
