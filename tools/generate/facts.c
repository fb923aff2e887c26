/* What the templates need to know about one kernel. In generated loops, the user's parameter `n`
 * is `arg_n`, so that no name of theirs hides one of ours. */
#include "tools/generate/facts.h"

#include "tools/generate/rewrite.h"

/* As C, in signed 64-bit arithmetic like a formula's. */
static const char *expression(const struct kernel *kernel, struct span span)
{
    struct text text = {0};
    for (const struct token *token = span.begin; token < span.end; token++)
        text_add(&text, "%s%s%s", token > span.begin ? " " : "",
                 find_variable(kernel, token) ? "(int64_t)arg_" : "", token->text);
    return text_string(&text);
}

/* A count, such as n - 1, is never below 0. */
static const char *count_formula(struct span span)
{
    if (span_find(span, "-"))
        return formatted("max(0, %s)", span_string(span));
    return span_length(span) > 1 ? formatted("(%s)", span_string(span)) : span_string(span);
}

static const char *count_expression(const struct kernel *kernel, struct span span)
{
    return span_length(span) ? formatted("xover_at_least_0(%s)", expression(kernel, span)) : "1";
}

static bool depends_on_shape(const struct kernel *kernel, struct span span)
{
    for (const struct token *token = span.begin; token < span.end; token++)
        if (find_variable(kernel, token))
            return true;
    return false;
}

static void put_dimension(struct values *values, const struct variable *dimension)
{
    const char *name = dimension->name->text;
    put(values, "dimensions", "{.name = \"%s\"}, ", name);
    put(values, "unpack_shape", "    const size_t arg_%s = (size_t)shape[%zu];\n", name,
        dimension->position);
    put(values, "loop_parameters", ", size_t arg_%s", name);
    put(values, "entry_dimensions", ", uint64_t arg_%s", name);
    put(values, "host_parameters", ", size_t %s", name);
    put(values, "value_parameters", ", size_t %s", name);
    put(values, "shape_values", "%s, ", name);
}

static void put_scalar(struct values *values, const struct variable *scalar)
{
    const char *name = scalar->name->text;
    const struct type *type = scalar->type;
    put(values, "unpack_arguments", "    const %s arg_%s = work->arguments[%zu].%s;\n", type->name,
        name, scalar->position, type->member);
    put(values, "loop_parameters", ", %s arg_%s", type->name, name);
    put(values, "entry_arguments", "%s%s arg_%s", scalar->position ? ", " : "", type->name, name);
    put(values, "host_parameters", ", %s %s", type->name, name);
    put(values, "value_parameters", ", %s %s", type->name, name);
    put(values, "host_values", "xover_%s(%s), ", type->member, name);
    put(values, "given_values", "xover_%s(%s), ", type->member, name);
}

static void put_array(struct values *values, const struct kernel *kernel,
                      const struct variable *array)
{
    const char *name = array->name->text;
    const char *type =
        formatted("%s%s", array->access == XOVER_READ ? "const " : "", array->type->name);
    put(values, "unpack_arguments", "    %s *const arg_%s = work->arguments[%zu].data;\n", type,
        name, array->position);
    const char *parameters =
        array_parameters(array, "arg_", kernel->has_in_place ? "" : "restrict ");
    put(values, "loop_parameters", ", %s", parameters);
    put(values, "entry_arguments", "%s%s", array->position ? ", " : "", parameters);
    put(values, "host_parameters", ", %s *%s", type, name);
    put(values, "value_parameters", ", xover_value %s", name);
    put(values, "given_values", "%s, ", name);
    if (span_length(array->rows)) {
        put(values, "unpack_arguments",
            "    const uint64_t arg_%s_stride = work->arguments[%zu].stride;\n", name,
            array->position);
        put(values, "pass", ", arg_%s_stride", name);
        put(values, "host_parameters", ", size_t %s_stride", name);
        put(values, "host_values", "xover_rows(%s, %s_stride), ", name, name);
    } else {
        put(values, "host_values", "xover_array(%s), ", name);
    }
    if (array->in_place_of)
        put(values, "in_place", " || xover_is_same(xover_arguments[%zu], xover_arguments[%zu])",
            array->position, array->in_place_of->position);
}

/* A range that depends on the shape, as a gather's indices do, takes code. */
static void put_range(struct values *values, const struct kernel *kernel,
                      const struct variable *argument)
{
    const char *low = expression(kernel, argument->low);
    const char *high = expression(kernel, argument->high);
    if (!depends_on_shape(kernel, argument->low) && !depends_on_shape(kernel, argument->high)) {
        put(values, "arguments", ", .low = (double)(%s), .high = (double)(%s)", low, high);
        return;
    }
    const char *random =
        formatted("(%s)xover_random(&seed, (double)(%s), (double)(%s), %s)", argument->type->name,
                  low, high, argument->type->is_float ? "false" : "true");
    if (argument->role == ROLE_SCALAR) {
        put(values, "ranges", "    arguments[%zu].%s = %s;\n", argument->position,
            argument->type->member, random);
        return;
    }
    put(values, "ranges",
        "    for (size_t y = 0; y < %s; y++)\n"
        "        for (size_t x = 0; x < %s; x++)\n"
        "            ((%s *)xover_row_of(arguments[%zu], y))[x] =\n                %s;\n",
        count_expression(kernel, argument->rows), count_expression(kernel, argument->elements),
        argument->type->name, argument->position, random);
}

static void put_argument_description(struct values *values, const struct kernel *kernel,
                                     const struct variable *argument)
{
    static const char *const accesses[] = {[XOVER_READ] = "XOVER_READ",
                                           [XOVER_WRITE] = "XOVER_WRITE",
                                           [XOVER_READ_WRITE] = "XOVER_READ_WRITE"};
    put(values, "arguments", "\n        {.name = \"%s\", .type = %s", argument->name->text,
        argument->type->enumerator);
    if (argument->role == ROLE_ARRAY)
        put(values, "arguments", ", .access = %s, .elements = XOVER_TEXT(%s)",
            accesses[argument->access], count_formula(argument->elements));
    if (span_length(argument->rows))
        put(values, "arguments", ", .rows = XOVER_TEXT(%s)", count_formula(argument->rows));
    if (argument->in_place_of)
        put(values, "arguments", ", .in_place_of = \"%s\"", argument->in_place_of->name->text);
    if (span_length(argument->low))
        put_range(values, kernel, argument);
    put(values, "arguments", "},");
}

static void put_map(struct values *values, const struct kernel *kernel)
{
    const char *width = count_formula(kernel->bounds[0]);
    put(values, "width", "%s", count_expression(kernel, kernel->bounds[0]));
    put(values, "height", "%s", count_expression(kernel, kernel->bounds[1]));
    put(values, "width_formula", "%s", width);
    put(values, "items_formula", "%s", width);
    if (span_length(kernel->bounds[0]) == 1 && depends_on_shape(kernel, kernel->bounds[0]))
        put(values, "count", "arg_%s", kernel->bounds[0].begin->text);
    put(values, "x", "(%s)", find_variable(kernel, kernel->indices[0].begin)->type->name);
    if (kernel->index_count == 2) {
        const char *height = count_formula(kernel->bounds[1]);
        put(values, "height_formula", "%s", height);
        put(values, "items_formula", " * %s", height);
        put(values, "y", ", (%s)y", find_variable(kernel, kernel->indices[1].begin)->type->name);
    }
    unsigned long halo = evident_halo(kernel);
    if (span_length(kernel->halo))
        put(values, "halo", "xover_within(%s, %luu, SIZE_MAX)",
            count_expression(kernel, kernel->halo), halo);
    else if (halo)
        put(values, "halo", "%luu", halo);
}

static const char *series_shape(const struct kernel *kernel)
{
    if (span_length(kernel->shape))
        return span_string(kernel->shape);
    const char *names[2] = {"", ""};
    for (size_t i = 0; i < kernel->variable_count; i++)
        if (kernel->variables[i].role == ROLE_DIMENSION)
            names[kernel->variables[i].position] = kernel->variables[i].name->text;
    if (kernel->dimension_count == 2)
        return formatted("%s = sqrt(size), %s = size / %s", names[0], names[1], names[0]);
    return formatted(kernel->index_count == 2 ? "%s = sqrt(size)" : "%s = size", names[0]);
}

static bool has_output_of(const struct kernel *kernel, const char *type)
{
    for (size_t i = 0; i < kernel->variable_count; i++)
        if (kernel->variables[i].access & XOVER_WRITE &&
            among(kernel->variables[i].type->name, type))
            return true;
    return kernel->result && among(kernel->result->name, type);
}

static const char *given_or(struct span span, const char *otherwise)
{
    return span_length(span) ? span_string(span) : otherwise;
}

static void put_tuning(struct values *values, const struct kernel *kernel)
{
    /* About a hundred units in the last place: devices' maths functions differ by a few each. */
    const char *tolerance = has_output_of(kernel, "float")    ? "1e-5"
                            : has_output_of(kernel, "double") ? "1e-13"
                                                              : "0";
    put(values, "absolute", "%s", given_or(kernel->absolute, tolerance));
    put(values, "relative", "%s", given_or(kernel->relative, tolerance));
    put(values, "min_size", "%s", given_or(kernel->min_size, "16"));
    put(values, "max_size", "%s", given_or(kernel->max_size, "1 << 24"));
    put(values, "shape", "%s", series_shape(kernel));
    put(values, "requirement", "%s", span_string(kernel->requirement));
    for (size_t i = 0; i < kernel->default_count; i++)
        put(values, "defaults", "{XOVER_TEXT(%s), \"%s\", NULL}, ",
            given_or(kernel->defaults[i].when, "1"), kernel->defaults[i].device);
}

static void put_result(struct values *values, const struct kernel *kernel)
{
    const char *type = kernel->result->name;
    put(values, "type", "%s", type);
    put(values, "result_position", "%zu", kernel->argument_count);
    put(values, "arguments",
        "\n        {.name = \"result\", .type = %s, .access = XOVER_WRITE, .elements = \"1\"},",
        kernel->result->enumerator);
    put(values, "entry_arguments", "%sXOVER_GLOBAL %s *result", kernel->argument_count ? ", " : "",
        type);
    put(values, "host_parameters", ", %s *result", type);
    put(values, "value_parameters", ", xover_value result");
    put(values, "host_values", "xover_array(result)");
    put(values, "given_values", "result");
}

void put_kernel_facts(struct values *values, const struct kernel *kernel)
{
    put(values, "name", "%s", kernel->function->name->text);
    for (size_t i = 0; i < kernel->variable_count; i++) {
        const struct variable *variable = &kernel->variables[i];
        if (variable->role == ROLE_INDEX)
            continue;
        put(values, "pass", ", arg_%s", variable->name->text);
        if (variable->role == ROLE_DIMENSION) {
            put_dimension(values, variable);
            continue;
        }
        if (variable->role == ROLE_SCALAR)
            put_scalar(values, variable);
        else
            put_array(values, kernel, variable);
        put_argument_description(values, kernel, variable);
    }
    if (kernel->has_in_place)
        put(values, "entry_dimensions", ", uint64_t in_place");
    if (kernel->result)
        put_result(values, kernel);
    put_map(values, kernel);
    put_tuning(values, kernel);
}
