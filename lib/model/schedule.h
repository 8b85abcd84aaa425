/// What the passing of time does to a model, apart from moving it along.
#ifndef POISE_MODEL_SCHEDULE_H
#define POISE_MODEL_SCHEDULE_H

#include "model/system.h"

/// The shortest time that is a whole number of both periods, or NaN if there is no short one. A
/// period of 0 stands for none.
double poise_common_period(double a, double b);

/// The time after which the model's use of t, its `every` jumps and, unless `dt` is 0, its frames
/// all repeat; 0 if it has none.
double poise_schedule_period(poise_system *system, double dt);

/// A var that is only ever set to the time, give or take a constant, grows with no harm done.
bool poise_is_time_stamp(const poise_system *system, int quantity);

#endif
