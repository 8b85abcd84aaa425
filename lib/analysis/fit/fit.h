/// A model beside what the game did.
#ifndef POISE_ANALYSIS_FIT_FIT_H
#define POISE_ANALYSIS_FIT_FIT_H

#include "model/system.h"

/// Of a state or a let, in the system's graph.
int poise_node_named_in(const poise_system *system, const char *name);

#endif
