/* Copies rows within host memory. */
#include "src/memory/relay.h"

#include <string.h>

void rows_copy(char *to, size_t to_stride, const char *from, size_t from_stride, size_t row_bytes,
               size_t rows)
{
    if (to_stride == row_bytes && from_stride == row_bytes) {
        row_bytes *= rows;
        rows = 1;
    }
    for (size_t row = 0; row < rows; row++)
        memcpy(to + row * to_stride, from + row * from_stride, row_bytes);
}
