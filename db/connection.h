/* An open database file that is known to be xover's, and its failures in words.
 *
 * The first failure sticks: whatever follows does nothing until db_finish, so a run of statements
 * needs one check, at its end. */
#ifndef XOVER_DB_CONNECTION_H
#define XOVER_DB_CONNECTION_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DB_APPLICATION_ID = 0x584f5652, /* "XOVR" */
    DB_ERROR_BYTES = 1024,
    DB_PATH_BYTES = 4096
};

struct db_connection {
    sqlite3 *handle;  /* NULL if the file is missing */
    int version;      /* of the schema; 0 if the file is missing or empty */
    bool is_restored; /* from a dump, which loses the application id and the version */
    int failure;      /* an SQLite result code */
    int wait_ms;      /* for locks, in each transaction */
    int64_t waiting_since_ns;
    char error[DB_ERROR_BYTES];
    char misfit[128]; /* if the failure is a statement or a row that the tables refuse, why */
    char path[DB_PATH_BYTES];
};

/* Opens the file and begins a transaction, for writing if `create` is set. Call db_close even if
 * this fails. A missing file is no failure. The connection must not be moved. */
bool db_open(struct db_connection *db, const char *path, bool create, int wait_ms);
void db_close(struct db_connection *db);

/* Forgets an earlier failure. */
void db_begin(struct db_connection *db, bool writing);

/* Commits, or rolls back after a failure. True if there was none. */
bool db_finish(struct db_connection *db);

/* Each records a failure unless there is one already. The message gets the file's path in front. */
void db_fail(struct db_connection *db, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void db_fail_damaged(struct db_connection *db, const char *detail);
bool db_check(struct db_connection *db, int result); /* true if it is not an error */

/* ---- schema.c ---- */

int db_schema_version(void); /* the one that this release writes */

/* For a reader that does without a table of additions.sql, where a copy would take too long. */
bool db_has_table(struct db_connection *db, const char *name);

/* Brings the file up to that version and adds what it lacks of additions.sql, inside the caller's
 * transaction. */
void db_migrate(struct db_connection *db);

/* Lets a reader see an older, empty or missing file in today's schema without changing it: the
 * connection moves to a migrated copy in memory. Does nothing to a file that is up to date. */
void db_migrate_copy(struct db_connection *db);

/* Replaces the database `name` of the destination by the source's content. */
void db_copy(struct db_connection *source, sqlite3 *destination, const char *name);

#endif
