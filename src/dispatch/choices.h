/* The cost model's answers along each series: what calibration stores as choices and crossovers. */
#ifndef XOVER_DISPATCH_CHOICES_H
#define XOVER_DISPATCH_CHOICES_H

#include "db/snapshot.h"
#include "src/core/description.h"

struct computed_choice {
    struct snapshot_choice choice;
    double low_size, high_size; /* between which the crossover at min_size lies, given the noise */
};

/* For started devices and all cores; each series and residency is covered from size 0 without
 * end. The kernel's own choices are not read. The caller frees *out. */
xover_status choices_compute(const struct description *description,
                             const struct snapshot_device *devices, size_t device_count,
                             const struct snapshot_kernel *kernel, struct computed_choice **out,
                             size_t *count);

#endif
