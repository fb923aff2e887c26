/* Makes a kernel a built-in function, which sorts its arguments into the kernel's parameters. */
#include "tools/python/native/kernel.h"

static void read_description(struct kernel_object *self, const xover_kernel *description)
{
    const xover_dimension *dimensions = description->dimensions;
    const xover_argument *arguments = description->arguments;
    size_t count = 0;
    self->description = description;
    self->in_place_dimension = ABSENT;
    for (; count < XOVER_MAX_DIMENSIONS && dimensions[count].name; count++)
        if (dimensions[count].is_mode && strcmp(dimensions[count].name, "in_place") == 0)
            self->in_place_dimension = (int)count;
    self->dimension_count = count;
    for (count = 0; count < XOVER_MAX_ARGUMENTS && arguments[count].name; count++)
        self->in_place_of[count] = ABSENT;
    self->argument_count = count;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; arguments[i].in_place_of && j < count; j++)
            if (strcmp(arguments[i].in_place_of, arguments[j].name) == 0)
                self->in_place_of[i] = (int)j;
}

static bool sort_positional(const struct kernel_object *self, PyObject *const *given,
                            Py_ssize_t count, PyObject **parameters)
{
    Py_ssize_t taken = 0;
    for (size_t i = 0; i < self->argument_count && taken < count; i++)
        if (!is_pure_output(&self->description->arguments[i]))
            parameters[i] = given[taken++];
    return taken == count ||
           refuse_type("%s takes %zd positional arguments, not %zd; dimensions and out= are "
                       "keywords",
                       self->description->name, taken, count);
}

static bool sort_keywords(const struct kernel_object *self, PyObject *const *given,
                          PyObject *keywords, PyObject **parameters)
{
    for (Py_ssize_t i = 0, count = PyTuple_Size(keywords); i < count; i++) {
        PyObject *keyword = PyTuple_GetItem(keywords, i);
        PyObject *number = PyDict_GetItem(self->parameter_numbers, keyword);
        if (!number)
            return refuse_type("%s has no parameter %R", self->description->name, keyword);
        PyObject **parameter = &parameters[PyLong_AsSize_t(number)];
        if (*parameter)
            return refuse_type("%s: %S is given twice", self->description->name, keyword);
        *parameter = given[i] == Py_None ? NULL : given[i];
    }
    return true;
}

static bool sort_outputs(const struct kernel_object *self, PyObject *out, PyObject **parameters)
{
    bool is_tuple = Py_IS_TYPE(out, &PyTuple_Type);
    Py_ssize_t count = is_tuple ? PyTuple_Size(out) : 1, wanted = 0;
    for (size_t i = 0; i < self->argument_count; i++) {
        if (is_pure_output(&self->description->arguments[i]) && wanted++ < count) {
            PyObject *output = is_tuple ? PyTuple_GetItem(out, wanted - 1) : out;
            parameters[i] = output == Py_None ? NULL : output;
        }
    }
    if (wanted == 0)
        return refuse_type("%s takes no out=, since it updates its arguments",
                           self->description->name);
    return count == wanted || refuse_type("%s: out must have %zd arrays, not %zd",
                                          self->description->name, wanted, count);
}

static PyObject *call(PyObject *object, PyObject *const *given, Py_ssize_t count,
                      PyObject *keywords)
{
    struct kernel_object *self = (struct kernel_object *)object;
    PyObject *parameters[MAX_PARAMETERS] = {0};
    if (!sort_positional(self, given, count, parameters) ||
        (keywords && !sort_keywords(self, given + count, keywords, parameters)))
        return NULL;
    PyObject *out = parameters[self->argument_count + self->dimension_count + OPTION_OUT];
    return !out || sort_outputs(self, out, parameters) ? kernel_run(self, parameters) : NULL;
}

/* In the limited API only a built-in function takes keywords without a dict, which would be a
 * quarter of a small call's time. */
static PyObject *make_function(PyObject *object, PyObject *arguments)
{
    struct kernel_object *self = (struct kernel_object *)object;
    PyObject *capsule, *numbers, *infer, *allocate, *doc;
    if (!PyArg_ParseTuple(arguments, "OO!OOS", &capsule, &PyDict_Type, &numbers, &infer, &allocate,
                          &doc))
        return NULL;
    if (self->description)
        return PyErr_Format(PyExc_TypeError, "the kernel already has its function");
    const xover_kernel *description = description_in(capsule);
    if (!description)
        return NULL;
    read_description(self, description);
    self->parameter_numbers = Py_NewRef(numbers);
    self->infer = Py_NewRef(infer);
    self->allocate = Py_NewRef(allocate);
    self->doc = Py_NewRef(doc);
    self->method = (PyMethodDef){description->name, (PyCFunction)(void (*)(void))call,
                                 METH_FASTCALL | METH_KEYWORDS, PyBytes_AsString(doc)};
    return PyCFunction_NewEx(&self->method, object, NULL);
}

static void destroy(PyObject *object)
{
    struct kernel_object *self = (struct kernel_object *)object;
    Py_XDECREF(self->parameter_numbers);
    Py_XDECREF(self->infer);
    Py_XDECREF(self->allocate);
    Py_XDECREF(self->doc);
    Py_XDECREF(self->array_shapes);
    free_object(object);
}

static PyObject *warm(PyObject *object, PyObject *arguments)
{
    const char *device;
    if (!PyArg_ParseTuple(arguments, "z:warm", &device))
        return NULL;
    xover_context *ctx = shared_context();
    if (!ctx)
        return NULL;
    PyThreadState *thread = work_begin();
    xover_status status = xover_warm(ctx, ((struct kernel_object *)object)->description, device);
    work_end(thread);
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *check(PyObject *object, PyObject *unused)
{
    (void)unused;
    xover_context *ctx = shared_context();
    return ctx && succeeded(xover_check(ctx, ((struct kernel_object *)object)->description))
               ? Py_NewRef(Py_None)
               : NULL;
}

static PyMethodDef methods[] = {{"make_function", make_function, METH_VARARGS, NULL},
                                {"warm", warm, METH_VARARGS, NULL},
                                {"check", check, METH_NOARGS, NULL},
                                {NULL, NULL, 0, NULL}};

static PyType_Slot slots[] = {SLOT(Py_tp_dealloc, destroy), {Py_tp_methods, methods}, {0}};

PyType_Spec kernel_spec = {.name = "xover._native.Kernel",
                           .basicsize = sizeof(struct kernel_object),
                           .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                           .slots = slots};
