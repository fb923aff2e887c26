/* Reads an item function's signature: its indices, dimensions, scalars and arrays. */
#include "tools/generate/source.h"

#include <string.h>

enum {
    MAX_NAME_LENGTH = 31 /* in a description */
};

/* The typed functions and the description use these themselves. */
#define TAKEN_NAMES "ctx options result size in_place threads tile tile_w tile_h"

static const struct type types[] = {
    {"uint8_t", "XOVER_U8", NULL, false},    {"int8_t", "XOVER_I8", NULL, false},
    {"uint16_t", "XOVER_U16", NULL, false},  {"int16_t", "XOVER_I16", NULL, false},
    {"uint32_t", "XOVER_U32", "u32", false}, {"int32_t", "XOVER_I32", "i32", false},
    {"uint64_t", "XOVER_U64", "u64", false}, {"int64_t", "XOVER_I64", "i64", false},
    {"float", "XOVER_F32", "f32", true},     {"double", "XOVER_F64", "f64", true},
    {"size_t", "XOVER_U64", "u64", false},
};

static const char *const type_synonyms[][2] = {
    {"unsigned char", "uint8_t"}, {"signed char", "int8_t"},    {"unsigned short", "uint16_t"},
    {"short", "int16_t"},         {"unsigned int", "uint32_t"}, {"unsigned", "uint32_t"},
    {"int", "int32_t"},
};

static const struct type *read_type(struct span words)
{
    struct text text = {0};
    for (const struct token *token = words.begin; token < words.end; token++)
        if (!is(token, "const"))
            text_add(&text, "%s%s", text.length ? " " : "", token->text);
    const char *name = text_string(&text);
    for (size_t i = 0; i < XOVER_COUNT(type_synonyms); i++)
        if (strcmp(name, type_synonyms[i][0]) == 0)
            name = type_synonyms[i][1];
    for (size_t i = 0; i < XOVER_COUNT(types); i++)
        if (strcmp(name, types[i].name) == 0)
            return &types[i];
    refuse(words.begin,
           "a kernel cannot take or return '%s'; use float, double or an integer type "
           "of fixed width, such as int32_t",
           name);
}

const struct variable *find_variable(const struct kernel *kernel, const struct token *token)
{
    if (is(token - 1, ".") || is(token - 1, "->"))
        return NULL;
    for (size_t i = 0; i < kernel->variable_count; i++)
        if (is(kernel->variables[i].name, token->text))
            return &kernel->variables[i];
    return NULL;
}

static void check_name(const struct kernel *kernel, const struct token *name)
{
    if (among(name->text, TAKEN_NAMES))
        refuse(name, "xover uses the name '%s' itself; choose another", name->text);
    if (strlen(name->text) > MAX_NAME_LENGTH)
        refuse(name, "'%s' is longer than %d characters", name->text, MAX_NAME_LENGTH);
    if (find_variable(kernel, name))
        refuse(name, "two parameters are named '%s'", name->text);
}

static void read_extents(struct variable *array, const struct token *end)
{
    for (struct token *bracket = array->name + 1; bracket < end; bracket = step_over(bracket)) {
        if (!is(bracket, "[") || span_length(array->rows))
            refuse(bracket, "an array is '%s[elements]' or '%s[rows][elements]'", array->name->text,
                   array->name->text);
        array->rows = array->elements;
        array->elements = inside(bracket);
        while (among(array->elements.begin->text, "restrict static const"))
            array->elements.begin++;
        if (!span_length(array->elements))
            refuse(bracket, "give the extent of '%s', as in '%s[n]'", array->name->text,
                   array->name->text);
    }
}

static void assign_role(struct kernel *kernel, struct variable *variable)
{
    const struct token *name = variable->name;
    bool is_size = strcmp(variable->type->name, "size_t") == 0;
    for (size_t i = 0; i < kernel->index_count; i++) {
        if (!is(kernel->indices[i].begin, name->text))
            continue;
        if (span_length(variable->elements) || !among(variable->type->name, "size_t int64_t"))
            refuse(name, "the index '%s' must be a size_t or an int64_t", name->text);
        variable->role = ROLE_INDEX;
        variable->position = i;
        return;
    }
    variable->role = span_length(variable->elements) ? ROLE_ARRAY
                     : is_size                       ? ROLE_DIMENSION
                                                     : ROLE_SCALAR;
    if (variable->role == ROLE_ARRAY && is_size)
        refuse(name, "size_t differs between devices; make '%s' an array of uint64_t", name->text);
    if (variable->role == ROLE_SCALAR && !variable->type->member)
        refuse(name, "a scalar has 32 or 64 bits; make '%s' an int32_t", name->text);
    variable->position =
        variable->role == ROLE_DIMENSION ? kernel->dimension_count++ : kernel->argument_count++;
    /* One of each is kept for the mode `in_place` and for a reduction's result. */
    if (kernel->dimension_count >= XOVER_MAX_DIMENSIONS ||
        kernel->argument_count >= XOVER_MAX_ARGUMENTS)
        refuse(name, "a kernel has at most %d dimensions and %d other arguments",
               XOVER_MAX_DIMENSIONS - 1, XOVER_MAX_ARGUMENTS - 1);
}

static void read_parameter(struct kernel *kernel, struct span parameter)
{
    struct token *bracket = span_find(parameter, "[");
    struct variable variable = {.name = (bracket ? bracket : parameter.end) - 1};
    struct span type = {parameter.begin, variable.name};
    if (!span_length(type) || variable.name->kind != TOKEN_WORD)
        refuse(parameter.begin, "expected a parameter's type and name");
    if (span_find(type, "*"))
        refuse(variable.name, "write the pointer '%s' as an array with its extent, as in '%s[n]'",
               variable.name->text, variable.name->text);
    check_name(kernel, variable.name);
    variable.type = read_type(type);
    read_extents(&variable, parameter.end);
    assign_role(kernel, &variable);
    if (variable.role == ROLE_ARRAY) {
        variable.access = span_find(type, "const") ? XOVER_READ : 0;
        variable.name->points_to = SPACE_GLOBAL;
    }
    kernel->variables[kernel->variable_count++] = variable;
}

void read_signature(struct kernel *kernel)
{
    const struct definition *function = kernel->function;
    for (struct span list = function->parameters; span_length(list);)
        read_parameter(kernel, take_part(&list));
    for (size_t i = 0; i < kernel->index_count; i++)
        if (!find_variable(kernel, kernel->indices[i].begin))
            refuse(kernel->indices[i].begin, "'%s' needs the parameter 'size_t %s'",
                   function->name->text, kernel->indices[i].begin->text);
    struct span returned = {function->all.begin, function->name};
    if (span_length(returned) == 1 && is(returned.begin, "void"))
        return;
    kernel->result = read_type(returned);
    if (!kernel->result->member || is(returned.begin, "size_t"))
        refuse(returned.begin, "a reduction returns float, double or a 32- or 64-bit integer type");
}
