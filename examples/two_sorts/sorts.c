/* Two sorts on the CPU: one that starts at once, and one that scales. */
#include "sorts.h"

#include <stdlib.h>

void insertion_sort(uint32_t *keys, size_t n)
{
    for (size_t i = 1; i < n; i++) {
        uint32_t key = keys[i];
        size_t place = i;
        for (; place > 0 && keys[place - 1] > key; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

static void sort_by_byte(const uint32_t *from, uint32_t *to, size_t n, unsigned shift)
{
    size_t starts[257] = {0};
    for (size_t i = 0; i < n; i++)
        starts[(from[i] >> shift & 255) + 1]++;
    for (size_t byte = 1; byte < 256; byte++)
        starts[byte] += starts[byte - 1];
    for (size_t i = 0; i < n; i++)
        to[starts[from[i] >> shift & 255]++] = from[i];
}

void radix_sort(uint32_t *keys, size_t n)
{
    uint32_t *spare = calloc(n + 1, sizeof *spare);
    if (!spare)
        abort();
    for (unsigned shift = 0; shift < 32; shift += 16) {
        sort_by_byte(keys, spare, n, shift);
        sort_by_byte(spare, keys, n, shift + 8);
    }
    free(spare);
}
