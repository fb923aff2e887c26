/* Reads XOVER_TRACE files for the shapes that took the most time. */
#ifndef XOVER_TUNER_TRACES_H
#define XOVER_TUNER_TRACES_H

#include "src/core/description.h"

#include <jansson.h>

/* `totals` is an object that maps each kernel's name to one that maps its shapes to their time.
 * Adds the file's calls to it, passing over lines that are cut off or damaged. The file may be a
 * pipe, and may start with a byte-order mark.
 * XOVER_ERROR_ARGUMENT if the file cannot be read or holds no call. */
xover_status trace_add_calls(const char *path, json_t *totals);

/* Removes the kernel's costliest legal shape from `totals`, and gives it with its time. */
bool trace_take_costliest(json_t *totals, const struct description *description, uint64_t *shape,
                          double *total_us);

#endif
