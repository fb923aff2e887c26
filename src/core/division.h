/* Divides a call into parts: which slices each has, and what those touch of each array. */
#ifndef XOVER_CORE_DIVISION_H
#define XOVER_CORE_DIVISION_H

#include "src/core/schedule.h"

enum {
    /* Where a variant takes slices, an array's bytes keep their place within this many. */
    FOOTPRINT_ALIGNMENT = 128
};

struct slice_range {
    size_t begin, end;
};

/* A rectangle of an array. */
struct footprint {
    size_t first_row, first_byte;
    struct extent extent;
};

/* It points into its arguments. The masks have a bit for each argument. */
struct division {
    const struct description *description;
    const struct extents *extents;
    int64_t variables[FOOTPRINT_VARIABLE_COUNT];
    size_t slices; /* 1 if the call cannot be divided */
    int dimension; /* that a part has less of; NONE if the variant takes slices */
    struct extent
        steps[XOVER_MAX_ARGUMENTS]; /* with a dimension, what a slice adds to each array */
    uint32_t inputs_in_place, combined, sliceable;

    size_t count, granule; /* of parts; and the slices that each but the last has a multiple of */
    uint32_t own;          /* each part has its own piece of these arrays, and shares the others */
    size_t most_bytes[XOVER_MAX_ARGUMENTS]; /* of such a piece */
};

/* Starts with one part, which owns every array. Without `values`, scalars count as 0. */
void division_begin(struct division *division, const struct description *description,
                    size_t variant, const uint64_t *shape, const struct extents *extents,
                    const xover_value *values);

/* Makes `count` parts, or one for each slice if those are fewer. */
void division_split(struct division *division, size_t count);

/* What a part owns of some arrays at most, with room to align each. */
size_t division_part_bytes(const struct division *division, uint32_t arrays);

/* Makes more parts until that is within a limit. False, with nothing changed, if it cannot be. */
bool division_fit(struct division *division, uint32_t arrays, size_t limit_bytes);

/* About how many parts a schedule makes of a call on host arrays that fits its device. */
size_t division_estimate(const struct description *description, const struct schedule *schedule,
                         const uint64_t *shape);

struct slice_range division_range(const struct division *division, size_t part);

/* Of an array that parts own. An output in place stands for its input too. */
struct footprint division_footprint(const struct division *division, size_t argument,
                                    struct slice_range range);

/* The shape that a variant is given for some slices. */
void division_shape(const struct division *division, struct slice_range range,
                    uint64_t shape[XOVER_MAX_DIMENSIONS]);

/* The room that a piece takes beside others. */
static inline size_t piece_room(size_t bytes)
{
    return (bytes / FOOTPRINT_ALIGNMENT + 2) * FOOTPRINT_ALIGNMENT;
}

#endif
