/* gemm in CUDA, for machines without cuBLAS: a block of 16 x 16 threads makes a square of C in
 * registers, from slabs of A and B that pass through shared memory. */
typedef unsigned long long u64;
typedef REAL real;

struct __align__(16) real4
{
    real x, y, z, w;
};

enum {
    SIDE = 16, /* of a block, in threads */
    THREADS = SIDE * SIDE,
    DEPTH = 8, /* of a slab, along k */
    SPAN = 64, /* the rows or columns of C that a quad from each thread covers */
    LEAST_STRETCH = 256,
    MOST_STRETCHES = 256,
    PADDING = 4 /* reals that keep a slab's transposed stores in different banks */
};

/* A as m lines of k, or B as n lines of k, however it is stored. */
struct operand {
    const real *data;
    u64 lead, lines;
    bool is_along_k; /* neighbours in memory differ in k */
};

/* Neighbouring threads take neighbours in memory. */
template <int TILE> static __device__ uint2 place_in_slab(const operand &from, int load)
{
    const unsigned i = load * THREADS + threadIdx.x;
    return from.is_along_k ? make_uint2(i / DEPTH, i % DEPTH) : make_uint2(i % TILE, i / TILE);
}

template <int TILE>
static __device__ void fetch(real *values, const operand &from, u64 first_line, u64 first_k, u64 k)
{
#pragma unroll
    for (int load = 0; load < TILE * DEPTH / THREADS; load++) {
        const uint2 place = place_in_slab<TILE>(from, load);
        const u64 line = first_line + place.x, depth = first_k + place.y;
        const u64 i = from.is_along_k ? line * from.lead + depth : depth * from.lead + line;
        values[load] = line < from.lines && depth < k ? from.data[i] : 0;
    }
}

template <int TILE>
static __device__ void stage(real (*slab)[TILE + PADDING], const real *values, const operand &from)
{
#pragma unroll
    for (int load = 0; load < TILE * DEPTH / THREADS; load++) {
        const uint2 place = place_in_slab<TILE>(from, load);
        slab[place.y][place.x] = values[load];
    }
}

template <int CELLS> static __device__ void read_cells(real *cells, const real *slab_row, int lane)
{
#pragma unroll
    for (int i = 0; i < CELLS; i += 4) {
        const real4 quad = *(const real4 *)(slab_row + i / 4 * SPAN + 4 * lane);
        cells[i] = quad.x;
        cells[i + 1] = quad.y;
        cells[i + 2] = quad.z;
        cells[i + 3] = quad.w;
    }
}

static __device__ void update_quad(real *c, u64 room, const real *sums, real alpha, real beta)
{
    real4 quad = {alpha * sums[0], alpha * sums[1], alpha * sums[2], alpha * sums[3]};
    if (room >= 4 && (u64)c % alignof(real4) == 0) {
        if (beta != 0) {
            const real4 old = *(const real4 *)c;
            quad = {fma(beta, old.x, quad.x), fma(beta, old.y, quad.y), fma(beta, old.z, quad.z),
                    fma(beta, old.w, quad.w)};
        }
        *(real4 *)c = quad;
        return;
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
        if (i < room)
            c[i] = beta != 0 ? fma(beta, c[i], alpha * sums[i]) : alpha * sums[i];
}

/* The next slabs are on their way from memory while the present ones are multiplied. */
template <int TILE>
static __device__ void multiply(real alpha, operand a, operand b, u64 k, real beta, real *c,
                                u64 c_lead)
{
    constexpr int CELLS = TILE / SIDE, LOADS = TILE * DEPTH / THREADS;
    __shared__ __align__(16) real a_slabs[2][DEPTH][TILE + PADDING];
    __shared__ __align__(16) real b_slabs[2][DEPTH][TILE + PADDING];
    const unsigned tiles_across = (unsigned)((b.lines + TILE - 1) / TILE);
    const u64 top = (u64)(blockIdx.x / tiles_across) * TILE;
    const u64 left = (u64)(blockIdx.x % tiles_across) * TILE;
    const int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
    const bool has_cells = top + 4 * y < a.lines && left + 4 * x < b.lines;

    real sums[CELLS][CELLS] = {}, a_next[LOADS], b_next[LOADS];
    fetch<TILE>(a_next, a, top, 0, k);
    fetch<TILE>(b_next, b, left, 0, k);
    for (u64 first_k = 0; first_k < k; first_k += DEPTH) {
        const int turn = first_k / DEPTH % 2;
        stage<TILE>(a_slabs[turn], a_next, a);
        stage<TILE>(b_slabs[turn], b_next, b);
        __syncthreads();
        fetch<TILE>(a_next, a, top, first_k + DEPTH, k);
        fetch<TILE>(b_next, b, left, first_k + DEPTH, k);
        if (!has_cells)
            continue;
#pragma unroll
        for (int depth = 0; depth < DEPTH; depth++) {
            real a_cells[CELLS], b_cells[CELLS];
            read_cells<CELLS>(a_cells, a_slabs[turn][depth], y);
            read_cells<CELLS>(b_cells, b_slabs[turn][depth], x);
#pragma unroll
            for (int i = 0; i < CELLS * CELLS; i++)
                sums[i / CELLS][i % CELLS] =
                    fma(a_cells[i / CELLS], b_cells[i % CELLS], sums[i / CELLS][i % CELLS]);
        }
    }
#pragma unroll
    for (int i = 0; i < CELLS * CELLS; i += 4) {
        const u64 row = top + i / CELLS / 4 * SPAN + 4 * y + i / CELLS % 4;
        const u64 column = left + i % CELLS / 4 * SPAN + 4 * x;
        if (row < a.lines && column < b.lines)
            update_quad(c + row * c_lead + column, b.lines - column, &sums[i / CELLS][i % CELLS],
                        k ? alpha : 0, beta);
    }
}

#define GEMM_PARAMETERS                                                                       \
    real alpha, const real *a, u64 a_stride, const real *b, u64 b_stride, real beta, real *c, \
        u64 c_stride, u64 m, u64 n, u64 k, u64 transpose_a, u64 transpose_b

/* With an alpha of 0, neither A nor B is read. */
#define GEMM_ENTRY(name, tile)                                                                   \
    extern "C" __global__ void __launch_bounds__(THREADS) name(GEMM_PARAMETERS)                  \
    {                                                                                            \
        multiply<tile>(alpha, {a, a_stride / sizeof *a, m, !transpose_a},                        \
                       {b, b_stride / sizeof *b, n, !!transpose_b}, alpha != 0 ? k : 0, beta, c, \
                       c_stride / sizeof *c);                                                    \
    }

GEMM_ENTRY(gemm_64, 64)
GEMM_ENTRY(gemm_128, 128)

static __device__ u64 count_stretches(u64 k)
{
    return k / LEAST_STRETCH < MOST_STRETCHES ? k / LEAST_STRETCH + 1 : MOST_STRETCHES;
}

/* Where C is too small to fill the device, each row of blocks takes a stretch of k. */
extern "C" __global__ void __launch_bounds__(THREADS)
    gemm_stretches(GEMM_PARAMETERS, real *partials)
{
    const u64 a_lead = a_stride / sizeof *a, b_lead = b_stride / sizeof *b;
    const u64 first = k * blockIdx.y / gridDim.y, end = k * (blockIdx.y + 1) / gridDim.y;
    multiply<64>(alpha, {a + first * (transpose_a ? a_lead : 1), a_lead, m, !transpose_a},
                 {b + first * (transpose_b ? 1 : b_lead), b_lead, n, !!transpose_b},
                 alpha != 0 ? end - first : 0, 0, partials + blockIdx.y * m * n, n);
}

extern "C" __global__ void gemm_sum(GEMM_PARAMETERS, const real *partials)
{
    const u64 i = (u64)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= m * n)
        return;
    real sum = 0, *cell = c + i / n * (c_stride / sizeof *c) + i % n;
    for (u64 stretch = 0; stretch < count_stretches(k); stretch++)
        sum += partials[stretch * m * n + i];
    *cell = beta != 0 ? fma(beta, *cell, sum) : sum;
}
