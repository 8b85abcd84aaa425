/// A workbook as its file has it: cells, formulas, names and ranges. Rows and columns count from 0.
#ifndef POISE_SHEET_WORKBOOK_H
#define POISE_SHEET_WORKBOOK_H

#include "base/files.h"
#include "base/names.h"

enum { POISE_ROW, POISE_COLUMN };
enum { POISE_SHEET_ROWS = 1 << 20, POISE_SHEET_COLUMNS = 1 << 14, POISE_OWN_SHEET = -1 };

/// Both ends are inside it.
typedef struct poise_area {
    int sheet, from[2], to[2];
} poise_area;

typedef enum poise_cell_type {
    POISE_NO_VALUE,
    POISE_NUMBER_CELL,
    POISE_TRUTH_CELL,
    POISE_TEXT_CELL,
    POISE_ERROR_CELL
} poise_cell_type;

/// How a number is shown. Dates and durations both count days.
typedef enum poise_cell_format { POISE_PLAIN, POISE_DATE, POISE_DURATION } poise_cell_format;

/// The value is the one that was typed or, beside a formula, last stored.
typedef struct poise_cell {
    union {
        double number;
        const char *text;
    };
    int at[2];
    int rule; ///< Its formula, or 0.
    int16_t sheet;
    uint8_t type, format;
} poise_cell;

/// A formula, with its references relative to its own cell, so that filled cells share one.
typedef struct poise_formula_rule {
    const char *text;
    const struct poise_term *term; ///< NULL until it is first parsed.
    const poise_area *spill;       ///< The cells that an array formula fills; otherwise NULL.
} poise_formula_rule;

typedef struct poise_worksheet {
    const char *name, *part; ///< The second is its path in an .xlsx file.
    bool hidden;
    int size[2];
    int *rows; ///< The first cell of each row, and one past the last.
} poise_worksheet;

typedef struct poise_defined_name {
    const char *name;
    int sheet, rule; ///< The sheet that it is known on, or POISE_OWN_SHEET for all.
} poise_defined_name;

/// What Excel calls a table. The area holds its rows of headings and of totals too.
typedef struct poise_list {
    const char *name, **columns;
    poise_area area;
    int column_count, headers, totals;
} poise_list;

/// Each end is a formula, or 0.
typedef struct poise_validation {
    poise_area area;
    int low, high;
    bool whole;
} poise_validation;

typedef struct poise_workbook {
    poise_pool *pool;
    poise_worksheet *sheets;
    poise_cell *cells; ///< By sheet, row and column.
    poise_formula_rule *rules;
    poise_defined_name *names;
    poise_list *lists;
    poise_validation *validations;
    poise_area *merges;
    int sheet_count, cell_count, rule_count, name_count, list_count, validation_count, merge_count;
    int most[2]; ///< The size of the largest sheet.
    poise_names rule_numbers, name_numbers;
    bool only_top;     ///< It is read no further than the first rows of a sheet that is shown.
    bool uncalculated; ///< Its writer says that the stored values are not to be trusted.
    bool from_calc;    ///< LibreOffice saved this .xlsx file.
    int days_to_1904;  ///< Where dates count from that year.
    const char *index; ///< The part of an .xlsx file that lists the sheets; NULL for .ods.
    poise_text *buffer;
    poise_arena arena;
} poise_workbook;

// workbook.c

poise_workbook *poise_read_workbook(poise_pool *pool, const char *bytes, size_t length);
poise_workbook *poise_read_top_of_workbook(poise_pool *pool, const char *bytes, size_t length);
bool poise_has_read_enough(const poise_workbook *book);
const char *poise_book_text(poise_workbook *book, const char *text);
void poise_add_sheet(poise_workbook *book, poise_worksheet sheet);
/// In any order. A second cell in one place adds what the first lacks.
void poise_put_cell(poise_workbook *book, poise_cell cell);
void poise_put_array(poise_workbook *book, const char *formula, poise_area area);
void poise_define_name(poise_workbook *book, poise_defined_name name);
/// Must follow the last `poise_put_cell`. Cells may move.
void poise_index_cells(poise_workbook *book);

/// NULL if it is blank.
const poise_cell *poise_cell_at(const poise_workbook *book, int sheet, int row, int column);
/// The first cell of that row at or after that column, and in `end` the one past the row's last.
const poise_cell *poise_cells_from(const poise_workbook *book, int sheet, int row, int column,
                                   const poise_cell **end);
/// -1 if there is none. Case does not matter, here or in the next.
int poise_find_sheet(const poise_workbook *book, const char *name);
const poise_defined_name *poise_find_name(const poise_workbook *book, const char *name, int sheet);
const char *poise_folded(poise_pool *pool, const char *text);

static inline int poise_extent(poise_area area, int axis)
{
    return area.to[axis] - area.from[axis] + 1;
}

static inline poise_area poise_area_of(const poise_cell *c)
{
    return (poise_area){c->sheet, {c->at[0], c->at[1]}, {c->at[0], c->at[1]}};
}

static inline bool poise_area_holds(poise_area a, const poise_cell *c)
{
    return a.sheet == c->sheet && a.from[0] <= c->at[0] && c->at[0] <= a.to[0] &&
           a.from[1] <= c->at[1] && c->at[1] <= a.to[1];
}

static inline bool poise_is_typed(const poise_cell *cell, poise_cell_type type)
{
    return cell && !cell->rule && cell->type == type;
}

// addresses.c

/// An area as a formula has it. Each end that `moves` is an offset from the formula's cell.
typedef struct poise_link {
    poise_area area;
    bool moves[2][2]; ///< By end, then axis.
} poise_link;

/// Reads B2, $B$2:C9, A:D or 1:3, as seen from A1. Returns where it ends, or NULL.
const char *poise_read_link(const char *text, poise_link *link);
/// The cells that it means in a formula at that place.
poise_area poise_link_from(const poise_link *link, int sheet, const int at[2]);
/// Reads `Days!B2` or `'Loot Table'!$B$2`. False unless it is one cell of a sheet that there is.
bool poise_read_address(const poise_workbook *book, const char *text, poise_area *area);
/// "Days!B2".
const char *poise_address(poise_pool *pool, const poise_workbook *book, const poise_cell *cell);

// xlsx.c, ods.c

struct poise_package;
void poise_read_xlsx(poise_workbook *book, struct poise_package *package);
void poise_read_ods(poise_workbook *book, struct poise_package *package);

// write.c

typedef struct poise_cell_change {
    const poise_cell *cell;
    double value;
} poise_cell_change;

/// The file again, with those numbers in those cells.
poise_text *poise_write_workbook(poise_pool *pool, const poise_workbook *book, const char *bytes,
                                 size_t length, const poise_cell_change *changes, int count);

#endif
