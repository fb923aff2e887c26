/* One machine's stored results, read at one moment, for the commands that present them. */
#include "tools/command/results.h"

#include "tools/command/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool cell_is(const struct store_table *table, size_t row, const char *column, const char *text)
{
    return strcmp(store_cell(table, row, column)->text, text) == 0;
}

void describe_rejected_device(const struct store_table *table, size_t row, char *text, size_t size)
{
    const char *reason = store_cell(table, row, "reason")->text;
    snprintf(text, size, "Every candidate of %s on %s was rejected, such as %s: %.*s",
             store_cell(table, row, "kernel")->text, store_cell(table, row, "device")->text,
             store_cell(table, row, "schedule")->text, (int)strcspn(reason, "\n"), reason);
}

json_t *row_json(const struct store_table *table, size_t row)
{
    json_t *object = json_object();
    for (size_t i = 0; i < table->column_count; i++) {
        const struct store_cell *cell = &table->cells[row * table->column_count + i];
        json_t *value = cell->type == CELL_INTEGER ? json_integer(cell->integer)
                        : cell->type == CELL_REAL  ? json_real(cell->number)
                        : cell->type == CELL_TEXT  ? json_text(cell->text)
                                                   : json_null();
        json_object_set_new(object, cell->column, value);
    }
    return object;
}

/* A column's distinct texts, after `first` unless that is NULL. The caller frees `items`. */
static struct words distinct(const struct store_table *table, const char *column, const char *first)
{
    struct words words = {calloc(table->row_count + 1, sizeof *words.items), 0};
    if (words.items && first)
        words.items[words.count++] = first;
    for (size_t row = 0; words.items && row < table->row_count; row++) {
        size_t seen = 0;
        while (seen < words.count && !cell_is(table, row, column, words.items[seen]))
            seen++;
        if (seen == words.count)
            words.items[words.count++] = store_cell(table, row, column)->text;
    }
    return words;
}

int results_check_profile(const struct invocation *invocation)
{
    const char *profile = invocation->options.profile;
    if (strcmp(profile, "default") == 0)
        return EXIT_DONE;
    char error[STORE_ERROR_BYTES];
    struct store *store = store_open(invocation->database, STORE_READ, error);
    struct store_table *kernels = store ? store_query(store, VIEW_KERNELS, NULL) : NULL;
    int status = EXIT_DONE;
    if (kernels) {
        struct words profiles = distinct(kernels, "profile", "default");
        int index = names_find(profile, profiles.items, profiles.count);
        if (index < 0 || strcmp(profiles.items[index], profile) != 0) {
            names_refuse(profile, "a calibrated profile", profiles.items, profiles.count);
            status = complain(EXIT_USAGE, "%s", xover_last_error());
        }
        free(profiles.items);
    }
    store_table_free(kernels);
    store_close(store);
    return status;
}

static int find_named_machine(struct store *store, const char *typed, struct results *out)
{
    struct store_table *table = store_query(store, VIEW_MACHINES, NULL);
    if (!table)
        return complain(EXIT_FAILED, "%s", store_error(store));
    struct words machines = distinct(table, "machine", NULL);
    size_t matches = 0;
    for (size_t i = 0; i < machines.count; i++) {
        if (strncasecmp(machines.items[i], typed, strlen(typed)) == 0) {
            snprintf(out->machine, sizeof out->machine, "%s", machines.items[i]);
            matches++;
        }
    }
    if (matches != 1)
        names_refuse(typed, matches ? "the start of just one machine" : "a machine in the database",
                     machines.items, machines.count);
    free(machines.items);
    store_table_free(table);
    return matches == 1 ? EXIT_DONE : complain(EXIT_USAGE, "%s", xover_last_error());
}

static int find_own_machine(const struct invocation *invocation, struct results *out)
{
    const struct machine *machine = &invocation->machine;
    struct snapshot_request request = {invocation->database, invocation->options.profile,
                                       machine->fingerprint, machine->cpu, machine->gpus};
    struct snapshot *snapshot = snapshot_load(&request);
    if (!snapshot)
        return complain(EXIT_FAILED, "out of host memory");
    snprintf(out->machine, sizeof out->machine, "%s", snapshot->machine ? snapshot->machine : "");
    snprintf(out->notice, sizeof out->notice, "%s", snapshot->problem);
    snapshot_free(snapshot);
    return out->machine[0] ? EXIT_DONE : complain(EXIT_FAILED, "%s", out->notice);
}

int results_read(const struct invocation *invocation, const enum store_view *views, size_t count,
                 struct results *out)
{
    memset(out, 0, sizeof *out);
    int status = results_check_profile(invocation);
    if (status != EXIT_DONE)
        return status;
    char error[STORE_ERROR_BYTES];
    struct store *store = store_open(invocation->database, STORE_READ, error);
    if (!store || !store_begin_reading(store))
        status = complain(EXIT_FAILED, "%s", store ? store_error(store) : error);
    else if (invocation->options.machine)
        status = find_named_machine(store, invocation->options.machine, out);
    else
        status = find_own_machine(invocation, out);
    struct store_filter filter = {out->machine, invocation->options.profile, NULL};
    for (size_t i = 0; i < count && status == EXIT_DONE; i++) {
        out->views[views[i]] = store_query(store, views[i], &filter);
        if (!out->views[views[i]])
            status = complain(EXIT_FAILED, "%s", store_error(store));
    }
    store_close(store);
    return status;
}

void results_free(struct results *results)
{
    for (size_t i = 0; i < VIEW_COUNT; i++)
        store_table_free(results->views[i]);
}
