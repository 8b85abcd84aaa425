/// The whole of the library. docs/c-api.md shows how it is used.
#ifndef POISE_POISE_H
#define POISE_POISE_H

#include "poise/live.h"
#include "poise/params.h"
#include "poise/report.h"
#include "poise/stepper.h"

#endif
