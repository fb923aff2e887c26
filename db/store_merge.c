/* Adding another database's results to this one. */
#include "db/reader.h"
#include "db/store_private.h"

#include <stdio.h>
#include <string.h>

static void verify_publications(struct db_connection *db)
{
    struct snapshot_storage *storage = NULL;
    struct db_reader reader = {.db = db, .storage = &storage};
    sqlite3_stmt *row = db_prepare(db, store_sql("all_publications"), NULL);
    while (db_step(db, row)) {
        struct snapshot_kernel kernel;
        if (!db_read_publication(&reader, sqlite3_column_int64(row, 0), &kernel))
            db_fail_damaged(db, "a kernel's results are incomplete or fail their checksum");
        db_storage_free(storage);
        storage = NULL;
    }
    sqlite3_finalize(row);
    db_reader_finish(&reader);
}

static void verify_images(struct db_connection *db)
{
    sqlite3_stmt *row = db_prepare(db, store_sql("all_images"), NULL);
    size_t bytes;
    while (db_step(db, row))
        if (!db_read_image(row, (uint64_t)sqlite3_column_int64(row, 2), &bytes))
            db_fail_damaged(db, "a compiled image fails its checksum");
    sqlite3_finalize(row);
}

/* Leaves the file open in today's schema, and locked against writers. */
static bool open_verified(struct db_connection *other, const char *path)
{
    if (db_open(other, path, false, STORE_LOCK_WAIT_MS) && other->version == 0)
        db_fail(other, SQLITE_EMPTY, other->handle ? "is empty" : "does not exist");
    store_verify(other, "integrity_check");
    store_verify(other, "foreign_key_check");
    db_migrate_copy(other);
    db_run(other, store_sql("touch_every_table"), NULL);
    verify_publications(other);
    verify_images(other);
    if (db_integer(other, store_sql("count_impossible_timings"), NULL) > 0)
        db_fail_damaged(other, "a timing is out of range");
    return !other->failure;
}

bool store_check(const char *path, char error[STORE_ERROR_BYTES])
{
    struct db_connection other;
    if (!open_verified(&other, path))
        snprintf(error, STORE_ERROR_BYTES, "%s", other.error);
    db_close(&other);
    return !other.failure;
}

static void merge_attached(struct db_connection *db, struct store_merged *out)
{
    out->machines = (size_t)db_integer(db, store_sql("count_new_machines"), NULL);
    db_run(db, store_sql("merge_models"), NULL);
    db_run(db, store_sql("merge_machines"), NULL);
    db_run(db, store_sql("merge_verdicts"), NULL);
    db_run(db, store_sql("drop_busy_timings"), NULL);
    out->timings = db_run(db, store_sql("merge_timings"), NULL);
    db_run(db, store_sql("merge_busy_timings"), NULL);
    db_run(db, store_sql("drop_rejected_publications"), NULL);
    db_run(db, store_sql("keep_better_publications"), NULL);
    out->kernels = (size_t)db_integer(db, store_sql("count_other_publications"), NULL);
    db_run(db, store_sql("merge_publications"), NULL);
    db_run(db, store_sql("place_overrides"), NULL);
    out->overrides = db_run(db, store_sql("merge_overrides"), NULL);
    db_run(db, store_sql("end_overrides"), NULL);
}

bool store_merge(struct store *store, const char *other_path, struct store_merged *out)
{
    struct db_connection *db = &store->db, other;
    db->failure = SQLITE_OK;
    db_run(db, store_sql("attach"), NULL);
    if (db->failure)
        return false;
    /* The merge works on a copy, so the other file is free again before this one is locked. */
    if (open_verified(&other, other_path) && db_finish(&other))
        db_copy(&other, db->handle, "other");
    db_close(&other);

    store_begin(store, true);
    db_run(db, store_sql("touch_every_table"), NULL);
    if (!db->failure && !other.failure) {
        merge_attached(db, out);
        /* This file's tables have been found in order, so what does not fit them is the other's. */
        if (db->failure && *db->misfit)
            db_fail(&other, SQLITE_CORRUPT,
                    "has tables or rows that xover did not write (%.120s); calibrate into a new "
                    "file, and merge that",
                    db->misfit);
    }
    if (other.failure) {
        db->failure = other.failure;
        memcpy(db->error, other.error, sizeof db->error);
    }
    bool is_merged = store_finish(store);
    db->failure = SQLITE_OK;
    db_run(db, store_sql("detach"), NULL);
    return is_merged;
}
