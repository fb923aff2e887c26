/* Reads Python's numbers as a kernel's scalars and dimensions, refusing those that do not fit. */
#include "tools/python/native/kernel.h"

#include <math.h>

/* Replaces a pending TypeError with one that names the argument. */
static bool refuse_kind(PyObject *object, const char *function, const char *name, const char *kind)
{
    if (!PyErr_ExceptionMatches(PyExc_TypeError))
        return false;
    PyErr_Clear();
    return refuse_type("%s: %s must be %s, not %R", function, name, kind, Py_TYPE(object));
}

bool read_integer(PyObject *object, const char *function, const char *name, int64_t low,
                  uint64_t high, uint64_t *out)
{
    PyObject *integer = PyNumber_Index(object);
    if (!integer)
        return refuse_kind(object, function, name, "an integer");
    int overflow;
    long long value = PyLong_AsLongLongAndOverflow(integer, &overflow);
    bool fits = !overflow && value >= low && (value < 0 || (uint64_t)value <= high);
    *out = (uint64_t)value;
    if (overflow > 0) {
        *out = PyLong_AsUnsignedLongLong(integer);
        fits = !PyErr_Occurred() && *out <= high;
        PyErr_Clear();
    }
    Py_DECREF(integer);
    return fits || refuse("%s: %s must be from %lld to %llu, not %R", function, name,
                          (long long)low, (unsigned long long)high, object);
}

static bool read_float(PyObject *object, const char *function, const xover_argument *argument,
                       xover_value *out)
{
    double value = PyFloat_AsDouble(object);
    bool fits = argument->type == XOVER_F64 || !isinf((float)value) || isinf(value);
    if (value == -1 && PyErr_Occurred()) {
        if (!PyErr_ExceptionMatches(PyExc_OverflowError))
            return refuse_kind(object, function, argument->name, "a real number");
        PyErr_Clear();
        fits = false;
    }
    *out = argument->type == XOVER_F64 ? xover_f64(value) : xover_f32((float)value);
    return fits || refuse("%s: %s is too large for a %s", function, argument->name,
                          ELEMENTS[argument->type].name);
}

bool read_scalar(PyObject *object, const char *function, const xover_argument *argument,
                 xover_value *out)
{
    const struct element *element = &ELEMENTS[argument->type];
    if (element->kind == NUMBER_FLOAT)
        return read_float(object, function, argument, out);
    bool is_signed = element->kind == NUMBER_SIGNED;
    uint64_t bits = 0, high = UINT64_MAX >> (64 - 8 * element->bytes + is_signed);
    if (!read_integer(object, function, argument->name, is_signed ? -(int64_t)high - 1 : 0, high,
                      &bits))
        return false;
    *out = element->bytes == sizeof(uint32_t) ? xover_u32((uint32_t)bits) : xover_u64(bits);
    return true;
}
