/// What libFuzzer calls with each input.
#ifndef POISE_TESTS_FUZZ_H
#define POISE_TESTS_FUZZ_H

#include "poise/poise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
