/* What makes a choice the one it is, and the kernel that stands for it in the database. */
#ifndef XOVER_LEARN_DEFINITION_H
#define XOVER_LEARN_DEFINITION_H

#include "src/core/description.h"
#include "src/learn/key.h"

#include <xover/choice.h>

/* Plain data without padding, which may be compared and written as bytes. */
struct definition {
    char name[MAX_KERNEL_NAME_LENGTH + 1];
    char alternatives[MAX_ALTERNATIVES][MAX_NAME_LENGTH + 1];
    char dimensions[MAX_NUMBERS][MAX_NAME_LENGTH + 1];
    uint64_t alternative_count, dimension_count;
    uint64_t version; /* a hash */
    /* Whole numbers. An alternative takes sizes from min_size to below end_size. */
    double min_size[MAX_ALTERNATIVES], end_size[MAX_ALTERNATIVES], guess_from[MAX_ALTERNATIVES];
    double longest_experiment_ns;
};

/* XOVER_ERROR_ARGUMENT, with the cause, unless these are as <xover/choice.h> asks. */
xover_status definition_read(const char *name, const char *alternatives,
                             const xover_choice_options *options, struct definition *out);

bool definition_equal(const struct definition *one, const struct definition *other);

/* A bit for each alternative that can take the size. */
unsigned definition_takers(const struct definition *definition, double size);

/* A described kernel with a CPU variant for each alternative, so that storing, explaining, drawing
 * and merging need nothing of their own for choices. It cannot be run. */
struct stand_in {
    struct definition definition;
    struct description *description;
    xover_kernel kernel;
    xover_variant variants[MAX_ALTERNATIVES];
    char version[17], accepts[MAX_ALTERNATIVES][384], series_shape[512];
};

/* Its series spans the sizes given. It points into itself, so it must stay where it is. Release it
 * whether or not this succeeds. */
xover_status stand_in_make(const struct definition *definition, uint64_t min_size,
                           uint64_t max_size, struct stand_in *out);
void stand_in_release(struct stand_in *stand_in);

/* The span under which every choice is stored, so that its revision is the same on all machines. */
#define STAND_IN_MAX_SIZE (UINT64_C(1) << 48)

#endif
