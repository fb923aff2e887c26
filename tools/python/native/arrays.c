/* Takes arrays through the buffer protocol, and checks any array's type and layout. */
#include "tools/python/native/arrays.h"

_Static_assert(sizeof(Py_ssize_t) == sizeof(int64_t), "shapes are read as 64-bit integers");

const struct element ELEMENTS[] = {
    [XOVER_U8] = {"uint8", NUMBER_UNSIGNED, 1},   [XOVER_I8] = {"int8", NUMBER_SIGNED, 1},
    [XOVER_U16] = {"uint16", NUMBER_UNSIGNED, 2}, [XOVER_I16] = {"int16", NUMBER_SIGNED, 2},
    [XOVER_U32] = {"uint32", NUMBER_UNSIGNED, 4}, [XOVER_I32] = {"int32", NUMBER_SIGNED, 4},
    [XOVER_U64] = {"uint64", NUMBER_UNSIGNED, 8}, [XOVER_I64] = {"int64", NUMBER_SIGNED, 8},
    [XOVER_F32] = {"float32", NUMBER_FLOAT, 4},   [XOVER_F64] = {"float64", NUMBER_FLOAT, 8}};

bool array_check_element(const struct role *role, enum number_kind kind, int64_t bytes)
{
    static const char *const KINDS[] = {"int", "uint", "float"};
    const struct element *wanted = &ELEMENTS[role->type];
    return (kind == wanted->kind && bytes == wanted->bytes) ||
           refuse_type("%s: %s must hold %s, not %s%d", role->function, role->name, wanted->name,
                       KINDS[kind], (int)bytes * 8);
}

bool array_refuse_read_only(const struct role *role)
{
    return refuse("%s: %s is written to, but is read-only", role->function, role->name);
}

bool array_set_shape(struct array *array, const struct role *role, int axis_count,
                     const int64_t *shape, const int64_t *strides, int64_t stride_bytes)
{
    if (axis_count < 0 || axis_count > MAX_AXES)
        return refuse("%s: %s has %d axes, and the most is %d", role->function, role->name,
                      axis_count, MAX_AXES);
    array->axis_count = axis_count;
    int64_t packed = ELEMENTS[role->type].bytes;
    for (int i = axis_count - 1; i >= 0; i--) {
        array->shape[i] = shape[i];
        array->strides[i] = strides ? strides[i] * stride_bytes : packed;
        if (shape[i] < 0 || __builtin_mul_overflow(packed, shape[i], &packed))
            return refuse("%s: the shape of %s is negative or overflows", role->function,
                          role->name);
    }
    return true;
}

/* The format is that of the module `struct`. */
static bool check_format(const Py_buffer *view, const struct role *role)
{
    const char *format = view->format ? view->format : "B";
    const char own_order = PY_LITTLE_ENDIAN ? '<' : '>';
    const char *code = format + (*format == '@' || *format == '=' || *format == own_order);
    if (code[0] && !code[1]) {
        if (strchr("ilbhqn", *code))
            return array_check_element(role, NUMBER_SIGNED, view->itemsize);
        if (strchr("fdeg", *code))
            return array_check_element(role, NUMBER_FLOAT, view->itemsize);
        if (strchr("BILHQN", *code))
            return array_check_element(role, NUMBER_UNSIGNED, view->itemsize);
    }
    return refuse_type("%s: %s must hold %s, not elements of the format '%s'", role->function,
                       role->name, ELEMENTS[role->type].name, format);
}

static void release_view(struct array *array)
{
    PyBuffer_Release(&array->view);
}

static bool read_view(const struct role *role, struct array *array)
{
    const Py_buffer *view = &array->view;
    array->data = view->buf;
    array->release = release_view;
    return check_format(view, role) &&
           (!role->is_written || !view->readonly || array_refuse_read_only(role)) &&
           array_set_shape(array, role, view->ndim, view->shape, view->strides, 1);
}

static bool take_from_source(PyObject *object, const struct role *role, struct array *out)
{
    if (!PyObject_CheckBuffer(object))
        return PyObject_TypeCheck(object, buffer_type) ? array_from_buffer_object(object, role, out)
                                                       : array_from_dlpack(object, role, out);
    /* CuPy and JAX have the buffer protocol, but refuse it for memory on a GPU. */
    if (PyObject_GetBuffer(object, &out->view, PyBUF_RECORDS_RO) < 0) {
        PyErr_Clear();
        return array_from_dlpack(object, role, out);
    }
    if (!role->is_new || !out->view.readonly)
        return read_view(role, out);
    PyBuffer_Release(&out->view);
    return array_from_dlpack(object, role, out);
}

bool array_take(PyObject *object, const struct role *role, struct array *out)
{
    out->data = NULL;
    out->is_on_device = false;
    out->buffer = NULL;
    out->release = NULL;
    if (take_from_source(object, role, out))
        return true;
    array_release(out);
    return false;
}

void array_release(struct array *array)
{
    if (array->release)
        array->release(array);
    array->release = NULL;
}

/* Whether the axes from `first` up to `end` step through memory as a single axis would. If *stride
 * is 0, it receives that axis's stride. An axis of one element may have any stride. */
static bool join_axes(const struct array *array, int first, int end, int64_t *stride)
{
    int64_t inner_count = 1, expected;
    for (int i = end - 1; i >= first; inner_count *= array->shape[i--]) {
        if (array->shape[i] == 1)
            continue;
        if (!*stride)
            *stride = array->strides[i];
        if (*stride <= 0 || __builtin_mul_overflow(*stride, inner_count, &expected) ||
            array->strides[i] != expected)
            return false;
    }
    return true;
}

bool array_rows(const struct array *array, const struct role *role, int row_axes, struct rows *out)
{
    int64_t element_bytes = ELEMENTS[role->type].bytes, stride = 0;
    *out = (struct rows){.row_bytes = (size_t)element_bytes, .count = 1};
    for (int i = 0; i < array->axis_count; i++)
        *(i < row_axes ? &out->count : &out->row_bytes) *= (size_t)array->shape[i];
    out->stride = out->row_bytes;
    if (!out->row_bytes || !out->count)
        return true;
    if (!join_axes(array, row_axes, array->axis_count, &element_bytes))
        return refuse("%s: %s must be contiguous %s; pass a copy that is", role->function,
                      role->name, row_axes ? "within each row" : "in C order");
    if (!join_axes(array, 0, row_axes, &stride) || (stride && (size_t)stride < out->row_bytes))
        return refuse("%s: the rows of %s must lie apart, evenly and in rising order; pass a "
                      "contiguous copy",
                      role->function, role->name);
    if (((uintptr_t)array->data | (size_t)stride) & (size_t)(element_bytes - 1))
        return refuse("%s: %s is not aligned to its %d-byte elements; pass a copy", role->function,
                      role->name, (int)element_bytes);
    if (stride)
        out->stride = (size_t)stride;
    return true;
}
