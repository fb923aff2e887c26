/* Black-Scholes prices, one option to a thread. */

static __device__ float normal(float x)
{
    float k = 1 / (1 + 0.2316419f * fabsf(x));
    float series =
        k * (0.31938153f +
             k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    float tail = 0.39894228f * expf(-0.5f * x * x) * series;
    return x > 0 ? 1 - tail : tail;
}

extern "C" __global__ void price(const float *spot, const float *strike, const float *years,
                                 float rate, float volatility, float *calls, float *puts,
                                 unsigned long long n)
{
    unsigned long long i = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float spread = volatility * sqrtf(years[i]);
    float present = strike[i] * expf(-rate * years[i]);
    float d1 = logf(spot[i] / present) / spread + spread / 2;
    float call = spot[i] * normal(d1) - present * normal(d1 - spread);
    calls[i] = call;
    puts[i] = call - spot[i] + present;
}
