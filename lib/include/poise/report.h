/// Results as text, data, gnuplot scripts and pictures.
#ifndef POISE_REPORT_H
#define POISE_REPORT_H

#include "poise/compare.h"
#include "poise/drift.h"
#include "poise/fit.h"
#include "poise/levers.h"
#include "poise/map.h"
#include "poise/rig.h"
#include "poise/timestep.h"
#include "poise/tune.h"

typedef enum poise_output {
    POISE_AS_TEXT,
    POISE_AS_JSON,
    POISE_AS_CSV,
    POISE_AS_GNUPLOT, ///< A script that holds its own data.
    POISE_AS_MARKDOWN,
    POISE_AS_HTML,     ///< A fragment, for the body of a page.
    POISE_AS_HEADLINE, ///< The first line of the text.
    POISE_AS_VIEW, ///< Of a check or a rig: the JSON that the live page shows. Its keys may change.
    POISE_AS_CHARTS, ///< The script's figure, as HTML that `poise_chart_script` draws.
} poise_output;

/// Free it with poise_result_free. The bytes end with a zero that `length` does not count.
typedef struct poise_bytes {
    const char *data;
    size_t length;
} poise_bytes;

/// The model as text that stands by itself, which for a workbook is more than its source.
POISE_API poise_bytes *poise_model_text(const poise_model *model, poise_error *error);
/// A copy of the workbook that the model reads, with those values and its settings in their cells.
POISE_API poise_bytes *poise_model_workbook(const poise_model *model, const poise_value *values,
                                            int count, poise_error *error);

/// In each of these, `name` is what to call a model that has no title, and may be NULL. On failure,
/// they return NULL and fill `error`.
POISE_API poise_bytes *poise_report_check(const poise_model *model,
                                          const poise_check_result *result, const char *name,
                                          poise_output format, poise_error *error);
/// One of several verdicts. With neither `check` nor `rig`, it could not be had.
typedef struct poise_checked {
    const char *file, *variant, *name; ///< Each may be NULL.
    int status;                        ///< As the command would exit.
    const poise_model *model;
    const poise_check_result *check;
    const poise_rig_result *rig;
    const char *trouble; ///< Why it could not; may be NULL.
} poise_checked;
/// JUnit XML: a suite for each, with a test case for each goal and one for the whole check.
POISE_API poise_bytes *poise_report_junit(const poise_checked *const *items, int count,
                                          poise_error *error);
POISE_API poise_bytes *poise_report_match(const poise_model *model, const poise_match *result,
                                          const char *name, poise_output format,
                                          poise_error *error);
/// One JSON document, with each of them under `results`.
POISE_API poise_bytes *poise_report_checks(const poise_checked *const *items, int count,
                                           poise_error *error);
/// A check's ledger alone; its picture needs the option `traced`.
POISE_API poise_bytes *poise_report_ledger(const poise_model *model,
                                           const poise_check_result *result, const char *name,
                                           poise_output format, poise_error *error);
POISE_API poise_bytes *poise_report_equilibria(const poise_model *model,
                                               const poise_equilibria *result, const char *name,
                                               poise_output format, poise_error *error);
POISE_API poise_bytes *poise_report_timestep(const poise_model *model,
                                             const poise_timestep_result *result, const char *name,
                                             poise_output format, poise_error *error);
/// Its CSV is the last row alone; the option `on_row` gives them all.
POISE_API poise_bytes *poise_report_simulation(const poise_model *model,
                                               const poise_simulation *result, const char *name,
                                               poise_output format, poise_error *error);
POISE_API poise_bytes *poise_report_sweep(const poise_model *model,
                                          const poise_sweep_result *result, const char *name,
                                          poise_output format, poise_error *error);
POISE_API poise_bytes *poise_report_plane(const poise_model *model,
                                          const poise_plane_result *result, const char *name,
                                          poise_output format, poise_error *error);
POISE_API poise_bytes *poise_report_margins(const poise_model *model,
                                            const poise_margins_result *result, const char *name,
                                            poise_output format, poise_error *error);
/// As text or JSON.
POISE_API poise_bytes *poise_report_survey(const poise_model *model, const poise_survey *result,
                                           const char *name, poise_output format,
                                           poise_error *error);
/// Its CSV is the counts; the option `on_cell` gives every cell.
POISE_API poise_bytes *poise_report_map(const poise_model *model, const poise_map_result *result,
                                        const char *name, poise_output format, poise_error *error);

POISE_API poise_bytes *poise_report_tune(const poise_model *model, const poise_tune_result *result,
                                         const char *name, poise_output format, poise_error *error);
POISE_API poise_bytes *poise_report_levers(const poise_model *model,
                                           const poise_levers_result *result, const char *name,
                                           poise_output format, poise_error *error);
/// `model` is the one after the patch.
POISE_API poise_bytes *poise_report_comparison(const poise_model *model,
                                               const poise_comparison *result, const char *name,
                                               poise_output format, poise_error *error);
POISE_API poise_bytes *poise_report_fit(const poise_model *model, const poise_fit_result *result,
                                        const char *name, poise_output format, poise_error *error);
POISE_API poise_bytes *poise_report_drift(const poise_model *model,
                                          const poise_drift_result *result, const char *name,
                                          poise_output format, poise_error *error);
/// The file that the rig was parsed from, with no bone lighter than that, at the same size. All
/// else stays.
POISE_API poise_bytes *poise_rig_copy(const poise_rig *rig, const char *bytes, size_t length,
                                      const char *path, double least_mass, poise_error *error);
POISE_API poise_bytes *poise_report_rig(const poise_rig_result *result, const char *name,
                                        poise_output format, poise_error *error);

/// The shipped step as source code, in "c", "csharp" or "js"; in float with the option `float32`.
/// `name` becomes the prefix or the class.
POISE_API poise_bytes *poise_export(const poise_model *model, const char *language,
                                    const char *name, const poise_options *options,
                                    poise_error *error);

/// The name of the class that `poise_export` would write, if Unity has one of that name that it
/// would hide; otherwise NULL.
POISE_API const char *poise_unity_class(const char *name);

/// A whole page that needs no other file, around HTML such as the functions above write.
POISE_API poise_bytes *poise_html_page(const char *title, const char *body, poise_error *error);
/// Any HTML in the Markdown stays text.
POISE_API poise_bytes *poise_markdown_to_html(const char *markdown, size_t length,
                                              poise_error *error);
/// A text file, however it was saved, as UTF-8 with plain line feeds.
POISE_API poise_bytes *poise_plain_text(const char *bytes, size_t length, poise_error *error);

/// Runs gnuplot, from the PATH, on a script from above. `type` is "svg", "png" or "pdf".
POISE_API poise_bytes *poise_draw(const char *script, const char *type, poise_error *error);

/// Text made safe to stand in that format: a JSON string, a CSV field, HTML or Markdown.
POISE_API poise_bytes *poise_escape(const char *text, poise_output format, poise_error *error);
/// The shortest digits that read back as `value`, with a point in any locale.
POISE_API void poise_number_text(double value, char text[32]);

#endif
