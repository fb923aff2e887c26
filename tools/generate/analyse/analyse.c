/* Decides whether a kernel's items may run at once, and what the back ends may take for granted. */
#include "tools/generate/analyse/analyse.h"

static bool is_placed_by_data(const struct access *access)
{
    return access->row->traits.is_tainted || access->offset->traits.is_tainted;
}

static void check_scatter(struct kernel *kernel, const struct run *any, struct parameter *output)
{
    FOR_EACH (struct access, access, any->accesses)
        if (is_on(access, output) && is_placed_by_data(access) && access->access & XOVER_READ)
            refuse(
                access->node->place,
                "this index comes from data, so several items may %s one element of '%s'; if they "
                "only add to it, with += or ++, use the clause accumulate(%s), and if they never "
                "meet, promise so with unique(%s)",
                access->access == XOVER_READ ? "touch" : "update", output->name, output->name,
                output->name);
    FOR_EACH (struct access, access, any->accesses)
        if (access->array == output && is_placed_by_data(access))
            run_in_order(kernel, output, access->node->place, "this index comes from data");
}

static bool is_at_same_place(const struct access *a, const struct access *b)
{
    return poly_compare(a->row, b->row) == 0 && poly_compare(a->offset, b->offset) == 0 &&
           a->bytes >= b->bytes;
}

/* What a read of an `out` array finds, where that can be told for all items. */
static void check_read(struct kernel *kernel, const struct run *any, size_t position)
{
    const struct access *read = any->accesses.items[position], *sole = NULL;
    size_t count = 0;
    for (size_t i = 0; i < any->accesses.count; i++) {
        const struct access *write = any->accesses.items[i];
        if (write->array != read->array || write->access != XOVER_WRITE)
            continue;
        if (i < position && is_at_same_place(write, read) && is_under(read->guards, write->guards))
            return;
        /* A later store may be of an earlier turn, unless it always follows this read. */
        if (i < position ||
            (write->is_in_loop && read->is_in_loop &&
             !(is_under(write->guards, read->guards) && is_at_same_place(write, read)))) {
            sole = write;
            count++;
        }
    }
    kernel->needs_trace = true;
    const bool is_skippable = count == 1 && !sole->is_in_loop &&
                              is_under(sole->guards, read->guards) &&
                              has_tainted_guard(sole->guards, read->guards);
    if (count == 0 || is_skippable)
        refuse(read->node->place, "'%s' is read before it is written, so it must be inout(%s)",
               read->array->name, read->array->name);
}

/* Such as p[y * w + x], where p points to the first row. */
static void check_within_row(const struct run *any, const struct access *access)
{
    const struct poly *row = poly_times(poly_of_formula(any, elements_of(access->array)),
                                        (int64_t)access->array->type->bytes);
    struct term rows;
    for (size_t i = 0;
         has_rows(access->array) && row->count == 1 && !row->constant && i < access->offset->count;
         i++)
        if (term_divide(access->offset->terms[i], row->terms[0], &rows) && rows.degree == 1 &&
            rows.atoms[0]->kind == ATOM_UNKNOWN)
            refuse(access->node->place, "rows may be padded, so take one at a time, as in '%s[y]'",
                   access->array->name);
}

/* An `out` array whose only store the data can skip would be left with gaps. */
static void check_sole_store(const struct run *any, struct parameter *output)
{
    const struct access *store = NULL;
    FOR_EACH (struct access, access, any->accesses) {
        if (access->array == output && store)
            return;
        store = access->array == output ? access : store;
    }
    if (!store || store->is_in_loop || output->is_unique || !has_tainted_guard(store->guards, NULL))
        return;
    warn(store->node->place,
         "the data may have items skip this store, so '%s' is taken as inout(%s)", output->name,
         output->name);
    output->access = XOVER_READ_WRITE;
}

static void check_accesses(struct kernel *kernel, const struct run *any)
{
    for (size_t i = 0; i < any->accesses.count; i++) {
        const struct access *access = any->accesses.items[i];
        check_within_row(any, access);
        kernel->needs_trace |= is_placed_by_data(access);
        if (access->array->access == XOVER_WRITE && access->access & XOVER_READ)
            check_read(kernel, any, i);
    }
    FOR_EACH (struct parameter, output, kernel->parameters)
        if (output->access == XOVER_WRITE)
            check_sole_store(any, output);
}

static bool is_bounded_by_data(struct node *node, void *unused)
{
    (void)unused;
    return node->is_bounded_by_data;
}

void analyse(struct kernel *kernel)
{
    int64_t typical_shape[SLOT_COUNT];
    uint32_t unproved = 0;
    find_regions(kernel);
    series_shape_at(kernel, (int64_t)kernel->max_size->real, typical_shape);
    struct run *any = start_run(kernel, FOR_ANY_ITEM, typical_shape);
    run_item(any);
    FOR_EACH (struct parameter, output, kernel->parameters) {
        if (!(output->access & XOVER_WRITE) || output->is_accumulated ||
            is_proved_independent(any, output))
            continue;
        unproved |= bit_of(output);
        if (!output->is_unique)
            check_scatter(kernel, any, output);
    }
    if (!any->has_given_up)
        check_accesses(kernel, any);
    seek_witnesses(kernel, unproved);
    kernel->needs_trace |=
        unproved || any->has_given_up || search(kernel->item->body, is_bounded_by_data, NULL);
    find_footprints(kernel, typical_shape);
    find_rows(kernel, typical_shape);
}
