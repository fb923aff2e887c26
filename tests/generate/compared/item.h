/* The one signature of the kernels that are compared with the C compiler's own result. */
#ifndef XOVER_TESTS_GENERATE_COMPARED_ITEM_H
#define XOVER_TESTS_GENERATE_COMPARED_ITEM_H

#include <xover/item.h>

#define PARAMETERS                                                                 \
    size_t x, size_t y, size_t w, size_t h, int32_t s, const uint32_t words[h][w], \
        const float reals[h][w], const uint8_t pixels[h][w][3], uint64_t out[h][w]

/* The compiler gets the very same file, with PLAIN defined. */
#ifdef PLAIN
#define ITEM(name) __attribute__((visibility("default"))) void plain_##name(PARAMETERS)
#else
#define ITEM(name) void name(PARAMETERS)
#endif

static inline uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ value) * 0x9e3779b97f4a7c15ULL + (hash >> 29);
}

/* Every NaN and both zeros count as the same. */
static inline uint64_t mix_real(uint64_t hash, double value)
{
    union {
        double real;
        uint64_t bits;
    } both = {value};
    return mix(hash, value != value ? 1 : value == 0 ? 0 : both.bits);
}

#endif
