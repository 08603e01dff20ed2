/* Turns counts into heat. The next run takes other paths than the one that was measured, so the estimate keeps a small
 * say: within each function that ran, and in the whole program. It has more where the evidence is thin. The share of
 * the samples that fell alone in their block is about the chance that the next one falls in a block that has none. */
#include "profile/profile.h"

/* 1% more instructions executed must save this many percent of the code. */
constexpr double EXCHANGE_RATE = 4;

/* A function spreads this part of its time once more, as the estimate would. */
constexpr double OTHER_PATHS = 0.05;

/* Any block keeps this part of its estimated heat, up to a limit. */
constexpr double OTHER_FUNCTIONS = 0.15;
constexpr double MOST_UNSEEN_HEAT = 16;

struct time {
    double measured, lone, estimated;
};

static void add_time(struct time *time, const struct function *function, const runs_vec *runs)
{
    for_each_block(block, function) {
        double measured = runs->at[block->id] * block->count;
        time->measured += measured;
        time->lone += measured < 1.5 ? measured : 0;
        time->estimated += (double)block->heat * block->count;
    }
}

void set_measured_heat(struct program *prog, runs_vec *runs, float scale)
{
    extend(runs, prog->blocks.count);
    struct time whole = {};
    for_each_function(function, prog)
        add_time(&whole, function, runs);
    double worth = scale * EXCHANGE_RATE * (double)code_size(prog) / MAX(whole.measured, 1);
    double unseen = whole.lone / MAX(whole.measured, 1);

    for_each_function(function, prog) {
        struct time own = {};
        add_time(&own, function, runs);
        double spread = own.estimated > 0 ? (OTHER_PATHS * own.measured + own.lone) / own.estimated : 0;
        for_each_block(block, function)
            block->heat = (float)(worth * (runs->at[block->id] + spread * block->heat) + unseen * block->heat +
                                  MIN(OTHER_FUNCTIONS * block->heat, scale * MOST_UNSEEN_HEAT));
    }
}
