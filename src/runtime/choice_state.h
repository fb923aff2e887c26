/* The choices that a context holds. */
#ifndef XOVER_RUNTIME_CHOICE_STATE_H
#define XOVER_RUNTIME_CHOICE_STATE_H

#include "src/learn/ranges.h"
#include "src/runtime/context.h"

struct xover_choice {
    _Atomic(struct ranges *) ranges;
    struct learner *learner; /* NULL if learning is off */
    _Atomic bool has_failed; /* ever, so that a thread may be due to pick another */
    uint64_t (*clock)(void); /* in nanoseconds; tests and benchmarks put their own here */
    char *journal;           /* its path under `xover calibrate -- PROGRAM`; else NULL */
    int forced;              /* by XOVER_CHOOSE; else NONE */
    struct stand_in stand_in;
    xover_choice *next; /* never changes, so the list may be walked from a head once read */
};

/* The context's choice of that name, made if there is none. */
xover_status choice_find(xover_context *ctx, const struct definition *definition,
                         xover_choice **out);

/* These need the context's lock. The first follows the table that has just been read; the others
 * bracket a fork. */
xover_status choices_reload(xover_context *ctx);
void choices_lock(xover_context *ctx);
void choices_unlock(xover_context *ctx);

void choices_destroy(xover_context *ctx);

#endif
