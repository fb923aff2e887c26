/* Seeded random inputs for a kernel's arguments. */
#ifndef XOVER_TUNER_INPUTS_H
#define XOVER_TUNER_INPUTS_H

#include "src/core/description.h"

uint64_t random_next(uint64_t *state);
double random_fraction(uint64_t *state); /* from 0 up to 1 */
void random_bytes(uint64_t *state, void *data, size_t bytes);

/* Elements within the argument's range. */
void inputs_fill(const xover_argument *argument, void *data, size_t count, uint64_t *state);

/* Replaces a few floats by NaN, infinities, zeros and values far outside the range. */
void inputs_add_special(const xover_argument *argument, void *data, size_t count, uint64_t *state);

/* Makes some floats denormal, if the range reaches zero. They have the same places in every array,
 * since a sum with a normal number would hide that one was flushed. */
void inputs_add_denormals(const xover_argument *argument, void *data, size_t count,
                          uint64_t *state);

/* Within the argument's range and, where that leaves a choice, away from 0 and 1, with which
 * wrong code gives right answers. */
xover_value inputs_scalar(const xover_argument *argument, uint64_t *state);

/* A long double holds every value of every type. */
long double element_read(xover_type type, const void *element);
void element_write(xover_type type, void *element, long double value);

static inline bool type_is_float(xover_type type)
{
    return type == XOVER_F32 || type == XOVER_F64;
}

/* The argument whose array this one is at this shape: another only for an output in place. */
size_t argument_owner(const struct description *description, const uint64_t *shape,
                      size_t argument);

void shape_copy_modes(const struct description *description, const uint64_t *from, uint64_t *to);

#endif
