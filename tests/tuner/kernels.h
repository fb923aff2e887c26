/* Tiny kernels for the tuner's tests. Unless noted they are out[i] = in[i] + addend.
 * Variables named TEST_... change their behaviour, in workers too. */
#ifndef XOVER_TESTS_TUNER_KERNELS_H
#define XOVER_TESTS_TUNER_KERNELS_H

#include <xover/describe.h>

/* The CPU variants `first` and `second`, of which TEST_SLOW names one to slow down; `library`,
 * whose version is TEST_LIBRARY; and `plain` for each device. TEST_VERSION is that of `second`,
 * which TEST_SLOPPY=1 puts off by one, and which crashes from the size TEST_CRASH_FROM. The kernel
 * is verified by TEST_TOLERANCE, TEST_HIGH (the inputs' range), TEST_SPECIAL and TEST_ADDEND (what
 * its generator produces). TEST_BROKEN_CUDA=1 makes its CUDA variant wrong. */
extern xover_kernel small_kernel;
extern xover_kernel other_kernel; /* only on the CPU; TEST_CONSTRAINT is its variant's constraint */
extern xover_kernel sleepy_kernel; /* its CPU variant takes milliseconds, and CUDA's does not */

/* y[i] = y[i] * y[i], whose variant aborts if it is fed values that have run down to nothing. */
extern xover_kernel squaring_kernel;

/* Its variants' names say what is wrong with them, except `right`. */
extern const xover_kernel faulty_kernel;
extern const xover_kernel faulty_device_kernel;
extern const xover_kernel faulty_rows_kernel; /* dst[y][x] = src[y][x], in floats */
extern const xover_kernel doomed_kernel;      /* its only variant is wrong */
extern const xover_kernel broken_reference_kernel;
extern const xover_kernel hanging_kernel; /* creates the file TEST_HUNG, and then hangs */

/* Makes the descriptions follow the variables. */
void kernels_read_environment(void);

enum {
    IN,
    ADDEND,
    OUT
};

void add_range(const xover_work *work, size_t begin, size_t end);
void add_reference(const xover_work *work);

#define ADD_KERNEL(kernel_name, variant_array, max_size)                                       \
    .struct_size = sizeof(xover_kernel), .name = (kernel_name), .dimensions = {{.name = "n"}}, \
    .arguments = {{.name = "in", .type = XOVER_U32, .access = XOVER_READ, .elements = "n"},    \
                  {.name = "addend", .type = XOVER_U32},                                       \
                  {.name = "out", .type = XOVER_U32, .access = XOVER_WRITE, .elements = "n"}}, \
    .series = {{"default", NULL, 64, (max_size)}}, .variants = (variant_array),                \
    .variant_count = XOVER_COUNT(variant_array)

#define OPENCL_ADD(statement)                                                  \
    "kernel void add(global uint *in, uint addend, global uint *out, ulong n)" \
    "{ ulong i = get_global_id(0); " statement " }"
#define CUDA_ADD(statement)                                                                    \
    "extern \"C\" __global__ void add(unsigned *in, unsigned addend, unsigned *out, size_t n)" \
    "{ size_t i = blockIdx.x * blockDim.x + threadIdx.x; " statement " }"
#define RIGHT_STATEMENT "if (i < n) out[i] = in[i] + addend;"

#define DEVICE_VARIANT(variant_name, device_backend, text)                                   \
    {                                                                                        \
        .name = (variant_name), .backend = (device_backend), .source = (text), .launches = { \
            {.entry = "add", .groups = {"ceil_div(n, 64)"}, .group_size = {"64"}}            \
        }                                                                                    \
    }

#endif
