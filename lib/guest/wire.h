/// What Poise and `poise-host` say to one another, as raw bytes. An order is followed by the states
/// and the params, and is answered by the states after each frame.
#ifndef POISE_GUEST_WIRE_H
#define POISE_GUEST_WIRE_H

#include <stdint.h>

typedef struct poise_host_order {
    double t, dt;
    uint64_t seed;
    int64_t frames;
} poise_host_order;

#endif
