/* The code that makes a kernel's test data, where a range of plain numbers does not say enough. */
#include "tools/generate/write/facts.h"

/* The latest that covers the leaf, or what its type allows. NULL: the tuner's default. */
static const struct range *range_of(const struct parameter *argument, const struct leaf *leaf)
{
    const struct range *found = leaf->type->has_range
                                    ? NEW(struct range, "", formula_integer(leaf->type->least),
                                          formula_integer(leaf->type->most))
                                    : NULL;
    FOR_EACH (struct range, range, argument->ranges)
        if (after(formatted("%s.", leaf->path), formatted("%s.", range->path)))
            found = range;
    return found;
}

/* An argument's `low` and `high` are numbers, and both 0 means that it has no range. */
static const struct range *plain_range_of(const struct parameter *argument)
{
    const struct range *range = is_number(argument->type)
                                    ? range_of(argument, &(struct leaf){argument->type, 0, ""})
                                    : NULL;
    const bool is_plain = range && formula_is_constant(range->low) &&
                          formula_is_constant(range->high) &&
                          (range->low->real != 0 || range->high->real != 0);
    return is_plain ? range : NULL;
}

const char *range_fields(const struct parameter *argument)
{
    const struct range *range = plain_range_of(argument);
    return range ? formatted(", .low = %a, .high = %a", range->low->real, range->high->real) : "";
}

static const char *random_text(struct writer *writer, const struct leaf *leaf,
                               const struct range *range)
{
    return formatted("(%s)xover_random(&seed, %s, %s, %s)", type_text(writer, leaf->type),
                     range ? formula_code(range->low, "arg_") : "0",
                     range ? formula_code(range->high, "arg_") : "1",
                     leaf->type->kind == TYPE_FLOAT ? "false" : "true");
}

static void put_run(struct values *values, struct writer *writer, const struct parameter *argument,
                    const struct leaf_run *run)
{
    const struct leaf *leaf = &run->first;
    const struct range *range = range_of(argument, leaf);
    const bool is_array = argument->role == ROLE_ARRAY;
    const bool is_filled_as_bits =
        !is_number(argument->type) && (!is_array || !uniform_type(argument->type));
    if (!range && (!is_filled_as_bits || leaf->type->kind != TYPE_FLOAT))
        return;
    const char *random = random_text(writer, leaf, range), *type = type_text(writer, leaf->type);
    const char *offset = formatted("%zu + k * %zu", leaf->offset, leaf->type->bytes);
    if (is_array)
        put(values, "fill",
            "    for (int64_t y = 0; y < %s; y++)\n"
            "        for (int64_t at = 0; at < %s; at += %zu)\n"
            "            for (int k = 0; k < %zu; k++)\n"
            "                *(%s *)(xover_row_of(arguments[%zu], y) + at + %s) =\n                "
            "    %s;\n",
            formula_code(rows_of(argument, argument->rank), "arg_"),
            formula_code(bytes_of_row(argument), "arg_"), argument->type->bytes, run->count, type,
            argument->position, offset, random);
    else if (is_number(argument->type))
        put(values, "fill", "    arguments[%zu].%s = %s;\n", argument->position,
            passed_member(leaf->type), random);
    else
        put(values, "fill",
            "    for (int k = 0; k < %zu; k++)\n"
            "        memcpy((char *)&arguments[%zu + (%s) / 8].u64 + (%s) %% 8,\n               "
            "&(%s){%s}, %zu);\n",
            run->count, argument->position, offset, offset, type, random, leaf->type->bytes);
}

/* Gives the function of `inputs` one of its arguments, and takes back what it made of it. */
static const char *lend(struct values *values, struct writer *writer,
                        const struct parameter *parameter, const struct type *given)
{
    const size_t position = parameter->position;
    const char *name = formatted("arg_%s", parameter->name),
               *type = type_text(writer, parameter->type);
    const char *cast = formatted("(%s)", type_text(writer, given));
    if (parameter->role == ROLE_DIMENSION)
        return name;
    if (parameter->role == ROLE_ARRAY) {
        const char *extents =
            formatted("%s, %s", formula_code(rows_of(parameter, parameter->rank), "arg_"),
                      formula_code(bytes_of_row(parameter), "arg_"));
        put(values, "fill", "    char *%s = xover_repack(arguments[%zu], NULL, %s);\n", name,
            position, extents);
        put(values, "take_back", "    if (%s)\n        xover_repack(arguments[%zu], %s, %s);\n",
            name, position, name, extents);
        put(values, "lent", " && %s", name);
        return formatted("%s%s", cast, name);
    }
    if (is_number(parameter->type)) {
        put(values, "fill", "    %s %s = arguments[%zu].%s;\n", type, name, position,
            passed_member(parameter->type));
        put(values, "take_back", "    arguments[%zu].%s = %s;\n", position,
            passed_member(parameter->type), name);
    } else {
        put(values, "fill", "    %s %s;\n    xover_from_words(&%s, sizeof %s, &arguments[%zu]);\n",
            type, name, name, name, position);
        put(values, "take_back", "    xover_to_words(&%s, sizeof %s, &arguments[%zu]);\n", name,
            name, position);
    }
    return formatted("%s%s", given->kind == TYPE_POINTER ? "&" : "", name);
}

void put_inputs(struct values *values, struct writer *writer)
{
    const struct kernel *kernel = writer->kernel;
    writer->form = FORM_HOST;
    FOR_EACH (struct parameter, argument, kernel->parameters) {
        const bool is_read = argument->role == ROLE_SCALAR || argument->access & XOVER_READ;
        const struct list runs =
            is_read && !plain_range_of(argument) ? leaf_runs_of(argument->type) : (struct list){0};
        FOR_EACH (struct leaf_run, run, runs)
            put_run(values, writer, argument, run);
    }
    if (!kernel->inputs)
        return;
    struct text arguments = {0};
    for (size_t i = 0; i < kernel->input_parameters.count; i++) {
        const struct parameter *parameter = kernel->input_parameters.items[i];
        const struct symbol *given = kernel->inputs->symbols.items[i];
        text_add(&arguments, "%s%s", i ? ", " : "",
                 parameter ? lend(values, writer, parameter, given->type) : "seed");
    }
    const char *function = write_function(writer, kernel->inputs);
    put(values, "fill", "    if (true%s)\n        %s(%s);\n%s", value_of(values, "lent"), function,
        text_string(&arguments), value_of(values, "take_back"));
}
