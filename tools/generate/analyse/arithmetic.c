/* Integer operations on what is known, and the assumptions under which they stay known. */
#include "tools/generate/analyse/run.h"

enum {
    EDGE_SHARE = 8 /* an assumption may fail in so small a part of a row, at each end */
};

/* The first index that the value moves with, of those that may be limited; or MAX_INDICES. */
static size_t index_in(const struct run *run, const struct poly *value)
{
    const size_t count = run->purpose != FOR_INSIDE ? 0
                         : run->is_testing_rows     ? run->kernel->index_count
                                                    : 1;
    for (size_t i = 0; i < count; i++)
        if (factor_in(value, run->indices[i]))
            return i;
    return MAX_INDICES;
}

/* The condition for `value` >= 0. False if there is none, or it would seldom hold. */
static bool limit_for(const struct run *run, const struct poly *value, struct limit *limit)
{
    const size_t found = index_in(run, value), i = limit->index = found % MAX_INDICES;
    limit->step = found == i ? factor_in(value, run->indices[i]) : 0;
    limit->rest =
        formula_of_poly(least_of(poly_subtract(value, poly_times(run->indices[i], limit->step))));
    if (!limit->rest || (run->purpose != FOR_INSIDE && formula_uses(limit->rest, SCALAR_SLOT)))
        return false;
    const int64_t first = formula_value(run->kernel->firsts[i], run->shape);
    const int64_t last = formula_value(run->kernel->ends[i], run->shape) - 1;
    const int64_t edge = (last - first) / EDGE_SHARE,
                  x = limit->step > 0 ? first + edge : last - edge;
    return (double)limit->step * (double)x + (double)formula_value(limit->rest, run->shape) >= 0;
}

static void add_limit(struct run *run, struct limit limit)
{
    const char *text = formula_text(limit.rest);
    FOR_EACH (struct limit, known, run->limits)
        if (known->index == limit.index && known->step == limit.step && is_same(known->text, text))
            return;
    limit.text = text;
    spend(run, run->limits.count);
    list_add(&run->limits, copied(&limit, sizeof limit));
}

/* Whether neither is negative, if need be by assuming so. */
static bool hold(struct run *run, const struct poly *a, const struct poly *b)
{
    const struct poly *values[] = {a, b};
    struct limit limits[2] = {0};
    for (size_t i = 0; i < 2; i++)
        if (!is_never_negative(values[i]) &&
            (run->purpose == FOR_ONE_ITEM || !limit_for(run, values[i], &limits[i])))
            return false;
    for (size_t i = 0; i < 2; i++)
        if (limits[i].rest)
            add_limit(run, limits[i]);
    return true;
}

static bool holds(struct run *run, const struct poly *a)
{
    return hold(run, a, poly_constant(0));
}

/* Whether 0 <= value < end. */
static bool lies_below(struct run *run, const struct poly *value, const struct poly *end)
{
    return hold(run, value, poly_plus(poly_subtract(end, value), -1));
}

bool moves_along_row(const struct run *run, const struct poly *value)
{
    return run->purpose == FOR_INSIDE && factor_in(value, run->indices[0]) != 0;
}

static void note(const struct run *run, struct node *node, enum shortcut shortcut)
{
    if (run->purpose == FOR_INSIDE && !run->is_rehearsing)
        node->shortcut = !node->shortcut || node->shortcut == shortcut ? shortcut : SHORTCUT_NONE;
}

void note_wrapping(const struct run *run, struct node *node, const struct poly *value,
                   const struct poly *ideal)
{
    if (run->purpose == FOR_INSIDE && !run->is_rehearsing)
        node->may_wrap |= !value || poly_compare(value, ideal) != 0;
}

const struct poly *fitted(struct run *run, const struct poly *value, const struct type *type)
{
    if (poly_is_constant(value))
        return poly_constant(wrapped(value->constant, type));
    if (type->bytes == 8)
        return value;
    const int64_t span = INT64_C(1) << 8 * type->bytes;
    const struct poly *from_least = poly_plus(value, type->is_signed ? span / 2 : 0);
    if (type->bytes == 4 && lies_below(run, from_least, poly_constant(span)))
        return value;
    return unknown_value(type, value->traits.is_tainted)->number;
}

static const struct poly *run_comparison(struct run *run, enum operation operation,
                                         const struct type *type, const struct poly *a,
                                         const struct poly *b)
{
    const bool is_equality = operation == EQUAL || operation == UNEQUAL;
    const struct poly *gap =
        operation == LESS || operation == AT_MOST ? poly_subtract(b, a) : poly_subtract(a, b);
    gap = poly_plus(gap, operation == LESS || operation == GREATER ? -1 : 0);
    if (!is_equality && !type->is_signed && !hold(run, a, b))
        return poly_between(poly_constant(0), poly_constant(1),
                            a->traits.is_tainted || b->traits.is_tainted);
    const struct poly *test = poly_test(is_equality ? ATOM_ZERO : ATOM_NOT_NEGATIVE, gap);
    if (index_in(run, gap) < MAX_INDICES && holds(run, poly_plus(gap, -is_equality)))
        test = poly_constant(!is_equality);
    else if (index_in(run, gap) < MAX_INDICES && holds(run, poly_subtract(poly_constant(-1), gap)))
        test = poly_constant(0);
    return operation == UNEQUAL ? poly_subtract(poly_constant(1), test) : test;
}

static const struct poly *run_remainder(struct run *run, const struct type *type,
                                        const struct poly *a, const struct poly *b,
                                        enum shortcut *shortcut)
{
    const bool is_tainted = a->traits.is_tainted || b->traits.is_tainted;
    if (moves_along_row(run, a) && lies_below(run, a, b)) {
        *shortcut = SHORTCUT_FIRST;
        return a;
    }
    if (moves_along_row(run, a) && lies_below(run, poly_subtract(a, b), b)) {
        *shortcut = SHORTCUT_DIFFERENCE;
        return poly_subtract(a, b);
    }
    if (is_never_negative(b) && (!type->is_signed || is_never_negative(a)))
        return poly_between(poly_constant(0), poly_plus(b, -1), is_tainted);
    return NULL;
}

/* NULL if nothing is known of the result. */
static const struct poly *run_known(struct run *run, enum operation operation,
                                    const struct type *type, const struct poly *a,
                                    const struct poly *b, enum shortcut *shortcut)
{
    const bool is_tainted = a->traits.is_tainted || b->traits.is_tainted;
    const bool is_shift = poly_is_constant(b) && b->constant >= 0 && b->constant < 31;
    const struct poly *result = NULL;
    switch (operation) {
    case ADD:
        result = poly_add(a, b);
        break;
    case SUBTRACT:
        result = poly_subtract(a, b);
        break;
    case MULTIPLY:
        result = poly_multiply(a, b);
        break;
    case SHIFT_LEFT:
        return is_shift ? fitted(run, poly_times(a, INT64_C(1) << b->constant), type) : NULL;
    case SHIFT_RIGHT:
        return is_shift && (type->is_signed || holds(run, a))
                   ? poly_quotient(a, INT64_C(1) << b->constant)
                   : NULL;
    case DIVIDE:
        if (poly_is_constant(b) && b->constant > 0 && holds(run, a))
            return poly_quotient(a, b->constant);
        return is_never_negative(a) && is_never_negative(b)
                   ? poly_between(poly_constant(0), a, is_tainted)
                   : NULL;
    case REMAINDER:
        return run_remainder(run, type, a, b, shortcut);
    case BIT_AND:
        if (is_never_negative(a) || is_never_negative(b))
            return poly_between(poly_constant(0), is_never_negative(b) ? b : a, is_tainted);
        return NULL;
    default:
        return NULL;
    }
    return type->is_signed ? result : fitted(run, result, type); /* C forbids signed overflow */
}

const struct poly *run_operation(struct run *run, struct node *node, const struct type *type,
                                 const struct poly *a, const struct poly *b)
{
    enum shortcut shortcut = SHORTCUT_NONE;
    const struct poly *result;
    int64_t value;
    if (poly_is_constant(a) && poly_is_constant(b))
        result = fold(node->operation, type, a->constant, b->constant, &value)
                     ? poly_constant(value)
                     : NULL;
    else if (is_comparison(node->operation))
        result = run_comparison(run, node->operation, type, a, b);
    else
        result = run_known(run, node->operation, type, a, b, &shortcut);
    if (result && poly_is_constant(result) && is_comparison(node->operation))
        shortcut = result->constant ? SHORTCUT_TRUE : SHORTCUT_FALSE;
    if (!type->is_signed && type->bytes == 4 && is_ring_operation(node->operation))
        note_wrapping(run, node, result,
                      (node->operation == ADD        ? poly_add
                       : node->operation == SUBTRACT ? poly_subtract
                                                     : poly_multiply)(a, b));
    note(run, node, node->kind == NODE_BINARY ? shortcut : SHORTCUT_NONE);
    return result ? result
                  : unknown_value(type, a->traits.is_tainted || b->traits.is_tainted)->number;
}

/* Whether the author's halo covers it. */
static bool is_within_halo(struct run *run, const struct poly *index, const struct poly *count)
{
    const struct poly *x = run->indices[0];
    if (!run->kernel->halo || factor_in(index, x) != 1 ||
        poly_compare(count, poly_of_formula(run, run->kernel->ends[0])) != 0)
        return false;
    const struct poly *halo = poly_of_formula(run, run->kernel->halo);
    return hold(run, poly_subtract(x, halo),
                poly_subtract(poly_plus(count, -1), poly_add(x, halo)));
}

const struct poly *run_clamp(struct run *run, struct node *node, const struct poly *index,
                             const struct poly *count)
{
    const bool is_idle = moves_along_row(run, index) &&
                         (lies_below(run, index, count) || is_within_halo(run, index, count));
    note(run, node, is_idle ? SHORTCUT_FIRST : SHORTCUT_NONE);
    return is_idle ? index : poly_max(poly_constant(0), poly_min(index, poly_plus(count, -1)));
}
