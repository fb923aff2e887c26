/* Makes nodes, by C's rules for their types. */
#include "tools/generate/tree.h"

#include <string.h>

struct node *new_node(enum node_kind kind, struct type *type, struct place place, struct node *a,
                      struct node *b, struct node *c)
{
    struct node *node = NEW(struct node, .kind = kind, .type = type, .place = place);
    struct node *parts[] = {a, b, c};
    for (size_t i = 0; i < 3 && parts[i]; i++)
        list_add(&node->parts, parts[i]);
    return node;
}

struct type *pointer_to(struct type *target)
{
    return NEW(struct type, .kind = TYPE_POINTER, .alignment = 8, .bytes = 8, .target = target);
}

struct node *constant_of(int64_t value, struct type *type, struct place place)
{
    struct node *node = new_node(NODE_CONSTANT, type, place, NULL, NULL, NULL);
    node->integer = type->kind == TYPE_INTEGER ? wrapped(value, type) : 0;
    node->real = (double)value;
    return node;
}

/* Hosts and devices are all little-endian. */
struct node *constant_in(const unsigned char *bytes, struct type *type, struct place place)
{
    union {
        int64_t integer;
        float single;
        double real;
    } bits = {0};
    memcpy(&bits, bytes, type->bytes);
    struct node *node = constant_of(bits.integer, type, place);
    if (type->kind == TYPE_FLOAT)
        node->real = type->bytes == sizeof(float) ? bits.single : bits.real;
    return node;
}

void store_constant(const struct node *constant, unsigned char *bytes)
{
    const float single = (float)constant->real;
    const void *real =
        constant->type->bytes == sizeof single ? (const void *)&single : &constant->real;
    memcpy(bytes, constant->type->kind == TYPE_FLOAT ? real : &constant->integer,
           constant->type->bytes);
}

struct symbol *new_symbol(struct program *program, const char *name, struct type *type)
{
    return NEW(struct symbol, .name = name, .type = type, .number = program->symbol_count++);
}

struct symbol *add_symbol(struct function *function, const char *name, struct type *type)
{
    struct symbol *symbol = new_symbol(function->program, name, type);
    list_add(&function->symbols, symbol);
    return symbol;
}

struct node *variable_of(struct symbol *symbol, struct place place)
{
    struct node *node = new_node(NODE_VARIABLE, symbol->type, place, NULL, NULL, NULL);
    node->symbol = symbol;
    return node;
}

struct node *member_of(struct node *whole, struct member *member)
{
    struct node *node = new_node(NODE_MEMBER, member->type, whole->place, whole, NULL, NULL);
    node->member = member;
    return node;
}

struct node *target_of(struct node *pointer)
{
    return new_node(NODE_TARGET, pointer->type->target, pointer->place, pointer, NULL, NULL);
}

/* What is stored through one pointer to pointers is seen through the other. */
static void add_flow(struct program *program, struct type *to, struct type *from,
                     struct place place)
{
    list_add(&program->flows, NEW(struct flow, to, from, place, false));
    to = (struct type *)innermost(to->target);
    from = (struct type *)innermost(from->target);
    if (to != from && to->kind == TYPE_POINTER && from->kind == TYPE_POINTER) {
        add_flow(program, to, from, place);
        list_add(&program->flows, NEW(struct flow, from, to, place, false));
    }
}

static struct node *pointer_into(struct program *program, struct node *object, struct type *target)
{
    if (object->kind == NODE_SEQUENCE) { /* a compound literal */
        void **last = &object->parts.items[object->parts.count - 1];
        struct node *pointer = *last = pointer_into(program, *last, target);
        object->type = pointer->type;
        return object;
    }
    struct type *type = pointer_to(target);
    struct node *whole = whole_of(object);
    if (whole->kind == NODE_TARGET) {
        list_add(&program->flows,
                 NEW(struct flow, type, part(whole, 0)->type, object->place, true));
    } else if (whole->symbol) {
        if (!whole->symbol->is_addressed && !whole->symbol->is_table)
            list_add(&program->addressed, whole->symbol);
        whole->symbol->is_addressed = true;
        *(whole->symbol->is_table ? &type->region.has_table : &type->region.has_local) = true;
    } else {
        refuse(object->place, "this points into a temporary value; keep that in a variable first");
    }
    if (object->kind != NODE_TARGET)
        return new_node(NODE_ADDRESS, type, object->place, object, NULL, NULL);
    return new_node(NODE_CONVERT, type, object->place, part(object, 0), NULL, NULL);
}

struct node *address_of(struct program *program, struct node *object)
{
    return pointer_into(program, object, object->type);
}

struct node *decayed(struct program *program, struct node *node)
{
    return node->type->kind == TYPE_ARRAY ? pointer_into(program, node, node->type->target) : node;
}

/* NULL where the type cannot hold the value. */
static struct node *converted_constant(const struct node *node, struct type *type)
{
    struct node *result = constant_of(node->integer, type, node->place);
    if (type->kind == TYPE_INTEGER && node->type->kind == TYPE_FLOAT)
        return node->real > -0x1p63 && node->real < 0x1p63
                   ? constant_of((int64_t)node->real, type, node->place)
                   : NULL;
    /* On every host, a long double holds any of these values exactly. */
    long double exact = node->type->kind == TYPE_FLOAT ? node->real
                        : node->type->is_signed        ? (long double)node->integer
                                                       : (long double)(uint64_t)node->integer;
    result->real = type->bytes == sizeof(float) ? (float)exact : (double)exact;
    return result;
}

struct node *converted(struct program *program, struct node *node, struct type *type)
{
    if (type == node->type || is_same_number_type(type, node->type) || type->kind == TYPE_STRUCT)
        return node;
    if (type->kind == TYPE_VOID)
        return new_node(NODE_CONVERT, type, node->place, discarded(node), NULL, NULL);
    if (type->is_bool)
        node = truth_of(node);
    if (node->kind == NODE_CONSTANT && is_number(type) && converted_constant(node, type))
        return converted_constant(node, type);
    if (node->kind == NODE_CONSTANT && type->kind == TYPE_POINTER && !node->integer)
        return constant_of(0, type, node->place);
    if ((type->kind == TYPE_POINTER) != (node->type->kind == TYPE_POINTER))
        refuse(node->place, "addresses differ between devices, so a pointer and a number cannot "
                            "be converted to each other; use an index");
    if (type->kind == TYPE_POINTER)
        add_flow(program, type, node->type, node->place);
    return new_node(NODE_CONVERT, type, node->place, node, NULL, NULL);
}

static struct type *promoted(struct type *type)
{
    return type->kind == TYPE_INTEGER && type->bytes < int_type.bytes ? &int_type : type;
}

/* A double has enough digits that rounding its result to a float is right. */
static struct node *folded_real(enum operation operation, const struct node *a,
                                const struct node *b)
{
    const double result = operation == ADD        ? a->real + b->real
                          : operation == SUBTRACT ? a->real - b->real
                          : operation == MULTIPLY ? a->real * b->real
                                                  : a->real / b->real;
    struct node *node = constant_of(0, a->type, a->place);
    node->real = a->type->bytes == sizeof(float) ? (float)result : result;
    return node;
}

struct node *binary_of(enum operation operation, struct node *a, struct node *b)
{
    if (a->kind == NODE_CONSTANT && b->kind == NODE_CONSTANT && a->type->kind == TYPE_FLOAT &&
        !is_comparison(operation))
        return folded_real(operation, a, b);
    struct type *type = is_comparison(operation) ? &int_type : a->type;
    int64_t value;
    if (a->kind == NODE_CONSTANT && b->kind == NODE_CONSTANT && a->type->kind != TYPE_FLOAT &&
        fold(operation, a->type, a->integer, b->integer, &value))
        return constant_of(value, type, a->place);
    struct node *node = new_node(NODE_BINARY, type, a->place, a, b, NULL);
    node->operation = operation;
    return node;
}

struct node *truth_of(struct node *node)
{
    if (node->kind == NODE_CONSTANT)
        return constant_of(node->type->kind == TYPE_FLOAT ? node->real != 0 : node->integer != 0,
                           &int_type, node->place);
    if (is_truth(node))
        return node;
    struct type *type = promoted(node->type);
    return binary_of(UNEQUAL, converted(NULL, node, type), constant_of(0, type, node->place));
}

struct node *negated(struct node *node)
{
    if (node->kind != NODE_CONSTANT)
        return new_node(NODE_NEGATE, node->type, node->place, node, NULL, NULL);
    struct node *result =
        constant_of((int64_t)(0 - (uint64_t)node->integer), node->type, node->place);
    if (node->type->kind == TYPE_FLOAT)
        result->real = -node->real;
    return result;
}

struct node *choice_of(struct node *condition, struct node *a, struct node *b)
{
    if (condition->kind == NODE_CONSTANT)
        return condition->integer ? a : b;
    return new_node(NODE_CHOICE, a->type, condition->place, condition, a, b);
}

struct node *discarded(struct node *node)
{
    node->is_discarded = true;
    node->gives_old_value = false;
    if (node->kind == NODE_SEQUENCE || node->kind == NODE_BRACES || node->kind == NODE_CHOICE)
        for (size_t i = node->kind != NODE_SEQUENCE; i < node->parts.count; i++)
            discarded(part(node, i));
    return node;
}

struct node *offset_of(struct node *pointer, enum operation operation, struct node *count)
{
    count = converted(NULL, count, &int64_type);
    if (operation == SUBTRACT)
        count = negated(count);
    return new_node(NODE_OFFSET, pointer->type, pointer->place, pointer, count, NULL);
}

struct node *assignment_of(struct program *program, struct node *object, struct node *value)
{
    return new_node(NODE_ASSIGN, object->type, object->place, object,
                    converted(program, value, object->type), NULL);
}

/* The type in which `object operation= value` is worked out. */
static struct type *common_type(struct type *object, enum operation operation, struct type *value)
{
    object = promoted(object);
    value = promoted(value);
    if (operation == SHIFT_LEFT || operation == SHIFT_RIGHT)
        return object;
    if (object->kind != value->kind)
        return object->kind == TYPE_FLOAT ? object : value;
    if (object->bytes != value->bytes)
        return object->bytes > value->bytes ? object : value;
    return object->is_signed ? value : object;
}

static struct node *sequence_of(struct node *a, struct node *b, struct node *c)
{
    return new_node(NODE_SEQUENCE, (c ? c : b)->type, a->place, a, b, c);
}

/* Another node for a variable, or for the target of one. */
static struct node *again(const struct node *object)
{
    return object->symbol ? variable_of(object->symbol, object->place)
                          : target_of(again(part(object, 0)));
}

static struct node *spelled_out(struct program *program, struct function *function,
                                struct node *object, enum operation operation, struct node *value,
                                bool gives_old_value)
{
    struct node *old = again(object), *result;
    if (object->type->kind == TYPE_POINTER) {
        result = offset_of(old, operation, value);
    } else {
        struct type *type = common_type(object->type, operation, value->type);
        result =
            binary_of(operation, converted(program, old, type), converted(program, value, type));
    }
    struct node *assignment = assignment_of(program, object, result);
    if (!gives_old_value)
        return assignment;
    struct node *kept = variable_of(add_symbol(function, "old", object->type), object->place);
    return sequence_of(assignment_of(program, kept, again(object)), assignment, again(kept));
}

struct node *update_of(struct program *program, struct function *function, struct node *object,
                       enum operation operation, struct node *value, bool gives_old_value)
{
    if (object->symbol)
        return spelled_out(program, function, object, operation, value, gives_old_value);
    if (is_number(object->type) && !object->type->is_bool) {
        value = converted(program, value, common_type(object->type, operation, value->type));
        struct node *node = new_node(NODE_ASSIGN, object->type, object->place, object, value, NULL);
        node->operation = operation;
        node->gives_old_value = gives_old_value;
        return node;
    }
    struct node *address = address_of(program, object);
    struct node *kept = variable_of(add_symbol(function, "at", address->type), object->place);
    return sequence_of(
        assignment_of(program, kept, address),
        spelled_out(program, function, target_of(again(kept)), operation, value, gives_old_value),
        NULL);
}
