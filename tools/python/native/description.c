/* Hands the descriptions of the built-in kernels, or of a module's, to Python. */
#include "tools/python/native/arrays.h"

#include <dlfcn.h>
#include <xover/kernels.h>

static const char CAPSULE_NAME[] = "xover_kernel";

const xover_kernel *description_in(PyObject *capsule)
{
    return PyCapsule_GetPointer(capsule, CAPSULE_NAME);
}

/* Takes the reference to `item`, which may be NULL. A failure frees the list. */
static void append(PyObject **list, PyObject *item)
{
    if (!item || PyList_Append(*list, item) < 0)
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

static PyObject *list_dimensions(const xover_dimension *dimensions)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < XOVER_MAX_DIMENSIONS && dimensions[i].name; i++)
        append(&list, Py_BuildValue("si", dimensions[i].name, dimensions[i].is_mode));
    return list;
}

static PyObject *list_arguments(const xover_argument *arguments)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < XOVER_MAX_ARGUMENTS && arguments[i].name; i++) {
        const xover_argument *one = &arguments[i];
        append(&list, Py_BuildValue("ssizz", one->name, ELEMENTS[one->type].name, (int)one->access,
                                    one->elements, one->rows));
    }
    return list;
}

/* It stays loaded, since the context remembers its descriptions. */
static const xover_kernel *const *load_module(PyObject *path)
{
    const char *bytes = PyBytes_AsString(path);
    if (!bytes)
        return NULL;
    void *library = dlopen(bytes, RTLD_NOW | RTLD_LOCAL);
    const xover_kernel *const *kernels = library ? dlsym(library, "xover_module_kernels") : NULL;
    if (!kernels)
        raise_as(XOVER_ERROR_DESCRIPTION, "the module %s cannot be loaded: %s", bytes, dlerror());
    return kernels;
}

PyObject *describe_kernels(PyObject *module, PyObject *path)
{
    (void)module;
    const xover_kernel *const *kernels =
        path == Py_None ? xover_builtin_kernels() : load_module(path);
    PyObject *list = kernels ? PyList_New(0) : NULL;
    for (; list && *kernels; kernels++) {
        const xover_kernel *kernel = *kernels;
        PyObject *capsule = PyCapsule_New((void *)kernel, CAPSULE_NAME, NULL);
        PyObject *dimensions = capsule ? list_dimensions(kernel->dimensions) : NULL;
        PyObject *arguments = dimensions ? list_arguments(kernel->arguments) : NULL;
        append(&list, Py_BuildValue("NsNN", capsule, kernel->name, dimensions, arguments));
    }
    return list;
}
