/* xover_calibrate, with its progress told to Python, where an exception or Ctrl-C cancels it. */
#include "tools/python/native/native.h"

#include <xover/tuner.h>

/* It runs on the calling thread, so an exception that it leaves is pending after the call. */
static bool tell_progress(const xover_progress *progress, void *show)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *reply = NULL;
    if (!PyErr_Occurred() && PyErr_CheckSignals() == 0)
        reply = PyObject_CallFunction(show, "yydd", progress->activity, progress->notice,
                                      progress->elapsed_s, progress->left_s);
    bool goes_on = reply && !is_exiting();
    Py_XDECREF(reply);
    PyGILState_Release(state);
    return goes_on;
}

/* Each item is a kernel's capsule, and its dimensions as packed numbers. */
static bool read_shapes(PyObject *items, xover_extra_shape *shapes)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(items); i++) {
        PyObject *capsule;
        const char *numbers;
        Py_ssize_t bytes;
        if (!PyArg_ParseTuple(PyTuple_GetItem(items, i), "Oy#", &capsule, &numbers, &bytes))
            return false;
        shapes[i].kernel = description_in(capsule);
        if (!shapes[i].kernel)
            return false;
        memcpy(shapes[i].shape, numbers, Py_MIN((size_t)bytes, sizeof shapes[i].shape));
    }
    return true;
}

static bool read_kernels(PyObject *capsules, const xover_kernel **kernels)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(capsules) && !PyErr_Occurred(); i++)
        kernels[i] = description_in(PyTuple_GetItem(capsules, i));
    return !PyErr_Occurred();
}

static bool read_paths(PyObject *items, const char **paths)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(items) && !PyErr_Occurred(); i++)
        paths[i] = PyBytes_AsString(PyTuple_GetItem(items, i));
    return !PyErr_Occurred();
}

static bool run(const xover_calibrate_options *options)
{
    PyThreadState *thread = work_begin();
    xover_status status = xover_calibrate(options);
    work_end(thread);
    return !PyErr_Occurred() && succeeded(status);
}

PyObject *calibrate(PyObject *module, PyObject *arguments)
{
    (void)module;
    xover_calibrate_options options = {.struct_size = sizeof options, .progress = tell_progress};
    PyObject *capsules, *shape_items, *module_items, *show;
    int is_forced;
    if (!PyArg_ParseTuple(arguments, "yO!O!O!zdpO:calibrate", &options.worker, &PyTuple_Type,
                          &capsules, &PyTuple_Type, &shape_items, &PyTuple_Type, &module_items,
                          &options.devices, &options.budget_s, &is_forced, &show))
        return NULL;
    options.force = is_forced;
    options.user = show;
    options.kernel_count = (size_t)PyTuple_Size(capsules);
    options.shape_count = (size_t)PyTuple_Size(shape_items);

    const xover_kernel **kernels = calloc(options.kernel_count + 1, sizeof *kernels);
    xover_extra_shape *shapes = calloc(options.shape_count + 1, sizeof *shapes);
    const char **modules = calloc((size_t)PyTuple_Size(module_items) + 1, sizeof *modules);
    options.kernels = kernels;
    options.shapes = shapes;
    options.modules = modules;
    bool is_done = false;
    if (kernels && shapes && modules)
        is_done = read_kernels(capsules, kernels) && read_shapes(shape_items, shapes) &&
                  read_paths(module_items, modules) && run(&options);
    else
        PyErr_NoMemory();
    free(kernels);
    free(shapes);
    free(modules);
    return is_done ? Py_NewRef(Py_None) : NULL;
}
