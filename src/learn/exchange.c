/* Puts results from elsewhere into a learner, and hands its own out to be stored. */
#include "src/learn/state.h"

#include <stdlib.h>

void learner_seed(struct learner *learner, uint64_t rule, const struct learned_time *time)
{
    uint64_t key = rule;
    for (size_t i = 0; i < learner->options.number_count; i++)
        key |= key_of_number(time->numbers[i], i);
    struct point at = key_point(learner, key);
    pthread_mutex_lock(&learner->lock);
    struct cell *cell = cell_for(learner, key);
    struct estimate *estimate = estimate_of(learner, cell, time->alternative);
    if (estimate->samples < TRUSTED_SAMPLES) {
        cell_visit(cell, at, time->ns);
        estimate_add(estimate, at, log2f((float)time->ns), time->samples);
        learner->alternatives[time->alternative].version++;
    }
    pthread_mutex_unlock(&learner->lock);
}

void learner_seed_start_up(struct learner *learner, unsigned alternative, double ns)
{
    pthread_mutex_lock(&learner->lock);
    learner->alternatives[alternative].start_up_ns = ns;
    pthread_mutex_unlock(&learner->lock);
}

static double start_up_ns(const struct learner *learner, unsigned index)
{
    const struct alternative *alternative = &learner->alternatives[index];
    struct fit fit = fit_make(learner, index, alternative->first_call_at);
    if (alternative->first_call_ns == 0 || !fit.is_known)
        return alternative->start_up_ns;
    return fmax(alternative->first_call_ns - exp2f(fit.usual + fit.error), 0);
}

/* Whether it is a lone slow sample, and trusted ones near by say otherwise. */
static bool is_likely_spike(struct learner *learner, const struct cell *cell, unsigned alternative)
{
    const struct estimate *estimate = estimate_of(learner, cell, alternative);
    const struct fit *fit = fit_of(learner, cell, alternative);
    return estimate->doubt > 0 &&
           estimate->usual > fit->usual + fit_rise(fit, fit->at, estimate->at) + fit->error;
}

static void export_cell(struct learner *learner, const struct cell *cell, struct learned *out)
{
    for (unsigned i = 0; i < learner->options.alternative_count; i++) {
        const struct estimate *estimate = estimate_of(learner, cell, i);
        if (!estimate->samples || is_likely_spike(learner, cell, i))
            continue;
        float usual = estimate->usual + fit_rise(fit_of(learner, cell, i), estimate->at, cell->at);
        struct learned_time *time = &out->times[out->count++];
        *time = (struct learned_time){.alternative = i,
                                      .ns = exp2f(usual),
                                      .noise = exp2f(learner->alternatives[i].noise) - 1,
                                      .samples = estimate->samples};
        for (size_t j = 0; j < learner->options.number_count; j++)
            time->numbers[j] = exp2f(cell->at.of[j]);
    }
}

struct learned *learner_export(struct learner *learner)
{
    size_t count = learner->options.alternative_count;
    struct learned *out = calloc(1, sizeof *out + count * MAX_CELLS * sizeof *out->times);
    if (!out)
        return NULL;
    pthread_mutex_lock(&learner->lock);
    for (unsigned i = 0; i < count; i++)
        out->start_up_ns[i] = start_up_ns(learner, i);
    for (size_t i = 0; i < learner->cell_count; i++)
        export_cell(learner, &learner->cells[i], out);
    pthread_mutex_unlock(&learner->lock);
    return out;
}
