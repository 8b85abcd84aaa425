// An engine whose bodies stay where they start, but for what the variable TOY asks. All its figures
// are known beforehand.
#include "poise/engine.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct poise_engine_world {
    const poise_scene *scene;
    int steps;
};

static bool is_asked(const char *what)
{
    const char *asked = getenv("TOY");
    return asked && strcmp(asked, what) == 0;
}

const char *poise_engine_begin(void)
{
    puts("Engines may chatter.");
    return "Toy 1";
}

poise_engine_world *poise_engine_open(const poise_scene *scene)
{
    static poise_engine_world world;
    world = (poise_engine_world){scene};
    return is_asked("refuse") ? NULL : &world;
}

poise_world_state poise_engine_step(poise_engine_world *world)
{
    if (is_asked("crash")) {
        fputs("assertion failed: toy.c:7", stderr);
        abort();
    }
    while (is_asked("hang"))
        sleep(1);
    return ++world->steps < 60 ? POISE_WORLD_AWAKE : POISE_WORLD_ASLEEP;
}

poise_placement poise_engine_read(const poise_engine_world *world, int body)
{
    poise_placement at = world->scene->bodies[body].start;
    const bool last = body + 1 == world->scene->body_count;
    at.place[0] += last && is_asked("gap") ? 0.03 : last && is_asked("nan") ? NAN : 0;
    // The last body is turned by 100 degrees about its own x, from where its parent is.
    if (last && world->steps > 20 &&
        world->steps < (is_asked("bend")    ? 40
                        : is_asked("flick") ? 30
                                            : 0)) {
        const double *q = world->scene->bodies[body - 1].start.turn, s = sin(M_PI / 3.6),
                     c = cos(M_PI / 3.6);
        memcpy(at.turn,
               (double[]){q[0] * c + q[3] * s, q[1] * c + q[2] * s, q[2] * c - q[1] * s,
                          q[3] * c - q[0] * s},
               sizeof at.turn);
    }
    return at;
}

void poise_engine_close(poise_engine_world *world)
{
    world->scene = NULL;
}
