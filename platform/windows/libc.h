/// What Poise takes from glibc and MinGW lacks. The build puts this ahead of every source.
#ifndef POISE_WINDOWS_LIBC_H
#define POISE_WINDOWS_LIBC_H

#include <stdlib.h>
#include <time.h>

char *strcasestr(const char *text, const char *part);
void *memmem(const void *bytes, size_t length, const void *part, size_t part_length);
int setenv(const char *name, const char *value, int overwrite);
time_t timegm(struct tm *time);

/// Both keep ties in their order, as glibc's do, so that results are listed alike everywhere.
void qsort_r(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context);
void poise_os_sort(void *items, size_t count, size_t size,
                   int (*compare)(const void *, const void *));
#define qsort poise_os_sort

#endif
