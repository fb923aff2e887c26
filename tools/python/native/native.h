/* What the parts of the extension share. Unless one says otherwise, its functions need the GIL, and
 * return false or NULL with an exception set. */
#ifndef XOVER_PYTHON_NATIVE_H
#define XOVER_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xover/describe.h>

/* Python's tables hold functions as data pointers. */
/* clang-format off */
#define SLOT(id, function) {id, __extension__(void *)(function)}
/* clang-format on */

/* Raises the exception of a status, with a message in the format of PyErr_Format. */
void raise_as(xover_status status, const char *format, ...);
#define refuse(...) (raise_as(XOVER_ERROR_ARGUMENT, __VA_ARGS__), false)
#define refuse_type(...) (PyErr_Format(PyExc_TypeError, __VA_ARGS__), false)

/* True for XOVER_OK; otherwise it raises xover_last_error(). */
bool succeeded(xover_status status);

/* The process's one context, which is opened by the first use and never closed: objects that need
 * it may live until the interpreter's very end. */
xover_context *shared_context(void);

/* Lets other threads run Python until work_end. The interpreter's exit waits for such work, since
 * a driver that is unloaded in the middle of a call would crash. */
PyThreadState *work_begin(void);
void work_end(PyThreadState *thread);
bool is_exiting(void);
PyObject *finish_work(PyObject *module, PyObject *unused);
PyObject *forget_work(PyObject *module, PyObject *unused);

/* A function of one of the package's modules; a new reference. */
PyObject *import_function(const char *module, const char *name);

/* Frees an instance of a type that was made from a spec. */
void free_object(PyObject *self);

/* A description travels through Python in a capsule. */
PyObject *describe_kernels(PyObject *module, PyObject *path);
const xover_kernel *description_in(PyObject *capsule);

PyObject *calibrate(PyObject *module, PyObject *arguments);
PyObject *save(PyObject *module, PyObject *unused);

extern PyType_Spec kernel_spec, buffer_spec, choice_spec;
extern PyTypeObject *buffer_type;

#endif
