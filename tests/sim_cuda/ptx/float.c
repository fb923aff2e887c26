/* Floating-point operations and conversions. An approximate instruction gets libm's result. */
#include "program.h"

#include <fenv.h>
#include <math.h>

/* Every single-precision operation on a GPU gives this NaN, whatever NaN went in. */
#define CANONICAL_NAN UINT32_C(0x7FFFFFFF)

/* A comparison's mode is the set of outcomes that make it true. */
enum {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNORDERED = 8,
};

static inline float f32(uint64_t bits)
{
    uint32_t low = (uint32_t)bits;
    float value;
    memcpy(&value, &low, sizeof value);
    return value;
}

static inline double f64(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t f32_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? CANONICAL_NAN : bits;
}

static inline uint64_t f64_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double value_of(struct type type, uint64_t bits)
{
    return type.bits == 32 ? (double)f32(bits) : f64(bits);
}

static inline uint64_t bits_of(struct type type, double value)
{
    return type.bits == 32 ? f32_bits((float)value) : f64_bits(value);
}

static inline uint64_t sign_bit(struct type type)
{
    return type.mask ^ type.mask >> 1;
}

static inline unsigned outcome(double a, double b)
{
    return (a < b ? LESS : 0U) | (a == b ? EQUAL : 0U) | (a > b ? GREATER : 0U) |
           (isunordered(a, b) ? UNORDERED : 0U);
}

/* Unlike fmin, this puts -0 below +0 on every host. */
static inline double lesser(double a, double b)
{
    return a < b || isnan(b) || (a == b && signbit(a)) ? a : b;
}

#define A value_of(v.type, v.a)
#define B value_of(v.type, v.b)

OPERATION(run_add_32, f32_bits(f32(v.a) + f32(v.b)));
OPERATION(run_add_64, f64_bits(f64(v.a) + f64(v.b)));
OPERATION(run_subtract_32, f32_bits(f32(v.a) - f32(v.b)));
OPERATION(run_subtract_64, f64_bits(f64(v.a) - f64(v.b)));
OPERATION(run_multiply_32, f32_bits(f32(v.a) * f32(v.b)));
OPERATION(run_multiply_64, f64_bits(f64(v.a) * f64(v.b)));
OPERATION(run_fused_32, f32_bits(fmaf(f32(v.a), f32(v.b), f32(v.c))));
OPERATION(run_fused_64, f64_bits(fma(f64(v.a), f64(v.b), f64(v.c))));

/* A double has more than twice a float's digits, so rounding these twice does no harm. */
OPERATION(run_divide, bits_of(v.type, A / B));
OPERATION(run_reciprocal, bits_of(v.type, 1.0 / A));
OPERATION(run_root, bits_of(v.type, sqrt(A)));
OPERATION(run_reciprocal_root, bits_of(v.type, 1.0 / sqrt(A)));
OPERATION(run_sine, bits_of(v.type, sin(A)));
OPERATION(run_cosine, bits_of(v.type, cos(A)));
OPERATION(run_tanh, bits_of(v.type, tanh(A)));
OPERATION(run_exp2, bits_of(v.type, exp2(A)));
OPERATION(run_log2, bits_of(v.type, log2(A)));
OPERATION(run_minimum, bits_of(v.type, lesser(A, B)));
OPERATION(run_maximum, bits_of(v.type, -lesser(-A, -B)));
OPERATION(run_minimum_or_nan, bits_of(v.type, isunordered(A, B) ? A + B : lesser(A, B)));
OPERATION(run_maximum_or_nan, bits_of(v.type, isunordered(A, B) ? A + B : -lesser(-A, -B)));
OPERATION(run_negate, v.a ^ sign_bit(v.type));
OPERATION(run_absolute, (v.a & ~sign_bit(v.type)));
OPERATION(run_copy_sign, (v.a & sign_bit(v.type)) | (v.b & ~sign_bit(v.type)));
OPERATION(run_compare, (outcome(A, B) & v.mode) != 0);
OPERATION(run_is_finite, isfinite(A) != 0);
OPERATION(run_is_infinite, isinf(A) != 0);
OPERATION(run_is_number, !isnan(A));
OPERATION(run_is_nan, isnan(A) != 0);

const struct operation *find_float_operation(const char *name, unsigned bits)
{
    static const struct operation singles[] = {
        {"add", run_add_32, 2, 0},
        {"sub", run_subtract_32, 2, 0},
        {"mul", run_multiply_32, 2, 0},
        {"fma", run_fused_32, 3, 0},
        {"mad", run_fused_32, 3, 0},
        {"div.approx", run_divide, 2, 0},
        {"div.full", run_divide, 2, 0},
        {"sqrt.approx", run_root, 1, 0},
        {"sin.approx", run_sine, 1, 0},
        {"cos.approx", run_cosine, 1, 0},
        {"tanh.approx", run_tanh, 1, 0},
        {"ex2.approx", run_exp2, 1, 0},
        {"lg2.approx", run_log2, 1, 0},
        {"min.NaN", run_minimum_or_nan, 2, 0},
        {"max.NaN", run_maximum_or_nan, 2, 0},
    };
    static const struct operation doubles[] = {
        {"add", run_add_64, 2, 0},   {"sub", run_subtract_64, 2, 0}, {"mul", run_multiply_64, 2, 0},
        {"fma", run_fused_64, 3, 0}, {"mad", run_fused_64, 3, 0},
    };
    static const struct operation both[] = {
        {"div", run_divide, 2, 0},
        {"rcp", run_reciprocal, 1, 0},
        {"rcp.approx", run_reciprocal, 1, 0},
        {"sqrt", run_root, 1, 0},
        {"rsqrt.approx", run_reciprocal_root, 1, 0},
        {"min", run_minimum, 2, 0},
        {"max", run_maximum, 2, 0},
        {"neg", run_negate, 1, 0},
        {"abs", run_absolute, 1, 0},
        {"copysign", run_copy_sign, 2, 0},
        {"testp.finite", run_is_finite, 1, 0},
        {"testp.infinite", run_is_infinite, 1, 0},
        {"testp.number", run_is_number, 1, 0},
        {"testp.notanumber", run_is_nan, 1, 0},
        {"setp.eq", run_compare, 2, EQUAL},
        {"setp.ne", run_compare, 2, LESS | GREATER},
        {"setp.lt", run_compare, 2, LESS},
        {"setp.le", run_compare, 2, LESS | EQUAL},
        {"setp.gt", run_compare, 2, GREATER},
        {"setp.ge", run_compare, 2, GREATER | EQUAL},
        {"setp.equ", run_compare, 2, UNORDERED | EQUAL},
        {"setp.neu", run_compare, 2, UNORDERED | LESS | GREATER},
        {"setp.ltu", run_compare, 2, UNORDERED | LESS},
        {"setp.leu", run_compare, 2, UNORDERED | LESS | EQUAL},
        {"setp.gtu", run_compare, 2, UNORDERED | GREATER},
        {"setp.geu", run_compare, 2, UNORDERED | GREATER | EQUAL},
        {"setp.num", run_compare, 2, LESS | EQUAL | GREATER},
        {"setp.nan", run_compare, 2, UNORDERED},
    };
    const struct operation *found = bits == 32 ? find_operation(singles, COUNT_OF(singles), name)
                                               : find_operation(doubles, COUNT_OF(doubles), name);
    return found ? found : find_operation(both, COUNT_OF(both), name);
}

static inline uint64_t largest(struct type type)
{
    return type.mask ^ type.sign;
}

static inline uint64_t clamped_integer(struct sources v)
{
    uint64_t value = widen(v.source_type, v.a), smallest = 0 - v.type.sign;
    if (v.a & v.source_type.sign)
        return (int64_t)value < (int64_t)smallest ? smallest : value;
    return value > largest(v.type) ? largest(v.type) : value;
}

/* Always clamps. NaN gives 0, or the top bit alone from a double or to 64 bits. */
static inline uint64_t integer_from_float(struct sources v)
{
    double value = rint(value_of(v.source_type, v.a));
    if (isnan(value))
        return v.source_type.bits == 64 || v.type.bits == 64 ? sign_bit(v.type) : 0;
    if (value <= -(double)v.type.sign)
        return 0 - v.type.sign;
    if (value >= (double)largest(v.type))
        return largest(v.type);
    return v.type.sign ? (uint64_t)(int64_t)value : (uint64_t)value;
}

static inline uint64_t float_from_integer(struct sources v)
{
    uint64_t value = widen(v.source_type, v.a);
    if (v.type.bits == 32)
        return f32_bits(v.source_type.sign ? (float)(int64_t)value : (float)value);
    return f64_bits(v.source_type.sign ? (double)(int64_t)value : (double)value);
}

OPERATION(run_resize_integer, widen(v.type, widen(v.source_type, v.a)));
OPERATION(run_clamp_integer, clamped_integer(v));
OPERATION(run_integer_from_float, integer_from_float(v));
OPERATION(run_float_from_integer, float_from_integer(v));
OPERATION(run_resize_float, bits_of(v.type, value_of(v.source_type, v.a)));
OPERATION(run_round_float, bits_of(v.type, rint(value_of(v.source_type, v.a))));

handler *find_conversion(struct type to, struct type from, bool to_integral, bool saturate)
{
    if (to.is_float && from.is_float)
        return to_integral ? run_round_float : run_resize_float;
    if (to.is_float)
        return run_float_from_integer;
    if (from.is_float)
        return run_integer_from_float;
    return saturate ? run_clamp_integer : run_resize_integer;
}

static uint64_t flushed(struct type type, uint64_t bits)
{
    const uint32_t exponent = 0x7F800000;
    return type.is_float && type.bits == 32 && !(bits & exponent) ? bits & sign_bit(type) : bits;
}

static uint64_t saturated(struct type type, uint64_t bits)
{
    double value = value_of(type, bits);
    return bits_of(type, value > 0.0 ? lesser(value, 1.0) : 0.0);
}

void run_adjusted(const struct instruction *in, struct warp *warp, uint32_t lanes)
{
    struct instruction plain = *in;
    for (int i = 1; in->flush_denormals && i <= 3; i++) {
        plain.operands[i] = SLOT_SCRATCH + i;
        FOR_EACH_LANE (lane, lanes)
            warp->slots[SLOT_SCRATCH + i][lane] =
                flushed(in->source_type, warp->slots[in->operands[i]][lane]);
    }
    fesetround(in->rounding);
    in->inner(&plain, warp, lanes);
    fesetround(FE_TONEAREST);

    if (!in->type.is_float || in->inner == run_compare)
        return;
    uint64_t *result = warp->slots[in->operands[0]];
    FOR_EACH_LANE (lane, lanes) {
        if (in->flush_denormals)
            result[lane] = flushed(in->type, result[lane]);
        if (in->saturate)
            result[lane] = saturated(in->type, result[lane]);
    }
}
