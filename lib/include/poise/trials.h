/// A ragdoll that is dropped, hit and hung up in a real engine.
#ifndef POISE_TRIALS_H
#define POISE_TRIALS_H

#include "poise/engine.h"
#include "poise/ruling.h"

typedef enum poise_trial_kind {
    POISE_DROP,
    POISE_HIT,
    POISE_HANG,
    POISE_TRIAL_KINDS
} poise_trial_kind;

/// What came of one. Bones are numbered as in the rig's result, and are -1 where there is none.
typedef struct poise_trial_end {
    int number;
    double gap, stretch; ///< Metres, as it ends: of the worst joint, and of all together.
    double past_limit;   ///< Degrees, held for 0.25 s.
    double peak_gap;
    int gap_bone, limit_bone;
    bool exploded, awake;
    double time;         ///< When it slept, exploded or was ended.
    int steps;           ///< The ticks that it took.
    double seconds;      ///< Of the engine's own time.
    const char *trouble; ///< What the engine did in place of answering, or NULL.
} poise_trial_end;

/// Some frames of a trial, with z up and the floor at 0. Each bone is drawn as a capsule.
typedef struct poise_replay {
    int frame_count, bone_count;
    double *times, *radii;
    double (*ends)[2][3]; ///< By frame, then bone. NaN for a bone that takes no part.
} poise_replay;

typedef struct poise_trial_set {
    int count;
    double gap, stretch, past_limit; ///< The medians.
    double exploded, awake;          ///< Shares. The second is NaN in an engine without sleep.
    poise_ruling ruling;
    int culprit; ///< The bone that most trials blame for what is nearest to its bound.
    poise_trial_end worst;
    poise_scene scene; ///< Of that.
    int *bones;        ///< For each body of the scene.
} poise_trial_set;

typedef struct poise_trials {
    const char *engine, *version; ///< As "jolt" and "Jolt 5.5".
    bool is_guide; ///< It stands in for the engine that was asked for, and decides nothing.
    double dt, max_gap, max_past_limit;
    double limit; ///< The longest frame that was found to pass; NaN unless it was sought and found.
    poise_trial_set sets[POISE_TRIAL_KINDS];
    poise_trial_kind worst; ///< The set that decides.
    bool close;             ///< Even the most trials left a median near its bound.
    double seconds, played; ///< The engine's own time, and the game's time that it stepped.
    const char **causes;    ///< What is amiss in the rig as built.
    int cause_count;
    poise_replay *replay,
        *mended; ///< Of the worst trial, and of the same under the first remedy; or NULL.
} poise_trials;

/// "drop", "hit" or "hang".
POISE_API const char *poise_trial_name(poise_trial_kind kind);

#endif
