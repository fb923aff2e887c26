/* One machine's stored results, read at one moment, for the commands that present them. */
#ifndef XOVER_TOOLS_COMMAND_RESULTS_H
#define XOVER_TOOLS_COMMAND_RESULTS_H

#include "db/store.h"
#include "tools/command/command.h"

struct results {
    char machine[64]; /* --machine; else the one whose results calls here would follow */
    char notice[512]; /* why that is not quite this machine; usually empty */
    /* That machine's rows under --profile, of every kernel. NULL for those not asked for. */
    struct store_table *views[VIEW_COUNT];
};

/* Returns an exit status, having complained unless it is EXIT_DONE; having no results is a
 * failure. Call results_free either way. */
int results_read(const struct invocation *invocation, const enum store_view *views, size_t count,
                 struct results *out);
void results_free(struct results *results);

/* Refuses a --profile that the database has never heard of; returns an exit status likewise. */
int results_check_profile(const struct invocation *invocation);

bool cell_is(const struct store_table *table, size_t row, const char *column, const char *text);

/* Says of a row of VIEW_REJECTED_DEVICES, in a sentence, that nothing is left on the device. */
void describe_rejected_device(const struct store_table *table, size_t row, char *text, size_t size);

/* A row as a JSON object. */
json_t *row_json(const struct store_table *table, size_t row);

#endif
