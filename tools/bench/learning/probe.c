/* Runs each planted program through its phases with many seeds. For each it prints its name, and
 * then a line with every phase's mean and worst regret. Its argument is a database to overwrite. */
#include "tools/bench/learning/programs.h"

#include <xover/tuner.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SEEDS = 20,
    CALLS = 20000,
    SLOWDOWN = 20
};

enum phase {
    FROM_NOTHING,
    SETTLED,
    SLOWED,
    RECOVERED,
    FROM_STORED,
    PHASE_COUNT
};

static void check(xover_status status)
{
    if (status) {
        fprintf(stderr, "%s\n", xover_last_error());
        exit(EXIT_FAILURE);
    }
}

static xover_context *begin(const char *database, const struct planted *planted, xover_choice **out)
{
    xover_context *ctx;
    check(xover_open(&(xover_options){.struct_size = sizeof(xover_options), .database = database},
                     &ctx));
    check(planted_choice(planted, ctx, NULL, out));
    return ctx;
}

static void run_phases(const char *database, enum planted_program program, uint64_t seed,
                       double regrets[PHASE_COUNT])
{
    struct planted planted = program_make(program, seed);
    struct planted_cost *best = &planted.costs[program_best(&planted)];
    xover_choice *choice;
    remove(database);
    xover_context *ctx = begin(database, &planted, &choice);
    regrets[FROM_NOTHING] = tally_regret(planted_run(&planted, choice, CALLS));
    check(xover_save(ctx));
    regrets[SETTLED] = tally_regret(planted_run(&planted, choice, CALLS));
    best->slowdown = SLOWDOWN;
    regrets[SLOWED] = tally_regret(planted_run(&planted, choice, CALLS));
    best->slowdown = 1;
    regrets[RECOVERED] = tally_regret(planted_run(&planted, choice, CALLS));
    xover_close(ctx);

    planted = program_make(program, SEEDS + seed);
    ctx = begin(database, &planted, &choice);
    regrets[FROM_STORED] = tally_regret(planted_run(&planted, choice, CALLS));
    xover_close(ctx);
    remove(database);
}

int main(int count, char **words)
{
    if (count != 2)
        return EXIT_FAILURE;
    for (enum planted_program program = 0; program < PROGRAM_COUNT; program++) {
        double means[PHASE_COUNT] = {0}, worst[PHASE_COUNT] = {0}, regrets[PHASE_COUNT];
        for (uint64_t seed = 1; seed <= SEEDS; seed++) {
            run_phases(words[1], program, seed, regrets);
            for (size_t i = 0; i < PHASE_COUNT; i++) {
                means[i] += regrets[i] / SEEDS;
                worst[i] = fmax(worst[i], regrets[i]);
            }
        }
        puts(program_name(program));
        for (size_t i = 0; i < PHASE_COUNT; i++)
            printf("%.4f %.4f%c", means[i], worst[i], i + 1 < PHASE_COUNT ? ' ' : '\n');
    }
    return EXIT_SUCCESS;
}
