/* Device labels, such as "cuda:1". */
#include "tuner/labels.h"

#include "src/core/device_name.h"

#include <stdio.h>

void label_write(xover_backend backend, size_t index, char label[LABEL_BYTES])
{
    if (backend == XOVER_CPU)
        snprintf(label, LABEL_BYTES, "cpu");
    else
        snprintf(label, LABEL_BYTES, "%s:%zu", backend_name(backend), index);
}

bool label_read(const char *label, xover_backend *backend, size_t *index)
{
    struct device_pattern pattern = {XOVER_CPU, NONE};
    bool is_label = device_pattern_parse(label, &pattern) == XOVER_OK;
    *backend = pattern.backend;
    *index = pattern.index == NONE ? 0 : (size_t)pattern.index;
    return is_label;
}
