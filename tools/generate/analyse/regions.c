/* Follows pointers to the memory that they point into, and checks what is done there. */
#include "tools/generate/analyse/analyse.h"

static bool is_row_of(const struct parameter *array, const struct type *pointer)
{
    return has_rows(array) && rank_of(pointer->target) >= array->row_rank;
}

static bool widen(const struct kernel *kernel, const struct flow *flow)
{
    const struct region from = flow->from->region, before = flow->to->region;
    struct region *to = &flow->to->region;
    const struct parameter *rows = first_array(kernel, from.row_arrays);
    if (rows && !flow->is_inward &&
        (rank_of(flow->to->target) != rank_of(flow->from->target) ||
         innermost(flow->to->target)->bytes != rows->type->bytes))
        refuse(flow->place, "rows may be padded, so take one at a time, as in '%s[y]'", rows->name);
    *(rows && is_row_of(rows, flow->to) ? &to->row_arrays : &to->arrays) |= from.row_arrays;
    to->row_arrays |= from.row_arrays & (from.row_arrays - 1); /* several, which is refused below */
    to->arrays |= from.arrays;
    to->has_local |= from.has_local;
    to->has_table |= from.has_table;
    if (to->row_arrays && (to->arrays || to->row_arrays & (to->row_arrays - 1)))
        refuse(flow->place, "each array has its own stride, so a pointer to rows keeps to one; "
                            "choose between two rows, as in 'odd ? a[y] : b[y]'");
    if ((to->arrays || to->row_arrays) + to->has_local + to->has_table > 1)
        refuse(flow->place, "in OpenCL a pointer keeps to one kind of memory: the kernel's arrays, "
                            "constants or local variables; use a pointer for each");
    return to->arrays != before.arrays || to->row_arrays != before.row_arrays ||
           to->has_local != before.has_local || to->has_table != before.has_table;
}

static void check_addition(const struct node *use, const struct parameter *array, uint32_t arrays,
                           const struct kernel *kernel)
{
    if (use->kind != NODE_ASSIGN || (use->operation != ADD && use->operation != SUBTRACT) ||
        !use->is_discarded)
        refuse(use->place,
               "with accumulate(%s), items may only +=, -=, ++ or -- its elements, and "
               "cannot use what these hold",
               array->name);
    if (use->type->bytes < 4 || use->type->kind != part(use, 1)->type->kind)
        refuse(use->place,
               "what is added to '%s' would be rounded in an order that varies; "
               "convert it to the elements' type first",
               array->name);
    FOR_EACH (struct parameter, other, kernel->parameters)
        if (other->role == ROLE_ARRAY && arrays & bit_of(other) && !other->is_accumulated)
            refuse(use->place,
                   "this points into '%s' or '%s', and only one is accumulated; use a "
                   "pointer for each",
                   array->name, other->name);
}

static void check_use(struct kernel *kernel, struct node *object, const struct node *use,
                      xover_access access)
{
    const struct node *whole = whole_of(object);
    const struct region region =
        whole->kind == NODE_TARGET ? part(whole, 0)->type->region : (struct region){0};
    bool is_writable =
        !region.arrays && !region.has_table && !(whole->symbol && whole->symbol->is_table);
    FOR_EACH (struct parameter, array, kernel->parameters) {
        if (array->role != ROLE_ARRAY || !(region.arrays & bit_of(array)))
            continue;
        array->is_read |= access & XOVER_READ;
        array->is_written |= (access & XOVER_WRITE) != 0;
        is_writable |= array->access != XOVER_READ;
        if (array->is_accumulated)
            check_addition(use, array, region.arrays, kernel);
    }
    if (access & XOVER_WRITE && !is_writable)
        refuse(use->place, "this writes to something const; make that an output, with inout(...)");
}

static void check_steps(const struct node *node)
{
    const struct type *pointer = part(node, 0)->type;
    if (pointer->region.row_arrays && node->kind == NODE_DISTANCE)
        refuse(node->place,
               "rows may be padded, so subtract their indices and not their addresses");
    for (const struct type *type = pointer->target; type->kind == TYPE_ARRAY; type = type->target)
        if (!type->count && !type->length && !pointer->region.row_arrays)
            refuse(node->place,
                   "write out the lengths in this pointer's type, as in 'float (*p)[w]'");
}

/* `access` is what is done to the node, if it is an object. */
static void check(struct kernel *kernel, struct node *node, const struct node *use,
                  xover_access access)
{
    const bool is_object =
        node->kind == NODE_TARGET || node->kind == NODE_MEMBER || node->kind == NODE_VARIABLE;
    if (is_object && access)
        check_use(kernel, node, use, access);
    if (node->kind == NODE_OFFSET || node->kind == NODE_DISTANCE)
        check_steps(node);
    kernel->has_local_memory |= node->type->region.has_local;
    for (size_t i = 0; i < node->parts.count; i++) {
        struct node *inner = part(node, i);
        if (node->kind == NODE_ASSIGN && i == 0)
            check(kernel, inner, node, node->operation ? XOVER_READ_WRITE : XOVER_WRITE);
        else
            check(kernel, inner, inner,
                  node->kind == NODE_ADDRESS || node->kind == NODE_MEMBER ? 0 : XOVER_READ);
    }
    if (node->kind == NODE_CALL)
        check(kernel, node->function->body, NULL, 0);
}

void find_regions(struct kernel *kernel)
{
    FOR_EACH (struct parameter, array, kernel->parameters) {
        struct region *region = &array->symbol->type->region;
        if (array->role == ROLE_ARRAY)
            *(has_rows(array) ? &region->row_arrays : &region->arrays) = bit_of(array);
    }
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        FOR_EACH (struct flow, flow, kernel->program.flows)
            has_grown |= widen(kernel, flow);
    }
    /* A pointer that is only ever null takes the kind of memory of those that it is given to. */
    for (size_t i = kernel->program.flows.count; i-- > 0;) {
        const struct flow *flow = kernel->program.flows.items[i];
        const struct region from = flow->from->region;
        if (!from.arrays && !from.row_arrays && !from.has_local && !from.has_table)
            flow->from->region = flow->to->region;
    }
    check(kernel, kernel->item->body, NULL, 0);
    if (kernel->combine)
        check(kernel, kernel->combine->body, NULL, 0);
    FOR_EACH (struct parameter, array, kernel->parameters)
        if (array->access == XOVER_WRITE && !array->is_written)
            refuse(array->place, "the output '%s' is never written", array->name);
}
