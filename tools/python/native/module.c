/* xover._native: the module itself, its context, and statuses as exceptions. */
#include "tools/python/native/native.h"

static xover_context *context;
PyTypeObject *buffer_type;

PyObject *import_function(const char *module, const char *name)
{
    PyObject *imported = PyImport_ImportModule(module);
    PyObject *function = imported ? PyObject_GetAttrString(imported, name) : NULL;
    Py_XDECREF(imported);
    return function;
}

void raise_as(xover_status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    PyObject *message = PyUnicode_FromFormatV(format, values);
    va_end(values);
    PyObject *class_of = message ? import_function("xover._errors", "class_of") : NULL;
    PyObject *class = class_of ? PyObject_CallFunction(class_of, "i", (int)status) : NULL;
    if (class)
        PyErr_SetObject(class, message);
    Py_XDECREF(class);
    Py_XDECREF(class_of);
    Py_XDECREF(message);
}

bool succeeded(xover_status status)
{
    if (status != XOVER_OK)
        raise_as(status, "%s", xover_last_error());
    return status == XOVER_OK;
}

xover_context *shared_context(void)
{
    return context || succeeded(xover_open(NULL, &context)) ? context : NULL;
}

void free_object(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    freefunc free_memory = __extension__(freefunc) PyType_GetSlot(type, Py_tp_free);
    free_memory(self);
    Py_DECREF(type);
}

static PyObject *reload(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    if (!context)
        Py_RETURN_NONE;
    PyThreadState *thread = work_begin();
    xover_status status = xover_reload(context);
    work_end(thread);
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef functions[] = {
    {"describe_kernels", describe_kernels, METH_O, NULL},
    {"calibrate", calibrate, METH_VARARGS, NULL},
    {"reload", reload, METH_NOARGS, "Reads the database again, after a calibration elsewhere."},
    {"save", save, METH_NOARGS, "Stores what the choices have learned, for later runs."},
    {"finish_work", finish_work, METH_NOARGS, NULL},
    {"forget_work", forget_work, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "xover._native", .m_size = -1,
                                 .m_methods = functions};

/* The module keeps the type alive. */
static PyTypeObject *add_type(PyObject *module, PyType_Spec *spec)
{
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    bool is_added = type && PyModule_AddType(module, type) == 0;
    Py_XDECREF((PyObject *)type);
    return is_added ? type : NULL;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (!module)
        return NULL;
    buffer_type = add_type(module, &buffer_spec);
    if (buffer_type && add_type(module, &kernel_spec) && add_type(module, &choice_spec) &&
        PyModule_AddStringConstant(module, "version", xover_version()) == 0)
        return module;
    Py_DECREF(module);
    return NULL;
}
