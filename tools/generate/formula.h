/* Arithmetic on a kernel's dimensions: extents, bounds, and the values in clauses. */
#ifndef XOVER_GENERATE_FORMULA_H
#define XOVER_GENERATE_FORMULA_H

#include "tools/generate/tree.h"

enum formula_kind {
    FORMULA_INTEGER,
    FORMULA_REAL, /* only in ranges, tolerances and sizes */
    FORMULA_DIMENSION,
    FORMULA_BINARY,
    FORMULA_CHOICE,
    FORMULA_FUNCTION
};

struct formula {
    enum formula_kind kind;
    int64_t integer;
    double real;
    const char *name; /* of a dimension or a function */
    size_t dimension; /* XOVER_MAX_DIMENSIONS for `size` */
    enum operation operation;
    const struct formula *parts[3];
};

const struct formula *formula_integer(int64_t value);
const struct formula *formula_dimension(const char *name, size_t position);
const struct formula *formula_binary(enum operation operation, const struct formula *a,
                                     const struct formula *b);
const struct formula *formula_function(const char *name, const struct formula *a,
                                       const struct formula *b);
const struct formula *formula_count(const struct formula *value); /* never below 0 */

bool formula_is(const struct formula *formula, int64_t value);
bool formula_is_constant(const struct formula *formula);
bool formula_uses(const struct formula *formula, size_t dimension);
bool formula_may_be_negative(const struct formula *formula);
int64_t formula_value(const struct formula *formula, const int64_t *dimensions);

const char *formula_text(const struct formula *formula); /* as a description holds it */

/* As C, in which the dimension n is `prefix` followed by n. */
const char *formula_code(const struct formula *formula, const char *prefix);

#endif
