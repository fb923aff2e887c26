/* Opening a store, and its transactions. */
#include "db/store_private.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

extern const char db_store_sql[];

const char *store_sql(const char *name)
{
    return db_sql(db_store_sql, name);
}

int64_t store_now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static bool make_folders(const char *path, char error[STORE_ERROR_BYTES])
{
    char folder[DB_PATH_BYTES], buffer[128];
    snprintf(folder, sizeof folder, "%s", path);
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        struct stat status;
        *slash = '\0';
        if (stat(folder, &status) != 0 && mkdir(folder, 0777) != 0 && errno != EEXIST) {
            snprintf(error, STORE_ERROR_BYTES,
                     "%.300s cannot be written: its folder cannot be made (%s); name another file "
                     "with --db or XOVER_DB",
                     path, strerror_r(errno, buffer, sizeof buffer));
            return false;
        }
        *slash = '/';
    }
    return true;
}

void store_verify(struct db_connection *db, const char *pragma)
{
    sqlite3_stmt *row = db_prepare(db, store_sql(pragma), NULL);
    if (db_step(db, row)) {
        const char *finding = (const char *)sqlite3_column_text(row, 0);
        if (!finding || strcmp(finding, "ok") != 0)
            db_fail_damaged(db, "it fails SQLite's integrity check");
    }
    sqlite3_finalize(row);
}

struct store *store_open(const char *path, enum store_mode mode, char error[STORE_ERROR_BYTES])
{
    bool writing = mode == STORE_WRITE;
    if (writing && !path[0]) {
        snprintf(error, STORE_ERROR_BYTES, "no database is named; use --db, XOVER_DB or HOME");
        return NULL;
    }
    if (writing && !make_folders(path, error))
        return NULL;
    struct store *store = calloc(1, sizeof *store);
    if (!store) {
        snprintf(error, STORE_ERROR_BYTES, "out of host memory");
        return NULL;
    }
    store->is_writable = writing;
    db_open(&store->db, path, writing, STORE_LOCK_WAIT_MS);
    if (writing) {
        store_verify(&store->db, "quick_check");
        if (store->db.version == db_schema_version())
            db_run(&store->db, store_sql("try_writing"), NULL);
        db_migrate(&store->db);
    } else {
        db_migrate_copy(&store->db);
    }
    if (db_finish(&store->db))
        return store;
    snprintf(error, STORE_ERROR_BYTES, "%s", store->db.error);
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    db_close(&store->db);
    db_storage_free(store->storage);
    free(store);
}

const char *store_error(const struct store *store)
{
    return store->db.error;
}

void store_begin(struct store *store, bool writing)
{
    store->db.failure = SQLITE_OK;
    if (writing && !store_require(store, store->is_writable && !store->is_reading,
                                  "it is open for reading only"))
        return;
    if (!store->is_reading)
        db_begin(&store->db, writing);
    /* A newer xover may have migrated the file since the last transaction. */
    int64_t version = db_integer(&store->db, db_sql(db_read_sql, "schema_version"), NULL);
    store_require(store, version == store->db.version, "another program has changed its schema");
}

bool store_finish(struct store *store)
{
    return store->is_reading ? !store->db.failure : db_finish(&store->db);
}

bool store_require(struct store *store, bool condition, const char *what)
{
    if (!condition)
        db_fail(&store->db, SQLITE_MISUSE, "is left as it was: %s", what);
    return !store->db.failure;
}

bool store_require_bound(struct store *store)
{
    return store_require(store, store->device_count > 0, "no machine was named");
}

bool store_begin_reading(struct store *store)
{
    store_begin(store, false);
    if (store->db.failure)
        return store_finish(store);
    store->is_reading = true;
    return true;
}
