/* Describes implementations that already exist: scalar C, OpenCL and CUDA. */
#include "kernel.h"

#include "price_variants.h"

#include <math.h>

static double normal_distribution(double x)
{
    return erfc(-x * sqrt(0.5)) / 2;
}

/* In double precision, and by another route than the variants, which use put-call parity. */
static void reference(const xover_work *work)
{
    const xover_value *arguments = work->arguments;
    const float *spot = arguments[SPOT].data, *strike = arguments[STRIKE].data;
    const float *years = arguments[YEARS].data;
    const double rate = arguments[RATE].f32, volatility = arguments[VOLATILITY].f32;
    float *call = arguments[CALL].data, *put = arguments[PUT].data;
    for (size_t i = 0; i < work->shape[0]; i++) {
        double spread = volatility * sqrt((double)years[i]);
        double present = strike[i] * exp(-rate * years[i]);
        double d1 = log(spot[i] / present) / spread + spread / 2, d2 = d1 - spread;
        call[i] = (float)(spot[i] * normal_distribution(d1) - present * normal_distribution(d2));
        put[i] = (float)(present * normal_distribution(-d2) - spot[i] * normal_distribution(-d1));
    }
}

/* Abramowitz and Stegun's formula 26.2.17, as in price.cl and price.cu. */
static float normal(float x)
{
    float k = 1 / (1 + 0.2316419f * fabsf(x));
    float series =
        k * (0.31938153f +
             k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    float tail = 0.39894228f * expf(-0.5f * x * x) * series;
    return x > 0 ? 1 - tail : tail;
}

static void price_on_cpu(const xover_work *work, size_t begin, size_t end)
{
    const xover_value *arguments = work->arguments;
    const float *spot = arguments[SPOT].data, *strike = arguments[STRIKE].data;
    const float *years = arguments[YEARS].data;
    const float rate = arguments[RATE].f32, volatility = arguments[VOLATILITY].f32;
    float *call = arguments[CALL].data, *put = arguments[PUT].data;
    for (size_t i = begin; i < end; i++) {
        float spread = volatility * sqrtf(years[i]);
        float present = strike[i] * expf(-rate * years[i]);
        float d1 = logf(spot[i] / present) / spread + spread / 2;
        call[i] = spot[i] * normal(d1) - present * normal(d1 - spread);
        put[i] = call[i] - spot[i] + present;
    }
}

static const xover_variant variants[] = {
    {.name = "scalar",
     .backend = XOVER_CPU,
     .version = "1",
     .function = price_on_cpu,
     .items = "n"},
    {.name = "float16",
     .backend = XOVER_OPENCL,
     .parameters = {{.name = "tile_w", .values = "16, 64"}},
     .source = price_opencl,
     .launches = {{"price", .groups = {"ceil_div(n, 16 * tile_w)"}, .group_size = {"tile_w"}}}},
    {.name = "plain",
     .backend = XOVER_CUDA,
     .parameters = {{.name = "tile_w", .values = "256, 128, 512"}},
     .source = price_cuda,
     .ptx = price_ptx,
     .launches = {{"price", .groups = {"ceil_div(n, tile_w)"}, .group_size = {"tile_w"}}}},
};

const xover_kernel price_kernel = {
    .struct_size = sizeof(xover_kernel),
    .name = "example.black_scholes",
    .dimensions = {{.name = "n"}},
    .arguments = {[SPOT] = {"spot", XOVER_F32, XOVER_READ, "n", .low = 5, .high = 100},
                  [STRIKE] = {"strike", XOVER_F32, XOVER_READ, "n", .low = 5, .high = 100},
                  [YEARS] = {"years", XOVER_F32, XOVER_READ, "n", .low = 0.25, .high = 10},
                  [RATE] = {"rate", XOVER_F32, .low = 0.01, .high = 0.1},
                  [VOLATILITY] = {"volatility", XOVER_F32, .low = 0.1, .high = 0.5},
                  [CALL] = {"call", XOVER_F32, XOVER_WRITE, .elements = "n"},
                  [PUT] = {"put", XOVER_F32, XOVER_WRITE, .elements = "n"}},
    .reference = reference,
    .absolute_tolerance = 1e-3, /* a tenth of a cent */
    .series = {{.name = "default", .min_size = 16, .max_size = 1 << 20}},
    .variants = variants,
    .variant_count = XOVER_COUNT(variants),
};
