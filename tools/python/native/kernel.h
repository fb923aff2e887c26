/* A kernel as a Python function, and one call of it. */
#ifndef XOVER_PYTHON_KERNEL_H
#define XOVER_PYTHON_KERNEL_H

#include "tools/python/native/arrays.h"

/* A call's parameters are the kernel's arguments, then its dimensions, then these. */
enum option {
    OPTION_OUT,
    OPTION_DEVICE,
    OPTION_SCHEDULE,
    OPTION_REUSE,
    OPTION_COUNT
};

enum {
    MAX_PARAMETERS = XOVER_MAX_ARGUMENTS + XOVER_MAX_DIMENSIONS + OPTION_COUNT,
    ABSENT = -1
};

/* What a call says of its shape: each dimension's value, then for each array its number of axes and
 * their lengths. A dimension or an array that is not given is ABSENT. */
struct question {
    size_t count;
    int64_t numbers[XOVER_MAX_DIMENSIONS + XOVER_MAX_ARGUMENTS * (1 + MAX_AXES)];
};

/* What xover._shapes makes of that. It is one run of numbers there. */
struct answer {
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    int64_t row_axes[XOVER_MAX_ARGUMENTS];
};

struct kernel_object {
    PyObject base;
    const xover_kernel *description;
    size_t argument_count, dimension_count;
    int in_place_dimension;               /* or ABSENT */
    int in_place_of[XOVER_MAX_ARGUMENTS]; /* an output's input, or ABSENT */
    PyObject *parameter_numbers;          /* a dict, by keyword */
    PyObject *infer, *allocate;           /* of xover._shapes and xover._arrays */
    PyMethodDef method;
    PyObject *doc; /* the bytes that `method` points to */

    /* The latest shape, so that a repeated call runs no Python. */
    struct question question;
    struct answer answer;
    PyObject *array_shapes; /* a tuple, by argument */
    uint64_t quick_scalars; /* a hash of those of a call at this shape that was quick; 0: none */
};

/* The arguments that are only written are not positional: they come by `out`, or are allocated. */
static inline bool is_pure_output(const xover_argument *argument)
{
    return argument->access == XOVER_WRITE;
}

/* `parameters` are borrowed, and NULL where absent. Returns the outputs. */
PyObject *kernel_run(struct kernel_object *kernel, PyObject *const *parameters);

/* Reads an integer from `low` to `high`, as two's complement. */
bool read_integer(PyObject *object, const char *function, const char *name, int64_t low,
                  uint64_t high, uint64_t *out);
bool read_scalar(PyObject *object, const char *function, const xover_argument *argument,
                 xover_value *out);

#endif
