/* Reading the rows that users type into `overrides`. */
#include "db/reader.h"

#include <float.h>
#include <string.h>

enum {
    MAX_OVERRIDES = 1000 /* each is looked at when a kernel is bound; the message names this */
};

/* Not isspace and tolower, which follow the application's locale. */
static bool is_blank(char letter)
{
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

/* Trimmed and in lower case; NULL if nothing is left. */
static const char *read_name(struct db_reader *reader, sqlite3_stmt *row, int column)
{
    const char *text = db_text(reader->db, reader->storage, row, column);
    while (is_blank(*text))
        text++;
    size_t length = strlen(text);
    while (length && is_blank(text[length - 1]))
        length--;
    char *name = length ? db_take(reader->db, reader->storage, length + 1, 1) : NULL;
    for (size_t i = 0; name && i < length; i++)
        name[i] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]);
    return name;
}

/* Leaves *size alone for NULL, and for the empty text that importing a CSV file makes of it. */
static bool read_size(struct db_reader *reader, sqlite3_stmt *row, int column, double *size)
{
    return db_number(row, column, 0, DBL_MAX, size) || !read_name(reader, row, column);
}

static struct snapshot_override read_override(struct db_reader *reader, sqlite3_stmt *row)
{
    struct snapshot_override out = {.row = sqlite3_column_int64(row, 0), .max_size = DBL_MAX};
    out.kernel = read_name(reader, row, 1);
    out.series = read_name(reader, row, 2);
    out.residency = read_name(reader, row, 3);
    out.device = read_name(reader, row, 4);
    out.schedule = read_name(reader, row, 5);
    if (!read_size(reader, row, 6, &out.min_size))
        out.problem = "min_size is not a plain number of 0 or more, such as 1000000 or 1e6";
    else if (!read_size(reader, row, 7, &out.max_size))
        out.problem = "max_size is not a plain number of 0 or more, such as 1000000 or 1e6";
    else if (out.min_size > out.max_size)
        out.problem = "min_size is above max_size, so it applies to no size";
    else if (!out.device && !out.schedule)
        out.problem = "it names neither a device nor a schedule";
    return out;
}

void db_read_overrides(struct db_reader *reader, sqlite3_stmt *row, struct snapshot *out)
{
    while (out->override_count <= MAX_OVERRIDES && db_step(reader->db, row)) {
        struct snapshot_override *rows =
            db_grow(reader->db, reader->storage, out->overrides, out->override_count, sizeof *rows);
        if (!rows)
            return;
        out->overrides = rows;
        rows[out->override_count] = read_override(reader, row);
        if (out->override_count == MAX_OVERRIDES)
            rows[MAX_OVERRIDES].problem = "only the newest 1000 rows are followed";
        out->override_count++;
    }
}
