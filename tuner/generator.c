/* Knows an input generator by what it produces, since a function has no text to hash. */
#include "tuner/generator.h"

#include "db/points.h"
#include "src/core/status.h"
#include "tuner/inputs.h"

#include <stdlib.h>

enum {
    SAMPLE_SIZE = 2048, /* about that of verification's small trials */
    SEED_COUNT = 4      /* a generator may choose between kinds of input by the seed */
};

static bool find_sample_shape(const struct description *description, size_t series, uint64_t *shape,
                              struct extents *extents)
{
    const xover_series *given = description->series[series].given;
    uint64_t sizes[] = {given->max_size < SAMPLE_SIZE ? given->max_size : SAMPLE_SIZE,
                        given->min_size};
    for (size_t i = 0; i < XOVER_COUNT(sizes); i++)
        if (series_shape(description, series, sizes[i], shape) &&
            shape_extents(description, shape, extents) == XOVER_OK && !extents->is_empty)
            return true;
    return false;
}

/* The caller frees `arrays`. */
static bool make_inputs(const struct description *description, const uint64_t *shape,
                        const struct extents *extents, uint64_t seed, xover_value *values,
                        void **arrays)
{
    for (size_t i = 0; i < description->argument_count; i++) {
        const struct argument *argument = &description->arguments[i];
        size_t bytes = extent_bytes(extents->of[i]);
        if (!argument->given->access) {
            values[i] = inputs_scalar(argument->given, &seed);
            continue;
        }
        arrays[i] = calloc(bytes + 1, 1);
        if (!arrays[i])
            return false;
        if (argument->given->access & XOVER_READ)
            inputs_fill(argument->given, arrays[i], bytes / argument->element_bytes, &seed);
        values[i] = xover_rows(arrays[i], argument->given->rows ? extents->of[i].row_bytes : 0);
    }
    for (size_t i = 0; i < description->argument_count; i++)
        values[i] = values[argument_owner(description, shape, i)];
    return true;
}

static bool hash_sample(const struct description *description, size_t series, uint64_t seed,
                        uint64_t *hash)
{
    uint64_t shape[XOVER_MAX_DIMENSIONS] = {0};
    struct extents extents;
    if (!find_sample_shape(description, series, shape, &extents))
        return true;
    xover_value values[XOVER_MAX_ARGUMENTS] = {0};
    void *arrays[XOVER_MAX_ARGUMENTS] = {0};
    bool has_memory = make_inputs(description, shape, &extents, seed, values, arrays);
    if (has_memory)
        description->kernel->generate(shape, values, seed);
    for (size_t i = 0; i < description->argument_count; i++) {
        if (has_memory)
            *hash = arrays[i]
                        ? db_hash(*hash, arrays[i], extent_bytes(extents.of[i]))
                        : db_hash(*hash, &values[i].u64, description->arguments[i].element_bytes);
        free(arrays[i]);
    }
    return has_memory;
}

xover_status generator_hash(const struct description *description, uint64_t *out)
{
    uint64_t hashes[2] = {0};
    for (size_t round = 0; round < XOVER_COUNT(hashes); round++)
        for (size_t series = 0; series < description->series_count; series++)
            for (uint64_t seed = 1; seed <= SEED_COUNT; seed++)
                if (!hash_sample(description, series, seed, &hashes[round]))
                    return fail_memory();
    *out = hashes[0] == hashes[1] ? hashes[0] : 0;
    return XOVER_OK;
}
