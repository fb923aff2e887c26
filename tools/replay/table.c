/* Reads the scorer's CSV file. */
#include "tools/replay/replay.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool read_text(struct table *table, FILE *file)
{
    size_t length = 0;
    for (size_t capacity = 1 << 16;; capacity *= 2) {
        char *grown = realloc(table->text, capacity + 1);
        if (!grown)
            return replay_fail("%s: out of memory", table->path);
        table->text = grown;
        length += fread(grown + length, 1, capacity - length, file);
        grown[length] = '\0';
        if (ferror(file))
            return replay_fail("%s: %s", table->path, strerror(errno));
        if (length < capacity)
            return true;
    }
}

static size_t count_of(const char *text, size_t length, char wanted)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += text[i] == wanted;
    return count;
}

static bool split_rows(struct table *table)
{
    char *line = table->text;
    size_t length = strcspn(line, "\r\n"), total = strlen(line);
    table->column_count = count_of(line, length, ',') + 1;
    table->cells = calloc(total + 1, sizeof *table->cells); /* a cell ends at each byte, at most */
    if (!table->cells)
        return replay_fail("%s: out of memory", table->path);
    line += length;
    line += strspn(line, "\r\n");
    while (*line) {
        length = strcspn(line, "\r\n");
        size_t count = count_of(line, length, ',') + 1;
        if (count != table->column_count)
            return replay_fail("%s: row %zu has %zu columns, but the header has %zu", table->path,
                               table->row_count, count, table->column_count);
        char *next = line + length + strspn(line + length, "\r\n");
        for (size_t column = 0; column < count; column++) {
            table->cells[table->row_count * count + column] = line;
            line += strcspn(line, ",\r\n");
            *line++ = '\0';
        }
        table->row_count++;
        line = next;
    }
    return table->row_count > 0 || replay_fail("%s: there are no rows", table->path);
}

bool table_read(struct table *table, const char *path)
{
    *table = (struct table){.path = path};
    FILE *file = fopen(path, "r");
    if (!file)
        return replay_fail("%s: %s", path, strerror(errno));
    bool read = read_text(table, file);
    fclose(file);
    return read && table->text && split_rows(table);
}

void table_free(struct table *table)
{
    free(table->cells);
    free(table->text);
}

bool table_integer(const struct table *table, size_t row, size_t column, int64_t least,
                   int64_t most, int64_t *value)
{
    const char *cell = table->cells[row * table->column_count + column];
    char *end = NULL;
    errno = 0;
    *value = strtoll(cell, &end, 10);
    if (end == cell || *end || errno || *value < least || *value > most)
        return replay_fail("%s: row %zu has '%s' where an integer from %lld to %lld belongs",
                           table->path, row, cell, (long long)least, (long long)most);
    return true;
}
