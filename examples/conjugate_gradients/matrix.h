/* The matrix to solve with, which is also what calibration measures on. */
#ifndef MATRIX_H
#define MATRIX_H

#include <stddef.h>
#include <stdint.h>

typedef double real;

enum {
    MOST_IN_A_ROW = 5
};

/* A screened Laplacian on a grid 32 points wide, in compressed rows. */
static inline void make_matrix(size_t n, int32_t *starts, int32_t *columns, real *values)
{
    const int64_t neighbours[MOST_IN_A_ROW] = {-32, -1, 0, 1, 32};
    int32_t count = 0;
    for (size_t row = 0; row < n; row++) {
        starts[row] = count;
        for (int k = 0; k < MOST_IN_A_ROW; k++) {
            const int64_t column = (int64_t)row + neighbours[k];
            if (column < 0 || column >= (int64_t)n)
                continue;
            columns[count] = (int32_t)column;
            values[count++] = neighbours[k] ? -1 : 5;
        }
    }
    starts[n] = count;
}

#endif
