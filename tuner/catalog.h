/* Where kernel descriptions come from besides the program itself: modules, and stored JSON. */
#ifndef XOVER_TUNER_CATALOG_H
#define XOVER_TUNER_CATALOG_H

#include <xover/describe.h>

/* The whole description, sources included, as text that the caller frees. The kernel has passed
 * description_create. NULL if memory ran out. */
char *catalog_to_json(const xover_kernel *given);

/* A kernel with the same signature and revision as the one written, good for deciding and
 * explaining. Its functions are placeholders: it must never be run or calibrated.
 * XOVER_ERROR_DESCRIPTION unless the text is a description that description_create accepts. */
xover_status catalog_from_json(const char *json, xover_kernel **out);
void catalog_free(xover_kernel *kernel); /* one from catalog_from_json; accepts NULL */

/* Loads a module for the life of the process, and gives its NULL-terminated list of kernels.
 * XOVER_ERROR_DESCRIPTION, with the cause, for a file that is not a module, one built for a newer
 * xover, or one with a wrong description. A path without a slash is in the current folder. */
xover_status catalog_load_module(const char *path, const xover_kernel *const **kernels);

#endif
