// A library needs no adapter beyond these three functions.
#include <poise/game.h>

const char *poise_states(void)
{
    return "gold stock price";
}

const char *poise_params(void)
{
    return "income tax";
}

void poise_update(double *state, const double *params, double t, double dt, uint64_t seed)
{
    double *gold = &state[0], *stock = &state[1], *price = &state[2];
    const double income = params[0], tax = params[1];
    (void)t, (void)seed;
    *gold += dt * (income - tax * *gold);
    *stock += dt * (5 * *price - 0.2 * *stock);
    *price += dt * 0.1 * (*gold / (10 + *stock) - *price);
}
