// The page's files: the one that `serve` was given, those dropped on it, and the gallery's. Only
// the first is on disk, and only it is ever written.
#include "page.h"

#include <inttypes.h>

enum { MOST_DROPPED_MB = 200 };
static const char DROPPED[] = "dropped/";

void watch_files(live_page *page, words paths)
{
    pthread_mutex_lock(&page->lock);
    for (int k = 0; k < paths.count; k++) {
        int place = 0;
        while (place < page->watched.count &&
               strcmp(page->watched.items[place], paths.items[k]) != 0)
            place++;
        if (place == page->watched.count)
            append(page->call, &page->watched, format_text(page->call, "%s", paths.items[k]));
    }
    pthread_mutex_unlock(&page->lock);
}

int print_stamp(request *r)
{
    pthread_mutex_lock(&r->page->lock);
    for (int k = 0; k < r->page->watched.count; k++)
        fprintf(r->call->out, "%" PRIu64 " ", poise_os_stamp(r->page->watched.items[k]));
    pthread_mutex_unlock(&r->page->lock);
    return EXIT_DONE;
}

int take_dropped(request *r, const char *body, size_t length)
{
    live_page *page = r->page;
    const size_t named = strcspn(body, "\n");
    if (!named || body[named] != '\n')
        return complain(r->call, EXIT_BAD_INPUT, "a dropped file needs a name");
    pthread_mutex_lock(&page->lock);
    const bool fits = page->dropped_bytes + length <= (size_t)MOST_DROPPED_MB << 20;
    if (fits) {
        char *copy = memcpy(allocate(page->call, length + 1, 1), body, length);
        copy[named] = 0;
        page->dropped_bytes += length;
        page->dropped = with_room(page->call, page->dropped, page->dropped_count, sizeof(source));
        page->dropped[page->dropped_count++] = (source){copy, copy + named + 1, length - named - 1};
    }
    pthread_mutex_unlock(&page->lock);
    return fits ? EXIT_DONE
                : complain(r->call, EXIT_BAD_INPUT,
                           "the limit for all dropped files is %d MB; start Poise again",
                           MOST_DROPPED_MB);
}

int choose_file(request *r, const char *name)
{
    invocation *call = r->call;
    r->is_served = !*name;
    call->sealed = !r->is_served;
    if (strncmp(name, DROPPED, strlen(DROPPED)) == 0) {
        pthread_mutex_lock(&r->page->lock);
        for (int k = 0; k < r->page->dropped_count; k++)
            hold_source(call, r->page->dropped[k]);
        pthread_mutex_unlock(&r->page->lock);
    } else if (*name) {
        for (int k = 0; k < gallery_count; k++)
            if (strncmp(gallery[k].file.name, name, strcspn(name, "/") + 1) == 0)
                hold_source(call, gallery[k].file);
    }
    if (*name)
        append(call, &call->operands, poise_os_base_name(name));
    else if (!call->operands.count)
        return complain(call, EXIT_BAD_INPUT, "no file is open");
    if (r->edited)
        hold_source(call, (source){*call->operands.items, r->edited, strlen(r->edited)});
    return EXIT_DONE;
}

int print_shelf(request *r)
{
    invocation *call = r->call;
    const words served = r->page->call->operands;
    fprintf(call->out, "{\"served\": %s, \"gallery\": [",
            served.count ? escaped(call, poise_os_base_name(*served.items), POISE_AS_JSON)
                         : "null");
    for (int k = 0, listed = 0; k < gallery_count; k++)
        if (gallery[k].line)
            fprintf(call->out, "%s{\"file\": %s, \"line\": %s}", listed++ ? ", " : "",
                    escaped(call, gallery[k].file.name, POISE_AS_JSON),
                    escaped(call, gallery[k].line, POISE_AS_JSON));
    fputs("]}", call->out);
    return EXIT_DONE;
}

/// Its stamp on one line, and then its text. A workbook has none.
int print_file(request *r)
{
    invocation *call = r->call;
    const char *path = *call->operands.items;
    const uint64_t stamp = r->is_served ? poise_os_stamp(path) : 0;
    source file;
    poise_error error;
    const int status = read_source(call, path, &file);
    if (status || is_workbook(path))
        return status;
    const poise_bytes *text = keep(call, poise_plain_text(file.data, file.length, &error));
    if (text)
        fprintf(call->out, "%" PRIu64 "\n%s", stamp, text->data);
    return text ? EXIT_DONE : report_error(call, path, &error);
}

/// With the ends of lines that the file has.
static int write_edited(invocation *call, const char *path, const char *text)
{
    source old = {0};
    draft file;
    call->source_count = 0;
    const bool returns = peek_source(call, path, &old) && memchr(old.data, '\r', old.length);
    const int status = open_draft(call, path, &file);
    for (const char *c = text; !status && *c; c++)
        fprintf(file.file, returns && *c == '\n' ? "\r%c" : "%c", *c);
    return status ? status : close_draft(call, &file, true);
}

/// `ask` is the stamp that the page has seen. Prints the new one, or nothing if the file has
/// changed.
int save_file(request *r)
{
    const char *path = *r->call->operands.items;
    if (!r->is_served || !r->edited || is_workbook(path))
        return complain(r->call, EXIT_BAD_INPUT, "only the text that 'serve' was given is saved");
    pthread_mutex_lock(&r->page->lock);
    const bool same = strtoull(r->ask, NULL, 10) == poise_os_stamp(path);
    const int status = same ? write_edited(r->call, path, r->edited) : EXIT_DONE;
    if (same && !status)
        fprintf(r->call->out, "%" PRIu64, poise_os_stamp(path));
    pthread_mutex_unlock(&r->page->lock);
    return status;
}
