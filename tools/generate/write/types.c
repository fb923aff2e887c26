/* Writes types, names, constants and tables. */
#include "tools/generate/write/code.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    NUMBERS_A_LINE = 12
};

/* Its number among what is declared. `is_new` tells the caller to declare it. */
static size_t number_of(struct writer *writer, const void *declared, bool *is_new)
{
    size_t number = 0;
    while (number < writer->declared.count && writer->declared.items[number] != declared)
        number++;
    *is_new = number == writer->declared.count;
    if (*is_new)
        list_add(&writer->declared, declared);
    return number;
}

/* The user's name follows a number, only to help a reader. */
static const char *numbered(char letter, size_t number, const char *name)
{
    return formatted("%c%zu_%.*s", letter, number, (int)identifier_length(name), name);
}

const char *member_text(const struct member *member)
{
    return numbered('m', member->number, member->name);
}

static const char *struct_text(struct writer *writer, const struct type *type)
{
    bool is_new;
    const char *name = formatted("%s xover_%s_type%zu", type->is_union ? "union" : "struct",
                                 writer->kernel->name, number_of(writer, type, &is_new));
    struct text members = {0};
    size_t end = 0;
    if (!is_new)
        return name;
    FOR_EACH (struct member, member, type->members) {
        if (member->offset >= end + member->type->alignment)
            text_add(&members, "    char padding%zu[%zu];\n", end, member->offset - end);
        text_add(&members, "    %s;\n",
                 declaration_text(writer, member->type, member_text(member)));
        end =
            member->offset + member->type->bytes > end ? member->offset + member->type->bytes : end;
    }
    if (type->bytes >= end + type->alignment)
        text_add(&members, "    char padding[%zu];\n", type->bytes - (type->is_union ? 0 : end));
    text_add(&writer->declarations, "%s {\n%s};\n", name, text_string(&members));
    return name;
}

const char *space_of(const struct writer *writer, const struct type *pointer)
{
    const struct parameter *array =
        first_array(writer->kernel, pointer->region.arrays | pointer->region.row_arrays);
    if (!writer->is_for_device || (!array && !pointer->region.has_table))
        return "";
    if (array && array->is_accumulated && writer->form == FORM_GROUPED)
        return "XOVER_LOCAL ";
    return array ? "XOVER_GLOBAL " : "XOVER_CONSTANT ";
}

const char *type_text(struct writer *writer, const struct type *type)
{
    switch (type->kind) {
    case TYPE_INTEGER:
        return formatted("%sint%zu_t", type->is_signed ? "" : "u", 8 * type->bytes);
    case TYPE_POINTER:
        return formatted("%s %s*",
                         type->target == &void_type ? "char" : type_text(writer, type->target),
                         space_of(writer, type));
    case TYPE_ARRAY:
        return type_text(writer, type->target);
    case TYPE_STRUCT:
        return struct_text(writer, type);
    default:
        writer->has_double |= is_same(type->spelling, "double");
        return type->spelling;
    }
}

const char *declaration_text(struct writer *writer, const struct type *type, const char *name)
{
    if (type->kind != TYPE_ARRAY)
        return formatted("%s %s", type_text(writer, type), name);
    return formatted("%s %s[%zu]", type_text(writer, type), name,
                     type->bytes / innermost(type)->bytes);
}

const struct type *stored_type(const struct writer *writer, const struct symbol *symbol)
{
    return is_inside(writer) && symbol->is_index ? &int64_type : symbol->type;
}

static const char *real_text(double value, bool is_single)
{
    if (!isfinite(value))
        return formatted("(%s%s%s)", is_single ? "" : "(double)",
                         signbit(value) && !isnan(value) ? "-" : "",
                         isnan(value) ? "XOVER_NAN" : "XOVER_INFINITY");
    const char *digits = formatted("%.*g", is_single ? 9 : 17, value);
    return formatted(signbit(value) ? "(%s%s%s)" : "%s%s%s", digits,
                     strpbrk(digits, ".e") ? "" : ".0", is_single ? "f" : "");
}

const char *constant_text(const struct node *constant)
{
    const struct type *type = constant->type;
    const char *suffix = type->bytes == 8 ? "L" : "";
    if (type->kind == TYPE_FLOAT)
        return real_text(constant->real, type->bytes == sizeof(float));
    if (!type->is_signed && type->bytes >= 4)
        return formatted("%" PRIu64 "U%s", (uint64_t)constant->integer, suffix);
    if (constant->integer == (type->bytes == 8 ? INT64_MIN : INT32_MIN))
        return formatted("(%" PRId64 "%s - 1)", constant->integer + 1, suffix);
    return formatted(constant->integer < 0 ? "(%" PRId64 "%s)" : "%" PRId64 "%s", constant->integer,
                     suffix);
}

/* Structs are given as their bytes, which serves for unions and padding too. */
static void declare_table(struct writer *writer, const struct symbol *table, const char *name)
{
    static struct type byte = {.kind = TYPE_INTEGER, .bytes = 1};
    struct type *element = (struct type *)innermost(table->type);
    struct type *unit = is_number(element) ? element : &byte;
    const char *storage = table->is_mutable ? "static" : "XOVER_TABLE";
    const char *elements = formatted("%s elements[%zu]", type_text(writer, element),
                                     table->type->bytes / element->bytes);
    struct text values = {0};
    for (size_t i = 0; i < table->type->bytes / unit->bytes; i++)
        text_add(
            &values, "%s%s,", i % NUMBERS_A_LINE ? " " : "\n    ",
            constant_text(constant_in(table->contents + i * unit->bytes, unit, (struct place){0})));
    text_add(&writer->declarations, "%s union { %s%s; } %s = {{%s}};\n", storage,
             unit == element ? "" : formatted("uint8_t bytes[%zu]; ", table->type->bytes), elements,
             name, text_string(&values));
}

const char *variable_text(struct writer *writer, const struct symbol *symbol)
{
    bool is_new;
    if (writer->names && writer->names[symbol->number])
        return writer->names[symbol->number];
    if (!symbol->is_table)
        return numbered('v', symbol->number, symbol->name);
    const char *name =
        formatted("xover_%s_table%zu", writer->kernel->name, number_of(writer, symbol, &is_new));
    if (is_new)
        declare_table(writer, symbol, name);
    return formatted("%s.elements%s", name, symbol->type->kind == TYPE_ARRAY ? "" : "[0]");
}
