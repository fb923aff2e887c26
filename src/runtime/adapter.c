/* Joins described calls to the learner. */
#include "src/runtime/adapter.h"

#include "src/core/status.h"
#include "src/os/trace.h"

#include <math.h>
#include <stdlib.h>

/* A shorter call has too little to gain, and takes the general path's time for a miss. */
static const double SHORTEST_NS = 1000;

enum {
    MAX_RANKED = 64,
    FEW_CANDIDATES = 4,    /* below this, a second schedule of one kind is worth a place */
    PREDICTION_SAMPLES = 4 /* that a prediction counts as */
};

struct adapter {
    struct adapter *next;
    const struct description *description;
    struct learner *learner;
    size_t count;
    struct choice candidates[MAX_ALTERNATIVES]; /* the calibrated one is first */
};

static bool is_same_candidate(const struct choice *one, const struct choice *other)
{
    return one->device_id == other->device_id && schedule_equal(&one->schedule, &other->schedule);
}

static bool streams(const struct description *description, const struct choice *choice)
{
    int index = description->variants[choice->schedule.variant].stream_index;
    return index != NONE && choice->schedule.parameters[index];
}

/* How nearly a candidate repeats one that the adapter has: on its device, with its threads. */
enum likeness {
    UNLIKE,
    SAME_DEVICE,
    SAME_THREADS,
    SAME
};

static enum likeness likeness_of(const struct adapter *adapter, const struct choice *choice)
{
    size_t threads = schedule_threads(adapter->description, &choice->schedule);
    enum likeness most = UNLIKE;
    for (const struct choice *had = adapter->candidates; had < adapter->candidates + adapter->count;
         had++) {
        size_t had_threads = schedule_threads(adapter->description, &had->schedule);
        enum likeness likeness = had->device_id != choice->device_id ? UNLIKE
                                 : is_same_candidate(had, choice)    ? SAME
                                 : had_threads == threads            ? SAME_THREADS
                                 : threads == 1                      ? UNLIKE
                                                                     : SAME_DEVICE;
        most = likeness > most ? likeness : most;
    }
    return most;
}

/* What slows one candidate slows its like, so the runners-up are the best of each kind. Streaming
 * stores are not taken up, since they cost the next reader what the call itself does not show. */
static void list_runners_up(struct adapter *adapter, const struct choice *ranked, size_t count)
{
    bool may_stream = streams(adapter->description, adapter->candidates);
    for (enum likeness allowed = UNLIKE; allowed < SAME; allowed++) {
        size_t room = allowed == SAME_THREADS ? FEW_CANDIDATES : MAX_ALTERNATIVES;
        for (size_t i = 0; i < count && adapter->count < room; i++)
            if (likeness_of(adapter, &ranked[i]) <= allowed &&
                (may_stream || !streams(adapter->description, &ranked[i])))
                adapter->candidates[adapter->count++] = ranked[i];
    }
}

static struct adapter *find_adapter(struct adapter *adapter, const struct description *description,
                                    const struct choice *calibrated)
{
    while (adapter && (adapter->description != description ||
                       !is_same_candidate(adapter->candidates, calibrated)))
        adapter = adapter->next;
    return adapter;
}

/* Only a candidate's first sample makes one. NULL if memory ran out. */
static struct adapter *adapter_for(xover_context *ctx, const struct description *description,
                                   const struct choice *calibrated, const struct choice *ranked,
                                   size_t count)
{
    struct adapter *adapter = find_adapter(ctx->adapters, description, calibrated);
    if (adapter)
        return adapter;
    pthread_mutex_lock(&ctx->lock);
    adapter = find_adapter(ctx->adapters, description, calibrated);
    struct adapter *added = adapter ? NULL : malloc(sizeof *added);
    if (added) {
        *added = (struct adapter){ctx->adapters, description, NULL, 1, {*calibrated}};
        list_runners_up(added, ranked, count);
        added->learner = learner_create(&(struct learner_options){
            .alternative_count = added->count, .number_count = 1, .mode = LEARN_ON_A_MISS});
    }
    if (added && added->learner)
        ctx->adapters = adapter = added;
    else
        free(added);
    pthread_mutex_unlock(&ctx->lock);
    return adapter;
}

/* Prices the adapter's candidates for this call, and gives a bit for each that is ready for it. */
static unsigned price_candidates(const struct adapter *adapter, const struct choice *ranked,
                                 size_t count, struct choice *out)
{
    unsigned ready = 1;
    for (size_t i = 1; i < adapter->count; i++) {
        for (size_t j = 0; j < count; j++) {
            if (ranked[j].is_ready && is_same_candidate(&ranked[j], &adapter->candidates[i])) {
                out[i] = ranked[j];
                ready |= 1U << i;
            }
        }
    }
    return ready;
}

static void seed_predictions(struct learner *learner, uint64_t key, const struct choice *priced)
{
    for (unsigned rest = key_allowed(key); rest; rest &= rest - 1) {
        unsigned index = (unsigned)__builtin_ctz(rest);
        learner_seed(learner, key & ~KEY_NUMBERS,
                     &(struct learned_time){.numbers = {choice_ns(priced)},
                                            .alternative = index,
                                            .ns = fmax(choice_ns(&priced[index]), 1),
                                            .samples = PREDICTION_SAMPLES});
    }
}

static void tell_of_move(xover_context *ctx, const struct call *call,
                         const struct timed_call *timed)
{
    const struct description *description = call->binding->description;
    struct device_state *to = ctx->devices.of[timed->answer.device_id];
    const char *from = ctx->devices.of[timed->calibrated.device_id]->label;
    char shape[SHAPE_TEXT_BYTES], calibrated[SCHEDULE_TEXT_BYTES], schedule[SCHEDULE_TEXT_BYTES];
    device_count(to, XOVER_COUNT_ADAPTATIONS, 1);
    if (!ctx->devices.is_tracing && !log_enabled(LOG_INFO))
        return;
    shape_format(description, call->shape, shape);
    schedule_format(description, &timed->calibrated.schedule, calibrated);
    schedule_format(description, &timed->answer.schedule, schedule);
    int percent = (int)fminf(100 * timed->sample.slowdown, 1e9F);
    log_line(LOG_INFO,
             "%s at %s moves %sto %s %s: the calibrated %s %s takes %d%% of its predicted time",
             description->kernel->name, shape, timed->sample.answer ? "" : "back ", to->label,
             schedule, from, calibrated, percent);
    if (ctx->devices.is_tracing)
        trace_span(
            description->kernel->name, "adapt", devices_trace_ns(&ctx->devices),
            "\"shape\":\"%s\",\"device\":\"%s\",\"schedule\":\"%s\",\"calibrated\":\"%s %s\","
            "\"percent_of_predicted\":%d",
            shape, to->label, schedule, from, calibrated, percent);
}

static struct choice mark(struct choice choice, const struct sampled_call *sample, unsigned index)
{
    choice.adaptation = index != sample->answer ? XOVER_ADAPTATION_EXPERIMENT
                        : index                 ? XOVER_ADAPTATION_MOVED
                                                : XOVER_ADAPTATION_NONE;
    choice.slowdown = choice.adaptation ? sample->slowdown : 0;
    return choice;
}

/* Leaves out->adapter NULL if there is nothing to learn from the call. */
static void ask_learner(xover_context *ctx, const struct part *part,
                        const struct question *question, struct timed_call *out)
{
    struct choice ranked[MAX_RANKED], priced[MAX_ALTERNATIVES] = {part->choice};
    size_t count = choose_all(question, ranked, MAX_RANKED);
    struct adapter *adapter = adapter_for(ctx, part_description(part), priced, ranked, count);
    unsigned ready = adapter ? price_candidates(adapter, ranked, count, priced) : 1;
    if (ready == 1)
        return;
    uint64_t key = key_of_number(choice_ns(priced), 0) | key_of_rule(ready, 0);
    if (!learner_answer(adapter->learner, key))
        seed_predictions(adapter->learner, key, priced);
    out->adapter = adapter;
    out->sample = learner_pick(adapter->learner, key);
    out->calibrated = part->choice;
    out->picked = mark(priced[out->sample.alternative], &out->sample, out->sample.alternative);
    out->answer = mark(priced[out->sample.answer], &out->sample, out->sample.answer);
    if (out->sample.has_moved)
        tell_of_move(ctx, part->call, out);
}

/* Every candidate of a kernel without a tolerance was seen to give the reference's very bytes. */
static bool is_worth_timing(const xover_context *ctx, const struct part *part)
{
    const xover_kernel *kernel = part_description(part)->kernel;
    bool is_exact = kernel->absolute_tolerance == 0 && kernel->relative_tolerance == 0;
    return part->choice.source == XOVER_SOURCE_MEASURED &&
           choice_ns(&part->choice) >= SHORTEST_NS &&
           (is_exact || ctx->learning == XOVER_LEARN_INEXACT);
}

static struct cached_shape *cached_shape_of(xover_context *ctx, const struct call *call)
{
    struct thread_cache *cache = thread_cache_if_fresh(ctx);
    return cache ? thread_cache_find_shape(cache, call->binding->description->kernel, call->shape)
                 : NULL;
}

void adapt_begin(xover_context *ctx, struct part *part, struct timed_call *out)
{
    struct cached_shape *cached = cached_shape_of(ctx, part->call);
    struct inquiry inquiry;
    out->adapter = NULL;
    if (!cached)
        return;
    if (!is_worth_timing(ctx, part)) {
        cached->countdown = INT32_MAX;
        cached->wants_timing = false;
        return;
    }
    bool is_due = cached->wants_timing || --cached->countdown < 0;
    bool is_moved =
        cached->moved.adaptation && is_same_candidate(&cached->moved_from, &part->choice);
    struct choice moved = cached->moved;
    uint32_t calls = cached->period;
    if (is_due) {
        cached->countdown = LONGEST_COUNTDOWN;
        cached->wants_timing = false;
    }
    if ((!is_due && !is_moved) || inquire(ctx, part->call, NONE, &inquiry))
        return;
    if (!is_due) {
        part_take_choice(ctx, part, &inquiry, &moved);
        return;
    }
    ask_learner(ctx, part, &inquiry.question, out);
    if (!out->adapter)
        return;
    part_take_choice(ctx, part, &inquiry, &out->picked);
    out->sample.calls = calls;
    out->start_ns = ctx->clock();
}

static void remember_answer(xover_context *ctx, const struct call *call,
                            const struct timed_call *timed)
{
    _Atomic double *least_moved = &((struct binding *)call->binding)->least_moved_size;
    if (timed->answer.adaptation && call->extents.size / 2 < *least_moved)
        *least_moved = call->extents.size / 2;
    struct cached_shape *cached = cached_shape_of(ctx, call);
    if (!cached)
        return;
    if (cached->moved.adaptation != timed->answer.adaptation ||
        (cached->moved.adaptation && !is_same_candidate(&cached->moved, &timed->answer)))
        cached->direct = NULL;
    cached->moved = timed->answer;
    cached->moved_from = timed->calibrated;
    uint64_t answer = learner_answer(timed->adapter->learner, timed->sample.key);
    cached->period = answer_period(answer);
    cached->countdown = (int32_t)cached->period - 1;
}

void adapt_end(xover_context *ctx, const struct part *part, const struct timed_call *timed,
               xover_status status)
{
    if (!timed->adapter)
        return;
    uint64_t end_ns = ctx->clock();
    if (status || !is_same_candidate(&part->choice, &timed->picked))
        learner_record_failure(timed->adapter->learner, timed->sample,
                               (double)(end_ns - timed->start_ns));
    else if (timed->sample.kind)
        learner_record(timed->adapter->learner, timed->sample, timed->start_ns, end_ns);
    remember_answer(ctx, part->call, timed);
    /* After a slow call the next few are timed, whatever their shapes. */
    struct thread_cache *cache = thread_cache_if_fresh(ctx);
    if (cache && !timed->picked.adaptation &&
        (double)(end_ns - timed->start_ns) >
            2 * choice_ns(&timed->picked) * fmax(timed->sample.slowdown, 1))
        cache->untimed_ns = MOST_UNTIMED_NS;
}

void adapters_lock(xover_context *ctx)
{
    for (struct adapter *adapter = ctx->adapters; adapter; adapter = adapter->next)
        learner_lock(adapter->learner);
}

void adapters_unlock(xover_context *ctx)
{
    for (struct adapter *adapter = ctx->adapters; adapter; adapter = adapter->next)
        learner_unlock(adapter->learner);
}

void adapters_destroy(xover_context *ctx)
{
    for (struct adapter *adapter = ctx->adapters, *next; adapter; adapter = next) {
        next = adapter->next;
        learner_destroy(adapter->learner);
        free(adapter);
    }
}
