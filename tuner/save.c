/* xover_save. */
#include "src/core/status.h"
#include "src/runtime/choice_state.h"
#include "tuner/choice_results.h"

#include <xover/tuner.h>

#include <stdlib.h>

xover_status xover_save(xover_context *ctx)
{
    char found[OS_PATH_BYTES];
    if (!ctx)
        return fail_null("ctx");
    if (!ctx->path)
        return fail(XOVER_ERROR_DATABASE, "%s", ctx->no_path);
    /* The system's database stands in for the user's only when reading. */
    if (!ctx->names_database && !os_database_path(true, found))
        return XOVER_ERROR_DATABASE;
    pthread_mutex_lock(&ctx->lock);
    const xover_choice *choice = ctx->choices;
    pthread_mutex_unlock(&ctx->lock);
    xover_status status = XOVER_OK;
    for (; choice && !status; choice = choice->next) {
        if (!choice->learner || choice->journal)
            continue;
        struct learned *learned = learner_export(choice->learner);
        struct choice_results results = {&choice->stand_in.definition, ctx->profile, learned,
                                         false};
        status = learned ? choice_results_store(ctx->names_database ? ctx->path : found, &results)
                         : fail_memory();
        free(learned);
    }
    return status;
}
