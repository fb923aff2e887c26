/* The facts for a kernel's description. */
#include "tools/generate/write/facts.h"

#include <inttypes.h>
#include <string.h>

struct list leaf_runs_of(const struct type *type)
{
    const struct list leaves = leaves_of(type);
    struct list runs = {0};
    struct leaf_run *run = NULL;
    FOR_EACH (struct leaf, leaf, leaves) {
        if (!run || leaf->type != run->first.type || !is_same(leaf->path, run->first.path) ||
            leaf->offset != run->first.offset + run->count * leaf->type->bytes)
            list_add(&runs, run = NEW(struct leaf_run, *leaf, 0));
        run->count++;
    }
    return runs;
}

static const char *enumerator_of(const struct type *type)
{
    return formatted("XOVER_%c%zu",
                     type->kind == TYPE_FLOAT ? 'F'
                     : type->is_signed        ? 'I'
                                              : 'U',
                     8 * type->bytes);
}

const char *passed_member(const struct type *scalar)
{
    if (scalar->bytes < 4)
        return "i32";
    return formatted("%c%zu",
                     scalar->kind == TYPE_FLOAT ? 'f'
                     : scalar->is_signed        ? 'i'
                                                : 'u',
                     8 * scalar->bytes);
}

const struct formula *bytes_of_row(const struct parameter *array)
{
    return formula_binary(MULTIPLY, elements_of(array),
                          formula_integer((int64_t)array->type->bytes));
}

const struct formula *copy_bytes_of(const struct parameter *array)
{
    const struct formula *word = formula_integer(WORD_BYTES);
    const struct formula *bytes =
        formula_binary(MULTIPLY, rows_of(array, array->rank), bytes_of_row(array));
    return formula_binary(MULTIPLY, formula_function("ceil_div", bytes, word), word);
}

/* As xover_array_use has them. */
static const char *members_of(const struct type *type)
{
    const struct list runs = leaf_runs_of(type);
    struct text text = {0};
    size_t end = 0;
    FOR_EACH (struct leaf_run, run, runs) {
        const struct type *leaf = run->first.type;
        const char *letters = leaf->kind == TYPE_FLOAT ? "    f   d"
                              : leaf->is_signed        ? " bh i   q"
                                                       : " BH I   Q";
        if (run->first.offset > end)
            text_add(&text, "%zux", run->first.offset - end);
        text_add(&text, "%zu%c", run->count, letters[leaf->bytes]);
        end = run->first.offset + run->count * leaf->bytes;
    }
    if (type->bytes > end)
        text_add(&text, "%zux", type->bytes - end);
    return text_string(&text);
}

/* A struct is described as the numbers that it is made of, or else as words of its alignment. */
static void put_elements(struct values *values, size_t position, const struct type *type,
                         const struct formula *count)
{
    const struct type word = {.kind = TYPE_INTEGER, .bytes = type->alignment};
    const struct type *unit = uniform_type(type) ? uniform_type(type) : &word;
    put(values, "arguments", ", .type = %s, .elements = \"%s\"", enumerator_of(unit),
        formula_text(formula_binary(MULTIPLY, count,
                                    formula_integer((int64_t)(type->bytes / unit->bytes)))));
    if (unit == &word)
        put(values, "uses", "\n        [%zu].members = \"%s\",", position, members_of(type));
}

static void put_array(struct values *values, const struct parameter *array)
{
    static const char *const accesses[] = {[XOVER_READ] = "XOVER_READ",
                                           [XOVER_WRITE] = "XOVER_WRITE",
                                           [XOVER_READ_WRITE] = "XOVER_READ_WRITE"};
    const char *sharing = array->is_accumulated ? "ACCUMULATED"
                          : array->is_unique    ? "UNIQUE"
                          : array->is_ordered   ? "IN_ORDER"
                                                : NULL;
    put_elements(values, array->position, array->type, elements_of(array));
    put(values, "arguments", ", .access = %s", accesses[array->access]);
    if (has_rows(array))
        put(values, "arguments", ", .rows = \"%s\"", formula_text(rows_of(array, array->rank)));
    if (array->in_place_of)
        put(values, "arguments", ", .in_place_of = \"%s\"", array->in_place_of->name);
    if (sharing)
        put(values, "uses", "\n        [%zu].sharing = XOVER_SHARING_%s,", array->position,
            sharing);
    if (array->footprint.first)
        put(values, "uses", "\n        [%zu].first = \"%s\",\n        [%zu].end = \"%s\",",
            array->position, formula_text(array->footprint.first), array->position,
            formula_text(array->footprint.end));
}

static void put_argument(struct values *values, const struct parameter *argument)
{
    const struct type *type = argument->type;
    put(values, "arguments", "\n        {.name = \"%s\"", argument->name);
    if (argument->role == ROLE_ARRAY)
        put_array(values, argument);
    else
        put(values, "arguments", ", .type = %s",
            !is_number(type) ? "XOVER_U64" : enumerator_of(type->bytes < 4 ? &int_type : type));
    put(values, "arguments", "%s},", range_fields(argument));
    for (size_t i = 1; i < word_count(argument); i++)
        put(values, "arguments", "\n        {.name = \"xover_word%zu\", .type = XOVER_U64},",
            argument->position + i);
}

/* About a hundred units in the last place, as devices' maths functions differ by a few each. The
 * reference accumulates in one long sum, which itself strays further. */
static double tolerance_for(const struct type *type, bool is_accumulated)
{
    const struct list runs = leaf_runs_of(type);
    double tolerance = 0;
    FOR_EACH (struct leaf_run, run, runs) {
        const double own = run->first.type->kind != TYPE_FLOAT ? 0
                           : run->first.type->bytes == sizeof(float)
                               ? (is_accumulated ? 1e-3 : 1e-5)
                               : (is_accumulated ? 1e-11 : 1e-13);
        tolerance = own > tolerance ? own : tolerance;
    }
    return tolerance;
}

static void put_tuning(struct values *values, const struct kernel *kernel)
{
    double tolerance = tolerance_for(kernel->item->result, false);
    FOR_EACH (struct parameter, output, kernel->parameters)
        if (output->access & XOVER_WRITE &&
            tolerance_for(output->type, output->is_accumulated) > tolerance)
            tolerance = tolerance_for(output->type, output->is_accumulated);
    put(values, "absolute", "%.17g", kernel->absolute ? kernel->absolute->real : tolerance);
    put(values, "relative", "%.17g", kernel->relative ? kernel->relative->real : tolerance);
    put(values, "sizes", "%.0f, %.0f", kernel->min_size->real, kernel->max_size->real);
    FOR_EACH (struct setting, setting, kernel->settings)
        put(values, "shape", "%s%s = %s", setting == kernel->settings.items[0] ? "" : ", ",
            setting->dimension->name, formula_text(setting->value));
    if (kernel->requirement)
        put(values, "requirement", "%s", formula_text(kernel->requirement));
    FOR_EACH (struct default_choice, choice, kernel->defaults)
        put(values, "defaults", "{\"%s\", \"%s\", NULL}, ", formula_text(choice->when),
            choice->device);
}

/* The name of a variant's parameter, which must not be a dimension's in any letter case. */
static void put_parameter_name(struct values *values, const struct kernel *kernel, const char *key,
                               const char *name)
{
    FOR_EACH (struct parameter, dimension, kernel->parameters) {
        if (dimension->role == ROLE_DIMENSION && strcasecmp(dimension->name, name) == 0) {
            put_parameter_name(values, kernel, key, formatted("%s_", name));
            return;
        }
    }
    put(values, key, "%s", name);
}

static void put_flag(struct values *values, const char *key, bool is_set)
{
    put(values, key, "%s", is_set ? "yes" : "");
}

static void put_variants(struct values *values, const struct kernel *kernel)
{
    static const char *const counts[] = {"width_formula", "height_formula", "depth_formula"};
    const bool is_map = !kernel->combine && !kernel->is_ordered;
    const struct formula *copy_bytes = formula_integer(0);
    for (size_t i = 0; i < MAX_INDICES && i < kernel->index_count; i++) {
        const char *count = formula_text(index_count_of(kernel, i));
        if (kernel->slices && i + 1 == kernel->index_count)
            count = formatted("(min(slice_end, %s) - slice_begin)", count);
        put(values, counts[i], "%s", count);
        put(values, "launched_formula", "%s(%s)", i ? " * " : "", count);
    }
    FOR_EACH (struct parameter, array, kernel->parameters)
        copy_bytes = array->is_accumulated ? formula_binary(ADD, copy_bytes, copy_bytes_of(array))
                                           : copy_bytes;
    put(values, "copy_formula", "%s", formula_text(copy_bytes));
    put(values, "items_formula", "%s", formula_text(items_of(kernel)));
    put_flag(values, "y", kernel->index_count > 1);
    put_flag(values, "z", kernel->index_count > 2);
    put_flag(values, "map", is_map);
    put_flag(values, "reduce", kernel->combine);
    put_flag(values, "ordered", kernel->is_ordered);
    put_flag(values, "accumulate", kernel->has_accumulate);
    put_flag(values, "partial", kernel->has_accumulate || kernel->combine);
    put_flag(values, "grouped", kernel->has_accumulate && is_map);
    put_flag(values, "blocked", is_map && !kernel->has_accumulate && kernel->index_count > 1);
    put_flag(values, "traced", kernel->needs_trace);
    put_flag(values, "fuses", kernel->may_fuse);
    put_flag(values, "in_place", kernel->has_in_place);
    put_parameter_name(values, kernel, "block", "block");
    put_parameter_name(values, kernel, "stream", "stream");
    put_parameter_name(values, kernel, "atomic", "atomic");
    put_parameter_name(values, kernel, "per_thread", "per_thread");
}

void put_description(struct values *values, const struct kernel *kernel)
{
    put(values, "name", "%s", kernel->name);
    FOR_EACH (struct parameter, parameter, kernel->parameters) {
        if (parameter->role == ROLE_DIMENSION)
            put(values, "dimensions", "{.name = \"%s\"}, ", parameter->name);
        else if (parameter->role != ROLE_INDEX)
            put_argument(values, parameter);
    }
    if (kernel->combine) {
        put(values, "result_position", "%zu", kernel->argument_count);
        put(values, "result_bytes", "%zu", kernel->item->result->bytes);
        put(values, "arguments", "\n        {.name = \"result\", .access = XOVER_WRITE");
        put_elements(values, kernel->argument_count, kernel->item->result, formula_integer(1));
        put(values, "arguments", "},");
        put(values, "uses", "\n        [%zu].sharing = XOVER_SHARING_COMBINED,",
            kernel->argument_count);
    }
    put(values, "argument_count", "%zu", kernel->argument_count + (kernel->combine != NULL));
    if (kernel->slices)
        put(values, "slices", "%s", formula_text(kernel->slices));
    put_tuning(values, kernel);
    put_variants(values, kernel);
}
