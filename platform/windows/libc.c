#include <string.h>

char *strcasestr(const char *text, const char *part)
{
    for (const size_t length = strlen(part); _strnicmp(text, part, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

void *memmem(const void *bytes, size_t length, const void *part, size_t part_length)
{
    for (size_t at = 0; at + part_length <= length; at++)
        if (memcmp((const char *)bytes + at, part, part_length) == 0)
            return (char *)bytes + at;
    return NULL;
}

int setenv(const char *name, const char *value, int overwrite)
{
    return overwrite || !getenv(name) ? _putenv_s(name, value) : 0;
}

/// Microsoft's own stops at 1970. The calendar repeats every 400 years, so it is asked about later.
time_t timegm(struct tm *time)
{
    const time_t four_centuries = 146097LL * 86400;
    time->tm_year += 400;
    const time_t seconds = _mkgmtime(time);
    time->tm_year -= 400;
    return seconds - four_centuries;
}

void qsort_r(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context)
{
    if (count < 2)
        return;
    const size_t half = count / 2 * size;
    char *out = items, *right = out + half, *const end = out + count * size;
    qsort_r(out, count / 2, size, compare, context);
    qsort_r(right, count - count / 2, size, compare, context);
    // Without room for the left half, its items are moved up one at a time.
    char *const copy = malloc(half), *left = copy ? memcpy(copy, out, half) : NULL;
    for (; copy && left < copy + half; out += size) {
        char **from = right < end && compare(right, left, context) < 0 ? &right : &left;
        memcpy(out, *from, size);
        *from += size;
    }
    for (; !copy && right < end; right += size)
        for (char *at = right; at > out && compare(at, at - size, context) < 0; at -= size)
            for (char *byte = at; byte < at + size; byte++) {
                const char held = *byte;
                *byte = *(byte - size);
                *(byte - size) = held;
            }
    free(copy);
}

typedef int plain_order(const void *, const void *);

static int in_plain_order(const void *a, const void *b, void *compare)
{
    return (*(plain_order **)compare)(a, b);
}

void poise_os_sort(void *items, size_t count, size_t size, plain_order *compare)
{
    qsort_r(items, count, size, in_plain_order, &compare);
}
