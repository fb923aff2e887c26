/* nbody_f32 on the CPU, for one vector unit: a body to a lane, past which all the others go. */
#include "kernels/arithmetic.h"
#include "kernels/nbody_f32/nbody.h"

#include <math.h>

enum {
    /* Vectors of bodies at a time, to hide a long chain of latencies; only AVX-512 has the
     * registers for two. */
    VECTORS = XOVER_VECTOR_BYTES == 64 ? 2 : 1,
    RUN = 1024 /* bodies whose pulls are summed apart, which keeps the rounding error small */
};

/* mass / square^(3/2) */
static inline vector_f32 pull_of(vector_f32 mass, vector_f32 square)
{
#ifdef __x86_64__
#if XOVER_VECTOR_BYTES == 64
    const vector_f32 estimate = _mm512_rsqrt14_ps(square);
#elif XOVER_VECTOR_BYTES == 32
    const vector_f32 estimate = _mm256_rsqrt_ps(square);
#else
    const vector_f32 estimate = _mm_rsqrt_ps(square);
#endif
    /* One step of Newton's method, applied to the estimate's cube. */
    const vector_f32 squared = estimate * estimate;
    return mass * estimate * squared *
           multiply_add(square * squared, broadcast(-1.5f), broadcast(2.5f));
#else
    vector_f32 root = square;
    for (size_t i = 0; i < LANES; i++)
        root[i] = sqrtf(square[i]);
    const vector_f32 inverse = 1 / root;
    return mass * inverse * (inverse * inverse);
#endif
}

static ALWAYS_INLINE void attract(vector_f32 sums[AXES], const vector_f32 positions[AXES],
                                  const char *other, vector_f32 softening_squared)
{
    vector_f32 d[AXES];
    for (size_t axis = 0; axis < AXES; axis++)
        d[axis] = broadcast(read_f32(other, axis)) - positions[axis];
    const vector_f32 square = multiply_add(d[2], d[2], multiply_add(d[1], d[1], d[0] * d[0]));
    vector_f32 pull = pull_of(broadcast(read_f32(other, MASS)), square + softening_squared);
#if XOVER_VECTOR_BYTES == 64
    const __mmask16 is_apart = _mm512_cmpneq_ps_mask(square, broadcast(0));
    for (size_t axis = 0; axis < AXES; axis++)
        sums[axis] = _mm512_mask3_fmadd_ps(d[axis], pull, sums[axis], is_apart);
#else
    pull = (vector_f32)((vector_i32)pull & (square != 0));
    for (size_t axis = 0; axis < AXES; axis++)
        sums[axis] = multiply_add(d[axis], pull, sums[axis]);
#endif
}

/* Lanes past `count` repeat the last body. */
static ALWAYS_INLINE void accelerate(const xover_work *work, size_t first, size_t count,
                                     size_t vectors)
{
    const char *bodies = work->arguments[BODIES].const_data;
    const float softening = work->arguments[SOFTENING].f32;
    const size_t n = work->shape[N];
    float places[VECTORS][AXES][LANES];
    for (size_t i = 0; i < vectors * LANES; i++)
        for (size_t axis = 0; axis < AXES; axis++)
            places[i / LANES][axis][i % LANES] =
                read_f32(bodies, (first + min_size(i, count - 1)) * BODY_FLOATS + axis);
    vector_f32 positions[VECTORS][AXES], totals[VECTORS][AXES] = {{{0}}};
    for (size_t i = 0; i < vectors * AXES; i++)
        positions[i / AXES][i % AXES] = load_floats(places[i / AXES][i % AXES]);

    for (size_t run = 0; run < n; run += RUN) {
        vector_f32 sums[VECTORS][AXES] = {{{0}}};
        for (size_t j = run; j < min_size(n, run + RUN); j++)
            for (size_t i = 0; i < vectors; i++)
                attract(sums[i], positions[i], bodies + j * BODY_FLOATS * sizeof(float),
                        broadcast(softening * softening));
        for (size_t i = 0; i < vectors * AXES; i++)
            totals[i / AXES][i % AXES] += sums[i / AXES][i % AXES];
    }
    for (size_t i = 0; i < count; i++)
        for (size_t axis = 0; axis < AXES; axis++)
            write_f32(work->arguments[ACCELERATIONS].data, (first + i) * AXES + axis,
                      totals[i / LANES][axis][i % LANES]);
}

void XOVER_UNIT(nbody)(const xover_work *work, size_t begin, size_t end)
{
    for (; begin + VECTORS * LANES <= end; begin += VECTORS * LANES)
        accelerate(work, begin, VECTORS * LANES, VECTORS);
    for (; begin < end; begin += LANES)
        accelerate(work, begin, min_size(LANES, end - begin), 1);
}
