/* Names that people type: finding the one meant, or saying which is nearest. */
#ifndef XOVER_TOOLS_COMMAND_NAMES_H
#define XOVER_TOOLS_COMMAND_NAMES_H

#include <xover/xover.h>

/* The index of `typed`, whatever spaces are around it: exactly, else in any letter case; or -1. */
int names_find(const char *typed, const char *const *valid, size_t count);

/* NULL if none is near enough to be what was meant. */
const char *names_nearest(const char *typed, const char *const *valid, size_t count);

/* XOVER_ERROR_ARGUMENT, saying that `typed` is not `kind` ("a kernel"), the nearest, and all. */
xover_status names_refuse(const char *typed, const char *kind, const char *const *valid,
                          size_t count);

#endif
