/* Arranges a kernel's stored results into tables and ladders. */
#include "src/dispatch/model.h"

#include "src/core/device_name.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

xover_backend stored_backend(const struct snapshot_device *device)
{
    struct device_pattern pattern;
    return device_pattern_parse(device->label, &pattern) ? XOVER_CPU : pattern.backend;
}

const struct snapshot_kernel *model_find_results(const struct snapshot *snapshot,
                                                 const struct description *description)
{
    const struct snapshot_kernel *found = NULL;
    for (size_t i = 0; i < snapshot->kernel_count; i++) {
        const struct snapshot_kernel *kernel = &snapshot->kernels[i];
        if (kernel->signature != description->signature ||
            kernel->dimension_count != description->dimension_count)
            continue;
        if (kernel->revision == description->revision)
            return kernel;
        if (!found)
            found = kernel;
    }
    return found;
}

static const uint64_t *point_shape(const struct model *model, const struct contender *contender,
                                   size_t point)
{
    return contender->stored->shapes + point * model->description->dimension_count;
}

/* A table's measurements while they are gathered. */
struct grid {
    struct surface_shape *shapes;
    struct surface_cell *cells;
    size_t shape_count, column_count;
};

/* Contenders list their shapes in much the same order, so the search starts at a `hint`. */
static size_t find_row(const struct description *description, struct grid *grid,
                       const uint64_t *shape, size_t hint)
{
    struct surface_shape wanted = {0};
    for (size_t i = 0; i < description->axis_count; i++)
        wanted.dimensions[i] = shape[description->axes[i]];
    for (size_t i = 0; i < grid->shape_count; i++) {
        size_t row = (hint + i) % grid->shape_count;
        if (memcmp(grid->shapes[row].dimensions, wanted.dimensions, sizeof wanted.dimensions) == 0)
            return row;
    }
    struct extents extents;
    if (shape_extents(description, shape, &extents))
        return SIZE_MAX;
    wanted.size = extents.size;
    wanted.bytes = total_bytes(description, &extents);
    grid->shapes[grid->shape_count] = wanted;
    memset(grid->cells + grid->shape_count * grid->column_count, 0,
           grid->column_count * sizeof *grid->cells);
    return grid->shape_count++;
}

static void fill_grid(const struct model *model, const struct cost_table *table, struct grid *grid)
{
    for (size_t column = 0; column < table->count; column++) {
        const struct contender *contender = table->contenders[column];
        size_t row = 0;
        for (size_t i = 0; i < contender->stored->point_count; i++) {
            const struct snapshot_point *point = &contender->stored->points[i];
            const uint64_t *shape = point_shape(model, contender, i);
            if (!shape_same_modes(model->description, shape, table->modes))
                continue;
            row = find_row(model->description, grid, shape, row + 1);
            if (row == SIZE_MAX)
                continue;
            struct surface_cell *cells = grid->cells + row * grid->column_count;
            cells[column] =
                (struct surface_cell){point->run_ns > 0 ? point->run_ns : INFINITY, point->noise};
            if (table->host_columns[column])
                cells[table->host_columns[column]] =
                    (struct surface_cell){point->host_ns, point->noise};
        }
    }
}

/* A device that was never timed from the host is priced by its transfer curves alone. */
static bool has_host_times(const struct cost_table *table, const struct grid *grid,
                           size_t contender)
{
    for (size_t i = 0; i < table->count; i++)
        for (size_t row = 0; table->contenders[i]->device == table->contenders[contender]->device &&
                             row < grid->shape_count;
             row++)
            if (grid->cells[row * grid->column_count + table->host_columns[i]].ns > 0)
                return true;
    return false;
}

static void share_transfers(const struct cost_table *table, struct grid *grid)
{
    struct surface_pair pairs[MAX_TABLE_CONTENDERS];
    size_t count = 0;
    for (size_t i = 0; i < table->count; i++)
        if (route_is_plain(&table->contenders[i]->schedule.route) &&
            (!table->host_columns[i] || has_host_times(table, grid, i)))
            pairs[count++] =
                (struct surface_pair){table->contenders[i]->stored->device, i,
                                      table->host_columns[i] ? table->host_columns[i] : i};
    for (size_t row = 0; row < grid->shape_count; row++)
        surface_share_transfers(grid->cells + row * grid->column_count, pairs, count);
}

static double least_ns(const struct cost_table *table, const struct grid *grid, size_t row,
                       bool on_device)
{
    double least = INFINITY;
    for (size_t column = 0; column < table->count; column++) {
        double ns = grid->cells[row * grid->column_count + column].ns;
        if (ns > 0 && (table->host_columns[column] != 0) == on_device)
            least = fmin(least, ns);
    }
    return least;
}

static double find_cpu_only_size(const struct cost_table *table, const struct grid *grid)
{
    double floor_ns = INFINITY, contested_size = INFINITY, size = 0;
    for (size_t row = 0; row < grid->shape_count; row++)
        floor_ns = fmin(floor_ns, least_ns(table, grid, row, true));
    if (isinf(floor_ns))
        return INFINITY;
    for (size_t row = 0; row < grid->shape_count; row++)
        if (least_ns(table, grid, row, false) > floor_ns)
            contested_size = fmin(contested_size, grid->shapes[row].size);
    for (size_t row = 0; row < grid->shape_count; row++)
        if (grid->shapes[row].size < contested_size)
            size = fmax(size, grid->shapes[row].size);
    return size;
}

static bool build_table(const struct model *model, struct cost_table *table)
{
    size_t point_count = 1;
    for (size_t i = 0; i < model->stored->contender_count; i++) {
        const struct contender *contender = &model->contenders[i];
        size_t before = point_count;
        for (size_t j = 0; contender->stored && j < contender->stored->point_count; j++)
            point_count += shape_same_modes(model->description, point_shape(model, contender, j),
                                            table->modes);
        if (point_count > before && table->count < MAX_TABLE_CONTENDERS)
            table->contenders[table->count++] = contender;
    }
    struct grid grid = {.column_count = table->count};
    if (!table->count)
        return true;
    for (size_t i = 0; i < table->count; i++)
        if (stored_backend(table->contenders[i]->device) != XOVER_CPU)
            table->host_columns[i] = (uint8_t)grid.column_count++;
        else
            table->cpu_columns = i + 1;
    grid.shapes = malloc(point_count * sizeof *grid.shapes);
    grid.cells = malloc(point_count * grid.column_count * sizeof *grid.cells);
    bool is_built = grid.shapes && grid.cells;
    if (is_built) {
        fill_grid(model, table, &grid);
        share_transfers(table, &grid);
        table->cpu_only_size = find_cpu_only_size(table, &grid);
        table->column_count = grid.column_count;
        table->surface = surface_create(model->description->axis_count, grid.shapes,
                                        grid.shape_count, grid.cells, grid.column_count);
        is_built = table->surface || grid.shape_count == 0;
    }
    free(grid.shapes);
    free(grid.cells);
    return is_built;
}

static const struct cost_table *find_table(const struct model *model, const uint64_t *shape)
{
    for (size_t i = 0; i < model->table_count; i++)
        if (shape_same_modes(model->description, shape, model->tables[i].modes))
            return &model->tables[i];
    return NULL;
}

static bool build_tables(struct model *model)
{
    for (size_t i = 0; i < model->stored->contender_count; i++) {
        const struct contender *contender = &model->contenders[i];
        for (size_t j = 0; contender->stored && j < contender->stored->point_count; j++) {
            const uint64_t *shape = point_shape(model, contender, j);
            if (find_table(model, shape))
                continue;
            struct cost_table *tables =
                realloc(model->tables, (model->table_count + 1) * sizeof *tables);
            if (!tables)
                return false;
            model->tables = tables;
            tables[model->table_count] = (struct cost_table){.modes = shape};
            if (!build_table(model, &tables[model->table_count++]))
                return false;
        }
    }
    return true;
}

static void build_ladders(struct model *model, const struct snapshot_device *devices)
{
    const struct description *description = model->description;
    const struct snapshot_choice *choice = model->stored->choices;
    for (size_t left = model->stored->choice_count, count; left; left -= count, choice += count) {
        count = 1;
        while (count < left && choice[count].residency == choice->residency &&
               strcmp(choice[count].series, choice->series) == 0)
            count++;
        uint64_t shape[XOVER_MAX_DIMENSIONS];
        for (size_t i = 0; i < description->series_count; i++)
            if (strcmp(description->series[i].given->name, choice->series) == 0 &&
                series_shape(description, i, description->series[i].given->min_size, shape))
                model->ladders[model->ladder_count++] = (struct ladder){
                    i, find_table(model, shape),
                    choice->residency == SNAPSHOT_HOST ? NULL : &devices[choice->residency], choice,
                    count};
    }
}

struct model *model_create(const struct description *description,
                           const struct snapshot_device *devices,
                           const struct snapshot_kernel *stored)
{
    struct model *model = calloc(1, sizeof *model);
    if (!model)
        return NULL;
    model->description = description;
    model->stored = stored;
    model->contenders = calloc(stored->contender_count + 1, sizeof *model->contenders);
    model->ladders = calloc(stored->choice_count + 1, sizeof *model->ladders);
    for (size_t i = 0; model->contenders && i < stored->contender_count; i++) {
        const struct snapshot_contender *given = &stored->contenders[i];
        struct contender *contender = &model->contenders[i];
        contender->device = &devices[given->device];
        if (!schedule_parse(description, stored_backend(contender->device), given->schedule,
                            &contender->schedule) ||
            description->variants[contender->schedule.variant].key != given->variant_key)
            continue;
        contender->stored = given;
        contender->threads = schedule_threads(description, &contender->schedule);
    }
    if (!model->contenders || !model->ladders || !build_tables(model)) {
        model_destroy(model);
        return NULL;
    }
    build_ladders(model, devices);
    return model;
}

void model_destroy(struct model *model)
{
    if (!model)
        return;
    for (size_t i = 0; i < model->table_count; i++)
        surface_destroy(model->tables[i].surface);
    free(model->tables);
    free(model->ladders);
    free(model->contenders);
    free(model);
}

const struct cost_table *model_cost_table(const struct model *model, const uint64_t *shape)
{
    const struct cost_table *table = model ? find_table(model, shape) : NULL;
    return table && table->surface ? table : NULL;
}

const struct contender *model_stored_choice(const struct model *model,
                                            const struct cost_table *table, const uint64_t *shape,
                                            double size, const struct snapshot_device *residency)
{
    for (size_t i = 0; i < model->ladder_count; i++) {
        const struct ladder *ladder = &model->ladders[i];
        if (ladder->residency != residency || ladder->table != table ||
            (model->description->axis_count > 1 &&
             !shape_lies_on_series(model->description, ladder->series, shape, size)))
            continue;
        const struct snapshot_choice *choice = ladder->choices;
        while (choice + 1 < ladder->choices + ladder->count && choice[1].min_size <= size)
            choice++;
        const struct contender *contender = &model->contenders[choice->contender];
        return contender->stored ? contender : NULL;
    }
    return NULL;
}
