/* Reads expressions. */
#include "tools/generate/read/reader.h"

enum {
    MAX_CURSORS = 500000, /* in a kernel, counting a helper again for each call */
    MAX_DEPTH = 4000
};

void enter(struct reader *reader, CXCursor cursor)
{
    if (++reader->cursor_count > MAX_CURSORS)
        refuse(place_of(cursor),
               "with its helpers written out at each call, this kernel has over %d operations; "
               "call them from loops",
               MAX_CURSORS);
    if (++reader->depth > MAX_DEPTH)
        refuse(place_of(cursor), "this is nested over %d deep; split it up", MAX_DEPTH);
}

static struct type *type_of(struct reader *reader, CXCursor cursor)
{
    return read_type(reader, clang.getCursorType(cursor), place_of(cursor));
}

/* Clang disregards side effects here, so this is for cursors that have none. */
struct node *evaluated(struct reader *reader, CXCursor cursor)
{
    CXEvalResult result = clang.Cursor_Evaluate(cursor);
    if (!result)
        return NULL;
    const CXEvalResultKind kind = clang.EvalResult_getKind(result);
    const int64_t integer = kind == CXEval_Int ? clang.EvalResult_getAsLongLong(result) : 0;
    const double real =
        kind == CXEval_Float ? clang.EvalResult_getAsDouble(result) : (double)integer;
    clang.EvalResult_dispose(result);
    if (kind != CXEval_Int && kind != CXEval_Float)
        return NULL;
    struct node *node = constant_of(integer, type_of(reader, cursor), place_of(cursor));
    node->real = real;
    return node;
}

static struct node *read_constant(struct reader *reader, CXCursor cursor)
{
    struct node *node = evaluated(reader, cursor);
    if (!node)
        refuse(place_of(cursor), cursor.kind == CXCursor_UnaryExpr
                                     ? "this size is not constant; work it out from the dimensions"
                                     : "devices do not have this extension of C; write it plainly");
    return node;
}

/* libclang does not say which of a _Generic's expressions was chosen, but it gives the type. */
static CXCursor chosen_by(CXCursor selection)
{
    const struct cursors options = expressions_in(selection);
    size_t matches = 0;
    CXCursor chosen = selection;
    for (size_t i = 1; i < options.count; i++) {
        if (clang.equalTypes(clang.getCursorType(options.at[i]), clang.getCursorType(selection))) {
            chosen = options.at[i];
            matches++;
        }
    }
    return matches == 1 ? chosen : selection;
}

CXCursor without_wrapping(CXCursor cursor)
{
    if (cursor.kind == CXCursor_GenericSelectionExpr) {
        const CXCursor chosen = chosen_by(cursor);
        return clang.equalCursors(chosen, cursor) ? cursor : without_wrapping(chosen);
    }
    if (cursor.kind != CXCursor_ParenExpr && cursor.kind != CXCursor_UnexposedExpr)
        return cursor;
    const struct cursors inner = children_of(cursor);
    return inner.count == 1 ? without_wrapping(inner.at[0]) : cursor;
}

/* A constant such as 1.0L is fine once it has been converted. */
static struct node *read_converted(struct reader *reader, CXCursor cast, CXCursor operand)
{
    const bool is_wide =
        clang.getCanonicalType(clang.getCursorType(operand)).kind == CXType_LongDouble;
    struct node *constant = is_wide ? evaluated(reader, cast) : NULL;
    return constant ? constant : read_value(reader, operand);
}

/* Gives two pointers, or a pointer and 0, one type. */
static void unite(struct reader *reader, struct node **a, struct node **b)
{
    const struct type *one = (*a)->type, *other = (*b)->type;
    if (one->kind != TYPE_POINTER && other->kind != TYPE_POINTER)
        return;
    const bool is_first =
        one->kind == TYPE_POINTER && (other->kind != TYPE_POINTER || (*a)->kind != NODE_CONSTANT);
    struct type *common = pointer_to((is_first ? one : other)->target);
    *a = converted(reader->program, *a, common);
    *b = converted(reader->program, *b, common);
}

static bool is_repeated(const CXCursor *operands)
{
    return clang.hashCursor(without_wrapping(operands[0])) ==
           clang.hashCursor(without_wrapping(operands[2]));
}

/* GCC's `a ?: b`, which libclang gives as a, two copies of it, and b. */
static struct node *read_default(struct reader *reader, CXCursor cursor, const CXCursor *operands)
{
    struct node *first = read_value(reader, operands[0]), *b = read_value(reader, operands[3]);
    struct symbol *kept = add_symbol(reader->scope->function, "first", first->type);
    struct node *a = variable_of(kept, first->place);
    if (is_number(a->type))
        a = converted(reader->program, a, type_of(reader, cursor));
    unite(reader, &a, &b);
    return choice_of(
        truth_of(assignment_of(reader->program, variable_of(kept, first->place), first)), a, b);
}

/* A pointer is converted where it arrives, which knows the lengths in its type. */
static struct node *read_implicit(struct reader *reader, CXCursor cursor)
{
    const struct cursors inner = children_of(cursor);
    if (inner.count == 4 && is_repeated(inner.at))
        return read_default(reader, cursor, inner.at);
    if (inner.count != 1 || !clang.isExpression(inner.at[0].kind))
        return read_constant(reader, cursor);
    struct node *node = read_converted(reader, cursor, inner.at[0]);
    struct type *type = type_of(reader, cursor);
    return is_number(type) || type == &void_type ? converted(reader->program, node, type) : node;
}

static struct node *sequence_after(struct list effects, struct node *last)
{
    if (!effects.count)
        return last;
    list_add(&effects, last);
    return NEW(struct node, .kind = NODE_SEQUENCE, .type = last->type, .place = last->place,
               .parts = effects);
}

static struct node *read_cast(struct reader *reader, CXCursor cursor)
{
    struct cursors inner = expressions_in(cursor);
    const CXCursor operand = inner.at[--inner.count];
    struct type *type = type_of(reader, cursor);
    struct list effects = {0};
    read_lengths(reader, type, inner, &effects);
    struct node *node = read_converted(reader, cursor, operand);
    if (type->kind == TYPE_STRUCT && type != node->type)
        refuse(node->place, "devices cannot cast to a union; assign to one of its members");
    return sequence_after(effects, converted(reader->program, node, type));
}

static struct node *read_reference(struct reader *reader, CXCursor cursor)
{
    const CXCursor declaration = clang.getCursorReferenced(cursor);
    if (declaration.kind == CXCursor_EnumConstantDecl)
        return read_constant(reader, cursor);
    return variable_of(symbol_for(reader, declaration, place_of(cursor)), place_of(cursor));
}

/* It may be a member of an anonymous member. */
static struct node *member_named(struct node *whole, const char *name)
{
    FOR_EACH (struct member, member, whole->type->members) {
        if (is_same(member->name, name))
            return member_of(whole, member);
        struct node *inner = *member->name ? NULL : member_named(member_of(whole, member), name);
        if (inner)
            return inner;
    }
    return NULL;
}

static struct node *read_member(struct reader *reader, CXCursor cursor)
{
    struct node *whole = read_object(reader, expressions_in(cursor).at[0]);
    if (whole->type->kind != TYPE_STRUCT)
        whole = target_of(decayed(reader->program, whole));
    const char *name = name_of(cursor);
    struct node *member = *name ? member_named(whole, name) : NULL;
    return member ? member : whole; /* an anonymous one is passed through by the next */
}

static struct node *sum_of(struct node *a, struct node *b)
{
    return a->type->kind == TYPE_POINTER ? offset_of(a, ADD, b) : offset_of(b, ADD, a);
}

static struct node *read_unary(struct reader *reader, CXCursor cursor, bool is_used)
{
    const enum CXUnaryOperatorKind kind = clang.getCursorUnaryOperatorKind(cursor);
    const CXCursor operand = expressions_in(cursor).at[0];
    const struct place place = place_of(cursor);
    switch (kind) {
    case CXUnaryOperator_PostInc:
    case CXUnaryOperator_PreInc:
    case CXUnaryOperator_PostDec:
    case CXUnaryOperator_PreDec:
        return update_of(
            reader->program, reader->scope->function, read_object(reader, operand),
            kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PreInc ? ADD : SUBTRACT,
            constant_of(1, &int_type, place), is_used && kind <= CXUnaryOperator_PostDec);
    case CXUnaryOperator_AddrOf:
        return address_of(reader->program, read_object(reader, operand));
    case CXUnaryOperator_Deref:
        return target_of(read_value(reader, operand));
    case CXUnaryOperator_Minus:
        return negated(read_value(reader, operand));
    case CXUnaryOperator_Not: {
        struct node *node = read_value(reader, operand);
        return binary_of(BIT_XOR, node, constant_of(-1, node->type, place));
    }
    case CXUnaryOperator_LNot:
        return binary_of(EQUAL, truth_of(read_value(reader, operand)),
                         constant_of(0, &int_type, place));
    case CXUnaryOperator_Plus:
    case CXUnaryOperator_Extension:
        return read_object(reader, operand);
    default:
        return read_constant(reader, cursor);
    }
}

static struct node *read_logical(struct reader *reader, const CXCursor *operands, bool is_or)
{
    struct node *first = truth_of(read_value(reader, operands[0]));
    struct node *settled = constant_of(is_or, &int_type, first->place);
    if (first->kind == NODE_CONSTANT && first->integer == is_or)
        return settled;
    struct node *second = truth_of(read_value(reader, operands[1]));
    return is_or ? choice_of(first, settled, second) : choice_of(first, second, settled);
}

static struct node *read_operation(struct reader *reader, const CXCursor *operands,
                                   enum operation operation)
{
    struct node *a = read_value(reader, operands[0]), *b = read_value(reader, operands[1]);
    if (a->type->kind != TYPE_POINTER && b->type->kind != TYPE_POINTER)
        return binary_of(operation, a, b);
    if (operation == ADD)
        return sum_of(a, b);
    if (operation == SUBTRACT && is_number(b->type))
        return offset_of(a, SUBTRACT, b);
    unite(reader, &a, &b);
    return operation == SUBTRACT ? new_node(NODE_DISTANCE, &int64_type, a->place, a, b, NULL)
                                 : binary_of(operation, a, b);
}

static struct node *read_binary(struct reader *reader, CXCursor cursor)
{
#define AND_ASSIGNING(name, operation) \
    [CXBinaryOperator_##name] = (operation), [CXBinaryOperator_##name##Assign] = (operation)
    static const enum operation operations[CXBinaryOperator_Comma + 1] = {
        AND_ASSIGNING(Mul, MULTIPLY),    AND_ASSIGNING(Div, DIVIDE),
        AND_ASSIGNING(Rem, REMAINDER),   AND_ASSIGNING(Add, ADD),
        AND_ASSIGNING(Sub, SUBTRACT),    AND_ASSIGNING(Shl, SHIFT_LEFT),
        AND_ASSIGNING(Shr, SHIFT_RIGHT), AND_ASSIGNING(And, BIT_AND),
        AND_ASSIGNING(Xor, BIT_XOR),     AND_ASSIGNING(Or, BIT_OR),
        [CXBinaryOperator_LT] = LESS,    [CXBinaryOperator_GT] = GREATER,
        [CXBinaryOperator_LE] = AT_MOST, [CXBinaryOperator_GE] = AT_LEAST,
        [CXBinaryOperator_EQ] = EQUAL,   [CXBinaryOperator_NE] = UNEQUAL};
    const enum CXBinaryOperatorKind kind = clang.getCursorBinaryOperatorKind(cursor);
    const CXCursor *operands = expressions_in(cursor).at;
    if (kind == CXBinaryOperator_LAnd || kind == CXBinaryOperator_LOr)
        return read_logical(reader, operands, kind == CXBinaryOperator_LOr);
    if (kind < CXBinaryOperator_Assign)
        return read_operation(reader, operands, operations[kind]);
    struct node *a =
        (kind == CXBinaryOperator_Comma ? read_effect : read_object)(reader, operands[0]);
    struct node *b = read_value(reader, operands[1]);
    if (kind == CXBinaryOperator_Comma)
        return new_node(NODE_SEQUENCE, b->type, a->place, a, b, NULL);
    if (kind == CXBinaryOperator_Assign)
        return assignment_of(reader->program, a, b);
    return update_of(reader->program, reader->scope->function, a, operations[kind], b, false);
}

static struct node *read_choice(struct reader *reader, CXCursor cursor)
{
    const CXCursor *operands = expressions_in(cursor).at;
    struct node *condition = truth_of(read_value(reader, operands[0]));
    if (condition->kind == NODE_CONSTANT)
        return read_value(reader, operands[condition->integer ? 1 : 2]);
    struct node *a = read_value(reader, operands[1]), *b = read_value(reader, operands[2]);
    unite(reader, &a, &b);
    return choice_of(condition, a, b);
}

static struct node *read_braces(struct reader *reader, CXCursor cursor)
{
    struct node *block = read_statement(reader, children_of(cursor).at[0]);
    struct node *value = constant_of(0, &int_type, block->place);
    if (may_jump_out(block))
        refuse(block->place, "CUDA cannot jump out of ({ ... }); make it an ordinary statement");
    if (type_of(reader, cursor) == &void_type) {
        value = converted(reader->program, value, &void_type);
    } else {
        const struct cursors statements = children_of(children_of(cursor).at[0]);
        block->parts.count--; /* which was read for its effects alone */
        value = read_value(reader, statements.at[statements.count - 1]);
    }
    return new_node(NODE_BRACES, value->type, block->place, block, value, NULL);
}

static struct node *read_by_kind(struct reader *reader, CXCursor cursor)
{
    switch (cursor.kind) {
    case CXCursor_ParenExpr:
        return read_object(reader, expressions_in(cursor).at[0]);
    case CXCursor_UnexposedExpr:
        return read_implicit(reader, cursor);
    case CXCursor_CStyleCastExpr:
        return read_cast(reader, cursor);
    case CXCursor_DeclRefExpr:
        return read_reference(reader, cursor);
    case CXCursor_MemberRefExpr:
        return read_member(reader, cursor);
    case CXCursor_ArraySubscriptExpr:
        return target_of(read_operation(reader, expressions_in(cursor).at, ADD));
    case CXCursor_UnaryOperator:
        return read_unary(reader, cursor, true);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return read_binary(reader, cursor);
    case CXCursor_ConditionalOperator:
        return read_choice(reader, cursor);
    case CXCursor_CallExpr:
        return read_call(reader, cursor);
    case CXCursor_CompoundLiteralExpr:
    case CXCursor_StringLiteral:
        return read_literal(reader, cursor);
    case CXCursor_StmtExpr:
        return read_braces(reader, cursor);
    case CXCursor_GenericSelectionExpr:
        if (!clang.equalCursors(chosen_by(cursor), cursor))
            return read_object(reader, chosen_by(cursor));
        return read_constant(reader, cursor);
    default:
        return read_constant(reader, cursor);
    }
}

struct node *read_object(struct reader *reader, CXCursor cursor)
{
    enter(reader, cursor);
    struct node *node = read_by_kind(reader, cursor);
    reader->depth--;
    return node;
}

struct node *read_value(struct reader *reader, CXCursor cursor)
{
    struct node *node = decayed(reader->program, read_object(reader, cursor));
    const struct symbol *symbol = node->symbol;
    if (symbol && symbol->is_table && !symbol->is_mutable && is_number(node->type))
        return constant_in(symbol->contents, node->type, node->place);
    return node;
}

struct node *read_effect(struct reader *reader, CXCursor cursor)
{
    return discarded(cursor.kind == CXCursor_UnaryOperator
                         ? decayed(reader->program, read_unary(reader, cursor, false))
                         : read_value(reader, cursor));
}
