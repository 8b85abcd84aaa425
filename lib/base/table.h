/// Tables as people save them: any usual separator and encoding, with title rows and empty rows.
#ifndef POISE_BASE_TABLE_H
#define POISE_BASE_TABLE_H

#include "base/text.h"

typedef struct poise_table_row {
    const char **cells; ///< Trimmed.
    int count;          ///< Up to the last that is not empty.
    int line;
} poise_table_row;

typedef struct poise_table {
    poise_table_row *rows; ///< Without the empty ones, and comments.
    int count;
    char separator;
    char decimal; ///< The mark that the file's own numbers show it uses, or 0.
} poise_table;

poise_table poise_table_read(poise_pool *pool, const char *bytes, size_t length);
/// "" past the end of the row, or for a negative column.
const char *poise_table_cell(const poise_table_row *row, int column);
bool poise_looks_numeric(const char *text);
/// Fails, naming `what` and the line, if the text is no number or could be read two ways.
double poise_table_number(const poise_table *table, const char *text, int line, const char *what);
/// Whether they differ only in letter case, or in spaces, hyphens and underscores.
bool poise_same_label(const char *a, const char *b);

#endif
