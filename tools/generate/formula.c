/* Makes, evaluates and writes formulas. */
#include "tools/generate/formula.h"

#include <inttypes.h>
#include <math.h>

enum {
    AND_PRECEDENCE = 2,
    OR_PRECEDENCE = 1,
    HIGHEST_PRECEDENCE = 11
};

const struct formula *formula_integer(int64_t value)
{
    return NEW(struct formula, .kind = FORMULA_INTEGER, .integer = value, .real = (double)value);
}

const struct formula *formula_dimension(const char *name, size_t position)
{
    return NEW(struct formula, .kind = FORMULA_DIMENSION, .name = name, .dimension = position);
}

bool formula_is(const struct formula *formula, int64_t value)
{
    return formula->kind == FORMULA_INTEGER && formula->integer == value;
}

const struct formula *formula_binary(enum operation operation, const struct formula *a,
                                     const struct formula *b)
{
    const bool is_sum = operation == ADD || operation == SUBTRACT;
    int64_t value;
    if (a->kind == FORMULA_INTEGER && b->kind == FORMULA_INTEGER &&
        fold(operation, &int64_type, a->integer, b->integer, &value))
        return formula_integer(value);
    if ((is_sum && formula_is(b, 0)) || (operation == MULTIPLY && formula_is(b, 1)))
        return a;
    if ((operation == ADD && formula_is(a, 0)) || (operation == MULTIPLY && formula_is(a, 1)))
        return b;
    return NEW(struct formula, .kind = FORMULA_BINARY, .operation = operation, .parts = {a, b});
}

const struct formula *formula_function(const char *name, const struct formula *a,
                                       const struct formula *b)
{
    return NEW(struct formula, .kind = FORMULA_FUNCTION, .name = name, .parts = {a, b});
}

bool formula_may_be_negative(const struct formula *formula)
{
    for (size_t i = 0; i < 3; i++)
        if (formula->parts[i] && formula_may_be_negative(formula->parts[i]))
            return true;
    return formula->operation == SUBTRACT || formula->real < 0;
}

const struct formula *formula_count(const struct formula *value)
{
    return formula_may_be_negative(value) ? formula_function("max", formula_integer(0), value)
                                          : value;
}

bool formula_is_constant(const struct formula *formula)
{
    return formula->kind == FORMULA_INTEGER || formula->kind == FORMULA_REAL;
}

bool formula_uses(const struct formula *formula, size_t dimension)
{
    for (size_t i = 0; i < 3; i++)
        if (formula->parts[i] && formula_uses(formula->parts[i], dimension))
            return true;
    return formula->kind == FORMULA_DIMENSION && formula->dimension == dimension;
}

static int64_t function_value(const char *name, int64_t a, int64_t b)
{
    if (among(name, "min max"))
        return (a < b) == is_same(name, "min") ? a : b;
    if (is_same(name, "ceil_div"))
        return b > 0 ? a / b + (a % b > 0) : 0;
    /* The half keeps an exact root from being rounded down. */
    return a < 0 ? 0 : (int64_t)(is_same(name, "sqrt") ? sqrt : cbrt)((double)a + 0.5);
}

int64_t formula_value(const struct formula *formula, const int64_t *dimensions)
{
    int64_t values[3] = {0}, result = formula->integer;
    for (size_t i = 0; i < 3 && formula->parts[i]; i++)
        values[i] = formula_value(formula->parts[i], dimensions);
    switch (formula->kind) {
    case FORMULA_DIMENSION:
        return dimensions[formula->dimension];
    case FORMULA_BINARY:
        return fold(formula->operation, &int64_type, values[0], values[1], &result) ? result : 0;
    case FORMULA_CHOICE:
        return values[values[0] ? 1 : 2];
    case FORMULA_FUNCTION:
        return function_value(formula->name, values[0], values[1]);
    default:
        return result;
    }
}

static const char *written(const struct formula *formula, const char *prefix, int least_precedence);

static bool is_condition(const struct formula *formula)
{
    if (formula->kind == FORMULA_CHOICE)
        return is_condition(formula->parts[1]) && is_condition(formula->parts[2]);
    return is_comparison(formula->operation) || formula_is(formula, 0) || formula_is(formula, 1);
}

static const char *written_choice(const struct formula *const *parts, const char *prefix,
                                  int *precedence)
{
    const bool is_and = formula_is(parts[2], 0) && is_condition(parts[1]);
    if (is_and || (formula_is(parts[1], 1) && is_condition(parts[2]))) {
        *precedence = is_and ? AND_PRECEDENCE : OR_PRECEDENCE;
        return formatted("%s %s %s", written(parts[0], prefix, *precedence), is_and ? "&&" : "||",
                         written(parts[is_and ? 1 : 2], prefix, *precedence));
    }
    *precedence = 0;
    return formatted("%s ? %s : %s", written(parts[0], prefix, 1), written(parts[1], prefix, 1),
                     written(parts[2], prefix, 1));
}

static const char *written_bare(const struct formula *formula, const char *prefix, int *precedence)
{
    const struct formula *const *parts = formula->parts;
    switch (formula->kind) {
    case FORMULA_INTEGER:
        *precedence = formula->integer < 0 ? precedence_of(SUBTRACT) : HIGHEST_PRECEDENCE;
        return formatted("%" PRId64, formula->integer);
    case FORMULA_REAL:
        return formatted("%a", formula->real);
    case FORMULA_DIMENSION:
        return prefix ? formatted("(int64_t)%s%s", prefix, formula->name) : formula->name;
    case FORMULA_CHOICE:
        return written_choice(parts, prefix, precedence);
    case FORMULA_FUNCTION:
        return formatted("%s%s(%s%s%s)", prefix ? "xover_" : "", formula->name,
                         written(parts[0], prefix, 0), parts[1] ? ", " : "",
                         parts[1] ? written(parts[1], prefix, 0) : "");
    default:
        break;
    }
    const int own = precedence_of(formula->operation);
    const char *b = written(parts[1], prefix, own + 1);
    const char *text =
        formatted("%s %s %s", written(parts[0], prefix, own), operator_of(formula->operation), b);
    if (prefix && (formula->operation == DIVIDE || formula->operation == REMAINDER) &&
        !formula_is_constant(parts[1]))
        return formatted("(%s == 0 ? 0 : %s)", b, text);
    *precedence = own;
    return text;
}

static const char *written(const struct formula *formula, const char *prefix, int least_precedence)
{
    int precedence = HIGHEST_PRECEDENCE;
    const char *text = written_bare(formula, prefix, &precedence);
    return precedence < least_precedence ? formatted("(%s)", text) : text;
}

const char *formula_text(const struct formula *formula)
{
    return written(formula, NULL, 0);
}

const char *formula_code(const struct formula *formula, const char *prefix)
{
    return written(formula, prefix, HIGHEST_PRECEDENCE);
}
