/// The answers to the live page's requests.
#ifndef POISE_TOOL_PAGE_H
#define POISE_TOOL_PAGE_H

#include "../tool.h"

#include <pthread.h>

typedef struct live_page {
    invocation *call;     ///< Of `serve`.
    const char *program;  ///< The only one that may run: what the model named at the start.
    pthread_mutex_t lock; ///< Of that invocation's memory, of saving, and of what follows.
    words watched;        ///< Every file that has been read.
    source *dropped;
    int dropped_count;
    size_t dropped_bytes;
} live_page;

typedef struct request {
    live_page *page;
    invocation *call; ///< With the file as its operand, and the page's changes as its flags.
    const char *ask;
    const char *edited; ///< The editor's text, or NULL if it is the file's.
    bool is_served;     ///< The file is the one on disk that `serve` was given.
} request;

/// What gallery.py writes. A line is NULL for a file that only other files read.
typedef struct gallery_file {
    source file;
    const char *line;
} gallery_file;
extern const gallery_file gallery[];
extern const int gallery_count;

// jobs.c
poise_answerer answer_page;

// files.c
void watch_files(live_page *page, words paths);
/// Makes the file of that name the request's operand. An empty name is the served file's.
int choose_file(request *r, const char *name);
/// `body` is a name on one line, and then the file.
int take_dropped(request *r, const char *body, size_t length);
int print_shelf(request *r);
int print_file(request *r);
int print_stamp(request *r);
int save_file(request *r);

#endif
