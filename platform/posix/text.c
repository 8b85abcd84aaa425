#include "platform.h"

#include <errno.h>
#include <iconv.h>
#include <locale.h>
#include <pthread.h>
#include <wchar.h>
#include <wctype.h>

static locale_t plain;

static void make_plain(void)
{
    plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

void poise_os_use_c_locale(poise_os_locale *before)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_plain);
    before->handle = uselocale(plain);
}

void poise_os_restore_locale(const poise_os_locale *before)
{
    uselocale(before->handle);
}

int64_t poise_os_to_utf8(const char *encoding, const char *bytes, size_t length, char *out)
{
    size_t room = 3 * length;
    char *end = out, *in = (char *)bytes;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return -1;
    const bool whole = iconv(converter, &in, &length, &end, &room) != (size_t)-1;
    iconv_close(converter);
    errno = EILSEQ;
    return whole ? end - out : -1;
}

size_t poise_os_lower_case(uint32_t character, char bytes[8])
{
    const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!unicode)
        return 0;
    const locale_t before = uselocale(unicode);
    const size_t length = wcrtomb(bytes, (wchar_t)towlower(character), &(mbstate_t){0});
    uselocale(before);
    freelocale(unicode);
    return length == (size_t)-1 ? 0 : length;
}

const char *poise_os_read_time(const char *text, const char *form, struct tm *time, long *offset)
{
    const char *rest = strptime(text, form, time);
    *offset = time->tm_gmtoff;
    return rest;
}
