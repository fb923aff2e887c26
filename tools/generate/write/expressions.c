/* Writes expressions. */
#include "tools/generate/write/code.h"

#include <string.h>

/* Those of the binary operators lie between AND and UNARY. */
enum precedence {
    COMMA = -2,
    ASSIGNMENT,
    CONDITION,
    OR,
    AND,
    UNARY = 11,
    POSTFIX
};

struct code {
    const char *text;
    int precedence;
};

static struct code code_of(struct writer *writer, const struct node *node);
static struct code wide_code(struct writer *writer, const struct node *node);

static const char *within(struct code code, int precedence)
{
    return code.precedence < precedence ? formatted("(%s)", code.text) : code.text;
}

static const char *operand(struct writer *writer, const struct node *node, size_t index,
                           int precedence)
{
    return within(code_of(writer, part(node, index)), precedence);
}

static const char *parts_text(struct writer *writer, const struct node *node)
{
    struct text text = {0};
    for (size_t i = 0; i < node->parts.count; i++)
        text_add(&text, "%s%s", i ? ", " : "", operand(writer, node, i, ASSIGNMENT));
    return text_string(&text);
}

static struct code cast(struct writer *writer, const struct type *type, struct code code)
{
    return (struct code){formatted("(%s)%s", type_text(writer, type), within(code, UNARY)), UNARY};
}

/* What multiplies a count of the pointer's targets, to give one of their innermost elements. */
static const char *scale_text(struct writer *writer, const struct type *pointer)
{
    struct text text = {0};
    for (const struct type *type = pointer->target; type->kind == TYPE_ARRAY; type = type->target)
        text_add(&text, " * %s",
                 type->count ? formatted("%zu", type->count) : variable_text(writer, type->length));
    return text_string(&text);
}

static struct code offset_code(struct writer *writer, const struct node *node)
{
    const struct parameter *array = first_array(writer->kernel, node->type->region.row_arrays);
    const char *count = operand(writer, node, 1, UNARY);
    if (!array)
        return (struct code){formatted(*scale_text(writer, node->type)
                                           ? "%s + (int64_t)((uint64_t)%s%s)"
                                           : "%s + %s%s",
                                       operand(writer, node, 0, precedence_of(ADD)), count,
                                       scale_text(writer, node->type)),
                             precedence_of(ADD)};
    const struct formula *rows = rows_of(array, rank_of(node->type->target));
    return cast(
        writer, node->type,
        (struct code){
            formatted("(char %s*)%s + %s%s * arg_%s_stride", space_of(writer, node->type),
                      operand(writer, node, 0, UNARY), count,
                      formula_is(rows, 1) ? "" : formatted(" * %s", formula_code(rows, "arg_")),
                      array->name),
            precedence_of(ADD)});
}

static struct code object_code(struct writer *writer, const struct node *node)
{
    if (node->kind == NODE_VARIABLE)
        return (struct code){variable_text(writer, node->symbol), POSTFIX};
    if (node->kind == NODE_MEMBER)
        return (struct code){formatted("%s.%s", within(object_code(writer, part(node, 0)), POSTFIX),
                                       member_text(node->member)),
                             POSTFIX};
    if (node->kind != NODE_TARGET)
        return code_of(writer, node);
    const struct node *pointer = part(node, 0);
    if (pointer->kind != NODE_OFFSET)
        return (struct code){formatted("*%s", operand(writer, node, 0, UNARY)), UNARY};
    return (struct code){formatted("%s[%s]", operand(writer, pointer, 0, POSTFIX),
                                   operand(writer, pointer, 1, ASSIGNMENT)),
                         POSTFIX};
}

/* One of the kernel's arrays that the object may lie in, or NULL. */
static const struct parameter *array_of(const struct writer *writer, const struct node *object)
{
    const struct node *whole = whole_of((struct node *)object);
    return whole->kind == NODE_TARGET
               ? first_array(writer->kernel, part(whole, 0)->type->region.arrays)
               : NULL;
}

static struct code touched(struct writer *writer, const struct node *object, const char *access)
{
    const struct code code = object_code(writer, object);
    if (object->gather_number &&
        (writer->form == FORM_GATHERING || writer->form == FORM_GATHERED)) {
        const char *slot = formatted("gathered[(%zu + turns[%zu]++) * XOVER_MOST_LANES]",
                                     object->first_slot, object->gather_number - 1);
        return cast(writer, object->type,
                    writer->form == FORM_GATHERED
                        ? (struct code){slot, POSTFIX}
                        : (struct code){formatted("%s = %s", slot, code.text), ASSIGNMENT});
    }
    if (object->symbol && stored_type(writer, object->symbol) != object->symbol->type)
        return cast(writer, object->type, code);
    if (writer->form != FORM_TRACED || !array_of(writer, object))
        return code;
    return (struct code){formatted("*(%s *)tracer->touch(tracer, &%s, %zu, %s)",
                                   type_text(writer, object->type), within(code, UNARY),
                                   object->type->bytes, access),
                         UNARY};
}

static bool is_product(const struct writer *writer, const struct node *node)
{
    return writer->kernel->may_fuse && writer->form != FORM_HOST && node->kind == NODE_BINARY &&
           node->operation == MULTIPLY && node->type->kind == TYPE_FLOAT;
}

static struct code fused(struct writer *writer, const char *product_sign,
                         const struct node *product, const char *sign, const struct node *addend)
{
    return (struct code){formatted("xover_fused_%s(fuses, %s%s, %s, %s%s)", product->type->spelling,
                                   product_sign, operand(writer, product, 0, POSTFIX),
                                   operand(writer, product, 1, ASSIGNMENT), sign,
                                   within(code_of(writer, addend), POSTFIX)),
                         POSTFIX};
}

const char *addition_text(struct writer *writer, const struct type *type, const char *address,
                          const char *value)
{
    const char *name = type->kind == TYPE_FLOAT ? type_text(writer, type)
                                                : formatted("uint%zu_t", 8 * type->bytes);
    const char *space = !writer->is_for_device         ? ""
                        : writer->form == FORM_GROUPED ? "XOVER_LOCAL"
                                                       : "XOVER_GLOBAL";
    return formatted("xover_add_%s%s((%s %s *)%s, %s)", name,
                     writer->form == FORM_GROUPED ? "_locally" : "", name, space, address, value);
}

static struct code assignment_code(struct writer *writer, const struct node *node)
{
    const struct node *object = part(node, 0), *value = part(node, 1);
    const struct parameter *array = array_of(writer, object);
    if (array && writer->form == FORM_GATHERING) /* whose place may itself take a gather */
        return (struct code){formatted("&%s, %s", within(object_code(writer, object), UNARY),
                                       operand(writer, node, 1, ASSIGNMENT)),
                             COMMA};
    if (array && writer->is_buffering && array == writer->kernel->rows.aligned)
        return (struct code){formatted("*own = %s", operand(writer, node, 1, ASSIGNMENT)),
                             ASSIGNMENT};
    if (object->symbol && stored_type(writer, object->symbol) != object->symbol->type)
        return cast(writer, node->type,
                    (struct code){formatted("%s = %s", variable_text(writer, object->symbol),
                                            stored_text(writer, value, object->symbol)),
                                  ASSIGNMENT});
    const char *target = within(
        touched(writer, object, node->operation ? "XOVER_READ_WRITE" : "XOVER_WRITE"), POSTFIX);
    const bool is_sum = node->operation == ADD || node->operation == SUBTRACT;
    const char *sign = node->operation == SUBTRACT ? "-" : "";
    if (array && array->is_accumulated &&
        (writer->form == FORM_ATOMIC || writer->form == FORM_GROUPED))
        return (struct code){
            addition_text(writer, node->type, formatted("&%s", target),
                          formatted("%s%s%s", sign,
                                    node->type->kind == TYPE_FLOAT ? "" : "(uint64_t)",
                                    operand(writer, node, 1, POSTFIX))),
            POSTFIX};
    if (node->gives_old_value)
        return (struct code){formatted("%s%s", target, node->operation == ADD ? "++" : "--"),
                             POSTFIX};
    if (is_sum && is_product(writer, value) && is_pure(object) &&
        is_same_number_type(value->type, node->type))
        return (struct code){
            formatted("%s = %s", target, fused(writer, sign, value, "", object).text), ASSIGNMENT};
    return (struct code){formatted("%s %s= %s", target, operator_of(node->operation),
                                   operand(writer, node, 1, ASSIGNMENT)),
                         ASSIGNMENT};
}

static enum shortcut shortcut_of(const struct writer *writer, const struct node *node)
{
    const bool is_taken = is_inside(writer) && node->shortcut > SHORTCUT_NONE;
    return is_taken ? node->shortcut : SHORTCUT_NONE;
}

/* `result`, after the effects of the node's parts from `first` on. */
static struct code after_effects(struct writer *writer, const struct node *node, size_t first,
                                 struct code result)
{
    for (size_t i = first; i < node->parts.count; i++)
        if (!is_pure(part(node, i)))
            result = (struct code){
                formatted("%s, %s", operand(writer, node, i, ASSIGNMENT), result.text), COMMA};
    return result;
}

static struct code binary_code(struct writer *writer, const struct node *node)
{
    const enum shortcut shortcut = shortcut_of(writer, node);
    const enum operation operation = shortcut == SHORTCUT_DIFFERENCE ? SUBTRACT : node->operation;
    const char *sign = operation == SUBTRACT ? "-" : "";
    if (shortcut == SHORTCUT_FALSE || shortcut == SHORTCUT_TRUE)
        return after_effects(writer, node, 0,
                             (struct code){shortcut == SHORTCUT_TRUE ? "1" : "0", POSTFIX});
    if (shortcut == SHORTCUT_FIRST)
        return after_effects(writer, node, 1, code_of(writer, part(node, 0)));
    if ((operation == ADD || operation == SUBTRACT) && is_product(writer, part(node, 1)))
        return fused(writer, sign, part(node, 1), "", part(node, 0));
    if ((operation == ADD || operation == SUBTRACT) && is_product(writer, part(node, 0)))
        return fused(writer, "", part(node, 0), sign, part(node, 1));
    const int precedence = precedence_of(operation);
    const char *first = operand(writer, node, 0, precedence);
    return (struct code){formatted("%s %s %s", first, operator_of(operation),
                                   operand(writer, node, 1, precedence + 1)),
                         precedence};
}

static struct code choice_code(struct writer *writer, const struct node *node)
{
    const bool is_and =
        is_truth(node) && part(node, 2)->kind == NODE_CONSTANT && !part(node, 2)->integer;
    const bool is_or =
        is_truth(node) && part(node, 1)->kind == NODE_CONSTANT && part(node, 1)->integer;
    const int precedence = is_and ? AND : OR;
    const char *test = operand(writer, node, 0, precedence);
    if (is_and || is_or)
        return (struct code){formatted("%s %s %s", test, is_and ? "&&" : "||",
                                       operand(writer, node, is_and ? 1 : 2, precedence)),
                             precedence};
    const char *first = operand(writer, node, 1, OR);
    return (struct code){
        formatted("%s ? %s : %s", test, first, operand(writer, node, 2, CONDITION)), CONDITION};
}

/* Devices have one name for both types. The CPU has its own fmin and fmax, which vectorise. */
static struct code library_code(struct writer *writer, const struct node *node)
{
    const struct type *type = part(node, 0)->type;
    const bool is_single =
        type->kind == TYPE_FLOAT && type->bytes == sizeof(float) && !writer->is_for_device;
    return (struct code){
        formatted("%s%s%s(%s)",
                  !writer->is_for_device && among(node->name, "fmin fmax") ? "xover_" : "",
                  node->name, is_single ? "f" : "", parts_text(writer, node)),
        POSTFIX};
}

/* It is declared under a name of ours, since our types are not quite its header's. */
static struct code external_code(struct writer *writer, const struct node *node)
{
    const char *name =
        formatted("xover_%s_external%zu", writer->kernel->name, writer->function_count++);
    const size_t count = node->integer < 0 ? node->parts.count : (size_t)node->integer;
    struct text types = {0};
    for (size_t i = 0; i < count; i++)
        text_add(&types, "%s%s", i ? ", " : "", type_text(writer, part(node, i)->type));
    const char *result = type_text(writer, node->type);
    text_add(&writer->declarations, "extern %s %s(%s%s) __asm__(\"%s\");\n", result, name,
             count ? text_string(&types) : "void", node->integer < 0 ? "" : ", ...", node->name);
    return (struct code){formatted("%s(%s)", name, parts_text(writer, node)), POSTFIX};
}

static struct code call_code(struct writer *writer, const struct node *node)
{
    const char *name = write_function(writer, node->function), *shared = shared_text(writer, false);
    struct text arguments = {0};
    for (size_t i = 0; i < node->parts.count; i++)
        text_add(&arguments, "%s%s", i ? ", " : "",
                 stored_text(writer, part(node, i), node->function->symbols.items[i]));
    return (struct code){formatted("%s(%s%s)", name, text_string(&arguments),
                                   !node->parts.count && *shared ? shared + strlen(", ") : shared),
                         POSTFIX};
}

/* The value of an integer of up to 32 bits, worked out in 64 wherever that gives the same.
 * Here and in offsets the arithmetic is unsigned: GCC loses track of an index that changes sign. */
static struct code wide_code(struct writer *writer, const struct node *node)
{
    const enum shortcut shortcut =
        node->kind == NODE_BINARY && is_pure(node) ? shortcut_of(writer, node) : SHORTCUT_NONE;
    const enum operation operation = shortcut == SHORTCUT_DIFFERENCE ? SUBTRACT : node->operation;
    const bool is_kept =
        node->kind == NODE_CONVERT && !node->may_wrap && part(node, 0)->type->kind == TYPE_INTEGER;
    if (node->type->bytes != 4)
        return cast(writer, &int64_type, code_of(writer, node));
    if (is_kept || shortcut == SHORTCUT_FIRST)
        return wide_code(writer, part(node, 0));
    if (node->kind == NODE_BINARY && is_ring_operation(operation) && !node->may_wrap) {
        const char *first = within(wide_code(writer, part(node, 0)), UNARY);
        return (struct code){formatted("(int64_t)((uint64_t)%s %s %s)", first,
                                       operator_of(operation),
                                       within(wide_code(writer, part(node, 1)), UNARY)),
                             UNARY};
    }
    if (node->kind == NODE_CHOICE) {
        const char *test = operand(writer, node, 0, OR),
                   *first = within(wide_code(writer, part(node, 1)), OR);
        return (struct code){
            formatted("%s ? %s : %s", test, first, within(wide_code(writer, part(node, 2)), OR)),
            CONDITION};
    }
    return cast(writer, &int64_type,
                node->kind == NODE_VARIABLE ? object_code(writer, node)
                : node->kind == NODE_CALL   ? call_code(writer, node)
                                            : code_of(writer, node));
}

const char *stored_text(struct writer *writer, const struct node *value,
                        const struct symbol *variable)
{
    return within(
        (stored_type(writer, variable) == variable->type ? code_of : wide_code)(writer, value),
        ASSIGNMENT);
}

static struct code conversion_code(struct writer *writer, const struct node *node)
{
    if (is_inside(writer) && node->is_index && node->type->bytes == 8)
        return cast(writer, node->type, wide_code(writer, part(node, 0)));
    const struct code inner = code_of(writer, part(node, 0));
    const bool is_same_text =
        is_same(type_text(writer, node->type), type_text(writer, part(node, 0)->type));
    return is_same_text ? inner : cast(writer, node->type, inner);
}

static struct code address_code(struct writer *writer, const struct node *node)
{
    struct code code = object_code(writer, part(node, 0));
    if (part(node, 0)->type->kind != TYPE_ARRAY)
        code = (struct code){formatted("&%s", within(code, UNARY)), UNARY};
    return node->type->region.has_table ? cast(writer, node->type, code) : code;
}

static struct code braces_code(struct writer *writer, const struct node *node)
{
    struct text text = {0};
    write_statement(writer, &text, part(node, 0), 2);
    return (struct code){formatted("XOVER_BRACES(%s)\n%s        XOVER_YIELD((%s))",
                                   type_text(writer, node->type), text_string(&text),
                                   operand(writer, node, 1, COMMA)),
                         POSTFIX};
}

static struct code code_of(struct writer *writer, const struct node *node)
{
    writer->has_double |= node->type->kind == TYPE_FLOAT && node->type->bytes == sizeof(double);
    switch (node->kind) {
    case NODE_CONSTANT:
        return node->type->kind == TYPE_POINTER
                   ? cast(writer, node->type, (struct code){"0", POSTFIX})
                   : (struct code){constant_text(node), POSTFIX};
    case NODE_ADDRESS:
        return address_code(writer, node);
    case NODE_OFFSET:
        return offset_code(writer, node);
    case NODE_DISTANCE:
        return (struct code){
            formatted("(int64_t)(%s - %s) / (1%s)", operand(writer, node, 0, UNARY),
                      operand(writer, node, 1, UNARY), scale_text(writer, part(node, 0)->type)),
            precedence_of(DIVIDE)};
    case NODE_CONVERT:
        return conversion_code(writer, node);
    case NODE_NEGATE:
        return (struct code){formatted("-%s", operand(writer, node, 0, POSTFIX)), UNARY};
    case NODE_BINARY:
        return binary_code(writer, node);
    case NODE_CHOICE:
        return choice_code(writer, node);
    case NODE_SEQUENCE:
        return (struct code){parts_text(writer, node), COMMA};
    case NODE_ASSIGN:
        return assignment_code(writer, node);
    case NODE_CLEAR:
        return (struct code){formatted("xover_clear(&%s, %zu)",
                                       object_code(writer, part(node, 0)).text,
                                       part(node, 0)->type->bytes),
                             POSTFIX};
    case NODE_CALL:
        return stored_type(writer, node->function->returned) == node->type
                   ? call_code(writer, node)
                   : cast(writer, node->type, call_code(writer, node));
    case NODE_LIBRARY:
        return library_code(writer, node);
    case NODE_EXTERNAL:
        return external_code(writer, node);
    case NODE_CLAMP:
        if (shortcut_of(writer, node) == SHORTCUT_FIRST)
            return after_effects(writer, node, 1,
                                 cast(writer, node->type, code_of(writer, part(node, 0))));
        return (struct code){formatted("xover_clamp_(%s)", parts_text(writer, node)), POSTFIX};
    case NODE_BRACES:
        return braces_code(writer, node);
    default:
        return touched(writer, node, "XOVER_READ");
    }
}

const char *expression_text(struct writer *writer, const struct node *node)
{
    return code_of(writer, node).text;
}
