/* Transposing one square block in registers, for one vector unit. */
#ifndef XOVER_KERNELS_TRANSPOSE_BLOCK_H
#define XOVER_KERNELS_TRANSPOSE_BLOCK_H

#include "kernels/vector.h"

enum {
    /* A block's rows are cache lines, each used whole and at once. So it does no harm that strides
     * which are powers of two put them all in one set of the cache. */
    BLOCK = LINE_BYTES / 4
};

/* Within each 16 bytes: the elements, or the pairs, of two vectors' low or high halves in turn. */
#if XOVER_VECTOR_BYTES == 64
#define UNPACK(how, a, b) (vector_u32) _mm512_unpack##how((__m512i)(a), (__m512i)(b))
#elif XOVER_VECTOR_BYTES == 32
#define UNPACK(how, a, b) (vector_u32) _mm256_unpack##how((__m256i)(a), (__m256i)(b))
#else
#define UNPACK(how, a, b) UNPACK_##how(a, b)
#define UNPACK_lo_epi32(a, b) ((vector_u32){(a)[0], (b)[0], (a)[1], (b)[1]})
#define UNPACK_hi_epi32(a, b) ((vector_u32){(a)[2], (b)[2], (a)[3], (b)[3]})
#define UNPACK_lo_epi64(a, b) ((vector_u32){(a)[0], (a)[1], (b)[0], (b)[1]})
#define UNPACK_hi_epi64(a, b) ((vector_u32){(a)[2], (a)[3], (b)[2], (b)[3]})
#endif

/* Transposes each square of 4 by 4 in four rows. */
static ALWAYS_INLINE void transpose_fours(vector_u32 rows[4])
{
    vector_u32 a = UNPACK(lo_epi32, rows[0], rows[1]), b = UNPACK(hi_epi32, rows[0], rows[1]);
    vector_u32 c = UNPACK(lo_epi32, rows[2], rows[3]), d = UNPACK(hi_epi32, rows[2], rows[3]);
    rows[0] = UNPACK(lo_epi64, a, c);
    rows[1] = UNPACK(hi_epi64, a, c);
    rows[2] = UNPACK(lo_epi64, b, d);
    rows[3] = UNPACK(hi_epi64, b, d);
}

/* Moves those squares to their places, for every fourth row from `rows` on. */
static ALWAYS_INLINE void exchange_fours(vector_u32 *rows)
{
#if XOVER_VECTOR_BYTES == 64
#define EVEN(a, b) (vector_u32) _mm512_shuffle_i32x4((__m512i)(a), (__m512i)(b), 0x88)
#define ODD(a, b) (vector_u32) _mm512_shuffle_i32x4((__m512i)(a), (__m512i)(b), 0xdd)
    vector_u32 a = EVEN(rows[0], rows[4]), b = ODD(rows[0], rows[4]);
    vector_u32 c = EVEN(rows[8], rows[12]), d = ODD(rows[8], rows[12]);
    rows[0] = EVEN(a, c);
    rows[4] = EVEN(b, d);
    rows[8] = ODD(a, c);
    rows[12] = ODD(b, d);
#elif XOVER_VECTOR_BYTES == 32
    __m256i a = (__m256i)rows[0], b = (__m256i)rows[4];
    rows[0] = (vector_u32)_mm256_permute2x128_si256(a, b, 0x20);
    rows[4] = (vector_u32)_mm256_permute2x128_si256(a, b, 0x31);
#else
    (void)rows;
#endif
}

static ALWAYS_INLINE void transpose_block(char *to, size_t to_stride, const char *from,
                                          size_t from_stride)
{
    for (size_t x = 0; x < BLOCK; x += LANES) {
        vector_u32 rows[BLOCK];
#pragma GCC unroll 16
        for (size_t y = 0; y < BLOCK; y++)
            rows[y] = load_vector(from + y * from_stride + x * 4);
#pragma GCC unroll 4
        for (size_t y = 0; y < BLOCK; y += 4)
            transpose_fours(rows + y);
#pragma GCC unroll 16
        for (size_t y = 0; y < BLOCK; y++) {
            if (y % LANES < 4)
                exchange_fours(rows + y);
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < BLOCK; i++) {
            size_t column = i / (BLOCK / LANES), y = i % (BLOCK / LANES) * LANES;
            store_vector(to + (x + column) * to_stride + y * 4, rows[y + column]);
        }
    }
}

#endif
