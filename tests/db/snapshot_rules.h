/* The promises of db/snapshot.h, as a check that the tests and the fuzzer share. */
#ifndef XOVER_TESTS_DB_SNAPSHOT_RULES_H
#define XOVER_TESTS_DB_SNAPSHOT_RULES_H

#include "db/snapshot.h"

#include <math.h>
#include <string.h>

static inline bool is_amount(double value)
{
    return isfinite(value) && value >= 0;
}

static inline bool device_is_sound(const struct snapshot_device *device)
{
    bool is_sound = device->label && device->name && device->driver && device->pci_id &&
                    is_amount(device->startup_ns);
    for (int i = 0; i < DIRECTION_COUNT * HOST_MEMORY_COUNT; i++) {
        const struct transfer_curve *curve =
            &device->transfers[i / HOST_MEMORY_COUNT][i % HOST_MEMORY_COUNT];
        for (size_t j = 0; j < curve->count; j++)
            is_sound = is_sound && is_amount(curve->points[j].ns) && curve->points[j].ns > 0 &&
                       is_amount(curve->points[j].bytes) &&
                       curve->points[j].bytes > (j ? curve->points[j - 1].bytes : 0);
    }
    return is_sound;
}

static inline bool kernel_is_sound(const struct snapshot_kernel *kernel, size_t device_count)
{
    bool is_sound =
        kernel->name && kernel->profile && kernel->dimension_count <= SNAPSHOT_MAX_DIMENSIONS;
    for (size_t i = 0; i < kernel->contender_count; i++) {
        const struct snapshot_contender *contender = &kernel->contenders[i];
        is_sound = is_sound && contender->device < device_count && contender->schedule &&
                   is_amount(contender->startup_ns);
        for (size_t j = 0; j < contender->point_count; j++)
            is_sound = is_sound && is_amount(contender->points[j].run_ns) &&
                       is_amount(contender->points[j].host_ns) &&
                       is_amount(contender->points[j].noise);
    }
    for (size_t i = 0; i < kernel->choice_count; i++) {
        const struct snapshot_choice *choice = &kernel->choices[i];
        is_sound = is_sound && choice->series && choice->contender < kernel->contender_count &&
                   choice->residency >= SNAPSHOT_HOST && choice->residency < (int)device_count &&
                   is_amount(choice->min_size) && is_amount(choice->max_size - choice->min_size);
    }
    return is_sound;
}

static inline bool snapshot_is_sound(const struct snapshot *snapshot)
{
    bool is_sound = (snapshot->match == MATCH_EXACT || snapshot->problem[0]) &&
                    (!snapshot->device_count || strcmp(snapshot->devices[0].label, "cpu") == 0);
    for (size_t i = 0; i < snapshot->device_count; i++)
        is_sound = is_sound && device_is_sound(&snapshot->devices[i]);
    for (size_t i = 0; i < snapshot->kernel_count; i++)
        is_sound = is_sound && kernel_is_sound(&snapshot->kernels[i], snapshot->device_count);
    for (size_t i = 0; i < snapshot->verdict_count; i++)
        is_sound = is_sound && snapshot->verdicts[i].device < snapshot->device_count &&
                   snapshot->verdicts[i].schedule && snapshot->verdicts[i].library_version;
    for (size_t i = 0; i < snapshot->override_count; i++)
        is_sound = is_sound && is_amount(snapshot->overrides[i].min_size) &&
                   is_amount(snapshot->overrides[i].max_size);
    return is_sound;
}

#endif
