/* The schema's versions, and bringing a file from one to the next. */
#include "db/connection.h"
#include "db/query.h"

#include <stdio.h>

extern const char db_migration_1_sql[];

/* Entry n takes version n to n + 1. A released one is never edited: add another. */
static const char *const MIGRATIONS[] = {db_migration_1_sql};

int db_schema_version(void)
{
    return (int)(sizeof MIGRATIONS / sizeof *MIGRATIONS);
}

void db_migrate(struct db_connection *db)
{
    if (db->version == db_schema_version())
        return;
    for (int version = db->version; version < db_schema_version(); version++)
        db_run(db, MIGRATIONS[version], NULL);
    char stamp[96]; /* a pragma takes no parameters */
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d;",
             DB_APPLICATION_ID, db_schema_version());
    db_run(db, stamp, NULL);
    db->version = db_schema_version();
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
    if (db->failure || db->version == db_schema_version())
        return;
    sqlite3 *copy = NULL;
    db_check(db, sqlite3_open_v2("", &copy, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL));
    if (db->version > 0)
        db_copy(db, copy, "main");
    db_close(db);
    db->handle = copy;
    db_run(db, db_sql(db_read_sql, "begin_writing"), NULL);
    db_migrate(db);
}
