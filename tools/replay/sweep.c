/* Replays a sweep: size placement picks the shapes, and the dispatcher's model picks the rows. */
#include "tools/replay/replay.h"

#include "tuner/plan/place.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEVICE_COLUMN,
    SCHEDULE_COLUMN,
    FIRST_DIMENSION_COLUMN
};

#define NO_ROW SIZE_MAX

struct sweep {
    const struct table *table;
    size_t dimension_count;
    struct surface_shape *shapes;
    size_t shape_count;
    size_t *candidates; /* a row that names each; the CPU's come first */
    size_t candidate_count;
    size_t *shape_of, *candidate_of; /* for each row */

    size_t *rows; /* for each shape and candidate */
    struct surface_shape *measured;
    size_t measured_count;
    struct surface_cell *cells; /* for each measured shape and candidate */
    struct surface_estimate *estimates;
};

static const char *cell(const struct sweep *sweep, size_t row, size_t column)
{
    return sweep->table->cells[row * sweep->table->column_count + column];
}

static bool add_shape(struct sweep *sweep, size_t row)
{
    struct surface_shape shape = {.size = 1.0};
    for (size_t i = 0; i < sweep->dimension_count; i++) {
        int64_t value = 0;
        if (!table_integer(sweep->table, row, FIRST_DIMENSION_COLUMN + i, 0, INT64_MAX, &value))
            return false;
        shape.dimensions[i] = (uint64_t)value;
        shape.size *= (double)value;
    }
    size_t index = 0;
    while (index < sweep->shape_count &&
           memcmp(sweep->shapes[index].dimensions, shape.dimensions, sizeof shape.dimensions) != 0)
        index++;
    if (index == sweep->shape_count)
        sweep->shapes[sweep->shape_count++] = shape;
    sweep->shape_of[row] = index;
    return true;
}

static void add_candidate(struct sweep *sweep, size_t row)
{
    size_t index = 0;
    for (; index < sweep->candidate_count; index++) {
        size_t other = sweep->candidates[index];
        if (strcmp(cell(sweep, row, DEVICE_COLUMN), cell(sweep, other, DEVICE_COLUMN)) == 0 &&
            strcmp(cell(sweep, row, SCHEDULE_COLUMN), cell(sweep, other, SCHEDULE_COLUMN)) == 0)
            break;
    }
    if (index == sweep->candidate_count)
        sweep->candidates[sweep->candidate_count++] = row;
    sweep->candidate_of[row] = index;
}

static bool index_rows(struct sweep *sweep)
{
    size_t row_count = sweep->table->row_count;
    sweep->shapes = calloc(row_count, sizeof *sweep->shapes);
    sweep->measured = calloc(row_count, sizeof *sweep->measured);
    sweep->candidates = calloc(row_count, sizeof *sweep->candidates);
    sweep->estimates = calloc(row_count, sizeof *sweep->estimates);
    sweep->shape_of = calloc(row_count, sizeof *sweep->shape_of);
    sweep->candidate_of = calloc(row_count, sizeof *sweep->candidate_of);
    if (!sweep->shapes || !sweep->measured || !sweep->candidates || !sweep->estimates ||
        !sweep->shape_of || !sweep->candidate_of)
        return replay_fail("out of memory");
    for (size_t row = 0; row < row_count; row++) {
        if (!add_shape(sweep, row))
            return false;
        if (strcmp(cell(sweep, row, DEVICE_COLUMN), "cpu") == 0)
            add_candidate(sweep, row);
    }
    for (size_t row = 0; row < row_count; row++)
        add_candidate(sweep, row);

    size_t cell_count = sweep->shape_count * sweep->candidate_count;
    sweep->rows = calloc(cell_count + 1, sizeof *sweep->rows);
    sweep->cells = calloc(cell_count + 1, sizeof *sweep->cells);
    if (!sweep->rows || !sweep->cells)
        return replay_fail("out of memory");
    for (size_t i = 0; i < cell_count; i++)
        sweep->rows[i] = NO_ROW;
    for (size_t row = 0; row < row_count; row++)
        sweep->rows[sweep->shape_of[row] * sweep->candidate_count + sweep->candidate_of[row]] = row;
    return true;
}

static bool measure_shape(struct sweep *sweep, size_t shape)
{
    size_t count = sweep->candidate_count;
    struct surface_cell *cells = &sweep->cells[sweep->measured_count * count];
    sweep->measured[sweep->measured_count++] = sweep->shapes[shape];
    for (size_t i = 0; i < count; i++) {
        size_t row = sweep->rows[shape * count + i];
        cells[i].ns = INFINITY;
        if (row != NO_ROW && !replay_measure(row, &cells[i].ns))
            return false;
    }
    return true;
}

static bool measure_shapes(struct sweep *sweep, size_t budget)
{
    struct place_contest everyone = {0, sweep->candidate_count, 1.0};
    while (sweep->measured_count < budget) {
        struct place_problem problem = {
            .dimension_count = sweep->dimension_count,
            .shapes = sweep->measured,
            .shape_count = sweep->measured_count,
            .cells = sweep->cells,
            .column_count = sweep->candidate_count,
            .contests = &everyone,
            .contest_count = 1,
            .pool = sweep->shapes,
            .pool_count = sweep->shape_count,
            .costly_ns = INFINITY, /* the budget counts shapes */
        };
        struct place_choice choice;
        if (!place_next(&problem, &choice))
            return replay_fail("out of memory");
        if (choice.index == SIZE_MAX)
            break;
        if (!measure_shape(sweep, choice.index))
            return false;
    }
    return true;
}

static bool choose_row(const struct sweep *sweep, const struct surface *surface, size_t shape)
{
    size_t count = sweep->candidate_count, any_row = NO_ROW;
    const size_t *rows = &sweep->rows[shape * count];
    surface_predict(surface, sweep->shapes[shape].dimensions, sweep->shapes[shape].size,
                    sweep->estimates);
    for (size_t i = count; i-- > 0;) {
        if (rows[i] == NO_ROW)
            sweep->estimates[i].ns = INFINITY;
        else
            any_row = rows[i];
    }
    size_t winner = surface_choose(sweep->estimates, count);
    return replay_choose(winner != SURFACE_NO_COLUMN ? rows[winner] : any_row);
}

static bool choose_rows(const struct sweep *sweep)
{
    struct surface *surface =
        surface_create(sweep->dimension_count, sweep->measured, sweep->measured_count, sweep->cells,
                       sweep->candidate_count);
    bool done = surface || replay_fail("out of memory");
    for (size_t shape = 0; done && shape < sweep->shape_count; shape++)
        done = choose_row(sweep, surface, shape);
    surface_destroy(surface);
    return done;
}

bool replay_sweep(const struct table *table, size_t budget)
{
    if (table->column_count <= FIRST_DIMENSION_COLUMN ||
        table->column_count > FIRST_DIMENSION_COLUMN + SURFACE_MAX_DIMENSIONS)
        return replay_fail("%s must have a device, a schedule and 1 to %d dimensions", table->path,
                           SURFACE_MAX_DIMENSIONS);
    struct sweep sweep = {.table = table,
                          .dimension_count = table->column_count - FIRST_DIMENSION_COLUMN};
    bool done = index_rows(&sweep) && measure_shapes(&sweep, budget) && choose_rows(&sweep);
    free(sweep.estimates);
    free(sweep.cells);
    free(sweep.measured);
    free(sweep.rows);
    free(sweep.candidate_of);
    free(sweep.shape_of);
    free(sweep.candidates);
    free(sweep.shapes);
    return done;
}
