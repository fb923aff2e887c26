/* What each parameter of an item function is to its kernel. */
#include "tools/generate/kernel.h"

#include <string.h>

enum {
    MAX_NAME_LENGTH = 31,  /* in a description */
    MAX_RESULT_BYTES = 64, /* a group of 256 results must fit any device's local memory */
    MAX_ELEMENT_BYTES = 1 << 16
};

/* The typed functions and the description use these themselves. */
#define TAKEN_NAMES "ctx options result size in_place threads tile tile_w tile_h"

struct parameter *find_parameter(const struct kernel *kernel, const char *name)
{
    FOR_EACH (struct parameter, parameter, kernel->parameters)
        if (is_same(parameter->name, name))
            return parameter;
    return NULL;
}

struct parameter *first_array(const struct kernel *kernel, uint32_t mask)
{
    FOR_EACH (struct parameter, parameter, kernel->parameters)
        if (parameter->role == ROLE_ARRAY && mask & bit_of(parameter))
            return parameter;
    return NULL;
}

size_t word_count(const struct parameter *parameter)
{
    bool is_packed = parameter->role == ROLE_SCALAR && parameter->type->kind == TYPE_STRUCT;
    return is_packed ? (parameter->type->bytes + WORD_BYTES - 1) / WORD_BYTES : 1;
}

static const struct formula *product_of(const struct parameter *array, size_t begin, size_t end)
{
    const struct formula *product = formula_integer(1);
    for (size_t i = begin; i < end; i++)
        product = formula_binary(MULTIPLY, product, formula_count(array->extents[i]));
    return product;
}

const struct formula *elements_of(const struct parameter *array)
{
    return product_of(array, array->rank - array->row_rank, array->rank);
}

const struct formula *rows_of(const struct parameter *array, size_t rank)
{
    return product_of(array, array->rank - rank, array->rank - array->row_rank);
}

const struct formula *index_count_of(const struct kernel *kernel, size_t index)
{
    return formula_count(formula_binary(SUBTRACT, kernel->ends[index], kernel->firsts[index]));
}

const struct formula *items_of(const struct kernel *kernel)
{
    const struct formula *items = formula_integer(1);
    for (size_t i = 0; i < kernel->index_count; i++)
        items = formula_binary(MULTIPLY, items, index_count_of(kernel, i));
    return items;
}

const struct type *uniform_type(const struct type *type)
{
    const struct list leaves = leaves_of(type);
    const struct type *first = ((struct leaf *)leaves.items[0])->type;
    FOR_EACH (struct leaf, leaf, leaves)
        if (!is_same_number_type(leaf->type, first))
            return NULL;
    return leaves.count * first->bytes == type->bytes ? first : NULL;
}

static bool is_named(struct node *node, void *name)
{
    return node->symbol && is_same(node->symbol->name, name);
}

static bool gives_an_extent(const struct kernel *kernel, const char *name)
{
    FOR_EACH (struct phrase, bound, find_clause(&kernel->clauses, CLAUSE_MAP)->phrases)
        if (search(bound->value, is_named, (void *)name))
            return true;
    FOR_EACH (struct parameter, array, kernel->parameters)
        for (size_t i = 0; i < array->rank; i++)
            if (search(array->written_extents[i], is_named, (void *)name))
                return true;
    return false;
}

static void check_passable(const struct type *type, struct place place)
{
    if (has_pointers(type))
        refuse(place, "a pointer means nothing on another device; pass what it points to as an "
                      "array of its own");
    if (type->kind == TYPE_STRUCT && !type->spelling)
        refuse(place, "callers need a name for this struct; give it one with typedef");
    if (type->bytes > MAX_ELEMENT_BYTES)
        refuse(place, "a struct has at most %d bytes; pass its arrays on their own",
               MAX_ELEMENT_BYTES);
}

static void check_name(const struct kernel *kernel, const struct parameter *parameter)
{
    const char *name = parameter->name;
    if (among(name, TAKEN_NAMES) || after(name, "xover_"))
        refuse(parameter->place, "xover uses the name '%s' itself; choose another", name);
    if (!*name || identifier_length(name) != strlen(name) || strlen(name) > MAX_NAME_LENGTH)
        refuse(parameter->place, "a parameter's name is plain ASCII, of 1 to %d characters",
               MAX_NAME_LENGTH);
    if (parameter->rank > 1 && find_parameter(kernel, formatted("%s_stride", name)))
        refuse(parameter->place, "callers pass '%s_stride' with '%s'; rename that other parameter",
               name, name);
}

static void assign_indices(struct kernel *kernel)
{
    const struct clause *map = find_clause(&kernel->clauses, CLAUSE_MAP);
    kernel->index_count = map->phrases.count / 3;
    if (kernel->index_count > MAX_INDICES)
        refuse(map->place, "a map has at most three indices; loop over the others in the item");
    for (size_t i = 0; i < kernel->index_count; i++) {
        const struct phrase *name = phrase_of(map, 3 * i + 1);
        struct parameter *index = find_parameter(kernel, name->text);
        if (!index)
            refuse(name->place, "'%s' needs the parameter 'size_t %s'", kernel->name, name->text);
        if (index->role == ROLE_INDEX)
            refuse(name->place, "the indices need different names");
        if (index->rank || index->type->kind != TYPE_INTEGER || index->type->bytes < 4)
            refuse(index->place, "the index '%s' must be an integer of 32 or 64 bits", name->text);
        index->role = ROLE_INDEX;
        index->position = i;
    }
}

static void assign_position(struct kernel *kernel, struct parameter *parameter)
{
    if (parameter->role == ROLE_SCALAR && parameter->type->kind == TYPE_INTEGER &&
        (parameter->is_size || gives_an_extent(kernel, parameter->name)))
        parameter->role = ROLE_DIMENSION;
    size_t *count =
        parameter->role == ROLE_DIMENSION ? &kernel->dimension_count : &kernel->argument_count;
    parameter->position = *count;
    *count += word_count(parameter);
    /* One of each is kept for the mode `in_place` and for a reduction's result. */
    if (kernel->dimension_count >= XOVER_MAX_DIMENSIONS ||
        kernel->argument_count >= XOVER_MAX_ARGUMENTS)
        refuse(parameter->place,
               "a kernel has at most %d dimensions and %d other arguments, and each %d bytes of a "
               "struct count as one; pass a large struct as 'const T name[1]'",
               XOVER_MAX_DIMENSIONS - 1, XOVER_MAX_ARGUMENTS - 1, WORD_BYTES);
}

static void read_extents(const struct kernel *kernel, struct parameter *array)
{
    for (size_t i = 0; i < array->rank; i++)
        array->extents[i] = formula_of(kernel, array->written_extents[i], false);
    array->row_rank = 1;
    while (array->row_rank + 1 < array->rank &&
           formula_is_constant(array->extents[array->rank - array->row_rank]))
        array->row_rank++;
}

void assign_roles(struct kernel *kernel)
{
    assign_indices(kernel);
    FOR_EACH (struct parameter, parameter, kernel->parameters) {
        check_name(kernel, parameter);
        check_passable(parameter->type, parameter->place);
        if (parameter->role != ROLE_INDEX)
            assign_position(kernel, parameter);
    }
    FOR_EACH (struct parameter, parameter, kernel->parameters)
        if (parameter->role == ROLE_ARRAY)
            read_extents(kernel, parameter);
    check_passable(kernel->item->result, kernel->item->place);
    if (kernel->item->result->bytes > MAX_RESULT_BYTES)
        refuse(kernel->item->place,
               "a reduction's result has at most %d bytes; add to an array "
               "with accumulate(...) instead",
               MAX_RESULT_BYTES);
}

static bool fits(const struct parameter *parameter, const struct type *given)
{
    const bool is_pointer = given->kind == TYPE_POINTER;
    const struct type *element = is_pointer ? innermost(given->target) : given;
    if (element != parameter->type && !is_same_number_type(element, parameter->type))
        return parameter->role == ROLE_DIMENSION && given->kind == TYPE_INTEGER;
    if (parameter->role == ROLE_ARRAY)
        return is_pointer;
    return parameter->role == ROLE_SCALAR || (parameter->role == ROLE_DIMENSION && !is_pointer);
}

void match_inputs(struct kernel *kernel)
{
    const struct function *inputs = kernel->inputs;
    for (size_t i = 0; inputs && i < inputs->parameter_count; i++) {
        const struct symbol *given = inputs->symbols.items[i];
        const struct parameter *parameter = find_parameter(kernel, given->name);
        if (parameter ? !fits(parameter, given->type)
                      : !is_same(given->name, "seed") || given->type->kind != TYPE_INTEGER)
            refuse(inputs->place,
                   "'%s' must match a dimension, scalar or array of '%s' in name and type, or be "
                   "'uint64_t seed'",
                   given->name, kernel->name);
        list_add(&kernel->input_parameters, parameter);
    }
}
