/* The steps of a kernel's analysis, in their order. */
#ifndef XOVER_GENERATE_ANALYSE_H
#define XOVER_GENERATE_ANALYSE_H

#include "tools/generate/analyse/run.h"

/* regions.c: finds what each pointer points into, and refuses the uses that some device lacks. */
void find_regions(struct kernel *kernel);

/* independence.c: whether no element of the output is touched by two items, one writing it. */
bool is_proved_independent(const struct run *any, const struct parameter *output);
bool is_on(const struct access *access, const struct parameter *output); /* or its input in place */

/* witnesses.c: runs real items at a small shape, and acts on the faults that it sees. */
void seek_witnesses(struct kernel *kernel, uint32_t unproved);
void run_in_order(struct kernel *kernel, struct parameter *output, struct place store,
                  const char *why);

/* rows.c */
void find_rows(struct kernel *kernel, const int64_t *typical_shape);

/* footprints.c */
void find_footprints(struct kernel *kernel, const int64_t *typical_shape);

#endif
