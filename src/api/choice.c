/* The functions of <xover/choice.h>. A call that is not a sample reads a few shared words, and
 * writes only its dice. */
#include "src/runtime/choice_state.h"

#include "src/core/status.h"
#include "src/core/structs.h"
#include "src/runtime/journal.h"

#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define NEVER_INLINE __attribute__((noinline)) static

/* A pick's opaque words. */
enum {
    PICK_CHOICE, /* its address; 0 for a NULL choice */
    PICK_SAMPLE, /* the key, and above it the kind of sample */
    PICK_START   /* the time, and above it the alternatives that have already failed this work */
};
enum {
    TRIED_SHIFT = 64 - MAX_ALTERNATIVES
};
/* The header passes over a pick whose last word is 0, so that of a sample never is. */
static const uint64_t IS_TIMED = UINT64_C(1) << (TRIED_SHIFT - 1);
static const uint64_t TIME_MASK = (UINT64_C(1) << (TRIED_SHIFT - 1)) - 1;

/* Samples are drawn by dice, since a fixed period could fall in step with the program's sizes.
 * A thread finds its own by where its stack lies, because reaching thread-local storage from a
 * shared library costs a third of a pick. Two that share one only slow each other. */
enum {
    DICE_BITS = 10
};
static struct {
    _Alignas(64) _Atomic uint64_t state;
} all_dice[1 << DICE_BITS];

static _Thread_local struct {
    const xover_choice *failed; /* whose next pick is for the same work again; only compared */
    unsigned tried, last_tried; /* a bit for each alternative */
} thread;

xover_status xover_choice_create(xover_context *ctx, const char *name, const char *alternatives,
                                 const xover_choice_options *options, xover_choice **out)
{
    if (!out)
        return fail_null("out");
    *out = NULL;
    if (!ctx || !name || !alternatives)
        return fail_null(!ctx ? "ctx" : !name ? "name" : "alternatives");
    xover_choice_options whole;
    struct definition definition;
    xover_status status = STRUCT_READ(xover_choice_options, options, &whole);
    if (!status)
        status = definition_read(name, alternatives, &whole, &definition);
    return status ? status : choice_find(ctx, &definition, out);
}

/* The caller copies a pick in halves, which would stall if they had been written in pieces. */
ALWAYS_INLINE xover_pick make_pick(const xover_choice *choice, struct sampled_call sample,
                                   uint64_t start)
{
    typedef uint64_t half __attribute__((vector_size(sizeof(xover_pick) / 2)));
    /* The index is written twice, so that it is right in either byte order. */
    half first = {(uint64_t)sample.alternative << 32 | sample.alternative, (uintptr_t)choice};
    half second = {sample.key | (uint64_t)sample.kind << KEY_BITS, start};
    xover_pick pick;
    memcpy(&pick, &first, sizeof first);
    memcpy((char *)&pick + sizeof first, &second, sizeof second);
    return pick;
}

/* False if the call is to be a sample. */
ALWAYS_INLINE bool look_up(const xover_choice *choice, struct sampled_call *sample)
{
    const unsigned stack_bits = 18;
    uint64_t stack = (uintptr_t)__builtin_frame_address(0) >> stack_bits;
    _Atomic uint64_t *state =
        &all_dice[stack * UINT64_C(0x9e3779b97f4a7c15) >> (64 - DICE_BITS)].state;
    uint64_t dice =
        atomic_load_explicit(state, memory_order_relaxed) * UINT64_C(6364136223846793005) + 1;
    atomic_store_explicit(state, dice, memory_order_relaxed);
    uint64_t answer = learner_answer(choice->learner, sample->key);
    sample->alternative = answer_alternative(answer);
    return __builtin_expect((dice >> 40 & (answer_period(answer) - 1)) != 0, 1);
}

/* Whether a look at the learner's answers is all that most calls need. */
ALWAYS_INLINE bool is_plain(const xover_choice *choice, const struct range *range)
{
    return __builtin_expect(choice->learner && !range->is_pinned &&
                                !atomic_load_explicit(&choice->has_failed, memory_order_relaxed),
                            1);
}

/* Narrows a range's rule to what has not yet failed this work. */
static uint64_t rule_after_failure(const struct range *range, unsigned *tried)
{
    unsigned allowed = key_allowed(range->rule) & ~*tried, guess = key_guess(range->rule);
    if (!allowed)
        allowed = range->takers & ~*tried;
    if (!allowed) {
        *tried = thread.last_tried;
        allowed = range->takers & ~*tried ? range->takers & ~*tried : range->takers;
    }
    return key_of_rule(allowed, allowed >> guess & 1 ? guess : (unsigned)__builtin_ctz(allowed));
}

NEVER_INLINE xover_pick pick_slowly(xover_choice *choice, const struct range *range, uint64_t key,
                                    const double *shape, bool was_looked_up)
{
    unsigned tried = 0;
    struct sampled_call sample = {.key = key};
    if (thread.failed == choice) {
        thread.failed = NULL;
        tried = thread.tried;
        key = (key & KEY_NUMBERS) | rule_after_failure(range, &tried);
    } else if (!was_looked_up && choice->learner && !range->is_pinned && look_up(choice, &sample)) {
        return make_pick(choice, sample, 0);
    }
    sample = (struct sampled_call){.key = key, .alternative = key_guess(key)};
    if (!choice->learner)
        sample.alternative = ranges_stored_answer(choice->ranges, key, shape,
                                                  choice->stand_in.definition.dimension_count);
    else if (!range->is_pinned)
        sample = learner_pick(choice->learner, key);
    return make_pick(choice, sample,
                     (uint64_t)tried << TRIED_SHIFT |
                         (sample.kind ? IS_TIMED | (choice->clock() & TIME_MASK) : 0));
}

NEVER_INLINE xover_pick pick_size_slowly(xover_choice *choice, const struct range *range,
                                         uint64_t key, double size, bool was_looked_up)
{
    return pick_slowly(choice, range, key, (const double[MAX_NUMBERS]){size, 1, 1, 1},
                       was_looked_up);
}

xover_pick xover_choose(xover_choice *choice, double size)
{
    if (!choice)
        return make_pick(NULL, (struct sampled_call){0}, 0);
    const struct range *range =
        range_at(atomic_load_explicit(&choice->ranges, memory_order_acquire), size);
    struct sampled_call sample = {.key = key_of_number(size, 0) | range->rule};
    bool looks_up = is_plain(choice, range);
    if (looks_up && look_up(choice, &sample))
        return make_pick(choice, sample, 0);
    return pick_size_slowly(choice, range, sample.key, size, looks_up);
}

xover_pick xover_choose_shape(xover_choice *choice, const double *shape)
{
    if (!choice || !shape)
        return xover_choose(choice, 0);
    double size = 1;
    struct sampled_call sample = {0};
    for (size_t i = 0; i < choice->stand_in.definition.dimension_count; i++) {
        size *= shape[i] > 0 ? shape[i] : 0;
        sample.key |= key_of_number(shape[i], i);
    }
    const struct range *range =
        range_at(atomic_load_explicit(&choice->ranges, memory_order_acquire), size);
    sample.key |= range->rule;
    bool looks_up = is_plain(choice, range);
    if (looks_up && look_up(choice, &sample))
        return make_pick(choice, sample, 0);
    return pick_slowly(choice, range, sample.key, shape, looks_up);
}

/* A pick's parts. `choice` is NULL if it is of no choice, or its index has been spoiled. */
struct ending {
    xover_choice *choice;
    struct sampled_call sample;
    uint64_t start_ns, end_ns;
};

static struct ending read_pick(int index, uint64_t address, uint64_t sample, uint64_t start)
{
    struct ending ending = {.choice = (xover_choice *)(uintptr_t)address,
                            .sample = {.key = sample & KEY_ALL,
                                       .alternative = (unsigned)index,
                                       .kind = (enum sample_kind)(sample >> KEY_BITS)},
                            .start_ns = start & TIME_MASK};
    ending.end_ns = ending.start_ns;
    if (ending.sample.kind)
        ending.end_ns += (ending.choice->clock() - ending.start_ns) & TIME_MASK;
    if ((unsigned)index >= MAX_ALTERNATIVES || !(key_allowed(sample) >> index & 1))
        ending.choice = NULL;
    return ending;
}

NEVER_INLINE void record(int index, uint64_t address, uint64_t sample, uint64_t start)
{
    struct ending done = read_pick(index, address, sample, start);
    if (done.choice &&
        learner_record(done.choice->learner, done.sample, done.start_ns, done.end_ns) &&
        done.choice->journal)
        journal_append(done.choice->journal, done.sample, (double)(done.end_ns - done.start_ns));
}

void(xover_done)(xover_pick pick)
{
    if (__builtin_expect(pick.opaque[PICK_SAMPLE] > KEY_ALL, 0))
        record(pick.index, pick.opaque[PICK_CHOICE], pick.opaque[PICK_SAMPLE],
               pick.opaque[PICK_START]);
}

void xover_failed(xover_pick pick)
{
    struct ending failed = read_pick(pick.index, pick.opaque[PICK_CHOICE], pick.opaque[PICK_SAMPLE],
                                     pick.opaque[PICK_START]);
    if (!failed.choice)
        return;
    const struct definition *definition = &failed.choice->stand_in.definition;
    log_line(LOG_INFO, "%s: %s failed", definition->name, definition->alternatives[pick.index]);
    failed.choice->has_failed = true;
    thread.failed = failed.choice;
    thread.last_tried = 1U << pick.index;
    thread.tried = (unsigned)(pick.opaque[PICK_START] >> TRIED_SHIFT) | thread.last_tried;
    if (failed.choice->learner)
        learner_record_failure(failed.choice->learner, failed.sample,
                               (double)(failed.end_ns - failed.start_ns));
}
