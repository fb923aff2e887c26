/* What the tuner and the command need from a context, beyond the public interface. */
#ifndef XOVER_API_INSPECT_H
#define XOVER_API_INSPECT_H

#include "db/snapshot.h"
#include "src/backend/backend.h"
#include "src/core/schedule.h"

/* ---- Running one exact candidate, by the path that dispatched calls take ---- */

struct pinned_call;

/* Starts the device and builds the schedule's program. XOVER_ERROR_UNAVAILABLE if the candidate
 * cannot take the shape. The context owns nothing of *out, and must outlive it. */
xover_status pinned_call_create(xover_context *ctx, const xover_kernel *kernel,
                                const uint64_t *shape, const char *device,
                                const struct schedule *schedule, struct pinned_call **out);

/* Like a forced xover_call. Host arrays are copied; buffers stay on the device once there. */
xover_status pinned_call_run(struct pinned_call *pinned, const xover_value *arguments);

/* The compiled image, which the caller frees, and the key under which snapshot_load_image will be
 * asked for it. XOVER_ERROR_UNAVAILABLE for a variant without source. */
xover_status pinned_call_image(struct pinned_call *pinned, uint64_t *key, void **image,
                               size_t *bytes);
void pinned_call_destroy(struct pinned_call *pinned);

/* ---- Explaining ---- */

enum {
    MAX_EXPLAINED = 64
};

struct explanation {
    xover_decision winner;     /* with devices started */
    xover_decision first_call; /* with the start-up that the context still owes */
    size_t parts;              /* that the winner runs in */
    double saved_ns;           /* by its route, against the device's best with one copy each way */
    size_t candidate_count;
    xover_decision candidates[MAX_EXPLAINED]; /* the measured ones, fastest first */
};

/* Loads no driver, unless a device that has no results is forced. */
xover_status explain_call(xover_context *ctx, const xover_kernel *kernel, const uint64_t *shape,
                          const char *residency, struct explanation *out);

/* XOVER_OK if the row is for another kernel or can be followed for this one; else says why not. */
xover_status override_check(const struct description *description, const struct snapshot *snapshot,
                            const struct snapshot_override *row);

#endif
