/* Seeded random inputs for a kernel's arguments. */
#include "tuner/inputs.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    SCALAR_DRAWS = 32, /* before concluding that the range holds only degenerate values */
    SPECIAL_ONE_IN = 11,
    DENORMAL_ONE_IN = 7
};

/* A float scalar this close to 0 or 1 could hide a missing term within the tolerance. */
static const double DEGENERATE_DISTANCE = 0.1;

/* SplitMix64. */
uint64_t random_next(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

double random_fraction(uint64_t *state)
{
    return (double)(int64_t)(random_next(state) >> 11) * 0x1p-53;
}

void random_bytes(uint64_t *state, void *data, size_t bytes)
{
    unsigned char *next = data;
    for (; bytes >= sizeof(uint64_t); bytes -= sizeof(uint64_t), next += sizeof(uint64_t)) {
        uint64_t bits = random_next(state);
        memcpy(next, &bits, sizeof bits);
    }
    for (; bytes > 0; bytes--)
        *next++ = (unsigned char)random_next(state);
}

#define FOR_EACH_INTEGER(DO)                     \
    DO(XOVER_U8, uint8_t, 0, UINT8_MAX)          \
    DO(XOVER_I8, int8_t, INT8_MIN, INT8_MAX)     \
    DO(XOVER_U16, uint16_t, 0, UINT16_MAX)       \
    DO(XOVER_I16, int16_t, INT16_MIN, INT16_MAX) \
    DO(XOVER_U32, uint32_t, 0, UINT32_MAX)       \
    DO(XOVER_I32, int32_t, INT32_MIN, INT32_MAX) \
    DO(XOVER_U64, uint64_t, 0, UINT64_MAX)       \
    DO(XOVER_I64, int64_t, INT64_MIN, INT64_MAX)

long double element_read(xover_type type, const void *element)
{
    switch (type) {
#define READ(name, c_type, least, most) \
    case name:                          \
        return *(const c_type *)element;
        FOR_EACH_INTEGER(READ)
#undef READ
    case XOVER_F32:
        return *(const float *)element;
    case XOVER_F64:
        return *(const double *)element;
    }
    return 0;
}

void element_write(xover_type type, void *element, long double value)
{
    switch (type) {
#define WRITE(name, c_type, least, most)                         \
    case name:                                                   \
        *(c_type *)element = (c_type)(value < (least)  ? (least) \
                                      : value > (most) ? (most)  \
                                                       : value); \
        break;
        FOR_EACH_INTEGER(WRITE)
#undef WRITE
    case XOVER_F32:
        *(float *)element = (float)value;
        break;
    case XOVER_F64:
        *(double *)element = (double)value;
        break;
    }
}

void inputs_fill(const xover_argument *argument, void *data, size_t count, uint64_t *state)
{
    bool has_range = argument->low != 0 || argument->high != 0;
    double low = argument->low;
    double width = has_range ? argument->high - low : 1;
    size_t bytes = type_bytes(argument->type);
    if (argument->type == XOVER_F32) {
        for (size_t i = 0; i < count; i++)
            ((float *)data)[i] = (float)(low + width * random_fraction(state));
    } else if (argument->type == XOVER_F64) {
        for (size_t i = 0; i < count; i++)
            ((double *)data)[i] = low + width * random_fraction(state);
    } else if (has_range) {
        for (size_t i = 0; i < count; i++)
            element_write(argument->type, (char *)data + i * bytes,
                          low + floor((width + 1) * random_fraction(state)));
    } else {
        random_bytes(state, data, count * bytes);
    }
}

void inputs_add_special(const xover_argument *argument, void *data, size_t count, uint64_t *state)
{
    static const double special[] = {NAN, INFINITY, -INFINITY, 0.0,  -0.0,
                                     1.0, -5.0,     300.0,     1e30, -1e30};
    if (!type_is_float(argument->type))
        return;
    for (size_t i = 0; i < count; i++)
        if (random_next(state) % SPECIAL_ONE_IN == 0)
            element_write(argument->type, (char *)data + i * type_bytes(argument->type),
                          special[random_next(state) % XOVER_COUNT(special)]);
}

void inputs_add_denormals(const xover_argument *argument, void *data, size_t count, uint64_t *state)
{
    if (!type_is_float(argument->type) || argument->low > 0 || argument->high < 0)
        return;
    double limit = argument->type == XOVER_F32 ? FLT_MIN : DBL_MIN;
    if (argument->low < 0 && argument->high == 0)
        limit = -limit;
    for (size_t i = 1; i < count; i += DENORMAL_ONE_IN)
        element_write(argument->type, (char *)data + i * type_bytes(argument->type),
                      limit * (1 + random_fraction(state)) / 4);
}

xover_value inputs_scalar(const xover_argument *argument, uint64_t *state)
{
    union {
        uint64_t integer;
        float f32;
        double f64;
    } element = {0};
    for (int draw = 0; draw < SCALAR_DRAWS; draw++) {
        inputs_fill(argument, &element, 1, state);
        long double magnitude = fabsl(element_read(argument->type, &element));
        if (magnitude > DEGENERATE_DISTANCE && fabsl(magnitude - 1) > DEGENERATE_DISTANCE)
            break;
    }
    xover_value value = xover_array(NULL);
    memcpy(&value.u64, &element, sizeof element);
    return value;
}

size_t argument_owner(const struct description *description, const uint64_t *shape, size_t argument)
{
    int input = description->arguments[argument].in_place_of;
    bool in_place = description->in_place_index != NONE && shape[description->in_place_index] != 0;
    return in_place && input != NONE ? (size_t)input : argument;
}

void shape_copy_modes(const struct description *description, const uint64_t *from, uint64_t *to)
{
    for (size_t i = 0; i < description->dimension_count; i++)
        if (description->kernel->dimensions[i].is_mode)
            to[i] = from[i];
}
