/* Devices as users name them: "cpu", "opencl", "cuda:1". */
#ifndef XOVER_CORE_DEVICE_NAME_H
#define XOVER_CORE_DEVICE_NAME_H

#include "src/core/backends.h"
#include "src/core/description.h"

struct device_pattern {
    xover_backend backend;
    int index; /* NONE: any device of the back end */
};

/* In any letter case, and with spaces around it. */
xover_status device_pattern_parse(const char *text, struct device_pattern *out);

static inline bool device_pattern_matches(struct device_pattern pattern, xover_backend backend,
                                          size_t index)
{
    return pattern.backend == backend && (pattern.index == NONE || (size_t)pattern.index == index);
}

#endif
