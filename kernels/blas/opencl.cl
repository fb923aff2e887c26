/* gemm in OpenCL, for machines without CLBlast: each item of a square group makes 4 x 4 cells of
 * C in registers, from slabs of A and B that pass through local memory. */
#pragma OPENCL FP_CONTRACT ON

#if REAL_BYTES == 8
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double4 real4;
typedef double16 real16;
#else
typedef float4 real4;
typedef float16 real16;
#endif
typedef REAL real;

#define DEPTH 16 /* of a slab, along k */
#define LEAST_STRETCH 256
#define MOST_STRETCHES 256

/* Fills a slab, DEPTH rows of `pitch` quads, from a matrix taken as `lines` lines of k. Either
 * way, neighbouring items read neighbours in memory. */
void stage(__local real4 *slab, uint pitch, __global const real *matrix, ulong lead,
           bool is_along_k, ulong first_line, ulong lines, ulong first_k, ulong k)
{
    const uint side = get_local_size(0), x = get_local_id(0), y = get_local_id(1);
    const uint quad = is_along_k ? y : x;
    const ulong line = first_line + 4 * quad, step = is_along_k ? lead : 1;
    for (uint row = is_along_k ? x : y; row < DEPTH; row += side) {
        const ulong depth = first_k + row;
        const ulong i = is_along_k ? line * lead + depth : depth * lead + line;
        real4 values = (real)0;
        if (depth < k && line < lines)
            values = (real4)(matrix[i], line + 1 < lines ? matrix[i + step] : (real)0,
                             line + 2 < lines ? matrix[i + 2 * step] : (real)0,
                             line + 3 < lines ? matrix[i + 3 * step] : (real)0);
        slab[row * pitch + quad] = values;
    }
}

void update_quad(__global real *c, ulong room, real4 products, real beta)
{
    if (room >= 4) {
        vstore4(beta != 0 ? beta * vload4(0, c) + products : products, 0, c);
        return;
    }
    for (uint i = 0; i < room; i++, products = products.yzwx)
        c[i] = beta != 0 ? beta * c[i] + products.x : products.x;
}

#define GEMM_PARAMETERS                                                                           \
    real alpha, __global const real *restrict a, ulong a_stride, __global const real *restrict b, \
        ulong b_stride, real beta, __global real *c, ulong c_stride, ulong m, ulong n, ulong k,   \
        ulong transpose_a, ulong transpose_b

void multiply(GEMM_PARAMETERS, __local real4 *a_slab)
{
    /* One quad of padding keeps a slab's transposed stores in different banks. */
    const uint side = get_local_size(0), pitch = side + 1, tile = 4 * side;
    const uint x = get_local_id(0), y = get_local_id(1), group = get_group_id(0);
    __local real4 *b_slab = a_slab + DEPTH * pitch;
    const uint tiles_across = (uint)((n + tile - 1) / tile);
    const ulong top = (ulong)(group / tiles_across) * tile;
    const ulong left = (ulong)(group % tiles_across) * tile;
    const ulong k_read = alpha != 0 ? k : 0; /* with an alpha of 0, neither A nor B is read */

    real16 sums = (real)0;
    for (ulong first_k = 0; first_k < k_read; first_k += DEPTH) {
        stage(a_slab, pitch, a, a_stride / sizeof *a, !transpose_a, top, m, first_k, k);
        stage(b_slab, pitch, b, b_stride / sizeof *b, transpose_b, left, n, first_k, k);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (uint depth = 0; depth < DEPTH; depth++)
            sums += a_slab[depth * pitch + y].s0000111122223333 *
                    b_slab[depth * pitch + x].s0123012301230123;
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    sums *= k_read ? alpha : (real)0;
    const ulong column = left + 4 * x, end = min(m, top + 4 * y + 4);
    for (ulong row = top + 4 * y; row < end && column < n; row++, sums = sums.s456789abcdef0123)
        update_quad(c + row * (c_stride / sizeof *c) + column, n - column, sums.s0123, beta);
}

__kernel void gemm(GEMM_PARAMETERS, __local real4 *slabs)
{
    multiply(alpha, a, a_stride, b, b_stride, beta, c, c_stride, m, n, k, transpose_a, transpose_b,
             slabs);
}

/* Where C is too small to fill the device, each row of groups takes a stretch of k. */
__kernel void gemm_stretches(GEMM_PARAMETERS, __global real *partials, __local real4 *slabs)
{
    const ulong stretch = get_group_id(1), first = k * stretch / get_num_groups(1);
    multiply(alpha, a + first * (transpose_a ? a_stride / sizeof *a : 1), a_stride,
             b + first * (transpose_b ? 1 : b_stride / sizeof *b), b_stride, 0,
             partials + stretch * m * n, n * sizeof *c, m, n,
             k * (stretch + 1) / get_num_groups(1) - first, transpose_a, transpose_b, slabs);
}

__kernel void gemm_sum(GEMM_PARAMETERS, __global const real *partials)
{
    const ulong i = get_global_id(0), stretches = min(k / LEAST_STRETCH + 1, (ulong)MOST_STRETCHES);
    if (i >= m * n)
        return;
    __global real *cell = c + i / n * (c_stride / sizeof *c) + i % n;
    real sum = 0;
    for (ulong stretch = 0; stretch < stretches; stretch++)
        sum += partials[stretch * m * n + i];
    *cell = beta != 0 ? beta * *cell + sum : sum;
}
