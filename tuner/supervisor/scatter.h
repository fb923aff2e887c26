/* Shapes that lie far from every series. A matrix product's three extents vary independently, by
 * orders of magnitude, so its series alone leave most real shapes far from any measurement. */
#ifndef XOVER_TUNER_SUPERVISOR_SCATTER_H
#define XOVER_TUNER_SUPERVISOR_SCATTER_H

#include "src/core/description.h"

enum {
    SCATTERED_SHAPES = 12 /* for each combination of modes */
};

/* Only built-in kernels do, since an author's series are the limit of what may be tried. */
bool has_scattered_shapes(const struct description *description);

/* Sets the axes of a shape to the next of an evenly spread sequence, and keeps its modes. `place`
 * starts at 0. False if no shape is small enough. */
bool next_scattered_shape(const struct description *description, size_t *place, uint64_t *shape);

#endif
