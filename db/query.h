/* Running the statements of the .sql files, and copying their results out.
 * Like all else on a connection, these do nothing once it has failed. */
#ifndef XOVER_DB_QUERY_H
#define XOVER_DB_QUERY_H

#include "db/connection.h"
#include "db/storage.h"

extern const char db_read_sql[];

/* The statements from the line "-- name: NAME" up to the next such line; NULL if there is none. */
const char *db_sql(const char *file, const char *name);

/* A value for a statement's named parameter. A statement takes those that it mentions. */
struct db_value {
    const char *name;
    int type; /* SQLITE_INTEGER, ... */
    int64_t integer;
    double real;
    const void *data; /* NULL binds NULL; it must outlive the statement's run */
    size_t bytes;
};

/* clang-format off */
#define DB_VALUES(...) (const struct db_value[]){__VA_ARGS__, {0}}
#define DB_INTEGER(key, value) {.name = (key), .type = SQLITE_INTEGER, .integer = (int64_t)(value)}
#define DB_REAL(key, value) {.name = (key), .type = SQLITE_FLOAT, .real = (value)}
#define DB_TEXT(key, value) {.name = (key), .type = SQLITE_TEXT, .data = (value)}
#define DB_BLOB(key, value, size) {.name = (key), .type = SQLITE_BLOB, .data = (value), .bytes = (size)}
/* clang-format on */

/* The first statement of `sql`, bound; the caller passes it to sqlite3_finalize. May be NULL. */
sqlite3_stmt *db_prepare(struct db_connection *db, const char *sql, const struct db_value *values);

/* Rewinds a statement and binds it again. */
void db_bind(struct db_connection *db, sqlite3_stmt *statement, const struct db_value *values);

/* True while there is a row. */
bool db_step(struct db_connection *db, sqlite3_stmt *statement);

/* Runs every statement of a group. Returns how many rows the last one changed. */
size_t db_run(struct db_connection *db, const char *sql, const struct db_value *values);

/* The first column of the first row; 0 if there is none. */
int64_t db_integer(struct db_connection *db, const char *sql, const struct db_value *values);

/* As db_storage_take, but running out of memory is the connection's failure. */
void *db_take(struct db_connection *db, struct snapshot_storage **storage, size_t count,
              size_t item_bytes);

/* An array of `count` items that has room for one more: `items` itself, or a longer copy. The
 * array began as NULL and has grown only by this. NULL on failure. */
void *db_grow(struct db_connection *db, struct snapshot_storage **storage, void *items,
              size_t count, size_t item_bytes);

/* Copies. NULL, or a failure, gives "". */
const char *db_keep(struct db_connection *db, struct snapshot_storage **storage, const char *text);
const char *db_text(struct db_connection *db, struct snapshot_storage **storage, sqlite3_stmt *row,
                    int column);

/* False unless the column holds a number from `low` to `high`. */
bool db_number(sqlite3_stmt *row, int column, double low, double high, double *out);

#endif
