/* A context's tables, kernels and belongings. */
#include "src/runtime/context.h"

#include "src/core/status.h"
#include "src/dispatch/reference.h"

#include <float.h>
#include <stdlib.h>

void context_own(xover_context *ctx, struct owned *owned, void (*release)(struct owned *))
{
    owned->release = release;
    pthread_mutex_lock(&ctx->lock);
    LIST_INSERT_HEAD(&ctx->owned, owned, link);
    pthread_mutex_unlock(&ctx->lock);
}

void context_disown(xover_context *ctx, struct owned *owned)
{
    pthread_mutex_lock(&ctx->lock);
    LIST_REMOVE(owned, link);
    pthread_mutex_unlock(&ctx->lock);
}

static struct snapshot no_snapshot;

static struct snapshot *read_snapshot(const xover_context *ctx)
{
    if (!ctx->path)
        return &no_snapshot;
    struct machine machine;
    os_machine(&machine);
    return snapshot_load(&(struct snapshot_request){ctx->path, ctx->profile, machine.fingerprint,
                                                    machine.cpu, machine.gpus});
}

xover_status table_load(xover_context *ctx, struct table **out)
{
    struct table *table = calloc(1, sizeof *table);
    struct snapshot *snapshot = table ? read_snapshot(ctx) : NULL;
    if (!snapshot) {
        free(table);
        return fail_memory();
    }
    table->holders = 1;
    table->snapshot = snapshot;
    if (snapshot->match != MATCH_EXACT)
        log_line(ctx->wants_no_database ? LOG_INFO : LOG_WARN, "%s",
                 ctx->path ? snapshot->problem : ctx->no_path);
    if (snapshot->broken_icd)
        log_line(LOG_WARN,
                 "OpenCL is left alone because %s crashed or hung; remove or repair it, "
                 "then run `xover calibrate`",
                 snapshot->broken_icd);
    for (size_t i = 0; i < snapshot->device_count; i++) {
        struct device_pattern label;
        if (device_pattern_parse(snapshot->devices[i].label, &label) == XOVER_OK)
            devices_expect(&ctx->devices, label);
    }
    *out = table;
    return XOVER_OK;
}

void table_release(struct table *table)
{
    if (!table || --table->holders)
        return;
    for (size_t i = 0; i < table->kernel_count; i++)
        knowledge_destroy(table->kernels[i]);
    free(table->kernels);
    if (table->snapshot != &no_snapshot)
        snapshot_free(table->snapshot);
    free(table);
}

const struct knowledge *table_knowledge(struct table *table, const struct description *description)
{
    for (size_t i = 0; i < table->kernel_count; i++)
        if (table->kernels[i]->description == description)
            return table->kernels[i];
    struct knowledge **kernels =
        realloc(table->kernels, (table->kernel_count + 1) * sizeof *kernels);
    if (!kernels)
        return NULL;
    table->kernels = kernels;
    kernels[table->kernel_count] = knowledge_create(description, table->snapshot);
    return kernels[table->kernel_count] ? kernels[table->kernel_count++] : NULL;
}

static void list_arrays(struct binding *binding)
{
    const struct argument *arguments = binding->description->arguments;
    for (size_t i = 0; i < binding->description->argument_count; i++) {
        if (!arguments[i].given->access)
            continue;
        for (size_t j = 0; j < binding->array_count; j++) {
            uint8_t earlier = binding->arrays[j];
            bool is_output = arguments[i].given->access & XOVER_WRITE;
            struct array_pair pair = {.output = is_output ? (uint8_t)i : earlier,
                                      .other = is_output ? earlier : (uint8_t)i};
            pair.may_be_same = arguments[pair.output].in_place_of == pair.other;
            if (arguments[pair.output].given->access & XOVER_WRITE)
                binding->pairs[binding->pair_count++] = pair;
        }
        binding->row_arrays |= (uint32_t)(arguments[i].given->rows != NULL) << i;
        binding->outputs |= (uint32_t)((arguments[i].given->access & XOVER_WRITE) != 0) << i;
        binding->arrays[binding->array_count++] = (uint8_t)i;
    }
}

xover_status binding_find(xover_context *ctx, const xover_kernel *kernel, struct binding **out)
{
    for (*out = ctx->bindings; *out; *out = (*out)->next)
        if ((*out)->description->kernel == kernel)
            return XOVER_OK;
    struct binding *binding = calloc(1, sizeof *binding);
    xover_status status =
        binding ? description_create(kernel, &binding->description) : fail_memory();
    if (!status)
        status = reference_add(binding->description);
    if (status) {
        description_destroy(binding ? binding->description : NULL);
        free(binding);
        return status;
    }
    list_arrays(binding);
    binding->least_moved_size = DBL_MAX;
    for (size_t i = 0; i < binding->description->default_count; i++) {
        struct device_pattern device;
        if (device_pattern_parse(kernel->defaults[i].device, &device) == XOVER_OK)
            devices_expect(&ctx->devices, device);
    }
    binding->next = ctx->bindings;
    *out = ctx->bindings = binding;
    return XOVER_OK;
}

void bindings_free(xover_context *ctx)
{
    while (ctx->bindings) {
        struct binding *binding = ctx->bindings;
        ctx->bindings = binding->next;
        description_destroy(binding->description);
        free(binding);
    }
}
