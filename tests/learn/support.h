/* What the tests of choices share. */
#ifndef XOVER_TESTS_LEARN_SUPPORT_H
#define XOVER_TESTS_LEARN_SUPPORT_H

#include "tests/db/fixture.h"
#include "tools/bench/learning/programs.h"

#include <string.h>

enum {
    ON_CPU = 0,
    ON_GPU = 1,
    GPU_CROSSOVER = 37500 /* of CPU_AND_GPU */
};

static inline xover_context *open_on(const char *database)
{
    xover_context *ctx;
    assert_int_equal(
        xover_open(&(xover_options){.struct_size = sizeof(xover_options), .database = database},
                   &ctx),
        XOVER_OK);
    return ctx;
}

static inline xover_choice *choice_in(xover_context *ctx, const struct planted *planted,
                                      const xover_choice_options *options)
{
    xover_choice *choice;
    if (planted_choice(planted, ctx, options, &choice))
        fail_msg("%s", xover_last_error());
    return choice;
}

/* Runs calls of one size. */
static inline struct tally run_at(struct planted *planted, xover_choice *choice, double size,
                                  size_t calls)
{
    double least = planted->least, most = planted->most;
    planted->least = planted->most = size;
    struct tally tally = planted_run(planted, choice, calls);
    planted->least = least;
    planted->most = most;
    return tally;
}

#define assert_at_most(value, limit)                               \
    do {                                                           \
        double value_ = (double)(value);                           \
        if (!(value_ <= (limit)))                                  \
            fail_msg("%s is %g, over %s", #value, value_, #limit); \
    } while (0)

#endif
