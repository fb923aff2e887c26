/* Reading the verdicts that bar candidates from running. */
#include "db/points.h"
#include "db/reader.h"

uint64_t snapshot_variant_id(const char *kernel, uint64_t signature, const char *backend,
                             const char *name, uint64_t key, const char *library_version)
{
    uint64_t id = db_hash_number(db_hash_text(signature, kernel), key);
    return db_hash_text(db_hash_text(db_hash_text(id, backend), name), library_version);
}

void db_read_verdicts(struct db_reader *reader, const char *machine, struct snapshot *out)
{
    struct db_connection *db = reader->db;
    /* Most files have no rejection, and are spared compiling the long statement. */
    if (!db_integer(db, db_sql(db_read_sql, "has_rejection"), NULL))
        return;
    sqlite3_stmt *row = db_prepare(db, db_sql(db_read_sql, "doubted_verdicts"),
                                   DB_VALUES(DB_TEXT(":machine", machine)));
    while (db_step(db, row)) {
        struct snapshot_verdict verdict = {.variant = (uint64_t)sqlite3_column_int64(row, 1)};
        if (!db_find_slot(reader, sqlite3_column_int64(row, 0), &verdict.device))
            continue;
        verdict.library_version = db_text(db, reader->storage, row, 2);
        verdict.schedule = db_text(db, reader->storage, row, 3);
        if (sqlite3_column_type(row, 4) != SQLITE_NULL)
            verdict.rejection = db_text(db, reader->storage, row, 4);
        out->verdicts =
            db_grow(db, reader->storage, out->verdicts, out->verdict_count, sizeof verdict);
        if (out->verdicts)
            out->verdicts[out->verdict_count++] = verdict;
    }
    sqlite3_finalize(row);
}
