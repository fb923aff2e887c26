/* Finds whether two sets of rows meet. */
#include "src/memory/region.h"

bool regions_overlap(const struct region *one, const struct region *other)
{
    if (one->space != other->space || !one->row_bytes || !other->row_bytes)
        return false;
    /* Whichever row ends first skips past all of its rows that end before the other begins. */
    const struct region *regions[2] = {one, other};
    size_t rows[2] = {0, 0};
    while (rows[0] < one->rows && rows[1] < other->rows) {
        uintptr_t begins[2] = {one->begin + rows[0] * one->stride,
                               other->begin + rows[1] * other->stride};
        size_t first = begins[1] < begins[0];
        uintptr_t end = begins[first] + regions[first]->row_bytes;
        if (end > begins[!first])
            return true;
        rows[first] += (begins[!first] - end) / regions[first]->stride + 1;
    }
    return false;
}
