/* The arrays on which candidates are timed. */
#include "tuner/worker/workload.h"

#include "src/core/status.h"
#include "src/os/os.h"
#include "tuner/inputs.h"
#include "tuner/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    PAGE_BYTES = 4096,
    LINE_BYTES = 64,
    /* Inputs repeat after this many elements: a prime, and more than a branch predictor learns. */
    PERIOD_ELEMENTS = 65521,
    INPUT_SEED = 0x696e7075,
    DRIFT_TRIAL_SIZE = 256,
    MOST_STEADY_CALLS = 4096,
    /* A large array holds more extreme values than the small one on which drift is watched. */
    DRIFT_MARGIN = 4,
    /* Flushing line by line is exact and quick up to here; beyond, a sweep is quicker. */
    MOST_FLUSHED_BYTES = 2 << 20
};

/* Well inside a float's normal range, so that products of two values are inside it too. */
static const double LEAST_STEADY = 1e-15, MOST_STEADY = 1e15;

static size_t array_bytes(const struct extents *extents, size_t argument)
{
    return extents->of[argument].row_bytes * extents->of[argument].rows;
}

bool workload_feeds_back(const struct workload *workload, size_t argument)
{
    const struct description *description = workload->description;
    unsigned access = 0;
    for (size_t i = 0; i < description->argument_count; i++)
        if (argument_owner(description, workload->shape, i) == argument)
            access |= description->arguments[i].given->access;
    return access == XOVER_READ_WRITE;
}

static bool can_drift(const struct workload *workload, size_t argument)
{
    return type_is_float(workload->description->arguments[argument].given->type) &&
           workload_feeds_back(workload, argument);
}

static size_t count_zeros_and_extremes(const struct workload *workload, const struct trial *trial)
{
    size_t count = 0;
    for (size_t i = 0; i < workload->description->argument_count; i++) {
        const struct argument *argument = &workload->description->arguments[i];
        size_t bytes = can_drift(workload, i) ? array_bytes(&trial->extents, i) : 0;
        for (size_t at = 0; at < bytes; at += argument->element_bytes) {
            long double magnitude =
                fabsl(element_read(argument->given->type, (char *)trial->arguments[i].data + at));
            count += !(magnitude >= LEAST_STEADY && magnitude <= MOST_STEADY);
        }
    }
    return count;
}

/* Feeds the reference its own output at a small shape, and watches. */
static size_t count_steady_calls(const struct workload *workload)
{
    const struct description *description = workload->description;
    bool drifts = false;
    for (size_t i = 0; i < description->argument_count; i++)
        drifts = drifts || can_drift(workload, i);
    if (!drifts)
        return SIZE_MAX;
    struct trial_setting setting = {.seed = INPUT_SEED};
    struct trial *trial = NULL;
    series_shape(description, 0, DRIFT_TRIAL_SIZE, setting.shape);
    shape_copy_modes(description, workload->shape, setting.shape);
    if (trial_create(description, &setting, &trial) != XOVER_OK)
        return 1;
    size_t at_first = count_zeros_and_extremes(workload, trial);
    size_t calls = 1;
    while (!trial->extents.is_empty && calls < MOST_STEADY_CALLS * DRIFT_MARGIN &&
           count_zeros_and_extremes(workload, trial) <= at_first) {
        for (size_t i = 0; i < calls; i++)
            description->kernel->reference(
                &(xover_work){.shape = setting.shape, .arguments = trial->arguments});
        calls *= 2;
    }
    trial_destroy(trial);
    return calls < DRIFT_MARGIN ? 1 : calls / DRIFT_MARGIN;
}

static void fill_array(const struct argument *argument, unsigned char *data, size_t bytes,
                       uint64_t *state)
{
    size_t period_bytes = PERIOD_ELEMENTS * argument->element_bytes;
    size_t first_bytes = bytes < period_bytes ? bytes : period_bytes;
    inputs_fill(argument->given, data, first_bytes / argument->element_bytes, state);
    for (size_t at = first_bytes; at < bytes; at += period_bytes)
        memcpy(data + at, data, bytes - at < period_bytes ? bytes - at : period_bytes);
}

void workload_refill(struct workload *workload)
{
    const struct description *description = workload->description;
    for (size_t i = 0; i < description->argument_count; i++) {
        const struct argument *argument = &description->arguments[i];
        uint64_t state = INPUT_SEED + i; /* so that scalars are the same at every shape */
        if (!argument->given->access)
            workload->arguments[i] = inputs_scalar(argument->given, &state);
        else if (argument->given->access & XOVER_READ)
            fill_array(argument, workload->arguments[i].data, array_bytes(&workload->extents, i),
                       &state);
    }
    if (description->kernel->generate)
        description->kernel->generate(workload->shape, workload->arguments, INPUT_SEED);
    workload->calls = 0;
}

/* Every page is touched here, so that no candidate pays for a page fault. */
static bool grow_arena(struct workload *workload, size_t bytes)
{
    if (bytes <= workload->arena_bytes)
        return true;
    unsigned char *arena = realloc(workload->arena, bytes);
    if (!arena)
        return false;
    for (size_t at = workload->arena_bytes; at < bytes; at += PAGE_BYTES)
        arena[at] = 0;
    workload->arena = arena;
    workload->arena_bytes = bytes;
    return true;
}

static unsigned char *first_page(const struct workload *workload)
{
    return workload->arena + -(uintptr_t)workload->arena % PAGE_BYTES;
}

void workload_copy(const struct workload *workload, void *memory, xover_value *arguments)
{
    memcpy(memory, first_page(workload), workload->bytes);
    for (size_t i = 0; i < workload->description->argument_count; i++) {
        arguments[i] = workload->arguments[i];
        if (workload->description->arguments[i].given->access)
            arguments[i].data =
                (char *)memory + ((unsigned char *)arguments[i].data - first_page(workload));
    }
}

/* Each array starts one line into a page, much as malloc's large blocks do. */
static bool place_arrays(struct workload *workload)
{
    const struct description *description = workload->description;
    size_t offsets[XOVER_MAX_ARGUMENTS] = {0};
    size_t end = 0;
    workload->output_bytes = 0;
    for (size_t i = 0; i < description->argument_count; i++) {
        xover_access access = description->arguments[i].given->access;
        size_t bytes = array_bytes(&workload->extents, i);
        workload->output_bytes += access & XOVER_WRITE ? bytes : 0;
        if (!access || argument_owner(description, workload->shape, i) != i)
            continue;
        offsets[i] = end + LINE_BYTES;
        end = (offsets[i] + bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    }
    workload->bytes = end;
    if (!grow_arena(workload, end + PAGE_BYTES))
        return false;
    unsigned char *start = first_page(workload);
    for (size_t i = 0; i < description->argument_count; i++) {
        const xover_argument *given = description->arguments[i].given;
        size_t owner = argument_owner(description, workload->shape, i);
        workload->arguments[i] = xover_rows(
            start + offsets[owner], given->rows ? workload->extents.of[owner].row_bytes : 0);
    }
    return true;
}

xover_status workload_prepare(struct workload *workload, const struct description *description,
                              const uint64_t *shape)
{
    bool has_same_modes = workload->description == description &&
                          shape_same_modes(description, workload->shape, shape);
    if (has_same_modes && memcmp(workload->shape, shape, sizeof workload->shape) == 0)
        return XOVER_OK;
    workload->description = description;
    memcpy(workload->shape, shape, sizeof workload->shape);
    xover_status status = shape_extents(description, shape, &workload->extents);
    if (status == XOVER_OK && !place_arrays(workload))
        status = fail_memory();
    if (status != XOVER_OK) {
        workload->description = NULL;
        return status;
    }
    if (!has_same_modes)
        workload->steady_calls = count_steady_calls(workload);
    workload_refill(workload);
    return XOVER_OK;
}

static void read_lines(const unsigned char *data, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += LINE_BYTES)
        (void)((const volatile unsigned char *)data)[at];
}

double workload_read_outputs_ns(const struct workload *workload)
{
    uint64_t start_ns = os_now_ns();
    for (size_t i = 0; i < workload->description->argument_count; i++)
        if (workload->description->arguments[i].given->access & XOVER_WRITE)
            read_lines(workload->arguments[i].data, array_bytes(&workload->extents, i));
    return (double)(os_now_ns() - start_ns);
}

void workload_evict(struct workload *workload)
{
#ifdef __SSE2__
    if (workload->bytes <= MOST_FLUSHED_BYTES) {
        for (size_t at = 0; at < workload->bytes + PAGE_BYTES; at += LINE_BYTES)
            _mm_clflush(workload->arena + at);
        _mm_mfence();
        return;
    }
#endif
    size_t sweep_bytes = 2 * os_last_cache_bytes();
    if (!workload->sweep)
        workload->sweep = calloc(1, sweep_bytes);
    for (size_t at = 0; workload->sweep && at < sweep_bytes; at += LINE_BYTES)
        ((volatile unsigned char *)workload->sweep)[at]++;
}
