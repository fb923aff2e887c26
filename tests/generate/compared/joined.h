/* One device program for all of a module's kernels. */
#ifndef XOVER_TESTS_GENERATE_COMPARED_JOINED_H
#define XOVER_TESTS_GENERATE_COMPARED_JOINED_H

#include <xover/describe.h>

/* A description whose device variants run the item of kernels[s - first_scalar]. The kernels must
 * have the parameters of item.h, and differ in nothing but their items. */
const xover_kernel *joined(const xover_kernel *const *kernels, int32_t first_scalar);

#endif
