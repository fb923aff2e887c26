/* An application that uses CUDA itself, with device 0's primary context current, and xover too. */
#ifndef XOVER_TESTS_DEVICE_CUDA_APPLICATION_H
#define XOVER_TESTS_DEVICE_CUDA_APPLICATION_H

#include "tests/call/rig.h"
#include "tests/sim_cuda/tests/support.h"

#include <xover/cuda.h>

enum {
    COUNT = 4096,
    BYTES = COUNT * sizeof(int32_t)
};

extern struct cuda_application {
    xover_context *ctx; /* uncalibrated */
    CUstream stream;    /* non-blocking */
    CUdeviceptr memory; /* COUNT integers: 0, 1, 2 ... */
} app;

int start_application(void **state);
int end_application(void **state);
#define APPLICATION_TEST(name) \
    cmocka_unit_test_setup_teardown(name, start_application, end_application)

/* These work on COUNT integers. The first two wait. */
void write_counting(CUdeviceptr memory);
void assert_memory_counts_from(CUdeviceptr memory, int32_t first);
xover_buffer *wrap(CUdeviceptr memory, CUstream stream);
xover_status add_one(xover_buffer *in, xover_buffer *out, const xover_call_options *options);

/* add_i32, but its one CUDA variant is the callback, named `library`. A program has one. */
const xover_kernel *kernel_with_callback(xover_status (*callback)(const xover_work *work),
                                         void (*teardown)(void *state));

#endif
