/* An application that links SQLite itself, and has the database open while xover reads it. */
#include "call.h"

#include <sqlite3.h>
#include <stdlib.h>

static bool is_stored_choice(sqlite3 *database, const xover_decision *ran)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(database,
                       "SELECT 1 FROM choices WHERE kernel = 'add_i32' AND series = 'default' AND "
                       "residency = 'host' AND ?1 BETWEEN min_size AND coalesce(max_size, ?1) AND "
                       "device = ?2 AND schedule = ?3",
                       -1, &query, NULL);
    sqlite3_bind_int(query, 1, LENGTH);
    sqlite3_bind_text(query, 2, ran->device, -1, SQLITE_STATIC);
    sqlite3_bind_text(query, 3, ran->schedule, -1, SQLITE_STATIC);
    const bool is_found = sqlite3_step(query) == SQLITE_ROW;
    sqlite3_finalize(query);
    return is_found;
}

int main(void)
{
    sqlite3 *database = NULL;
    xover_context *ctx = NULL;
    xover_decision ran = {0};
    const bool is_agreed =
        sqlite3_open_v2(getenv("XOVER_DB"), &database, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK &&
        xover_open(NULL, &ctx) == XOVER_OK && call_is_right(ctx, &ran) &&
        is_stored_choice(database, &ran);
    xover_close(ctx);
    sqlite3_close(database);
    if (is_agreed)
        puts("the database and the library agree");
    return !is_agreed;
}
