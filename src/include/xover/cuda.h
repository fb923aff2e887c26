/* Using the application's own CUDA memory in calls. Needs no CUDA header. */
#ifndef XOVER_CUDA_H
#define XOVER_CUDA_H

#include <xover/xover.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st; /* what CUstream and cudaStream_t point to */

/* A buffer that is the device, managed or pinned memory at `pointer`. Calls read it after the work
 * already on `stream` (NULL: the default stream), and leave their results in it. The memory, the
 * stream and their CUDA context must outlive the buffer; a context other than the primary one must
 * outlive `ctx`. A stride of 0 means packed rows. Starts the device.
 * XOVER_ERROR_ARGUMENT: CUDA does not know the memory, too little of it is mapped, or the stream's
 * kernels cannot reach it. */
XOVER_API xover_status xover_buffer_wrap_cuda(xover_context *ctx, void *pointer, size_t row_bytes,
                                              size_t rows, size_t stride,
                                              struct CUstream_st *stream, xover_buffer **out);

#ifdef __cplusplus
}
#endif

#endif
