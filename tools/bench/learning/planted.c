/* Runs a planted program. */
#include "tools/bench/learning/planted.h"

#include "src/runtime/choice_state.h"

#include <math.h>

static double now_ns;

static uint64_t read_clock(void)
{
    return (uint64_t)now_ns;
}

void planted_clock_attach(xover_choice *choice)
{
    choice->clock = read_clock;
}

void planted_clock_advance(double ns)
{
    now_ns += ns;
}

double planted_uniform(uint64_t *seed)
{
    uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

double planted_disorder(uint64_t *seed, double noise, double spike_share)
{
    double radius = sqrt(-2 * log(1 - planted_uniform(seed)));
    double factor = exp(noise * radius * cos(2 * M_PI * planted_uniform(seed)));
    bool is_spike = planted_uniform(seed) < spike_share;
    return is_spike ? factor * 2 * pow(25, planted_uniform(seed)) : factor;
}

double planted_ns(const struct planted *planted, size_t alternative, const double *shape)
{
    const struct planted_cost *cost = &planted->costs[alternative];
    double size = shape[0], area = 0;
    for (size_t i = 1; i < planted->dimension_count; i++) {
        size *= shape[i];
        for (size_t j = 0; j < i; j++)
            area += shape[i] * shape[j];
    }
    return (cost->slowdown > 0 ? cost->slowdown : 1) *
           (cost->fixed_ns + cost->unit_ns * pow(size, cost->power) + cost->area_ns * area);
}

xover_status planted_choice(const struct planted *planted, xover_context *ctx,
                            const xover_choice_options *options, xover_choice **out)
{
    xover_choice_options whole = options ? *options : (xover_choice_options){0};
    whole.struct_size = sizeof whole;
    whole.dimensions = planted->dimensions;
    xover_status status =
        xover_choice_create(ctx, "planted.work", planted->alternatives, &whole, out);
    if (!status)
        planted_clock_attach(*out);
    return status;
}

/* The least possible total leaves out any alternative that would not repay its start-up. */
struct oracle {
    double ns[1 << XOVER_MAX_ALTERNATIVES]; /* by the set of alternatives used */
};

static void oracle_add(struct oracle *oracle, const double *times, size_t count)
{
    double least[1 << XOVER_MAX_ALTERNATIVES] = {INFINITY};
    for (unsigned set = 1; set < 1U << count; set++) {
        least[set] = fmin(least[set & (set - 1)], times[__builtin_ctz(set)]);
        oracle->ns[set] += least[set];
    }
}

struct tally planted_run(struct planted *planted, xover_choice *choice, size_t calls)
{
    size_t count = planted->alternative_count;
    struct tally tally = {.least_ns = INFINITY};
    struct oracle oracle = {{0}};
    for (unsigned set = 1; set < 1U << count; set++)
        for (size_t i = 0; i < count; i++)
            oracle.ns[set] +=
                set >> i & 1 && !planted->has_run[i] ? planted->costs[i].start_up_ns : 0;
    for (size_t call = 0; call < calls; call++) {
        double shape[XOVER_MAX_CHOICE_DIMENSIONS], times[XOVER_MAX_ALTERNATIVES] = {0};
        for (size_t i = 0; i == 0 || i < planted->dimension_count; i++)
            shape[i] = round(planted->least *
                             pow(planted->most / planted->least, planted_uniform(&planted->seed)));
        for (size_t i = 0; i < count; i++)
            times[i] = planted_ns(planted, i, shape);
        oracle_add(&oracle, times, count);

        xover_pick pick = planted->dimension_count > 1 ? xover_choose_shape(choice, shape)
                                                       : xover_choose(choice, shape[0]);
        double start_up_ns =
            planted->has_run[pick.index] ? 0 : planted->costs[pick.index].start_up_ns;
        planted->has_run[pick.index] = true;
        now_ns += start_up_ns + times[pick.index] * planted_disorder(&planted->seed, planted->noise,
                                                                     planted->spike_share);
        xover_done(pick);
        tally.total_ns += start_up_ns + times[pick.index];
        tally.picks[pick.index]++;
    }
    for (unsigned set = 1; set < 1U << count; set++)
        tally.least_ns = fmin(tally.least_ns, oracle.ns[set]);
    return tally;
}
