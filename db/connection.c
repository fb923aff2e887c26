/* An open database file that is known to be xover's, and its failures in words. */
#include "db/connection.h"

#include "db/query.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* Places in an SQLite file's header. */
enum {
    HEADER_BYTES = 100,
    JOURNAL_MODE_OFFSET = 18, /* 1 for a rollback journal, 2 for a write-ahead log */
    VERSION_OFFSET = 60,
    APPLICATION_ID_OFFSET = 68
};

enum {
    RETRY_NS = 2000000 /* short beside a commit, which is what a lock is usually held for */
};

static const char OTHER_FILE[] = "name another file";

void db_fail(struct db_connection *db, int code, const char *format, ...)
{
    if (db->failure)
        return;
    db->failure = code;
    db->misfit[0] = '\0';
    /* A long path must leave room for the cause. */
    size_t length = strlen(db->path), shown = length < 200 ? length : 200;
    int used = snprintf(db->error, sizeof db->error, "%s%.200s ", shown < length ? "..." : "",
                        db->path + length - shown);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(db->error + used, sizeof db->error - (size_t)used, format, arguments);
    va_end(arguments);
}

void db_fail_damaged(struct db_connection *db, const char *detail)
{
    db_fail(db, SQLITE_CORRUPT, "is damaged (%.120s); move it away and run `xover calibrate`",
            detail);
}

static void fail_to_open(struct db_connection *db, int system_error)
{
    char buffer[128];
    db_fail(db, SQLITE_CANTOPEN, "cannot be opened (%s); check it and its folder, or %s",
            strerror_r(system_error, buffer, sizeof buffer), OTHER_FILE);
}

static void fail_on_hot_journal(struct db_connection *db)
{
    db_fail(db, SQLITE_READONLY,
            "has a journal left by a writer that died, and cannot be recovered without write "
            "access; run `xover status` as a user who may write it and its folder");
}

static void fail_on_misfit(struct db_connection *db, const char *detail)
{
    if (db->failure)
        return;
    db_fail_damaged(db, detail);
    snprintf(db->misfit, sizeof db->misfit, "%s", detail);
}

bool db_check(struct db_connection *db, int result)
{
    int code = result & 0xff;
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    const char *detail = sqlite3_errmsg(db->handle);
    int system_error = db->handle ? sqlite3_system_errno(db->handle) : 0;
    if (result == SQLITE_READONLY_ROLLBACK || result == SQLITE_IOERR_DELETE)
        fail_on_hot_journal(db);
    else if (code == SQLITE_NOMEM)
        db_fail(db, code, "could not be used: out of host memory");
    else if (code == SQLITE_BUSY || code == SQLITE_LOCKED)
        db_fail(db, code, "is locked by another program; try again when that has finished");
    else if (code == SQLITE_READONLY)
        db_fail(db, code, "cannot be written: %s read-only; %s",
                result == SQLITE_READONLY_DIRECTORY ? "its folder is" : "it is", OTHER_FILE);
    else if (code == SQLITE_FULL || result == SQLITE_IOERR_WRITE)
        db_fail(db, code,
                "cannot be written: the disk or a quota is full, or the disk has failed. Earlier "
                "results are kept; make room, or %s",
                OTHER_FILE);
    else if (code == SQLITE_CANTOPEN)
        fail_to_open(db, system_error);
    else if (code == SQLITE_IOERR || code == SQLITE_PERM || code == SQLITE_PROTOCOL)
        db_fail(db, code, "could not be used (%s); check the disk, or %s", detail, OTHER_FILE);
    else if (code == SQLITE_INTERRUPT)
        db_fail_damaged(db, "reading it takes far too long");
    else if (code == SQLITE_ERROR || code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH)
        fail_on_misfit(db, detail);
    else
        db_fail_damaged(db, detail);
    return false;
}

static int wait_for_lock(void *data, int attempt)
{
    (void)attempt;
    struct db_connection *db = data;
    struct timespec now, pause = {.tv_nsec = RETRY_NS};
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t now_ns = (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
    if (!db->waiting_since_ns)
        db->waiting_since_ns = now_ns;
    if (now_ns - db->waiting_since_ns >= (int64_t)db->wait_ms * 1000000)
        return 0;
    nanosleep(&pause, NULL);
    return 1;
}

static int64_t big_endian_32(const unsigned char *bytes)
{
    return (int64_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

/* Through SQLite's own descriptor: closing a second one would drop this process's locks. */
static sqlite3_file *main_file(struct db_connection *db, sqlite3_int64 *bytes)
{
    sqlite3_file *file = NULL;
    *bytes = 0;
    sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (!file || !file->pMethods || !db_check(db, file->pMethods->xFileSize(file, bytes)))
        return NULL;
    return file;
}

static void check_version(struct db_connection *db, int64_t version)
{
    if (version > db_schema_version())
        db_fail(db, SQLITE_NOTADB,
                "is from a newer xover (schema %lld; this one knows %d); upgrade xover, or %s",
                (long long)version, db_schema_version(), OTHER_FILE);
    else if (version < 1)
        db_fail_damaged(db, "it has no schema version");
}

/* `sqlite3 .dump` keeps neither the application id nor the version, so such a file is known by its
 * tables. They are read through a connection that cannot change what may be a stranger's file. */
static bool is_restored_dump(struct db_connection *db, const unsigned char *header)
{
    if (db->failure || big_endian_32(header + APPLICATION_ID_OFFSET) != 0 ||
        big_endian_32(header + VERSION_OFFSET) != 0 || header[JOURNAL_MODE_OFFSET] != 1)
        return false;
    struct db_connection look = {.wait_ms = db->wait_ms};
    if (db_check(&look, sqlite3_open_v2(sqlite3_db_filename(db->handle, "main"), &look.handle,
                                        SQLITE_OPEN_READONLY, NULL)))
        sqlite3_busy_handler(look.handle, wait_for_lock, &look);
    bool is_ours = db_integer(&look, db_sql(db_read_sql, "has_schema_1"), NULL) != 0;
    if (look.failure == SQLITE_BUSY || look.failure == SQLITE_NOMEM)
        db_check(db, look.failure);
    db_close(&look);
    return is_ours;
}

/* Comes before any SQL, which would roll back or checkpoint a stranger's file. */
static void check_header(struct db_connection *db)
{
    static const char MAGIC[] = "SQLite format 3";
    unsigned char header[HEADER_BYTES] = {0};
    sqlite3_int64 bytes;
    sqlite3_file *file = main_file(db, &bytes);
    if (!file || bytes == 0)
        return;
    size_t length = bytes < HEADER_BYTES ? (size_t)bytes : HEADER_BYTES;
    db_check(db, file->pMethods->xRead(file, header, (int)length, 0));
    if (memcmp(header, MAGIC, length < sizeof MAGIC ? length : sizeof MAGIC) != 0)
        db_fail(db, SQLITE_NOTADB, "is not an SQLite database; %s", OTHER_FILE);
    else if (length < HEADER_BYTES)
        db_fail_damaged(db, "it is cut short");
    else if (is_restored_dump(db, header))
        db->is_restored = true;
    else if (big_endian_32(header + APPLICATION_ID_OFFSET) != DB_APPLICATION_ID)
        db_fail(db, SQLITE_NOTADB, "is another program's database, not xover's; %s", OTHER_FILE);
    else
        check_version(db, big_endian_32(header + VERSION_OFFSET));
}

/* Under the lock, and after any recovery, the file may differ from what check_header saw. */
static void check_content(struct db_connection *db)
{
    int64_t version = db_integer(db, db_sql(db_read_sql, "schema_version"), NULL);
    int64_t page_bytes = db_integer(db, db_sql(db_read_sql, "page_size"), NULL);
    sqlite3_int64 bytes;
    if (db->failure || !main_file(db, &bytes) || bytes == 0)
        return;
    if (db->is_restored && version == 0)
        version = 1;
    check_version(db, version);
    /* SQLite notices whole pages missing, but pads a partial one with zeros. */
    if (page_bytes <= 0 || bytes % page_bytes != 0)
        db_fail_damaged(db, "it is cut short");
    if (!db->failure)
        db->version = (int)version;
}

/* True if SQLite should be asked to open it. */
static bool check_path(struct db_connection *db, bool create)
{
    struct stat status;
    if (stat(db->path, &status) != 0) {
        if (errno != ENOENT)
            fail_to_open(db, errno);
        return create && !db->failure;
    }
    if (!S_ISREG(status.st_mode))
        db_fail(db, SQLITE_CANTOPEN, "is %s, not a database file; %s",
                S_ISDIR(status.st_mode) ? "a folder" : "a device, pipe or socket", OTHER_FILE);
    else if (status.st_size == 1) /* which SQLite takes for empty, and would overwrite */
        db_fail(db, SQLITE_NOTADB, "is not an SQLite database; %s", OTHER_FILE);
    return !db->failure;
}

bool db_open(struct db_connection *db, const char *path, bool create, int wait_ms)
{
    memset(db, 0, sizeof *db);
    db->wait_ms = wait_ms;
    if (snprintf(db->path, sizeof db->path, "%s", path) >= (int)sizeof db->path)
        fail_to_open(db, ENAMETOOLONG);
    if (db->failure || !check_path(db, create))
        return !db->failure;

    /* To SQLite, ":memory:" and "file:x" are not file names. */
    char plain[DB_PATH_BYTES + 2];
    snprintf(plain, sizeof plain, "%s%s", path[0] == '/' ? "" : "./", db->path);
    /* A reader asks for write access too, to recover a dead writer's journal where it may. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);
    if (!db_check(db, sqlite3_open_v2(plain, &db->handle, flags, NULL)))
        return false;
    sqlite3_extended_result_codes(db->handle, 1);
    sqlite3_busy_handler(db->handle, wait_for_lock, db);
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_FKEY, 1, NULL);
    check_header(db);
    if (create && sqlite3_db_readonly(db->handle, "main") == 1)
        db_check(db, SQLITE_READONLY);
    db_run(db, db_sql(db_read_sql, "configure"), NULL);
    db_run(db, db_sql(db_read_sql, create ? "begin_writing" : "begin_reading"), NULL);
    check_content(db);
    return !db->failure;
}

void db_close(struct db_connection *db)
{
    sqlite3_close(db->handle);
    db->handle = NULL;
}

void db_begin(struct db_connection *db, bool writing)
{
    db->failure = SQLITE_OK;
    db->waiting_since_ns = 0;
    db_run(db, db_sql(db_read_sql, writing ? "begin_writing" : "begin_reading"), NULL);
}

static void run_despite_failure(struct db_connection *db, const char *name)
{
    char error[DB_ERROR_BYTES];
    int failure = db->failure;
    memcpy(error, db->error, sizeof error);
    db->failure = SQLITE_OK;
    db_run(db, db_sql(db_read_sql, name), NULL);
    memcpy(db->error, error, sizeof error);
    db->failure = failure;
}

bool db_finish(struct db_connection *db)
{
    db->waiting_since_ns = 0;
    db_run(db, db_sql(db_read_sql, "commit"), NULL);
    if (db->handle && !sqlite3_get_autocommit(db->handle))
        run_despite_failure(db, "rollback");
    /* After a failed write SQLite leaves the journal for the next reader to play back. That must be
     * this one, since others may lack write access. */
    if (db->handle && (db->failure == SQLITE_FULL || db->failure == SQLITE_IOERR))
        run_despite_failure(db, "schema_version");
    return !db->failure;
}
