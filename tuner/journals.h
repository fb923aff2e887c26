/* Gathers the journals that a program's processes have written; see src/runtime/journal.h. */
#ifndef XOVER_TUNER_JOURNALS_H
#define XOVER_TUNER_JOURNALS_H

#include "src/runtime/journal.h"

/* The samples of one choice under one profile, from every process. */
struct gathered_choice {
    struct journal_header header; /* of the first journal */
    struct learner *learner;
};

struct gathering {
    struct gathered_choice *choices;
    size_t count;
    size_t foreign_count; /* journals of another machine or release, which were left out */
};

/* Reads and removes the folder. Release the gathering whether or not this succeeds. */
xover_status journals_gather(const char *folder, const char *machine, struct gathering *out);
void gathering_release(struct gathering *gathering);

#endif
