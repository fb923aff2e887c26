/* The kernel of these tests, which is a module too. */
#include "tests/launches/kernel.h"

static void reference(const xover_work *work)
{
    uint32_t *y = work->arguments[0].data;
    for (size_t i = 0; i < work->shape[0]; i++)
        y[i] = 2 * y[i] + 1;
}

static void plain(const xover_work *work, size_t begin, size_t end)
{
    (void)begin, (void)end;
    reference(work);
}

#define OPENCL_ENTRY(name, more, statement)                    \
    "kernel void " name "(global uint *y, ulong n" more ") { " \
    "size_t i = get_global_id(0); if (i < n) " statement "; }\n"
#define CUDA_ENTRY(name, statement)                                   \
    "extern \"C\" __global__ void " name "(unsigned *y, size_t n) { " \
    "size_t i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) " statement "; }\n"

/* clang-format off */
static const char OPENCL[] = OPENCL_ENTRY("twice", "", "y[i] *= 2")
                             OPENCL_ENTRY("add", "", "y[i]++")
                             OPENCL_ENTRY("add_local", ", local uint *unused", "y[i]++");
static const char CUDA[] = CUDA_ENTRY("twice", "y[i] *= 2")
                           CUDA_ENTRY("add", "y[i]++")
                           CUDA_ENTRY("add_local", "y[i]++");

#define FIRST {"twice", {"ceil_div(n, 64)"}, {"64"}, NULL}
#define DEVICE_VARIANTS(kind, text)                                                              \
    {.name = "steps", .backend = (kind), .source = (text),                                       \
     .parameters = {{"tile_w", "64, 512, 2048", XOVER_PASS_NONE}},                               \
     .launches = {FIRST, {"add", {"ceil_div(n, tile_w)"}, {"tile_w"}, NULL}}},                   \
    {.name = "much_local_memory", .backend = (kind), .source = (text),                           \
     .launches = {FIRST, {"add_local", {"ceil_div(n, 64)"}, {"64"}, "1000000000"}}},             \
    {.name = "tall_grid_above_1000", .backend = (kind), .source = (text),                        \
     .launches = {FIRST, {"add", {"ceil_div(n, 64)", "n > 1000 ? 5000000000 : 1"}, {"64"}, NULL}}}, \
    {.name = "wide_group_up_to_9999", .backend = (kind), .source = (text),                       \
     .launches = {FIRST, {"add", {"n <= 9999 ? ceil_div(n, 2048) : 0"}, {"2048"}, NULL}}}
/* clang-format on */

static const xover_variant variants[] = {
    {.name = "plain", .version = "1", .function = plain},
    DEVICE_VARIANTS(XOVER_OPENCL, OPENCL),
    DEVICE_VARIANTS(XOVER_CUDA, CUDA),
};

const xover_kernel two_steps_kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "test.two_steps",
    .dimensions = {{.name = "n"}},
    .arguments =
        {{.name = "y", .type = XOVER_U32, .access = XOVER_READ | XOVER_WRITE, .elements = "n"}},
    .reference = reference,
    .series = {{"default", NULL, 256, 4096}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
};

XOVER_MODULE(&two_steps_kernel);
