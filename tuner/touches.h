/* Checks which items touch which elements, with a kernel's `trace`. No race has to happen. */
#ifndef XOVER_TUNER_TOUCHES_H
#define XOVER_TUNER_TOUCHES_H

#include "src/core/description.h"

/* Unless it is TOUCHES_SOUND, xover_last_error() says what was seen. */
enum touches {
    TOUCHES_SOUND,
    TOUCHES_CONFLICT,  /* only the reference can be trusted */
    TOUCHES_BAD_INPUTS /* the test data is not what the kernel is for, so it can judge nothing */
};

enum touches touches_check(const struct description *description, uint64_t seed);

#endif
