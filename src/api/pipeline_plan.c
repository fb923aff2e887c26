/* States a pipeline's placement problem, and keeps the answer until the problem changes. */
#include "src/api/pipeline.h"

#include "src/core/hash.h"
#include "src/core/status.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

enum {
    WAS_READ = 1,
    WAS_WRITTEN = 2,
    READ_AFTER_WRITE = 4
};

/* A gain of this part of a run is below the noise of the times that predict it. */
static const double NEGLIGIBLE_GAIN = 0.01;

/* An array that is only read is worth moving once the runs so far would have paid for that, so a
 * run bears a share of it. Counting in powers of two lets a placement stand between the steps. */
static double share_of_transfer(xover_buffer *buffer, uint32_t reuse)
{
    buffer->unchanged_runs += buffer->unchanged_runs < UINT32_MAX;
    double runs = ldexp(1, ilogb(buffer->unchanged_runs));
    return 1 / fmax(runs, reuse);
}

static void note_use(struct array_history *history, xover_access access, uint32_t reuse)
{
    if (access & XOVER_WRITE)
        history->events = WAS_WRITTEN;
    else
        history->events |= history->events & WAS_WRITTEN ? READ_AFTER_WRITE : WAS_READ;
    history->reuse = reuse > history->reuse ? reuse : history->reuse;
}

static bool bears_share(const xover_pipeline *pipeline, size_t index)
{
    return (pipeline->problem_arrays[index].location.traits & ARRAY_KEPT) &&
           pipeline->histories[index].events == WAS_READ;
}

static void state_array(xover_pipeline *pipeline, size_t index, struct problem_key *key)
{
    xover_buffer *buffer = pipeline->task.run.uses[index].buffer;
    struct array_history history = pipeline->histories[index];
    struct placement_array *array = &pipeline->problem_arrays[index];
    *array = (struct placement_array){buffer_location(buffer), (double)buffer_bytes(buffer)};
    if (bears_share(pipeline, index)) {
        array->bytes *= share_of_transfer(buffer, history.reuse);
        key->shares = hash_number(key->shares, (uint64_t)array->bytes);
    }
    /* Until the host is seen to read it, what a later stage reads is an intermediate. */
    if ((array->location.traits & ARRAY_KEPT) &&
        (((history.events & READ_AFTER_WRITE) && !buffer->was_written) || history.reuse > 1))
        array->location.home = NONE;
    key->arrays =
        hash_number(hash_number(key->arrays, buffer_bytes(buffer)),
                    (uint64_t)array->location.current << 32 |
                        (uint64_t)(uint16_t)array->location.home << 16 | array->location.traits);
}

static xover_status state_problem(xover_pipeline *pipeline, struct problem_key *key)
{
    struct task *task = &pipeline->task;
    xover_status status = XOVER_OK;
    *key = (struct problem_key){0};
    memset(pipeline->histories, 0, pipeline->array_count * sizeof *pipeline->histories);
    pthread_mutex_lock(&task->ctx->memory_lock);
    for (size_t i = 0; i < task->stage_count && !status; i++) {
        struct placement_stage *stage = &pipeline->problem_stages[i];
        struct stage_needs needs;
        needs.count = 0;
        if (!task->stages[i].extents.is_empty)
            status = task_meet_arrays(task, &task->stages[i], &needs);
        stage->use_count = needs.count;
        for (size_t j = 0; j < needs.count; j++) {
            size_t array = stage->uses[j].array = (size_t)(needs.of[j].use - task->run.uses);
            stage->uses[j].access = needs.of[j].access;
            note_use(&pipeline->histories[array], needs.of[j].access, task->stages[i].reuse);
            key->arrays = hash_number(key->arrays, array << 2 | needs.of[j].access);
        }
    }
    for (size_t i = 0; i < task->run.use_count && !status; i++)
        state_array(pipeline, i, key);
    pthread_mutex_unlock(&task->ctx->memory_lock);
    return status;
}

/* The stage's best candidate on one device, by run time alone. */
static bool choose_on_device(struct question question, size_t device_id, struct choice *out)
{
    question.demand.data = NULL;
    question.devices &= device_bit(device_id);
    return choose(&question, out) && out->source == XOVER_SOURCE_MEASURED;
}

static struct choice *device_choice(xover_pipeline *pipeline, size_t stage, size_t device_id)
{
    return &pipeline->device_choices[device_id * pipeline->task.stage_count + stage];
}

/* Lists where a stage may run. One that is not decided by measurement has just the one place. */
static xover_status price_stage(xover_pipeline *pipeline, size_t index, bool only_ready,
                                struct inquiry *inquiry, struct choice *alone)
{
    const struct stage *stage = &pipeline->task.stages[index];
    struct placement_stage *priced = &pipeline->problem_stages[index];
    *alone = (struct choice){.is_ready = true};
    xover_status status = inquire(pipeline->task.ctx, stage, NONE, inquiry);
    bool has_choice = true;
    inquiry->question.only_ready = only_ready;
    if (!status && !stage->extents.is_empty && only_ready)
        has_choice = choose(&inquiry->question, alone);
    else if (!status && !stage->extents.is_empty)
        status = answer(pipeline->task.ctx, stage, NONE, inquiry, alone);
    priced->devices = has_choice ? device_bit(alone->device_id) : 0;
    priced->run_ns[alone->device_id] = alone->run_ns;
    *device_choice(pipeline, index, alone->device_id) = *alone;
    if (status || !has_choice || alone->source != XOVER_SOURCE_MEASURED)
        return status;
    for (uint32_t rest = inquiry->question.device_set->allowed; rest; rest &= rest - 1) {
        size_t device_id = first_device(rest);
        struct choice best;
        if (!choose_on_device(inquiry->question, device_id, &best))
            continue;
        priced->devices |= device_bit(device_id);
        *device_choice(pipeline, index, device_id) = best;
        /* A difference within the noise goes to the CPU. */
        priced->run_ns[device_id] = best.run_ns + (device_id == CPU_ID ? 0 : best.noise_ns);
    }
    return XOVER_OK;
}

static xover_status make_plan(xover_pipeline *pipeline, bool only_ready,
                              struct plan_of_stages *plan)
{
    const struct task *task = &pipeline->task;
    struct inquiry inquiry;
    xover_status status = XOVER_OK;
    for (size_t i = 0; i < task->stage_count && !status; i++)
        status = price_stage(pipeline, i, only_ready, &inquiry, &plan->choices[i]);
    if (status)
        return status;
    uint8_t devices[MAX_PIPELINE_STAGES];
    struct placement_problem problem = {inquiry.cache->device_set.devices, pipeline->problem_stages,
                                        task->stage_count, pipeline->problem_arrays,
                                        task->run.use_count};
    plan->total_ns = placement_solve(&problem, devices);
    for (size_t i = 0; i < task->stage_count && isfinite(plan->total_ns); i++)
        plan->choices[i] = *device_choice(pipeline, i, devices[i]);
    return XOVER_OK;
}

/* What a plan owes; 0 if some of it must be started whatever the saving; negative if nothing. */
static double owed_ns(const xover_pipeline *pipeline, const struct plan_of_stages *plan)
{
    double most_ns[MAX_DEVICES] = {0}, sum_ns = -1;
    for (size_t i = 0; i < pipeline->task.stage_count; i++) {
        const struct choice *choice = &plan->choices[i];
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

/* Whether the plan just made could be bettered once moving its unchanged inputs costs less. Not if
 * they are everywhere already, or if it is as fast as its stages would be without any transfer. */
static bool could_shares_matter(const xover_pipeline *pipeline, const struct plan_of_stages *plan)
{
    uint32_t devices = 0;
    double least_ns = 0;
    for (size_t i = 0; i < pipeline->task.stage_count; i++) {
        const struct placement_stage *stage = &pipeline->problem_stages[i];
        double fastest_ns = INFINITY;
        for (uint32_t rest = stage->devices; rest; rest &= rest - 1)
            fastest_ns = fmin(fastest_ns, stage->run_ns[first_device(rest)]);
        least_ns += fastest_ns;
        devices |= stage->devices;
    }
    if (plan->total_ns <= least_ns * (1 + NEGLIGIBLE_GAIN))
        return false;
    for (size_t i = 0; i < pipeline->task.run.use_count; i++)
        if (bears_share(pipeline, i) && (devices & ~pipeline->problem_arrays[i].location.current))
            return true;
    return false;
}

static xover_status update_plans(xover_pipeline *pipeline, struct problem_key key)
{
    uint64_t epoch = pipeline->task.ctx->epoch;
    if (pipeline->epoch == epoch && pipeline->key.arrays == key.arrays &&
        (pipeline->key.shares == key.shares || !pipeline->shares_matter))
        return XOVER_OK;
    xover_status status = make_plan(pipeline, false, &pipeline->wanted);
    pipeline->shares_matter = !status && could_shares_matter(pipeline, &pipeline->wanted);
    pipeline->ready.total_ns = INFINITY;
    if (!status && owed_ns(pipeline, &pipeline->wanted) >= 0) {
        status = make_plan(pipeline, true, &pipeline->ready);
        pipeline->shares_matter |= !status && could_shares_matter(pipeline, &pipeline->ready);
    }
    pipeline->epoch = status ? 0 : epoch;
    pipeline->key = key;
    return status;
}

/* Starts the first stage that owes start-up and may have it now. */
static bool start_next(xover_pipeline *pipeline, bool is_due)
{
    struct task *task = &pipeline->task;
    for (size_t i = 0; i < task->stage_count; i++) {
        const struct choice *choice = &pipeline->wanted.choices[i];
        if (!choice->is_ready && (is_due || choice->source != XOVER_SOURCE_MEASURED) &&
            stage_start(task->ctx, &task->stages[i], choice) == START_DONE)
            return true;
    }
    return false;
}

static xover_status follow_plan(struct task *task, const struct plan_of_stages *plan)
{
    xover_status status = XOVER_OK;
    for (size_t i = 0; i < task->stage_count && !status; i++) {
        struct stage *stage = &task->stages[i];
        struct inquiry inquiry;
        if (stage->extents.is_empty)
            continue;
        if (!isfinite(plan->total_ns)) {
            status = stage_decide(task->ctx, stage);
            continue;
        }
        status = inquire(task->ctx, stage, NONE, &inquiry);
        if (!status)
            stage_take_choice(task->ctx, stage, &inquiry, &plan->choices[i]);
    }
    return status;
}

xover_status pipeline_decide(struct task *task)
{
    xover_pipeline *pipeline = (xover_pipeline *)((char *)task - offsetof(xover_pipeline, task));
    struct problem_key key;
    if (!task->stage_count)
        return XOVER_OK;
    xover_status status = state_problem(pipeline, &key);
    for (bool is_first = true, is_due = false; !status; is_first = false) {
        status = update_plans(pipeline, key);
        if (status)
            break;
        double startup_ns = owed_ns(pipeline, &pipeline->wanted);
        if (startup_ns < 0) {
            pipeline->forgone_ns = 0;
            return follow_plan(task, &pipeline->wanted);
        }
        if (is_first && isfinite(pipeline->ready.total_ns))
            pipeline->forgone_ns += fmax(pipeline->ready.total_ns - pipeline->wanted.total_ns, 0);
        is_due |= startup_ns > 0 &&
                  (pipeline->forgone_ns >= startup_ns || !isfinite(pipeline->ready.total_ns));
        if (!start_next(pipeline, is_due || startup_ns == 0))
            return follow_plan(task, &pipeline->ready);
    }
    return status;
}
