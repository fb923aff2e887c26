/* Proves that items keep to their own elements: that an element's place gives away its item. */
#include "tools/generate/analyse/analyse.h"

enum {
    MAX_PAIRS = 10000
};

/* A row's number, or a range of bytes within it. */
struct span {
    const struct poly *first;
    int64_t length;
};

bool is_on(const struct access *access, const struct parameter *output)
{
    return access->array == output || access->array == output->in_place_of;
}

/* What multiplies the index in `place`. False unless that is one uniform term. */
static bool find_step(const struct poly *place, const struct poly *index, struct term *step)
{
    size_t count = 0;
    for (size_t i = 0; i < place->count; i++) {
        struct term quotient;
        if (term_divide(place->terms[i], index->terms[0], &quotient)) {
            *step = quotient;
            count++;
        }
    }
    return count == 1 && !poly_of_term(*step)->traits.is_varying;
}

/* Leaves out the terms that cannot be seen modulo `modulus`. */
static const struct poly *modulo(const struct poly *poly, const struct poly *modulus)
{
    const struct poly *rest = poly_constant(poly->constant);
    if (modulus && poly_is_constant(modulus) && modulus->constant > 0)
        rest = poly_constant((poly->constant % modulus->constant + modulus->constant) %
                             modulus->constant);
    for (size_t i = 0; i < poly->count; i++) {
        struct term quotient;
        if (!modulus || !term_divide(poly->terms[i],
                                     modulus->count ? modulus->terms[0]
                                                    : (struct term){modulus->constant, 0, {0}},
                                     &quotient))
            rest = poly_add(rest, poly_of_term(poly->terms[i]));
    }
    return rest;
}

/* Whether a ends at most `room` past where b starts. What varies in them is two items' own. */
static bool reaches_at_most(const struct poly *a, int64_t length, const struct poly *b,
                            const struct poly *room)
{
    const struct poly *most = most_of(a), *least = least_of(b);
    return most && least &&
           is_never_negative(poly_subtract(poly_add(room, least), poly_plus(most, length)));
}

/* One term that is no less than the index's count, or NULL. */
static const struct poly *period_of(const struct poly *index)
{
    const struct atom *atom = sole_atom(index);
    if (!atom->least || !atom->most)
        return NULL;
    const struct poly *count = poly_plus(poly_subtract(atom->most, atom->least), 1);
    if (poly_is_constant(count))
        return count;
    return count->count == 1 && count->constant <= 0 ? poly_of_term(count->terms[0]) : NULL;
}

/* Whether the spans meet only where two items have this index in common. Each is a step times the
 * index, plus a part that stays within one step, plus multiples of the whole range of steps. */
static bool gives_away(struct span a, struct span b, const struct poly *index)
{
    struct term step, other;
    if (!find_step(a.first, index, &step) || !find_step(b.first, index, &other) ||
        poly_compare(poly_of_term(step), poly_of_term(other)) != 0)
        return false;
    const struct poly *along = poly_multiply(poly_of_term(step), index);
    const struct poly *room = poly_times(poly_of_term(step), step.factor < 0 ? -1 : 1);
    const struct poly *period = period_of(index);
    const struct poly *moduli[] = {NULL, period ? poly_multiply(room, period) : NULL};
    for (size_t i = 0; i < 2; i++) {
        const struct poly *one = modulo(poly_subtract(a.first, along), moduli[i]);
        const struct poly *two = modulo(poly_subtract(b.first, along), moduli[i]);
        if (reaches_at_most(one, a.length, two, room) && reaches_at_most(two, b.length, one, room))
            return true;
    }
    return false;
}

static bool are_apart(struct span a, struct span b)
{
    return reaches_at_most(a.first, a.length, b.first, poly_constant(0)) ||
           reaches_at_most(b.first, b.length, a.first, poly_constant(0));
}

static bool never_conflict(const struct run *any, const struct access *a, const struct access *b)
{
    const struct span rows[] = {{a->row, 1}, {b->row, 1}};
    const struct span bytes[] = {{a->offset, (int64_t)a->bytes}, {b->offset, (int64_t)b->bytes}};
    for (size_t i = 0; i < any->kernel->index_count; i++)
        if (!gives_away(rows[0], rows[1], any->indices[i]) &&
            !gives_away(bytes[0], bytes[1], any->indices[i]))
            return are_apart(rows[0], rows[1]) || are_apart(bytes[0], bytes[1]);
    return true;
}

static void add_distinct(struct list *accesses, const struct access *access)
{
    FOR_EACH (struct access, known, *accesses)
        if (known->bytes == access->bytes && poly_compare(known->row, access->row) == 0 &&
            poly_compare(known->offset, access->offset) == 0)
            return;
    list_add(accesses, access);
}

bool is_proved_independent(const struct run *any, const struct parameter *output)
{
    struct list all = {0}, writes = {0};
    FOR_EACH (struct access, access, any->accesses) {
        if (is_on(access, output))
            add_distinct(&all, access);
        if (access->array == output && access->access & XOVER_WRITE)
            add_distinct(&writes, access);
        if (all.count * (writes.count + 1) > MAX_PAIRS)
            return false;
    }
    FOR_EACH (struct access, write, writes)
        FOR_EACH (struct access, other, all)
            if (!never_conflict(any, write, other))
                return false;
    return !any->has_given_up;
}
