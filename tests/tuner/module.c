/* The tests' kernels as a module for the command. */
#include "tests/tuner/kernels.h"

XOVER_MODULE(&small_kernel, &other_kernel, &sleepy_kernel, &squaring_kernel, &faulty_kernel,
             &faulty_device_kernel, &faulty_rows_kernel, &doomed_kernel, &broken_reference_kernel,
             &hanging_kernel);

__attribute__((constructor)) static void on_load(void)
{
    kernels_read_environment();
}
