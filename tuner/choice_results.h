/* Stores what choices have learned. */
#ifndef XOVER_TUNER_CHOICE_RESULTS_H
#define XOVER_TUNER_CHOICE_RESULTS_H

#include "src/learn/definition.h"
#include "src/learn/learner.h"

struct choice_results {
    const struct definition *definition;
    const char *profile;
    const struct learned *learned;
    bool is_afresh; /* otherwise the times stored earlier stay, at the sizes that these lack */
};

/* Publishes them for this machine, as the results of the choice's stand-in. Processes that do so at
 * once take turns. Results without a single time change nothing. */
xover_status choice_results_store(const char *database, const struct choice_results *results);

#endif
