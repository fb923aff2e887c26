/* Finds the slices of a call's parts, and their footprints. */
#include "src/core/division.h"

#include <string.h>

enum {
    /* Parts start at round numbers of slices, which suit vectors and tiles, as long as that leaves
     * them about equal. */
    MOST_GRANULE = 1024,
    LEAST_GRANULES = 4,
    /* Each try takes time in proportion to its parts. */
    MOST_FITTING_TRIES = 12
};

static bool has(uint32_t mask, size_t argument)
{
    return mask >> argument & 1;
}

static size_t divide_up(size_t a, size_t b)
{
    return a / b + (a % b != 0);
}

/* A formula that overflows says nothing, so it stands for the widest bound. */
static size_t bound(const struct formula *formula, const int64_t *variables, size_t length,
                    size_t widest)
{
    int64_t value = formula_value(formula, variables, (int64_t)widest);
    if (value == FORMULA_OVERFLOW)
        return widest;
    return value < 0 ? 0 : (size_t)value < length ? (size_t)value : length;
}

static struct footprint described_footprint(const struct division *division, size_t index,
                                            struct slice_range range)
{
    const struct argument *argument = &division->description->arguments[index];
    struct extent whole = division->extents->of[index];
    size_t length = argument->given->rows ? whole.rows : whole.row_bytes;
    int64_t variables[FOOTPRINT_VARIABLE_COUNT];
    memcpy(variables, division->variables, sizeof variables);
    variables[SLICE_BEGIN] = (int64_t)range.begin;
    variables[SLICE_END] = (int64_t)range.end;
    size_t first = bound(&argument->first, variables, length, 0);
    size_t end = bound(&argument->end, variables, length, length);
    if (argument->in_place_of != NONE && division->inputs_in_place) {
        const struct argument *input = &division->description->arguments[argument->in_place_of];
        size_t input_first = bound(&input->first, variables, length, 0);
        size_t input_end = bound(&input->end, variables, length, length);
        first = input_first < first ? input_first : first;
        end = input_end > end ? input_end : end;
    }
    size_t count = end > first ? end - first : 0;
    return argument->given->rows ? (struct footprint){first, 0, {whole.row_bytes, count}}
                                 : (struct footprint){0, first, {count, 1}};
}

struct footprint division_footprint(const struct division *division, size_t argument,
                                    struct slice_range range)
{
    struct extent whole = division->extents->of[argument];
    size_t count = range.end - range.begin;
    if (count == division->slices || !has(division->sliceable, argument))
        return (struct footprint){0, 0, whole};
    if (division->dimension == NONE)
        return described_footprint(division, argument, range);
    struct extent step = division->steps[argument];
    return (struct footprint){range.begin * step.rows,
                              range.begin * step.row_bytes,
                              {step.row_bytes ? count * step.row_bytes : whole.row_bytes,
                               step.rows ? count * step.rows : whole.rows}};
}

/* False unless the array grows with the dimension in proportion, in one direction, or not at all.
 */
static bool find_step(const struct division *division, size_t index, size_t dimension,
                      struct extent *step)
{
    const struct argument *argument = &division->description->arguments[index];
    struct extent whole = division->extents->of[index];
    size_t slices = (size_t)division->variables[dimension];
    int64_t variables[XOVER_MAX_DIMENSIONS];
    memcpy(variables, division->variables, sizeof variables);
    variables[dimension] = 1;
    size_t rows = (size_t)formula_value(&argument->rows, variables, 1);
    size_t row_bytes =
        (size_t)formula_value(&argument->elements, variables, 0) * argument->element_bytes;
    *step = (struct extent){row_bytes == whole.row_bytes ? 0 : row_bytes,
                            rows == whole.rows ? 0 : rows};
    if (row_bytes != whole.row_bytes)
        return rows == whole.rows && row_bytes * slices == whole.row_bytes;
    if (rows != whole.rows)
        return rows * slices == whole.rows;
    return !(argument->given->access & XOVER_WRITE) || has(division->combined, index);
}

/* Of the divisible dimensions, takes the first that leaves the fewest bytes for parts to share. */
static void slice_by_dimension(struct division *division)
{
    const struct description *description = division->description;
    double least_bytes = 0;
    for (uint32_t rest = description->divisible; rest; rest &= rest - 1) {
        size_t dimension = (size_t)__builtin_ctz(rest);
        struct extent steps[XOVER_MAX_ARGUMENTS] = {0};
        uint32_t sliceable = 0;
        double shared_bytes = 0;
        bool is_usable = division->variables[dimension] > 1;
        for (size_t i = 0; is_usable && i < description->argument_count; i++) {
            if (!extent_bytes(division->extents->of[i]))
                continue;
            is_usable = find_step(division, i, dimension, &steps[i]);
            if (steps[i].rows || steps[i].row_bytes)
                sliceable |= 1U << i;
            else
                shared_bytes += (double)extent_bytes(division->extents->of[i]);
        }
        if (!is_usable || (division->dimension != NONE && shared_bytes >= least_bytes))
            continue;
        least_bytes = shared_bytes;
        division->dimension = (int)dimension;
        division->slices = (size_t)division->variables[dimension];
        division->sliceable = sliceable;
        memcpy(division->steps, steps, sizeof steps);
    }
}

/* An array of which one slice may touch most is better copied once. */
static void slice_by_footprints(struct division *division)
{
    const struct description *description = division->description;
    int64_t slices = formula_value(&description->slices, division->variables, 0);
    division->slices = slices > 1 ? (size_t)slices : 1;
    const struct slice_range ends[] = {{0, 1}, {division->slices - 1, division->slices}};
    for (size_t i = 0; slices > 1 && i < description->argument_count; i++) {
        size_t half_bytes = extent_bytes(division->extents->of[i]) / 2;
        if (half_bytes && !has(division->combined, i) &&
            extent_bytes(described_footprint(division, i, ends[0]).extent) <= half_bytes &&
            extent_bytes(described_footprint(division, i, ends[1]).extent) <= half_bytes)
            division->sliceable |= 1U << i;
    }
}

static int64_t integer_of(xover_type type, xover_value value)
{
    return type == XOVER_U32 ? (int64_t)value.u32 : type == XOVER_I32 ? value.i32 : value.i64;
}

void division_begin(struct division *division, const struct description *description,
                    size_t variant, const uint64_t *shape, const struct extents *extents,
                    const xover_value *values)
{
    *division = (struct division){
        .description = description, .extents = extents, .slices = 1, .dimension = NONE};
    memcpy(division->variables, shape, description->dimension_count * sizeof *shape);
    bool is_in_place = description->in_place_index != NONE && shape[description->in_place_index];
    for (size_t i = 0; i < description->argument_count; i++) {
        const struct argument *argument = &description->arguments[i];
        if (values && !argument->given->access)
            division->variables[FIRST_SCALAR + i] = integer_of(argument->given->type, values[i]);
        if (is_in_place && argument->in_place_of != NONE)
            division->inputs_in_place |= 1U << argument->in_place_of;
        if (description->extended.uses[i].sharing == XOVER_SHARING_COMBINED)
            division->combined |= 1U << i;
    }
    if (description->variants[variant].divides)
        (description->divisible ? slice_by_dimension : slice_by_footprints)(division);
    division_split(division, 1);
}

struct slice_range division_range(const struct division *division, size_t part)
{
    size_t granules = divide_up(division->slices, division->granule);
    size_t share = granules / division->count, longer = granules % division->count;
    size_t begin = (part * share + (part < longer ? part : longer)) * division->granule;
    size_t end = begin + (share + (part < longer)) * division->granule;
    return (struct slice_range){begin, end < division->slices ? end : division->slices};
}

/* False if parts that write the array could meet in it. */
static bool measure_pieces(struct division *division, size_t argument)
{
    const xover_argument *given = division->description->arguments[argument].given;
    bool is_described = division->dimension == NONE && has(division->sliceable, argument);
    size_t low = SIZE_MAX, high = 0; /* of all the pieces so far */
    division->most_bytes[argument] = 0;
    for (size_t part = 0; part < (is_described ? division->count : 1); part++) {
        struct footprint piece =
            division_footprint(division, argument, division_range(division, part));
        size_t bytes = extent_bytes(piece.extent);
        size_t first = piece.first_row * piece.extent.row_bytes + piece.first_byte;
        if (!bytes)
            continue;
        if ((given->access & XOVER_WRITE) && first < high && first + bytes > low)
            return false;
        low = first < low ? first : low;
        high = first + bytes > high ? first + bytes : high;
        if (bytes > division->most_bytes[argument])
            division->most_bytes[argument] = bytes;
    }
    return division->most_bytes[argument] > 0;
}

void division_split(struct division *division, size_t count)
{
    division->count = count < 1 ? 1 : count < division->slices ? count : division->slices;
    division->granule = MOST_GRANULE;
    while (division->granule > 1 &&
           division->slices / division->count / division->granule < LEAST_GRANULES)
        division->granule /= 2;
    uint32_t candidates =
        division->count == 1 ? UINT32_MAX : division->sliceable | division->combined;
    division->own = 0;
    for (size_t i = 0; i < division->description->argument_count; i++)
        if (has(candidates & ~division->inputs_in_place, i) && measure_pieces(division, i))
            division->own |= 1U << i;
}

size_t division_part_bytes(const struct division *division, uint32_t arrays)
{
    size_t bytes = 0;
    for (uint32_t rest = arrays & division->own; rest; rest &= rest - 1)
        bytes += piece_room(division->most_bytes[__builtin_ctz(rest)]);
    return bytes;
}

/* What one slice in the middle needs, which no number of parts will lessen. */
static size_t least_part_bytes(const struct division *division, uint32_t arrays)
{
    struct slice_range one = {division->slices / 2, division->slices / 2 + 1};
    size_t bytes = 0;
    for (uint32_t rest =
             arrays & (division->sliceable | division->combined) & ~division->inputs_in_place;
         rest; rest &= rest - 1)
        bytes += piece_room(
            extent_bytes(division_footprint(division, (size_t)__builtin_ctz(rest), one).extent));
    return bytes;
}

bool division_fit(struct division *division, uint32_t arrays, size_t limit_bytes)
{
    size_t first_count = division->count, bytes = division_part_bytes(division, arrays);
    if (bytes <= limit_bytes)
        return true;
    size_t least_bytes = least_part_bytes(division, arrays);
    if (least_bytes > limit_bytes)
        return false;
    if (first_count == 1) { /* which counts the arrays that parts would share */
        division_split(division, 2);
        bytes = division_part_bytes(division, arrays);
    }
    for (int i = 0; i < MOST_FITTING_TRIES && bytes > limit_bytes; i++) {
        double count = (double)division->count * (double)(bytes - least_bytes + 1) /
                       (double)(limit_bytes - least_bytes + 1);
        count += count * i / MOST_FITTING_TRIES + 1;
        division_split(division, count < (double)division->slices ? (size_t)count : SIZE_MAX);
        bytes = division_part_bytes(division, arrays);
    }
    if (bytes > limit_bytes)
        division_split(division, first_count);
    return bytes <= limit_bytes;
}

size_t division_estimate(const struct description *description, const struct schedule *schedule,
                         const uint64_t *shape)
{
    struct extents extents;
    struct division division;
    if (route_is_plain(&schedule->route) || shape_extents(description, shape, &extents))
        return 1;
    division_begin(&division, description, schedule->variant, shape, &extents, NULL);
    division_split(&division, schedule->route.parts);
    if (schedule->route.staging)
        division_fit(&division, UINT32_MAX, route_block_bytes(&schedule->route));
    return division.count;
}

void division_shape(const struct division *division, struct slice_range range,
                    uint64_t shape[XOVER_MAX_DIMENSIONS])
{
    memcpy(shape, division->variables, XOVER_MAX_DIMENSIONS * sizeof *shape);
    if (division->dimension != NONE)
        shape[division->dimension] = range.end - range.begin;
}
