/* The schema's versions, and bringing a file from one to the next. */
#include "db/connection.h"
#include "db/query.h"

#include <stdio.h>

extern const char db_migration_1_sql[], db_additions_sql[];

/* Entry n takes version n to n + 1. A released one is never edited: add another. */
static const char *const MIGRATIONS[] = {db_migration_1_sql};

/* The tables of additions.sql. */
static const char *const ADDED_TABLES[] = {"verdict_criteria", "busy_timing", "publication_basis"};

int db_schema_version(void)
{
    return (int)(sizeof MIGRATIONS / sizeof *MIGRATIONS);
}

bool db_has_table(struct db_connection *db, const char *name)
{
    return db->handle && sqlite3_table_column_metadata(db->handle, "main", name, NULL, NULL, NULL,
                                                       NULL, NULL, NULL) == SQLITE_OK;
}

static bool is_up_to_date(struct db_connection *db)
{
    bool is_current = db->version == db_schema_version() && !db->is_restored;
    for (size_t i = 0; is_current && i < sizeof ADDED_TABLES / sizeof *ADDED_TABLES; i++)
        is_current = db_has_table(db, ADDED_TABLES[i]);
    return is_current;
}

void db_migrate(struct db_connection *db)
{
    if (db->failure || is_up_to_date(db))
        return;
    for (int version = db->version; version < db_schema_version(); version++)
        db_run(db, MIGRATIONS[version], NULL);
    db_run(db, db_additions_sql, NULL);
    char stamp[96]; /* a pragma takes no parameters */
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d;",
             DB_APPLICATION_ID, db_schema_version());
    db_run(db, stamp, NULL);
    db->version = db_schema_version();
    db->is_restored = false;
}

void db_copy(struct db_connection *source, sqlite3 *destination, const char *name)
{
    if (source->failure)
        return;
    sqlite3_backup *backup = sqlite3_backup_init(destination, name, source->handle, "main");
    db_check(source, backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(destination));
    sqlite3_backup_finish(backup);
}

void db_migrate_copy(struct db_connection *db)
{
    if (db->failure || is_up_to_date(db))
        return;
    sqlite3 *copy = NULL;
    db_check(db,
             sqlite3_open_v2(":memory:", &copy, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL));
    if (db->version > 0)
        db_copy(db, copy, "main");
    db_close(db);
    db->handle = copy;
    db_run(db, db_sql(db_read_sql, "begin_writing"), NULL);
    db_migrate(db);
}
