/* What is known of an integer: a polynomial in the indices, the dimensions and things unknown.
 *
 * A polynomial is uniform if it is the same for all items of a call. Bounds are always uniform. */
#ifndef XOVER_GENERATE_POLY_H
#define XOVER_GENERATE_POLY_H

#include "tools/generate/formula.h"

enum {
    MAX_DEGREE = 4
};

enum atom_kind {
    ATOM_GIVEN,    /* a dimension or a scalar */
    ATOM_UNKNOWN,  /* an index, a loop's turn, or anything else that has at most bounds */
    ATOM_QUOTIENT, /* a / b rounded down, where b is a constant above 0 */
    ATOM_MIN,
    ATOM_MAX,
    ATOM_CHOICE,       /* a ? b : c */
    ATOM_NOT_NEGATIVE, /* a >= 0 */
    ATOM_ZERO          /* a == 0 */
};

struct traits {
    bool is_varying;
    bool is_tainted; /* it depends on what an array holds; or in a run for the inside, on x */
    unsigned depth;
    size_t newest; /* the number of the latest atom in it that has no parts */
};

struct atom {
    enum atom_kind kind;
    struct traits traits;
    const struct poly *parts[3];
    const struct poly *least, *most; /* of one that varies; NULL if there is no bound */
    const struct formula *formula;   /* of one that is given, or of an index */
    bool is_unsigned;
};

struct term {
    int64_t factor;
    size_t degree;
    const struct atom *atoms[MAX_DEGREE];
};

struct poly {
    struct traits traits;
    int64_t constant;
    size_t count;
    struct term terms[];
};

/* poly.c */
const struct poly *poly_constant(int64_t value);
const struct poly *poly_given(const struct formula *formula, bool is_unsigned);
const struct poly *poly_unknown(bool is_tainted);

/* Something unknown, from `low` to `high`, either of which may vary or be NULL. */
const struct poly *poly_between(const struct poly *low, const struct poly *high, bool is_tainted);
const struct poly *poly_of_atom(struct atom atom);
const struct poly *poly_of_term(struct term term);
size_t poly_next_number(void);

const struct poly *poly_add(const struct poly *a, const struct poly *b);
const struct poly *poly_subtract(const struct poly *a, const struct poly *b);
const struct poly *poly_multiply(const struct poly *a, const struct poly *b);
const struct poly *poly_plus(const struct poly *a, int64_t b);
const struct poly *poly_times(const struct poly *a, int64_t b);

int poly_compare(const struct poly *a, const struct poly *b); /* 0 if they are the same */
const struct atom *sole_atom(const struct poly *poly);        /* that it is, or NULL */
bool term_divide(struct term term, struct term divisor, struct term *quotient);

/* The constant that multiplies `single`, which is one atom, in `poly`. */
int64_t factor_in(const struct poly *poly, const struct poly *single);

static inline bool poly_is_constant(const struct poly *poly)
{
    return poly->count == 0;
}

/* bounds.c */
const struct poly *least_of(const struct poly *poly); /* NULL if there is no bound */
const struct poly *most_of(const struct poly *poly);
bool is_never_negative(const struct poly *poly); /* accepts NULL */

const struct poly *poly_quotient(const struct poly *a, int64_t b);
const struct poly *poly_min(const struct poly *a, const struct poly *b);
const struct poly *poly_max(const struct poly *a, const struct poly *b);
const struct poly *poly_test(enum atom_kind kind, const struct poly *a);
const struct poly *poly_choice(const struct poly *test, const struct poly *a, const struct poly *b);

const struct formula *formula_of_poly(const struct poly *poly); /* NULL if it has an unknown */

#endif
