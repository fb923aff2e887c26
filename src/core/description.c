/* Checks and compiles a kernel's description, its variants aside. */
#include "src/core/checker.h"
#include "src/core/device_name.h"
#include "src/core/hash.h"
#include "src/core/schedule.h"
#include "src/core/structs.h"
#include "src/core/text.h"

#include <stdlib.h>
#include <string.h>

size_t type_bytes(xover_type type)
{
    static const unsigned char bytes[] = {
        [XOVER_U8] = 1,  [XOVER_I8] = 1,  [XOVER_U16] = 2, [XOVER_I16] = 2, [XOVER_U32] = 4,
        [XOVER_I32] = 4, [XOVER_U64] = 8, [XOVER_I64] = 8, [XOVER_F32] = 4, [XOVER_F64] = 8};
    return (size_t)type < XOVER_COUNT(bytes) ? bytes[type] : 0;
}

bool members_next(const char **members, struct member_run *out)
{
    static const char letters[] = "xBbHhIiQqfd"; /* in the order of xover_type */
    const char *at = *members, *letter;
    int64_t count;
    if (!read_integer(&at, &count) || count < 1 || count > INT32_MAX || !*at ||
        !(letter = strchr(letters, *at)))
        return false;
    const xover_type type = (xover_type)(letter - letters);
    *out = (struct member_run){type, (size_t)count, type ? type_bytes(type) : 1};
    *members = at + 1;
    return true;
}

xover_status check_name(const char *name, const char *const *others, size_t count)
{
    if (!name || !*name)
        return refuse("name is missing");
    size_t length = name_length(name);
    if (name[length] || length > MAX_NAME_LENGTH)
        return refuse("name \"%.64s\" must be a C identifier of at most %d characters", name,
                      MAX_NAME_LENGTH);
    for (size_t i = 0; i < count; i++)
        if (others[i] && name_is_like(name, length, others[i]))
            return refuse("name \"%s\" is used twice", name);
    return XOVER_OK;
}

xover_status compile_field(const char *field, const char *text, const char *const *names,
                           size_t name_count, struct formula *out)
{
    xover_status status = formula_compile(text, names, name_count, NULL, out);
    return status ? fail(status, "%s: %s", field, xover_last_error()) : XOVER_OK;
}

/* The description so far, with the names that its formulas may use. */
struct checker {
    struct description *description;
    const xover_kernel *kernel;
    const char *dimensions[XOVER_MAX_DIMENSIONS];
};

static xover_status compile_over_shape(const struct checker *checker, const char *field,
                                       const char *text, struct formula *out)
{
    return compile_field(field, text, checker->dimensions, XOVER_MAX_DIMENSIONS, out);
}

static xover_status check_dimension(struct checker *checker, size_t index)
{
    struct description *description = checker->description;
    const xover_dimension *given = &checker->kernel->dimensions[index];
    xover_status status = check_name(given->name, checker->dimensions, index);
    if (status)
        return status;
    if (strcmp(given->name, "size") == 0)
        return refuse("name \"size\" is reserved for the work in a whole shape");
    if (strcmp(given->name, "in_place") == 0) {
        if (!given->is_mode)
            return refuse("in_place must have is_mode");
        description->in_place_index = (int)index;
    }
    checker->dimensions[index] = given->name;
    if (!given->is_mode)
        description->axes[description->axis_count++] = index;
    return XOVER_OK;
}

static xover_status check_in_place(struct checker *checker, struct argument *argument)
{
    const xover_argument *given = argument->given;
    if (!(given->access & XOVER_WRITE))
        return refuse("in_place_of is for outputs only");
    if (checker->description->in_place_index == NONE)
        return refuse("in_place_of needs a mode named in_place among the dimensions");
    for (size_t i = 0; i < checker->description->argument_count; i++) {
        const xover_argument *other = &checker->kernel->arguments[i];
        if (other->access == XOVER_READ && strcmp(other->name, given->in_place_of) == 0) {
            argument->in_place_of = (int)i;
            return XOVER_OK;
        }
    }
    return refuse("in_place_of is \"%.64s\", which is not an input array", given->in_place_of);
}

static xover_status check_argument(struct checker *checker, size_t index)
{
    const xover_argument *given = &checker->kernel->arguments[index];
    struct argument *argument = &checker->description->arguments[index];
    *argument = (struct argument){
        .given = given, .element_bytes = type_bytes(given->type), .in_place_of = NONE};
    const char *others[XOVER_MAX_ARGUMENTS];
    for (size_t i = 0; i < index; i++)
        others[i] = checker->kernel->arguments[i].name;
    xover_status status = check_name(given->name, others, index);
    if (status)
        return status;
    if (!argument->element_bytes)
        return refuse("type of %s is missing", given->name);
    if ((unsigned)given->access > XOVER_READ_WRITE)
        return refuse("access of %s is not XOVER_READ, XOVER_WRITE or XOVER_READ_WRITE",
                      given->name);
    if (!(given->low <= given->high))
        return refuse("low of %s is above its high", given->name);
    if (!given->access && (given->elements || given->rows))
        return refuse("%s has elements or rows, as an array does, but no access", given->name);
    if (!given->access && argument->element_bytes < 4)
        return refuse("type of the scalar %s must have 32 or 64 bits", given->name);
    if (given->access && !given->elements)
        return refuse("elements of the array %s is missing", given->name);
    status = compile_over_shape(checker, "elements", given->elements, &argument->elements);
    if (!status)
        status = compile_over_shape(checker, "rows", given->rows, &argument->rows);
    if (!status && given->in_place_of)
        status = check_in_place(checker, argument);
    return status;
}

static xover_status check_use(struct checker *checker, size_t index)
{
    const xover_array_use *given = &checker->kernel->uses[index];
    struct argument *argument = &checker->description->arguments[index];
    const xover_argument *arguments = checker->kernel->arguments;
    const char *names[FOOTPRINT_VARIABLE_COUNT] = {
        [SLICE_BEGIN] = "slice_begin", [SLICE_END] = "slice_end"};
    const char *rest = given->members ? given->members : "";
    memcpy(names, checker->dimensions, sizeof checker->dimensions);
    for (size_t i = 0; i < checker->description->argument_count; i++)
        if (!arguments[i].access && arguments[i].type < XOVER_F32)
            names[FIRST_SCALAR + i] = arguments[i].name;
    if (!arguments[index].access &&
        (given->first || given->end || given->members || given->sharing))
        return refuse("there is no such array");
    if (!given->first != !given->end || (given->first && !checker->kernel->slices))
        return refuse("first and end go together, and with the kernel's slices");
    if ((unsigned)given->sharing > XOVER_SHARING_COMBINED)
        return refuse("sharing is not an xover_sharing");
    if (given->sharing == XOVER_SHARING_COMBINED &&
        (arguments[index].access != XOVER_WRITE || arguments[index].rows || given->first ||
         arguments[index].in_place_of))
        return refuse("a combined array is only written, and has no rows, first or in_place_of");
    for (struct member_run run; members_next(&rest, &run);)
        continue;
    if (*rest || rest == given->members)
        return refuse("members must be like \"3f1B3x\", but is \"%.64s\"", given->members);
    xover_status status =
        compile_field("first", given->first, names, XOVER_COUNT(names), &argument->first);
    return status ? status
                  : compile_field("end", given->end, names, XOVER_COUNT(names), &argument->end);
}

static xover_status check_dividing(struct checker *checker)
{
    struct description *description = checker->description;
    const xover_kernel *kernel = checker->kernel;
    size_t combined = 0;
    for (size_t i = 0; i < description->argument_count; i++)
        combined += kernel->uses[i].sharing == XOVER_SHARING_COMBINED;
    if (combined != (kernel->combine != NULL))
        return refuse("combine goes with one array whose sharing is XOVER_SHARING_COMBINED");
    if (kernel->divisible && kernel->slices)
        return refuse("only one of slices and divisible may be set");
    for (const char *at = kernel->divisible ? skip_spaces(kernel->divisible) : ""; *at;) {
        int index = dimension_index(description, at, name_length(at));
        if (index == NONE || kernel->dimensions[index].is_mode)
            return refuse("divisible must list dimensions that are not modes, but has \"%.64s\"",
                          at);
        description->divisible |= 1U << index;
        at = skip_spaces(at + name_length(at));
        at = skip_spaces(at + (*at == ','));
    }
    return compile_over_shape(checker, "slices", kernel->slices, &description->slices);
}

/* Reads "w = sqrt(size), h = size / w". The variable after the dimensions is `size`. */
static xover_status compile_series_shape(struct checker *checker, struct series *series)
{
    const struct description *description = checker->description;
    const char *known[XOVER_MAX_DIMENSIONS + 1] = {[XOVER_MAX_DIMENSIONS] = "size"};
    const char *at = series->given->shape ? skip_spaces(series->given->shape) : "";
    xover_status status = XOVER_OK;
    while (*at && !status) {
        int index = dimension_index(description, at, name_length(at));
        const char *sign = skip_spaces(at + name_length(at));
        if (index == NONE || known[index] || *sign != '=')
            return refuse("shape must set each dimension once, as NAME = FORMULA, but has "
                          "\"%.64s\"",
                          at);
        series->dimensions[series->count] = (size_t)index;
        status = formula_compile(sign + 1, known, XOVER_COUNT(known), &at,
                                 &series->values[series->count++]);
        known[index] = checker->dimensions[index];
        at = skip_spaces(at + (*at == ','));
    }
    for (size_t i = 0; i < description->axis_count && !status; i++) {
        size_t axis = description->axes[i];
        if (known[axis])
            continue;
        if (description->axis_count > 1)
            return refuse("shape does not set %s", checker->dimensions[axis]);
        series->dimensions[series->count] = axis;
        status = formula_compile("size", known, XOVER_COUNT(known), NULL,
                                 &series->values[series->count++]);
    }
    return status;
}

static xover_status check_series(struct checker *checker, size_t index)
{
    const xover_series *given = &checker->kernel->series[index];
    struct series *series = &checker->description->series[index];
    series->given = given;
    const char *others[XOVER_MAX_SERIES] = {0};
    for (size_t i = 0; i < index; i++)
        others[i] = checker->kernel->series[i].name;
    xover_status status = check_name(given->name, others, index);
    if (status)
        return status;
    if (index == 0 && strcmp(given->name, "default") != 0)
        return refuse("name of the first series must be \"default\"");
    if (given->min_size == 0 || given->min_size > given->max_size)
        return refuse("min_size must be from 1 to max_size");
    status = compile_series_shape(checker, series);
    const uint64_t ends[] = {given->min_size, given->max_size};
    for (size_t i = 0; i < XOVER_COUNT(ends) && !status; i++) {
        uint64_t shape[XOVER_MAX_DIMENSIONS];
        struct extents extents;
        if (!series_shape(checker->description, index, ends[i], shape))
            return refuse("shape overflows at %s", i ? "max_size" : "min_size");
        if (shape_extents(checker->description, shape, &extents))
            return refuse("at %s, %s", i ? "max_size" : "min_size", xover_last_error());
    }
    return status;
}

static xover_status check_default(struct checker *checker, size_t index)
{
    struct description *description = checker->description;
    const xover_default *given = &checker->kernel->defaults[index];
    struct device_pattern device;
    struct schedule_pattern pattern;
    if (device_pattern_parse(given->device, &device) || pattern_parse(given->schedule, &pattern))
        return XOVER_ERROR_DESCRIPTION;
    for (size_t i = 0; i < description->variant_count; i++) {
        struct schedule schedule;
        if (description->variants[i].given->backend == device.backend &&
            pattern_complete(description, &pattern, i, NULL, 1, &schedule))
            return compile_over_shape(checker, "when", given->when,
                                      &description->default_when[index]);
    }
    return refuse("no variant for %s has the schedule \"%.64s\"", given->device,
                  given->schedule ? given->schedule : "");
}

static xover_status check_variant(struct checker *checker, size_t index)
{
    return variant_compile(checker->description, index);
}

static xover_status check_each(struct checker *checker, const char *field, size_t count,
                               xover_status (*check)(struct checker *, size_t))
{
    for (size_t i = 0; i < count; i++) {
        xover_status status = check(checker, i);
        if (status)
            return fail(status, "%s[%zu]: %s", field, i, xover_last_error());
    }
    return XOVER_OK;
}

static void count_entries(struct description *description)
{
    const xover_kernel *kernel = &description->extended;
    while (description->dimension_count < XOVER_MAX_DIMENSIONS &&
           kernel->dimensions[description->dimension_count].name)
        description->dimension_count++;
    while (description->argument_count < XOVER_MAX_ARGUMENTS &&
           kernel->arguments[description->argument_count].name)
        description->argument_count++;
    while (description->series_count < XOVER_MAX_SERIES &&
           kernel->series[description->series_count].name)
        description->series_count++;
    while (description->default_count < XOVER_MAX_DEFAULTS &&
           kernel->defaults[description->default_count].device)
        description->default_count++;
}

/* The first empty entry ends an array, so what follows it would be ignored without a word. */
static xover_status check_ends(const struct description *description)
{
    const xover_kernel *kernel = &description->extended;
    for (size_t i = description->dimension_count; i < XOVER_MAX_DIMENSIONS; i++)
        if (kernel->dimensions[i].name || kernel->dimensions[i].is_mode)
            return refuse("dimensions[%zu]: name is missing", description->dimension_count);
    for (size_t i = description->argument_count; i < XOVER_MAX_ARGUMENTS; i++)
        if (kernel->arguments[i].name || kernel->arguments[i].type)
            return refuse("arguments[%zu]: name is missing", description->argument_count);
    for (size_t i = description->series_count; i < XOVER_MAX_SERIES; i++)
        if (kernel->series[i].name || kernel->series[i].shape || kernel->series[i].max_size)
            return refuse("series[%zu]: name is missing", description->series_count);
    for (size_t i = description->default_count; i < XOVER_MAX_DEFAULTS; i++)
        if (kernel->defaults[i].device || kernel->defaults[i].when || kernel->defaults[i].schedule)
            return refuse("defaults[%zu]: device is missing", description->default_count);
    return XOVER_OK;
}

static xover_status check_completeness(const struct description *description)
{
    const xover_kernel *kernel = &description->extended;
    bool has_output = false, has_cpu = false;
    for (size_t i = 0; i < description->argument_count; i++)
        has_output |= (kernel->arguments[i].access & XOVER_WRITE) != 0;
    for (size_t i = 0; i < description->variant_count; i++)
        has_cpu |= kernel->variants[i].backend == XOVER_CPU;
    if (!description->axis_count)
        return refuse("dimensions needs one that is not a mode");
    if (!has_output)
        return refuse("arguments needs an array that is written");
    if (!kernel->reference)
        return refuse("reference is missing");
    if (!(kernel->absolute_tolerance >= 0) || !(kernel->relative_tolerance >= 0))
        return refuse("absolute_tolerance and relative_tolerance must not be negative");
    if (!description->series_count)
        return refuse("series needs one named \"default\", with its range of sizes");
    return has_cpu ? XOVER_OK : refuse("variants needs one for the CPU, to fall back on");
}

static xover_status check_kernel(struct description *description)
{
    const xover_kernel *kernel = &description->extended;
    struct checker checker = {.description = description, .kernel = kernel};
    if (!kernel->variants)
        return refuse("variants and variant_count must give 1 to %d variants", MAX_VARIANTS);
    description->variants = calloc(kernel->variant_count, sizeof *description->variants);
    if (!description->variants)
        return fail_memory();
    description->variant_count = kernel->variant_count;
    count_entries(description);
    xover_status status = check_ends(description);
    if (!status)
        status = check_each(&checker, "dimensions", description->dimension_count, check_dimension);
    if (!status)
        status = check_each(&checker, "arguments", description->argument_count, check_argument);
    if (!status)
        status = check_each(&checker, "uses", XOVER_MAX_ARGUMENTS, check_use);
    if (!status)
        status = check_dividing(&checker);
    if (!status)
        status = check_completeness(description);
    if (!status)
        status = compile_over_shape(&checker, "size", kernel->size, &description->size);
    if (!status)
        status = compile_over_shape(&checker, "requirement", kernel->requirement,
                                    &description->requirement);
    if (!status)
        status = check_each(&checker, "series", description->series_count, check_series);
    if (!status)
        status = check_each(&checker, "variants", description->variant_count, check_variant);
    if (!status)
        status = check_each(&checker, "defaults", description->default_count, check_default);
    return status;
}

static void make_keys(struct description *description)
{
    const xover_kernel *kernel = &description->extended;
    uint64_t hash = hash_text(hash_text(0, kernel->name), kernel->size);
    for (size_t i = 0; i < description->dimension_count; i++)
        hash =
            hash_number(hash_text(hash, kernel->dimensions[i].name), kernel->dimensions[i].is_mode);
    for (size_t i = 0; i < description->argument_count; i++) {
        const xover_argument *argument = &kernel->arguments[i];
        hash = hash_number(hash_number(hash, argument->type), argument->access);
        hash = hash_text(hash_text(hash, argument->elements), argument->rows);
    }
    description->signature = hash;
    for (size_t i = 0; i < description->series_count; i++) {
        const xover_series *series = &kernel->series[i];
        hash = hash_text(hash_text(hash, series->name), series->shape);
        hash = hash_number(hash_number(hash, series->min_size), series->max_size);
    }
    for (size_t i = 0; i < description->variant_count; i++)
        hash = hash_number(hash, description->variants[i].key);
    description->revision = hash;
}

bool is_kernel_name(const char *name)
{
    if (strnlen(name, MAX_KERNEL_NAME_LENGTH + 1) > MAX_KERNEL_NAME_LENGTH)
        return false;
    while (name_length(name) && name[name_length(name)] == '.')
        name += name_length(name) + 1;
    return name_length(name) && !name[name_length(name)];
}

static xover_status read_description(struct description *description, const xover_kernel *kernel)
{
    description->kernel = kernel;
    description->in_place_index = NONE;
    xover_status status =
        kernel_read(kernel, MAX_VARIANTS, &description->extended, &description->extended_variants);
    if (status)
        return status;
    if (!kernel->name || !is_kernel_name(kernel->name))
        return refuse("a kernel's name must be like \"package.kernel\", in at most %d characters, "
                      "but is \"%.128s\"",
                      MAX_KERNEL_NAME_LENGTH, kernel->name ? kernel->name : "");
    status = check_kernel(description);
    if (status)
        return fail(status, "%s: %s", kernel->name, xover_last_error());
    make_keys(description);
    description->is_choice = strcmp(kernel->arguments[0].name, CHOICE_MARK) == 0;
    return XOVER_OK;
}

xover_status description_create(const xover_kernel *kernel, struct description **out)
{
    *out = NULL;
    if (!kernel)
        return fail(XOVER_ERROR_ARGUMENT, "kernel is NULL");
    struct description *description = calloc(1, sizeof *description);
    xover_status status = description ? read_description(description, kernel) : fail_memory();
    if (status)
        description_destroy(description);
    else
        *out = description;
    return status;
}

void description_destroy(struct description *description)
{
    if (!description)
        return;
    formula_free(&description->size);
    formula_free(&description->requirement);
    formula_free(&description->slices);
    for (size_t i = 0; i < description->argument_count; i++) {
        formula_free(&description->arguments[i].elements);
        formula_free(&description->arguments[i].rows);
        formula_free(&description->arguments[i].first);
        formula_free(&description->arguments[i].end);
    }
    for (size_t i = 0; i < description->series_count; i++)
        for (size_t j = 0; j < description->series[i].count; j++)
            formula_free(&description->series[i].values[j]);
    for (size_t i = 0; i < description->default_count; i++)
        formula_free(&description->default_when[i]);
    for (size_t i = 0; i < description->variant_count; i++)
        variant_free(&description->variants[i]);
    free(description->variants);
    free(description->extended_variants);
    free(description);
}
