/* The Chrome trace-event file that XOVER_TRACE names, shared by the process's contexts. */
#ifndef XOVER_OS_TRACE_H
#define XOVER_OS_TRACE_H

#include <stdbool.h>
#include <stdint.h>

/* False if no trace is asked for, or it cannot be written, which is logged. */
bool trace_open(void);
void trace_close(void);
void trace_after_fork(void);

/* A span from `start_ns` until now. The format gives the members of its `args`. */
void trace_span(const char *name, const char *category, uint64_t start_ns, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Likewise, but it may overlap others, which have other tracks, without lying inside them. */
void trace_overlapping_span(const char *name, uintptr_t track, uint64_t start_ns,
                            const char *format, ...) __attribute__((format(printf, 4, 5)));

#endif
