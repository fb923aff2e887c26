/* Checks what a caller says of a choice, and describes it as a kernel. */
#include "src/learn/definition.h"

#include "src/core/checker.h"
#include "src/core/hash.h"
#include "src/core/text.h"

#include <inttypes.h>
#include <math.h>

_Static_assert(MAX_ALTERNATIVES == XOVER_MAX_ALTERNATIVES &&
                   MAX_NUMBERS == XOVER_MAX_CHOICE_DIMENSIONS,
               "a key has room for every choice");

typedef char short_name[MAX_NAME_LENGTH + 1];

static xover_status read_names(const char *field, const char *text, size_t least, size_t most,
                               short_name *names, uint64_t *count)
{
    const char *at = skip_spaces(text), *others[MAX_ALTERNATIVES] = {0};
    for (*count = 0; *at && *count < most; ++*count) {
        size_t length = name_length(at);
        const char *end = skip_spaces(at + length);
        if (!length || length > MAX_NAME_LENGTH || (*end && *end != ','))
            return fail(XOVER_ERROR_ARGUMENT,
                        "%s must be C identifiers of at most %d characters, with commas between "
                        "them, but has \"%.64s\"",
                        field, MAX_NAME_LENGTH, at);
        memcpy(names[*count], at, length);
        if (check_name(names[*count], others, *count))
            return fail(XOVER_ERROR_ARGUMENT, "%s: %s", field, xover_last_error());
        others[*count] = names[*count];
        at = skip_spaces(end + (*end == ','));
    }
    if (*at || *count < least)
        return fail(XOVER_ERROR_ARGUMENT, "%s must have %zu to %zu names, but is \"%.300s\"", field,
                    least, most, text);
    return XOVER_OK;
}

static xover_status check_sizes(const struct definition *definition, const char *field,
                                const double *sizes)
{
    for (size_t i = 0; i < MAX_ALTERNATIVES; i++) {
        if (!(sizes[i] >= 0))
            return fail(XOVER_ERROR_ARGUMENT, "%s[%zu] must be a size of 0 or more", field, i);
        if (sizes[i] > 0 && i >= definition->alternative_count)
            return fail(XOVER_ERROR_ARGUMENT, "%s[%zu] is set, but there are %zu alternatives",
                        field, i, (size_t)definition->alternative_count);
    }
    return XOVER_OK;
}

unsigned definition_takers(const struct definition *definition, double size)
{
    unsigned takers = 0;
    for (size_t i = 0; i < definition->alternative_count; i++)
        takers |= (unsigned)(size >= definition->min_size[i] && size < definition->end_size[i])
                  << i;
    return takers;
}

static xover_status read_sizes(const xover_choice_options *options, struct definition *out)
{
    if (check_sizes(out, "guess_from", options->guess_from) ||
        check_sizes(out, "min_size", options->min_size) ||
        check_sizes(out, "max_size", options->max_size))
        return XOVER_ERROR_ARGUMENT;
    for (size_t i = 0; i < out->alternative_count; i++) {
        double max_size = options->max_size[i];
        out->guess_from[i] = ceil(options->guess_from[i]);
        out->min_size[i] = fmin(ceil(options->min_size[i]), KEY_LARGEST_NUMBER);
        out->end_size[i] =
            max_size > 0 && max_size < KEY_LARGEST_NUMBER ? floor(max_size) + 1 : INFINITY;
        if (out->min_size[i] >= out->end_size[i])
            return fail(XOVER_ERROR_ARGUMENT, "min_size of %s is above its max_size",
                        out->alternatives[i]);
    }
    for (size_t i = 0; i <= out->alternative_count; i++) {
        double size = i ? out->end_size[i - 1] : 0;
        if (isfinite(size) && !definition_takers(out, size))
            return fail(XOVER_ERROR_ARGUMENT,
                        "min_size and max_size leave no alternative that can take a size of %.0f",
                        size);
    }
    return XOVER_OK;
}

xover_status definition_read(const char *name, const char *alternatives,
                             const xover_choice_options *options, struct definition *out)
{
    memset(out, 0, sizeof *out);
    if (!is_kernel_name(name) || !strchr(name, '.'))
        return fail(XOVER_ERROR_ARGUMENT,
                    "a choice's name must be like \"package.task\", in at most %d characters, but "
                    "is \"%.128s\"",
                    MAX_KERNEL_NAME_LENGTH, name);
    memcpy(out->name, name, strlen(name));
    out->version = hash_text(0, options->version);
    out->longest_experiment_ns = options->longest_experiment_s * 1e9;
    xover_status status = read_names("alternatives", alternatives, 2, MAX_ALTERNATIVES,
                                     out->alternatives, &out->alternative_count);
    if (!status)
        status = read_names("dimensions", options->dimensions ? options->dimensions : "n", 1,
                            MAX_NUMBERS, out->dimensions, &out->dimension_count);
    if (!status)
        status = read_sizes(options, out);
    if (!status && !(options->longest_experiment_s >= 0))
        status = fail(XOVER_ERROR_ARGUMENT, "longest_experiment_s must be 0 or more");
    return status ? fail(status, "%s: %s", name, xover_last_error()) : XOVER_OK;
}

static void never_run(const xover_work *work)
{
    (void)work;
}

static void never_run_items(const xover_work *work, size_t begin, size_t end)
{
    (void)work, (void)begin, (void)end;
}

static void append_product(char *text, size_t size, const struct definition *definition,
                           size_t count)
{
    for (size_t i = 0; i < count; i++)
        text_append(text, size, "%s%s", i ? " * " : "", definition->dimensions[i]);
}

/* Along the series all dimensions are about equal. */
static void write_series_shape(struct stand_in *out)
{
    static const char *const ROOTS[] = {"size", "sqrt(size)", "cbrt(size)", "sqrt(sqrt(size))"};
    const struct definition *definition = &out->definition;
    for (size_t i = 0; i < definition->dimension_count; i++)
        text_append(out->series_shape, sizeof out->series_shape, "%s%s = %s", i ? ", " : "",
                    definition->dimensions[i], ROOTS[definition->dimension_count - 1]);
}

static const char *write_accepts(const struct definition *definition, size_t index, char *text,
                                 size_t size)
{
    if (definition->min_size[index] > 0) {
        append_product(text, size, definition, definition->dimension_count);
        text_append(text, size, " >= %.0f", definition->min_size[index]);
    }
    if (isfinite(definition->end_size[index])) {
        text_append(text, size, "%s", *text ? " && " : "");
        append_product(text, size, definition, definition->dimension_count);
        text_append(text, size, " < %.0f", definition->end_size[index]);
    }
    return *text ? text : NULL;
}

xover_status stand_in_make(const struct definition *definition, uint64_t min_size,
                           uint64_t max_size, struct stand_in *out)
{
    *out = (struct stand_in){.definition = *definition};
    definition = &out->definition;
    write_series_shape(out);
    text_append(out->version, sizeof out->version, "%016" PRIx64, definition->version);
    out->kernel = (xover_kernel){.struct_size = sizeof out->kernel,
                                 .name = definition->name,
                                 .arguments = {{.name = CHOICE_MARK,
                                                .type = XOVER_U8,
                                                .access = XOVER_WRITE,
                                                .elements = "1"}},
                                 .reference = never_run,
                                 .series = {{"default", out->series_shape, min_size, max_size}},
                                 .variants = out->variants,
                                 .variant_count = definition->alternative_count};
    for (size_t i = 0; i < definition->dimension_count; i++)
        out->kernel.dimensions[i].name = definition->dimensions[i];
    for (size_t i = 0; i < definition->alternative_count; i++)
        out->variants[i] = (xover_variant){
            .name = definition->alternatives[i],
            .version = out->version,
            .accepts = write_accepts(definition, i, out->accepts[i], sizeof out->accepts[i]),
            .function = never_run_items};
    xover_status status = description_create(&out->kernel, &out->description);
    return status == XOVER_ERROR_DESCRIPTION ? XOVER_ERROR_ARGUMENT : status;
}

void stand_in_release(struct stand_in *stand_in)
{
    description_destroy(stand_in->description);
    stand_in->description = NULL;
}

bool definition_equal(const struct definition *one, const struct definition *other)
{
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it has no padding, and no NaN */
    return memcmp(one, other, sizeof *one) == 0;
}
