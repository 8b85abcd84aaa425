// poise-host LIBRARY STATE... -- PARAM...
// Calls a game's library, so that its crashes and its globals stay out of Poise.
#include "base/random.h"
#include "guest/wire.h"
#include "platform.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef _WIN32
#include <fcntl.h>
#endif

typedef void update_function(double *state, const double *params, double t, double dt,
                             uint64_t seed);
typedef const char *names_function(void);

static _Noreturn void refuse(const char *what, const char *name, size_t length)
{
    fprintf(stderr, "%s%.*s\n", what, (int)length, name);
    exit(EXIT_FAILURE);
}

static void *needed(void *thing, const char *what, const char *name)
{
    if (!thing)
        refuse(what, name, strlen(name));
    return thing;
}

/// For each place in the library's array, the model's.
static int *places_of(void *library, const char *function, char **names, int count, int *found)
{
    const char *list = ((names_function *)needed(poise_os_symbol(library, function),
                                                 "it lacks the function ", function))();
    int *places = needed(calloc(count + 1, sizeof *places), "out of memory", "");
    *found = 0;
    for (size_t length; list && (length = strcspn(list += strspn(list, " "), " "));
         list += length) {
        const int before = *found;
        for (int k = 0; k < count && *found < count; k++)
            if (strncmp(names[k], list, length) == 0 &&
                (!names[k][length] || names[k][length] == '['))
                places[(*found)++] = k;
        if (*found == before)
            refuse("the model does not declare ", list, length);
    }
    return places;
}

int main(int count, char **words)
{
    int n = 0, own_states, own_params;
    while (n + 2 < count && strcmp(words[n + 2], "--") != 0)
        n++;
    if (n + 2 >= count)
        refuse("this program is for Poise to start", "", 0);
    // What the library prints goes with its errors.
    const int own = dup(STDOUT_FILENO), m = count - n - 3;
#ifdef _WIN32
    _setmode(own, _O_BINARY);
    _setmode(STDIN_FILENO, _O_BINARY);
#endif
    FILE *out = needed(fdopen(own, "wb"), "it has no output", "");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    void *library = poise_os_load(words[1]);
    needed(library, "it cannot be loaded: ", library ? "" : poise_os_load_error());
    update_function *update = (update_function *)needed(poise_os_symbol(library, "poise_update"),
                                                        "it lacks the function ", "poise_update");
    int *states = places_of(library, "poise_states", words + 2, n, &own_states),
        *params = places_of(library, "poise_params", words + n + 3, m, &own_params);
    for (int k = 0, at = 0; k < n; k++, at = 0) {
        while (at < own_states && states[at] != k)
            at++;
        if (at == own_states)
            refuse("poise_states() leaves out ", words[k + 2], strlen(words[k + 2]));
    }
    double *given = needed(calloc(2 * (size_t)(n + m) + 1, sizeof *given), "out of memory", ""),
           *x = given + n + m, *frames = NULL;
    for (poise_host_order order; fread(&order, sizeof order, 1, stdin) == 1 &&
                                 fread(given, sizeof *given, n + m, stdin) == (size_t)n + m;) {
        double *next = frames =
            needed(realloc(frames, order.frames * n * sizeof *frames + 1), "out of memory", "");
        for (int k = 0; k < n + own_params; k++)
            x[k] = given[k < n ? states[k] : n + params[k - n]];
        for (int64_t frame = 0; frame < order.frames; frame++, next += n) {
            update(x, x + n, order.t + (double)frame * order.dt, order.dt,
                   poise_mix((order.seed << 20) + frame));
            for (int k = 0; k < n; k++)
                next[states[k]] = x[k];
        }
        fwrite(frames, sizeof *frames, order.frames * n, out);
        fflush(out);
    }
    _Exit(EXIT_SUCCESS);
}
