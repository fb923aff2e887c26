/* Draws a heat map of tile width against size, from the timings that the search left. */
#include "tools/command/report/sections.h"

#include <math.h>
#include <string.h>

enum {
    MAX_COLUMNS = 8, /* that fit a narrow screen */
    MAX_WIDTHS = 16
};

/* A cell's shade is how many of these its ratio to the column's best exceeds. */
static const double SHADE_RATIOS[] = {1.05, 1.25, 1.5, 2};

/* The fastest timing with one width at one shape. */
struct cell {
    double ns; /* 0: not measured */
    const char *schedule;
};

struct column {
    const char *shape;
    double size;
    size_t cell_count;
    struct cell cells[MAX_WIDTHS]; /* as the map's widths are ordered */
};

struct map {
    const char *parameter;
    int64_t widths[MAX_WIDTHS]; /* rising */
    size_t width_count;
    struct column columns[MAX_COLUMNS];
};

/* The timing's value of the parameter; false if it has none, or is not this map's. */
static bool read_width(const struct study *study, size_t device, size_t row, const char *parameter,
                       int64_t *width)
{
    const struct store_table *timings = study->results->views[VIEW_TIMINGS];
    const struct snapshot_device *stored = &study->snapshot->devices[device];
    struct schedule schedule;
    if (!cell_is(timings, row, "kernel", study->name) ||
        !cell_is(timings, row, "device", stored->label) ||
        !cell_is(timings, row, "residency", device == CPU_ID ? "host" : stored->label) ||
        !(store_cell(timings, row, "median_ns")->number > 0) ||
        !schedule_parse(study->description, stored_backend(stored),
                        store_cell(timings, row, "schedule")->text, &schedule))
        return false;
    const struct variant *variant = &study->description->variants[schedule.variant];
    for (size_t i = 0; i < variant->parameter_count; i++) {
        if (strcmp(variant->parameters[i].name, parameter) != 0)
            continue;
        *width = schedule.parameters[i];
        /* One thread takes the whole call, whatever the tile. */
        return (int)i != variant->tile_index || schedule_threads(study->description, &schedule) > 1;
    }
    return false;
}

static size_t width_place(const struct map *map, int64_t width)
{
    size_t place = 0;
    while (place < map->width_count && map->widths[place] < width)
        place++;
    return place;
}

static void find_widths(const struct study *study, size_t device, struct map *map)
{
    int64_t width;
    for (size_t row = 0; row < study->results->views[VIEW_TIMINGS]->row_count; row++) {
        if (map->width_count == MAX_WIDTHS ||
            !read_width(study, device, row, map->parameter, &width))
            continue;
        size_t place = width_place(map, width);
        if (place < map->width_count && map->widths[place] == width)
            continue;
        memmove(&map->widths[place + 1], &map->widths[place],
                (map->width_count++ - place) * sizeof width);
        map->widths[place] = width;
    }
}

/* The series is cut into equal stretches, and each shows its shape with the most widths. */
static void offer_column(const struct study *study, size_t series, const struct column *column,
                         struct map *map)
{
    const struct sweep *sweep = &study->sweeps[series];
    struct stop stop = {.size = column->size};
    if (column->cell_count < 2 || shape_parse(study->description, column->shape, stop.shape) ||
        !study_is_on_series(study, series, &stop))
        return;
    double first = sweep->stops[0].size,
           span = log(2 * sweep->stops[sweep->count - 1].size / first);
    double stretch = fmin(MAX_COLUMNS - 1, fmax(0, MAX_COLUMNS * log(stop.size / first) / span));
    struct column *place = &map->columns[(size_t)stretch];
    if (column->cell_count > place->cell_count)
        *place = *column;
}

/* The timings come by size, then shape, then rising time. */
static void find_columns(const struct study *study, size_t series, size_t device, struct map *map)
{
    const struct store_table *timings = study->results->views[VIEW_TIMINGS];
    struct column column = {.shape = ""};
    int64_t width;
    for (size_t row = 0; row < timings->row_count; row++) {
        if (!read_width(study, device, row, map->parameter, &width))
            continue;
        if (!cell_is(timings, row, "shape", column.shape)) {
            offer_column(study, series, &column, map);
            column = (struct column){.shape = store_cell(timings, row, "shape")->text,
                                     .size = store_cell(timings, row, "size")->number};
        }
        size_t place = width_place(map, width);
        if (place == map->width_count || map->widths[place] != width || column.cells[place].ns > 0)
            continue;
        column.cells[place] = (struct cell){store_cell(timings, row, "median_ns")->number,
                                            store_cell(timings, row, "schedule")->text};
        column.cell_count++;
    }
    offer_column(study, series, &column, map);
}

static void emit_cell(FILE *page, const struct column *column, const struct cell *cell)
{
    if (cell->ns == 0) {
        emit(page, "<td aria-label=\"not measured\">·");
        return;
    }
    double ratio = 1;
    for (size_t i = 0; i < MAX_WIDTHS; i++)
        if (column->cells[i].ns > 0)
            ratio = fmax(ratio, cell->ns / column->cells[i].ns);
    size_t shade = 0;
    while (shade < XOVER_COUNT(SHADE_RATIOS) && ratio > SHADE_RATIOS[shade])
        shade++;
    emit(page, "<td class=\"spot shade%zu\" title=\"size %s: %s\n%s\n%s\">", shade,
         human_size(column->size).text, column->shape, cell->schedule, page_ns(cell->ns).text);
    if (ratio == 1)
        emit(page, "<b>best</b>");
    else
        emit(page, "%s", page_ratio(ratio).text);
}

static void emit_map(FILE *page, const struct map *map)
{
    const struct column *end = map->columns + MAX_COLUMNS;
    emit(page, "<table class=\"tiles chart\"><tr><th><code>%s</code>", map->parameter);
    for (const struct column *column = map->columns; column < end; column++)
        if (column->cell_count)
            emit(page, "<th>%s", human_size(column->size).text);
    for (size_t i = 0; i < map->width_count; i++) {
        emit(page, "\n<tr><th>%s", human_size((double)map->widths[i]).text);
        for (const struct column *column = map->columns; column < end; column++)
            if (column->cell_count)
                emit_cell(page, column, &column->cells[i]);
    }
    emit(page, "\n</table>");
}

static bool has_columns(const struct map *map)
{
    for (size_t i = 0; i < MAX_COLUMNS; i++)
        if (map->columns[i].cell_count)
            return true;
    return false;
}

void emit_tiles(FILE *page, const struct study *study, size_t series, size_t device)
{
    static const char *const PARAMETERS[] = {"tile_w", "tile"};
    for (size_t i = 0; i < XOVER_COUNT(PARAMETERS); i++) {
        struct map map = {.parameter = PARAMETERS[i]};
        find_widths(study, device, &map);
        find_columns(study, series, device, &map);
        if (!has_columns(&map))
            continue;
        emit(page, "<figure><figcaption>Tile width against size on ");
        emit_device(page, device, study->snapshot->devices[device].label);
        emit(page, "<small>Run time over the best width’s at that size; a dot was not measured"
                   "</small></figcaption>\n");
        emit_map(page, &map);
        emit(page, "</figure>\n");
        return;
    }
}
