/* A program whose alternatives take planted times, on a clock that only its calls advance. The
 * benchmark and the tests share it. One thread at a time may use this clock. */
#ifndef XOVER_BENCH_LEARNING_PLANTED_H
#define XOVER_BENCH_LEARNING_PLANTED_H

#include <xover/choice.h>

/* A call takes slowdown * (fixed_ns + unit_ns * size^power + area_ns * area), where the area is
 * the sum of the products of each two dimensions. */
struct planted_cost {
    double fixed_ns, unit_ns, power, area_ns;
    double start_up_ns;
    double slowdown; /* 0 is 1 */
};

struct planted {
    const char *alternatives;
    size_t alternative_count;
    struct planted_cost costs[XOVER_MAX_ALTERNATIVES];
    const char *dimensions; /* NULL: one */
    size_t dimension_count; /* 0: one */
    double least, most;     /* each dimension is drawn evenly from their logarithms */
    double noise;           /* the deviation of a call's time, as a fraction */
    double spike_share;     /* of the calls, which take 2 to 50 times as long */
    uint64_t seed;

    bool has_run[XOVER_MAX_ALTERNATIVES];
};

/* Noise and spikes are left out of both totals, so that their ratio is due to the picks alone. */
struct tally {
    double total_ns;
    double least_ns; /* with the best alternative for each call, and the start-ups of those */
    size_t picks[XOVER_MAX_ALTERNATIVES];
};

static inline double tally_regret(struct tally tally)
{
    return tally.total_ns / tally.least_ns;
}

/* Makes a choice read the planted clock. */
void planted_clock_attach(xover_choice *choice);
void planted_clock_advance(double ns);

double planted_uniform(uint64_t *seed); /* from 0 to below 1 */

/* What noise and spikes multiply one call's time by. */
double planted_disorder(uint64_t *seed, double noise, double spike_share);

double planted_ns(const struct planted *planted, size_t alternative, const double *shape);

/* Creates the choice "planted.work". `options` may be NULL. */
xover_status planted_choice(const struct planted *planted, xover_context *ctx,
                            const xover_choice_options *options, xover_choice **out);

struct tally planted_run(struct planted *planted, xover_choice *choice, size_t calls);

#endif
