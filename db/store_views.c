/* Reading the public views into tables in memory. */
#include "db/store_private.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const STATEMENTS[VIEW_COUNT] = {
    [VIEW_MACHINES] = "view_machines",
    [VIEW_DEVICES] = "view_devices",
    [VIEW_BROKEN_ICDS] = "view_broken_icds",
    [VIEW_KERNELS] = "view_kernels",
    [VIEW_DESCRIPTIONS] = "view_descriptions",
    [VIEW_TIMINGS] = "view_timings",
    [VIEW_TRANSFERS] = "view_transfers",
    [VIEW_CHOICES] = "view_choices",
    [VIEW_CROSSOVERS] = "view_crossovers",
    [VIEW_REJECTIONS] = "view_rejections",
    [VIEW_OVERRIDES] = "view_overrides",
    [VIEW_REJECTED_DEVICES] = "view_rejected_devices",
    [VIEW_STRAY_OVERRIDES] = "view_stray_overrides",
};

static struct store_cell read_cell(struct db_connection *db, struct store_table *table,
                                   sqlite3_stmt *row, int column)
{
    struct store_cell cell = {.text = ""};
    cell.column = table->row_count ? table->cells[column].column
                                   : db_keep(db, &table->storage, sqlite3_column_name(row, column));
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER) {
        cell.type = CELL_INTEGER;
        cell.integer = sqlite3_column_int64(row, column);
        cell.number = (double)cell.integer;
    } else if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(row, column))) {
        cell.type = CELL_REAL;
        cell.number = sqlite3_column_double(row, column);
    } else if (type != SQLITE_NULL) {
        cell.type = CELL_TEXT;
        cell.text = db_text(db, &table->storage, row, column);
    }
    return cell;
}

static void read_rows(struct db_connection *db, sqlite3_stmt *row, struct store_table *table)
{
    table->column_count = (size_t)sqlite3_column_count(row);
    for (; db_step(db, row); table->row_count++) {
        table->cells = db_grow(db, &table->storage, table->cells, table->row_count,
                               table->column_count * sizeof *table->cells);
        for (size_t i = 0; table->cells && i < table->column_count; i++)
            table->cells[table->row_count * table->column_count + i] =
                read_cell(db, table, row, (int)i);
    }
}

struct store_table *store_query(struct store *store, enum store_view view,
                                const struct store_filter *filter)
{
    struct store_filter wanted = filter ? *filter : (struct store_filter){0};
    struct store_table *table = calloc(1, sizeof *table);
    store_begin(store, false);
    sqlite3_stmt *row = db_prepare(
        &store->db, store_sql(STATEMENTS[view]),
        DB_VALUES(DB_TEXT(":first_machine", wanted.machine ? wanted.machine : ""),
                  DB_TEXT(":last_machine", wanted.machine ? wanted.machine : "\x7f"),
                  DB_TEXT(":profile", wanted.profile), DB_TEXT(":kernel", wanted.kernel)));
    if (table)
        read_rows(&store->db, row, table);
    else
        db_check(&store->db, SQLITE_NOMEM);
    sqlite3_finalize(row);
    if (store_finish(store))
        return table;
    store_table_free(table);
    return NULL;
}

void store_table_free(struct store_table *table)
{
    if (table)
        db_storage_free(table->storage);
    free(table);
}

const struct store_cell *store_cell(const struct store_table *table, size_t row, const char *column)
{
    static const struct store_cell ABSENT = {.column = "", .text = ""};
    for (size_t i = 0; row < table->row_count && i < table->column_count; i++)
        if (strcmp(table->cells[i].column, column) == 0)
            return &table->cells[row * table->column_count + i];
    return &ABSENT;
}
