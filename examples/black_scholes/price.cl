/* Black-Scholes prices, sixteen options to an item. */

static float16 normal(float16 x)
{
    float16 k = 1 / (1 + 0.2316419f * fabs(x));
    float16 series =
        k * (0.31938153f +
             k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    float16 tail = 0.39894228f * exp(-0.5f * x * x) * series;
    return select(tail, 1 - tail, x > 0);
}

/* The last item may have fewer than sixteen. */
static float16 load(__global const float *from, ulong count)
{
    if (count >= 16)
        return vload16(0, from);
    float part[16];
    for (ulong i = 0; i < 16; i++)
        part[i] = i < count ? from[i] : 1;
    return vload16(0, part);
}

static void store(float16 values, __global float *to, ulong count)
{
    if (count >= 16) {
        vstore16(values, 0, to);
        return;
    }
    float part[16];
    vstore16(values, 0, part);
    for (ulong i = 0; i < count; i++)
        to[i] = part[i];
}

__kernel void price(__global const float *spots, __global const float *strikes,
                    __global const float *all_years, float rate, float volatility,
                    __global float *calls, __global float *puts, ulong n)
{
    ulong i = (ulong)get_global_id(0) * 16;
    if (i >= n)
        return;
    float16 spot = load(spots + i, n - i), years = load(all_years + i, n - i);
    float16 spread = volatility * sqrt(years);
    float16 present = load(strikes + i, n - i) * exp(-rate * years);
    float16 d1 = log(spot / present) / spread + spread / 2;
    float16 call = spot * normal(d1) - present * normal(d1 - spread);
    store(call, calls + i, n - i);
    store(call - spot + present, puts + i, n - i);
}
