/* Checks that a call's arrays are laid out like those of an earlier call, which were found good.
 * It is on the path of every repeated call, so all that can be is worked out beforehand. */
#ifndef XOVER_RUNTIME_LAYOUT_CHECK_H
#define XOVER_RUNTIME_LAYOUT_CHECK_H

#include <xover/xover.h>

enum {
    LAYOUT_MAX_PAIRS = 24 /* a kernel with more takes the general path */
};

struct checked_array {
    uint32_t argument;
    uint8_t low_bits; /* of the address, if its being aligned matters; else 0 */
    bool is_unaligned;
    size_t stride;
    uintptr_t last_start; /* beyond it, the array would wrap around */
};

/* Two arrays clash if `first` - `second` + `offset`, wrapping around, is below `width`. */
struct checked_pair {
    uint32_t first, second;
    uintptr_t offset, width;
};

struct layout_check {
    uint32_t array_count, pair_count;
    uint32_t scalars; /* a bit for each argument that is one */
    struct checked_array arrays[XOVER_MAX_ARGUMENTS];
    struct checked_pair pairs[LAYOUT_MAX_PAIRS];
};

static inline bool layout_check_passes_pairs(const struct layout_check *check,
                                             const xover_value *values)
{
    const struct checked_pair *pair = check->pairs;
    for (const struct checked_pair *end = pair + check->pair_count; pair < end; pair++)
        if ((uintptr_t)values[pair->first].data - (uintptr_t)values[pair->second].data +
                pair->offset <
            pair->width)
            return false;
    return true;
}

static inline bool layout_check_passes(const struct layout_check *check, const xover_value *values)
{
    const struct checked_array *array = check->arrays;
    for (const struct checked_array *end = array + check->array_count; array < end; array++) {
        const xover_value *value = &values[array->argument];
        uintptr_t start = (uintptr_t)value->data;
        if (value->buffer || start - 1 >= array->last_start || value->stride != array->stride ||
            ((start & array->low_bits) != 0) != array->is_unaligned)
            return false;
    }
    for (uint32_t rest = check->scalars; rest; rest &= rest - 1)
        if (values[__builtin_ctz(rest)].buffer)
            return false;
    return layout_check_passes_pairs(check, values);
}

#endif
