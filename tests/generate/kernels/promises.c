/* Kernels that only calibration can judge. */
#include <stddef.h>
#include <stdint.h>

#pragma xover map(i < n) inout(y) range(step, 1, 1) sizes(16, 4096)
void keeps_its_promise(size_t i, size_t n, uint32_t step, float y[n])
{
    y[i * step] *= 2;
}

#pragma xover map(i < n) inout(y) range(gap, 2, 9) sizes(16, 4096)
void breaks_its_promise(size_t i, size_t n, uint32_t gap, uint32_t y[n])
{
    y[i] += i >= gap ? y[i - gap] : 0;
}

#pragma xover map(i < n) out(y) range(count, 0, 3) sizes(16, 4096)
void reads_too_early(size_t i, size_t n, const uint8_t count[n], float y[n])
{
    for (int k = 0; k < count[i]; k++)
        y[i] = 1;
    y[i] += 1;
}

#pragma xover map(i < n) out(y) sizes(16, 4096)
void gathers_without_a_range(size_t i, size_t n, const float a[n], const uint32_t b[n], float y[n])
{
    y[i] = a[b[i]];
}

#pragma xover map(i < n) unique(y) range(order, 0, n - 1) sizes(16, 4096)
void lacks_inputs(size_t i, size_t n, const uint32_t order[n], float y[n])
{
    y[order[i]] += 1;
}

#define ROW_SUM(name)                                                                     \
    void name(size_t i, size_t n, const int32_t starts[n + 1], const float values[4 * n], \
              float y[n])                                                                 \
    {                                                                                     \
        y[i] = 0;                                                                         \
        for (int32_t k = starts[i]; k < starts[i + 1]; k++)                               \
            y[i] += values[k];                                                            \
    }

#pragma xover map(i < n) out(y) range(starts, 0, 4 * n) sizes(16, 4096)
ROW_SUM(sums_random_rows)

static void make_rows(int n, int32_t *starts)
{
    for (int i = 0; i <= n; i++)
        starts[i] = 4 * i;
}

#pragma xover map(i < n) out(y) inputs(make_rows) sizes(16, 4096)
ROW_SUM(sums_real_rows)
