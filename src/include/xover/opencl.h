/* Using the application's own OpenCL memory in calls. Needs no OpenCL header. */
#ifndef XOVER_OPENCL_H
#define XOVER_OPENCL_H

#include <xover/xover.h>

#ifdef __cplusplus
extern "C" {
#endif

struct _cl_mem;           /* what cl_mem points to */
struct _cl_command_queue; /* what cl_command_queue points to */

/* A buffer that is `memory`. Calls read it after the work already on `queue`, which must be in
 * order, and leave their results in it. Both must outlive the buffer. A stride of 0 means packed
 * rows. Calls run only where the memory's flags allow their access to it.
 * XOVER_ERROR_ARGUMENT: the memory is too small, or is not of the queue's context. */
XOVER_API xover_status xover_buffer_wrap_opencl(xover_context *ctx, struct _cl_mem *memory,
                                                size_t row_bytes, size_t rows, size_t stride,
                                                struct _cl_command_queue *queue,
                                                xover_buffer **out);

#ifdef __cplusplus
}
#endif

#endif
