/* dgemm on the CPU, for one vector unit. */
#include "kernels/blas/double.h"

#include "kernels/blas/large.h"

void XOVER_UNIT(dgemm)(const xover_work *work, size_t begin, size_t end)
{
    multiply_tiles(work, begin, end);
}

void XOVER_UNIT(dgemm_large)(const xover_work *work, size_t begin, size_t end)
{
    multiply_large_tiles(work, begin, end);
}

void XOVER_UNIT(dgemm_along_k)(const xover_work *work, size_t begin, size_t end)
{
    multiply_along_k(work, begin, end);
}

void XOVER_UNIT(dgemm_combine)(const xover_work *work, const void *partials, size_t count)
{
    add_partial_products(work, partials, count);
}
