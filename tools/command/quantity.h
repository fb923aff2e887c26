/* Sizes and times as people type them. What could mean two things is refused, with the cause. */
#ifndef XOVER_TOOLS_COMMAND_QUANTITY_H
#define XOVER_TOOLS_COMMAND_QUANTITY_H

#include <xover/xover.h>

/* A whole number up to INT64_MAX in the first `length` characters, read exactly: "1048576", "1M"
 * (a million), "1Mi", "1.5k", "1e6", "2^20", "1_000_000", "1,000,000". */
xover_status size_read(const char *text, size_t length, uint64_t *out);

/* A positive time: "90s", "2m", "1m30s", "16ms", and unless `needs_unit`, "90". */
xover_status duration_read(const char *text, bool needs_unit, double *seconds);

#endif
