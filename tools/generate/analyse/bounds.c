/* Bounds of polynomials, and the operations whose results are atoms with bounds. */
#include "tools/generate/analyse/poly.h"

static const struct poly *single(const struct atom *atom)
{
    return poly_of_term((struct term){1, 1, {atom}});
}

static bool is_atom_never_negative(const struct atom *atom)
{
    if (atom->traits.is_varying)
        return is_never_negative(atom->least);
    switch (atom->kind) {
    case ATOM_GIVEN:
        return atom->is_unsigned;
    case ATOM_QUOTIENT:
        return is_never_negative(atom->parts[0]);
    case ATOM_MIN:
        return is_never_negative(atom->parts[0]) && is_never_negative(atom->parts[1]);
    case ATOM_MAX:
        return is_never_negative(atom->parts[0]) || is_never_negative(atom->parts[1]);
    case ATOM_CHOICE:
        return is_never_negative(atom->parts[1]) && is_never_negative(atom->parts[2]);
    default:
        return true;
    }
}

/* A product grows with each factor if the others are never negative. */
static const struct poly *bound_of_term(const struct term *term, bool is_upper)
{
    const struct poly *product = poly_constant(term->factor);
    size_t varying_count = 0, signed_count = 0;
    bool is_varying_signed = false;
    for (size_t i = 0; i < term->degree; i++) {
        const struct atom *atom = term->atoms[i];
        const struct poly *bound = !atom->traits.is_varying         ? single(atom)
                                   : is_upper == (term->factor > 0) ? atom->most
                                                                    : atom->least;
        if (!bound)
            return NULL;
        const bool is_signed = term->degree > 1 && !is_atom_never_negative(atom);
        varying_count += atom->traits.is_varying;
        signed_count += is_signed;
        is_varying_signed |= is_signed && atom->traits.is_varying;
        product = poly_multiply(product, bound);
    }
    return !varying_count || !signed_count ||
                   (varying_count == 1 && signed_count == 1 && is_varying_signed)
               ? product
               : NULL;
}

static const struct poly *bound_of(const struct poly *poly, bool is_upper)
{
    if (!poly->traits.is_varying)
        return poly;
    const struct poly *sum = poly_constant(poly->constant);
    for (size_t i = 0; sum && i < poly->count; i++) {
        const struct poly *bound = bound_of_term(&poly->terms[i], is_upper);
        sum = bound ? poly_add(sum, bound) : NULL;
    }
    return sum && !sum->traits.is_varying ? sum : NULL;
}

const struct poly *least_of(const struct poly *poly)
{
    return bound_of(poly, false);
}

const struct poly *most_of(const struct poly *poly)
{
    return bound_of(poly, true);
}

/* Tries each of the values of one minimum or maximum, for at most `splits` of them. */
static bool holds_by_cases(const struct poly *poly, int splits)
{
    bool is_evident = poly->constant >= 0 && !poly->traits.is_varying;
    for (const struct term *term = poly->terms; term < poly->terms + poly->count; term++)
        for (size_t i = 0; is_evident && i < term->degree; i++)
            is_evident = term->factor > 0 && is_atom_never_negative(term->atoms[i]);
    for (const struct term *term = poly->terms;
         !is_evident && splits && term < poly->terms + poly->count; term++) {
        const struct atom *atom = term->atoms[0];
        if (term->degree > 1 || (atom->kind != ATOM_MIN && atom->kind != ATOM_MAX))
            continue;
        const struct poly *rest = poly_subtract(poly, poly_of_term(*term));
        const bool needs_one = (atom->kind == ATOM_MAX) == (term->factor > 0);
        const bool first =
            holds_by_cases(poly_add(rest, poly_times(atom->parts[0], term->factor)), splits - 1);
        return first == needs_one
                   ? first
                   : holds_by_cases(poly_add(rest, poly_times(atom->parts[1], term->factor)),
                                    splits - 1);
    }
    return is_evident;
}

bool is_never_negative(const struct poly *poly)
{
    const struct poly *least = poly ? least_of(poly) : NULL;
    return least && holds_by_cases(least, 3);
}

const struct poly *poly_quotient(const struct poly *a, int64_t b)
{
    if (!a)
        return NULL;
    if (poly_is_constant(a) || b == 1)
        return b == 1 ? a : poly_constant(a->constant / b - (a->constant % b < 0));
    struct atom atom = {.kind = ATOM_QUOTIENT, .parts = {a, poly_constant(b)}};
    if (a->traits.is_varying) {
        atom.least = poly_quotient(least_of(a), b);
        atom.most = poly_quotient(most_of(a), b);
    }
    return poly_of_atom(atom);
}

/* Either may be NULL, for no bound, which is the result if `is_loose`. */
static const struct poly *extreme(enum atom_kind kind, const struct poly *a, const struct poly *b,
                                  bool is_loose)
{
    if (!a || !b)
        return is_loose ? NULL : a ? a : b;
    if (is_never_negative(poly_subtract(a, b)))
        return kind == ATOM_MAX ? a : b;
    if (is_never_negative(poly_subtract(b, a)))
        return kind == ATOM_MAX ? b : a;
    struct atom atom = {.kind = kind, .parts = {a, b}};
    if (a->traits.is_varying || b->traits.is_varying) {
        const struct poly *least = extreme(kind, least_of(a), least_of(b), kind == ATOM_MIN);
        const struct poly *most = extreme(kind, most_of(a), most_of(b), kind == ATOM_MAX);
        atom.least = least ? least_of(least) : NULL;
        atom.most = most ? most_of(most) : NULL;
    }
    return poly_of_atom(atom);
}

const struct poly *poly_min(const struct poly *a, const struct poly *b)
{
    return extreme(ATOM_MIN, a, b, true);
}

const struct poly *poly_max(const struct poly *a, const struct poly *b)
{
    return extreme(ATOM_MAX, a, b, true);
}

const struct poly *poly_test(enum atom_kind kind, const struct poly *a)
{
    if (poly_is_constant(a))
        return poly_constant(kind == ATOM_ZERO ? a->constant == 0 : a->constant >= 0);
    return poly_of_atom((struct atom){
        .kind = kind, .parts = {a}, .least = poly_constant(0), .most = poly_constant(1)});
}

static bool is_small(const struct poly *poly, int64_t low, int64_t high)
{
    return poly_is_constant(poly) && poly->constant >= low && poly->constant <= high;
}

/* Sees through the ways of writing a minimum or a maximum, such as `y == 0 ? 0 : y - 1`. */
static const struct poly *simple_choice(const struct atom *test, const struct poly **a,
                                        const struct poly *b)
{
    const struct poly *tested = test->parts[0], *gap = poly_subtract(*a, b);
    if (test->kind == ATOM_NOT_NEGATIVE && is_small(poly_subtract(gap, tested), 0, 1))
        return poly_max(*a, b);
    if (test->kind == ATOM_NOT_NEGATIVE && is_small(poly_add(gap, tested), -1, 0))
        return poly_min(*a, b);
    for (int sign = -1; test->kind == ATOM_ZERO && sign <= 1; sign += 2)
        if (poly_is_constant(poly_add(gap, poly_times(tested, sign))))
            *a = poly_add(*a, poly_times(tested, sign));
    return NULL;
}

const struct poly *poly_choice(const struct poly *test, const struct poly *a, const struct poly *b)
{
    const struct poly *opposite = poly_subtract(poly_constant(1), test);
    if (sole_atom(opposite))
        return poly_choice(opposite, b, a);
    const struct atom *atom = sole_atom(test);
    const struct poly *simple =
        atom && atom->kind >= ATOM_NOT_NEGATIVE ? simple_choice(atom, &a, b) : NULL;
    if (simple)
        return simple;
    const struct poly *least = poly_min(least_of(a), least_of(b)),
                      *most = poly_max(most_of(a), most_of(b));
    return poly_of_atom((struct atom){.kind = ATOM_CHOICE,
                                      .parts = {test, a, b},
                                      .least = least ? least_of(least) : NULL,
                                      .most = most ? most_of(most) : NULL});
}

static const struct formula *formula_of_atom(const struct atom *atom)
{
    const struct formula *parts[3] = {0}, *zero = formula_integer(0);
    for (size_t i = 0; i < 3 && atom->parts[i]; i++)
        if (!(parts[i] = formula_of_poly(atom->parts[i])))
            return NULL;
    switch (atom->kind) {
    case ATOM_QUOTIENT:
        if (is_never_negative(atom->parts[0]))
            return formula_binary(DIVIDE, parts[0], parts[1]);
        return formula_binary(
            SUBTRACT, formula_binary(DIVIDE, parts[0], parts[1]),
            formula_binary(LESS, formula_binary(REMAINDER, parts[0], parts[1]), zero));
    case ATOM_MIN:
    case ATOM_MAX:
        return formula_function(atom->kind == ATOM_MIN ? "min" : "max", parts[0], parts[1]);
    case ATOM_CHOICE:
        return NEW(struct formula, .kind = FORMULA_CHOICE, .parts = {parts[0], parts[1], parts[2]});
    case ATOM_GIVEN:
    case ATOM_UNKNOWN:
        return atom->formula;
    default:
        return formula_binary(atom->kind == ATOM_ZERO ? EQUAL : AT_LEAST, parts[0], zero);
    }
}

const struct formula *formula_of_poly(const struct poly *poly)
{
    if (!poly)
        return NULL;
    const struct formula *sum = formula_integer(0);
    for (const struct term *term = poly->terms; term < poly->terms + poly->count; term++) {
        const struct formula *product =
            formula_integer(term->factor < 0 ? -term->factor : term->factor);
        for (size_t i = 0; i < term->degree; i++) {
            const struct formula *factor = formula_of_atom(term->atoms[i]);
            if (!factor)
                return NULL;
            product = formula_binary(MULTIPLY, product, factor);
        }
        sum = formula_binary(term->factor < 0 ? SUBTRACT : ADD, sum, product);
    }
    if (poly->constant < 0 && poly->count)
        return formula_binary(SUBTRACT, sum, formula_integer(-poly->constant));
    return formula_binary(ADD, sum, formula_integer(poly->constant));
}
