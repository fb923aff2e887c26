/* Runs a kernel's trace, and keeps for each byte of its outputs who has touched it. */
#include "tuner/touches.h"

#include "src/core/status.h"
#include "tuner/inputs.h"
#include "tuner/trial.h"

#include <math.h>
#include <setjmp.h>
#include <stdlib.h>

enum {
    SMALL_SIZE = 256,
    GROWTH = 16,         /* of the second size over the first */
    MAX_TURNS = 1 << 26, /* of the loops whose ends come from data, at the first size */
    HARMLESS_TURNS = 64, /* for an item, however they grow */
    SEVERAL = INT32_MAX
};

#define ADVICE "give it valid test data, with the clause `range` or `inputs`"

/* Items count from 1 here, so that 0 is none. */
struct visitors {
    uint32_t writer, reader;
};

struct watch {
    xover_tracer tracer;
    struct trial *trial;
    struct visitors *visitors[XOVER_MAX_ARGUMENTS]; /* for each byte of an output's block */
    double turns, max_turns;
    enum touches verdict;
    jmp_buf stop;
};

#define stop(watch, found, ...) \
    (set_message(__VA_ARGS__), (watch)->verdict = (found), longjmp((watch)->stop, 1))

static void visit(struct watch *watch, size_t index, size_t at, xover_access access)
{
    const struct description *description = watch->trial->description;
    const struct trial_array *array = &watch->trial->arrays[index];
    const struct argument *output = &description->arguments[array->output];
    const xover_sharing sharing = description->extended.uses[array->output].sharing;
    struct visitors *visitors = &watch->visitors[index][at];
    const uint32_t item = (uint32_t)watch->tracer.item + 1;
    const bool was_written = visitors->writer && visitors->writer != item;
    const bool was_read = access & XOVER_WRITE && visitors->reader && visitors->reader != item;
    const char *name = output->given->name;
    if ((was_written || was_read) && sharing <= XOVER_SHARING_UNIQUE) {
        const size_t row = (at - array->offset) / array->stride;
        stop(watch, sharing == XOVER_SHARING_UNIQUE ? TOUCHES_BAD_INPUTS : TOUCHES_CONFLICT,
             "item %u %s byte %zu of row %zu of %s, which an earlier item %s; %s", item - 1,
             access & XOVER_WRITE ? "writes" : "reads", at - array->offset - row * array->stride,
             row, name, was_written ? "writes" : "reads",
             sharing == XOVER_SHARING_UNIQUE ? "as that is `unique`, " ADVICE
                                             : "so the items cannot run at once");
    }
    if (access & XOVER_READ && !visitors->writer && (size_t)array->output == index &&
        output->given->access == XOVER_WRITE)
        stop(watch, TOUCHES_CONFLICT, "item %u reads %s before writing it, so it must be inout(%s)",
             item - 1, name, name);
    if (access & XOVER_WRITE)
        visitors->writer = item;
    if (access & XOVER_READ)
        visitors->reader = !visitors->reader || visitors->reader == item ? item : SEVERAL;
}

static void *touch(xover_tracer *tracer, void *address, size_t bytes, xover_access access)
{
    struct watch *watch = (struct watch *)tracer;
    const struct trial *trial = watch->trial;
    if (!access && ++watch->turns > watch->max_turns)
        stop(watch, TOUCHES_BAD_INPUTS,
             "its loops end where an array says, and on random data they grow far faster than the "
             "size; " ADVICE);
    for (size_t i = 0; access && i < trial->description->argument_count; i++) {
        const struct trial_array *array = &trial->arrays[i];
        const struct extent *extent = &trial->extents.of[i];
        const size_t at = (uintptr_t)address - (uintptr_t)array->actual - array->offset;
        if (!array->bytes || at >= array->stride * extent->rows ||
            at % array->stride + bytes > extent->row_bytes)
            continue;
        for (size_t byte = 0; watch->visitors[i] && byte < bytes; byte++)
            visit(watch, i, array->offset + at + byte, access);
        return address;
    }
    if (access)
        stop(watch, TOUCHES_BAD_INPUTS,
             "item %llu %s outside its arrays; if the index comes from data, " ADVICE,
             (unsigned long long)tracer->item, access & XOVER_WRITE ? "writes" : "reads");
    return NULL;
}

static void trace(struct watch *watch)
{
    const struct trial *trial = watch->trial;
    if (!setjmp(watch->stop))
        trial->description->extended.trace(
            &(xover_work){.shape = trial->setting.shape, .arguments = trial->arguments},
            &watch->tracer);
}

/* `turns_each` is the most that an item may make on average, and then what it made. */
static enum touches check_setting(const struct description *description,
                                  const struct trial_setting *setting, double *turns_each)
{
    struct watch watch = {.tracer.touch = touch};
    if (trial_create_inputs(description, setting, &watch.trial) != XOVER_OK)
        return TOUCHES_SOUND;
    const double size = fmax(watch.trial->extents.size, 1);
    bool can_run = !watch.trial->extents.is_empty;
    for (size_t i = 0; i < description->argument_count; i++) {
        const struct trial_array *array = &watch.trial->arrays[i];
        if (array->bytes && array->output != NONE)
            can_run &= (watch.visitors[i] = calloc(array->bytes, sizeof(struct visitors))) != NULL;
    }
    watch.max_turns = isinf(*turns_each) ? MAX_TURNS : *turns_each * size;
    if (can_run)
        trace(&watch);
    *turns_each = can_run ? watch.turns / size : INFINITY;
    for (size_t i = 0; i < description->argument_count; i++)
        free(watch.visitors[i]);
    trial_destroy(watch.trial);
    if (watch.verdict != TOUCHES_SOUND) {
        char shape[SHAPE_TEXT_BYTES];
        shape_format(description, setting->shape, shape);
        set_message("at %s, %s", shape, xover_last_error());
    }
    return watch.verdict;
}

enum touches touches_check(const struct description *description, uint64_t seed)
{
    enum touches verdict = TOUCHES_SOUND;
    for (size_t i = 0; description->extended.trace && i < description->series_count; i++) {
        const xover_series *series = description->series[i].given;
        const double small =
            fmax((double)series->min_size, fmin(SMALL_SIZE, (double)series->max_size / GROWTH));
        const double large = fmin(GROWTH * small, (double)series->max_size);
        /* The last is odd, since a round size can hide a conflict. */
        const double sizes[] = {small, large, fmin(3 * small + 1, large)};
        double turns_each = INFINITY;
        for (size_t j = 0; verdict == TOUCHES_SOUND && j < XOVER_COUNT(sizes); j++) {
            struct trial_setting setting = {.seed = seed + j, .padded = true};
            turns_each = HARMLESS_TURNS + turns_each * GROWTH / 2;
            if (series_shape(description, i, (uint64_t)sizes[j], setting.shape))
                verdict = check_setting(description, &setting, &turns_each);
        }
    }
    return verdict;
}
