/* Walks the cost model along each series. */
#include "src/dispatch/choices.h"

#include "src/core/status.h"
#include "src/dispatch/offers.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    MAX_RANGES = 24
}; /* of one series and residency; a longer table helps no reader */

struct walk {
    const struct model *model;
    const struct cost_table *table;
    struct device_facts devices[MAX_DEVICES];
    uint32_t all_devices;
    size_t series;
    struct array_location data[XOVER_MAX_ARGUMENTS];
    struct offers offers;
};

static double costs_at(void *user, double size, struct surface_estimate *costs)
{
    struct walk *walk = user;
    const struct description *description = walk->model->description;
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    struct extents extents;
    struct demand demand = {description, shape, &extents, walk->data, 1};
    bool is_valid = series_shape(description, walk->series, (uint64_t)size, shape) &&
                    shape_extents(description, shape, &extents) == XOVER_OK;
    if (is_valid)
        offers_list(walk->table, walk->devices, walk->all_devices, &demand, &walk->offers);
    for (size_t i = 0; costs && i < walk->offers.count; i++)
        costs[i] = is_valid ? walk->offers.costs[i] : (struct surface_estimate){INFINITY, 0, 0};
    return is_valid ? extents.size : size;
}

/* Calibration may have gone on past the series' end. */
static double series_top(const struct model *model, size_t series)
{
    const struct description *description = model->description;
    double top = (double)description->series[series].given->max_size;
    for (size_t i = 0; i < model->stored->contender_count; i++) {
        const struct snapshot_contender *contender = &model->stored->contenders[i];
        for (size_t j = 0; j < contender->point_count; j++) {
            const uint64_t *shape = contender->shapes + j * description->dimension_count;
            struct extents extents;
            if (shape_extents(description, shape, &extents) == XOVER_OK && extents.size > top &&
                shape_lies_on_series(description, series, shape, extents.size))
                top = extents.size;
        }
    }
    return top;
}

/* Appends one ladder; false if memory ran out. */
static bool walk_series(struct walk *walk, size_t residency, struct computed_choice *out,
                        size_t *count)
{
    const xover_series *series = walk->model->description->series[walk->series].given;
    struct surface_range ranges[MAX_RANGES];
    data_resident(walk->model->description, residency, walk->data);
    costs_at(walk, (double)series->min_size, NULL);
    if (!walk->offers.count)
        return true;
    size_t range_count =
        surface_ranges(costs_at, walk, walk->offers.count, (double)series->min_size,
                       series_top(walk->model, walk->series), ranges, MAX_RANGES);
    struct computed_choice *last = NULL;
    for (const struct surface_range *range = ranges; range < ranges + range_count; range++) {
        if (range->column == SURFACE_NO_COLUMN)
            continue;
        size_t contender =
            (size_t)(walk->offers.of[range->column].contender - walk->model->contenders);
        if (last && last->choice.contender == contender)
            continue;
        struct computed_choice choice = {
            .choice = {series->name, residency == CPU_ID ? SNAPSHOT_HOST : (int)residency, 0,
                       DBL_MAX, contender}};
        if (last) {
            last->choice.max_size = range->min_size - 1;
            choice.choice.min_size = range->min_size;
            choice.low_size = range->low_size;
            choice.high_size = range->high_size;
        }
        last = &out[(*count)++];
        *last = choice;
    }
    return range_count > 0;
}

xover_status choices_compute(const struct description *description,
                             const struct snapshot_device *stored_devices, size_t device_count,
                             const struct snapshot_kernel *kernel, struct computed_choice **out,
                             size_t *count)
{
    device_count = device_count < MAX_DEVICES ? device_count : MAX_DEVICES;
    struct model *model = model_create(description, stored_devices, kernel);
    struct walk walk = {.model = model};
    for (size_t i = 0; i < device_count; i++) {
        walk.devices[i] = (struct device_facts){.backend = stored_backend(&stored_devices[i]),
                                                .results = &stored_devices[i]};
        walk.all_devices |= device_bit(i);
    }
    *count = 0;
    *out = calloc(description->series_count * device_count * MAX_RANGES + 1, sizeof **out);
    bool has_memory = model && *out;
    for (; has_memory && walk.series < description->series_count; walk.series++) {
        uint64_t shape[XOVER_MAX_DIMENSIONS];
        series_shape(description, walk.series, description->series[walk.series].given->min_size,
                     shape);
        walk.table = model_cost_table(model, shape);
        /* A device whose transfers were never measured cannot be priced as a residency. */
        for (size_t device_id = 0; has_memory && walk.table && device_id < device_count;
             device_id++)
            if (device_id == CPU_ID ||
                stored_devices[device_id].transfers[DOWNLOAD][HOST_PAGEABLE].count)
                has_memory = walk_series(&walk, device_id, *out, count);
    }
    model_destroy(model);
    if (has_memory)
        return XOVER_OK;
    free(*out);
    *out = NULL;
    *count = 0;
    return fail_memory();
}
