/* One array of a call, whatever it came as: the buffer protocol, DLPack, or an xover.Buffer. */
#ifndef XOVER_PYTHON_ARRAYS_H
#define XOVER_PYTHON_ARRAYS_H

#include "tools/python/native/native.h"

enum {
    MAX_AXES = 8
};

/* These have DLPack's values. */
enum number_kind {
    NUMBER_SIGNED = 0,
    NUMBER_UNSIGNED = 1,
    NUMBER_FLOAT = 2
};

struct element {
    const char *name; /* as in NumPy */
    enum number_kind kind;
    int64_t bytes;
};

extern const struct element ELEMENTS[XOVER_F64 + 1]; /* by xover_type */

/* What an array is wanted for. */
struct role {
    const char *function, *name;
    xover_type type;
    bool is_written;
    bool is_new; /* made for this call, so that nobody can see it change */
};

struct array {
    char *data;
    int axis_count;
    int64_t shape[MAX_AXES], strides[MAX_AXES]; /* the strides are in bytes */
    bool is_on_device;
    struct CUstream_st *stream;
    xover_buffer *buffer; /* if not NULL, it stands for `data` */

    /* What keeps the memory in place. */
    void (*release)(struct array *array);
    union {
        Py_buffer view;
        void *owner;
    };
};

/* The array as xover takes it. */
struct rows {
    size_t row_bytes, count, stride;
};

/* After success, array_release must follow; it leaves a pending exception as it is. */
bool array_take(PyObject *object, const struct role *role, struct array *out);
void array_release(struct array *array);

/* The first `row_axes` axes count the rows, and the others must be packed. */
bool array_rows(const struct array *array, const struct role *role, int row_axes, struct rows *out);

/* For the sources of arrays. With NULL `strides` the array is packed; otherwise they count units of
 * `stride_bytes`. */
bool array_set_shape(struct array *array, const struct role *role, int axis_count,
                     const int64_t *shape, const int64_t *strides, int64_t stride_bytes);
bool array_check_element(const struct role *role, enum number_kind kind, int64_t bytes);
bool array_refuse_read_only(const struct role *role);
bool array_from_dlpack(PyObject *object, const struct role *role, struct array *out);
bool array_from_buffer_object(PyObject *object, const struct role *role, struct array *out);

#endif
