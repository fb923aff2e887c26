/* Takes arrays through DLPack. Its structs are declared here, since distributions still carry a
 * header from before version 1. */
#include "tools/python/native/arrays.h"

enum {
    DEVICE_CPU = 1,
    DEVICE_CUDA = 2,
    DEVICE_CUDA_PINNED = 3,
    DEVICE_CUDA_MANAGED = 13,
    FLAG_READ_ONLY = 1,
    FLAG_COPIED = 2
};

struct tensor {
    char *data;
    int32_t device_kind, device_index;
    int32_t axis_count;
    uint8_t number_kind, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* the strides count elements, and NULL means packed */
    uint64_t offset_bytes;
};

struct plain_loan {
    struct tensor tensor;
    void *lender;
    void (*give_back)(struct plain_loan *loan);
};

struct versioned_loan {
    uint32_t major, minor;
    void *lender;
    void (*give_back)(struct versioned_loan *loan);
    uint64_t flags;
    struct tensor tensor;
};

/* The lender may run Python, which must not find an exception pending. */
#define GIVE_BACK(loan)                          \
    do {                                         \
        PyObject *class, *error, *traceback;     \
        PyErr_Fetch(&class, &error, &traceback); \
        if ((loan)->give_back)                   \
            (loan)->give_back(loan);             \
        PyErr_Restore(class, error, traceback);  \
    } while (0)

static void release_plain(struct array *array)
{
    GIVE_BACK((struct plain_loan *)array->owner);
}

static void release_versioned(struct array *array)
{
    GIVE_BACK((struct versioned_loan *)array->owner);
}

static bool read_tensor(const struct tensor *tensor, const struct role *role, struct array *out)
{
    const int32_t device = tensor->device_kind;
    out->data = tensor->data ? tensor->data + tensor->offset_bytes : NULL;
    out->is_on_device = device == DEVICE_CUDA || device == DEVICE_CUDA_MANAGED;
    if (!out->is_on_device && device != DEVICE_CPU && device != DEVICE_CUDA_PINNED)
        return refuse_type("%s: %s must be in host or CUDA memory, not on DLPack's device type %d",
                           role->function, role->name, (int)device);
    if (tensor->number_kind > NUMBER_FLOAT || tensor->lanes != 1 || tensor->bits % 8)
        return refuse_type("%s: %s must hold %s, not DLPack's type %d of %d x %d bits",
                           role->function, role->name, ELEMENTS[role->type].name,
                           tensor->number_kind, tensor->lanes, tensor->bits);
    return array_check_element(role, tensor->number_kind, tensor->bits / 8) &&
           array_set_shape(out, role, tensor->axis_count, tensor->shape, tensor->strides,
                           tensor->bits / 8);
}

static bool read_versioned(const struct versioned_loan *loan, const struct role *role,
                           struct array *out)
{
    if (loan->major != 1)
        return refuse_type("%s: %s came as DLPack %u, and xover reads 1", role->function,
                           role->name, loan->major);
    if (loan->flags & FLAG_COPIED)
        return refuse("%s: %s cannot be used in place: its library lent a copy", role->function,
                      role->name);
    if (role->is_written && !role->is_new && (loan->flags & FLAG_READ_ONLY))
        return array_refuse_read_only(role);
    return read_tensor(&loan->tensor, role, out);
}

/* Renaming the capsule tells the lender that the loan is now ours to give back. */
static bool read_capsule(PyObject *capsule, const struct role *role, struct array *out)
{
    bool is_versioned = PyCapsule_IsValid(capsule, "dltensor_versioned");
    if (!is_versioned && !PyCapsule_IsValid(capsule, "dltensor"))
        return refuse_type("%s: the __dlpack__ of %s gave no unused DLPack capsule", role->function,
                           role->name);
    out->owner = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
    PyCapsule_SetName(capsule, is_versioned ? "used_dltensor_versioned" : "used_dltensor");
    out->release = is_versioned ? release_versioned : release_plain;
    return is_versioned ? read_versioned(out->owner, role, out)
                        : read_tensor(&((struct plain_loan *)out->owner)->tensor, role, out);
}

bool array_from_dlpack(PyObject *object, const struct role *role, struct array *out)
{
    static PyObject *export;
    if (!export)
        export = import_function("xover._arrays", "export");
    PyObject *pair = export ? PyObject_CallFunction(export, "Ossi", object, role->function,
                                                    role->name, role->is_written && !role->is_new)
                            : NULL;
    PyObject *capsule;
    unsigned long long stream = 0;
    bool is_read =
        pair && PyArg_ParseTuple(pair, "OK", &capsule, &stream) && read_capsule(capsule, role, out);
    out->stream = (struct CUstream_st *)(uintptr_t)stream;
    Py_XDECREF(pair);
    return is_read;
}
