/* Finding the nearest sizes at which a call would get another candidate. */
#ifndef XOVER_TOOLS_COMMAND_EXPLAIN_CHANGE_H
#define XOVER_TOOLS_COMMAND_EXPLAIN_CHANGE_H

#include "src/core/description.h"

struct question {
    xover_context *context;
    const struct description *description;
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    const char *residency;
};

/* The nearest shape, of the same proportions, that gets another candidate or another device. */
struct change {
    bool is_larger;
    double size;
    char shape[SHAPE_TEXT_BYTES];
    xover_decision decision;
};

enum {
    MAX_CHANGES = 4 /* the candidate's and the device's, each way */
};

bool same_candidate(const xover_decision *one, const xover_decision *other);

/* Returns how many; they are by rising size. */
size_t find_changes(const struct question *question, const xover_decision *winner,
                    struct change changes[MAX_CHANGES]);

#endif
