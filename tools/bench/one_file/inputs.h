/* The sparse matrix that is both calibrated on and raced. */
#ifndef XOVER_BENCH_ONE_FILE_INPUTS_H
#define XOVER_BENCH_ONE_FILE_INPUTS_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* Each point of a cube, and its six neighbours. */
static inline void make_matrix(size_t n, int32_t *starts, int32_t *columns)
{
    const int64_t side = (int64_t)cbrt((double)n);
    const int64_t steps[] = {-side * side, -side, -1, 0, 1, side, side * side};
    starts[0] = 0;
    for (int64_t row = 0; row < (int64_t)n; row++) {
        starts[row + 1] = starts[row];
        for (int k = 0; k < 7; k++)
            if (row + steps[k] >= 0 && row + steps[k] < (int64_t)n)
                columns[starts[row + 1]++] = (int32_t)(row + steps[k]);
    }
}

#endif
