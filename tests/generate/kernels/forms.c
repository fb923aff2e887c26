/* Maps in three dimensions, structs, and items that share their outputs. */
#include "particle.h"

#include <math.h>
#include <stdlib.h>
#include <xover/item.h>

#pragma xover map(1 <= x < w - 1, 1 <= y < h - 1, 1 <= z < d - 1) inout(v) allow(fma)
void diffuse(int x, int y, int z, int w, int h, int d, const real u[d][h][w], real v[d][h][w])
{
    v[z][y][x] = u[z][y][x - 1] + u[z][y][x + 1] + u[z][y - 1][x] + u[z][y + 1][x] +
                 u[z - 1][y][x] + u[z + 1][y][x] - 6 * u[z][y][x];
}

typedef struct push {
    float velocity[2];
    uint8_t steps;
} push;

#pragma xover map(i < n) out(after) range(before.position, -8, 8) range(by.steps, 1, 3)
void advance(size_t i, size_t n, push by, bool kills, const particle before[n], particle after[n])
{
    particle moved = before[i];
    for (int axis = 0; axis < 2; axis++)
        moved.position[axis] += by.velocity[axis] * (float)by.steps;
    moved.is_alive &= !kills || moved.species == ION;
    after[i] = moved;
}

struct cell {
    double mass;
    int32_t balance, count;
};

static void add_to(struct cell *cell, float mass, int charge)
{
    cell->mass += mass;
    cell->balance -= charge;
    cell->count++;
}

#pragma xover map(i < n) accumulate(cells, weights) range(where, 0, m - 1) require(m > 0)
#pragma xover shape(n = size, m = 100) sizes(16, 4096)
void deposit(size_t i, size_t n, size_t m, const uint32_t where[n], const float mass[n],
             struct cell cells[m], float weights[2][m])
{
    add_to(&cells[where[i]], mass[i], (int)(i % 3));
    weights[i & 1][where[i]] += mass[i];
}

#pragma xover map(x < w, y < h) accumulate(counts) reduce(max)
uint8_t count_levels(size_t x, size_t y, size_t w, size_t h, const uint8_t image[h][w],
                     uint64_t counts[256])
{
    ++counts[image[y][x]];
    return image[y][x];
}

static void shuffle(size_t n, uint32_t order[n], uint64_t seed)
{
    srand48((long)seed);
    for (size_t i = 0; i < n; i++) {
        const size_t other = (size_t)lrand48() % (i + 1);
        order[i] = order[other];
        order[other] = (uint32_t)i;
    }
}

#pragma xover map(i < n) out(dst) unique(dst) inputs(shuffle)
void permute(size_t i, size_t n, const uint32_t order[n], const float src[n], float dst[n])
{
    dst[order[i]] = src[i];
}

/* The generator warns that this runs in order. */
#pragma xover map(i < n) inout(last) range(keys, 0, 255)
void find_last(size_t i, size_t n, const uint8_t keys[n], uint32_t last[256])
{
    last[keys[i]] = (uint32_t)i;
}

#pragma xover map(i < n) reduce(min)
float least(size_t i, size_t n, const float values[n])
{
    return values[i];
}

#pragma xover map(x < w, y < h, 1 <= z < d) reduce(*)
int64_t product(size_t x, size_t y, size_t z, size_t w, size_t h, size_t d,
                const int8_t signs[d][h][w])
{
    return signs[z][y][x] | 1;
}

typedef struct {
    float value;
    uint64_t index;
} peak;

static peak higher(peak a, peak b)
{
    return b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a;
}

#pragma xover map(i < n) reduce(higher, {-INFINITY, UINT64_MAX})
peak find_peak(size_t i, size_t n, const float values[n])
{
    return (peak){values[i], i};
}

#pragma xover map(i < n) reduce(+)
float sum_tenths(size_t i, size_t n)
{
    return i < n ? 0.1f : 0;
}
