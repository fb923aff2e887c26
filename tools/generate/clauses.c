/* Gives a kernel's clauses their meaning. */
#include "tools/generate/kernel.h"

#include <math.h>
#include <string.h>

enum {
    MAX_DEFAULTS = XOVER_MAX_DEFAULTS - 1, /* the generator adds one */
    DEFAULT_MIN_SIZE = 16,
    DEFAULT_MAX_SIZE = 1 << 24
};

static _Noreturn void refuse_in_formula(const struct node *node, const char *what)
{
    refuse(node->place,
           "%s cannot be used here, only integer constants, arithmetic and the kernel's dimensions",
           what);
}

static const struct formula *named_formula(const struct kernel *kernel, const struct node *node)
{
    const char *name = node->symbol->name;
    const struct parameter *parameter = find_parameter(kernel, name);
    if (is_same(name, "xover_size"))
        return formula_dimension("size", XOVER_MAX_DIMENSIONS);
    if (!parameter || parameter->role != ROLE_DIMENSION)
        refuse_in_formula(node, formatted("'%s'", name));
    return formula_dimension(name, parameter->position);
}

static const struct formula *binary_formula(const struct node *node, const struct formula *a,
                                            const struct formula *b)
{
    const bool is_shift = node->operation == SHIFT_LEFT || node->operation == SHIFT_RIGHT;
    if (is_shift && b && b->kind == FORMULA_INTEGER && b->integer >= 0 && b->integer < 63)
        return formula_binary(node->operation == SHIFT_LEFT ? MULTIPLY : DIVIDE, a,
                              formula_integer(INT64_C(1) << b->integer));
    if (is_shift || node->operation >= BIT_AND)
        refuse_in_formula(node, formatted("'%s'", operator_of(node->operation)));
    return formula_binary(node->operation, a, b);
}

const struct formula *formula_of(const struct kernel *kernel, const struct node *node,
                                 bool may_be_real)
{
    const struct formula *parts[3] = {0};
    const bool is_real = node->type->kind == TYPE_FLOAT;
    if (!is_number(node->type) || (is_real && !may_be_real) || !isfinite(node->real))
        refuse_in_formula(node, is_real ? "a floating-point value" : "this");
    for (size_t i = 0; i < 3 && i < node->parts.count; i++)
        parts[i] = formula_of(kernel, part(node, i), may_be_real);
    const struct formula *real_one = NEW(struct formula, .kind = FORMULA_REAL, .real = 1);
    switch (node->kind) {
    case NODE_CONSTANT:
        if (may_be_real && !is_real && !node->type->is_signed && node->integer < 0)
            return NEW(struct formula, .kind = FORMULA_REAL,
                       .real = (double)(uint64_t)node->integer);
        return is_real ? NEW(struct formula, .kind = FORMULA_REAL, .real = node->real)
                       : formula_integer(node->integer);
    case NODE_VARIABLE:
        return named_formula(kernel, node);
    case NODE_CONVERT:
        return is_real ? formula_binary(MULTIPLY, real_one, parts[0]) : parts[0];
    case NODE_NEGATE:
        return formula_binary(SUBTRACT, formula_integer(0), parts[0]);
    case NODE_BINARY:
        return binary_formula(node, parts[0], parts[1]);
    case NODE_CHOICE:
        return NEW(struct formula, .kind = FORMULA_CHOICE, .parts = {parts[0], parts[1], parts[2]});
    default:
        if (node->kind != NODE_LIBRARY || !after(node->name, "xover_formula_"))
            refuse_in_formula(node, "this");
        return formula_function(after(node->name, "xover_formula_"), parts[0], parts[1]);
    }
}

static const struct formula *formula_at(const struct kernel *kernel, const struct clause *clause,
                                        size_t index)
{
    return formula_of(kernel, phrase_of(clause, index)->value, clause->kind == CLAUSE_RANGE);
}

static const struct formula *constant_at(const struct kernel *kernel, const struct clause *clause,
                                         size_t index, double least)
{
    const struct phrase *phrase = phrase_of(clause, index);
    const struct formula *value = formula_of(kernel, phrase->value, true);
    if (!formula_is_constant(value) || value->real < least || value->real >= 0x1p63)
        refuse(phrase->place, "'%s' cannot be used here, only a constant of at least %g",
               phrase->text, least);
    return value;
}

static struct parameter *argument_named(const struct kernel *kernel, const struct phrase *phrase)
{
    const char *name = formatted("%.*s", (int)identifier_length(phrase->text), phrase->text);
    struct parameter *argument = find_parameter(kernel, name);
    if (!argument || (argument->role != ROLE_ARRAY && argument->role != ROLE_SCALAR))
        refuse(phrase->place, "'%s' is not an array or a scalar of '%s'", name, kernel->name);
    return argument;
}

static void apply_output(struct kernel *kernel, enum clause_kind kind, const struct phrase *name)
{
    struct parameter *array = argument_named(kernel, name);
    if (array->role != ROLE_ARRAY || array->access == XOVER_READ)
        refuse(name->place, "'%s' must be an array that is not const", name->text);
    array->is_unique |= kind == CLAUSE_UNIQUE;
    array->is_accumulated |= kind == CLAUSE_ACCUMULATE;
    kernel->has_accumulate |= array->is_accumulated;
    const bool is_plain = kind == CLAUSE_OUT || kind == CLAUSE_INOUT;
    if (is_plain && array->access)
        refuse(name->place, "'%s' is named as an output twice", name->text);
    if (is_plain)
        array->access = kind == CLAUSE_OUT ? XOVER_WRITE : XOVER_READ_WRITE;
    if (array->is_accumulated && (array->is_unique || array->access == XOVER_WRITE))
        refuse(name->place, "accumulate(%s) adds to what it holds, so it is not 'out' or 'unique'",
               name->text);
    const struct list leaves = leaves_of(array->type);
    FOR_EACH (struct leaf, leaf, leaves)
        if (array->is_accumulated && (leaf->type->bytes < 4 || array->type->is_union))
            refuse(name->place,
                   "devices add only numbers of 32 or 64 bits at once; make '%s' of "
                   "such a type",
                   name->text);
}

static void apply_in_place(struct kernel *kernel, const struct clause *clause)
{
    struct parameter *output = argument_named(kernel, phrase_of(clause, 0));
    const struct parameter *input = argument_named(kernel, phrase_of(clause, 1));
    if (output->role != ROLE_ARRAY || output->access == XOVER_READ || input->access != XOVER_READ)
        refuse(clause->place, "in_place takes an output, then the const array that it may be");
    bool is_alike = output->rank == input->rank &&
                    (output->type == input->type || is_same_number_type(output->type, input->type));
    for (size_t i = 0; is_alike && i < output->rank; i++)
        is_alike = is_same(formula_text(output->extents[i]), formula_text(input->extents[i]));
    if (!is_alike)
        refuse(clause->place, "'%s' and '%s' differ in type or extent, so cannot be one array",
               output->name, input->name);
    output->in_place_of = input;
    kernel->has_in_place = true;
}

static void apply_range(const struct kernel *kernel, const struct clause *clause)
{
    const struct phrase *name = phrase_of(clause, 0);
    struct parameter *argument = argument_named(kernel, name);
    struct range *range = NEW(struct range, name->text + strlen(argument->name),
                              formula_at(kernel, clause, 1), formula_at(kernel, clause, 2));
    const struct list leaves = leaves_of(argument->type);
    bool is_found = false;
    FOR_EACH (struct leaf, leaf, leaves)
        is_found |= after(formatted("%s.", leaf->path), formatted("%s.", range->path)) != NULL;
    if (!is_found)
        refuse(name->place, "'%s' has no member '%s'", argument->name, range->path + 1);
    if (formula_is_constant(range->low) && formula_is_constant(range->high) &&
        range->low->real > range->high->real)
        refuse(clause->place, "a range gives its lowest value first");
    list_add(&argument->ranges, range);
}

static bool is_set(const struct kernel *kernel, const struct parameter *dimension)
{
    FOR_EACH (struct setting, setting, kernel->settings)
        if (setting->dimension == dimension)
            return true;
    return false;
}

static void apply_shape(struct kernel *kernel, const struct clause *clause)
{
    for (size_t i = 0; i < clause->phrases.count; i += 2) {
        const struct phrase *name = phrase_of(clause, i);
        const struct parameter *dimension = find_parameter(kernel, name->text);
        const struct formula *value = formula_at(kernel, clause, i + 1);
        if (!dimension || dimension->role != ROLE_DIMENSION || is_set(kernel, dimension))
            refuse(name->place, "the shape sets each dimension once, and nothing else");
        FOR_EACH (struct parameter, used, kernel->parameters)
            if (used->role == ROLE_DIMENSION && !is_set(kernel, used) &&
                formula_uses(value, used->position))
                refuse(name->place, "the shape must set '%s' before it uses it", used->name);
        list_add(&kernel->settings, NEW(struct setting, dimension, value));
    }
    FOR_EACH (struct parameter, dimension, kernel->parameters)
        if (dimension->role == ROLE_DIMENSION && !is_set(kernel, dimension))
            refuse(clause->place, "the shape must set '%s'", dimension->name);
}

static void apply_default(struct kernel *kernel, const struct clause *clause)
{
    const struct phrase *device = phrase_of(clause, 0);
    const size_t length = identifier_length(device->text);
    const char *kind = formatted("%.*s", (int)length, device->text);
    const char *rest = device->text + length + strspn(device->text + length, " ");
    const char *number = *rest == ':' ? rest + 1 + strspn(rest + 1, " ") : "";
    if (!among(kind, "cpu opencl cuda") || (*rest && !*number) ||
        number[strspn(number, "0123456789")])
        refuse(device->place, "a device is cpu, opencl, cuda or a label such as cuda:1");
    if (kernel->defaults.count == MAX_DEFAULTS)
        refuse(clause->place, "a kernel has at most %d defaults", MAX_DEFAULTS);
    list_add(&kernel->defaults,
             NEW(struct default_choice, *number ? formatted("%s:%s", kind, number) : kind,
                 phrase_of(clause, 1) ? formula_at(kernel, clause, 1) : formula_integer(1)));
}

static void add_requirement(struct kernel *kernel, const struct formula *condition)
{
    kernel->requirement = !kernel->requirement
                              ? condition
                              : NEW(struct formula, .kind = FORMULA_CHOICE,
                                    .parts = {kernel->requirement, condition, formula_integer(0)});
}

static int64_t largest_of(const struct type *narrow)
{
    return (INT64_C(1) << (8 * narrow->bytes - narrow->is_signed)) - 1;
}

static void apply_map(struct kernel *kernel, const struct clause *clause)
{
    for (size_t i = 0; i < kernel->index_count; i++) {
        const struct parameter *index = find_parameter(kernel, phrase_of(clause, 3 * i + 1)->text);
        kernel->firsts[i] = formula_at(kernel, clause, 3 * i);
        kernel->ends[i] = formula_at(kernel, clause, 3 * i + 2);
        if (index->type->bytes < 8)
            add_requirement(kernel, formula_binary(AT_MOST, kernel->ends[i],
                                                   formula_integer(largest_of(index->type))));
        if (!index->type->is_signed && formula_may_be_negative(kernel->firsts[i]))
            add_requirement(kernel,
                            formula_binary(AT_LEAST, kernel->firsts[i], formula_integer(0)));
        if (!index->type->is_signed && kernel->firsts[i]->real < 0)
            refuse(index->place, "'%s' starts below 0, so it must be an int64_t", index->name);
    }
}

static void apply_clause(struct kernel *kernel, const struct clause *clause)
{
    switch (clause->kind) {
    case CLAUSE_MAP:
        apply_map(kernel, clause);
        break;
    case CLAUSE_OUT:
    case CLAUSE_INOUT:
    case CLAUSE_ACCUMULATE:
    case CLAUSE_UNIQUE:
        FOR_EACH (struct phrase, name, clause->phrases)
            apply_output(kernel, clause->kind, name);
        break;
    case CLAUSE_IN_PLACE:
        apply_in_place(kernel, clause);
        break;
    case CLAUSE_ALLOW:
        if (!is_same(phrase_of(clause, 0)->text, "fma"))
            refuse(clause->place, "write this clause like 'allow(fma)'");
        kernel->may_fuse = true;
        break;
    case CLAUSE_HALO:
        kernel->halo = formula_at(kernel, clause, 0);
        break;
    case CLAUSE_RANGE:
        apply_range(kernel, clause);
        break;
    case CLAUSE_TOLERANCE:
        kernel->absolute = constant_at(kernel, clause, 0, 0);
        kernel->relative = constant_at(kernel, clause, 1, 0);
        break;
    case CLAUSE_SIZES:
        kernel->min_size = constant_at(kernel, clause, 0, 1);
        kernel->max_size = constant_at(kernel, clause, 1, kernel->min_size->real);
        break;
    case CLAUSE_SHAPE:
        apply_shape(kernel, clause);
        break;
    case CLAUSE_REQUIRE:
        add_requirement(kernel, formula_at(kernel, clause, 0));
        break;
    case CLAUSE_DEFAULT:
        apply_default(kernel, clause);
        break;
    default: /* reduce and inputs name functions, which have been read */
        break;
    }
}

/* One dimension, or one for each index, make a line, a square or a cube. */
static void set_evident_shape(struct kernel *kernel)
{
    if (kernel->dimension_count != 1 && kernel->dimension_count != kernel->index_count)
        refuse(kernel->item->place,
               "'%s' has several dimensions, so say which shapes to measure, with a clause "
               "like 'shape(n = size, m = 1000)'",
               kernel->name);
    const struct formula *left = formula_dimension("size", XOVER_MAX_DIMENSIONS);
    FOR_EACH (struct parameter, dimension, kernel->parameters) {
        if (dimension->role != ROLE_DIMENSION)
            continue;
        const size_t sides = kernel->index_count - dimension->position;
        list_add(
            &kernel->settings,
            NEW(struct setting, dimension,
                sides == 1 ? left : formula_function(sides == 2 ? "sqrt" : "cbrt", left, NULL)));
        left =
            formula_binary(DIVIDE, left, formula_dimension(dimension->name, dimension->position));
    }
}

static void check_outputs(const struct kernel *kernel)
{
    bool has_output = kernel->combine;
    FOR_EACH (struct parameter, array, kernel->parameters) {
        const char *name = array->name;
        if (!array->access && (array->is_accumulated || array->is_unique))
            array->access = XOVER_READ_WRITE;
        if (array->role == ROLE_ARRAY && !array->access)
            refuse(array->place,
                   "make '%s' const, or add the clause out(%s) if every element is written, "
                   "or else inout(%s)",
                   name, name, name);
        if (array->is_accumulated && array->in_place_of)
            refuse(array->place, "items may only add to '%s', so it cannot also be an input", name);
        has_output |= (array->access & XOVER_WRITE) != 0;
    }
    if (!has_output)
        refuse(kernel->item->place, "'%s' has no output", kernel->name);
}

void apply_clauses(struct kernel *kernel)
{
    kernel->min_size = formula_integer(DEFAULT_MIN_SIZE);
    kernel->max_size = formula_integer(DEFAULT_MAX_SIZE);
    FOR_EACH (struct clause, clause, kernel->clauses)
        apply_clause(kernel, clause);
    FOR_EACH (struct parameter, dimension, kernel->parameters)
        if (dimension->role == ROLE_DIMENSION && dimension->type->bytes < 8)
            add_requirement(kernel,
                            formula_binary(AT_MOST,
                                           formula_dimension(dimension->name, dimension->position),
                                           formula_integer(largest_of(dimension->type))));
    if (!kernel->dimension_count)
        refuse(kernel->item->place, "'%s' needs a dimension, such as the parameter 'size_t n'",
               kernel->name);
    if (!kernel->settings.count)
        set_evident_shape(kernel);
    check_outputs(kernel);
}
