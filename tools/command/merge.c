/* xover merge: adds other databases' results to this one. */
#include "db/store.h"
#include "tools/command/command.h"

static void print_merged(const char *path, const struct store_merged *merged)
{
    if (merged->machines || merged->kernels || merged->timings || merged->overrides)
        print_wrapped(0,
                      "%s: added or improved machines: %zu, kernels: %zu, timings: %zu, "
                      "overrides: %zu",
                      path, merged->machines, merged->kernels, merged->timings, merged->overrides);
    else
        print_wrapped(0, "%s: nothing new", path);
}

static json_t *merged_json(const char *path, const struct store_merged *merged)
{
    return json_pack("{so sI sI sI sI}", "file", json_text(path), "machines",
                     (json_int_t)merged->machines, "kernels", (json_int_t)merged->kernels,
                     "timings", (json_int_t)merged->timings, "overrides",
                     (json_int_t)merged->overrides);
}

int command_merge(const struct invocation *invocation)
{
    const struct words *files = &invocation->options.operands;
    char error[STORE_ERROR_BYTES];
    /* All are checked first, so that one bad file among many changes nothing. */
    for (size_t i = 0; i < files->count; i++)
        if (!store_check(files->items[i], error))
            return complain(EXIT_FAILED, "nothing was merged: %s", error);
    struct store *store = store_open(invocation->database, STORE_WRITE, error);
    if (!store)
        return complain(EXIT_FAILED, "nothing was merged: %s", error);

    json_t *results = json_array();
    int status = EXIT_DONE;
    for (size_t i = 0; i < files->count && status == EXIT_DONE; i++) {
        struct store_merged merged;
        if (!store_merge(store, files->items[i], &merged))
            status =
                complain(EXIT_FAILED, "%s was not merged: %s", files->items[i], store_error(store));
        else if (invocation->options.json)
            json_array_append_new(results, merged_json(files->items[i], &merged));
        else
            print_merged(files->items[i], &merged);
    }
    store_close(store);
    if (status == EXIT_DONE && invocation->options.json)
        status = print_json(
            json_pack("{so sO}", "database", json_text(invocation->database), "merged", results));
    json_decref(results);
    return status;
}
