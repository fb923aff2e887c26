/* Gathers what a snapshot says about one kernel. */
#include "src/core/status.h"
#include "src/dispatch/choose.h"

#include <stdlib.h>

struct knowledge *knowledge_create(const struct description *description,
                                   const struct snapshot *snapshot)
{
    struct knowledge *knowledge = calloc(1, sizeof *knowledge);
    if (!knowledge)
        return NULL;
    knowledge->description = description;
    const struct snapshot_kernel *results = model_find_results(snapshot, description);
    if (results)
        knowledge->model = model_create(description, snapshot->devices, results);
    knowledge->has_new_tolerances =
        results && results->tolerances && results->tolerances != tolerances_hash(description);
    knowledge->overrides = calloc(snapshot->override_count + 1, sizeof *knowledge->overrides);
    if (!knowledge->overrides || (results && !knowledge->model) ||
        !verdicts_gather(description, snapshot, &knowledge->verdicts)) {
        knowledge_destroy(knowledge);
        return NULL;
    }
    for (size_t i = 0; i < snapshot->override_count; i++) {
        const struct snapshot_override *row = &snapshot->overrides[i];
        if (!override_is_for(row, description))
            continue;
        struct override *override = &knowledge->overrides[knowledge->override_count];
        if (override_compile(description, snapshot, row, override) ||
            verdicts_check_rule(&knowledge->verdicts, description, snapshot, &override->rule))
            log_line(LOG_WARN, "%s: override %lld is not followed: %s", description->kernel->name,
                     (long long)row->row, xover_last_error());
        else
            knowledge->override_count++;
    }
    /* The description was checked, so these parse. */
    for (size_t i = 0; i < description->default_count; i++)
        rule_parse(description->kernel->defaults[i].device,
                   description->kernel->defaults[i].schedule, &knowledge->defaults[i]);
    return knowledge;
}

void knowledge_destroy(struct knowledge *knowledge)
{
    if (!knowledge)
        return;
    model_destroy(knowledge->model);
    verdicts_free(&knowledge->verdicts);
    free(knowledge->overrides);
    free(knowledge);
}
