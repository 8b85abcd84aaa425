#include "platform.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <string.h>
#include <windows.h>

// This C runtime has one locale for all threads, so it is touched only if the host has changed it.
void poise_os_use_c_locale(poise_os_locale *before)
{
    const bool plain = *localeconv()->decimal_point == '.';
    before->handle = plain ? NULL : before;
    if (plain)
        return;
    snprintf(before->name, sizeof before->name, "%s", setlocale(LC_NUMERIC, NULL));
    setlocale(LC_NUMERIC, "C");
}

void poise_os_restore_locale(const poise_os_locale *before)
{
    if (before->handle)
        setlocale(LC_NUMERIC, before->name);
}

static int put_wide(uint32_t character, wchar_t *out)
{
    if (character < 0x10000) {
        *out = (wchar_t)character;
        return 1;
    }
    out[0] = character > 0x10ffff ? 0xdc00 : (wchar_t)(0xd7c0 + (character >> 10));
    out[1] = (wchar_t)(0xdc00 + (character & 0x3ff));
    return 2;
}

/// Returns how many units it has written; 0 if the bytes are not in that encoding.
static int widen(const char *encoding, const unsigned char *bytes, int length, wchar_t *out)
{
    const int width = strstr(encoding, "-16") ? 2 : strstr(encoding, "-32") ? 4 : 1;
    if (width == 1)
        return MultiByteToWideChar(*encoding == 'U' ? CP_UTF8 : 1252, MB_ERR_INVALID_CHARS,
                                   (const char *)bytes, length, out, length);
    const bool big = strstr(encoding, "BE");
    int count = 0;
    for (int at = 0; at < length && length % width == 0; at += width) {
        uint32_t unit = 0;
        for (int k = 0; k < width; k++)
            unit = unit << 8 | bytes[at + (big ? k : width - 1 - k)];
        count += put_wide(unit, out + count);
    }
    return count;
}

int64_t poise_os_to_utf8(const char *encoding, const char *bytes, size_t length, char *out)
{
    wchar_t *wide = calloc(length + 1, sizeof *wide);
    if (!wide)
        return -1;
    const int count = widen(encoding, (const unsigned char *)bytes, (int)length, wide);
    const int written = WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, count, out,
                                            3 * (int)length, NULL, NULL);
    free(wide);
    errno = EILSEQ;
    return written || !length ? written : -1;
}

size_t poise_os_lower_case(uint32_t character, char bytes[8])
{
    wchar_t wide[2];
    const int count = put_wide(character, wide);
    CharLowerBuffW(wide, count);
    return WideCharToMultiByte(CP_UTF8, 0, wide, count, bytes, 8, NULL, NULL);
}

static const char *read_number(const char *text, int digits, int low, int high, int *value)
{
    text += strspn(text, " ");
    const char *at = text;
    for (*value = 0; at < text + digits && isdigit((unsigned char)*at) && *value * 10 <= high; at++)
        *value = *value * 10 + *at - '0';
    return at > text && *value >= low && *value <= high ? at : NULL;
}

/// One of the words, whole or as its first three letters.
static const char *read_word(const char *text, const char *words, int *place)
{
    for (*place = 0; *words; words += strcspn(words, " ") + 1, ++*place)
        for (size_t length = strcspn(words, " "); length; length = length > 3 ? 3 : 0)
            if (_strnicmp(text, words, length) == 0)
                return text + length;
    return NULL;
}

static const char *read_offset(const char *text, long *offset)
{
    int hours = 0, minutes = 0;
    if (*text != '+' && *text != '-')
        return *text == 'Z' ? text + 1 : NULL;
    const char *rest = read_number(text + 1, 2, 0, 99, &hours);
    rest = rest && *rest ? read_number(rest + (*rest == ':'), 2, 0, 59, &minutes) : rest;
    *offset = (*text == '-' ? -60 : 60) * (60 * hours + minutes);
    return rest;
}

static const char *read_field(const char *text, char field, struct tm *time, long *offset)
{
    int n = 0;
    switch (field) {
    case 'd': return read_number(text, 2, 1, 31, &time->tm_mday);
    case 'H': return read_number(text, 2, 0, 23, &time->tm_hour);
    case 'M': return read_number(text, 2, 0, 59, &time->tm_min);
    case 'S': return read_number(text, 2, 0, 61, &time->tm_sec);
    case 'z': return read_offset(text, offset);
    case 'a':
        return read_word(text, "sunday monday tuesday wednesday thursday friday saturday ", &n);
    case 'b':
        return read_word(text,
                         "january february march april may june july august september october "
                         "november december ",
                         &time->tm_mon);
    case 'Y': text = read_number(text, 4, 0, 9999, &n), time->tm_year = n - 1900; break;
    case 'y': text = read_number(text, 2, 0, 99, &n), time->tm_year = n < 69 ? n + 100 : n; break;
    case 'm': text = read_number(text, 2, 1, 12, &n), time->tm_mon = n - 1; break;
    case 'I': text = read_number(text, 2, 1, 12, &n), time->tm_hour = n % 12; break;
    case 'p': text = read_word(text, "am pm ", &n), time->tm_hour += 12 * n; break;
    default: return NULL;
    }
    return text;
}

const char *poise_os_read_time(const char *text, const char *form, struct tm *time, long *offset)
{
    *offset = 0;
    for (; text && *form; form++)
        text = *form == '%'     ? read_field(text, *++form, time, offset)
               : *form == ' '   ? text + strspn(text, " ")
               : *form == *text ? text + 1
                                : NULL;
    return text;
}
