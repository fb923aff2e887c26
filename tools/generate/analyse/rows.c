/* Finds how neighbouring items of a row use memory, so that the CPU's loops can be shaped to it. */
#include "tools/generate/analyse/analyse.h"

enum {
    MAX_GATHERS = 48
};

/* The bytes from one item's element to the next one's. False unless that is constant. */
static bool has_step(const struct run *run, const struct access *access, int64_t *step)
{
    *step = factor_in(access->offset, run->indices[0]);
    return !access->row->traits.is_tainted &&
           !poly_subtract(access->offset, poly_times(run->indices[0], *step))->traits.is_tainted;
}

/* No vector unit gathers bytes, so a loop of its own fetches them first. */
static void find_gathers(struct kernel *kernel, const struct run *run)
{
    struct list gathers = {0};
    int64_t step;
    FOR_EACH (struct access, access, run->accesses) {
        if (has_step(run, access, &step))
            continue;
        if (access->access != XOVER_READ || access->guards || access->is_in_loop ||
            access->node->type->kind != TYPE_INTEGER)
            return;
        if (access->bytes <= 2)
            list_add(&gathers, access->node);
    }
    size_t slots = 0;
    FOR_EACH (const struct node, gather, gathers)
        FOR_EACH (struct access, access, run->accesses)
            if (access->node == gather && (access->guards || access->is_in_loop))
                return;
    struct rows rows = kernel->rows;
    FOR_EACH (struct node, gather, gathers) {
        if (gather->gather_number)
            continue;
        gather->gather_number = ++rows.gather_count;
        gather->first_slot = slots;
        FOR_EACH (struct access, access, run->accesses)
            slots += access->node == gather;
        rows.gathered_bytes =
            gather->type->bytes > rows.gathered_bytes ? gather->type->bytes : rows.gathered_bytes;
    }
    rows.slot_count = slots;
    kernel->rows = slots <= MAX_GATHERS ? rows : kernel->rows;
}

static void note_access(struct rows *rows, const struct run *run, const struct access *access)
{
    int64_t step;
    const bool is_even = has_step(run, access, &step);
    if (is_even && !step)
        return;
    rows->least_bytes = access->bytes < rows->least_bytes ? access->bytes : rows->least_bytes;
    rows->is_scattered |= !is_even && access->is_in_loop;
    if (rows->aligned || !(access->access & XOVER_WRITE) || !is_even ||
        step != (int64_t)access->bytes)
        return;
    rows->aligned_row = formula_of_poly(access->row);
    rows->aligned_offset =
        formula_of_poly(poly_subtract(access->offset, poly_times(run->indices[0], step)));
    rows->aligned_bytes = access->bytes;
    rows->aligned = rows->aligned_row && rows->aligned_offset ? access->array : NULL;
}

/* Whether every path under the guards stores to the output: there, or on both sides of a test. */
static bool always_stores(const struct run *run, const struct parameter *output,
                          const struct guard *guards)
{
    const struct guard *sides[2] = {NULL, NULL};
    FOR_EACH (struct access, access, run->accesses) {
        const struct guard *side = access->guards;
        if (access->array != output || !is_under(side, guards))
            continue;
        if (side == guards)
            return true;
        while (side->outer != guards)
            side = side->outer;
        sides[side->is_true] = side;
    }
    return sides[0] && sides[1] && sides[0]->test == sides[1]->test &&
           always_stores(run, output, sides[0]) && always_stores(run, output, sides[1]);
}

static bool may_stream(const struct run *run, const struct parameter *output)
{
    const struct access *first = NULL;
    FOR_EACH (struct access, access, run->accesses) {
        if (access->array != output)
            continue;
        const struct node *object = part(access->node, 0);
        first = first ? first : access;
        if (object->kind != NODE_TARGET || part(object, 0)->type->region.arrays != bit_of(output) ||
            !is_number(output->type) || !is_same_number_type(object->type, output->type) ||
            !is_pure(object) || poly_compare(access->row, first->row) != 0 ||
            poly_compare(access->offset, first->offset) != 0)
            return false;
    }
    return always_stores(run, output, NULL);
}

void find_rows(struct kernel *kernel, const int64_t *typical_shape)
{
    struct run *run = start_run(kernel, FOR_INSIDE, typical_shape);
    struct rows *rows = &kernel->rows;
    run_item(run);
    if (run->has_given_up)
        return;
    *rows = (struct rows){.is_known = true, .limits = run->limits, .least_bytes = sizeof(double)};
    rows->may_repeat = !kernel->combine && !kernel->is_ordered && !kernel->has_in_place;
    FOR_EACH (struct parameter, array, kernel->parameters)
        rows->may_repeat &= array->access == XOVER_READ || !array->is_read;
    FOR_EACH (struct access, access, run->accesses)
        note_access(rows, run, access);
    if (!rows->may_repeat)
        return;
    rows->may_stream = rows->aligned && may_stream(run, rows->aligned);
    find_gathers(kernel, run);
}
