/* Works out what a range of the last index touches of each array, so that calls can be divided. */
#include "tools/generate/analyse/analyse.h"

#include <string.h>

enum {
    MAX_FORMULA_LENGTH = 200 /* well within what a description's formula may hold */
};

static const struct formula *usable(const struct formula *formula)
{
    return formula && !formula_uses(formula, SCALAR_SLOT) &&
                   strlen(formula_text(formula)) <= MAX_FORMULA_LENGTH
               ? formula
               : NULL;
}

/* Of two bounds of the form max(0, min(a, b)), the wider is often known only from inside. */
static const struct poly *wider(const struct poly *a, const struct poly *b, bool is_upper)
{
    const struct atom *one = a ? sole_atom(a) : NULL, *two = b ? sole_atom(b) : NULL;
    for (size_t i = 0; one && two && one->kind == two->kind && i < 2; i++)
        if ((one->kind == ATOM_MIN || one->kind == ATOM_MAX) &&
            poly_compare(one->parts[i], two->parts[i]) == 0)
            return (one->kind == ATOM_MIN ? poly_min : poly_max)(
                i ? wider(one->parts[0], two->parts[0], is_upper) : one->parts[0],
                i ? one->parts[1] : wider(one->parts[1], two->parts[1], is_upper));
    return (is_upper ? poly_max : poly_min)(a, b);
}

static bool has_slices(const struct poly *bound)
{
    const struct formula *formula = formula_of_poly(bound);
    return formula &&
           (formula_uses(formula, SLICE_BEGIN_SLOT) || formula_uses(formula, SLICE_END_SLOT));
}

static void find_footprint(const struct run *run, struct parameter *array)
{
    const struct poly *first = NULL, *last = NULL;
    bool is_first = true;
    FOR_EACH (struct access, access, run->accesses) {
        if (access->array != array)
            continue;
        const struct poly *low = least_of(has_rows(array) ? access->row : access->offset);
        const struct poly *high = most_of(
            has_rows(array) ? access->row : poly_plus(access->offset, (int64_t)access->bytes - 1));
        first = is_first ? low : wider(first, low, false);
        last = is_first ? high : wider(last, high, true);
        is_first = false;
    }
    if (first && last && (has_slices(first) || has_slices(last)))
        array->footprint = (struct footprint){usable(formula_of_poly(first)),
                                              usable(formula_of_poly(poly_plus(last, 1)))};
    if (!array->footprint.first || !array->footprint.end)
        array->footprint = (struct footprint){0};
}

/* The formula, for the range of all slices. */
static const struct formula *for_all(const struct formula *formula, const struct formula *count)
{
    if (!formula || (formula->kind == FORMULA_DIMENSION && formula->dimension >= SLICE_BEGIN_SLOT))
        return !formula ? NULL : formula->dimension == SLICE_END_SLOT ? count : formula_integer(0);
    struct formula *copy = copied(formula, sizeof *formula);
    for (size_t i = 0; i < 3; i++)
        copy->parts[i] = for_all(formula->parts[i], count);
    return copy->kind == FORMULA_BINARY
               ? formula_binary(copy->operation, copy->parts[0], copy->parts[1])
               : copy;
}

void find_footprints(struct kernel *kernel, const int64_t *typical_shape)
{
    struct run *run = start_run(kernel, FOR_SLICES, typical_shape);
    run_item(run);
    if (run->has_given_up || kernel->is_ordered || find_parameter(kernel, "slice_begin") ||
        find_parameter(kernel, "slice_end"))
        return;
    const struct formula *count = index_count_of(kernel, kernel->index_count - 1), *least = NULL;
    FOR_EACH (struct limit, limit, run->limits)
        least = least ? formula_function("min", least, for_all(limit->rest, count))
                      : for_all(limit->rest, count);
    /* Where an index could wrap around, the footprints do not hold. */
    kernel->slices = usable(!least ? count
                                   : NEW(struct formula, .kind = FORMULA_CHOICE,
                                         .parts = {formula_binary(LESS, least, formula_integer(0)),
                                                   formula_integer(0), count}));
    FOR_EACH (struct parameter, array, kernel->parameters)
        if (kernel->slices && array->role == ROLE_ARRAY)
            find_footprint(run, array);
}
