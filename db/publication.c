/* Reading what calibration published, believing none of it unchecked. */
#include "db/points.h"
#include "db/reader.h"

#include <float.h>
#include <string.h>

/* Far beyond what calibration writes; they bound what a damaged count can allocate. */
enum {
    MAX_CONTENDERS = 1 << 14,
    MAX_CHOICES = 1 << 16
};

void db_reader_finish(struct db_reader *reader)
{
    sqlite3_finalize(reader->publication);
    sqlite3_finalize(reader->tolerances);
    sqlite3_finalize(reader->contenders);
    sqlite3_finalize(reader->choices);
    reader->publication = reader->tolerances = reader->contenders = reader->choices = NULL;
}

static sqlite3_stmt *rows_of(struct db_reader *reader, sqlite3_stmt **kept, const char *name,
                             int64_t publication)
{
    if (!*kept)
        *kept = db_prepare(reader->db, db_sql(db_read_sql, name), NULL);
    db_bind(reader->db, *kept, DB_VALUES(DB_INTEGER(":publication", publication)));
    return *kept;
}

bool db_find_slot(const struct db_reader *reader, int64_t slot, size_t *device)
{
    for (*device = 0; *device < reader->slot_count; ++*device)
        if (reader->slots[*device] == slot)
            return true;
    return false;
}

static bool read_count(sqlite3_stmt *row, int column, size_t limit, size_t *out)
{
    int64_t value = sqlite3_column_int64(row, column);
    *out = (size_t)value;
    return sqlite3_column_type(row, column) == SQLITE_INTEGER && (uint64_t)value <= limit;
}

static bool read_contender(struct db_reader *reader, sqlite3_stmt *row, size_t dimension_count,
                           struct snapshot_contender *out)
{
    out->schedule = db_text(reader->db, reader->storage, row, 2);
    out->variant_key = (uint64_t)sqlite3_column_int64(row, 3);
    const unsigned char *blob = sqlite3_column_blob(row, 5);
    if (!blob || !db_number(row, 4, 0, DB_MAX_NS, &out->startup_ns) ||
        !db_points_count((size_t)sqlite3_column_bytes(row, 5), dimension_count, &out->point_count))
        return false;
    out->shapes = db_take(reader->db, reader->storage, out->point_count * dimension_count,
                          sizeof *out->shapes);
    out->points = db_take(reader->db, reader->storage, out->point_count, sizeof *out->points);
    return out->shapes && out->points && db_points_unpack(out, dimension_count, blob);
}

static bool read_contenders(struct db_reader *reader, int64_t id, size_t expected,
                            struct snapshot_kernel *out)
{
    out->contenders = db_take(reader->db, reader->storage, expected, sizeof *out->contenders);
    sqlite3_stmt *row = rows_of(reader, &reader->contenders, "publication_contenders", id);
    size_t seen = 0;
    for (; db_step(reader->db, row); seen++) {
        if (seen == expected || sqlite3_column_int64(row, 0) != (int64_t)seen)
            return false;
        struct snapshot_contender *contender = &out->contenders[out->contender_count];
        if (!read_contender(reader, row, out->dimension_count, contender))
            return false;
        if (db_find_slot(reader, sqlite3_column_int64(row, 1), &contender->device))
            out->contender_count++;
    }
    return seen == expected;
}

/* Each series and residency is covered by rising ranges that do not overlap. */
static bool follows(const struct snapshot_choice *before, const struct snapshot_choice *choice)
{
    return before->series != choice->series || before->residency != choice->residency ||
           before->max_size < choice->min_size;
}

static bool read_choices(struct db_reader *reader, int64_t id, size_t expected,
                         size_t contender_count, struct snapshot_kernel *out)
{
    out->choices = db_take(reader->db, reader->storage, expected, sizeof *out->choices);
    sqlite3_stmt *row = rows_of(reader, &reader->choices, "publication_choices", id);
    const char *series = "";
    size_t seen = 0;
    for (; db_step(reader->db, row); seen++) {
        const char *name = (const char *)sqlite3_column_text(row, 0);
        if (seen == expected || !name)
            return false;
        if (strcmp(name, series) != 0)
            series = db_keep(reader->db, reader->storage, name);
        struct snapshot_choice choice = {series, SNAPSHOT_HOST, 0, DBL_MAX, 0};
        if (!db_number(row, 2, 0, DBL_MAX, &choice.min_size) ||
            (sqlite3_column_type(row, 3) != SQLITE_NULL &&
             !db_number(row, 3, choice.min_size, DBL_MAX, &choice.max_size)) ||
            !read_count(row, 4, MAX_CONTENDERS, &choice.contender) ||
            choice.contender >= contender_count)
            return false;
        if (sqlite3_column_type(row, 1) != SQLITE_NULL) {
            size_t device;
            if (!db_find_slot(reader, sqlite3_column_int64(row, 1), &device))
                continue;
            choice.residency = (int)device;
        }
        if (out->choice_count && !follows(&out->choices[out->choice_count - 1], &choice))
            return false;
        out->choices[out->choice_count++] = choice;
    }
    return seen == expected;
}

static uint64_t read_tolerances(struct db_reader *reader, int64_t id)
{
    if (!reader->tolerances && !db_has_table(reader->db, "publication_basis"))
        return 0;
    sqlite3_stmt *row = rows_of(reader, &reader->tolerances, "publication_tolerances", id);
    return db_step(reader->db, row) ? (uint64_t)sqlite3_column_int64(row, 0) : 0;
}

bool db_read_publication(struct db_reader *reader, int64_t id, struct snapshot_kernel *out)
{
    memset(out, 0, sizeof *out);
    sqlite3_stmt *row = rows_of(reader, &reader->publication, "publication", id);
    size_t contender_count, choice_count;
    if (!db_step(reader->db, row) ||
        !read_count(row, 3, SNAPSHOT_MAX_DIMENSIONS, &out->dimension_count) ||
        !read_count(row, 4, MAX_CONTENDERS, &contender_count) ||
        !read_count(row, 5, MAX_CHOICES, &choice_count))
        return false;
    out->signature = (uint64_t)sqlite3_column_int64(row, 0);
    out->revision = (uint64_t)sqlite3_column_int64(row, 1);
    out->is_settled = sqlite3_column_int64(row, 2) != 0;
    out->tolerances = read_tolerances(reader, id);
    if (!read_contenders(reader, id, contender_count, out) ||
        !read_choices(reader, id, choice_count, contender_count, out))
        return false;
    if (out->contender_count < contender_count)
        out->choice_count = 0;
    return !reader->db->failure;
}

static void add_transfer(struct db_reader *reader, sqlite3_stmt *row, struct snapshot_device *out)
{
    size_t direction, memory;
    struct transfer_point point;
    if (!read_count(row, 0, DIRECTION_COUNT - 1, &direction) ||
        !read_count(row, 1, HOST_MEMORY_COUNT - 1, &memory) ||
        !db_number(row, 2, 1, (double)INT64_MAX, &point.bytes) ||
        !db_number(row, 3, FLT_MIN, DB_MAX_NS, &point.ns))
        return;
    struct transfer_curve *curve = &out->transfers[direction][memory];
    if (curve->count && point.bytes <= curve->points[curve->count - 1].bytes)
        return;
    struct transfer_point *points =
        db_grow(reader->db, reader->storage, curve->points, curve->count, sizeof point);
    if (!points)
        return;
    curve->points = points;
    points[curve->count++] = point;
}

void db_read_model(struct db_reader *reader, int64_t model, struct snapshot_device *out)
{
    const struct db_value *values = DB_VALUES(DB_INTEGER(":model", model));
    out->startup_ns = 0;
    memset(out->transfers, 0, sizeof out->transfers);
    sqlite3_stmt *row = db_prepare(reader->db, db_sql(db_read_sql, "model_startup"), values);
    if (db_step(reader->db, row))
        db_number(row, 0, 0, DB_MAX_NS, &out->startup_ns);
    sqlite3_finalize(row);
    row = db_prepare(reader->db, db_sql(db_read_sql, "model_transfers"), values);
    while (db_step(reader->db, row))
        add_transfer(reader, row, out);
    sqlite3_finalize(row);
}

const void *db_read_image(sqlite3_stmt *row, uint64_t key, size_t *bytes)
{
    const void *content = sqlite3_column_blob(row, 1);
    *bytes = (size_t)sqlite3_column_bytes(row, 1);
    if (!content || db_hash(key, content, *bytes) != (uint64_t)sqlite3_column_int64(row, 0))
        return NULL;
    return content;
}
