/* Times the generated CPU code beside a hand-written loop. */
#ifndef SAXPY_TIMING_H
#define SAXPY_TIMING_H

#include <xover/xover.h>

void hand_written_saxpy(size_t n, float a, const float *restrict x, float *restrict y);

xover_status print_times(xover_context *ctx);

#endif
