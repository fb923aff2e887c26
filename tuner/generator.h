/* Telling whether a kernel's input generator has changed. */
#ifndef XOVER_TUNER_GENERATOR_H
#define XOVER_TUNER_GENERATOR_H

#include "src/core/description.h"

/* Hashes what the generator makes of fixed seeds at a small shape of each series. It is 0 for one
 * that does not give the same twice. Runs the generator, which the kernel must have. */
xover_status generator_hash(const struct description *description, uint64_t *out);

#endif
