/* What the parts of xover-replay share: the table of rows, and the protocol. */
#ifndef XOVER_TOOLS_REPLAY_REPLAY_H
#define XOVER_TOOLS_REPLAY_REPLAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A CSV file without quoting, less its header. */
struct table {
    const char *path;
    size_t row_count, column_count;
    char **cells;
    char *text;
};

/* Every function that returns bool has printed the cause to stderr when it returns false. */
bool replay_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

bool table_read(struct table *table, const char *path); /* release it either way */
void table_free(struct table *table);
bool table_integer(const struct table *table, size_t row, size_t column, int64_t least,
                   int64_t most, int64_t *value);

/* Asks the scorer for a row's time, which is INFINITY if the row failed. */
bool replay_measure(size_t row, double *ns);
bool replay_choose(size_t row);

bool replay_space(const struct table *table, uint64_t seed, size_t budget);
bool replay_live(const struct table *table, uint64_t seed, size_t calls);
bool replay_sweep(const struct table *table, size_t budget);

#endif
