/// The answers to the live page's requests.
#ifndef POISE_TOOL_LIVE_H
#define POISE_TOOL_LIVE_H

#include "tool.h"

#include <pthread.h>

typedef struct live_page {
    invocation *call;     ///< Of `serve`.
    pthread_mutex_t lock; ///< Of that one's memory, and of
    words watched;        ///< every file that has been read.
} live_page;

void watch_files(live_page *page, words paths);
poise_answerer answer_page;

#endif
