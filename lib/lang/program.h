/// A model's text with all that it includes, its sets and its tables: read once, and compiled as
/// often as need be.
#ifndef POISE_LANG_PROGRAM_H
#define POISE_LANG_PROGRAM_H

#include "base/files.h"
#include "base/limits.h"
#include "base/names.h"
#include "base/table.h"
#include "expr/draws.h"
#include "lang/syntax.h"
#include "poise/model.h"

/// Indices in their order: whole numbers, or elements.
typedef struct poise_set {
    int *indices, count;
    poise_names places; ///< By the text of an index.
} poise_set;

typedef enum poise_cell_use {
    POISE_CELL_UNUSED,
    POISE_CELL_PARAM,
    POISE_CELL_FIXED
} poise_cell_use;

/// A table, with its rows and columns named. Column -1 is that of the rows' names.
typedef struct poise_sheet {
    const poise_statement *statement;
    const poise_table *table;
    int file, page; ///< The second is its sheet in a workbook.
    const poise_table_row *header, **lines;
    int label_column, *fields; ///< In the file.
    poise_set rows, columns;
    bool *repeated; ///< Columns whose heading comes again.
    bool numbered;  ///< Its rows have no names of their own.
    const char *why_numbered;
    bool by_column;      ///< The model writes mobs.gold[rat], not mobs[rat, gold].
    unsigned char *uses; ///< What compiling has found so far, column by column, from -1.
} poise_sheet;

typedef struct poise_program {
    poise_pool *pool;
    poise_files files;
    const poise_files *known; ///< Read before, and so in no need of the loader; may be NULL.
    const poise_load_options *options;
    const char *objective, *columns; ///< Asked of it from outside; either may be NULL.
    bool imports;                    ///< A workbook's text must stand by itself.
    poise_statement *statements, **end;
    int sequence;
    struct poise_spreadsheet *spreadsheets[POISE_MAX_FILES + 1]; ///< By file.
    poise_names declared, words; ///< A word is 1 if it is used other than as a function.
    const char **word_list;
    int word_count;
    poise_token *divisors;
    int divisor_count;

    const char **elements;
    poise_names element_numbers, set_numbers, sheet_numbers;
    poise_set **sets;
    poise_sheet **sheets;
    int element_count, set_count, sheet_count;
    poise_pool *lasting;
    struct poise_guest
        *guest; ///< All rounds share it, as do the models that are made from this one.
    int lag_count, reading_count; ///< As compiling has last found them.
    bool has_crowd;               ///< Some array is large enough to be one.
    poise_error *warnings;
    int warning_count;
} poise_program;

// program.c
/// Fills in all but `pool`, `known`, `options` and the first file. The files go in `lasting`.
void poise_read_program(poise_pool *lasting, poise_program *program);
/// Its text, or the translation of that.
const char *poise_code_of(const poise_file *file);
void poise_warn(poise_program *program, poise_span where, const char *message);
/// Adds the cells of workbooks that compiling has found a use for.
void poise_declare_knobs(poise_program *program);

// workbooks.c
struct poise_workbook;
struct poise_cell;
void poise_note_words(poise_program *program, const poise_tokens *tokens);
/// Once all statements are read.
struct poise_spreadsheet *poise_start_spreadsheet(poise_program *program, int file,
                                                  struct poise_workbook *book, bool includes);
/// As the model's symbols spell it.
const char *poise_setting_name(poise_pool *pool, const poise_program *program, int index);
void poise_describe_workbooks(poise_pool *pool, poise_program *program, poise_model *model);

// sets.c
/// In place of an index: all the members of a crowd.
enum { POISE_EVERY_MEMBER = INT32_MAX };
static inline bool poise_is_element(double index)
{
    return index <= POISE_FIRST_ELEMENT;
}

int poise_add_element(poise_program *program, const char *name);
/// The element that a name or a cell's text stands for, or 0.
int poise_find_element(const poise_program *program, const char *text);
void poise_put_index(poise_text *out, const poise_program *program, int index);
const char *poise_index_text(poise_pool *pool, const poise_program *program, int index);
poise_set poise_set_new(poise_program *program);
/// Returns the place of an earlier one that is the same, or -1.
int poise_set_add(poise_program *program, poise_set *set, int index);
/// -1 if it is not there.
int poise_set_place(const poise_set *set, int index);
void poise_name_set(poise_program *program, const char *name, poise_set *set);
/// NULL if there is none.
const poise_set *poise_set_named(const poise_program *program, const char *name);
void poise_read_set(poise_program *program, const poise_statement *s);

// sheets.c
void poise_read_sheet(poise_program *program, const poise_statement *s, int file);
/// NULL unless it is in a workbook.
const struct poise_cell *poise_cell_of_sheet(const poise_program *program, const poise_sheet *sheet,
                                             int row, int column);
bool poise_find_in_sheet(const poise_sheet *sheet, const struct poise_cell *cell, int *row,
                         int *column);
/// The one that `name` is, or is a column of; NULL if there is none.
poise_sheet *poise_sheet_named(const poise_program *program, const char *name);
/// Fails if there is no such column.
int poise_column_named(const poise_program *program, const poise_sheet *sheet,
                       const poise_reference *ref);
const char *poise_sheet_text(const poise_sheet *sheet, int row, int column);
/// Fails at the cell, which is called `name`, if it is no number.
double poise_sheet_number(const poise_program *program, const poise_sheet *sheet, int row,
                          int column, const char *name);

#endif
