// The program around an engine's module.
#include "engine/wire.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#ifdef _WIN32
#include <fcntl.h>
#endif

/// A body that is this many metres away is not coming back.
static const double FAR_GONE = 1e4;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void *received(size_t size)
{
    void *bytes = malloc(size + 1);
    if (!bytes || fread(bytes, 1, size, stdin) != size)
        exit(EXIT_FAILURE);
    return bytes;
}

static poise_reply play(const poise_order *order, poise_placement *frames)
{
    poise_reply reply = {0};
    poise_engine_world *world = poise_engine_open(&order->scene);
    for (; world && reply.frames <= order->frames && !reply.state; reply.frames++) {
        const double start = seconds_now();
        for (int k = 0; k < order->steps && reply.frames && !reply.state; k++)
            reply.state = poise_engine_step(world);
        reply.seconds += seconds_now() - start;
        for (int body = 0; body < order->scene.body_count; body++, frames++) {
            *frames = poise_engine_read(world, body);
            if (!(fabs(frames->place[0]) + fabs(frames->place[1]) + fabs(frames->place[2]) <
                  FAR_GONE))
                reply.state = POISE_WORLD_LOST;
        }
    }
    if (world)
        poise_engine_close(world);
    return reply;
}

int main(void)
{
    // What the engine prints goes with its errors.
    const int own = dup(STDOUT_FILENO);
#ifdef _WIN32
    _setmode(own, _O_BINARY);
    _setmode(STDIN_FILENO, _O_BINARY);
#endif
    FILE *out = fdopen(own, "wb");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    poise_greeting greeting = {POISE_WIRE_LAYOUT};
    snprintf(greeting.version, sizeof greeting.version, "%s", poise_engine_begin());
    fwrite(&greeting, sizeof greeting, 1, out);
    for (poise_order order; fflush(out) == 0 && fread(&order, sizeof order, 1, stdin) == 1;) {
        poise_scene *scene = &order.scene;
        void *arrays[POISE_SCENE_ARRAYS];
        for (int k = 0; k < POISE_SCENE_ARRAYS; k++)
            arrays[k] = received(poise_array_bytes(scene, k));
        scene->bodies = arrays[0];
        scene->shapes = arrays[1];
        scene->points = arrays[2];
        scene->apart = arrays[3];
        scene->file = scene->file_length ? arrays[4] : NULL;
        poise_placement *frames =
            calloc((size_t)(order.frames + 1) * scene->body_count, sizeof *frames);
        if (!frames)
            exit(EXIT_FAILURE);
        const poise_reply reply = play(&order, frames);
        fwrite(&reply, sizeof reply, 1, out);
        fwrite(frames, sizeof *frames, (size_t)reply.frames * scene->body_count, out);
        free(frames);
        for (int k = 0; k < POISE_SCENE_ARRAYS; k++)
            free(arrays[k]);
    }
    return EXIT_SUCCESS;
}
