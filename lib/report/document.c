// Whole pages: Markdown as HTML, in a frame that reads offline, on a phone and on paper.
#include "base/limits.h"
#include "base/unicode.h"
#include "report/page.h"

#include <md4c-html.h>

static const char style[] =
    "body{font:16px/1.5 "
    "system-ui,sans-serif;color:#222;background:#fff;max-width:58rem;margin:2rem auto;padding:0 "
    "1rem;overflow-wrap:break-word}\n"
    "h2{border-bottom:1px solid #ccc;margin-top:2.2rem;break-after:avoid}\n"
    ".headline{font-weight:600;font-size:1.1rem}\n"
    "pre{background:#f5f5f5;padding:.8rem;white-space:pre-wrap;overflow-wrap:anywhere;font-size:."
    "85rem}\n"
    "table,figure{margin:1rem 0}\n"
    "table{border-collapse:collapse;font-size:.92rem;font-variant-numeric:tabular-nums}\n"
    "th,td{text-align:left;padding:.2rem .9rem .2rem 0;border-bottom:1px solid "
    "#e4e4e4;vertical-align:top}\n"
    "noscript svg,img{max-width:100%;height:auto}\n"
    "@media "
    "(max-width:40rem){table{font-size:.75rem}th,td{padding-right:.4rem;overflow-wrap:anywhere}}\n"
    "@media "
    "print{body{margin:0;font-size:11pt}figure,tr{break-inside:avoid}}\n";

typedef struct order {
    const char *first, *second;
    size_t length;
} order;

static void finish(void *result, const poise_text *text)
{
    *(poise_bytes *)result = (poise_bytes){text->data, text->length};
}

/// A user's text never becomes a tag, so the policy has only `javascript:` links to stop.
static void frame(poise_pool *pool, void *result, void *context)
{
    const order *o = context;
    poise_text *out = poise_text_new(pool);
    poise_put(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" "
        "content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"script-src "
        "'nonce-poise'\">\n<title>");
    poise_put_escaped(out, o->first, POISE_AS_HTML);
    poise_putf(out, "</title>\n<style>\n%s</style>\n%s</html>\n", style, o->second);
    finish(result, out);
}

poise_bytes *poise_html_page(const char *title, const char *body, poise_error *error)
{
    return poise_produce(sizeof(poise_bytes), frame, &(order){title, body, 0}, error);
}

typedef struct sink {
    poise_text *out;
    const char *chunk;
    size_t length;
    bool failed;
} sink;

static void take_chunk(void *context)
{
    const sink *s = context;
    poise_put_bytes(s->out, s->chunk, s->length);
}

/// A failure must not unwind through md4c, which would then never free its own memory.
static void on_chunk(const MD_CHAR *chunk, MD_SIZE length, void *context)
{
    sink *s = context;
    s->chunk = chunk;
    s->length = length;
    s->failed = s->failed || poise_job(take_chunk, s, NULL) != POISE_OK;
}

static void convert(poise_pool *pool, void *result, void *context)
{
    const order *o = context;
    sink s = {.out = poise_text_new(pool)};
    if (md_html(o->first, (MD_SIZE)o->length, on_chunk, &s, MD_DIALECT_GITHUB | MD_FLAG_NOHTML,
                0) ||
        s.failed)
        poise_fail(POISE_NO_MEMORY, POISE_NOWHERE, "out of memory");
    finish(result, s.out);
}

poise_bytes *poise_markdown_to_html(const char *markdown, size_t length, poise_error *error)
{
    return poise_produce(sizeof(poise_bytes), convert, &(order){markdown, NULL, length}, error);
}

static void decode(poise_pool *pool, void *result, void *context)
{
    const order *o = context;
    if (o->length > POISE_MAX_FILE_BYTES)
        POISE_REFUSE("the file is too large: the limit is %d MB", POISE_MAX_FILE_BYTES >> 20);
    const char *text = poise_decode(pool, o->first, o->length);
    *(poise_bytes *)result = (poise_bytes){text, strlen(text)};
}

poise_bytes *poise_plain_text(const char *bytes, size_t length, poise_error *error)
{
    return poise_produce(sizeof(poise_bytes), decode, &(order){bytes, NULL, length}, error);
}
