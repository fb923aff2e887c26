/* Reads calls: of helpers, of the C library, and of the stand-ins in templates/library.in. */
#include "tools/generate/read/reader.h"

#include <string.h>

/* Every back end has these, for float and for double. */
#define MATHS                                                                                     \
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 " \
    "fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp lgamma log log10 log1p log2 logb "      \
    "nextafter pow remainder rint round sin sinh sqrt tan tanh tgamma trunc"

CXCursor find_function(const struct unit *unit, const char *name)
{
    for (size_t i = 0; i < unit->declarations.count; i++) {
        const CXCursor cursor = unit->declarations.at[i];
        if (cursor.kind == CXCursor_FunctionDecl && clang.isCursorDefinition(cursor) &&
            is_same(name_of(cursor), name))
            return cursor;
    }
    return (CXCursor){.kind = CXCursor_InvalidFile};
}

/* The name of the form for double, or NULL. */
static const char *maths_stem(const char *name)
{
    const char *shorter = formatted("%.*s", (int)strlen(name) - 1, name);
    if (among(name, MATHS))
        return name;
    return among(shorter, MATHS) && name[strlen(shorter)] == 'f' ? shorter : NULL;
}

static struct node *call_helper(struct reader *reader, struct node *call, CXCursor definition)
{
    struct function *helper = read_function(reader, definition, call->place);
    if (call->parts.count != helper->parameter_count)
        refuse(call->place, "devices need a fixed number of arguments, and '%s' declares %zu",
               helper->name, helper->parameter_count);
    for (size_t i = 0; i < helper->parameter_count; i++)
        call->parts.items[i] = converted(reader->program, part(call, i),
                                         ((struct symbol *)helper->symbols.items[i])->type);
    call->function = helper;
    call->type = helper->result;
    return call;
}

/* A memcpy between an integer and a float gets a stand-in that compilers see through. */
static const char *copier_for(const struct node *call)
{
    const struct node *bytes = part(call, 2);
    const struct type *to = part(call, 0)->type->target, *from = part(call, 1)->type->target;
    if (!to || !from || !is_number(to) || !is_number(from) || to->kind == from->kind ||
        to->bytes != from->bytes || bytes->kind != NODE_CONSTANT ||
        (size_t)bytes->integer != to->bytes)
        return "memcpy";
    return formatted("copy_%s_%s", to->kind == TYPE_FLOAT ? "to" : "from",
                     (to->kind == TYPE_FLOAT ? to : from)->spelling);
}

/* Those for macros such as isnan have a form for each type. */
static CXCursor stand_in_for(const struct reader *reader, const struct node *call, const char *name)
{
    name = is_same(name, "memcpy") ? copier_for(call) : name;
    const CXCursor plain = find_function(reader->unit, formatted("xover_library_%s", name));
    if (plain.kind == CXCursor_FunctionDecl || !call->parts.count ||
        !is_number(part(call, 0)->type))
        return plain;
    return find_function(reader->unit,
                         formatted("xover_library_%s_%s", name, part(call, 0)->type->spelling));
}

static struct node *call_library(struct reader *reader, struct node *call, CXCursor cursor,
                                 CXCursor callee)
{
    const char *name = name_of(callee), *builtin = after(name, "__builtin_");
    const char *stem = maths_stem(builtin ? builtin : name);
    const CXCursor stand_in = stand_in_for(reader, call, builtin ? builtin : name);
    if (stand_in.kind == CXCursor_FunctionDecl)
        return call_helper(reader, call, stand_in);
    call->type = read_type(reader, clang.getCursorType(cursor), call->place);
    if (stem || after(name, "xover_native_") || after(name, "xover_formula_")) {
        call->kind = NODE_LIBRARY;
        call->name = stem ? stem : name;
        return call;
    }
    if (!reader->is_for_host || builtin)
        refuse(call->place,
               "devices cannot call '%s': only maths functions, and those that this file or its "
               "headers define",
               name);
    call->kind = NODE_EXTERNAL;
    call->name = name;
    call->integer = clang.Cursor_isVariadic(callee) ? clang.Cursor_getNumArguments(callee) : -1;
    return call;
}

struct node *read_call(struct reader *reader, CXCursor call)
{
    const struct cursors operands = expressions_in(call);
    const CXCursor callee = clang.getCursorReferenced(without_wrapping(operands.at[0]));
    struct node *node = new_node(NODE_CALL, &void_type, place_of(call), NULL, NULL, NULL);
    if (callee.kind != CXCursor_FunctionDecl)
        refuse(node->place, "devices have no pointers to functions; call the function by its name");
    const char *name = name_of(callee);
    if (among(name, "__assert_fail __builtin_unreachable __builtin_prefetch"))
        return converted(reader->program, constant_of(0, &int_type, node->place), &void_type);
    if (among(name, "__builtin_inf __builtin_inff __builtin_huge_val __builtin_huge_valf "
                    "__builtin_nan __builtin_nanf __builtin_constant_p nan nanf") &&
        evaluated(reader, call))
        return evaluated(reader, call);
    for (size_t i = 1; i < operands.count; i++)
        list_add(&node->parts, read_value(reader, operands.at[i]));
    if (is_same(name, "xover_clamp_")) {
        node->kind = NODE_CLAMP;
        node->type = read_type(reader, clang.getCursorType(call), node->place);
        return node;
    }
    const CXCursor definition = clang.getCursorDefinition(callee);
    return clang.Cursor_isNull(definition) ? call_library(reader, node, call, callee)
                                           : call_helper(reader, node, definition);
}
