/* The base of xover.Buffer: an xover_buffer with a shape and a type. */
#include "tools/python/native/arrays.h"

struct buffer_object {
    PyObject base;
    xover_buffer *buffer;
    xover_type type;
    int axis_count;
    int64_t shape[MAX_AXES];
    size_t bytes;

    /* A buffer that is being written belongs to one thread, and these see to it. */
    size_t use_count;
    unsigned long only_thread; /* 0 if the uses are of several */
    bool is_written;
};

static void end_use(struct array *array)
{
    ((struct buffer_object *)array->owner)->use_count--;
}

bool array_from_buffer_object(PyObject *object, const struct role *role, struct array *out)
{
    struct buffer_object *self = (struct buffer_object *)object;
    if (!self->buffer)
        return refuse_type("%s: %s is a Buffer that was never initialised", role->function,
                           role->name);
    unsigned long thread = PyThread_get_thread_ident();
    bool is_shared = self->use_count > 0 && self->only_thread != thread;
    if (is_shared && (role->is_written || self->is_written))
        return refuse("%s: %s is in use by another thread, and one of the two writes it",
                      role->function, role->name);
    self->only_thread = is_shared ? 0 : thread;
    self->is_written = role->is_written || (self->use_count > 0 && self->is_written);
    self->use_count++;
    out->owner = self;
    out->release = end_use;
    out->buffer = self->buffer;
    return array_check_element(role, ELEMENTS[self->type].kind, ELEMENTS[self->type].bytes) &&
           array_set_shape(out, role, self->axis_count, self->shape, NULL, 0);
}

static bool find_type(const char *name, xover_type *out)
{
    for (*out = XOVER_U8; *out <= XOVER_F64; ++*out)
        if (strcmp(ELEMENTS[*out].name, name) == 0)
            return true;
    return refuse_type("a Buffer holds float32, float64, or int8 to uint64, not %s", name);
}

static bool create(struct buffer_object *self, PyObject *shape, const char *type_name)
{
    struct role role = {.function = "Buffer", .name = "the array"};
    if (self->buffer)
        return refuse_type("a Buffer is initialised only once");
    Py_ssize_t axis_count = PyTuple_Size(shape);
    for (Py_ssize_t i = 0; i < axis_count && i < MAX_AXES && !PyErr_Occurred(); i++)
        self->shape[i] = PyLong_AsLongLong(PyTuple_GetItem(shape, i));
    struct array array = {0};
    struct rows rows;
    if (PyErr_Occurred() || !find_type(type_name, &role.type) ||
        !array_set_shape(&array, &role, (int)axis_count, self->shape, NULL, 0) ||
        !array_rows(&array, &role, 0, &rows))
        return false;
    self->type = role.type;
    self->axis_count = array.axis_count;
    self->bytes = rows.row_bytes;
    xover_context *ctx = shared_context();
    return ctx && succeeded(xover_buffer_create(ctx, self->bytes, 1, &self->buffer));
}

static int initialise(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    PyObject *shape;
    const char *type_name;
    bool is_made = PyArg_ParseTuple(arguments, "O!s", &PyTuple_Type, &shape, &type_name) &&
                   create((struct buffer_object *)self, shape, type_name);
    return is_made ? 0 : -1;
}

static void destroy(PyObject *self)
{
    xover_buffer_destroy(((struct buffer_object *)self)->buffer);
    free_object(self);
}

static bool begin_use(PyObject *object, const char *method, bool is_written, struct array *out)
{
    struct role role = {.function = method,
                        .name = "the buffer",
                        .type = ((struct buffer_object *)object)->type,
                        .is_written = is_written};
    return array_take(object, &role, out);
}

static bool copy_bytes(struct buffer_object *self, const Py_buffer *view, bool is_written)
{
    if ((size_t)view->len != self->bytes)
        return refuse("the buffer has %zu bytes, and the array %zd", self->bytes, view->len);
    void *host;
    PyThreadState *thread = work_begin();
    xover_status status =
        xover_buffer_host(self->buffer, is_written ? XOVER_WRITE : XOVER_READ, &host);
    if (status == XOVER_OK && self->bytes)
        memcpy(is_written ? host : view->buf, is_written ? view->buf : host, self->bytes);
    work_end(thread);
    return succeeded(status);
}

static PyObject *copy(PyObject *self, PyObject *packed, bool is_written)
{
    struct array use;
    Py_buffer view;
    if (!begin_use(self, is_written ? "Buffer.write" : "Buffer.read", is_written, &use))
        return NULL;
    bool is_copied = false;
    if (PyObject_GetBuffer(packed, &view, is_written ? PyBUF_SIMPLE : PyBUF_WRITABLE) == 0) {
        is_copied = copy_bytes((struct buffer_object *)self, &view, is_written);
        PyBuffer_Release(&view);
    }
    array_release(&use);
    return is_copied ? Py_NewRef(Py_None) : NULL;
}

static PyObject *copy_from(PyObject *self, PyObject *packed)
{
    return copy(self, packed, true);
}

static PyObject *copy_to(PyObject *self, PyObject *packed)
{
    return copy(self, packed, false);
}

static PyObject *upload(PyObject *self, PyObject *arguments)
{
    struct array use;
    const char *device;
    if (!PyArg_ParseTuple(arguments, "s:upload", &device) ||
        !begin_use(self, "Buffer.upload", false, &use))
        return NULL;
    PyThreadState *thread = work_begin();
    xover_status status = xover_buffer_upload(use.buffer, device);
    work_end(thread);
    array_release(&use);
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef methods[] = {
    {"_copy_from", copy_from, METH_O, NULL},
    {"_copy_to", copy_to, METH_O, NULL},
    {"upload", upload, METH_VARARGS,
     "upload($self, device, /)\n--\n\nMakes a copy current on a device, ahead of the calls."},
    {NULL, NULL, 0, NULL}};

static PyType_Slot slots[] = {
    SLOT(Py_tp_init, initialise), SLOT(Py_tp_dealloc, destroy), {Py_tp_methods, methods}, {0}};

PyType_Spec buffer_spec = {.name = "xover._native.Buffer",
                           .basicsize = sizeof(struct buffer_object),
                           .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                           .slots = slots};
