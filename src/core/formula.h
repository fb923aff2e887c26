/* The integer formulas of kernel descriptions: compiled once, evaluated without allocation. */
#ifndef XOVER_CORE_FORMULA_H
#define XOVER_CORE_FORMULA_H

#include <xover/xover.h>

struct formula_step;

/* All zero is the absent formula. */
struct formula {
    struct formula_step *steps;
    uint32_t step_count;
    /* The commonest formulas are a variable, times another or a number, and need no steps run. */
    uint16_t first_variable, second_variable; /* 1 + its index; 0 if there is none */
    int64_t factor;                           /* without a second variable */
};

/* A variable's index is its place in `names`, where NULL entries are skipped. NULL text gives the
 * absent formula. With `rest`, the formula may end at a comma, and *rest is where it ended. */
xover_status formula_compile(const char *text, const char *const *names, size_t name_count,
                             const char **rest, struct formula *out);
void formula_free(struct formula *formula);

#define FORMULA_OVERFLOW INT64_MIN

int64_t formula_run(const struct formula *formula, const int64_t *variables);

/* The value, FORMULA_OVERFLOW, or `absent` for the absent formula. */
static inline int64_t formula_value(const struct formula *formula, const int64_t *variables,
                                    int64_t absent)
{
    if (!formula->first_variable)
        return formula->steps ? formula_run(formula, variables) : absent;
    int64_t product, first = variables[formula->first_variable - 1];
    int64_t second =
        formula->second_variable ? variables[formula->second_variable - 1] : formula->factor;
    return __builtin_mul_overflow(first, second, &product) ? FORMULA_OVERFLOW : product;
}

/* The absent formula holds; one that overflows does not. */
static inline bool formula_holds(const struct formula *formula, const int64_t *variables)
{
    int64_t value = formula_value(formula, variables, 1);
    return value != 0 && value != FORMULA_OVERFLOW;
}

#endif
