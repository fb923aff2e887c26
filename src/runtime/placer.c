/* States a pipeline's placement problem, and keeps the answer until the problem changes. */
#include "src/runtime/placer.h"

#include "src/core/hash.h"
#include "src/core/status.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    WAS_READ = 1,
    WAS_WRITTEN = 2,
    READ_AFTER_WRITE = 4
};

/* A gain of this part of a run is below the noise of the times that predict it. */
static const double NEGLIGIBLE_GAIN = 0.01;

void *grow_array(void *array, size_t bytes, bool *has_memory)
{
    void *grown = realloc(array, bytes);
    *has_memory &= grown != NULL;
    return grown ? grown : array;
}

bool placer_grow(struct placer *placer, size_t stage_count, size_t array_count)
{
    bool has_memory = true;
    GROW(placer->problem_stages, stage_count, &has_memory);
    GROW(placer->problem_arrays, array_count, &has_memory);
    GROW(placer->histories, array_count, &has_memory);
    GROW(placer->device_choices, MAX_DEVICES * stage_count, &has_memory);
    GROW(placer->wanted.choices, stage_count, &has_memory);
    GROW(placer->ready.choices, stage_count, &has_memory);
    placer->epoch = 0;
    return has_memory;
}

void placer_free(struct placer *placer)
{
    free(placer->problem_stages);
    free(placer->problem_arrays);
    free(placer->histories);
    free(placer->device_choices);
    free(placer->wanted.choices);
    free(placer->ready.choices);
}

/* An array that is only read is worth moving once the runs so far would have paid for that, so a
 * run bears a share of it. Counting in powers of two lets a placement stand between the steps. */
static double share_of_transfer(struct storage_history *history, uint32_t reuse)
{
    uint32_t runs = history->unchanged_runs;
    history->unchanged_runs = runs += runs < UINT32_MAX;
    return 1 / fmax(ldexp(1, ilogb(runs)), reuse);
}

static void note_use(struct array_history *history, xover_access access, uint32_t reuse)
{
    if (access & XOVER_WRITE)
        history->events = WAS_WRITTEN;
    else
        history->events |= history->events & WAS_WRITTEN ? READ_AFTER_WRITE : WAS_READ;
    history->reuse = reuse > history->reuse ? reuse : history->reuse;
}

static bool bears_share(const struct placer *placer, size_t index)
{
    return (placer->problem_arrays[index].location.traits & ARRAY_KEPT) &&
           placer->histories[index].events == WAS_READ;
}

static void state_array(struct placer *placer, size_t index, struct problem_key *key)
{
    const struct use *use = &placer->run->uses[index];
    struct array_history history = placer->histories[index];
    struct placement_array *array = &placer->problem_arrays[index];
    *array = (struct placement_array){storage_location(use->storage, use->window),
                                      (double)window_bytes(use->window)};
    if (bears_share(placer, index)) {
        array->bytes *= share_of_transfer(&use->storage->history, history.reuse);
        key->shares = hash_number(key->shares, (uint64_t)array->bytes);
    }
    /* Until the host is seen to read it, what a later stage reads is an intermediate. */
    if ((array->location.traits & ARRAY_KEPT) &&
        (((history.events & READ_AFTER_WRITE) && !use->storage->history.was_written) ||
         history.reuse > 1))
        array->location.home = NONE;
    key->arrays =
        hash_number(hash_number(key->arrays, window_bytes(use->window)),
                    (uint64_t)array->location.current << 32 |
                        (uint64_t)(uint16_t)array->location.home << 16 | array->location.traits);
}

static struct problem_key state_problem(struct placer *placer)
{
    const struct run *run = placer->run;
    struct problem_key key = {0};
    memset(placer->histories, 0, run->use_count * sizeof *placer->histories);
    for (size_t i = 0; i < placer->plan->part_count; i++) {
        const struct part *part = &placer->plan->parts[i];
        struct placement_stage *stage = &placer->problem_stages[i];
        struct need needs[XOVER_MAX_ARGUMENTS];
        stage->use_count = part_list_needs(part, needs);
        key.arrays = hash_number(key.arrays, part->call->barred_devices);
        for (size_t j = 0; j < stage->use_count; j++) {
            size_t array = stage->uses[j].array = (size_t)(needs[j].use - run->uses);
            stage->uses[j].access = needs[j].access;
            note_use(&placer->histories[array], needs[j].access, part->call->reuse);
            key.arrays = hash_number(key.arrays, array << 2 | needs[j].access);
        }
    }
    for (size_t i = 0; i < run->use_count; i++)
        state_array(placer, i, &key);
    return key;
}

/* The stage's best candidate on one device, by run time alone. */
static bool choose_on_device(struct question question, size_t device_id, struct choice *out)
{
    question.demand.data = NULL;
    question.devices &= device_bit(device_id);
    return choose(&question, out) && out->source == XOVER_SOURCE_MEASURED;
}

static struct choice *device_choice(struct placer *placer, size_t stage, size_t device_id)
{
    return &placer->device_choices[device_id * placer->plan->part_count + stage];
}

/* Lists where a stage may run. One that is not decided by measurement has just the one place. */
static xover_status price_stage(struct placer *placer, size_t index, bool only_ready,
                                struct inquiry *inquiry, struct choice *alone)
{
    const struct call *call = placer->plan->parts[index].call;
    struct placement_stage *priced = &placer->problem_stages[index];
    *alone = (struct choice){.is_ready = true};
    xover_status status = inquire(placer->ctx, call, NONE, inquiry);
    bool has_choice = true;
    inquiry->question.only_ready = only_ready;
    if (!status && !call->extents.is_empty && only_ready)
        has_choice = choose(&inquiry->question, alone);
    else if (!status && !call->extents.is_empty)
        status = answer(placer->ctx, call, NONE, placer->plan->may_start, inquiry, alone);
    priced->devices = has_choice ? device_bit(alone->device_id) : 0;
    priced->run_ns[alone->device_id] = alone->run_ns;
    *device_choice(placer, index, alone->device_id) = *alone;
    if (status || !has_choice || alone->source != XOVER_SOURCE_MEASURED)
        return status;
    for (uint32_t rest = inquiry->question.device_set->allowed; rest; rest &= rest - 1) {
        size_t device_id = first_device(rest);
        struct choice best;
        if (!choose_on_device(inquiry->question, device_id, &best))
            continue;
        priced->devices |= device_bit(device_id);
        *device_choice(placer, index, device_id) = best;
        /* A difference within the noise goes to the CPU. */
        priced->run_ns[device_id] = best.run_ns + (device_id == CPU_ID ? 0 : best.noise_ns);
    }
    return XOVER_OK;
}

static xover_status place(struct placer *placer, bool only_ready, struct placement *placement)
{
    size_t stage_count = placer->plan->part_count;
    struct inquiry inquiry;
    xover_status status = price_stage(placer, 0, only_ready, &inquiry, placement->choices);
    for (size_t i = 1; i < stage_count && !status; i++)
        status = price_stage(placer, i, only_ready, &inquiry, &placement->choices[i]);
    if (status)
        return status;
    uint8_t devices[MAX_PIPELINE_STAGES];
    struct placement_problem problem = {inquiry.cache->device_set.devices, placer->problem_stages,
                                        stage_count, placer->problem_arrays,
                                        placer->run->use_count};
    placement->total_ns = placement_solve(&problem, devices);
    for (size_t i = 0; i < stage_count && isfinite(placement->total_ns); i++)
        placement->choices[i] = *device_choice(placer, i, devices[i]);
    return XOVER_OK;
}

/* What a placement owes; 0 if some of it must be started whatever the saving; negative if nothing.
 */
static double owed_ns(const struct placer *placer, const struct placement *placement)
{
    double most_ns[MAX_DEVICES] = {0}, sum_ns = -1;
    for (size_t i = 0; i < placer->plan->part_count; i++) {
        const struct choice *choice = &placement->choices[i];
        if (choice->is_ready)
            continue;
        if (choice->source != XOVER_SOURCE_MEASURED)
            return 0;
        /* Each stage's figure includes starting its device, which is paid once. */
        sum_ns = fmax(sum_ns, 0) + fmax(choice->startup_ns - most_ns[choice->device_id], 0);
        most_ns[choice->device_id] = fmax(most_ns[choice->device_id], choice->startup_ns);
    }
    return sum_ns;
}

/* Whether the placement just made could be bettered once moving its unchanged inputs costs less.
 * Not if they are everywhere already, or if it is as fast as its stages would be without any
 * transfer. */
static bool could_shares_matter(const struct placer *placer, const struct placement *placement)
{
    uint32_t devices = 0;
    double least_ns = 0;
    for (size_t i = 0; i < placer->plan->part_count; i++) {
        const struct placement_stage *stage = &placer->problem_stages[i];
        double fastest_ns = INFINITY;
        for (uint32_t rest = stage->devices; rest; rest &= rest - 1)
            fastest_ns = fmin(fastest_ns, stage->run_ns[first_device(rest)]);
        least_ns += fastest_ns;
        devices |= stage->devices;
    }
    if (placement->total_ns <= least_ns * (1 + NEGLIGIBLE_GAIN))
        return false;
    for (size_t i = 0; i < placer->run->use_count; i++)
        if (bears_share(placer, i) && (devices & ~placer->problem_arrays[i].location.current))
            return true;
    return false;
}

static xover_status update_placements(struct placer *placer, struct problem_key key)
{
    uint64_t epoch = placer->ctx->devices.epoch;
    if (placer->epoch == epoch && placer->key.arrays == key.arrays &&
        (placer->key.shares == key.shares || !placer->shares_matter))
        return XOVER_OK;
    xover_status status = place(placer, false, &placer->wanted);
    placer->shares_matter = !status && could_shares_matter(placer, &placer->wanted);
    placer->ready.total_ns = INFINITY;
    if (!status && owed_ns(placer, &placer->wanted) >= 0) {
        status = place(placer, true, &placer->ready);
        placer->shares_matter |= !status && could_shares_matter(placer, &placer->ready);
    }
    placer->epoch = status ? 0 : epoch;
    placer->key = key;
    return status;
}

/* Starts the first stage that owes start-up and may have it now. */
static enum start_outcome start_next(struct placer *placer, bool is_due)
{
    enum start_outcome outcome = START_DEFERRED;
    for (size_t i = 0; i < placer->plan->part_count && outcome == START_DEFERRED; i++) {
        const struct choice *choice = &placer->wanted.choices[i];
        if (!choice->is_ready && (is_due || choice->source != XOVER_SOURCE_MEASURED))
            outcome = plan_start(placer->ctx, placer->plan, placer->plan->parts[i].call, *choice);
    }
    return outcome;
}

static xover_status follow(struct placer *placer, const struct placement *placement)
{
    xover_status status = XOVER_OK;
    for (size_t i = 0; i < placer->plan->part_count && !status; i++) {
        struct part *part = &placer->plan->parts[i];
        struct inquiry inquiry;
        if (part->call->extents.is_empty)
            continue;
        if (!isfinite(placement->total_ns)) {
            status = plan_part(placer->ctx, placer->plan, part);
            continue;
        }
        status = inquire(placer->ctx, part->call, NONE, &inquiry);
        if (!status)
            part_take_choice(placer->ctx, part, &inquiry, &placement->choices[i]);
    }
    return status;
}

xover_status plan_stages(xover_context *ctx, struct placer *placer, struct plan *plan,
                         const struct run *run)
{
    if (!plan->part_count)
        return XOVER_OK;
    placer->ctx = ctx;
    placer->plan = plan;
    placer->run = run;
    struct problem_key key = state_problem(placer);
    for (bool is_first = true, is_due = false;; is_first = false) {
        xover_status status = update_placements(placer, key);
        if (status)
            return status;
        double startup_ns = owed_ns(placer, &placer->wanted);
        if (startup_ns < 0) {
            placer->forgone_ns = 0;
            return follow(placer, &placer->wanted);
        }
        if (is_first && isfinite(placer->ready.total_ns))
            placer->forgone_ns += fmax(placer->ready.total_ns - placer->wanted.total_ns, 0);
        is_due |= startup_ns > 0 &&
                  (placer->forgone_ns >= startup_ns || !isfinite(placer->ready.total_ns));
        enum start_outcome outcome = start_next(placer, is_due || startup_ns == 0);
        if (outcome != START_DONE)
            return outcome == START_REFUSED ? XOVER_ERROR_CANCELLED
                                            : follow(placer, &placer->ready);
    }
}
