/* The base of xover.Choice: picks one of several callables, calls it, and says how that ended. */
#include "tools/python/native/native.h"

#include <xover/choice.h>
#include <xover/tuner.h>

/* How far a result is searched for device arrays. It may be a list of a million numbers. */
enum {
    SEARCHED_DEPTH = 3,
    SEARCHED_ITEMS = 16
};

/* A dict by type, which fills itself and never forgets, behind a cache that borrows from it. */
struct type_table {
    PyObject *dict;
    struct {
        PyObject *type, *value;
    } recent[7];
};

struct choice_object {
    PyObject base;
    xover_choice *choice;
    PyObject *functions;       /* a tuple */
    PyObject *size;            /* a function of the arguments, or None */
    struct type_table sizers;  /* a function that gives a value's size, or an attribute's name */
    struct type_table waiters; /* a function that waits for a value, or None */
};

static int initialise(PyObject *object, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    struct choice_object *self = (struct choice_object *)object;
    xover_choice_options options = {.struct_size = sizeof options};
    const char *name, *alternatives;
    PyObject *functions, *size, *sizers, *waiters;
    if (!PyArg_ParseTuple(arguments, "sszO!OO!O!:choice", &name, &alternatives, &options.version,
                          &PyTuple_Type, &functions, &size, &PyDict_Type, &sizers, &PyDict_Type,
                          &waiters) ||
        (self->functions && !refuse_type("a Choice is initialised only once")))
        return -1;
    xover_context *ctx = shared_context();
    if (!ctx || !succeeded(xover_choice_create(ctx, name, alternatives, &options, &self->choice)))
        return -1;
    self->functions = Py_NewRef(functions);
    self->size = Py_NewRef(size);
    self->sizers.dict = Py_NewRef(sizers);
    self->waiters.dict = Py_NewRef(waiters);
    return 0;
}

/* The references never change, so a cycle through them is broken at another of its objects. */
static int traverse(PyObject *object, visitproc visit, void *arg)
{
    struct choice_object *self = (struct choice_object *)object;
    Py_VISIT(Py_TYPE(object));
    Py_VISIT(self->functions);
    Py_VISIT(self->size);
    Py_VISIT(self->sizers.dict);
    Py_VISIT(self->waiters.dict);
    return 0;
}

static void destroy(PyObject *object)
{
    struct choice_object *self = (struct choice_object *)object;
    PyObject_GC_UnTrack(object);
    Py_XDECREF(self->functions);
    Py_XDECREF(self->size);
    Py_XDECREF(self->sizers.dict);
    Py_XDECREF(self->waiters.dict);
    free_object(object);
}

/* A borrowed reference. */
static PyObject *look_up(struct type_table *table, PyObject *value)
{
    PyObject *type = (PyObject *)Py_TYPE(value);
    size_t place = (uintptr_t)type % XOVER_COUNT(table->recent);
    if (table->recent[place].type != type) {
        PyObject *found = PyObject_GetItem(table->dict, type);
        if (!found)
            return NULL;
        table->recent[place].type = type;
        table->recent[place].value = found;
        Py_DECREF(found);
    }
    return table->recent[place].value;
}

static PyObject *default_size(struct choice_object *self, PyObject *positional, PyObject *keywords)
{
    if (PyTuple_Size(positional) == 0 && keywords && PyDict_Size(keywords) > 0)
        return PyErr_Format(PyExc_TypeError,
                            "%R takes its size from the first positional argument, and has none",
                            self);
    if (PyTuple_Size(positional) == 0)
        return PyLong_FromLong(0);
    PyObject *first = PyTuple_GetItem(positional, 0);
    PyObject *sizer = look_up(&self->sizers, first);
    if (!sizer)
        return NULL;
    return PyUnicode_CheckExact(sizer) ? PyObject_GetAttr(first, sizer)
                                       : PyObject_CallFunctionObjArgs(sizer, first, NULL);
}

static bool find_size(struct choice_object *self, PyObject *positional, PyObject *keywords,
                      double *out)
{
    PyObject *size = self->size == Py_None ? default_size(self, positional, keywords)
                                           : PyObject_Call(self->size, positional, keywords);
    if (!size)
        return false;
    *out = PyLong_CheckExact(size) ? PyLong_AsDouble(size) : PyFloat_AsDouble(size);
    bool is_number = *out != -1 || !PyErr_Occurred();
    if (!is_number && PyErr_ExceptionMatches(PyExc_TypeError)) {
        PyErr_Clear();
        PyErr_Format(PyExc_TypeError, "%R needs a size= that gives one number, not %R", self, size);
    }
    Py_DECREF(size);
    return is_number;
}

/* Waits for the device arrays in a value. Returns how many it found, or -1 after an exception. */
static int wait_for(struct choice_object *self, PyObject *value, int depth);

static int wait_for_items(struct choice_object *self, PyObject *container, int depth)
{
    int total = 0;
    PyObject *item;
    for (Py_ssize_t i = 0, at = 0; i < SEARCHED_ITEMS && total >= 0; i++) {
        if (PyTuple_Check(container))
            item = i < PyTuple_Size(container) ? PyTuple_GetItem(container, i) : NULL;
        else if (PyList_Check(container))
            item = i < PyList_Size(container) ? PyList_GetItem(container, i) : NULL;
        else if (!PyDict_Next(container, &at, NULL, &item))
            item = NULL;
        if (!item)
            break;
        Py_INCREF(item); /* waiting lets other threads change the container */
        int count = wait_for(self, item, depth + 1);
        Py_DECREF(item);
        total = count < 0 ? count : total + count;
    }
    return total;
}

static int wait_for(struct choice_object *self, PyObject *value, int depth)
{
    if (PyType_GetFlags(Py_TYPE(value)) &
        (Py_TPFLAGS_TUPLE_SUBCLASS | Py_TPFLAGS_LIST_SUBCLASS | Py_TPFLAGS_DICT_SUBCLASS))
        return depth < SEARCHED_DEPTH ? wait_for_items(self, value, depth) : 0;
    PyObject *waiter = look_up(&self->waiters, value);
    if (waiter == Py_None)
        return 0;
    PyObject *has_waited = waiter ? PyObject_CallFunctionObjArgs(waiter, value, NULL) : NULL;
    int count = has_waited ? has_waited == Py_True : -1;
    Py_XDECREF(has_waited);
    return count;
}

/* A function that returns no device array may have queued work on those that it was given. */
static bool wait_for_call(struct choice_object *self, PyObject *result, PyObject *positional,
                          PyObject *keywords)
{
    int count = wait_for(self, result, 0);
    if (count == 0)
        count = wait_for_items(self, positional, 0);
    if (count == 0 && keywords)
        count = wait_for_items(self, keywords, 0);
    return count >= 0;
}

static PyObject *call(PyObject *object, PyObject *positional, PyObject *keywords)
{
    struct choice_object *self = (struct choice_object *)object;
    double size;
    if (!self->functions)
        return PyErr_Format(PyExc_TypeError, "the Choice was never initialised");
    if (!find_size(self, positional, keywords, &size))
        return NULL;
    xover_pick pick = xover_choose(self->choice, size);
    PyObject *function = PyTuple_GetItem(self->functions, pick.index);
    PyObject *result = function ? PyObject_Call(function, positional, keywords) : NULL;
    if (result && !wait_for_call(self, result, positional, keywords))
        Py_CLEAR(result);
    if (result)
        xover_done(pick);
    else if (PyErr_ExceptionMatches(PyExc_Exception)) /* Ctrl-C is not the function's fault */
        xover_failed(pick);
    return result;
}

PyObject *save(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    xover_context *ctx = shared_context();
    if (!ctx)
        return NULL;
    PyThreadState *thread = work_begin();
    xover_status status = xover_save(ctx);
    work_end(thread);
    return succeeded(status) ? Py_NewRef(Py_None) : NULL;
}

static PyType_Slot slots[] = {SLOT(Py_tp_init, initialise),
                              SLOT(Py_tp_traverse, traverse),
                              SLOT(Py_tp_dealloc, destroy),
                              SLOT(Py_tp_call, call),
                              {0}};

PyType_Spec choice_spec = {.name = "xover._native.Choice",
                           .basicsize = sizeof(struct choice_object),
                           .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
                           .slots = slots};
