/* Decides which samples are experiments, and keeps the accounts that bound what they lose. */
#include "src/learn/state.h"

/* The shares of the time spent that each kind of experiment may lose. They sum to under 1%. */
static const double DISCOVERY_SHARE = 0.0005, WATCH_SHARE = 0.007, RECHECK_SHARE = 0.002;
/* Discovery may also lose this many of the longest calls, times the square root of how many of
 * those the time spent amounts to: much at first, and a vanishing share in the end. */
static const double DISCOVERY_ADVANCE = 1.5;
/* It is priced as if the worst came true, up to this many times what is expected. */
static const double GREATEST_RISK = 4;
/* It must have a chance of gaining 3%. */
static const float LEAST_GAIN = 0.04F;

/* An alternative whose start-up is unpaid is left alone until calls have taken this long. Tiny
 * ones, which no other device could speed up, count for a tenth. */
static const double PATIENCE_NS = 10e6, TINY_CALLS_SHARE = 0.1;

/* An alternative is first tried on a call this short, and then on longer ones, step by step. */
static const double SHORT_CALL_NS = 30e3;
/* Steps grow while the calls that they wait for do not come. */
static const float REFUSALS_PER_DOUBLING = 12;

/* An experiment is repeated for this long, so that caches are warm and threads are awake. */
static const double WARMING_NS = 100e3;
static const unsigned MAX_TRIAL_CALLS = 32;
static const double SAMPLE_NS = 250; /* what picking, timing and recording a call cost */

/* Exploring freely passes over what is surely this much slower (4 times), if it is also long. */
static const float HOPELESS = 2;
static const double NEGLIGIBLE_NS = 1e6;

/* A rival, beside the cell's answer, for one call. */
struct prospect {
    unsigned index;
    struct alternative *alternative;
    struct estimate *estimate;
    const struct fit *fit;
    double best_ns, expected_ns;
    float hoped_loss; /* at the very least; below 0 if it may win */
};

static bool is_missed_in(struct learner *learner, const struct cell *cell, unsigned rival)
{
    float excess =
        estimate_of(learner, cell, rival)->excess + spike_surcharge(&learner->alternatives[rival]);
    return excess > 0 && expected_time(learner, cell, rival, cell->at) - excess <
                             expected_time(learner, cell, cell->answer, cell->at);
}

/* Most disturbances are brief, so a new one is watched closely, at a cost of a few more calls. */
static double watch_share(const struct learner *learner, const struct alternative *alternative)
{
    double since_ns = learner->spent_ns - alternative->setback_at_ns;
    return fmax(WATCH_SHARE,
                alternative->setback_ns / (2 * (alternative->setback_ns + since_ns) + 1));
}

/* Those that a disturbance has displaced get all the credit, since their return gains the most. */
void experiments_earn(struct learner *learner, struct cell *cell, double spent_ns)
{
    unsigned rivals = key_allowed(cell->key) & ~(1U << cell->answer), missed_here = 0, missed = 0;
    for (unsigned i = 0; i < learner->options.alternative_count; i++) {
        if (rivals >> i & 1 && is_missed_in(learner, cell, i)) {
            missed_here |= 1U << i;
            learner->alternatives[i].is_missed = true;
        }
        missed |= (unsigned)learner->alternatives[i].is_missed << i;
    }
    unsigned rechecked = missed_here ? missed_here : rivals, watched = missed ? missed : rivals;
    for (unsigned i = 0; i < learner->options.alternative_count; i++) {
        if (rechecked >> i & 1)
            estimate_of(learner, cell, i)->credit_ns +=
                (float)(spent_ns * RECHECK_SHARE / __builtin_popcount(rechecked));
        if (watched >> i & 1)
            learner->alternatives[i].watch_credit_ns +=
                spent_ns * watch_share(learner, &learner->alternatives[i]) /
                __builtin_popcount(watched);
    }
    /* An alternative that is in use needs no watching. */
    struct alternative *used = &learner->alternatives[cell->answer];
    if (used->watch_credit_ns > 0 && !used->is_missed)
        used->watch_credit_ns = 0;
}

static struct prospect prospect_of(struct learner *learner, const struct cell *cell, unsigned index,
                                   struct point at, float best)
{
    float expected = expected_time(learner, cell, index, at);
    const struct fit *fit = fit_of(learner, cell, index);
    return (struct prospect){.index = index,
                             .alternative = &learner->alternatives[index],
                             .estimate = estimate_of(learner, cell, index),
                             .fit = fit,
                             .best_ns = exp2f(best),
                             .expected_ns = exp2f(fit->is_known ? expected : best),
                             .hoped_loss = fit->is_known ? expected - fit->error - fit->doubt - best
                                                         : -INFINITY};
}

/* What one call of the experiment is expected to lose. */
static double call_price_ns(const struct prospect *prospect)
{
    double worst_ns = GREATEST_RISK * fmax(prospect->best_ns, prospect->expected_ns);
    if (prospect->estimate->samples >= TRUSTED_SAMPLES)
        worst_ns = 0;
    else if (prospect->fit->is_known)
        worst_ns =
            fmin(worst_ns, prospect->expected_ns * exp2f(prospect->fit->error) - prospect->best_ns);
    return fmax(fmax(prospect->expected_ns - prospect->best_ns, worst_ns), 0) + SAMPLE_NS;
}

static double price_ns(const struct prospect *prospect)
{
    const struct alternative *alternative = prospect->alternative;
    return call_price_ns(prospect) * (prospect->expected_ns < WARMING_NS ? 2 : 1) +
           (alternative->is_started ? 0 : alternative->start_up_ns);
}

static double allowance_ns(const struct learner *learner)
{
    return DISCOVERY_SHARE * learner->spent_ns +
           DISCOVERY_ADVANCE * sqrt(learner->spent_ns * learner->longest_ns);
}

/* How many octaves the call lies above those that the alternative is known to cope with. */
static float climb_of(const struct learner *learner, const struct prospect *prospect)
{
    if (prospect->fit->is_known)
        return prospect->fit->climb;
    double short_ns = fmax(learner->shortest_ns, SHORT_CALL_NS / exp2f(SAFE_STEP));
    return (float)log2(prospect->best_ns / short_ns);
}

static bool is_harmless(const struct learner *learner, const struct prospect *prospect)
{
    return prospect->fit->is_known &&
           exp2f(prospect->fit->worst) <= fmax(SHORT_CALL_NS, allowance_ns(learner) / 4);
}

static bool is_within_reach(const struct learner *learner, const struct prospect *prospect)
{
    float steps = exp2f((float)prospect->alternative->refusals / REFUSALS_PER_DOUBLING);
    return climb_of(learner, prospect) <= SAFE_STEP * fmaxf(steps / 2, 1) ||
           is_harmless(learner, prospect);
}

/* Whether the call is on the way up to one for which an experiment was lately refused. */
static bool is_step(const struct learner *learner, const struct prospect *prospect)
{
    double refused_at_ns = prospect->alternative->refused_at_ns;
    return refused_at_ns > 0 && learner->spent_ns - refused_at_ns < 2 * learner->longest_ns &&
           prospect->best_ns > 2 * prospect->alternative->longest_tried_ns &&
           is_within_reach(learner, prospect);
}

static bool is_long_run(const struct learner *learner)
{
    return learner->long_ns + TINY_CALLS_SHARE * (learner->spent_ns - learner->long_ns) >=
           PATIENCE_NS;
}

static enum sample_kind bounded_kind(const struct learner *learner, const struct prospect *prospect)
{
    if (!prospect->alternative->is_started && !is_long_run(learner))
        return SAMPLE_NONE;
    double price = price_ns(prospect);
    bool may_win = prospect->hoped_loss < -LEAST_GAIN || is_step(learner, prospect);
    if (may_win && prospect->estimate->samples < ENOUGH_SAMPLES &&
        learner->discovery_ns + price <= allowance_ns(learner))
        return SAMPLE_DISCOVERY;
    if (!prospect->fit->is_known || prospect->fit->climb > SAFE_STEP / 2)
        return SAMPLE_NONE;
    bool would_tell = !prospect->alternative->is_missed || prospect->estimate->excess > 0 ||
                      spike_surcharge(prospect->alternative) > 0;
    /* A long call that should lose little may lose much, and leave nothing to watch with. */
    if (would_tell && price + prospect->expected_ns / 8 <= prospect->alternative->watch_credit_ns)
        return SAMPLE_WATCH;
    return price <= prospect->estimate->credit_ns ? SAMPLE_RECHECK : SAMPLE_NONE;
}

static enum sample_kind free_kind(const struct learner *learner, const struct cell *cell,
                                  const struct prospect *prospect)
{
    unsigned samples = prospect->estimate->samples;
    if (samples >= ENOUGH_SAMPLES || samples > estimate_of(learner, cell, cell->answer)->samples)
        return SAMPLE_NONE;
    return prospect->hoped_loss < HOPELESS || prospect->expected_ns < NEGLIGIBLE_NS ||
                   is_step(learner, prospect)
               ? SAMPLE_DISCOVERY
               : SAMPLE_NONE;
}

static void charge(struct learner *learner, struct cell *cell, struct sampled_call sample,
                   double ns)
{
    if (sample.kind == SAMPLE_WATCH)
        learner->alternatives[sample.alternative].watch_credit_ns -= ns;
    else if (sample.kind == SAMPLE_RECHECK)
        estimate_of(learner, cell, sample.alternative)->credit_ns -= (float)ns;
    else
        learner->discovery_ns += ns;
}

/* An experiment is paid for in advance, so that one which is never recorded is not free. */
static void take(struct learner *learner, struct cell *cell, const struct prospect *prospect,
                 struct sampled_call *sample)
{
    sample->alternative = prospect->index;
    prospect->estimate->deposit_ns = (float)call_price_ns(prospect);
    charge(learner, cell, *sample, prospect->estimate->deposit_ns);
    struct alternative *alternative = prospect->alternative;
    if (alternative->is_started && prospect->best_ns > alternative->longest_tried_ns) {
        alternative->longest_tried_ns = prospect->best_ns;
        alternative->refused_at_ns = 0;
        alternative->refusals = 0;
    }
}

void experiment_begin(struct learner *learner, struct cell *cell, unsigned rivals,
                      struct sampled_call *sample)
{
    struct point at = key_point(learner, sample->key);
    float best = expected_time(learner, cell, cell->answer, at);
    const struct fit *best_fit = fit_of(learner, cell, cell->answer);
    struct trial trial = cell->trial;
    cell->trial.kind = SAMPLE_NONE;
    if (trial.kind && rivals >> trial.alternative & 1 && best_fit->is_known) {
        struct prospect prospect = prospect_of(learner, cell, trial.alternative, at, best);
        sample->kind = trial.kind;
        take(learner, cell, &prospect, sample);
        return;
    }
    cell->trial.calls = 0;
    /* The answer is measured first, unless it was so near by. */
    if (!best_fit->is_known || best_fit->distance > (float)learner->options.number_count ||
        estimate_of(learner, cell, cell->answer)->streak.length)
        return;
    const struct learner_options *options = &learner->options;
    struct prospect chosen = {0};
    for (; rivals; rivals &= rivals - 1) {
        struct prospect each =
            prospect_of(learner, cell, (unsigned)__builtin_ctz(rivals), at, best);
        if (options->longest_experiment_ns > 0 && each.expected_ns > options->longest_experiment_ns)
            continue;
        enum sample_kind kind = options->mode == LEARN_FREELY ? free_kind(learner, cell, &each)
                                                              : bounded_kind(learner, &each);
        if (kind && !is_within_reach(learner, &each)) {
            each.alternative->refusals++;
            each.alternative->refused_at_ns = learner->spent_ns;
            continue;
        }
        if (is_step(learner, &each) && climb_of(learner, &each) <= SAFE_STEP)
            each.alternative->refusals = 0;
        if (kind && (!chosen.fit || each.hoped_loss < chosen.hoped_loss)) {
            chosen = each;
            sample->kind = kind;
        }
    }
    if (chosen.fit)
        take(learner, cell, &chosen, sample);
}

void experiment_settle(struct learner *learner, struct cell *cell, struct sampled_call sample,
                       double lost_ns)
{
    struct estimate *estimate = estimate_of(learner, cell, sample.alternative);
    charge(learner, cell, sample, fmax(lost_ns, 0) + SAMPLE_NS - estimate->deposit_ns);
    estimate->deposit_ns = 0;
}

bool experiment_goes_on(struct cell *cell, struct sampled_call sample, uint64_t start_ns,
                        uint64_t end_ns)
{
    struct trial *trial = &cell->trial;
    if (!trial->calls++ || trial->alternative != sample.alternative)
        *trial =
            (struct trial){.alternative = sample.alternative, .calls = 1, .start_ns = start_ns};
    bool goes_on =
        (double)(end_ns - trial->start_ns) < WARMING_NS && trial->calls < MAX_TRIAL_CALLS;
    trial->kind = goes_on ? sample.kind : SAMPLE_NONE;
    return goes_on;
}
