/* Adds, multiplies and compares polynomials. What grows too large becomes unknown. */
#include "tools/generate/analyse/poly.h"

#include <stdlib.h>

enum {
    MAX_TERMS = 12,
    MAX_DEPTH = 6
};

/* Beyond these, sums could wrap around. */
static const int64_t MAX_FACTOR = INT64_C(1) << 31, MAX_CONSTANT = INT64_C(1) << 40;

static size_t atom_count;

size_t poly_next_number(void)
{
    return atom_count + 1;
}

static struct traits combined(struct traits a, struct traits b)
{
    return (struct traits){a.is_varying || b.is_varying, a.is_tainted || b.is_tainted,
                           a.depth > b.depth ? a.depth : b.depth,
                           a.newest > b.newest ? a.newest : b.newest};
}

static struct poly *new_poly(int64_t constant, const struct term *terms, size_t count)
{
    struct poly *poly = allocate(1, sizeof *poly + count * sizeof *terms);
    poly->constant = constant;
    for (const struct term *term = terms; count && term < terms + count; term++) {
        if (!term->factor)
            continue;
        poly->terms[poly->count++] = *term;
        for (size_t i = 0; i < term->degree; i++)
            poly->traits = combined(poly->traits, term->atoms[i]->traits);
    }
    return poly;
}

const struct poly *poly_constant(int64_t value)
{
    return new_poly(value, NULL, 0);
}

const struct poly *poly_of_term(struct term term)
{
    return term.degree ? new_poly(0, &term, 1) : poly_constant(term.factor);
}

const struct poly *poly_of_atom(struct atom atom)
{
    for (size_t i = 0; i < 3 && atom.parts[i]; i++)
        atom.traits = combined(atom.traits, atom.parts[i]->traits);
    if (++atom.traits.depth > MAX_DEPTH)
        return poly_between(atom.least, atom.most, atom.traits.is_tainted);
    if (!atom.parts[0])
        atom.traits.newest = ++atom_count;
    return poly_of_term((struct term){1, 1, {copied(&atom, sizeof atom)}});
}

const struct poly *poly_given(const struct formula *formula, bool is_unsigned)
{
    return poly_of_atom(
        (struct atom){.kind = ATOM_GIVEN, .formula = formula, .is_unsigned = is_unsigned});
}

const struct poly *poly_between(const struct poly *low, const struct poly *high, bool is_tainted)
{
    return poly_of_atom((struct atom){.kind = ATOM_UNKNOWN,
                                      .traits = {.is_varying = true, .is_tainted = is_tainted},
                                      .least = low ? least_of(low) : NULL,
                                      .most = high ? most_of(high) : NULL});
}

const struct poly *poly_unknown(bool is_tainted)
{
    return poly_between(NULL, NULL, is_tainted);
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_atoms(const struct atom *a, const struct atom *b)
{
    int order = a->kind != b->kind ? COMPARE(a->kind, b->kind)
                                   : COMPARE(a->traits.newest, b->traits.newest);
    for (size_t i = 0; a != b && !order && i < 3 && a->parts[i]; i++)
        order = poly_compare(a->parts[i], b->parts[i]);
    return order;
}

static int compare_products(const struct term *a, const struct term *b)
{
    int order = COMPARE(a->degree, b->degree);
    for (size_t i = 0; !order && i < a->degree; i++)
        order = compare_atoms(a->atoms[i], b->atoms[i]);
    return order;
}

int poly_compare(const struct poly *a, const struct poly *b)
{
    int order =
        a->count != b->count ? COMPARE(a->count, b->count) : COMPARE(a->constant, b->constant);
    for (size_t i = 0; a != b && !order && i < a->count; i++) {
        order = COMPARE(a->terms[i].factor, b->terms[i].factor);
        order = order ? order : compare_products(&a->terms[i], &b->terms[i]);
    }
    return order;
}

static bool is_beyond(int64_t value, int64_t limit)
{
    return value > limit || value < -limit;
}

static const struct poly *lost(const struct poly *a, const struct poly *b)
{
    return poly_unknown(a->traits.is_tainted || b->traits.is_tainted);
}

const struct poly *poly_add(const struct poly *a, const struct poly *b)
{
    struct term terms[2 * MAX_TERMS];
    size_t count = 0;
    bool is_large = false;
    for (size_t i = 0, j = 0; i < a->count || j < b->count; count++) {
        const int order = i == a->count   ? 1
                          : j == b->count ? -1
                                          : compare_products(&a->terms[i], &b->terms[j]);
        terms[count] = order <= 0 ? a->terms[i++] : b->terms[j++];
        terms[count].factor += order == 0 ? b->terms[j++].factor : 0;
        is_large |= is_beyond(terms[count].factor, MAX_FACTOR);
    }
    const struct poly *sum =
        new_poly((int64_t)((uint64_t)a->constant + (uint64_t)b->constant), terms, count);
    is_large |= sum->count > MAX_TERMS || (sum->count && is_beyond(sum->constant, MAX_CONSTANT));
    return is_large ? lost(a, b) : sum;
}

static struct term term_at(const struct poly *poly, size_t index)
{
    return index < poly->count ? poly->terms[index] : (struct term){.factor = poly->constant};
}

static bool multiply_terms(struct term a, struct term b, struct term *product)
{
    *product = (struct term){0};
    if (a.degree + b.degree > MAX_DEGREE ||
        __builtin_mul_overflow(a.factor, b.factor, &product->factor))
        return false;
    for (size_t i = 0, j = 0; i < a.degree || j < b.degree;) {
        const bool is_first =
            j == b.degree || (i < a.degree && compare_atoms(a.atoms[i], b.atoms[j]) < 0);
        product->atoms[product->degree++] = is_first ? a.atoms[i++] : b.atoms[j++];
    }
    return !is_beyond(product->factor, product->degree ? MAX_FACTOR : MAX_CONSTANT);
}

const struct poly *poly_multiply(const struct poly *a, const struct poly *b)
{
    if (!a->count && !b->count)
        return poly_constant((int64_t)((uint64_t)a->constant * (uint64_t)b->constant));
    const struct poly *sum = NULL;
    for (size_t i = 0; i < a->count + (a->constant != 0); i++) {
        for (size_t j = 0; j < b->count + (b->constant != 0); j++) {
            struct term product;
            if (!multiply_terms(term_at(a, i), term_at(b, j), &product))
                return lost(a, b);
            sum = sum ? poly_add(sum, poly_of_term(product)) : poly_of_term(product);
        }
    }
    return sum ? sum : poly_constant(0);
}

const struct poly *poly_plus(const struct poly *a, int64_t b)
{
    return b ? poly_add(a, poly_constant(b)) : a;
}

const struct poly *poly_times(const struct poly *a, int64_t b)
{
    return b == 1 ? a : poly_multiply(a, poly_constant(b));
}

const struct poly *poly_subtract(const struct poly *a, const struct poly *b)
{
    return poly_add(a, poly_times(b, -1));
}

const struct atom *sole_atom(const struct poly *poly)
{
    const bool is_sole = poly->count == 1 && !poly->constant && poly->terms[0].factor == 1 &&
                         poly->terms[0].degree == 1;
    return is_sole ? poly->terms[0].atoms[0] : NULL;
}

bool term_divide(struct term term, struct term divisor, struct term *quotient)
{
    size_t used = 0;
    if (!divisor.factor || term.factor % divisor.factor)
        return false;
    *quotient = (struct term){.factor = term.factor / divisor.factor};
    for (size_t i = 0; i < term.degree; i++) {
        if (used < divisor.degree && compare_atoms(term.atoms[i], divisor.atoms[used]) == 0)
            used++;
        else
            quotient->atoms[quotient->degree++] = term.atoms[i];
    }
    return used == divisor.degree;
}

int64_t factor_in(const struct poly *poly, const struct poly *single)
{
    for (size_t i = 0; i < poly->count; i++)
        if (compare_products(&poly->terms[i], &single->terms[0]) == 0)
            return poly->terms[i].factor;
    return 0;
}
