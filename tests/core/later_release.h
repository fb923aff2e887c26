/* A look inside the library that is built with grown structs. Each returns the field that was
 * added, as that library reads it. */
#ifndef XOVER_TESTS_CORE_LATER_RELEASE_H
#define XOVER_TESTS_CORE_LATER_RELEASE_H

#include <xover/describe.h>
#include <xover/tuner.h>

size_t later_kernel_bytes(void);

/* Of the kernel and all its variants, or-ed together. */
uint64_t later_field_of_kernel(const xover_kernel *kernel);

uint64_t later_field_of_options(const xover_calibrate_options *options);

#endif
