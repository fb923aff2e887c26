/* Whether a schedule is beyond a device whatever the size of the call. */
#ifndef XOVER_RUNTIME_FIT_H
#define XOVER_RUNTIME_FIT_H

#include "src/core/schedule.h"

struct demand;
struct device_state;
struct prepared_variant;

/* XOVER_ERROR_UNAVAILABLE if the least that one of the variant's launches asks for, at any size, is
 * too much. `variables` are a schedule's. */
xover_status check_least_geometry(const struct device_state *device,
                                  const struct prepared_variant *prepared, const int64_t *variables,
                                  size_t index);

/* Whether that is so of any launch, with this shape's modes. It builds the schedule's program, and
 * is false if that fails. */
bool schedule_never_fits(xover_context *ctx, const xover_kernel *kernel, const uint64_t *shape,
                         const char *device, const struct schedule *schedule);

/* A device_set's make_fit; `user` is the context. */
void schedule_make_fit(const void *user, size_t device_id, const struct demand *demand,
                       const struct schedule_pattern *pattern, struct schedule *schedule);

#endif
