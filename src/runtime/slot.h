/* The life of a context's devices: expected, listed, started, perhaps lost, and closed. */
#ifndef XOVER_RUNTIME_SLOT_H
#define XOVER_RUNTIME_SLOT_H

#include "src/runtime/context.h"

/* The slot of a label (number 0 if it has none), made if need be; loads nothing. NULL if its back
 * end is listed without it, or there is no room. Needs the context's lock. */
struct slot *slot_expect(xover_context *ctx, struct device_pattern device);

/* Loads a back end's driver, once, and learns which devices there really are. */
void slots_list(xover_context *ctx, xover_backend backend);
bool slots_are_listed(xover_context *ctx, xover_backend backend);

/* The started slot that a user names: for a back end, its first usable device. */
xover_status slot_named(xover_context *ctx, const char *name, struct slot **out);

/* The started slot for the application's own memory. */
xover_status slot_adopt(xover_context *ctx, xover_backend backend, struct foreign place,
                        struct slot **out);

xover_status slot_start(struct slot *slot);

/* XOVER_ERROR_UNAVAILABLE, and why, if the driver must not be called: lost, absent, or forked. */
xover_status slot_check(struct slot *slot);

/* Whether a back end's driver was loaded by a parent process. */
bool is_barred_by_fork(const xover_context *ctx, xover_backend backend);

/* Says why no device answers to a name, and which there are. */
xover_status slots_explain_absence(xover_context *ctx, struct device_pattern device);

/* After a driver's failure: a device that is lost is never tried again. Keeps the last error. */
void slot_note_failure(struct slot *slot);

/* Its runners and memory must be gone. */
void slot_destroy(struct slot *slot);

#endif
