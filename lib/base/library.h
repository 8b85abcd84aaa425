/// Libraries that few commands need, loaded when first used so that the others start sooner.
#ifndef POISE_BASE_LIBRARY_H
#define POISE_BASE_LIBRARY_H

#include "base/job.h"
#include "config.h"

typedef struct poise_library {
    const char *file;
    const char *const *names; ///< Of its symbols, ending with NULL.
    void *symbols;            ///< A struct of as many pointers, which is filled in.
    void (*prepare)(void);    ///< Runs once after that; may be NULL.
    bool plain_c;             ///< Neither it nor what it loads needs C++'s library.
    _Atomic bool ready;
} poise_library;

#define POISE_SYMBOL_POINTER(name) __typeof__(name) *(name);
#define POISE_SYMBOL_NAME(name) #name,
/// Declares the struct `calls`, and `calls_library`. `LIST(X)` is X of each symbol.
#define POISE_LIBRARY(calls, file, LIST, ...)                                                      \
    static struct {                                                                                \
        LIST(POISE_SYMBOL_POINTER)                                                                 \
    }(calls);                                                                                      \
    static poise_library calls##_library = {                                                       \
        file, (const char *const[]){LIST(POISE_SYMBOL_NAME) NULL}, &(calls), __VA_ARGS__}

/// Fails, naming the file, if it cannot be loaded.
void poise_library_need(poise_library *library);

#endif
