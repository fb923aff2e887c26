/* Replays a space: the rows are configurations, and the tuner's search picks among them. */
#include "tools/replay/replay.h"

#include "tuner/plan/search.h"

#include <stdlib.h>

static bool read_values(const struct table *table, int32_t *values)
{
    for (size_t row = 0; row < table->row_count; row++) {
        for (size_t column = 0; column < table->column_count; column++) {
            int64_t value = 0;
            if (!table_integer(table, row, column, INT32_MIN, INT32_MAX, &value))
                return false;
            values[row * table->column_count + column] = (int32_t)value;
        }
    }
    return true;
}

static bool run_search(struct search *search, size_t budget)
{
    for (size_t spent = 0; spent < budget; spent++) {
        size_t row = search_ask(search);
        double ns = 0.0;
        if (row == SEARCH_NONE)
            break;
        if (!replay_measure(row, &ns))
            return false;
        if (!search_tell(search, row, ns))
            return replay_fail("out of memory");
    }
    /* The protocol wants an answer even if all failed; an untried row may yet run. */
    size_t row = search_best(search) != SEARCH_NONE ? search_best(search) : search_ask(search);
    return replay_choose(row != SEARCH_NONE ? row : 0);
}

bool replay_space(const struct table *table, uint64_t seed, size_t budget)
{
    if (table->column_count > SPACE_MAX_PARAMETERS)
        return replay_fail("%s has %zu parameters; the most is %d", table->path,
                           table->column_count, SPACE_MAX_PARAMETERS);
    int32_t *values = calloc(table->row_count * table->column_count, sizeof *values);
    if (!values)
        return replay_fail("out of memory");
    bool done = read_values(table, values);
    if (done) {
        struct space space;
        bool listed = space_init(&space, table->column_count, table->row_count, values);
        struct search *search = listed ? search_create(&space, seed) : NULL;
        done = search ? run_search(search, budget) : replay_fail("out of memory");
        search_destroy(search);
        space_release(&space);
    }
    free(values);
    return done;
}
