/* A sample's way through a learner: its cell's answer is reconsidered, and its time taken in. */
#include "src/learn/state.h"

/* A cell is sampled once in this much of its calls' time, so that timing costs about 0.1%. */
static const double SAMPLE_INTERVAL_NS = 250e3;
static const unsigned SLOWEST_RATE = 12;
static const double TINY_CALL_NS = 10e3;

/* A rival takes over once it is surely 1.5% faster. */
static const float SWITCHING_GAIN = 0.02F;

/* A prediction is missed by a time that is a quarter longer. */
static const float LEAST_MISS = 1.25F;

/* A failed alternative is retried when calls have taken this many times as long as the failure,
 * which is taken to be no shorter than LEAST_FAILURE_NS; each further failure doubles the wait. */
static const double RETRY_FACTOR = 500, LEAST_FAILURE_NS = 100e3;
static const unsigned MAX_DOUBLINGS = 10;
/* It is shunned at the size at which it failed and above, and after so many failures at all. */
static const unsigned GENERAL_FAILURES = 3;

static bool has_failed_at(const struct failures *failures, const struct cell *cell)
{
    return failures->count && point_size(cell->at) >= failures->from_size;
}

/* Those that may take the cell's calls. If all have failed, it is the one that did so first. */
static unsigned usable_in(const struct learner *learner, const struct cell *cell)
{
    unsigned usable = key_allowed(cell->key), earliest = 0;
    uint64_t least_order = UINT64_MAX;
    for (unsigned rest = usable & learner->shunned; rest; rest &= rest - 1) {
        unsigned index = (unsigned)__builtin_ctz(rest);
        const struct failures *failures = &learner->alternatives[index].failures;
        if (!has_failed_at(failures, cell) || learner->spent_ns >= failures->retry_ns)
            continue;
        usable &= ~(1U << index);
        if (failures->order < least_order) {
            least_order = failures->order;
            earliest = index;
        }
    }
    return usable ? usable : 1U << earliest;
}

/* The time that it is safe to count on. */
static float cautious_time(struct learner *learner, const struct cell *cell, unsigned index)
{
    const struct fit *fit = fit_of(learner, cell, index);
    if (fit->climb > SAFE_STEP)
        return fit->worst + estimate_of(learner, cell, index)->excess;
    return expected_time(learner, cell, index, cell->at) + fit->error / 2;
}

static unsigned find_best(struct learner *learner, const struct cell *cell, unsigned usable)
{
    unsigned best = cell->best, guess = key_guess(cell->key);
    bool is_guess_usable = usable >> guess & 1;
    if (is_guess_usable && !fit_of(learner, cell, guess)->is_known)
        return guess;
    if (!(usable >> best & 1))
        best = is_guess_usable ? guess : (unsigned)__builtin_ctz(usable);
    /* One that has served here keeps the benefit of any doubt. */
    float least = best == cell->best && cell->samples ? expected_time(learner, cell, best, cell->at)
                                                      : cautious_time(learner, cell, best);
    least -= SWITCHING_GAIN;
    for (unsigned rest = usable & ~(1U << best); rest; rest &= rest - 1) {
        unsigned index = (unsigned)__builtin_ctz(rest);
        float time = cautious_time(learner, cell, index);
        if (time < least) {
            least = time;
            best = index;
        }
    }
    return best;
}

static double owed_ns(const struct alternative *alternative)
{
    return alternative->is_started ? 0
                                   : fmax(alternative->start_up_ns - alternative->forgone_ns, 0);
}

/* A start-up that is known is paid once the savings forgone would have paid for it. */
static unsigned find_answer(struct learner *learner, const struct cell *cell, unsigned usable)
{
    struct alternative *best = &learner->alternatives[cell->best];
    if (owed_ns(best) == 0 || !fit_of(learner, cell, cell->best)->is_known)
        return cell->best;
    double best_ns = exp2f(expected_time(learner, cell, cell->best, cell->at));
    double least_ns = best_ns + owed_ns(best), answer_ns = best_ns;
    unsigned answer = cell->best;
    for (; usable; usable &= usable - 1) {
        unsigned index = (unsigned)__builtin_ctz(usable);
        double ns = exp2f(expected_time(learner, cell, index, cell->at));
        if (ns + owed_ns(&learner->alternatives[index]) < least_ns) {
            least_ns = ns + owed_ns(&learner->alternatives[index]);
            answer_ns = ns;
            answer = index;
        }
    }
    best->forgone_ns += fmax(answer_ns - best_ns, 0) * cell->period;
    return answer;
}

/* A cell that is new is sampled more often, since it may have few calls in all. */
static unsigned find_rate(struct learner *learner, const struct cell *cell)
{
    const struct estimate *estimate = estimate_of(learner, cell, cell->answer);
    if (cell->trial.kind || estimate->streak.length ||
        !learner->alternatives[cell->answer].is_started)
        return 0;
    unsigned most = learner->options.mode == LEARN_FREELY
                        ? cell->samples / (8 * ENOUGH_SAMPLES * MAX_ALTERNATIVES)
                        : cell->samples / TRUSTED_SAMPLES;
    float rate =
        (float)log2(SAMPLE_INTERVAL_NS) - expected_time(learner, cell, cell->answer, cell->at);
    most = most < SLOWEST_RATE ? most : SLOWEST_RATE;
    return rate <= 0 ? 0 : rate >= (float)most ? most : (unsigned)rate + 1;
}

static struct sampled_call pick_without_lock(const struct learner *learner, uint64_t key)
{
    uint64_t answer = learner_answer(learner, key);
    unsigned index = answer ? answer_alternative(answer) : key_guess(key);
    unsigned sound = key_allowed(key) & ~learner->shunned;
    if (!answer && sound && !(sound >> index & 1))
        index = (unsigned)__builtin_ctz(sound);
    return (struct sampled_call){.key = key, .alternative = index, .answer = index};
}

struct sampled_call learner_pick(struct learner *learner, uint64_t key)
{
    if (pthread_mutex_trylock(&learner->lock) != 0)
        return pick_without_lock(learner, key);
    struct cell *cell = cell_for(learner, key);
    cell->period = answer_period(learner->answers.of[cell->place]);
    unsigned usable = usable_in(learner, cell);
    unsigned earlier = cell->answer, guess = key_guess(key);
    float slowdown = 0;
    if (learner->options.mode == LEARN_ON_A_MISS) {
        slowdown = exp2f(expected_time(learner, cell, guess, cell->at) - point_size(cell->at));
        usable = slowdown < LEAST_MISS && usable >> guess & 1 ? 1U << guess : usable;
    }
    cell->best = find_best(learner, cell, usable);
    cell->answer = find_answer(learner, cell, usable);
    struct sampled_call sample = {.key = key,
                                  .alternative = cell->answer,
                                  .kind = SAMPLE_ORDINARY,
                                  .answer = cell->answer,
                                  .has_moved = cell->answer != earlier,
                                  .slowdown = slowdown};
    /* Start-up is priced above, so a best that is waiting for it is no rival. */
    experiment_begin(learner, cell, usable & ~(1U << cell->answer | 1U << cell->best), &sample);
    if (!learner->alternatives[sample.alternative].is_started)
        sample.kind = SAMPLE_START_UP;
    answer_set(learner, cell, find_rate(learner, cell));
    pthread_mutex_unlock(&learner->lock);
    return sample;
}

static void count_time(struct learner *learner, struct cell *cell, double call_ns)
{
    double ns = call_ns * cell->period;
    learner->spent_ns += ns;
    learner->long_ns += call_ns < TINY_CALL_NS ? 0 : ns;
    learner->shortest_ns = fmin(learner->shortest_ns, call_ns);
    learner->longest_ns = fmax(learner->longest_ns, call_ns);
    experiments_earn(learner, cell, ns);
}

static void take_start_up(struct learner *learner, struct cell *cell, struct sampled_call sample,
                          double ns)
{
    struct alternative *alternative = &learner->alternatives[sample.alternative];
    if (alternative->is_started)
        return;
    alternative->is_started = true;
    alternative->first_call_ns = ns;
    alternative->first_call_at = key_point(learner, sample.key);
    /* It is paid once, whatever follows, so it is not held against later experiments. */
    if (estimate_of(learner, cell, sample.alternative)->deposit_ns > 0)
        experiment_settle(learner, cell, sample, 0);
    answers_expire(learner);
}

static enum finding take_sample(struct learner *learner, struct cell *cell,
                                struct sampled_call sample, uint64_t start_ns, uint64_t end_ns)
{
    double ns = end_ns > start_ns ? (double)(end_ns - start_ns) : 1;
    struct point at = key_point(learner, sample.key);
    bool is_experiment = sample.kind != SAMPLE_ORDINARY;
    enum finding finding = FINDING_NOTHING_NEW;
    if (!is_experiment || !experiment_goes_on(cell, sample, start_ns, end_ns)) {
        cell->samples++;
        cell_visit(cell, at, ns);
        finding = evidence_add(learner, cell, sample.alternative, at, log2f((float)ns));
    }
    /* A spike earns no credit, and a lone one uses none up. */
    uint32_t spikes = learner->alternatives[sample.alternative].spikes;
    if (finding == FINDING_SUSPECT && (!is_experiment || spikes <= 1))
        ns = fmin(ns, exp2f(expected_time(learner, cell, sample.alternative, at) + 1));
    double answer_ns = fmin(ns, exp2f(expected_time(learner, cell, cell->answer, at)));
    if (is_experiment)
        experiment_settle(learner, cell, sample, ns - answer_ns);
    count_time(learner, cell, answer_ns);
    return finding;
}

bool learner_record(struct learner *learner, struct sampled_call sample, uint64_t start_ns,
                    uint64_t end_ns)
{
    /* An ordinary sample is not worth a wait, since another will come. */
    if (sample.kind != SAMPLE_ORDINARY || learner->options.mode == LEARN_FREELY)
        pthread_mutex_lock(&learner->lock);
    else if (pthread_mutex_trylock(&learner->lock) != 0)
        return false;
    struct cell *cell = cell_for(learner, sample.key);
    struct failures *failures = &learner->alternatives[sample.alternative].failures;
    if (has_failed_at(failures, cell) && learner->spent_ns >= failures->retry_ns) {
        *failures = (struct failures){0};
        learner->shunned &= ~(1U << sample.alternative);
    }
    cell->period = sample.calls ? sample.calls : cell->period;
    bool is_news = sample.kind == SAMPLE_START_UP;
    if (is_news)
        take_start_up(learner, cell, sample, (double)(end_ns - start_ns));
    else
        is_news = take_sample(learner, cell, sample, start_ns, end_ns) == FINDING_MEASUREMENT;
    if (cell->trial.kind || estimate_of(learner, cell, sample.alternative)->streak.length)
        answer_set(learner, cell, 0);
    pthread_mutex_unlock(&learner->lock);
    return is_news;
}

void learner_record_failure(struct learner *learner, struct sampled_call sample, double ns)
{
    /* The other calls in its cell, and the cell's mean, may be this much smaller. */
    const float cell_width = 0.33F;
    pthread_mutex_lock(&learner->lock);
    const struct cell *cell = cell_for(learner, sample.key);
    struct failures *failures = &learner->alternatives[sample.alternative].failures;
    float size = point_size(cell->at) - cell_width;
    unsigned doublings = failures->count < MAX_DOUBLINGS ? failures->count : MAX_DOUBLINGS;
    failures->from_size = failures->count ? fminf(failures->from_size, size) : size;
    if (++failures->count >= GENERAL_FAILURES &&
        !learner->alternatives[sample.alternative].is_started)
        failures->from_size = -INFINITY;
    failures->retry_ns =
        learner->spent_ns + RETRY_FACTOR * fmax(ns, LEAST_FAILURE_NS) * (1U << doublings);
    failures->order = ++learner->failure_count;
    learner->shunned |= 1U << sample.alternative;
    answers_expire(learner);
    pthread_mutex_unlock(&learner->lock);
}
