/* Expressions compiled by NVRTC and run on the device, against the same ones on the host. */
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long long s64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
__extension__ typedef __int128 s128;
__extension__ typedef unsigned __int128 u128;

enum {
    INPUTS = 1024,
};

static const char prelude[] =
    "typedef signed char s8; typedef short s16; typedef int s32; typedef long long s64;\n"
    "typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32;\n"
    "typedef unsigned long long u64;\n"
    "#define PTX(text, ...) [&] { u32 r; asm(text : \"=r\"(r) : __VA_ARGS__); return r; }()\n"
    "#define R(value) \"r\"((u32)(value))\n";

static double clamp(double value, double low, double high)
{
    return fmin(fmax(value, low), high);
}

static u32 reverse_bits(u32 value)
{
    u32 result = 0;
    for (int bit = 0; bit < 32; bit++)
        result |= (value >> bit & 1) << (31 - bit);
    return result;
}

/* The float next to an exact value, on the side of `towards`. */
static float rounded(long double exact, float towards)
{
    float nearest = (float)exact;
    bool overshot = towards < exact ? nearest > exact : nearest < exact;
    return overshot ? nextafterf(nearest, towards) : nearest;
}

/* X(name, on the device, on the host), in a and b. SAME has one expression for both. */
#define SAME(X, name, expression) X(name, expression, expression)
// clang-format off
#define INTEGER_CASES(X)                                                                           \
    SAME(X, wraps, (a * b + a - (b << (a & 63))) ^ ~a)                                             \
    SAME(X, narrow, (s8)a * (s16)b + (u8)(a >> 8) - (u16)(b >> 3))                                 \
    SAME(X, wide, (u64)((s64)(s32)a * (s32)b) + (u64)(u32)a * (u32)b)                              \
    SAME(X, divides_u64, a / (b | 1) + 3 * (a % (b | 1)) + a / 1000)                               \
    SAME(X, divides_s64, (s64)a / (s64)((b | 2) & ~1ULL) ^ (s64)a % (s64)((b | 2) & ~1ULL))        \
    SAME(X, divides_s32, (s32)a / (s16)((b | 2) & ~1ULL) ^ (s32)a % 7)                             \
    SAME(X, divides_u32, (u32)a / ((u16)b + 1U) ^ (u32)a % 10)                                     \
    SAME(X, shifts, (u64)((s64)a >> (b & 63)) + (u32)((s32)a >> (b & 31)) + ((u32)a >> (b & 31)))  \
    SAME(X, compares, (a < b) + 2 * ((s64)a <= (s64)b) + 4 * ((s32)a > (s32)b) + 8 * ((u16)a >= (u16)b)) \
    X(extremes, min((s32)a, (s32)b) ^ max(a, b), (u64)((s32)a < (s32)b ? (s32)a : (s32)b) ^ (a > b ? a : b)) \
    X(absolute, abs((s32)a | 1), abs((s32)a | 1))                                                  \
    X(high_u64, __umul64hi(a, b), (u128)a * b >> 64)                                               \
    X(high_s64, __mul64hi(a, b), (s128)(s64)a * (s64)b >> 64)                                      \
    X(high_s32, __mulhi(a, b), (s64)(s32)a * (s32)b >> 32)                                         \
    X(product_24, __umul24(a, b), (u32)((a & 0xFFFFFF) * (b & 0xFFFFFF)))                          \
    X(half_dot, __dp2a_lo((s32)a, (s32)b, 5), 5 + (s16)a * (signed char)b + (s16)(a >> 16) * (signed char)(b >> 8)) \
    X(high_half_dot, __dp2a_hi((u32)a, (u32)b, 0U), (a & 65535) * (b >> 16 & 255) + (a >> 16 & 65535) * (b >> 24 & 255)) \
    X(distance, __usad(a, b, 5), (u32)(5 + llabs((s64)(u32)a - (u32)b)))                           \
    X(counts, __popcll(a) + 100 * __clz(b), __builtin_popcountll(a) + 100 * ((u32)b ? __builtin_clz((u32)b) : 32)) \
    X(first_set, __ffsll(a), __builtin_ffsll((s64)a))                                              \
    X(reverses, __brev(a), reverse_bits((u32)a))                                                   \
    X(permutes, __byte_perm(a, b, 0x4123), (u32)b << 24 | (__builtin_bswap32((u32)a) & 0xFFFFFF))  \
    X(funnel_left, __funnelshift_l(a, b, b >> 32), (b << 32 | (u32)a) << (b >> 32 & 31) >> 32)     \
    X(funnel_right, __funnelshift_rc(a, b, 40), (u32)b)                                            \
    X(extracts, PTX("bfe.s32 %0, %1, 4, 8;", R(a)), (u32)(s8)(a >> 4))                             \
    X(inserts, PTX("bfi.b32 %0, %1, %2, 28, 8;", R(a), R(b)), (u32)a << 28 | (b & 0xFFFFFFF))      \
    X(looks_up, PTX("lop3.b32 %0, %1, %2, %3, 0x6A;", R(a), R(b), R(a >> 32)), (u32)((a & b) ^ a >> 32)) \
    X(saturates, PTX("cvt.sat.u8.s32 %0, %1;", R((s16)a >> 6)), clamp((s16)a >> 6, 0, 255))        \
    X(sets, PTX("set.lt.u32.s32 %0, %1, %2;", R(a), R(b)), (s32)a < (s32)b ? UINT32_MAX : 0)       \
    X(combines, PTX("{.reg .pred p, q; setp.eq.u32 p, %1, 0; setp.lt.and.u32 p|q, %2, %3, !p; selp.u32 %0, 1, 0, q;}", R(a & 1), R(a), R(b)), (a & 1) && (u32)a >= (u32)b) \
    X(float_of_u64, __ull2float_rz(a >> 1), rounded(a >> 1, 0))                                    \
    X(float_of_s32, (s64)__int2float_ru(a), (s64)rounded((s32)a, INFINITY))

#define EXACT_CASES(X)                                                                             \
    SAME(X, unfused, (float)a * (float)b + (float)a)                                               \
    SAME(X, fused, fmaf((float)a, (float)b, (float)a) + fma(a, b, -a))                             \
    SAME(X, divides, (float)a / (float)b + a / b)                                                  \
    SAME(X, roots, sqrtf((float)a) + sqrt(a))                                                      \
    SAME(X, least, fminf((float)a, (float)b) + fmax(a, b))                                         \
    SAME(X, signs, copysign(a, b) - fabsf((float)b))                                               \
    SAME(X, integral, floor(a) + 3 * ceilf((float)a) + 9 * trunc(b) + 27 * rintf((float)b))        \
    SAME(X, rounds, round(a) + roundf((float)b))                                                   \
    SAME(X, remainders, fmod(a, b) + fmodf((float)a, (float)b))                                    \
    SAME(X, orders, (a < b) + 2 * !(a >= b) + 4 * ((float)a != (float)b) + 8 * (fabs(a) > 1e308)) \
    X(to_s32, __float2int_rd(a), isnan(a) ? 0 : clamp(floorf((float)a), INT32_MIN, INT32_MAX))     \
    X(to_u32, __float2uint_rz(a), clamp(truncf((float)a), 0, UINT32_MAX))                          \
    X(to_s64, isnan(a) ? 0 : __double2ll_rn(a), isnan(a) ? 0 : clamp(rint(a), -0x1p63, 0x1p63))    \
    X(to_unit, __saturatef(a), clamp((float)a, 0, 1))                                              \
    X(to_float, __double2float_rd(a), rounded(a, -INFINITY))                                       \
    X(product_up, __fmul_ru(a, b), rounded((double)(float)a * (float)b, INFINITY))                 \
    X(flushes, __uint_as_float(PTX("add.ftz.f32 %0, %1, 0f00000000;", "f"((float)a))), fabsf((float)a) < 0x1p-126F ? 0 : (float)a)

#define FUNCTIONS(X, F)                                                                            \
    F(X, exp) F(X, exp2) F(X, expm1) F(X, log) F(X, log2) F(X, log10) F(X, log1p) F(X, sin)        \
    F(X, cos) F(X, tan) F(X, asin) F(X, acos) F(X, atan) F(X, sinh) F(X, cosh) F(X, tanh)          \
    F(X, erf) F(X, erfc) F(X, cbrt)
#define SINGLE(X, name) X(name##_32, name##f(a), (float)name((float)a))
#define DOUBLE(X, name) X(name##_64, name(a), name(a))
#define SINGLE_CASES(X)                                                                            \
    FUNCTIONS(X, SINGLE)                                                                           \
    X(pow_32, powf(a, b), (float)pow((float)a, (float)b))                                          \
    X(atan2_32, atan2f(a, b), (float)atan2((float)a, (float)b))                                    \
    X(hypot_32, hypotf(a, b), (float)hypot((float)a, (float)b))                                    \
    X(rsqrt_32, rsqrtf(a), (float)(1 / sqrt((float)a)))
#define DOUBLE_CASES(X)                                                                            \
    FUNCTIONS(X, DOUBLE)                                                                           \
    SAME(X, pow_64, pow(a, b)) SAME(X, atan2_64, atan2(a, b)) SAME(X, hypot_64, hypot(a, b))       \
    X(rsqrt_64, rsqrt(a), 1 / sqrt(a))

#define ON_HOST(type, name, host) static type host_##name(type a, type b) { (void)a; (void)b; return (type)(host); }
#define INTEGER_ON_HOST(name, device, host) ON_HOST(u64, name, host)
#define REAL_ON_HOST(name, device, host) ON_HOST(double, name, host)
#define INTEGER_ROW(name, device, host) {#device, host_##name, NULL},
#define REAL_ROW(name, device, host) {#device, NULL, host_##name},

// NOLINTBEGIN(bugprone-*,performance-type-promotion-in-math-fn): odd conversions are the subject
INTEGER_CASES(INTEGER_ON_HOST)
EXACT_CASES(REAL_ON_HOST) SINGLE_CASES(REAL_ON_HOST) DOUBLE_CASES(REAL_ON_HOST)
// NOLINTEND(bugprone-*,performance-type-promotion-in-math-fn)

struct expression {
    const char *text;
    u64 (*integer)(u64, u64);
    double (*real)(double, double);
};
// clang-format on

static u64 random_bits(void)
{
    static u64 state = 88172645463325252ULL;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

/* Every pair of the edges, then random values. */
static void make_inputs(const void *edges, size_t edge_count, void (*random)(void *), void *pairs)
{
    const size_t value_bytes = 8;
    for (size_t i = 0; i < 2 * INPUTS; i++) {
        char *value = (char *)pairs + i * value_bytes;
        size_t edge = i % 2 ? i / 2 % edge_count : i / 2 / edge_count;
        if (i / 2 < edge_count * edge_count)
            memcpy(value, (const char *)edges + edge * value_bytes, value_bytes);
        else
            random(value);
    }
}

/* results has INPUTS values of 8 bytes for each expression. */
static void evaluate(const struct expression *cases, size_t count, const void *pairs, void *results)
{
    const char *type = cases[0].integer ? "u64" : "double";
    char *source;
    size_t source_bytes, result_bytes = count * INPUTS * 8;
    FILE *text = open_memstream(&source, &source_bytes);
    fprintf(text, "%stypedef %s T;\nextern \"C\" __global__ void all(const T *in, T *out) {\n",
            prelude, type);
    fprintf(text, "const T a = in[2 * threadIdx.x + 128 * blockIdx.x];\n"
                  "const T b = in[2 * threadIdx.x + 128 * blockIdx.x + 1];\n");
    for (size_t i = 0; i < count; i++)
        fprintf(text, "out[%zu + threadIdx.x + 64 * blockIdx.x] = %s;\n", i * INPUTS,
                cases[i].text);
    fprintf(text, "}\n");
    fclose(text);
    /* The simulator reads PTX either way, and making a CUBIN of these takes seconds. */
    CUfunction all = function_of(load(source, sim ? IMAGE_PTX : IMAGE_CUBIN), "all");
    free(source);
    CUdeviceptr in = upload(pairs, 2 * INPUTS * 8), out = upload(results, result_bytes);
    assert_cuda(run(all, INPUTS / 64, 64, (void *[]){&in, &out}));
    assert_cuda(driver.cuMemcpyDtoH(results, out, result_bytes));
}

static void random_integer(void *out)
{
    u64 value = random_bits() >> (random_bits() % 2 ? 0 : random_bits() % 64);
    memcpy(out, &value, sizeof value);
}

static void integer_results_equal_the_hosts(void **state)
{
    (void)state;
    static const struct expression cases[] = {INTEGER_CASES(INTEGER_ROW)};
    static const u64 edges[] = {0,         1,          2,           0x80,
                                0x8000,    INT32_MAX,  0x80000000U, UINT32_MAX,
                                INT64_MAX, 1ULL << 63, UINT64_MAX};
    static u64 pairs[INPUTS][2], results[COUNT_OF(cases)][INPUTS];
    make_inputs(edges, COUNT_OF(edges), random_integer, pairs);
    evaluate(cases, COUNT_OF(cases), pairs, results);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t input = 0; input < INPUTS; input++) {
            u64 a = pairs[input][0], b = pairs[input][1], expected = cases[i].integer(a, b);
            if (results[i][input] != expected)
                fail_msg("%s at a=%#llx b=%#llx is %#llx, not %#llx", cases[i].text, a, b,
                         results[i][input], expected);
        }
    }
}

static void random_real(void *out)
{
    double value = ldexp((double)(s64)random_bits(), (int)(random_bits() % 16) - 70);
    memcpy(out, &value, sizeof value);
}

static void check_reals(const struct expression *cases, size_t count, double relative_error,
                        double absolute_error)
{
    static const double edges[] = {0,   1,    -1,  0.5,  2.5,   -3.5,     1e-40,     255,
                                   3e9, -3e9, 1e6, 1e22, 1e300, INFINITY, -INFINITY, NAN};
    static double pairs[INPUTS][2], results[32][INPUTS];
    assert_true(count <= COUNT_OF(results));
    make_inputs(edges, COUNT_OF(edges), random_real, pairs);
    evaluate(cases, count, pairs, results);
    for (size_t i = 0; i < count; i++) {
        for (size_t input = 0; input < INPUTS; input++) {
            double a = pairs[input][0], b = pairs[input][1];
            double expected = cases[i].real(a, b), result = results[i][input];
            double allowed = isinf(expected) ? 0 : relative_error * fabs(expected) + absolute_error;
            if (result != expected && !(isnan(result) && isnan(expected)) &&
                !(fabs(result - expected) <= allowed))
                fail_msg("%s at a=%.17g b=%.17g is %.17g, not %.17g", cases[i].text, a, b, result,
                         expected);
        }
    }
}

static void correctly_rounded_results_equal_the_hosts(void **state)
{
    (void)state;
    static const struct expression cases[] = {EXACT_CASES(REAL_ROW)};
    check_reals(cases, COUNT_OF(cases), 0, 0);
}

/* CUDA documents at most 5 ulp for each of these, and the host's libm adds its own. */
static void single_precision_functions_are_within_8_ulp(void **state)
{
    (void)state;
    static const struct expression cases[] = {SINGLE_CASES(REAL_ROW)};
    check_reals(cases, COUNT_OF(cases), 8 * 0x1p-23, 8 * 0x1p-149);
}

static void double_precision_functions_are_within_8_ulp(void **state)
{
    (void)state;
    static const struct expression cases[] = {DOUBLE_CASES(REAL_ROW)};
    check_reals(cases, COUNT_OF(cases), 8 * 0x1p-52, 8 * 0x1p-1074);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_results_equal_the_hosts),
        cmocka_unit_test(correctly_rounded_results_equal_the_hosts),
        cmocka_unit_test(single_precision_functions_are_within_8_ulp),
        cmocka_unit_test(double_precision_functions_are_within_8_ulp),
    };
    return cmocka_run_group_tests(tests, enter_context, leave_context);
}
