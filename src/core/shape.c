/* Shapes: their size, their arguments' extents, their series and their text. */
#include "src/core/description.h"
#include "src/core/status.h"
#include "src/core/text.h"

#include <inttypes.h>

int dimension_index(const struct description *description, const char *name, size_t length)
{
    for (size_t i = 0; i < description->dimension_count; i++)
        if (name_is_like(name, length, description->kernel->dimensions[i].name))
            return (int)i;
    return NONE;
}

__attribute__((cold)) static xover_status refuse_shape(const struct description *description,
                                                       const uint64_t *shape, const char *cause,
                                                       const char *subject)
{
    char text[SHAPE_TEXT_BYTES];
    shape_format(description, shape, text);
    return fail(XOVER_ERROR_ARGUMENT, "%s: %s %s%s", description->kernel->name, text, cause,
                subject);
}

static bool argument_extent(const struct argument *argument, const int64_t *variables,
                            struct extent *out)
{
    int64_t elements = formula_value(&argument->elements, variables, 0);
    int64_t rows = formula_value(&argument->rows, variables, argument->given->access != 0);
    ptrdiff_t row_bytes, bytes;
    if (elements < 0 || rows < 0 ||
        __builtin_mul_overflow(elements, argument->element_bytes, &row_bytes) ||
        __builtin_mul_overflow(row_bytes, rows, &bytes))
        return false;
    *out = (struct extent){(size_t)row_bytes, (size_t)rows};
    return true;
}

xover_status shape_extents(const struct description *description, const uint64_t *shape,
                           struct extents *out)
{
    const int64_t *variables = (const int64_t *)shape;
    for (size_t i = 0; i < description->dimension_count; i++)
        if (variables[i] < 0)
            return refuse_shape(description, shape, "overflows, or is negative, in ",
                                description->kernel->dimensions[i].name);
    out->is_empty = true;
    for (size_t i = 0; i < description->argument_count; i++) {
        const struct argument *argument = &description->arguments[i];
        if (!argument_extent(argument, variables, &out->of[i]))
            return refuse_shape(description, shape, "overflows the size of ",
                                argument->given->name);
        if ((argument->given->access & XOVER_WRITE) && extent_bytes(out->of[i]))
            out->is_empty = false;
    }
    if (!out->is_empty && !formula_holds(&description->requirement, variables))
        return refuse_shape(description, shape, "does not satisfy ",
                            description->kernel->requirement);
    if (description->size.steps) {
        int64_t size = formula_value(&description->size, variables, 0);
        if (size < 0)
            return refuse_shape(description, shape, "overflows ", description->kernel->size);
        out->size = (double)size;
        return XOVER_OK;
    }
    out->size = 1;
    for (size_t i = 0; i < description->axis_count; i++)
        out->size *= (double)variables[description->axes[i]];
    return XOVER_OK;
}

bool series_shape(const struct description *description, size_t series, uint64_t size,
                  uint64_t *shape)
{
    const struct series *formulas = &description->series[series];
    int64_t variables[XOVER_MAX_DIMENSIONS + 1] = {[XOVER_MAX_DIMENSIONS] = (int64_t)size};
    bool fits = size <= INT64_MAX;
    for (size_t i = 0; fits && i < formulas->count; i++) {
        int64_t value = formula_value(&formulas->values[i], variables, 0);
        variables[formulas->dimensions[i]] = value;
        fits = value >= 0;
    }
    for (size_t i = 0; i < description->dimension_count; i++)
        shape[i] = (uint64_t)variables[i];
    return fits;
}

bool shape_lies_on_series(const struct description *description, size_t series,
                          const uint64_t *shape, double size)
{
    const struct series *formulas = &description->series[series];
    if (size >= (double)INT64_MAX)
        return false;
    int64_t variables[XOVER_MAX_DIMENSIONS + 1] = {[XOVER_MAX_DIMENSIONS] = (int64_t)size};
    bool is_any_size = description->axis_count == 1; /* then only the modes can differ */
    for (size_t i = 0; i < formulas->count; i++) {
        size_t dimension = formulas->dimensions[i];
        variables[dimension] = formula_value(&formulas->values[i], variables, 0);
        if (variables[dimension] != (int64_t)shape[dimension] && !is_any_size)
            return false;
    }
    return shape_same_modes(description, shape, (const uint64_t *)variables);
}

bool shape_same_modes(const struct description *description, const uint64_t *one,
                      const uint64_t *other)
{
    for (size_t i = 0; i < description->dimension_count; i++)
        if (description->kernel->dimensions[i].is_mode && one[i] != other[i])
            return false;
    return true;
}

void shape_format(const struct description *description, const uint64_t *shape,
                  char text[SHAPE_TEXT_BYTES])
{
    text[0] = '\0';
    for (size_t i = 0; i < description->dimension_count; i++) {
        const xover_dimension *dimension = &description->kernel->dimensions[i];
        if (!dimension->is_mode || shape[i])
            text_append(text, SHAPE_TEXT_BYTES, "%s%s=%" PRIu64, *text ? " " : "", dimension->name,
                        shape[i]);
    }
}

xover_status shape_parse(const struct description *description, const char *text, uint64_t *shape)
{
    const xover_kernel *kernel = &description->extended;
    bool is_set[XOVER_MAX_DIMENSIONS] = {0};
    for (size_t i = 0; i < description->dimension_count; i++)
        shape[i] = 0;
    for (const char *at = skip_spaces(text); *at;) {
        const char *name = at;
        size_t length;
        int64_t value;
        if (!read_setting(&at, &length, &value) || value < 0)
            return fail(XOVER_ERROR_ARGUMENT, "%s: \"%.64s\" is not like %s=1024", kernel->name,
                        name, kernel->dimensions[0].name);
        int index = dimension_index(description, name, length);
        if (index == NONE || is_set[index])
            return fail(XOVER_ERROR_ARGUMENT, "%s: \"%.*s\" is %s", kernel->name, (int)length, name,
                        index == NONE ? "not one of its dimensions" : "given twice");
        is_set[index] = true;
        shape[index] = (uint64_t)value;
    }
    for (size_t i = 0; i < description->axis_count; i++)
        if (!is_set[description->axes[i]])
            return fail(XOVER_ERROR_ARGUMENT, "%s: the shape \"%.64s\" lacks %s", kernel->name,
                        text, kernel->dimensions[description->axes[i]].name);
    return XOVER_OK;
}
