/* Devices as xover numbers them, and as users name them: "cpu", "opencl", "cuda:1". */
#ifndef XOVER_CORE_DEVICE_NAME_H
#define XOVER_CORE_DEVICE_NAME_H

#include "src/core/backends.h"
#include "src/core/description.h"

/* A device's id is its place in a context's list. The CPU, whose memory is the host's, comes first,
 * and a GPU has an id for each driver context that it is used in. A set of devices is a mask. */
enum {
    MAX_DEVICES = 32,
    CPU_ID = 0,
    HOST = 1 << CPU_ID
};

static inline uint32_t device_bit(size_t device_id)
{
    return (uint32_t)1 << device_id;
}

static inline size_t first_device(uint32_t devices)
{
    return (size_t)__builtin_ctz(devices);
}

struct device_pattern {
    xover_backend backend;
    int index; /* NONE: any device of the back end */
};

/* In any letter case, and with spaces around it. */
xover_status device_pattern_parse(const char *text, struct device_pattern *out);

void device_pattern_format(struct device_pattern pattern, char text[LABEL_BYTES]);

static inline bool device_pattern_matches(struct device_pattern pattern, xover_backend backend,
                                          size_t index)
{
    return pattern.backend == backend && (pattern.index == NONE || (size_t)pattern.index == index);
}

#endif
