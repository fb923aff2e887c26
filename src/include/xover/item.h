/* What a kernel's source file may call besides <math.h>. xover-generate needs no #include of it;
 * one lets an editor or a unit test compile the file as it stands. */
#ifndef XOVER_ITEM_H
#define XOVER_ITEM_H

#include <stddef.h>
#include <stdint.h>

/* The nearest of 0 to count - 1. An index that wrapped around below zero counts as negative. */
#define xover_clamp(index, count) xover_clamp_((int64_t)(index), (int64_t)(count))

static inline size_t xover_clamp_(int64_t index, int64_t count)
{
    int64_t last = count - 1;
    int64_t below_count = index < last ? index : last;
    return (size_t)(below_count > 0 ? below_count : 0);
}

#endif
