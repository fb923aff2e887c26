/* Replaces the weak functions of Halide's runtime, so that it works in xover's context and on
 * xover's queue. Each is given the xover_work of the call as its user context. */
#ifndef HALIDE_BLUR_HOOKS_H
#define HALIDE_BLUR_HOOKS_H

#include <stdbool.h>

void *halide_opencl_get_symbol(void *work, const char *name);
void *halide_cuda_get_symbol(void *work, const char *name);
int halide_acquire_cl_context(void *work, void **context, void **queue, bool create);
int halide_release_cl_context(void *work);
int halide_cuda_acquire_context(void *work, void **context, bool create);
int halide_cuda_release_context(void *work);
int halide_cuda_get_stream(void *work, void *context, void **stream);

#endif
