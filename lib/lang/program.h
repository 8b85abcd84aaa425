/// A model's text with all that it includes, its sets and its tables: read once, and compiled as
/// often as need be.
#ifndef POISE_LANG_PROGRAM_H
#define POISE_LANG_PROGRAM_H

#include "base/files.h"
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
    int file;
    const poise_table_row *header, **lines;
    int label_column, *fields; ///< In the file.
    poise_set rows, columns;
    bool *repeated;      ///< Columns whose heading comes again.
    bool by_column;      ///< The model writes mobs.gold[rat], not mobs[rat, gold].
    unsigned char *uses; ///< What compiling has found so far, column by column, from -1.
} poise_sheet;

typedef struct poise_program {
    poise_pool *pool;
    poise_files files;
    const poise_files *known; ///< Read before, and so in no need of the loader; may be NULL.
    const poise_load_options *options;
    poise_statement *statements;
    poise_token *divisors;
    int divisor_count;
    poise_names dotted; ///< Each TABLE.COLUMN in the text.

    const char **elements;
    poise_names element_numbers, set_numbers, sheet_numbers;
    poise_set **sets;
    poise_sheet **sheets;
    int element_count, set_count, sheet_count;
    int lag_count; ///< As compiling has last found it.
    poise_error *warnings;
    int warning_count;
} poise_program;

// program.c
/// Fills in all but `pool`, `known`, `options` and the first file. The files go in `lasting`.
void poise_read_program(poise_pool *lasting, poise_program *program);
/// Its text, or the translation of that.
const char *poise_code_of(const poise_file *file);
void poise_warn(poise_program *program, poise_span where, const char *message);

// sets.c
static inline bool poise_is_element(double index)
{
    return index <= POISE_FIRST_ELEMENT;
}

/// Lower case, with one `_` for each run of other characters than letters and digits. `trimmed`
/// leaves none at either end.
const char *poise_name_from(poise_pool *pool, const char *text, bool trimmed);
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
void poise_read_sheet(poise_program *program, const poise_statement *s, int file,
                      const poise_book *book);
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
