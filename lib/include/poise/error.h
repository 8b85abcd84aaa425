/// How a call fails, and who owns what it returns.
#ifndef POISE_ERROR_H
#define POISE_ERROR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define POISE_LINKAGE extern "C"
#else
#define POISE_LINKAGE
#endif

#if defined(POISE_API)
#elif defined(__GNUC__)
#define POISE_API POISE_LINKAGE __attribute__((visibility("default")))
#else
#define POISE_API POISE_LINKAGE
#endif

/// "Unstable" and "undecided" are results. A status means that the work could not be done.
typedef enum poise_status {
    POISE_OK,
    POISE_BAD_INPUT,  ///< A model, a file or an option is wrong, or past a stated limit.
    POISE_NOT_FINITE, ///< A run produced NaN or overflowed.
    POISE_UNFINISHED, ///< A run met its limit of steps or jumps, or a solver gave up.
    POISE_NO_MEMORY,
    POISE_IO_FAILED,      ///< A file could not be written, or gnuplot failed.
    POISE_CANCELLED,      ///< A callback asked to stop.
    POISE_PROGRAM_FAILED, ///< The code that a model runs has misbehaved.
} poise_status;

/// Line and column count from 1; line 0 means no position. Column and length are in characters.
typedef struct poise_span {
    int line, column, length;
} poise_span;

/// The caller owns it, so reporting an error allocates nothing. Every function accepts NULL.
typedef struct poise_error {
    poise_status status;
    poise_span where;
    char message[500];
    char excerpt[400]; ///< The source line and a line with a caret under `where`, or empty.
} poise_error;

/// The path of the included file or the table that `where` is in; NULL for the model's own text.
POISE_API const char *poise_error_file(const poise_error *error);

/// Frees the result of any analysis, with all that it points to. Accepts NULL.
POISE_API void poise_result_free(void *result);

/// The name that a mistyped one was most likely meant to be, or NULL if none is close.
POISE_API const char *poise_nearest_name(const char *typed, const char *const *names, int count);

/// The library's version, such as "0.2.0".
POISE_API const char *poise_version(void);

#endif
