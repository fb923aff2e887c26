/* Ordinary C, of the kinds that are not ordinary OpenCL C or CUDA. */
#include "item.h"

#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN: it is awkward on purpose */
#define width 3
#define size 5
#define SQRT sqrtf
#define AT(dx, dy) words[xover_clamp(y + (dy), h)][xover_clamp(x + (dx), w)]
#define LESSER(a, b)             \
    __extension__({              \
        __typeof__(a) one = (a); \
        __typeof__(b) two = (b); \
        one < two ? one : two;   \
    })
#define FOREVER for (;;)
#define FROM(k, first) for (int k = (first);; k++)
#define KIND(value) _Generic((value), float : 1, double : 2L, default : 3u)

#if SIZE_MAX > 0xffffffff && defined(__linux__) && GIVEN_BY_THE_BUILD == 7
#define BITS 64
#else
#define BITS 32
#endif

static const float ONE = 1.5f;
static const float THREE = 2 * 1.5f;

#pragma xover map(x < w, y < h) out(out)
ITEM(macros_and_constants)
{
    int half_ = 2, global = BITS;
    uint64_t hash = (words[y][x] * 0x9e3779b97f4a7c15ULL) >> 40;
    {
        int half = size;
        hash = mix(hash, half * half_ + width + global + KIND(reals[y][x]) + KIND(1.0));
    }
    assert(x < w);
    if (BITS == 32)
        printf("this is never compiled");
    hash = mix(hash, (x - 1 == SIZE_MAX) + UINT32_C(7) + UCHAR_MAX + sizeof(long long) + 'a');
    hash = mix(hash, LESSER(AT(-1, 0), AT(2, -1)) + (uint64_t)LLONG_MIN + (uint64_t)INT_MIN);
    hash = mix_real(hash, SQRT(fabsf(reals[y][x])) * ONE + THREE + (float)M_SQRT2 + (float)0.1L);
    hash = mix_real(mix_real(hash, -HUGE_VALF), FLT_EPSILON * -0.5f + DBL_MIN);
    out[y][x] = mix(hash, "0123456789\tabc\377"[words[y][x] % 15] + (char)words[y][x]);
}

typedef double real;
typedef struct {
    float x, y, z;
} float3;
typedef enum {
    RED = -1,
    GREEN = 4,
    BLUE
} colour;

struct shape {
    char tag;
    union {
        uint32_t bits;
        float area;
    };
    struct {
        int16_t sides[2][2];
        bool is_open;
    } outline;
    _Alignas(16) real weight;
};

static const struct shape SHAPES[] = {
    {'a', {1}, {{{1, 2}, {3, 4}}, true}, 0.5},
    [2] = {.area = 2.5f, .outline.sides[1] = {7}, 3, -1},
    {'d', 9, 1, 2, 3, 4, false, 8},
};
const static char NAMES[][4] = {"ab", "cdef", {'g'}};

static float3 scaled(float3 v, float by)
{
    return (float3){.z = v.z * by, .x = v.x * by, v.y * by};
}

static int sum_of(const int *values, size_t count)
{
    int sum = 0;
    while (count--)
        sum += *values++;
    return sum;
}

#pragma xover map(x < w, y < h) out(out)
ITEM(types_and_initialisers)
{
    static const colour colours[] = {RED, GREEN, BLUE};
    const int kernel[2][3] = {{1, 2}, [1][1] = 5, 6};
    const uint32_t word = words[y][x];
    struct shape shape = SHAPES[word % 4], zero = {0};
    float3 v = {reals[y][x], 2};
    int counts[5] = {[1] = s % 100, 4};
    bool is_set = reals[y][x] * 0.01f;
    uint64_t hash = mix(shape.bits + shape.tag, shape.outline.sides[1][word >> 4 & 1]);
    v = (float3){v.y, v.x, 1};
    counts[word % 5]++;
    shape.outline.is_open |= word & 256;
    hash = mix(hash, is_set + shape.outline.is_open + colours[word % 3] + kernel[x & 1][y % 3]);
    hash =
        mix(hash, sum_of(counts, 5) + sum_of((int[]){1, s % 9, 3}, 3) + zero.outline.sides[1][1]);
    hash =
        mix(hash, NAMES[word % 3][word >> 8 & 3] + sizeof shape + offsetof(struct shape, weight));
    out[y][x] = mix_real(mix_real(hash, scaled(v, 3).y), shape.weight + (&(float3){1, 2, 3})->z);
}

typedef struct {
    const uint32_t *first;
    size_t count;
} span;

static uint32_t first_of(size_t n, const uint32_t values[n])
{
    return values[0];
}

static uint32_t corner(size_t h, size_t w, const uint32_t image[h][w], size_t y)
{
    return image[y][0] + image[h - 1][w - 1] + **image;
}

static void skip(const uint32_t **cursor, const uint32_t *end, const uint32_t *fallback)
{
    *cursor = *cursor + 1 < end ? *cursor + 1 : fallback ? fallback : *cursor;
}

static const uint8_t *green_of(const uint8_t (*pixel)[3])
{
    return &(*pixel)[1];
}

#pragma xover map(x < w, y < h) out(out)
ITEM(pointers_of_every_kind)
{
    static const uint32_t table[] = {11, 12};
    uint32_t local[6] = {words[y][x], 1, 2, 3, 4, 5};
    const size_t columns = 2 + (x & 1);
    uint32_t(*grid)[columns] = (uint32_t(*)[columns])local;
    const uint32_t *p;
    const span row = {words[y], w};
    const void *any = pixels[y][x];
    uint64_t *own = &out[y][x];
    p = x ? &words[y][x - 1] : words[y] + x;
    skip(&p, row.first + row.count, NULL);
    *own = first_of(1, p) + first_of(2, table) + first_of(6, local) + corner(h, w, words, y);
    *own = mix(*own, (p - row.first) + grid[1][1] + *green_of(&pixels[y][x]) + (p != NULL));
    own[0] += ((const uint8_t *)any)[2] + 1 [local];
}

static int steps_of(uint32_t value)
{
    int steps = 0;
again:
    if (value > 1 && steps < 20) {
        value = value & 1 ? 3 * value + 1 : value / 2;
        steps++;
        goto again;
    }
    return steps;
}

#pragma xover map(x < w, y < h) out(out)
ITEM(control_flow)
{
    uint64_t hash = steps_of(words[y][x] % 1000);
    int left = 3;
    FROM(k, 2)
    {
        if (k & 1)
            continue;
        if (k > 6)
            break;
        hash = mix(hash, k);
    }
    FOREVER if (--left < 0) break;
    for (; left < 2;)
        left += 2;
    for (;; left++)
        if (left > 4)
            goto found;
    hash = 0;
found:
    switch (words[y][x] % 7) {
    case 0:
        hash++;
        __attribute__((fallthrough));
    case 1 ... 3:
        do
            hash += left;
        while (left-- > 3);
        break;
    default:
        if (s & 1) {
        case 5:
            hash ^= 99;
        }
    }
#pragma GCC unroll 2
    for (size_t x = 0; x < w; x++)
        hash += words[y][xover_clamp(x + 1, w)];
    hash += (uint8_t)((left += words[y][x] & 1) & 1) ?: -2L;
    out[y][x] = mix(hash, (left++, left));
}

#pragma xover map(x < w, y < h) out(out)
ITEM(exact_library_functions)
{
    const float value = reals[y][x], odd = x & 1 ? NAN : -INFINITY;
    const uint32_t word = words[y][x] | 1024;
    uint32_t bits;
    uint8_t bytes[4];
    float whole;
    int power;
    memcpy(&bits, &value, sizeof bits);
    memset(bytes, 7, sizeof bytes);
    memcpy(bytes, pixels[y][x], 3);
    uint64_t hash = mix(bits, bytes[1] + bytes[3] + abs(s % 50) + llabs(-(long long)word));
    hash = mix(hash,
               __builtin_popcount(word) + 64 * __builtin_clzll(word) + 4096 * __builtin_ctz(word));
    hash = mix(hash, __builtin_bswap32(word) + lroundf(value) + lrint(value * 2.5));
    hash = mix(hash, !isnan(odd) + 2 * !isinf(odd) + 4 * !isfinite(value) + 8 * !signbit(value));
    hash = mix_real(hash, modff(value, &whole) + ldexpf(frexpf(value, &power), 2));
    hash = mix_real(hash, fminf(odd, value) + fmax(value, odd) + floorf(value) + fmodf(value, 3));
    out[y][x] = mix_real(mix(hash, power), whole + fma(value, 0.1, 3) + copysign(2, value));
}

static int mirrored(int at, int count)
{
    if (at < 0)
        return -at % count;
    return at < count ? at : abs(2 * count - 2 - at) % count;
}

#pragma xover map(x < w, y < h) out(out)
ITEM(borders_in_every_form)
{
    const size_t up = y == 0 ? 0 : y - 1, down = y + 1 < h ? y + 1 : h - 1;
    uint64_t hash = words[up][(x + 1) % w] + words[down][(x + w - 1) % w] + words[y][x / 2];
    for (int dx = -2; dx <= 2; dx++) {
        int at = (int)x + dx;
        hash = mix(hash, words[y][mirrored(at, (int)w)]);
        if (at < 0 || at >= (int)w)
            continue;
        for (int c = 0; c < 3; c++)
            hash += pixels[y][at][c];
    }
    for (int dx = -(s & 3); dx <= (s & 3); dx++)
        hash += pixels[up][xover_clamp(x + dx, w)][0];
    out[y][x] = x == 0 || x == w - 1 ? hash : x - 3 < w ? hash + words[y][x - 3] : 0;
}

/* The rest are for the shapes that the CPU's loops take. */

#pragma xover map(x < w, y < h) out(out)
ITEM(long_loops_in_common)
{
    if (x > 100 && y == 2) {
        out[y][x] = 1;
        return;
    }
    float sums[2] = {0};
    uint64_t hash = x;
    for (size_t k = 0; k < h; k++) {
        uint32_t previous;
        const size_t row = h - 1 - k;
        for (int turn = 0; turn <= (s & 3); turn++) {
            const uint32_t word = words[row][xover_clamp(x + turn, w)];
            if (turn > 0)
                hash = mix(hash, previous);
            previous = word;
            sums[word & 1] += reals[k][x];
        }
    }
    out[y][x] = mix_real(hash, sums[0] - sums[1]);
}

#pragma xover map(x < w, y < h) out(out)
ITEM(long_loops_across_rows)
{
    uint64_t sum = 0;
    for (int k = 0; k < (int)w; k++)
        sum += words[x % h][k] * (uint64_t)words[y][k];
    out[y][x] = sum;
}

#pragma xover map(x < w, y < h) out(out)
ITEM(gathers_of_bytes)
{
    uint64_t hash = pixels[y / 2][x / 2][1];
    for (int c = 0; c < 3; c++)
        hash = 999 * hash + pixels[y][pixels[y][x][c] % w][c] - (int8_t)pixels[x % h][0][c];
    out[y][x] = hash;
}

static int below(int at, int end)
{
    return at < end ? at : end - 1;
}

#pragma xover map(x < w, y < h) out(out)
ITEM(narrow_indices_and_border_rows)
{
    const unsigned next = (unsigned)x + 1, wrapped = (unsigned)x - 70;
    uint64_t sum = wrapped + (uint64_t)(int)(x * 0x2000000u);
    for (int dy = -1; dy <= 1; dy++) {
        if ((int)y + dy < 0 || (int)y + dy >= (int)h)
            continue;
        sum += words[(int)y + dy][below((int)x + 2, (int)w)] + words[y][next < w ? next : 0];
    }
    out[y][x] = sum;
}
/* NOLINTEND */
