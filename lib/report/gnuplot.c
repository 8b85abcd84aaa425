// Runs gnuplot, without a shell. The script and the picture pass through unnamed files.
#include "report/page.h"

#include <errno.h>
#include <stdio.h>

typedef struct order {
    const char *script, *type;
} order;

static _Noreturn void fail_system(const char *what, int code)
{
    poise_fail(POISE_IO_FAILED, POISE_NOWHERE, "%s: %s", what, strerror(code));
}

static void close_file(void *file)
{
    fclose(file);
}

static FILE *unnamed_file(poise_pool *pool)
{
    FILE *file = poise_os_unnamed_file();
    if (!file)
        fail_system("cannot make a temporary file for gnuplot", errno);
    return poise_own(pool, file, close_file);
}

static poise_text *contents(poise_pool *pool, FILE *file)
{
    poise_text *text = poise_text_new(pool);
    char chunk[4096];
    rewind(file);
    for (size_t length; (length = fread(chunk, 1, sizeof chunk, file));)
        poise_put_bytes(text, chunk, length);
    return text;
}

static void draw(poise_pool *pool, void *result, void *context)
{
    POISE_SCRATCH(scratch);
    const order *o = context;
    if (strcmp(o->type, "svg") != 0 && strcmp(o->type, "png") != 0 && strcmp(o->type, "pdf") != 0)
        POISE_REFUSE("a picture is svg, png or pdf, not '%s'", o->type);
    FILE *files[] = {unnamed_file(scratch), unnamed_file(scratch), unnamed_file(scratch)};
    if (fputs(o->script, files[0]) < 0 || fflush(files[0]) || fseek(files[0], 0, SEEK_SET))
        fail_system("cannot write the script for gnuplot", errno);
    // Named as a file, the script stops at its first error; as plain input it would go on.
    char *args[] = {"gnuplot",
                    "-d",
                    "-e",
                    poise_format(scratch, "picture='%s'", o->type),
                    (char *)poise_os_input_name,
                    NULL};
    const int status = poise_os_run(args, files);
    if (status < 0)
        fail_system("cannot run gnuplot", errno);
    const poise_text *picture = contents(pool, files[1]), *complaint = contents(scratch, files[2]);
    if (status || !picture->length)
        poise_fail(POISE_IO_FAILED, POISE_NOWHERE, "gnuplot failed: %.400s",
                   poise_trimmed(scratch, complaint->data, complaint->length));
    *(poise_bytes *)result = (poise_bytes){picture->data, picture->length};
}

poise_bytes *poise_draw(const char *script, const char *type, poise_error *error)
{
    return poise_produce(sizeof(poise_bytes), draw, &(order){script, type}, error);
}
