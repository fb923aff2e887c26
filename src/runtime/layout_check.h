/* Checks that a call's arrays are laid out like those of an earlier call, which were found good.
 * It is on the path of every repeated call, so all that can be is worked out beforehand. */
#ifndef XOVER_RUNTIME_LAYOUT_CHECK_H
#define XOVER_RUNTIME_LAYOUT_CHECK_H

#include "src/memory/blocks.h"

#include <limits.h>

enum {
    LAYOUT_MAX_PAIRS = 24 /* a kernel with more takes the general path */
};

/* Two arrays clash if `first` - `second` + `offset`, wrapping around, is below `width`. */
struct checked_pair {
    uint32_t first, second;
    uintptr_t offset, width;
};

struct layout_check {
    uint32_t argument_count, pair_count;
    uint32_t watched; /* a bit for each array that a device could share if it were aligned, */
    uint32_t aligned; /* and for those of them that were */
    struct checked_argument {
        size_t stride;
        uintptr_t mask; /* all ones for an array, and 0 for a scalar */
    } arguments[XOVER_MAX_ARGUMENTS];
    struct checked_pair pairs[LAYOUT_MAX_PAIRS];
};

static inline uint32_t aligned_among(uint32_t arrays, const xover_value *values)
{
    for (uint32_t rest = arrays; rest; rest &= rest - 1)
        if ((uintptr_t)values[__builtin_ctz(rest)].data % SHARE_ALIGNMENT)
            arrays &= ~(rest & -rest);
    return arrays;
}

static inline bool layout_check_passes_pairs(const struct layout_check *check,
                                             const xover_value *values)
{
    for (uint32_t i = 0; i < check->pair_count; i++) {
        const struct checked_pair *pair = &check->pairs[i];
        if ((uintptr_t)values[pair->first].data - (uintptr_t)values[pair->second].data +
                pair->offset <
            pair->width)
            return false;
    }
    return true;
}

/* An array is at most half of the address space, so one that starts in the lower half cannot wrap
 * around. NULL is found by the same bit. */
static inline bool layout_check_passes_each(const struct layout_check *check,
                                            const xover_value *values)
{
    const struct checked_argument *argument = check->arguments;
    const xover_value *value = values, *end = values + check->argument_count;
    do {
        /* NOLINTNEXTLINE(clang-analyzer-core.*): a kernel has an argument at least */
        uintptr_t is_outside = ((uintptr_t)value->data - 1) >> (sizeof(uintptr_t) * CHAR_BIT - 1);
        if (((is_outside | (value->stride ^ argument->stride)) & argument->mask) |
            (uintptr_t)value->buffer)
            return false;
        argument++;
    } while (++value < end);
    return true;
}

static inline bool layout_check_passes(const struct layout_check *check, const xover_value *values)
{
    return layout_check_passes_each(check, values) && layout_check_passes_pairs(check, values) &&
           (!check->watched || aligned_among(check->watched, values) == check->aligned);
}

#endif
