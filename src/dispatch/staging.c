/* Finds how a device's copies are best staged, from the routes that won for whole calls. */
#include "src/dispatch/model.h"
#include "src/dispatch/movement.h"

#include <string.h>

/* Where pageable copies are about as fast as pinned ones, staging wins calls only by overlapping
 * their copies, and a lone copy has nothing to gain. */
static bool has_slow_pageable_copies(const struct snapshot_device *device)
{
    const double bytes = 64 << 20, least_ratio = 1.3;
    return transfer_ns(device, UPLOAD, HOST_PAGEABLE, bytes) >
           least_ratio * transfer_ns(device, UPLOAD, HOST_PINNED, bytes);
}

static struct route staging_of(const char *schedule)
{
    struct schedule_pattern pattern;
    struct route route = {0};
    bool is_staged = strstr(schedule, " staging=") && pattern_parse(schedule, &pattern) == XOVER_OK;
    for (size_t i = 0; is_staged && i < pattern.count; i++)
        route_set(&route, pattern.names[i], pattern.values[i]);
    return (struct route){.staging = route.staging, .block_kb = route.block_kb};
}

struct route model_find_staging(const struct snapshot *snapshot,
                                const struct snapshot_device *device)
{
    struct route widest = {0};
    if (!has_slow_pageable_copies(device))
        return widest;
    for (size_t i = 0; i < snapshot->kernel_count; i++) {
        const struct snapshot_kernel *kernel = &snapshot->kernels[i];
        for (size_t j = 0; j < kernel->contender_count; j++) {
            if (&snapshot->devices[kernel->contenders[j].device] != device)
                continue;
            struct route route = staging_of(kernel->contenders[j].schedule);
            if (route.staging > 1 && route_compare(&route, &widest) > 0)
                widest = route;
        }
    }
    return widest;
}
