#include "base/library.h"

#include <pthread.h>
#include <string.h>

static bool load(poise_library *library)
{
    // A MuJoCo from elsewhere needs its own, newer C++ library, and a process can have only one.
    if (*POISE_CXX_LIBRARY && !library->plain_c)
        poise_os_load(POISE_CXX_LIBRARY);
    void *handle = poise_os_load(library->file);
    for (int k = 0; handle && library->names[k]; k++) {
        void *symbol = poise_os_symbol(handle, library->names[k]);
        if (!symbol)
            return false;
        memcpy((char *)library->symbols + k * sizeof symbol, &symbol, sizeof symbol);
    }
    if (handle && library->prepare)
        library->prepare();
    return handle;
}

void poise_library_need(poise_library *library)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (library->ready)
        return;
    pthread_mutex_lock(&lock);
    const bool ready = library->ready || load(library);
    library->ready = ready;
    pthread_mutex_unlock(&lock);
    if (!ready)
        poise_fail(POISE_IO_FAILED, POISE_NOWHERE, "%s cannot be loaded: %s", library->file,
                   poise_os_load_error());
}
