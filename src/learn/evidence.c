/* Takes in a timed call: as noise, as a spike, or as the start or the end of a disturbance. */
#include "src/learn/state.h"

enum {
    CONFIRMING_STREAK = 3, /* so many slow samples in a row are not spikes */
    BEST_MEMORY = 32,      /* the samples that a mean rests on, at most */
    RIVAL_MEMORY = 8,      /* fewer, because they come so rarely */
    FREQUENT_SPIKES = 5,   /* in 32 samples; chance gives a machine about one in a hundred */
    RELAPSE_SAMPLES = 32   /* a disturbance that is back this soon had never ended */
};

/* A sample is a surprise if it is off by this many deviations, and by a third. */
static const float SURPRISE_DEVIATIONS = 3.5F, LEAST_SURPRISE = 0.4F;
static const float LEAST_NOISE = 0.02F, NOISE_FADING = 1.0F / 32;
/* Other cells speak for this one if the nearest is within so many octaves. */
static const float NEAR = 1;
/* A first sample may have been a spike of 32 times. */
static const float FIRST_DOUBT = 5;
static const float STEEPEST_SLOPE = 3;
/* An alternative that becomes twice as fast as it ever was has to be learned anew. */
static const float TRANSFORMATION = 1;

/* A sample, beside what was known of its alternative. */
struct observation {
    struct learner *learner;
    struct cell *cell;
    unsigned index;
    struct alternative *alternative;
    struct estimate *estimate;
    struct point at;
    float time;
    float usual;     /* what the call takes undisturbed */
    float tolerance; /* within which it is no surprise */
};

float spike_surcharge(const struct alternative *alternative)
{
    int count = alternative->spikes ? __builtin_popcount(alternative->spikes) : 0;
    if (count < FREQUENT_SPIKES)
        return 0;
    return log2f(1 + (float)count / 32 * (exp2f(alternative->spike_size) - 1));
}

static float least_of(float one, float other)
{
    return one < other ? one : other;
}

static void streak_extend(struct streak *streak, float excess)
{
    streak->least_excess = streak->length++ ? least_of(streak->least_excess, excess) : excess;
}

static bool is_rare(const struct observation *seen)
{
    return seen->index != seen->cell->answer && seen->learner->options.mode != LEARN_FREELY;
}

static void add_to_usual(const struct observation *seen, float usual)
{
    struct estimate *estimate = seen->estimate;
    unsigned memory = is_rare(seen) ? RIVAL_MEMORY : BEST_MEMORY;
    if (estimate->samples >= memory)
        estimate->samples = memory - 1;
    if (estimate->samples < TRUSTED_SAMPLES)
        estimate->is_disturbed = estimate->excess > 0 || seen->alternative->is_disturbed ||
                                 seen->alternative->streak.length;
    estimate_add(estimate, seen->at, usual, 1);
    estimate->doubt = 0;
    if (estimate->samples <= TRUSTED_SAMPLES)
        seen->alternative->version++;
    else if (estimate->samples < ENOUGH_SAMPLES || seen->cell->samples % BEST_MEMORY == 0)
        estimate->fit_version = 0;
}

static void forget_others(const struct observation *seen)
{
    for (size_t i = 0; i < seen->learner->cell_count; i++)
        if (&seen->alternative->estimates[i] != seen->estimate)
            seen->alternative->estimates[i].samples = 0;
    seen->alternative->version++;
}

/* A doubted estimate was a spike if no cost grows steeply enough to reach it from this sample. */
static void forget_spikes(const struct observation *seen, float usual)
{
    for (size_t i = 0; i < seen->learner->cell_count; i++) {
        struct estimate *each = &seen->alternative->estimates[i];
        if (each->doubt > 0 && each->usual > usual +
                                                 STEEPEST_SLOPE * point_climb(seen->at, each->at) +
                                                 seen->tolerance)
            each->samples = 0;
    }
}

/* With nothing trustworthy to compare it with, a sample is believed, though doubted if slow. */
static void take_unforeseen(const struct observation *seen, const struct fit *fit)
{
    struct estimate *estimate = seen->estimate;
    float usual = seen->time - estimate->excess;
    float surprise = fit->is_known ? usual - seen->usual : FIRST_DOUBT;
    forget_spikes(seen, usual);
    if (surprise < -seen->tolerance)
        estimate->samples = 0;
    if (estimate->samples && surprise > seen->tolerance) {
        estimate->doubt = 0; /* of two samples that disagree, the slower is the spike */
        estimate->samples = TRUSTED_SAMPLES;
        seen->alternative->version++;
        return;
    }
    add_to_usual(seen, usual);
    estimate->doubt = surprise > seen->tolerance ? least_of(surprise, FIRST_DOUBT) : 0;
}

/* The usual time in another cell; NAN if it is unknown. */
static float usual_in(const struct observation *seen, size_t cell)
{
    const struct estimate *estimate = &seen->alternative->estimates[cell];
    return estimate->samples ? estimate->usual : estimate->fit.is_known ? estimate->fit.usual : NAN;
}

/* A disturbance may multiply times, or add a delay to them. Each other cell gets the milder. */
static void spread_disturbance(const struct observation *seen, float excess)
{
    for (size_t i = 0; i < seen->learner->cell_count; i++) {
        struct estimate *each = &seen->alternative->estimates[i];
        float delayed = log2f(1 + (exp2f(excess) - 1) * exp2f(seen->usual - usual_in(seen, i)));
        float inferred = delayed < excess ? delayed : excess;
        if (!each->is_excess_measured && inferred > each->excess && inferred > LEAST_SURPRISE / 2)
            each->excess = inferred;
    }
    struct alternative *alternative = seen->alternative;
    if (!alternative->is_disturbed) {
        bool is_relapse = alternative->samples_since_recovery < RELAPSE_SAMPLES;
        alternative->setback_ns = is_relapse ? 0 : exp2f(seen->usual + excess) - exp2f(seen->usual);
        alternative->setback_at_ns = seen->learner->spent_ns;
    }
    alternative->is_disturbed = true;
    answers_expire(seen->learner);
}

static enum finding take_slow(const struct observation *seen)
{
    struct alternative *alternative = seen->alternative;
    struct estimate *estimate = seen->estimate;
    float excess = seen->time - seen->usual;
    streak_extend(&estimate->streak, excess);
    if (alternative->samples_since_recovery < RELAPSE_SAMPLES)
        alternative->watch_credit_ns -= exp2f(seen->time) - exp2f(seen->usual);
    if (alternative->streak.length == CONFIRMING_STREAK)
        alternative->excess = alternative->streak.least_excess;
    /* While the alternative is slow in general, one sample is believed, up to what others showed.
     */
    float believed = alternative->streak.length >= CONFIRMING_STREAK
                         ? least_of(excess, alternative->excess + seen->tolerance)
                         : 0;
    if (estimate->streak.length >= CONFIRMING_STREAK) {
        excess = alternative->excess = estimate->streak.least_excess;
    } else if (believed > estimate->excess + seen->tolerance) {
        excess = believed;
    } else {
        float size = excess - estimate->excess;
        alternative->spike_size +=
            (size - alternative->spike_size) / (alternative->spikes ? 4.0F : 1.0F);
        alternative->spikes |= 1;
        return FINDING_SUSPECT;
    }
    alternative->spikes &= ~((UINT32_C(1) << CONFIRMING_STREAK) - 1);
    estimate->streak.length = 0;
    estimate->excess = excess;
    estimate->is_excess_measured = true;
    if (alternative->streak.length >= CONFIRMING_STREAK)
        spread_disturbance(seen, excess);
    return FINDING_NOTHING_NEW;
}

/* A disturbance has eased everywhere if it has where it was measured. Where it was only inferred,
 * it may never have reached, nor the shorter calls. */
static void take_recovery(const struct observation *seen, float excess)
{
    float share = excess / seen->estimate->excess;
    bool was_measured = seen->estimate->is_excess_measured;
    for (size_t i = 0; i < seen->learner->cell_count; i++) {
        struct estimate *each = &seen->alternative->estimates[i];
        if (each == seen->estimate || was_measured ||
            (!each->is_excess_measured && usual_in(seen, i) <= seen->usual)) {
            each->excess *= share;
            each->is_excess_measured = each == seen->estimate && excess > 0;
        }
        if (was_measured && each->is_disturbed && each != seen->estimate)
            each->samples = 0;
    }
    seen->alternative->version++;
    if (was_measured && excess == 0) {
        seen->alternative->samples_since_recovery = 0;
        seen->alternative->setback_ns = 0;
        seen->alternative->is_missed = seen->alternative->is_disturbed = false;
    }
    answers_expire(seen->learner);
}

/* No spike makes a call faster, so one such sample is believed. */
static void take_fast(const struct observation *seen)
{
    float excess = seen->time - seen->usual;
    if (seen->estimate->excess > 0)
        take_recovery(seen, excess > seen->tolerance ? excess : 0);
    if (excess >= -seen->tolerance)
        return;
    if (seen->estimate->samples >= TRUSTED_SAMPLES && excess < -seen->tolerance - TRANSFORMATION &&
        is_rare(seen))
        forget_others(seen);
    if (is_rare(seen) || excess < -seen->tolerance - TRANSFORMATION)
        seen->estimate->samples = 0;
    add_to_usual(seen, seen->time);
}

static void take_expected(const struct observation *seen)
{
    struct estimate *estimate = seen->estimate;
    if (estimate->excess == 0) {
        add_to_usual(seen, seen->time);
        return;
    }
    if (estimate->samples < TRUSTED_SAMPLES)
        add_to_usual(seen, seen->usual);
    estimate->excess += (seen->time - seen->usual - estimate->excess) / 4;
    estimate->is_excess_measured = estimate->excess > LEAST_SURPRISE / 4;
    if (!estimate->is_excess_measured)
        estimate->excess = 0;
}

static enum finding take_foreseen(const struct observation *seen)
{
    struct alternative *alternative = seen->alternative;
    float excess = seen->time - seen->usual, surprise = excess - seen->estimate->excess;
    /* The mean distance is 0.8 deviations. A spike counts for little, but many add up. */
    float distance = least_of(fabsf(surprise), 3 * alternative->noise);
    alternative->noise += NOISE_FADING * (distance / 0.8F - alternative->noise);
    alternative->noise = alternative->noise > LEAST_NOISE ? alternative->noise : LEAST_NOISE;
    alternative->spikes <<= 1;
    alternative->samples_since_recovery += alternative->samples_since_recovery < RELAPSE_SAMPLES;
    if (excess > seen->tolerance)
        streak_extend(&alternative->streak, excess);
    else
        alternative->streak.length = 0;
    if (surprise > seen->tolerance)
        return take_slow(seen);
    seen->estimate->streak.length = 0;
    if (surprise < -seen->tolerance)
        take_fast(seen);
    else
        take_expected(seen);
    return FINDING_NOTHING_NEW;
}

enum finding evidence_add(struct learner *learner, struct cell *cell, unsigned alternative,
                          struct point at, float time)
{
    struct estimate *estimate = estimate_of(learner, cell, alternative);
    const struct fit *fit = fit_of(learner, cell, alternative);
    bool has_own = estimate->samples > 0, is_trusted = estimate->samples >= TRUSTED_SAMPLES;
    float tolerance = SURPRISE_DEVIATIONS * learner->alternatives[alternative].noise;
    struct observation seen = {.learner = learner,
                               .cell = cell,
                               .index = alternative,
                               .alternative = &learner->alternatives[alternative],
                               .estimate = estimate,
                               .at = at,
                               .time = time,
                               .usual = has_own ? estimate->usual + fit_rise(fit, estimate->at, at)
                                                : fit->usual + fit_rise(fit, fit->at, at),
                               .tolerance = fmaxf(tolerance, LEAST_SURPRISE)};
    /* An alternative's first call, start-up and all, bounds its second. */
    float first = log2f((float)seen.alternative->first_call_ns) +
                  2 * point_climb(seen.alternative->first_call_at, at);
    if (!fit->is_known && seen.alternative->first_call_ns > 0 && time > first + TRANSFORMATION) {
        seen.time = first;
        take_unforeseen(&seen, fit);
        return FINDING_SUSPECT;
    }
    bool was_wanted = estimate->samples < 2 * ENOUGH_SAMPLES;
    enum finding finding = FINDING_NOTHING_NEW;
    /* A cell that differs from its neighbours is not disturbed, unless others are slow too. */
    bool is_vouched_for = fit->is_known && fit->distance < NEAR && fit->doubt < tolerance &&
                          (estimate->excess > 0 || seen.alternative->streak.length > 0);
    if (is_trusted || is_vouched_for)
        finding = take_foreseen(&seen);
    else
        take_unforeseen(&seen, fit);
    return finding == FINDING_NOTHING_NEW && was_wanted ? FINDING_MEASUREMENT : finding;
}
