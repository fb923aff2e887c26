/* Reads the clauses of `#pragma xover`. */
#include "tools/generate/source.h"

#include <ctype.h>
#include <string.h>

/* What an expression in a clause may hold, besides numbers and macros. */
enum grammar {
    GRAMMAR_CONSTANT = 1,   /* any constant of C */
    GRAMMAR_ARITHMETIC = 2, /* of dimensions: it means the same as C and as a formula */
    GRAMMAR_FORMULA = 4,
    GRAMMAR_SHAPE = 8
};

struct clause {
    const struct source *source;
    struct kernel *kernel;
    struct token *name;
    const char *example;
    struct span rest; /* the arguments not yet taken */
};

static bool is_allowed(const struct clause *clause, const struct token *token, unsigned grammar)
{
    if (grammar & GRAMMAR_CONSTANT && (token->kind != TOKEN_WORD || isupper(token->text[0])))
        return true;
    if (token->kind == TOKEN_NUMBER) /* formulas have neither octal nor suffixes */
        return !token->text[strspn(token->text, "0123456789")] &&
               (token->text[0] != '0' || !token->text[1]);
    const struct variable *variable = find_variable(clause->kernel, token);
    if (variable)
        return variable->role == ROLE_DIMENSION && grammar != GRAMMAR_CONSTANT;
    return find_definition(clause->source, DEFINITION_DIRECTIVE, token->text) ||
           among(token->text, "+ - * / % ( )") ||
           (grammar & GRAMMAR_SHAPE && among(token->text, "size =")) ||
           (grammar & GRAMMAR_FORMULA &&
            among(token->text, "< <= > >= == != && || ! ? : , min max ceil_div sqrt cbrt"));
}

static struct span checked(const struct clause *clause, struct span span, unsigned grammar)
{
    for (const struct token *token = span.begin; token < span.end; token++)
        if (!is_allowed(clause, token, grammar))
            refuse(token, "'%s' cannot be used here, only %s", token->text,
                   grammar == GRAMMAR_CONSTANT
                       ? "numbers and macros"
                       : "decimal integers, macros, arithmetic and dimensions (size_t parameters)");
    if (span_length(span) && span.end[-1].kind == TOKEN_PUNCTUATOR && !is(span.end - 1, ")"))
        refuse(span.end - 1, "expected a value after '%s'", span.end[-1].text);
    return span;
}

static _Noreturn void refuse_form(const struct clause *clause)
{
    refuse(clause->name, "write this clause like '%s'", clause->example);
}

static struct span take(struct clause *clause)
{
    struct span part = take_part(&clause->rest);
    if (!span_length(part))
        refuse_form(clause);
    return part;
}

static struct variable *argument_named(const struct clause *clause, struct span name)
{
    if (span_length(name) != 1)
        refuse_form(clause);
    const struct variable *variable = find_variable(clause->kernel, name.begin);
    if (!variable || (variable->role != ROLE_ARRAY && variable->role != ROLE_SCALAR))
        refuse(name.begin, "'%s' is not an array or a scalar of '%s'", name.begin->text,
               clause->kernel->function->name->text);
    return &clause->kernel->variables[variable - clause->kernel->variables];
}

static void read_map(struct clause *clause)
{
    struct kernel *kernel = clause->kernel;
    do {
        struct span part = take(clause);
        if (span_length(part) < 3 || part.begin->kind != TOKEN_WORD || !is(part.begin + 1, "<"))
            refuse_form(clause);
        if (kernel->index_count == MAX_INDICES)
            refuse(part.begin, "a map has one index or two");
        if (kernel->index_count == 1 && is(part.begin, kernel->indices[0].begin->text))
            refuse(part.begin, "the two indices need different names");
        kernel->indices[kernel->index_count] = (struct span){part.begin, part.begin + 1};
        kernel->bounds[kernel->index_count++] = (struct span){part.begin + 2, part.end};
    } while (span_length(clause->rest));

    read_signature(kernel);
    for (size_t i = 0; i < kernel->index_count; i++)
        checked(clause, kernel->bounds[i], GRAMMAR_ARITHMETIC);
    for (size_t i = 0; i < kernel->variable_count; i++) {
        checked(clause, kernel->variables[i].elements, GRAMMAR_ARITHMETIC);
        checked(clause, kernel->variables[i].rows, GRAMMAR_ARITHMETIC);
    }
}

static void read_outputs(struct clause *clause)
{
    do {
        struct span name = take(clause);
        struct variable *array = argument_named(clause, name);
        if (array->role != ROLE_ARRAY || array->access == XOVER_READ)
            refuse(name.begin, "'%s' must be an array that is not const", name.begin->text);
        if (array->access)
            refuse(name.begin, "'%s' is named as an output twice", name.begin->text);
        array->access = is(clause->name, "out") ? XOVER_WRITE : XOVER_READ_WRITE;
    } while (span_length(clause->rest));
}

static void read_in_place(struct clause *clause)
{
    struct variable *output = argument_named(clause, take(clause));
    const struct variable *input = argument_named(clause, take(clause));
    if (output->role != ROLE_ARRAY || output->access == XOVER_READ || input->access != XOVER_READ)
        refuse(clause->name, "in_place takes an output, then the const array that it may be");
    if (output->type != input->type || !span_equal(output->elements, input->elements) ||
        !span_equal(output->rows, input->rows))
        refuse(clause->name, "'%s' and '%s' differ in type or extent, so cannot be one array",
               output->name->text, input->name->text);
    output->in_place_of = input;
    clause->kernel->has_in_place = true;
}

static void read_reduce(struct clause *clause)
{
    struct span name = take(clause);
    if (span_length(name) != 1)
        refuse_form(clause);
    if (!find_definition(clause->source, DEFINITION_HELPER, name.begin->text))
        refuse(name.begin, "'%s' is not a function above this kernel; write this clause like '%s'",
               name.begin->text, clause->example);
    if (!clause->kernel->result)
        refuse(clause->name, "a reduction's function must return the item's value, not void");
    clause->kernel->combine = name.begin;
    clause->kernel->identity = take(clause);
}

static void read_halo(struct clause *clause)
{
    clause->kernel->halo = checked(clause, take(clause), GRAMMAR_ARITHMETIC);
}

static void read_range(struct clause *clause)
{
    struct variable *variable = argument_named(clause, take(clause));
    variable->low = checked(clause, take(clause), GRAMMAR_CONSTANT | GRAMMAR_ARITHMETIC);
    variable->high = checked(clause, take(clause), GRAMMAR_CONSTANT | GRAMMAR_ARITHMETIC);
}

static void read_tolerance(struct clause *clause)
{
    clause->kernel->absolute = checked(clause, take(clause), GRAMMAR_CONSTANT);
    clause->kernel->relative = checked(clause, take(clause), GRAMMAR_CONSTANT);
}

static void read_sizes(struct clause *clause)
{
    clause->kernel->min_size = checked(clause, take(clause), GRAMMAR_CONSTANT);
    clause->kernel->max_size = checked(clause, take(clause), GRAMMAR_CONSTANT);
}

static void read_shape(struct clause *clause)
{
    struct kernel *kernel = clause->kernel;
    kernel->shape = checked(clause, clause->rest, GRAMMAR_FORMULA | GRAMMAR_SHAPE);
    bool is_set[XOVER_MAX_DIMENSIONS] = {false};
    do {
        struct span part = take(clause);
        const struct variable *dimension = find_variable(kernel, part.begin);
        if (!dimension || !is(part.begin + 1, "="))
            refuse_form(clause);
        is_set[dimension->position] = true;
    } while (span_length(clause->rest));
    for (size_t i = 0; i < kernel->variable_count; i++)
        if (kernel->variables[i].role == ROLE_DIMENSION && !is_set[kernel->variables[i].position])
            refuse(clause->name, "the shape must set '%s'", kernel->variables[i].name->text);
}

static void read_require(struct clause *clause)
{
    clause->kernel->requirement = checked(clause, take(clause), GRAMMAR_FORMULA);
}

static void read_default(struct clause *clause)
{
    struct kernel *kernel = clause->kernel;
    struct span device = take(clause);
    bool is_numbered = span_length(device) == 3 && is(device.begin + 1, ":") &&
                       device.begin[2].kind == TOKEN_NUMBER;
    if (!among(device.begin->text, "cpu opencl cuda") || (span_length(device) > 1 && !is_numbered))
        refuse(device.begin, "a device is cpu, opencl, cuda or a label such as cuda:1");
    if (kernel->default_count == MAX_DEFAULTS)
        refuse(clause->name, "a kernel has at most %d defaults", MAX_DEFAULTS);
    kernel->defaults[kernel->default_count++] = (struct default_choice){
        is_numbered ? formatted("%s:%s", device.begin->text, device.begin[2].text)
                    : device.begin->text,
        checked(clause, take_part(&clause->rest), GRAMMAR_FORMULA)};
}

static const struct {
    const char *name, *example;
    void (*read)(struct clause *clause);
    bool may_repeat;
} clause_forms[] = {
    {"map", "map(x < w, y < h)", read_map, false},
    {"out", "out(dst)", read_outputs, true},
    {"inout", "inout(dst)", read_outputs, true},
    {"in_place", "in_place(dst, src)", read_in_place, true},
    {"reduce", "reduce(add, 0)", read_reduce, false},
    {"halo", "halo(2)", read_halo, false},
    {"range", "range(x, -1, 1)", read_range, true},
    {"tolerance", "tolerance(1e-6, 1e-4)", read_tolerance, false},
    {"sizes", "sizes(64, 1 << 24)", read_sizes, false},
    {"shape", "shape(w = sqrt(size), h = size / w)", read_shape, false},
    {"require", "require(m > 0)", read_require, false},
    {"default", "default(cuda, n >= 100000)", read_default, true},
};

static size_t form_of(const struct token *name)
{
    struct text names = {0};
    for (size_t i = 0; i < XOVER_COUNT(clause_forms); i++) {
        if (is(name, clause_forms[i].name))
            return i;
        text_add(&names, "%s%s", i ? ", " : "", clause_forms[i].name);
    }
    refuse(name, "'%s' is not a clause; they are %s", name->text, text_string(&names));
}

static void read_clauses(const struct source *source, struct kernel *kernel, struct span pragmas)
{
    bool is_seen[XOVER_COUNT(clause_forms)] = {false};
    for (struct token *token = pragmas.begin; token < pragmas.end; token = step_over(token)) {
        if (is(token, "#")) {
            token += 2; /* to "xover" */
            continue;
        }
        if (is(token, ","))
            continue;
        size_t form = form_of(token);
        struct clause clause = {source, kernel, token, clause_forms[form].example, {0}};
        if (!kernel->index_count && !is(token, "map"))
            refuse(token, "the first clause must be the map, such as 'map(i < n)'");
        if (is_seen[form] && !clause_forms[form].may_repeat)
            refuse(token, "'%s' is given twice", token->text);
        is_seen[form] = true;
        if (++token == pragmas.end || !is(token, "("))
            refuse_form(&clause);
        clause.rest = inside(token);
        clause_forms[form].read(&clause);
        if (span_length(clause.rest))
            refuse_form(&clause);
    }
    if (!kernel->index_count)
        refuse(pragmas.begin, "a kernel needs a map, such as 'map(i < n)'");
}

/* Whether the sizes of the series fix the shape: one dimension, or two that make a square. */
static bool has_evident_shape(const struct kernel *kernel)
{
    return kernel->dimension_count == 1 ||
           (kernel->dimension_count == 2 && kernel->index_count == 2);
}

struct kernel *read_kernel(const struct source *source, const struct definition *function,
                           struct span pragmas)
{
    struct kernel *kernel = allocate(1, sizeof *kernel);
    kernel->function = function;
    read_clauses(source, kernel, pragmas);
    const struct token *name = function->name;
    if (kernel->result && !kernel->combine)
        refuse(name, "'%s' returns a value, so it needs a clause like 'reduce(add, 0)'",
               name->text);
    if (!kernel->dimension_count)
        refuse(name, "'%s' needs a dimension, such as the parameter 'size_t n'", name->text);
    if (!span_length(kernel->shape) && !has_evident_shape(kernel))
        refuse(name,
               "'%s' has several dimensions, so say which shapes to measure, with a clause "
               "like 'shape(n = size, m = 1000)'",
               name->text);
    check_arrays(kernel);
    return kernel;
}
