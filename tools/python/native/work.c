/* Work that goes on without the GIL, and the interpreter's exit, which waits for it. */
#include "tools/python/native/native.h"

#include <stdatomic.h>
#include <time.h>

static atomic_size_t working_threads;
static atomic_bool has_begun_exit;

/* Once the exit has begun, work keeps the GIL, so the interpreter cannot end beside it. */
PyThreadState *work_begin(void)
{
    if (has_begun_exit)
        return NULL;
    working_threads++;
    return PyEval_SaveThread();
}

void work_end(PyThreadState *thread)
{
    if (!thread)
        return;
    working_threads--;
    PyEval_RestoreThread(thread);
}

bool is_exiting(void)
{
    return has_begun_exit;
}

/* Run by atexit, when only daemon threads are left. */
PyObject *finish_work(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    has_begun_exit = true;
    while (working_threads > 0) {
        PyThreadState *thread = PyEval_SaveThread();
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        PyEval_RestoreThread(thread);
        if (PyErr_CheckSignals() < 0)
            return NULL;
    }
    Py_RETURN_NONE;
}

/* Run in a forked child, which has none of the threads that were working. */
PyObject *forget_work(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    working_threads = 0;
    Py_RETURN_NONE;
}
