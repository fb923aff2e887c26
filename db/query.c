/* Running the statements of the .sql files, and copying their results out. */
#include "db/query.h"

#include <string.h>

static const char MARKER[] = "\n-- name: ";

const char *db_sql(const char *file, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = strstr(file, MARKER); at; at = strstr(at, MARKER)) {
        at += sizeof MARKER - 1;
        if (strncmp(at, name, length) == 0 && at[length] == '\n')
            return at + length;
    }
    return NULL;
}

static int bind_one(sqlite3_stmt *statement, int index, const struct db_value *value)
{
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, index, value->data, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_blob64(statement, index, value->data, value->bytes, SQLITE_STATIC);
    }
}

void db_bind(struct db_connection *db, sqlite3_stmt *statement, const struct db_value *values)
{
    sqlite3_reset(statement);
    for (; statement && values && values->name && !db->failure; values++) {
        int index = sqlite3_bind_parameter_index(statement, values->name);
        if (index)
            db_check(db, bind_one(statement, index, values));
    }
}

sqlite3_stmt *db_prepare(struct db_connection *db, const char *sql, const struct db_value *values)
{
    sqlite3_stmt *statement = NULL;
    if (!sql)
        db_fail(db, SQLITE_INTERNAL, "could not be used: this build of xover lacks a statement");
    if (!db->failure)
        db_check(db, sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL));
    db_bind(db, statement, values);
    return statement;
}

bool db_step(struct db_connection *db, sqlite3_stmt *statement)
{
    if (db->failure || !statement)
        return false;
    int result = sqlite3_step(statement);
    return db_check(db, result) && result == SQLITE_ROW;
}

size_t db_run(struct db_connection *db, const char *sql, const struct db_value *values)
{
    do {
        sqlite3_stmt *statement = db_prepare(db, sql, values);
        if (!sql || !statement)
            break;
        sql += strlen(sqlite3_sql(statement));
        while (db_step(db, statement))
            continue;
        sqlite3_finalize(statement);
        while (sql[0] == '\n' && sql[1] == '\n')
            sql++;
    } while (strncmp(sql, MARKER, sizeof MARKER - 1) != 0);
    return db->failure ? 0 : (size_t)sqlite3_changes(db->handle);
}

int64_t db_integer(struct db_connection *db, const char *sql, const struct db_value *values)
{
    sqlite3_stmt *row = db_prepare(db, sql, values);
    int64_t value = db_step(db, row) ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_finalize(row);
    return value;
}

void *db_take(struct db_connection *db, struct snapshot_storage **storage, size_t count,
              size_t item_bytes)
{
    void *items = db_storage_take(storage, count, item_bytes);
    if (!items)
        db_check(db, SQLITE_NOMEM);
    return items;
}

void *db_grow(struct db_connection *db, struct snapshot_storage **storage, void *items,
              size_t count, size_t item_bytes)
{
    bool is_full = (count & (count - 1)) == 0; /* capacities are the powers of two */
    if (!is_full)
        return items;
    void *longer = db_take(db, storage, count ? 2 * count : 1, item_bytes);
    if (longer && count)
        memcpy(longer, items, count * item_bytes);
    return longer;
}

const char *db_keep(struct db_connection *db, struct snapshot_storage **storage, const char *text)
{
    size_t bytes = text ? strlen(text) + 1 : 0;
    char *copy = text ? db_take(db, storage, bytes, 1) : NULL;
    return copy ? memcpy(copy, text, bytes) : "";
}

const char *db_text(struct db_connection *db, struct snapshot_storage **storage, sqlite3_stmt *row,
                    int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    if (!text && sqlite3_errcode(db->handle) == SQLITE_NOMEM)
        db_check(db, SQLITE_NOMEM);
    return db_keep(db, storage, text);
}

bool db_number(sqlite3_stmt *row, int column, double low, double high, double *out)
{
    int type = sqlite3_column_type(row, column);
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
        return false;
    double value = sqlite3_column_double(row, column);
    if (!(value >= low && value <= high))
        return false;
    *out = value;
    return true;
}
