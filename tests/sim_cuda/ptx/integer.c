/* Integer, bit and predicate operations, for any width. */
#include "program.h"

__extension__ typedef unsigned __int128 uint128;

enum {
    CARRY_IN = 1,
    CARRY_OUT = 2,
    CARRY_SUBTRACT = 4,
    SHIFT_CLAMP = 1,
    FIND_SHIFT_AMOUNT = 1,
};

static inline uint64_t low_bits(uint64_t count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline uint64_t at_most(uint64_t value, uint64_t limit)
{
    return value < limit ? value : limit;
}

static inline uint64_t wide_product(struct sources v)
{
    return widen(v.type, v.a) * widen(v.type, v.b);
}

static inline uint64_t high_product(struct sources v)
{
    if (v.type.bits < 64)
        return wide_product(v) >> v.type.bits;
    uint64_t high = (uint64_t)((uint128)v.a * v.b >> 64);
    return high - (v.a & v.type.sign ? v.b : 0) - (v.b & v.type.sign ? v.a : 0);
}

static inline uint64_t product_24(struct sources v)
{
    struct type narrow = {.mask = low_bits(24), .sign = v.type.sign ? 1U << 23 : 0};
    return widen(narrow, v.a) * widen(narrow, v.b);
}

/* A GPU does not trap on a zero divisor or on overflow, so the host must not either. */
static inline uint64_t quotient(struct sources v)
{
    uint64_t a = widen(v.type, v.a), b = widen(v.type, v.b);
    if (b == 0)
        return UINT64_MAX;
    if (!v.type.sign)
        return a / b;
    return b == UINT64_MAX ? 0 - a : (uint64_t)((int64_t)a / (int64_t)b);
}

static inline uint64_t shifted_right(struct sources v)
{
    uint64_t value = widen(v.type, v.a), count = (uint32_t)v.b;
    if (v.type.sign)
        return (uint64_t)((int64_t)value >> at_most(count, 63));
    return count < 64 ? value >> count : 0;
}

static inline uint64_t joined(struct sources v)
{
    return v.b << 32 | (uint32_t)v.a;
}

static inline uint64_t funnel_count(struct sources v)
{
    return v.mode == SHIFT_CLAMP ? at_most((uint32_t)v.c, 32) : v.c & 31;
}

static inline uint64_t significant_bits(uint64_t value)
{
    return value ? 64 - (uint64_t)__builtin_clzll(value) : 0;
}

static uint64_t top_bit(struct sources v)
{
    uint64_t count = significant_bits((v.a & v.type.sign ? ~v.a : v.a) & v.type.mask);
    if (count == 0)
        return UINT32_MAX;
    return v.mode == FIND_SHIFT_AMOUNT ? v.type.bits - count : count - 1;
}

static uint64_t reversed(struct sources v)
{
    uint64_t result = 0;
    for (unsigned bit = 0; bit < v.type.bits; bit++)
        result = result << 1 | (v.a >> bit & 1);
    return result;
}

static uint64_t extracted(struct sources v)
{
    uint64_t position = v.b & 0xFF, length = v.c & 0xFF;
    if (length == 0)
        return 0;
    uint64_t shifted = shifted_right((struct sources){.a = v.a, .b = position, .type = v.type});
    uint64_t sign = v.type.sign ? UINT64_C(1) << (at_most(length, 64) - 1) : 0;
    return widen((struct type){.mask = low_bits(length), .sign = sign}, shifted);
}

static uint64_t inserted(struct sources v)
{
    uint64_t position = v.c & 0xFF;
    if (position >= v.type.bits)
        return v.b;
    uint64_t field = low_bits(v.d & 0xFF) << position;
    return (v.b & ~field) | (v.a << position & field);
}

static uint64_t permuted(struct sources v)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++) {
        uint64_t selector = v.c >> 4 * i;
        uint64_t byte = joined(v) >> 8 * (selector & 7) & 0xFF;
        if (selector & 8)
            byte = byte & 0x80 ? 0xFF : 0;
        result |= byte << 8 * i;
    }
    return result;
}

static uint64_t looked_up(struct sources v)
{
    uint64_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (v.d >> row & 1)
            result |= (row & 4 ? v.a : ~v.a) & (row & 2 ? v.b : ~v.b) & (row & 1 ? v.c : ~v.c);
    return result;
}

static uint64_t byte_dot_product(struct sources v)
{
    struct type first = {.mask = 0xFF, .sign = v.type.sign ? 0x80 : 0};
    struct type second = {.mask = 0xFF, .sign = v.source_type.sign ? 0x80 : 0};
    uint64_t sum = v.c;
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum += widen(first, v.a >> shift) * widen(second, v.b >> shift);
    return sum;
}

static int64_t field_of(uint64_t word, unsigned shift, unsigned bits, struct type type)
{
    int64_t field = (int64_t)(word >> shift & ((1U << bits) - 1));
    return type.sign && field >> (bits - 1) ? field - (1 << bits) : field;
}

/* Of a's two halves and two of b's bytes; the mode is the first of those. */
static uint64_t half_dot_product(struct sources v)
{
    uint64_t sum = v.c;
    for (unsigned i = 0; i < 2; i++)
        sum += (uint64_t)(field_of(v.a, 16 * i, 16, v.type) *
                          field_of(v.b, 8 * (v.mode + i), 8, v.source_type));
    return sum;
}

static inline bool is_equal(struct sources v)
{
    return ((v.a ^ v.b) & v.type.mask) == 0;
}

OPERATION(run_move, v.a);
OPERATION(run_add, v.a + v.b);
OPERATION(run_subtract, v.a - v.b);
OPERATION(run_negate, 0 - v.a);
OPERATION(run_absolute, (v.a & v.type.sign) ? 0 - v.a : v.a);
OPERATION(run_multiply, (v.a * v.b));
OPERATION(run_multiply_high, high_product(v));
OPERATION(run_multiply_wide, wide_product(v));
OPERATION(run_multiply_24, product_24(v));
OPERATION(run_multiply_add, (v.a * v.b) + v.c);
OPERATION(run_multiply_add_high, high_product(v) + v.c);
OPERATION(run_multiply_add_wide, wide_product(v) + v.c);
OPERATION(run_multiply_add_24, product_24(v) + v.c);
OPERATION(run_dot_product, byte_dot_product(v));
OPERATION(run_half_dot_product, half_dot_product(v));
OPERATION(run_divide, quotient(v));
OPERATION(run_remainder, v.a - quotient(v) * v.b);
OPERATION(run_minimum, is_less(v.type, v.a, v.b) ? v.a : v.b);
OPERATION(run_maximum, is_less(v.type, v.a, v.b) ? v.b : v.a);
OPERATION(run_add_distance, v.c + (is_less(v.type, v.a, v.b) ? v.b - v.a : v.a - v.b));
OPERATION(run_and, (v.a & v.b));
OPERATION(run_or, v.a | v.b);
OPERATION(run_xor, v.a ^ v.b);
OPERATION(run_not, ~v.a);
OPERATION(run_is_zero, (v.a & v.type.mask) == 0);
OPERATION(run_shift_left, (uint32_t)v.b < 64 ? v.a << (uint32_t)v.b : 0);
OPERATION(run_shift_right, shifted_right(v));
OPERATION(run_funnel_left, joined(v) << funnel_count(v) >> 32);
OPERATION(run_funnel_right, joined(v) >> funnel_count(v));
OPERATION(run_count_ones, __builtin_popcountll(v.a &v.type.mask));
OPERATION(run_leading_zeros, v.type.bits - significant_bits(v.a & v.type.mask));
OPERATION(run_find_top_bit, top_bit(v));
OPERATION(run_reverse, reversed(v));
OPERATION(run_extract, extracted(v));
OPERATION(run_insert, inserted(v));
OPERATION(run_permute, permuted(v));
OPERATION(run_look_up, looked_up(v));
OPERATION(run_select, (v.c & 1) ? v.a : v.b);
OPERATION(run_equal, is_equal(v));
OPERATION(run_unequal, !is_equal(v));
OPERATION(run_less, is_less(v.type, v.a, v.b));
OPERATION(run_less_or_equal, !is_less(v.type, v.b, v.a));
OPERATION(run_greater, is_less(v.type, v.b, v.a));
OPERATION(run_greater_or_equal, !is_less(v.type, v.a, v.b));

/* In the atomics, a is what memory holds. */
OPERATION(run_exchange, v.b);
OPERATION(run_compare_exchange, is_equal(v) ? v.c : v.a);
OPERATION(run_increment, is_less(v.type, v.a, v.b) ? v.a + 1 : 0);
OPERATION(run_decrement, !(v.a & v.type.mask) || is_less(v.type, v.b, v.a) ? v.b : v.a - 1);

static void run_with_carry(const struct instruction *in, struct warp *warp, uint32_t lanes)
{
    FOR_EACH_LANE (lane, lanes) {
        uint128 a = warp->slots[in->operands[1]][lane] & in->type.mask;
        uint128 b = warp->slots[in->operands[2]][lane] & in->type.mask;
        if (in->mode & CARRY_IN)
            b += warp->slots[SLOT_CARRY][lane] & 1;
        uint128 result = in->mode & CARRY_SUBTRACT ? a - b : a + b;
        warp->slots[in->operands[0]][lane] = (uint64_t)result;
        if (in->mode & CARRY_OUT)
            warp->slots[SLOT_CARRY][lane] = (uint64_t)(result >> in->type.bits);
    }
}

void run_pack(const struct instruction *in, struct warp *warp, uint32_t lanes)
{
    unsigned bits = in->type.bits / in->elements;
    FOR_EACH_LANE (lane, lanes) {
        uint64_t whole = 0;
        for (unsigned i = 0; i < in->elements; i++)
            whole |= (warp->slots[in->operands[1 + i]][lane] & low_bits(bits)) << i * bits;
        warp->slots[in->operands[0]][lane] = whole;
    }
}

/* The parts come first among the operands, then the whole. */
void run_unpack(const struct instruction *in, struct warp *warp, uint32_t lanes)
{
    unsigned bits = in->type.bits / in->elements;
    FOR_EACH_LANE (lane, lanes) {
        uint64_t whole = warp->slots[in->operands[in->elements]][lane];
        for (unsigned i = 0; i < in->elements; i++)
            warp->slots[in->operands[i]][lane] = whole >> i * bits;
    }
}

const struct operation *find_integer_operation(const char *name)
{
    static const struct operation table[] = {
        {"mov", run_move, 1, 0},
        {"add", run_add, 2, 0},
        {"sub", run_subtract, 2, 0},
        {"neg", run_negate, 1, 0},
        {"abs", run_absolute, 1, 0},
        {"mul.lo", run_multiply, 2, 0},
        {"mul.hi", run_multiply_high, 2, 0},
        {"mul.wide", run_multiply_wide, 2, 0},
        {"mul24.lo", run_multiply_24, 2, 0},
        {"mad.lo", run_multiply_add, 3, 0},
        {"mad.hi", run_multiply_add_high, 3, 0},
        {"mad.wide", run_multiply_add_wide, 3, 0},
        {"mad24.lo", run_multiply_add_24, 3, 0},
        {"dp4a", run_dot_product, 3, 0},
        {"dp2a.lo", run_half_dot_product, 3, 0},
        {"dp2a.hi", run_half_dot_product, 3, 2},
        {"div", run_divide, 2, 0},
        {"rem", run_remainder, 2, 0},
        {"min", run_minimum, 2, 0},
        {"max", run_maximum, 2, 0},
        {"sad", run_add_distance, 3, 0},
        {"add.cc", run_with_carry, 2, CARRY_OUT},
        {"addc", run_with_carry, 2, CARRY_IN},
        {"addc.cc", run_with_carry, 2, CARRY_IN | CARRY_OUT},
        {"sub.cc", run_with_carry, 2, CARRY_SUBTRACT | CARRY_OUT},
        {"subc", run_with_carry, 2, CARRY_SUBTRACT | CARRY_IN},
        {"subc.cc", run_with_carry, 2, CARRY_SUBTRACT | CARRY_IN | CARRY_OUT},
        {"and", run_and, 2, 0},
        {"or", run_or, 2, 0},
        {"xor", run_xor, 2, 0},
        {"not", run_not, 1, 0},
        {"cnot", run_is_zero, 1, 0},
        {"shl", run_shift_left, 2, 0},
        {"shr", run_shift_right, 2, 0},
        {"shf.l.wrap", run_funnel_left, 3, 0},
        {"shf.l.clamp", run_funnel_left, 3, SHIFT_CLAMP},
        {"shf.r.wrap", run_funnel_right, 3, 0},
        {"shf.r.clamp", run_funnel_right, 3, SHIFT_CLAMP},
        {"popc", run_count_ones, 1, 0},
        {"clz", run_leading_zeros, 1, 0},
        {"bfind", run_find_top_bit, 1, 0},
        {"bfind.shiftamt", run_find_top_bit, 1, FIND_SHIFT_AMOUNT},
        {"brev", run_reverse, 1, 0},
        {"bfe", run_extract, 3, 0},
        {"bfi", run_insert, 4, 0},
        {"prmt", run_permute, 3, 0},
        {"lop3", run_look_up, 4, 0},
        {"selp", run_select, 3, 0},
        {"activemask", run_active_mask, 0, 0},
        {"setp.eq", run_equal, 2, 0},
        {"setp.ne", run_unequal, 2, 0},
        {"setp.lt", run_less, 2, 0},
        {"setp.lo", run_less, 2, 0},
        {"setp.le", run_less_or_equal, 2, 0},
        {"setp.ls", run_less_or_equal, 2, 0},
        {"setp.gt", run_greater, 2, 0},
        {"setp.hi", run_greater, 2, 0},
        {"setp.ge", run_greater_or_equal, 2, 0},
        {"setp.hs", run_greater_or_equal, 2, 0},
    };
    return find_operation(table, COUNT_OF(table), name);
}

const struct operation *find_atomic_operation(const char *name, struct type type)
{
    static const struct operation table[] = {
        {"add", run_add, 2, 0},       {"min", run_minimum, 2, 0},
        {"max", run_maximum, 2, 0},   {"and", run_and, 2, 0},
        {"or", run_or, 2, 0},         {"xor", run_xor, 2, 0},
        {"exch", run_exchange, 2, 0}, {"inc", run_increment, 2, 0},
        {"dec", run_decrement, 2, 0}, {"cas", run_compare_exchange, 3, 0},
    };
    if (type.is_float)
        return strcmp(name, "add") == 0 ? find_float_operation(name, type.bits) : NULL;
    return find_operation(table, COUNT_OF(table), name);
}
