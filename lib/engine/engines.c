// Each engine's defaults. docs/rigs.md gives the evidence for them.
#include "engine/engine.h"

#include "engine/worker.h"

#include <strings.h>

static const poise_engine engines[] = {
    {"mujoco", 500, 0, POISE_BY_RULE, POISE_IMPLICIT_DAMPING, "measured", .module = "mujoco"},
    {"box2d", 60, 4, POISE_BOX2D, POISE_SOFT_STEP, "measured"},
    {"jolt", 60, 10, POISE_JOLT, POISE_BACKWARD_EULER, "measured", .module = "jolt"},
    {"godot3d", 60, 10, POISE_JOLT, POISE_BACKWARD_EULER, "read", .module = "jolt"},
    {"physx", 60, 4, POISE_PGS, POISE_BACKWARD_EULER, "measured"},
    {"unity", 50, 6, POISE_PGS, POISE_BACKWARD_EULER, "read"},
    {"bullet", 60, 10, POISE_BULLET, POISE_SEMI_IMPLICIT, "measured", POISE_CAPS_GAINS, "bullet"},
    {"godot", 60, 0, POISE_BY_RULE, POISE_SEMI_IMPLICIT, "read", POISE_DECAYS_VELOCITY},
};

const char *poise_engine_name(int index)
{
    return index < POISE_COUNT(engines) ? engines[index].name : NULL;
}

const poise_engine *poise_engine_named(poise_pool *pool, const char *name)
{
    if (!name)
        return NULL;
    POISE_SCRATCH(scratch);
    poise_guess guess = {.typed = name};
    poise_text *all = poise_text_new(scratch);
    for (int k = 0; k < POISE_COUNT(engines); k++) {
        if (strcasecmp(name, engines[k].name) == 0)
            return &engines[k];
        poise_guess_offer(&guess, engines[k].name);
        poise_put_separator(all, k, POISE_COUNT(engines));
        poise_put(all, engines[k].name);
    }
    if (poise_find_worker(scratch, name))
        return POISE_CLONE(
            pool,
            (&(poise_engine){name, 60, 10, POISE_BY_RULE, POISE_BACKWARD_EULER, .module = name}),
            1);
    POISE_REFUSE("unknown engine '%s'%s%s", name,
                 guess.best ? poise_guess_hint(scratch, &guess) : "; there are ",
                 guess.best ? "" : all->data);
}
