/* A module with one small kernel, test.scale; each FLAW_ macro spoils it in one way. */
#include <xover/describe.h>

#ifdef FLAW_NEWER_FUNCTION
void xover_function_of_the_future(void);
#endif

static void scale(const xover_work *work, size_t begin, size_t end)
{
#ifdef FLAW_NEWER_FUNCTION
    xover_function_of_the_future();
#endif
    const int32_t *in = work->arguments[0].const_data;
    int32_t *out = work->arguments[1].data;
    for (size_t i = begin; i < end; i++)
        out[i] = in[i] / 2;
}

#ifndef FLAW_NO_REFERENCE
static void reference(const xover_work *work)
{
    scale(work, 0, (size_t)work->shape[0]);
}
#endif

static const xover_variant variants[] = {
    {.name = "plain", .backend = XOVER_CPU, .version = "1", .function = scale, .items = "n"},
    {.name = "tiled",
     .backend = XOVER_CUDA,
     .parameters = {{.name = "tile", .values = "256, 64"}},
     .source = "extern \"C\" __global__ void scale(const int *in, int *out, unsigned long long n)"
               "{ unsigned long long i = blockIdx.x * (unsigned long long)blockDim.x + threadIdx.x;"
               "  if (i < n) out[i] = in[i] / 2; }",
     .launches = {{.entry = "scale", .groups = {"ceil_div(n, tile)"}, .group_size = {"tile"}}}},
};

extern const xover_kernel scale_kernel;
const xover_kernel scale_kernel = {
#ifdef FLAW_NEWER_LAYOUT
    .struct_size = sizeof(xover_kernel) + 8,
#else
    .struct_size = sizeof(xover_kernel),
#endif
    .name = "test.scale",
    .dimensions = {{.name = "n"}},
    .arguments = {{.name = "in", .type = XOVER_I32, .access = XOVER_READ, .elements = "n"},
                  {.name = "out", .type = XOVER_I32, .access = XOVER_WRITE, .elements = "n"}},
#ifndef FLAW_NO_REFERENCE
    .reference = reference,
#endif
    .series = {{"default", NULL, 16, 1 << 24}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
};

#ifndef FLAW_NO_LIST
XOVER_MODULE(&scale_kernel);
#endif
