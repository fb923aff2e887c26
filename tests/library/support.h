/* What the tests of the kernel library share: a context, and a way to force each candidate. */
#ifndef XOVER_TESTS_LIBRARY_SUPPORT_H
#define XOVER_TESTS_LIBRARY_SUPPORT_H

#include "kernels/common.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

/* A group's set-up and teardown: an uncalibrated context, as each test's state. */
int open_context(void **state);
int close_context(void **state);

enum reach {
    CPU_SCHEDULES, /* every schedule on the CPU, with up to two threads */
    ALL_DEVICES    /* and the first schedule of each OpenCL and CUDA variant that has source */
};

/* Options that force each candidate in turn, ended by one with no device; they last until the
 * next call. A library that the CPU variants call is left out if it is absent. */
const xover_call_options *candidates(const xover_kernel *kernel, enum reach reach);

#define FOR_EACH_CANDIDATE(forced, kernel, reach)                                          \
    for (const xover_call_options *(forced) = candidates(kernel, reach); (forced)->device; \
         (forced)++)

/* Fails the test, naming the candidate, unless the condition holds. */
#define assert_on(forced, condition)                                                     \
    do {                                                                                 \
        if (!(condition))                                                                \
            fail_msg("%s %s: not %s", (forced)->device, (forced)->schedule, #condition); \
    } while (0)

void assert_ok(xover_status status);
void assert_refused(xover_status status, const char *naming);

/* The same sequence in every run. */
uint32_t next_random(void);
float *random_floats(size_t count); /* from -1 to 1; the caller frees them */
uint8_t *random_bytes(size_t count);

/* Zeros, of which only the pages that are written take memory. The caller unmaps them. */
void *sparse_zeros(size_t bytes);

#endif
