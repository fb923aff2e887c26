/* Between libxover_blas.so and the dispatcher that it loads. They are built and installed together.
 */
#ifndef XOVER_TOOLS_BLAS_DISPATCHER_H
#define XOVER_TOOLS_BLAS_DISPATCHER_H

#include "kernels/blas/call.h"

#include <xover/choice.h>

enum {
    MODE_COMBINATIONS = 4 /* of any routine */
};

/* One stretch of a program's code that calls one of the exported names. It lives for good. */
struct caller {
    uintptr_t begin, length;
    void (*own)(void); /* what the name would have meant there without xover */
    /* Calls of fewer multiplications go straight to `own`. */
    double least_size;
    struct caller *next;
    bool has_wide_integers;
    /* The rest is the dispatcher's. */
    double least_taken_size;
    uint64_t library_hash;
    xover_choice *_Atomic choices[MODE_COMBINATIONS];
};

/* Held while the program's own BLAS does a call that the dispatcher has seen. */
struct ticket {
    bool is_open;
    xover_pick pick;
    uint64_t start_ns;
};

struct dispatcher {
    /* Fills in a new caller's `least_size` and the dispatcher's fields. `library` holds `own`. */
    void (*meet)(struct caller *caller, enum blas_routine routine, const char *library);
    /* True if xover has done the call. Otherwise the program's own BLAS is to do it, and `finish`
     * follows. Its arguments may be bad, and then it need not return. */
    bool (*take)(struct caller *caller, const struct blas_call *call, struct ticket *ticket);
    void (*finish)(const struct blas_call *call, const struct ticket *ticket);
};

XOVER_API extern const struct dispatcher xover_blas_dispatcher;

#endif
