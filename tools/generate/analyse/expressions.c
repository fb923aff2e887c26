/* Runs expressions, following pointers into variables, tables and the kernel's arrays. */
#include "tools/generate/analyse/run.h"

#include <string.h>

static const struct value *moved(const struct value *pointer, const struct poly *rows,
                                 const struct poly *bytes)
{
    return NEW(struct value, .number = poly_add(pointer->number, bytes),
               .row = poly_add(pointer->row, rows), .arrays = pointer->arrays,
               .variable = pointer->variable);
}

static const struct value *run_pointer(struct run *run, struct node *node)
{
    const struct value *value = run_expression(run, node);
    return value->row ? value : unknown_value(node->type, is_value_tainted(value));
}

static const struct poly *bytes_of(const struct run *run, const struct type *type)
{
    if (type->bytes || type->kind != TYPE_ARRAY)
        return poly_constant((int64_t)type->bytes);
    const struct value *length = type->length ? run->state.values[type->length->number] : NULL;
    return poly_multiply(type->count ? poly_constant((int64_t)type->count)
                         : length    ? length->number
                                     : poly_unknown(false),
                         bytes_of(run, type->target));
}

/* C keeps a subscript within its array, whatever data it comes from. */
static const struct poly *subscript_in(const struct run *run, const struct node *pointer,
                                       const struct poly *count)
{
    const struct node *from =
        pointer->kind == NODE_ADDRESS || pointer->kind == NODE_CONVERT ? part(pointer, 0) : NULL;
    const struct type *array = !from                           ? NULL
                               : pointer->kind == NODE_ADDRESS ? from->type
                                                               : from->type->target;
    if (run->purpose == FOR_INSIDE || !count->traits.is_tainted || !array ||
        array->kind != TYPE_ARRAY || array->target != pointer->type->target)
        return count;
    const struct parameter *rows = first_array(run->kernel, pointer->type->region.row_arrays);
    const struct poly *extent =
        rows ? poly_of_formula(run, rows->extents[rows->rank - rank_of(array)])
             : poly_constant((int64_t)array->count);
    return rows || array->count ? poly_between(poly_constant(0), poly_plus(extent, -1), true)
                                : count;
}

static const struct value *run_offset(struct run *run, struct node *node)
{
    const struct value *pointer = run_pointer(run, part(node, 0));
    const struct poly *count =
        subscript_in(run, part(node, 0), run_expression(run, part(node, 1))->number);
    const struct parameter *array = first_array(run->kernel, node->type->region.row_arrays);
    if (!array)
        return moved(pointer, poly_constant(0),
                     poly_multiply(count, bytes_of(run, node->type->target)));
    const struct poly *rows = poly_of_formula(run, rows_of(array, rank_of(node->type->target)));
    return moved(pointer, poly_multiply(count, rows), poly_constant(0));
}

/* Of a variable, a target, or a member of one. */
static const struct value *run_address(struct run *run, struct node *object)
{
    if (object->kind == NODE_MEMBER)
        return moved(run_address(run, part(object, 0)), poly_constant(0),
                     poly_constant((int64_t)object->member->offset));
    if (object->kind == NODE_TARGET)
        return run_pointer(run, part(object, 0));
    return NEW(struct value, .number = poly_constant(0), .row = poly_constant(0),
               .variable = object->symbol);
}

static struct region region_of(struct node *object)
{
    const struct node *whole = whole_of(object);
    return whole->kind == NODE_TARGET ? part(whole, 0)->type->region : (struct region){0};
}

/* False if the address is not in any of the kernel's arrays. */
static bool touch(struct run *run, struct node *object, const struct value *address,
                  const struct node *cause, xover_access access)
{
    const uint32_t arrays = address->arrays ? address->arrays : region_of(object).arrays;
    struct access noted = {.row = address->row,
                           .offset = address->number,
                           .bytes = object->type->bytes,
                           .access = access,
                           .node = cause,
                           .guards = run->state.guards,
                           .is_in_loop = run->loop_depth > 0};
    memcpy(noted.item, run->item, sizeof noted.item);
    if (arrays & (arrays - 1))
        noted.guards = guarded(noted.guards, poly_unknown(false), true);
    for (uint32_t left = arrays; left && !run->is_rehearsing && run->state.is_live;
         left &= ~bit_of(noted.array)) {
        noted.array = first_array(run->kernel, left);
        list_add(&run->accesses, copied(&noted, sizeof noted));
    }
    return arrays != 0;
}

static const struct value *load_local(const struct run *run, const struct node *object,
                                      const struct value *address)
{
    const struct symbol *variable = address->variable;
    const struct poly *offset = address->number;
    if (variable && !variable->is_table)
        return load_part(run->state.values[variable->number], variable->type, offset, object->type);
    if (variable && poly_is_constant(offset) && object->type->kind == TYPE_INTEGER &&
        offset->constant >= 0 &&
        (size_t)offset->constant + object->type->bytes <= variable->type->bytes)
        return number_value(poly_constant(
            constant_in(variable->contents + offset->constant, object->type, object->place)
                ->integer));
    return unknown_value(object->type, is_value_tainted(address));
}

static void store_local(struct run *run, const struct node *object, const struct value *address,
                        const struct value *value)
{
    const struct symbol *variable = address->variable;
    const struct value **values = run->state.values;
    if (object->symbol)
        note_index(run, object->symbol, value);
    if (variable) {
        values[variable->number] = with_part(values[variable->number], variable->type,
                                             address->number, object->type, value);
        return;
    }
    FOR_EACH (struct symbol, any, run->kernel->program.addressed)
        values[any->number] =
            unknown_value(any->type, is_value_tainted(values[any->number]) ||
                                         is_value_tainted(value) || is_value_tainted(address));
}

static const struct value *run_load(struct run *run, struct node *object)
{
    const struct node *whole = whole_of(object);
    if (whole->kind != NODE_VARIABLE && whole->kind != NODE_TARGET)
        return load_part(run_expression(run, part(object, 0)), part(object, 0)->type,
                         poly_constant((int64_t)object->member->offset), object->type);
    const struct value *address = run_address(run, object);
    return touch(run, object, address, object, XOVER_READ)
               ? unknown_value(object->type,
                               run->purpose != FOR_INSIDE || is_value_tainted(address))
               : load_local(run, object, address);
}

static const struct value *run_assignment(struct run *run, struct node *node)
{
    struct node *object = part(node, 0);
    const struct value *address = run_address(run, object),
                       *value = run_expression(run, part(node, 1));
    if (touch(run, object, address, node, node->operation ? XOVER_READ_WRITE : XOVER_WRITE))
        return node->operation ? unknown_value(node->type, true) : value;
    const struct value *old = node->operation ? load_local(run, object, address) : NULL;
    const struct type *common = part(node, 1)->type;
    if (old && is_same_number_type(common, node->type) && common->kind == TYPE_INTEGER)
        value = number_value(run_operation(run, node, common, old->number, value->number));
    else if (old)
        value = unknown_value(node->type, is_value_tainted(old) || is_value_tainted(value));
    store_local(run, object, address, value);
    return old && node->gives_old_value ? old : value;
}

static const struct value *run_choice(struct run *run, struct node *node)
{
    const struct poly *test = run_test(run, node);
    if (poly_is_constant(test))
        return run_expression(run, part(node, test->constant ? 1 : 2));
    const struct state otherwise = branch(run, test);
    const struct value *a = run_expression(run, part(node, 1));
    const struct state first = run->state;
    run->state = otherwise;
    const struct value *b = run_expression(run, part(node, 2));
    merge(&run->state, &first);
    return chosen_value(test, a, b);
}

static bool is_integer(const struct node *node)
{
    return node->type->kind == TYPE_INTEGER;
}

static const struct value *run_conversion(struct run *run, struct node *node,
                                          const struct value *value)
{
    const struct type *from = part(node, 0)->type, *to = node->type;
    if (to->kind == TYPE_POINTER)
        return value;
    if (!is_integer(node) || from->kind != TYPE_INTEGER)
        return unknown_value(to, is_value_tainted(value));
    const bool is_wider = to->bytes > from->bytes && (to->is_signed || !from->is_signed);
    const struct poly *result =
        is_wider || to->is_bool ? value->number : fitted(run, value->number, to);
    note_wrapping(run, node, result, value->number);
    node->is_index |= moves_along_row(run, result);
    return number_value(result);
}

/* Of a node that first works out all of its parts. */
static const struct value *run_on_parts(struct run *run, struct node *node)
{
    const struct value **parts = allocate(node->parts.count + 1, sizeof *parts);
    bool is_tainted = false;
    for (size_t i = 0; i < node->parts.count; i++) {
        parts[i] = run_expression(run, part(node, i));
        is_tainted |= is_value_tainted(parts[i]);
    }
    if (node->kind == NODE_SEQUENCE)
        return parts[node->parts.count - 1];
    if (node->kind == NODE_CALL)
        return run_function(run, node->function, parts);
    if (node->kind == NODE_CONVERT)
        return run_conversion(run, node, parts[0]);
    if (node->kind == NODE_CLAMP)
        return number_value(run_clamp(run, node, parts[0]->number, parts[1]->number));
    if (node->kind == NODE_NEGATE && is_integer(node)) {
        const struct poly *negative = poly_times(parts[0]->number, -1);
        return number_value(node->type->is_signed ? negative : fitted(run, negative, node->type));
    }
    if (node->kind == NODE_BINARY && is_integer(part(node, 0)))
        return number_value(
            run_operation(run, node, part(node, 0)->type, parts[0]->number, parts[1]->number));
    if (node->kind == NODE_BINARY && is_comparison(node->operation))
        return number_value(poly_between(poly_constant(0), poly_constant(1), is_tainted));
    return unknown_value(node->type, is_tainted);
}

const struct value *run_expression(struct run *run, struct node *node)
{
    spend(run, 1);
    if (run->has_given_up)
        return unknown_value(node->type, false);
    switch (node->kind) {
    case NODE_CONSTANT:
        return is_integer(node) ? number_value(poly_constant(node->integer))
                                : unknown_value(node->type, false);
    case NODE_VARIABLE:
    case NODE_MEMBER:
    case NODE_TARGET:
        return run_load(run, node);
    case NODE_ADDRESS:
        return run_address(run, part(node, 0));
    case NODE_OFFSET:
        return run_offset(run, node);
    case NODE_CHOICE:
        return run_choice(run, node);
    case NODE_ASSIGN:
        return run_assignment(run, node);
    case NODE_CLEAR:
        run->state.values[part(node, 0)->symbol->number] =
            is_aggregate(part(node, 0)->type) ? number_value(poly_constant(0)) : NULL;
        return number_value(poly_constant(0));
    case NODE_BRACES:
        run_statement(run, part(node, 0));
        return run_expression(run, part(node, 1));
    default:
        return run_on_parts(run, node);
    }
}
