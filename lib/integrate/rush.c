// Very many frames that nobody reads. A frame and its hash are each one long chain of operations,
// so the hash runs a frame behind, and the processor works on both at once.
#include "base/random.h"
#include "integrate/inside.h"

static inline uint64_t with_word(uint64_t hash, uint32_t bits)
{
#pragma GCC unroll 4
    for (int byte = 0; byte < 4; byte++, bits >>= 8)
        hash = (hash ^ (bits & 0xff)) * 0x100000001b3U;
    return hash;
}

static inline uint64_t with_bits(uint64_t hash, uint64_t bits)
{
    return with_word(with_word(hash, (uint32_t)bits), bits >> 32);
}

// Adding zero makes -0 into 0, which is the same number.
static inline uint64_t with_number(uint64_t hash, double value, bool single)
{
    const union {
        float value;
        uint32_t bits;
    } narrow = {(float)value + 0.0F};
    return single ? with_word(hash, narrow.bits) : with_bits(hash, poise_bits(value + 0.0));
}

void poise_digest_state(poise_digest *d, const double *x)
{
    for (int i = 0; i < d->count; i++) {
        const int words = d->model->word_count ? poise_extra_words(d->model->states[i].type) : 0;
        const double *own = words ? &x[poise_word_slot(d->model, i)] : &x[i];
        for (int k = 0; k < words || k == 0; k++)
            d->hash = words == 1 ? with_bits(d->hash, poise_bits(*own))
                                 : with_number(d->hash, own[k], d->single);
    }
}

/// With nothing to do between its frames, they are read as they come.
static bool reel_guest(poise_run *run, int count, poise_digest *digest, double *reel)
{
    const poise_program *p = poise_frames_machine(run)->code->program;
    const int n = run->system->n, width = run->system->width;
    double *x = run->x;
    for (int some; count; count -= some) {
        some = count;
        const double *frames =
            poise_guest_frames(run->system, x[p->frame] * x[p->tick], x, &some, &run->work);
        if (!poise_all_finite(frames, (size_t)some * n))
            return false;
        for (int frame = 0; frame < some; frame++, reel += width) {
            poise_digest_state(digest, x);
            for (int i = 0; i < n; i++)
                x[i] = reel[width + i] = *frames++;
        }
        x[p->frame] += some;
    }
    return true;
}

/// Row 0 of the reel has the state so far, and each frame fills the next.
static bool reel_frames(poise_run *run, int count, poise_digest *digest, double *reel)
{
    poise_machine *m = poise_frames_machine(run);
    const int entry = m->code->entry[POISE_STEP], width = run->system->width, shown = digest->count;
    const poise_kernel *kernel = m->code->kernels[entry];
    poise_native *const whole =
        kernel && m->code->operations[entry + kernel->length].op == POISE_DO_MARK ? kernel->native
                                                                                  : NULL;
    const bool single = digest->single;
    // One at a time, as they were stored: a wider read would wait for the frame to end.
    const volatile double *x = run->x;
    uint64_t hash = digest->hash;
    for (int frame = 0; frame < count; frame++, reel += width) {
        if (whole) {
            whole(&m->registers);
        } else {
            m->next = entry;
            poise_machine_run(m);
            if (x[width - 1] != 0 || !poise_all_finite(run->x, width))
                return false;
        }
        for (int i = 0; i < width; i++)
            reel[width + i] = x[i];
        for (int i = 0; i < shown; i++)
            hash = with_number(hash, reel[i], single);
    }
    digest->hash = hash;
    return true;
}

bool poise_run_rush(poise_run *run, int count, poise_digest *digest, double *low, double *high)
{
    POISE_SCRATCH(scratch);
    const poise_system *s = run->system;
    const poise_code *code = poise_frames_machine(run)->code;
    const size_t width = s->width, size = (count + 1) * width;
    const double *before = POISE_CLONE(scratch, run->x, code->program->kept);
    double *reel = poise_vector(scratch, size);
    poise_digest after = *digest;
    poise_copy(reel, run->x, width);
    const bool reeled = s->model->guest && !s->has_clamps && !s->model->hidden;
    if (!(reeled ? reel_guest : reel_frames)(run, count, &after, reel) || poise_run_stopped(run) ||
        !poise_all_finite(reel, size)) {
        poise_copy(run->x, before, code->program->kept);
        return false;
    }
    for (int i = 0; i < s->n; i++) {
        double least = low[i], most = high[i];
        for (const double *x = reel + i; x < reel + size; x += width) {
            least = *x < least ? *x : least;
            most = *x > most ? *x : most;
        }
        low[i] = least;
        high[i] = most;
    }
    *digest = after;
    run->t = run->x[code->program->frame] * run->x[code->program->tick];
    run->steps += count;
    run->work += count * code->cost;
    return true;
}
