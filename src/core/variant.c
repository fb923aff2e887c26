/* Checks and compiles the description of one variant, and makes its key. */
#include "src/core/backends.h"
#include "src/core/checker.h"
#include "src/core/hash.h"
#include "src/core/text.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* Each tile of a reduction holds one partial result until they are combined. */
enum {
    MAX_PARTIAL_BYTES = 1 << 20
};

static xover_status read_values(const char *text, struct parameter *parameter)
{
    int64_t values[MAX_PARAMETER_VALUES];
    size_t count = 0;
    for (const char *at = text ? skip_spaces(text) : ""; *at; count++) {
        if (count == MAX_PARAMETER_VALUES)
            return refuse("%s has more than %d values", parameter->name, MAX_PARAMETER_VALUES);
        if (!read_integer(&at, &values[count]) || llabs(values[count]) > INT32_MAX)
            return refuse("values of %s must be 32-bit integers, such as \"64, 128\", but are "
                          "\"%.64s\"",
                          parameter->name, text);
        for (size_t i = 0; i < count; i++)
            if (values[i] == values[count])
                return refuse("values of %s has %lld twice", parameter->name, (long long)values[i]);
        at = skip_spaces(at);
        at = skip_spaces(at + (*at == ','));
    }
    if (count == 0)
        return refuse("values of %s is missing", parameter->name);
    parameter->values = malloc(count * sizeof *values);
    if (!parameter->values)
        return fail_memory();
    memcpy(parameter->values, values, count * sizeof *values);
    parameter->value_count = count;
    return XOVER_OK;
}

/* Adds the parameters' names to the dimensions' in `names`. */
static xover_status compile_parameters(struct variant *variant, const char *names[VARIABLE_COUNT])
{
    const xover_variant *given = variant->given;
    size_t combinations = 1;
    for (size_t i = 0; i < XOVER_MAX_PARAMETERS && given->parameters[i].name; i++) {
        const char *name = given->parameters[i].name;
        variant->parameters[variant->parameter_count++].name = name;
        xover_status status = check_name(name, names, VARIABLE_COUNT);
        if (!status)
            status = read_values(given->parameters[i].values, &variant->parameters[i]);
        if (status)
            return fail(status, "parameters[%zu]: %s", i, xover_last_error());
        if ((unsigned)given->parameters[i].passing > (given->source ? XOVER_PASS_MACRO : 0))
            return refuse("parameters[%zu]: passing is an xover_passing, and for source only", i);
        combinations *= variant->parameters[i].value_count;
        if (combinations > MAX_COMBINATIONS)
            return refuse("parameters have more than %d combinations", MAX_COMBINATIONS);
        names[XOVER_MAX_DIMENSIONS + i] = name;
        variant->divides &= !name_is_like(name, strlen(name), "parts");
        if (given->backend != XOVER_CPU)
            continue;
        if (strcmp(name, "tile") == 0)
            variant->tile_index = (int)i;
        else if (strcmp(name, "stream") == 0)
            variant->stream_index = (int)i;
        else if (strcmp(name, "threads") == 0)
            variant->threads_index = (int)i;
    }
    if (!given->items)
        return XOVER_OK;
    if (variant->threads_index != NONE || variant->parameter_count == XOVER_MAX_PARAMETERS)
        return refuse("with items, xover adds the parameter threads: leave it out, and leave room");
    variant->threads_index = (int)variant->parameter_count++;
    variant->parameters[variant->threads_index].name = "threads";
    names[XOVER_MAX_DIMENSIONS + variant->threads_index] = "threads";
    return XOVER_OK;
}

static xover_status check_kind(const xover_kernel *kernel, const xover_variant *given)
{
    if ((unsigned)given->backend >= (unsigned)backend_count)
        return refuse("backend is not XOVER_CPU, XOVER_OPENCL or XOVER_CUDA");
    if (!!given->function + !!given->source + !!given->callback != 1)
        return refuse("exactly one of function, source and callback must be set");
    if (given->function && given->backend != XOVER_CPU)
        return refuse("function is for the CPU; give a device source or a callback");
    if (given->source && given->backend == XOVER_CPU)
        return refuse("source needs backend XOVER_OPENCL or XOVER_CUDA");
    if (!given->source && !(given->version && *given->version))
        return refuse("version is missing; it tells when this code's results are stale");
    if ((unsigned)given->vector_unit > (given->backend == XOVER_CPU ? XOVER_VECTOR_AVX512 : 0))
        return refuse("vector_unit is an xover_vector_unit, and for the CPU only");
    if (!given->function && (given->items || given->combine))
        return refuse("items and combine are for a function only");
    if (!given->items && (given->tile_items || given->combine))
        return refuse("tile_items and combine need items");
    if (!given->combine != !given->partial_bytes || given->partial_bytes > MAX_PARTIAL_BYTES)
        return refuse("combine goes with partial_bytes, from 1 to %d", MAX_PARTIAL_BYTES);
    if (!given->source != !given->launches[0].entry)
        return refuse("source goes with launches[0].entry");
    if ((given->scratch_bytes && !given->source) ||
        (given->ptx && !(given->source && given->backend == XOVER_CUDA)))
        return refuse("scratch_bytes is for source only, and ptx for CUDA source");
    if (!given->callback && (given->setup || given->teardown))
        return refuse("setup and teardown are for a callback only");
    if (given->takes_slices && !(kernel->slices && (given->source || given->items)))
        return refuse("takes_slices needs the kernel's slices, and source or items");
    return XOVER_OK;
}

/* The first empty entry ends an array, so what follows it would be ignored without a word. */
static xover_status check_ends(const xover_variant *given)
{
    const xover_parameter *parameters = given->parameters;
    for (size_t i = 0; i < XOVER_MAX_PARAMETERS; i++)
        for (size_t later = i; later < XOVER_MAX_PARAMETERS && !parameters[i].name; later++)
            if (parameters[later].name || parameters[later].values)
                return refuse("parameters[%zu]: name is missing", i);
    const xover_launch *launches = given->launches;
    for (size_t i = 0; i < XOVER_MAX_LAUNCHES; i++)
        for (size_t later = i; later < XOVER_MAX_LAUNCHES && !launches[i].entry; later++)
            if (launches[later].entry || launches[later].groups[0] || launches[later].group_size[0])
                return refuse("launches[%zu]: entry is missing", i);
    return XOVER_OK;
}

struct field {
    const char *name, *text;
    struct formula *formula;
};

enum {
    MAX_FIELDS = 4 + 7 * XOVER_MAX_LAUNCHES
};

/* The formulas that see both shape and parameters. */
static size_t list_fields(struct variant *variant, struct field fields[MAX_FIELDS])
{
    const xover_variant *given = variant->given;
    size_t count = 0;
    fields[count++] = (struct field){"accepts", given->accepts, &variant->accepts};
    fields[count++] = (struct field){"items", given->items, &variant->items};
    fields[count++] = (struct field){"tile_items", given->tile_items, &variant->tile_items};
    fields[count++] =
        (struct field){"scratch_bytes", given->scratch_bytes, &variant->scratch_bytes};
    for (size_t i = 0; i < variant->launch_count; i++) {
        const xover_launch *launch = &given->launches[i];
        struct launch_formulas *out = &variant->launches[i];
        fields[count++] = (struct field){"local_bytes", launch->local_bytes, &out->local_bytes};
        for (size_t j = 0; j < 3; j++) {
            fields[count++] = (struct field){"groups", launch->groups[j], &out->groups[j]};
            fields[count++] =
                (struct field){"group_size", launch->group_size[j], &out->group_size[j]};
        }
    }
    return count;
}

/* Values and the constraint are left out: adding a value does not spoil the others' results. */
static uint64_t make_key(const struct variant *variant, const struct field *fields, size_t count)
{
    const xover_variant *given = variant->given;
    uint64_t key = hash_text(hash_number(0, given->backend), given->name);
    key = hash_text(hash_text(key, given->version), given->source);
    for (size_t i = 0; i < variant->parameter_count; i++)
        key =
            hash_number(hash_text(key, variant->parameters[i].name), given->parameters[i].passing);
    for (size_t i = 0; i < variant->launch_count; i++)
        key = hash_text(key, given->launches[i].entry);
    for (size_t i = 0; i < count; i++)
        key = hash_text(key, fields[i].text);
    return key;
}

xover_status variant_compile(struct description *description, size_t index)
{
    const xover_kernel *kernel = &description->extended;
    const xover_variant *given = &kernel->variants[index];
    struct variant *variant = &description->variants[index];
    *variant = (struct variant){.given = given,
                                .threads_index = NONE,
                                .tile_index = NONE,
                                .stream_index = NONE,
                                .needs_double = given->needs_double,
                                .divides = description->divisible || given->takes_slices};
    const char *siblings[MAX_VARIANTS], *names[VARIABLE_COUNT] = {0};
    for (size_t i = 0; i < index; i++)
        siblings[i] = kernel->variants[i].backend == given->backend ? kernel->variants[i].name : 0;
    for (size_t i = 0; i < description->dimension_count; i++)
        names[i] = kernel->dimensions[i].name;
    if (given->takes_slices && given->source) {
        names[SLICE_BEGIN] = "slice_begin";
        names[SLICE_END] = "slice_end";
    }
    for (size_t i = 0; i < description->argument_count; i++)
        variant->needs_double |= kernel->arguments[i].type == XOVER_F64;
    while (variant->launch_count < XOVER_MAX_LAUNCHES &&
           given->launches[variant->launch_count].entry)
        variant->launch_count++;

    xover_status status = check_name(given->name, siblings, index);
    if (status)
        return status;
    status = check_kind(kernel, given);
    if (!status)
        status = check_ends(given);
    if (!status)
        status = compile_parameters(variant, names);
    if (!status)
        status = compile_field("constraint", given->constraint, names + XOVER_MAX_DIMENSIONS,
                               XOVER_MAX_PARAMETERS, &variant->constraint);
    struct field fields[MAX_FIELDS];
    size_t count = list_fields(variant, fields);
    for (size_t i = 0; i < count && !status; i++)
        status =
            compile_field(fields[i].name, fields[i].text, names, VARIABLE_COUNT, fields[i].formula);
    if (status)
        return fail(status, "%s: %s", given->name, xover_last_error());
    variant->key = make_key(variant, fields, count);
    return XOVER_OK;
}

void variant_free(struct variant *variant)
{
    if (!variant->given)
        return;
    struct field fields[MAX_FIELDS];
    for (size_t i = list_fields(variant, fields); i-- > 0;)
        formula_free(fields[i].formula);
    formula_free(&variant->constraint);
    for (size_t i = 0; i < variant->parameter_count; i++)
        free(variant->parameters[i].values);
}
