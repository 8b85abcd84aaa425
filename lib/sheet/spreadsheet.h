/// A workbook at work in a model: its knobs, its loops, its names, and the text that it comes to.
#ifndef POISE_SHEET_SPREADSHEET_H
#define POISE_SHEET_SPREADSHEET_H

#include "base/files.h"
#include "poise/model.h"
#include "sheet/tables.h"
#include "sheet/value.h"

/// The most rows back that a loop's rule may read.
enum { POISE_FURTHEST_BACK = 400 };

/// What the model about it says and asks.
typedef struct poise_host {
    bool includes; ///< Otherwise it only reads tables from it.
    bool imports;  ///< The text must stand by itself.
    bool has_goal, has_motion, has_state, has_until, has_time;
    poise_names *declared; ///< The spreadsheet adds the names that it gives.
    poise_names used;      ///< Every name in its text that it does not declare.
    const char **words;    ///< The same, as a list.
    int word_count;
    const poise_setting *settings;
    int setting_count;
} poise_host;

/// An input of the spreadsheet's graph.
typedef struct poise_leaf {
    enum poise_leaf_kind {
        POISE_KNOB_LEAF,
        POISE_TABLE_LEAF,
        POISE_START_DRAW,
        POISE_IN_ROW,   ///< A cell of a loop with dice, which only a measure of the run can give.
        POISE_ROW_DRAW, ///< This one and those after it change from row to row.
        POISE_THIS_ROW,
        POISE_EARLIER_ROW,
        POISE_ROW_NUMBER
    } kind;
    const poise_cell *cell;
    struct poise_track *track;
    int number;       ///< Of rows back; or of the block.
    const char *text; ///< In Poise's language.
    bool wanted, declared;
} poise_leaf;

/// One number of each row of a column: its value, or its kind.
typedef struct poise_track {
    struct poise_column *column;
    const char *name;
    int now, *earlier, depth; ///< Leaves, or 0. It is read so many rows back.
    int first, rule;          ///< The nodes of its first row, and of any row that it must give.
    enum { POISE_UNSORTED, POISE_SORTING, POISE_SHOWN, POISE_CLOCK, POISE_STATE } role;
    unsigned reads;
    int place; ///< In its block's order.
    bool whole, random, needed;
    bool shown; ///< Of a tally: some column is just that.
} poise_track;

/// The cells of one quantity in a loop, down a column or along a row.
typedef struct poise_column {
    struct poise_block_of_rows *block;
    int sheet, across, first;
    int rule, last; ///< The formula of most of its cells, or 0; and its last row that is filled.
    int back;       ///< How many rows back that formula reads.
    const char *heading, *name;
    /// If not NULL, it is no cells but a tally of that column from row `first`.
    struct poise_column *tallied;
    poise_fold fold;
    value *rows, fault;
    uint8_t *states;
    bool ends, holds; ///< Past the last row it has no value; or it keeps its last.
    poise_track tracks[2];
} poise_column;

typedef struct poise_block_of_rows {
    int axis, length, number, row_leaf;
    poise_column **columns;
    int count;
    bool runs;    ///< It is part of the model.
    bool inlined; ///< Its columns do not read one another by name, which would go in a circle.
    poise_track **order; ///< Each after those of its own row that it reads.
    int track_count;
} poise_block_of_rows;

enum {
    POISE_READ = 1,    ///< Some formula reads it,
    POISE_SINGLED = 2, ///< and by an absolute reference.
    POISE_BULK = 4,    ///< One of very many typed numbers in a line.
    POISE_SET = 8,
    POISE_IN_TABLE = 16,
    POISE_TABLE_PARAM = 32,
    POISE_PRINTED = 64
};

/// What a name means. With neither, it could be several, and `rivals` says which.
typedef struct poise_named {
    const poise_cell *cell;
    poise_column *column;
    const char *rivals;
} poise_named;

typedef struct poise_spreadsheet {
    poise_pool *pool;
    poise_workbook *book;
    const poise_host *host;
    poise_evaluator *saved, *shipped; ///< Numbers: as in the file, and with the settings.
    poise_evaluator *e;               ///< Nodes.
    uint8_t *marks;
    double *set_values;
    const char **set_names; ///< For each setting, the knob that it means, or NULL.

    poise_leaf *leaves;
    poise_names leaf_numbers;
    poise_block_of_rows **blocks;
    poise_column **column_of; ///< For each cell.
    int leaf_count, block_count;
    poise_column *column; ///< The one that is being read, and
    int row;              ///< its row.
    bool unrolled;        ///< That row has read a cell that its rule cannot follow.
    bool reading_rows;
    bool reads_rows; ///< A formula outside a loop has read a cell of one.
    int length;      ///< Of the run, in rows; 0 without a loop.

    const char **names; ///< For each cell, once they have been given.
    poise_names meaning_numbers;
    poise_named *meanings;
    int meaning_count;
    const char **notes;
    int note_count;
} poise_spreadsheet;

static inline size_t poise_cell_number_in(const poise_spreadsheet *s, const poise_cell *cell)
{
    return (size_t)(cell - s->book->cells);
}

static inline uint8_t *poise_marks_of(const poise_spreadsheet *s, const poise_cell *cell)
{
    return &s->marks[poise_cell_number_in(s, cell)];
}

static inline poise_column *poise_loop_column(const poise_spreadsheet *s, const poise_cell *cell)
{
    return cell && s->column_of ? s->column_of[poise_cell_number_in(s, cell)] : NULL;
}

static inline int poise_loop_row(const poise_column *column, const poise_cell *cell)
{
    return cell->at[column->block->axis] - column->first;
}

/// In the place of a line, a column and a length.
static inline poise_span poise_span_of_cell(const poise_cell *cell)
{
    return cell ? (poise_span){cell->at[0] + 1, cell->at[1] + 1, cell->sheet + 1} : POISE_NOWHERE;
}

// spreadsheet.c

/// With no host, it only calculates.
poise_spreadsheet *poise_spreadsheet_new(poise_pool *pool, poise_workbook *book,
                                         const poise_host *host);
int poise_add_leaf(poise_spreadsheet *s, poise_leaf leaf);
/// NULL if the node is none.
poise_leaf *poise_leaf_at(const poise_spreadsheet *s, int node);
bool poise_is_knob(const poise_spreadsheet *s, const poise_cell *cell);
int poise_knob_leaf(poise_spreadsheet *s, const poise_cell *cell);
/// From now on, formulas read that cell as a param of a table.
void poise_make_table_param(poise_spreadsheet *s, const poise_cell *cell);
/// Its error as shipped; one that has no `why` if there is none.
value poise_fault_of(poise_spreadsheet *s, const poise_cell *cell);
/// Names the cell where the error begins, with its formula, and the one that `needs` it.
const char *poise_fault_words(poise_pool *pool, const poise_spreadsheet *s, value fault,
                              const char *needs);
/// The ends of its validation, or infinities.
void poise_range_of_cell(poise_spreadsheet *s, const poise_cell *cell, double range[2]);
bool poise_cell_is_whole(const poise_spreadsheet *s, const poise_cell *cell);
const poise_cell **poise_stale_cells(poise_pool *pool, poise_spreadsheet *s, int *count);

// blocks.c

void poise_find_blocks(poise_spreadsheet *s);
const poise_cell *poise_cell_in(const poise_spreadsheet *s, const poise_column *column, int row);
/// The text just before that place along the axis, or NULL.
const char *poise_label_before(const poise_workbook *book, int sheet, const int at[2], int axis);
const poise_cell **poise_odd_cells(poise_pool *pool, const poise_spreadsheet *s, int *count);

// rows.c

bool poise_read_row(void *spreadsheet, const operand *area, const int at[2], value *out);
bool poise_read_running(void *spreadsheet, const operand *area, poise_fold fold, tally *out);
int poise_row_place(void *spreadsheet, int axis, int number);
/// Fills in the rows of each column.
void poise_read_block(poise_spreadsheet *s, poise_block_of_rows *block);

// tracks.c

/// Reads the blocks, gives each track its rule and role, and chooses those that the model needs.
void poise_choose_tracks(poise_spreadsheet *s);

// names.c

void poise_give_names(poise_spreadsheet *s);
/// NULL if it means nothing here.
const poise_named *poise_meaning_of(poise_spreadsheet *s, const char *name);
const char *poise_name_of_cell(poise_spreadsheet *s, const poise_cell *cell);
/// That, or with a number after it if it is taken.
const char *poise_fresh_name(poise_spreadsheet *s, const char *name);
extern const char *const poise_idiom_names[POISE_IDIOMS];

// print.c

/// Text, with the cell that each line comes from.
typedef struct poise_script {
    poise_text *text;
    poise_span *origins;
    int count;
} poise_script;

__attribute__((format(printf, 3, 4))) void
poise_put_line(poise_script *script, const poise_cell *origin, const char *format, ...);

typedef struct poise_printer poise_printer;
/// Shared parts of the roots are named in `lets`.
poise_printer *poise_printer_new(poise_pool *pool, poise_spreadsheet *s, const int *roots,
                                 int count, poise_script *lets);
/// One of the roots. With `frame` it is of the next row, and its shared parts go there.
const char *poise_print(poise_printer *p, int root, const poise_cell *origin, poise_script *frame);
/// What a frame calls the track's value in the next row.
const char *poise_next_name(poise_printer *p, const poise_track *track);
const char *poise_earlier_name(poise_printer *p, const poise_track *track, int back);
/// The functions that it has used.
void poise_print_idioms(poise_printer *p, poise_script *script);

// translate.c

/// Of a knob, a draw at the start, or a cell of a loop with dice.
const char *poise_leaf_text(poise_spreadsheet *s, poise_leaf *leaf);
/// The statements on the sheet named Poise.
poise_translation poise_written_statements(poise_pool *pool, const poise_workbook *book);
poise_translation poise_translate_spreadsheet(poise_pool *pool, poise_spreadsheet *s);
/// The knobs and draws that have come to be wanted since the last call.
poise_translation poise_declare_leaves(poise_pool *pool, poise_spreadsheet *s);

// tables.c

/// What the cells of the area show, as text.
poise_table poise_table_of_area(poise_pool *pool, poise_spreadsheet *s, poise_area area);
poise_area poise_whole_sheet(int sheet);

#endif
