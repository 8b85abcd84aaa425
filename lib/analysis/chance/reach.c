// What the dice can change, by interval arithmetic, in which a draw is all that it can come to.
#include "analysis/chance/chance.h"

#include "integrate/strobe.h"

static int shown_count(const poise_system *s)
{
    return s->width - 1 - s->model->hidden;
}

/// What that jump adds to each quantity or, past the last jump, what a frame or the flow does.
static poise_tape *changes_by(poise_pool *pool, poise_system *s, int jump)
{
    int *nodes = poise_block_nodes(pool, s, jump);
    for (int i = 0; i < s->width; i++)
        nodes[i] = jump == s->model->jump_count && i < s->n
                       ? s->change[i]
                       : poise_increment(s->graph, nodes[i], i);
    return poise_tape_new(pool, s->graph, nodes, s->width + 1);
}

static poise_interval *enclose(poise_pool *pool, poise_tape *tape, const poise_interval *box)
{
    poise_interval *out = POISE_NEW(pool, poise_interval, tape->output_count);
    poise_tape_enclose(tape, box, out);
    return out;
}

/// After it is enclosed: whether a draw reaches one of the first outputs.
static bool draws_reach(const poise_tape *tape, int outputs)
{
    POISE_SCRATCH(scratch);
    bool *drawn = POISE_NEW(scratch, bool, tape->length), reaches = false;
    for (int slot = tape->first_operation; slot < tape->length; slot++) {
        const poise_instruction in = tape->code[slot];
        const poise_interval first = tape->range[in.a];
        const int operands[] = {in.a, in.b, in.c};
        drawn[slot] = in.op >= POISE_OP_RANDOM && in.op <= POISE_OP_BINOMIAL;
        for (int k = 0; k < poise_op_operands(in.op) && k < POISE_COUNT(operands); k++)
            drawn[slot] |=
                drawn[operands[k]] &&
                !(in.op == POISE_OP_IF && first.low == first.high && k != (first.low != 0 ? 1 : 2));
        drawn[slot] &= tape->range[slot].low != tape->range[slot].high;
    }
    for (int k = 0; k < outputs; k++)
        reaches |= drawn[tape->output[k]];
    return reaches;
}

/// A random jump is a `while` on a hidden state, which never falls if its rate is 0.
static bool can_run(poise_system *s, int jump, const poise_interval *flow,
                    const poise_interval *own)
{
    if (jump == s->model->jump_count)
        return true;
    int wait = shown_count(s);
    for (int j = 0; j < jump; j++)
        wait += s->model->jumps[j].random;
    return s->model->jumps[jump].random ? flow[wait].low < 0 : own[s->width].high > 0;
}

bool poise_dice_matter(poise_system *mean, const poise_options *options, bool anywhere)
{
    POISE_SCRATCH(scratch);
    if (!mean->model->dice || mean->model->no_mean.line || !mean->has_tape)
        return mean->model->dice;
    const poise_dice dice = poise_dice_of(mean, options, false);
    poise_system *s = poise_system_of_run(scratch, &dice, 0);
    const int shown = shown_count(s), jumps = s->model->jump_count;
    poise_load(s, 0, s->start, NULL);
    poise_interval *box = poise_load_box(scratch, s);
    int *starts = POISE_NEW(scratch, int, shown);
    for (int i = 0; i < (anywhere ? s->input_count : poise_step_input(s->model)); i++)
        box[i] = (poise_interval){-DBL_MAX, DBL_MAX};
    for (int i = 0; i < shown; i++)
        starts[i] = s->model->states[i].value;
    poise_tape *tape = poise_system_tape(scratch, s, starts, shown);
    enclose(scratch, tape, box);
    bool matters = draws_reach(tape, shown);
    const poise_interval *flow = NULL;
    for (int j = jumps; j >= 0 && !matters; j--) {
        const poise_interval *added = enclose(scratch, tape = changes_by(scratch, s, j), box);
        flow = flow ? flow : added;
        for (int i = 0; i < s->width && j < jumps && s->model->jumps[j].random; i++)
            matters |= (i < shown || i == s->width - 1) && poise_magnitude(added[i]) != 0;
        matters = (matters || draws_reach(tape, shown) ||
                   (poise_magnitude(added[s->width - 1]) != 0 && draws_reach(tape, s->width))) &&
                  can_run(s, j, flow, added);
    }
    return matters;
}

bool poise_dice_can_move(poise_system *s, const poise_interval *box, int quantity, double least)
{
    POISE_SCRATCH(scratch);
    const poise_interval *flow = NULL;
    if (!s->has_tape)
        return true;
    for (int j = s->model->jump_count; j >= 0; j--) {
        const poise_interval *added = enclose(scratch, changes_by(scratch, s, j), box);
        const bool clamped = quantity < s->n && poise_is_clamped(s, quantity);
        const bool rises = added[quantity].high > least &&
                           !(clamped && box[quantity].low >= s->high[quantity]),
                   falls = added[quantity].low < -least &&
                           !(clamped && box[quantity].high <= s->low[quantity]);
        flow = flow ? flow : added;
        if ((rises || falls) && can_run(s, j, flow, added) &&
            (j == s->model->jump_count || s->model->jumps[j].kind != POISE_AT))
            return true;
    }
    return false;
}
