/* Checks that a call's arrays are laid out like those of an earlier call, which were found good.
 * It is on the path of every repeated call, so all that can be is worked out beforehand. */
#ifndef XOVER_RUNTIME_GUARD_H
#define XOVER_RUNTIME_GUARD_H

#include <xover/xover.h>

enum {
    GUARD_MAX_PAIRS = 24 /* a kernel with more takes the general path */
};

struct guarded_array {
    uint32_t argument;
    uint8_t low_bits; /* of the address, if its being aligned matters; else 0 */
    bool is_unaligned;
    size_t stride;
    uintptr_t last_start; /* beyond it, the array would wrap around */
};

/* Two arrays clash if `first` - `second` + `offset`, wrapping around, is below `width`. */
struct guarded_pair {
    uint32_t first, second;
    uintptr_t offset, width;
};

struct guard {
    uint32_t array_count, pair_count;
    uint32_t scalars; /* a bit for each argument that is one */
    struct guarded_array arrays[XOVER_MAX_ARGUMENTS];
    struct guarded_pair pairs[GUARD_MAX_PAIRS];
};

static inline bool guard_passes_pairs(const struct guard *guard, const xover_value *values)
{
    const struct guarded_pair *pair = guard->pairs;
    for (const struct guarded_pair *end = pair + guard->pair_count; pair < end; pair++)
        if ((uintptr_t)values[pair->first].data - (uintptr_t)values[pair->second].data +
                pair->offset <
            pair->width)
            return false;
    return true;
}

static inline bool guard_passes(const struct guard *guard, const xover_value *values)
{
    const struct guarded_array *array = guard->arrays;
    for (const struct guarded_array *end = array + guard->array_count; array < end; array++) {
        const xover_value *value = &values[array->argument];
        uintptr_t start = (uintptr_t)value->data;
        if (value->buffer || start - 1 >= array->last_start || value->stride != array->stride ||
            ((start & array->low_bits) != 0) != array->is_unaligned)
            return false;
    }
    for (uint32_t rest = guard->scalars; rest; rest &= rest - 1)
        if (values[__builtin_ctz(rest)].buffer)
            return false;
    return guard_passes_pairs(guard, values);
}

#endif
