/* The modelled device's streaming kernel. */
#include "tests/modelled/add.h"

#include "src/memory/blocks.h"
#include "tests/call/rig.h"

static void add(size_t n, const uint32_t *a, const uint32_t *b, uint32_t *out)
{
    for (size_t i = 0; !modelled.skips_copies && i < n; i++)
        out[i] = a[i] + b[i];
}

static void reference(const xover_work *work)
{
    add(work->shape[0], work->arguments[0].data, work->arguments[1].data, work->arguments[2].data);
}

static void add_on_cpu(const xover_work *work, size_t begin, size_t end)
{
    const double call_ns = 100;
    (void)begin, (void)end;
    reference(work);
    modelled_set_clock(modelled_now_ns() + call_ns +
                       12 * (double)work->shape[0] / modelled.model.cpu_rate);
}

static void add_on_device(const struct launch *launch)
{
    void *const *const *arrays = (void *const *const *)launch->arguments;
    size_t n = *(const uint64_t *)launch->arguments[3];
    add(n, *arrays[0], *arrays[1], *arrays[2]);
    for (size_t i = 0; i < 3; i++)
        modelled_touch(*arrays[i], 4 * n, i == 2);
}

modelled_entry *add_find_entry(const char *name)
{
    return strcmp(name, "add") == 0 ? add_on_device : NULL;
}

static const xover_variant VARIANTS[] = {
    {.name = "plain", .version = "1", .function = add_on_cpu},
    {.name = "plain",
     .backend = XOVER_MODELLED,
     .source = "add",
     .launches = {{.entry = "add", .groups = {"(n + 255) / 256"}, .group_size = {"256"}}}}};

const xover_kernel ADD = {
    .struct_size = sizeof(xover_kernel),
    .name = "test.add",
    .dimensions = {{.name = "n"}},
    .arguments = {{.name = "a", .type = XOVER_I32, .access = XOVER_READ, .elements = "n"},
                  {.name = "b", .type = XOVER_I32, .access = XOVER_READ, .elements = "n"},
                  {.name = "out", .type = XOVER_I32, .access = XOVER_WRITE, .elements = "n"}},
    .reference = reference,
    .series = {{.name = "default", .min_size = 1, .max_size = 1 << 24}},
    .variants = VARIANTS,
    .variant_count = XOVER_COUNT(VARIANTS),
    .divisible = "n"};

double add_time_ns(xover_context *ctx, size_t n, bool is_pinned, const xover_call_options *options)
{
    xover_value arrays[3] = {0};
    size_t bytes = 4 * n < MIN_PINNED_BYTES ? MIN_PINNED_BYTES : 4 * n;
    for (size_t i = 0; i < 3; i++)
        if (is_pinned)
            assert_ok(xover_host_allocate(ctx, bytes, &arrays[i].data));
        else
            arrays[i].data = malloc(bytes);
    double start_ns = modelled_now_ns();
    assert_ok(xover_call(ctx, &ADD, (uint64_t[]){n}, arrays, options));
    for (size_t i = 0; i < 3; i++)
        if (is_pinned)
            assert_ok(xover_host_free(ctx, arrays[i].data));
        else
            free(arrays[i].data);
    return modelled_now_ns() - start_ns;
}
