/* xover kernels: lists the kernels, with their dimensions, series and variants. */
#include "src/backend/backend.h"
#include "src/core/status.h"
#include "tools/command/command.h"

#include <stdio.h>

static const char *const ORIGINS[] = {
    [ORIGIN_BUILT_IN] = "built in", [ORIGIN_MODULE] = "module", [ORIGIN_DATABASE] = "database"};

static json_t *variant_json(const struct variant *variant)
{
    json_t *parameters = json_array();
    for (size_t i = 0; i < variant->parameter_count; i++) {
        const struct parameter *parameter = &variant->parameters[i];
        json_t *values = parameter->values ? json_array() : json_null();
        for (size_t j = 0; parameter->values && j < parameter->value_count; j++)
            json_array_append_new(values, json_integer(parameter->values[j]));
        json_array_append_new(parameters,
                              json_pack("{ss so}", "parameter", parameter->name, "values", values));
    }
    return json_pack("{ss ss so}", "variant", variant->given->name, "backend",
                     backend_name(variant->given->backend), "parameters", parameters);
}

static json_t *kernel_json(const struct known_kernel *known)
{
    const struct description *description = known->description;
    const xover_kernel *kernel = known->kernel;
    json_t *dimensions = json_array(), *modes = json_array();
    json_t *series = json_array(), *variants = json_array();
    for (size_t i = 0; i < description->dimension_count; i++)
        json_array_append_new(kernel->dimensions[i].is_mode ? modes : dimensions,
                              json_string(kernel->dimensions[i].name));
    for (size_t i = 0; i < description->series_count; i++)
        json_array_append_new(series,
                              json_pack("{ss sI sI}", "series", kernel->series[i].name, "min_size",
                                        (json_int_t)kernel->series[i].min_size, "max_size",
                                        (json_int_t)kernel->series[i].max_size));
    for (size_t i = 0; i < description->variant_count; i++)
        json_array_append_new(variants, variant_json(&description->variants[i]));
    return json_pack("{ss ss so so so so so}", "kernel", kernel->name, "origin",
                     ORIGINS[known->origin], "dimensions", dimensions, "modes", modes, "size",
                     json_text(kernel->size), "series", series, "variants", variants);
}

static void print_dimensions(const struct description *description)
{
    const xover_kernel *kernel = description->kernel;
    char text[MESSAGE_BYTES] = "";
    for (size_t i = 0; i < description->dimension_count; i++)
        text_append(text, sizeof text, "%s%s%s", i ? ", " : "", kernel->dimensions[i].name,
                    kernel->dimensions[i].is_mode ? " (a mode)" : "");
    if (kernel->size)
        text_append(text, sizeof text, "; size is %s", kernel->size);
    print_row("  dimensions  ", "%s", text);
    text[0] = '\0';
    for (size_t i = 0; i < description->series_count; i++)
        text_append(text, sizeof text, "%s%s (%s to %s)", i ? ", " : "", kernel->series[i].name,
                    human_size((double)kernel->series[i].min_size).text,
                    human_size((double)kernel->series[i].max_size).text);
    print_row("  series      ", "%s", text);
}

static void print_variants(const struct description *description, xover_backend backend)
{
    char text[MESSAGE_BYTES] = "", heading[32];
    for (size_t i = 0; i < description->variant_count; i++) {
        const struct variant *variant = &description->variants[i];
        if (variant->given->backend != backend)
            continue;
        text_append(text, sizeof text, "%s%s", *text ? ", " : "", variant->given->name);
        for (size_t j = 0; j < variant->parameter_count; j++)
            text_append(text, sizeof text, "%s%s%s", j ? " " : " (", variant->parameters[j].name,
                        j + 1 == variant->parameter_count ? ")" : "");
    }
    snprintf(heading, sizeof heading, "  %-12s", backend_name(backend));
    if (*text)
        print_row(heading, "%s", text);
}

int command_kernels(const struct invocation *invocation)
{
    if (invocation->options.json) {
        json_t *kernels = json_array();
        for (size_t i = 0; i < invocation->kernel_count; i++)
            json_array_append_new(kernels, kernel_json(&invocation->kernels[i]));
        return print_json(json_pack("{so}", "kernels", kernels));
    }
    for (size_t i = 0; i < invocation->kernel_count; i++) {
        const struct known_kernel *known = &invocation->kernels[i];
        printf("%s%s%s%s\n", i ? "\n" : "", style(STYLE_BOLD), known->kernel->name,
               style(STYLE_PLAIN));
        if (known->origin == ORIGIN_DATABASE)
            print_wrapped(2, "described in the database; calibrating it needs its module");
        print_dimensions(known->description);
        for (int backend = 0; backend < backend_count; backend++)
            print_variants(known->description, (xover_backend)backend);
    }
    return EXIT_DONE;
}
