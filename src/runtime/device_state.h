/* The life of a context's devices: expected, listed, started, perhaps lost, and closed. */
#ifndef XOVER_RUNTIME_DEVICE_STATE_H
#define XOVER_RUNTIME_DEVICE_STATE_H

#include "src/runtime/context.h"

/* The device of a label (number 0 if it has none), made if need be; loads nothing. NULL if its back
 * end is listed without it, or there is no room. Needs the context's lock. */
struct device_state *device_expect(xover_context *ctx, struct device_pattern pattern);

/* Loads a back end's driver, once, and learns which devices there really are. */
void devices_list(xover_context *ctx, xover_backend backend);
bool devices_are_listed(xover_context *ctx, xover_backend backend);

/* The started device that a user names: for a back end, its first usable device. */
xover_status device_named(xover_context *ctx, const char *name, struct device_state **out);

/* The started device for the application's own memory. */
xover_status device_adopt(xover_context *ctx, xover_backend backend, struct foreign place,
                          struct device_state **out);

xover_status device_start(struct device_state *device);

/* XOVER_ERROR_UNAVAILABLE, and why, if the driver must not be called: lost, absent, or forked. */
xover_status device_check(struct device_state *device);

/* Whether a back end's driver was loaded by a parent process. */
bool is_barred_by_fork(const xover_context *ctx, xover_backend backend);

/* Says why no device answers to a name, and which there are. */
xover_status devices_explain_absence(xover_context *ctx, struct device_pattern pattern);

/* After a driver's failure: a device that is lost is never tried again. Keeps the last error. */
void device_note_failure(struct device_state *device);

/* Its prepared variants and memory must be gone. */
void device_destroy(struct device_state *device);

#endif
