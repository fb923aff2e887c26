/* Verifies a candidate before it is timed, keeping the trials for the next one. */
#include "tuner/worker/worker.h"

#include "src/runtime/fit.h"
#include "tuner/inputs.h"
#include "tuner/touches.h"
#include "tuner/trial.h"

#include <string.h>

enum {
    KEPT_TRIAL_BYTES = 192 << 20,
    RANDOM_TRIALS = 4,
    TRIAL_PARTS = 3,
    TRIAL_SEED = 0x78766572
};

/* Edge trials are many, so they are small. One trial for each combination of modes grows until it
 * spans the schedule's tiles; a device's groups are far smaller than a thread's tiles. */
static const double EDGE_SIZE = 2048;
static const double CPU_SPANNING_SIZE = 1 << 22;
static const double DEVICE_SPANNING_SIZE = 1 << 18;

/* What a call is expected to take at most, before anything is known of it. */
static const double SLOW_NS_PER_SIZE = 10;

struct examination {
    struct worker *worker;
    const struct worker_device *device;
    const struct schedule *schedule;
    bool has_foreign_modes; /* the request's modes are not those of any series */
    bool is_divided;        /* the trial is to run in parts, whatever the schedule says */
    size_t passed;
};

static bool is_same_setting(const struct trial_setting *one, const struct trial_setting *other)
{
    return one->seed == other->seed && memcmp(one->shape, other->shape, sizeof one->shape) == 0;
}

static struct trial *find_trial(struct worker *worker, const struct trial_setting *setting)
{
    for (size_t i = 0; i < worker->trial_count; i++)
        if (worker->trials[i]->description == worker->description &&
            is_same_setting(&worker->trials[i]->setting, setting))
            return worker->trials[i];
    if (worker->trial_count == MAX_KEPT_TRIALS || worker->trial_bytes > KEPT_TRIAL_BYTES) {
        while (worker->trial_count > 0)
            trial_destroy(worker->trials[--worker->trial_count]);
        worker->trial_bytes = 0;
    }
    struct trial *trial = NULL;
    worker_step(worker, STEP_REFERENCE, NONE, 0);
    if (trial_create(worker->description, setting, &trial) != XOVER_OK)
        return NULL;
    worker->trials[worker->trial_count++] = trial;
    for (size_t i = 0; i < XOVER_MAX_ARGUMENTS; i++)
        worker->trial_bytes += 3 * trial->arrays[i].bytes;
    return trial;
}

/* Apart from the first call, since compiling gets far longer than a call that may hang. */
static bool builds(const struct examination *examination, const uint64_t *shape)
{
    const struct worker_device *device = examination->device;
    struct pinned_call *call = NULL;
    worker_step(examination->worker, STEP_BUILD, 0, 0);
    xover_status status = pinned_call_create(device->ctx, examination->worker->description->kernel,
                                             shape, device->label, examination->schedule, &call);
    if (status == XOVER_OK)
        pinned_call_destroy(call);
    return status == XOVER_OK || is_blameless(status);
}

/* Other modes may make a series' shape larger than anyone has asked for. */
static bool is_too_large(const struct worker *worker, const uint64_t *shape)
{
    struct extents extents, requested;
    return shape_extents(worker->description, shape, &extents) == XOVER_OK &&
           shape_extents(worker->description, worker->request.shape, &requested) == XOVER_OK &&
           extents.size > requested.size && extents.size > trial_largest_size(worker->description);
}

/* False if the candidate is wrong. */
static bool passes(struct examination *examination, struct trial_setting setting)
{
    struct worker *worker = examination->worker;
    const struct description *description = worker->description;
    if (examination->has_foreign_modes)
        shape_copy_modes(description, worker->request.shape, setting.shape);
    if (!schedule_accepts(description, examination->schedule, setting.shape) ||
        (examination->has_foreign_modes && is_too_large(worker, setting.shape)))
        return true;
    struct trial *trial = find_trial(worker, &setting);
    if (!trial)
        return true;
    bool may_compile = !examination->device->is_cpu && examination->passed == 0;
    if (examination->passed == 0 && !builds(examination, setting.shape))
        return false;
    worker_step(worker, may_compile ? STEP_FIRST_CALL : STEP_CALL, 0,
                trial->extents.size * SLOW_NS_PER_SIZE);
    struct schedule schedule = *examination->schedule;
    if (examination->is_divided && schedule.route.parts < TRIAL_PARTS)
        schedule.route.parts = TRIAL_PARTS;
    trial->setting.from_host = examination->is_divided || !route_is_plain(&schedule.route);
    enum verdict verdict = verify_trial(examination->device->verifier, &schedule, trial);
    examination->passed += verdict == VERDICT_RIGHT && !trial->extents.is_empty;
    return verdict != VERDICT_WRONG;
}

/* Any schedule runs in parts once a call is too large for its device, so some trials do too. */
static bool passes_small_trials(struct examination *examination)
{
    const struct description *description = examination->worker->description;
    struct trial_setting settings[MAX_EDGE_TRIALS];
    bool may_divide = !examination->device->is_cpu &&
                      description->variants[examination->schedule->variant].divides;
    size_t count = trial_edges(description, EDGE_SIZE, TRIAL_SEED, settings);
    for (size_t i = 0; i < count; i++)
        if (!passes(examination, settings[i]))
            return false;
    for (uint64_t i = 0; i < RANDOM_TRIALS; i++) {
        examination->is_divided = may_divide && i >= RANDOM_TRIALS / 2;
        if (trial_random(description, EDGE_SIZE, TRIAL_SEED + i, settings) &&
            !passes(examination, settings[0]))
            return false;
    }
    examination->is_divided = false;
    return true;
}

/* The first series with the shape's modes, or the number of series. */
static size_t series_with_modes(const struct description *description, const uint64_t *shape)
{
    size_t series = 0;
    for (; series < description->series_count; series++) {
        uint64_t other[XOVER_MAX_DIMENSIONS] = {0};
        if (series_shape(description, series, description->series[series].given->min_size, other) &&
            shape_same_modes(description, shape, other))
            break;
    }
    return series;
}

static bool passes_spanning_trials(struct examination *examination)
{
    const struct description *description = examination->worker->description;
    double max_size = examination->device->is_cpu ? CPU_SPANNING_SIZE : DEVICE_SPANNING_SIZE;
    double asked_size = examination->worker->request.asked_size;
    if (asked_size <= trial_largest_size(description))
        asked_size = 0;
    for (size_t series = 0; series < description->series_count; series++) {
        struct trial_setting setting;
        if (trial_spanning(description, examination->schedule, series, max_size, asked_size,
                           TRIAL_SEED, &setting) &&
            series_with_modes(description, setting.shape) >= series &&
            !passes(examination, setting))
            return false;
    }
    return true;
}

static bool never_fits_like(const struct examination *examination, const uint64_t *shape)
{
    const struct worker_device *device = examination->device;
    return schedule_never_fits(device->ctx, examination->worker->description->kernel, shape,
                               device->label, examination->schedule);
}

/* Whether the device refuses the schedule in all the modes that the verdict is for. */
static bool never_fits(const struct examination *examination)
{
    const struct description *description = examination->worker->description;
    const uint64_t *requested = examination->worker->request.shape;
    worker_step(examination->worker, STEP_BUILD, 0, 0);
    for (size_t i = 0; !examination->has_foreign_modes && i < description->series_count; i++) {
        uint64_t shape[XOVER_MAX_DIMENSIONS] = {0};
        if (series_shape(description, i, description->series[i].given->min_size, shape) &&
            !shape_same_modes(description, shape, requested) &&
            !never_fits_like(examination, shape))
            return false;
    }
    return never_fits_like(examination, requested);
}

/* Items that conflict make every variant wrong. Bad inputs are the description's fault. */
static xover_status check_touches(struct worker *worker)
{
    if (worker->traced == worker->description)
        return XOVER_OK;
    worker_step(worker, STEP_REFERENCE, NONE, 0);
    enum touches touches = touches_check(worker->description, TRIAL_SEED);
    if (touches != TOUCHES_SOUND)
        return touches == TOUCHES_CONFLICT ? worker_blame(worker, 0, false)
                                           : XOVER_ERROR_DESCRIPTION;
    worker->traced = worker->description;
    return XOVER_OK;
}

xover_status serve_verify(struct worker *worker)
{
    const struct request *request = &worker->request;
    const struct description *description = worker->description;
    struct worker_device *device = NULL;
    xover_status status = check_touches(worker);
    if (status == XOVER_OK)
        status = worker_device(worker, &request->entries[0], &device);
    if (status != XOVER_OK)
        return status;
    struct examination examination = {.worker = worker,
                                      .device = device,
                                      .schedule = &request->entries[0].schedule,
                                      .has_foreign_modes =
                                          series_with_modes(description, request->shape) ==
                                          description->series_count};
    /* It is not at fault, and it cannot be timed unverified: every launch of it is refused, so each
     * measurement will answer that it cannot run. */
    if (never_fits(&examination))
        return XOVER_OK;
    bool is_right = passes_small_trials(&examination) && passes_spanning_trials(&examination);
    if (is_right && examination.passed == 0) {
        struct trial_setting setting = {.seed = TRIAL_SEED};
        memcpy(setting.shape, request->shape, sizeof setting.shape);
        is_right = passes(&examination, setting);
    }
    if (!is_right)
        return worker_blame(worker, 0, verifier_is_spoiled(device->verifier));
    if (examination.passed > 0)
        return XOVER_OK;
    set_message("cannot run here: %s", xover_last_error());
    return worker_blame(worker, 0, false);
}
