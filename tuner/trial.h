/* The data of one verified call, and the comparison of what a candidate made of it. */
#ifndef XOVER_TUNER_TRIAL_H
#define XOVER_TUNER_TRIAL_H

#include "tuner/verify.h"

/* Three blocks of one layout: guard bytes, the rows, guard bytes. */
struct trial_array {
    size_t bytes; /* of a block; 0 for a scalar, and for an output in place */
    size_t offset, stride;
    int output; /* the argument that writes it, or NONE */
    unsigned char *before, *expected, *actual;
};

struct trial {
    const struct description *description;
    struct trial_setting setting;
    struct extents extents;
    struct trial_array arrays[XOVER_MAX_ARGUMENTS];
    xover_value arguments[XOVER_MAX_ARGUMENTS]; /* whose arrays are the `actual` ones */
};

/* Only the inputs, in the `actual` blocks: the reference is not run. */
xover_status trial_create_inputs(const struct description *description,
                                 const struct trial_setting *setting, struct trial **out);

/* Puts the inputs, the poison and the guard bytes into the `actual` blocks. */
void trial_reset(struct trial *trial);

/* Denormals go to exact kernels too; the other special values only to those that ask for them. */
bool trial_has_special_values(const struct trial *trial);

/* These judge the `actual` blocks, and set a message on the first fault. */
bool trial_kept_within_bounds(const struct trial *trial); /* nothing but the outputs changed */
bool trial_has_right_outputs(const struct trial *trial);

#endif
