/* The functions of <math.h> and <stdlib.h> that every back end has. */
#ifndef XOVER_GENERATE_MATHS_H
#define XOVER_GENERATE_MATHS_H

#include <stdbool.h>

struct maths {
    const char *name; /* without the f of the float form */
    const char *type; /* of its arguments and result */
    int argument_count;
};

/* False if `name` is not one of them. */
bool find_maths(const char *name, struct maths *out);

/* Its definition for OpenCL and CUDA, as xover_NAME. Theirs are overloaded, so they would not
 * convert arguments as C does. */
const char *maths_definition(const char *name);

#endif
