/* index_squares_i32 on the CPU, for one vector unit. */
#include "kernels/index_squares_i32/index_squares.h"
#include "kernels/vector.h"

enum {
    CHAINS = 4, /* of additions that do not wait for each other */
    STEP = CHAINS * LANES
};

static inline vector_u32 squares_from(size_t index)
{
    vector_u32 indices = lane_numbers() + (uint32_t)index;
    return indices * indices;
}

/* Squares by differences, since SSE2 has no 32-bit product and the others' is slow on some
 * processors. Returns where it stopped. */
static ALWAYS_INLINE size_t write_steps(char *out, size_t i, size_t end, bool stream)
{
    vector_u32 squares[CHAINS], differences[CHAINS];
    for (size_t chain = 0; chain < CHAINS; chain++) {
        squares[chain] = squares_from(i + chain * LANES);
        differences[chain] =
            (lane_numbers() + (uint32_t)(i + chain * LANES)) * (2 * STEP) + STEP * STEP;
    }
    for (; i + STEP <= end; i += STEP) {
        for (size_t chain = 0; chain < CHAINS; chain++) {
            put_vector(out + (i + chain * LANES) * 4, squares[chain], stream);
            squares[chain] += differences[chain];
            differences[chain] += 2 * STEP * STEP;
        }
    }
    return i;
}

void XOVER_UNIT(index_squares)(const xover_work *work, size_t begin, size_t end)
{
    char *out = work->arguments[OUT].data;
    if (end - begin < LANES) {
        for (size_t i = begin; i < end; i++)
            write_u32(out, i, (uint32_t)i * (uint32_t)i);
        return;
    }
    /* The first and last vectors overlap their neighbours, so that those can be aligned. */
    store_vector(out + begin * 4, squares_from(begin));
    size_t i = begin + bytes_to_align(out + begin * 4, XOVER_VECTOR_BYTES) / 4;
    if (work->parameters[STREAM] && bytes_to_align(out, 4) == 0) {
        i = write_steps(out, i, end, true);
        stream_fence();
    } else {
        i = write_steps(out, i, end, false);
    }
    for (; i + LANES < end; i += LANES)
        store_vector(out + i * 4, squares_from(i));
    store_vector(out + (end - LANES) * 4, squares_from(end - LANES));
}
