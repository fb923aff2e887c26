/* Writes the user's code out for a back end, each token on the line that it came from. */
#ifndef XOVER_GENERATE_REWRITE_H
#define XOVER_GENERATE_REWRITE_H

#include "tools/generate/source.h"

/* Every definition of the file. */
const char *rewrite_for_cpu(const struct source *source);

/* One kernel and the helpers that it needs, as both OpenCL C and CUDA. */
const char *rewrite_for_device(const struct source *source, const struct kernel *kernel);

/* Whether that code computes in double precision. */
bool needs_double(const struct source *source, const struct kernel *kernel);

/* Whether it has an array of its own, which successive items on a CPU would share. */
bool has_local_array(const struct source *source, const struct kernel *kernel);

/* The largest d in a kernel's calls of xover_clamp(x + d, w) or (x - d, w), where d is a number. */
unsigned long evident_halo(const struct kernel *kernel);

/* The item function's parameters for an array, named PREFIX + name: its pointer, and its stride
 * if it has rows. */
const char *array_parameters(const struct variable *array, const char *prefix,
                             const char *pointer_qualifier);

#endif
