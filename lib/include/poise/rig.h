/// Ragdolls: whether a whole rig holds in its engine, and at which step.
#ifndef POISE_RIG_H
#define POISE_RIG_H

#include "poise/map.h"
#include "poise/timestep.h"
#include "poise/trials.h"
#include "poise/tune.h"

/// It never changes once loaded, so threads can share it.
typedef struct poise_rig poise_rig;

typedef enum poise_rig_root {
    POISE_ROOT_AS_WRITTEN,
    POISE_ROOT_FIXED,
    POISE_ROOT_FREE
} poise_rig_root;

typedef struct poise_rig_options {
    /// Gains by joint; a NULL name means every joint. Later ones win.
    const poise_value *stiffness, *damping;
    int stiffness_count, damping_count;
    bool has_gravity;
    double gravity;      ///< Downward, in place of the file's.
    const char *engine;  ///< Selects a rule, a rate and substeps; may be NULL.
    poise_method method; ///< Replaces the rule.
    double dt;           ///< If positive, replaces the length of a frame.
    double kick;         ///< If positive, also find the step that survives this, in radians.
    int iterations;      ///< Of a game engine's solver; for Box2D, substeps. 0 is the engine's own.
    const char *solver;  ///< For PhysX: "pgs" or "tgs"; may be NULL.
    double max_stretch, max_sag; ///< If positive, the rig fails past these.
    poise_rig_root root;         ///< Not of MJCF.
    bool y_up;                   ///< Gravity is along -y, not -z.
    bool find_limit; ///< In a game engine: search for the longest tick, even if this one holds.
    double stiffness_times, damping_times; ///< If positive, they multiply every joint's gains.
    int substeps;                          ///< If positive, each frame is cut into so many steps.
    int trials;                     ///< If positive, so many of each kind, even without limits.
    double max_gap, max_past_limit; ///< If positive, the trials' bounds, in metres and degrees.
    bool stabilise;                 ///< With Jolt's RagdollSettings::Stabilize().
    double least_mass;              ///< Lighter bones are given this mass, at the same size.
    const char *const *apart;       ///< Bones that do not collide, each pair as "A,B".
    int apart_count;
} poise_rig_options;

static inline poise_rig_options poise_rig_defaults(void)
{
    poise_rig_options options;
    memset(&options, 0, sizeof options);
    return options;
}

/// Reads MJCF, URDF, a bone table, a Unity prefab or a Godot scene, told apart by their contents.
/// `path` is where included files, meshes and a project's settings are looked for, and may be NULL.
/// On failure, returns NULL and fills `error`.
POISE_API poise_rig *poise_rig_parse(const char *bytes, size_t length, const char *path,
                                     const poise_rig_options *options, poise_error *error);
POISE_API void poise_rig_free(poise_rig *rig);
/// Whether the bytes seem meant as a rig: a bone table, MJCF or URDF, or an editor's file with a
/// joint.
POISE_API bool poise_looks_like_rig(const char *bytes, size_t length);
/// Whether the bytes are a workbook that holds a bone table. Any other is a model.
POISE_API bool poise_is_bone_workbook(const char *bytes, size_t length);

typedef struct poise_joint {
    const char *name;
    double stiffness, damping;
    double frequency,
        damping_ratio; ///< Of its lightest axis, with the rest of the rig free to move.
    double share;      ///< Its part in the mode that sets the limit, out of 1.
    double limit;      ///< As if it were alone; the rig's own may be far lower.
    double safe_stiffness,
        safe_damping; ///< Gains that are stable at the shipped step, all together.
    double felt_frequency,
        felt_ratio; ///< What the shipped rule makes of it; NaN if it is unstable.
    bool capped;    ///< The engine silently lowers its gains.
} poise_joint;

typedef enum poise_stance { POISE_AS_BUILT, POISE_IDEAL_REST, POISE_ENGINE_REST } poise_stance;

typedef struct poise_bone {
    const char *name;
    double drop, ideal_drop; ///< How far its centre sinks, in the engine and with exact joints.
    double share;            ///< Its joint's part in the failure, out of 1.
    double ends[3][2][3];    ///< For each stance: its joint and its tip. NaN where there is none.
    int parent;              ///< -1 for the world.
    double mass;
} poise_bone;

typedef enum poise_conduct {
    POISE_HOLDS,
    POISE_FLIES_APART,
    POISE_SHAKES,   ///< It stays in one piece, and does not come to rest.
    POISE_BUILDS_UP ///< A nudge grows, though the first run did not show it.
} poise_conduct;

/// What becomes of the rig at other tick rates, and with every stiffness multiplied.
typedef struct poise_rig_map {
    double *rates, *factors;
    int rate_count, factor_count;
    enum poise_rig_cell {
        POISE_CELL_HOLDS,
        POISE_CELL_SOFT,
        POISE_CELL_FAILS
    } *
        cells; ///< By rate.
} poise_rig_map;

/// What a game engine's own solver makes of the whole rig.
typedef struct poise_play {
    const char *solver; ///< "pgs" or "tgs"; NULL for other engines.
    int iterations;
    poise_conduct conduct;
    double failed_at;       ///< When it flew apart.
    double spectral_radius; ///< Of one tick, at the loaded rest; NaN if it was not had.
    double holds_below;     ///< A factor on the stiffness that is too low to offer, or NaN.
    bool loaded;            ///< By gravity.
    poise_rig_map *map;     ///< With the option `traced`, unless the rig is too large.
} poise_play;

typedef struct poise_rig_result {
    const char *name; ///< May be NULL.
    poise_verdict verdict;
    poise_ruling
        rulings[POISE_ASPECTS]; ///< Of the step, of the trials, and of stretch and sag as goals.
    const char *engine,
        *evidence;      ///< "measured" in it, or "read" from source; NULL without an engine.
    const char *reason; ///< Why there is no verdict, or NULL.
    poise_method method;
    double dt; ///< Of one step: a frame over `substeps`.
    int substeps, freedoms;
    double limit;
    poise_method_limit **limits; ///< Their culprits are joints.
    double *stiffness_scale;     ///< For each of `limits`, at `dt`.
    int limit_count;
    double stiffness_ratio;
    bool topples; ///< Gravity beats the springs at this pose.
    poise_joint **joints;
    int joint_count, culprit;
    double worst_pose_limit; ///< Over `pose_count` seeded poses; NaN if the rule has no limit.
    int pose_count;
    double kick, kick_limit; ///< NaN without a kick.
    poise_remedy **remedies;
    int remedy_count;
    const char **left_out; ///< What the file has, and the analysis does not.
    int left_out_count;
    poise_play *play; ///< NULL unless a game engine stepped it.
    poise_bone **bones;
    int bone_count;
    double stretch, sag; ///< The sum of the joints' gaps; the largest drop over the largest ideal.
    double ideal_frequency, felt_frequency; ///< Of the slowest mode, in Hz.
    double max_stretch, max_sag;            ///< As asked, or 0.
    bool soft;                              ///< It is less than half as stiff as asked.
    bool y_up;
    double free_root_limit; ///< Of a URDF whose root was welded: the limit if it were free, or NaN.
    const char **notes;
    int note_count;
    double stiffness_times, damping_times; ///< As asked, or 1.
    poise_trials *trials;                  ///< NULL unless they were run.
} poise_rig_result;

/// On failure, returns NULL and fills `error`. Free the result with poise_result_free.
POISE_API poise_rig_result *poise_rig_check(const poise_rig *rig, const poise_options *options,
                                            poise_error *error);

/// The next three judge whole checks. A rig's knobs are hz, iterations, substeps, stiffness_factor
/// (which keeps the damping ratio) and least_mass. Their results are reported with a NULL model.
POISE_API poise_margins_result *poise_rig_margins(const poise_rig *rig,
                                                  const poise_options *options, poise_error *error);
POISE_API poise_map_result *poise_rig_verdicts(const poise_rig *rig, const poise_axis *axes,
                                               const poise_options *options, poise_error *error);
/// The cheapest change of one knob, among those that `vary` names, with which it passes.
POISE_API poise_tune_result *poise_rig_tune(const poise_rig *rig, const poise_options *options,
                                            poise_error *error);

#endif
