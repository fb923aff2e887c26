/* Questions about types and nodes. */
#include "tools/generate/tree.h"

struct type void_type = {.kind = TYPE_VOID, .bytes = 1, .spelling = "void"};
struct type int_type = {.kind = TYPE_INTEGER, .bytes = 4, .spelling = "int32_t", .is_signed = true};
struct type int64_type = {
    .kind = TYPE_INTEGER, .bytes = 8, .spelling = "int64_t", .is_signed = true};

static const struct {
    const char *spelling;
    int precedence;
} OPERATORS[] = {[NO_OPERATION] = {"", 0}, [MULTIPLY] = {"*", 10},    [DIVIDE] = {"/", 10},
                 [REMAINDER] = {"%", 10},  [ADD] = {"+", 9},          [SUBTRACT] = {"-", 9},
                 [SHIFT_LEFT] = {"<<", 8}, [SHIFT_RIGHT] = {">>", 8}, [LESS] = {"<", 7},
                 [GREATER] = {">", 7},     [AT_MOST] = {"<=", 7},     [AT_LEAST] = {">=", 7},
                 [EQUAL] = {"==", 6},      [UNEQUAL] = {"!=", 6},     [BIT_AND] = {"&", 5},
                 [BIT_XOR] = {"^", 4},     [BIT_OR] = {"|", 3}};

const char *operator_of(enum operation operation)
{
    return OPERATORS[operation].spelling;
}

int precedence_of(enum operation operation)
{
    return OPERATORS[operation].precedence;
}

bool is_comparison(enum operation operation)
{
    return operation >= LESS && operation <= UNEQUAL;
}

bool is_ring_operation(enum operation operation)
{
    return operation == ADD || operation == SUBTRACT || operation == MULTIPLY;
}

bool is_number(const struct type *type)
{
    return type->kind == TYPE_INTEGER || type->kind == TYPE_FLOAT;
}

bool is_aggregate(const struct type *type)
{
    return type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT;
}

bool is_same_number_type(const struct type *one, const struct type *other)
{
    return is_number(one) && one->kind == other->kind && one->bytes == other->bytes &&
           one->is_signed == other->is_signed && one->is_bool == other->is_bool;
}

const struct type *innermost(const struct type *type)
{
    return type->kind == TYPE_ARRAY ? innermost(type->target) : type;
}

size_t rank_of(const struct type *type)
{
    return type->kind == TYPE_ARRAY ? 1 + rank_of(type->target) : 0;
}

bool has_pointers(const struct type *type)
{
    type = innermost(type);
    FOR_EACH (struct member, member, type->members)
        if (has_pointers(member->type))
            return true;
    return type->kind == TYPE_POINTER;
}

int64_t wrapped(int64_t value, const struct type *type)
{
    size_t spare_bits = 64 - 8 * type->bytes;
    uint64_t high = (uint64_t)value << spare_bits;
    return type->is_signed ? (int64_t)high >> spare_bits : (int64_t)(high >> spare_bits);
}

static bool is_defined(enum operation operation, const struct type *type, int64_t a, int64_t b)
{
    if (operation == DIVIDE || operation == REMAINDER)
        return b != 0 && !(type->is_signed && a == INT64_MIN && b == -1);
    return (operation != SHIFT_LEFT && operation != SHIFT_RIGHT) || (uint64_t)b < 8 * type->bytes;
}

bool fold(enum operation operation, const struct type *type, int64_t a, int64_t b, int64_t *out)
{
    if (!is_defined(operation, type, a, b))
        return false;
    const uint64_t x = (uint64_t)a, y = (uint64_t)b;
    const bool is_signed = type->is_signed, is_less = is_signed ? a < b : x < y;
    const bool divides = operation == DIVIDE || operation == REMAINDER;
    const uint64_t quotient = !divides ? 0 : is_signed ? (uint64_t)(a / b) : x / y;
    const uint64_t results[] = {[MULTIPLY] = x * y,
                                [DIVIDE] = quotient,
                                [REMAINDER] = x - quotient * y,
                                [ADD] = x + y,
                                [SUBTRACT] = x - y,
                                [SHIFT_LEFT] = x << (y & 63),
                                [SHIFT_RIGHT] =
                                    is_signed ? (uint64_t)(a >> (y & 63)) : x >> (y & 63),
                                [LESS] = is_less,
                                [GREATER] = !is_less && a != b,
                                [AT_MOST] = is_less || a == b,
                                [AT_LEAST] = !is_less,
                                [EQUAL] = a == b,
                                [UNEQUAL] = a != b,
                                [BIT_AND] = x & y,
                                [BIT_XOR] = x ^ y,
                                [BIT_OR] = x | y};
    *out = wrapped((int64_t)results[operation], type);
    return true;
}

bool search(struct node *node, bool (*visit)(struct node *node, void *data), void *data)
{
    if (!node)
        return false;
    if (visit(node, data))
        return true;
    FOR_EACH (struct node, inner, node->parts)
        if (search(inner, visit, data))
            return true;
    return node->kind == NODE_CALL && search(node->function->body, visit, data);
}

bool contains(const struct node *node, enum node_kind kind)
{
    FOR_EACH (struct node, inner, node->parts)
        if (contains(inner, kind))
            return true;
    return node->kind == kind;
}

bool is_pure(const struct node *node)
{
    return !contains(node, NODE_ASSIGN) && !contains(node, NODE_CALL) &&
           !contains(node, NODE_BRACES);
}

static bool jumps_out(const struct node *node, bool is_in_loop, bool is_in_switch)
{
    const bool is_loop = node->kind == NODE_LOOP || node->kind == NODE_DO;
    FOR_EACH (struct node, inner, node->parts)
        if (jumps_out(inner, is_in_loop || is_loop, is_in_switch || node->kind == NODE_SWITCH))
            return true;
    return node->kind == NODE_RETURN || node->kind == NODE_GOTO ||
           (!is_in_loop &&
            (node->kind == NODE_CONTINUE || (node->kind == NODE_BREAK && !is_in_switch)));
}

bool may_jump_out(const struct node *node)
{
    return jumps_out(node, false, false);
}

bool is_truth(const struct node *node)
{
    if (node->kind == NODE_CHOICE)
        return is_truth(part(node, 1)) && is_truth(part(node, 2));
    if (node->kind == NODE_CONSTANT)
        return is_same_number_type(node->type, &int_type) && (uint64_t)node->integer <= 1;
    return node->kind == NODE_BINARY && is_comparison(node->operation);
}

struct node *whole_of(struct node *node)
{
    return node->kind == NODE_MEMBER ? whole_of(part(node, 0)) : node;
}

static void add_leaves(struct list *leaves, const struct type *type, size_t offset,
                       const char *path)
{
    if (!is_aggregate(type))
        list_add(leaves, NEW(struct leaf, type, offset, path));
    for (size_t i = 0; i < type->count; i++)
        add_leaves(leaves, type->target, offset + i * type->target->bytes, path);
    const struct member *largest = NULL;
    FOR_EACH (struct member, member, type->members)
        if (!largest || member->type->bytes > largest->type->bytes)
            largest = member;
    FOR_EACH (struct member, member, type->members)
        if (!type->is_union || member == largest)
            add_leaves(leaves, member->type, offset + member->offset,
                       *member->name ? formatted("%s.%s", path, member->name) : path);
}

struct list leaves_of(const struct type *type)
{
    struct list leaves = {0};
    add_leaves(&leaves, type, 0, "");
    return leaves;
}
