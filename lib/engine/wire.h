/// What Poise and an engine's worker say to one another, as raw structs. The worker greets; then
/// each order is followed by its scene's arrays, and each reply by the placements of every frame.
#ifndef POISE_ENGINE_WIRE_H
#define POISE_ENGINE_WIRE_H

#include "poise/engine.h"

typedef struct poise_order {
    poise_scene scene;
    int frames, steps; ///< A frame is so many steps. The start is one more frame.
} poise_order;

typedef struct poise_greeting {
    uint64_t layout;
    char version[64];
} poise_greeting;

#define POISE_WIRE_LAYOUT                                                                          \
    (1U + (sizeof(poise_order) << 8) + (sizeof(poise_scene_body) << 24) +                          \
     ((uint64_t)sizeof(poise_scene_shape) << 40))

typedef struct poise_reply {
    int frames; ///< With the start; 0 if the engine would not take the scene.
    poise_world_state state;
    double seconds; ///< Inside the engine's steps.
} poise_reply;

enum { POISE_SCENE_ARRAYS = 5 };

static inline size_t poise_array_bytes(const poise_scene *s, int array)
{
    const size_t sizes[POISE_SCENE_ARRAYS] = {
        s->body_count * sizeof *s->bodies, s->shape_count * sizeof *s->shapes,
        s->point_count * sizeof *s->points, s->pair_count * sizeof *s->apart,
        (size_t)s->file_length};
    return sizes[array];
}

#endif
