/* One call of a kernel: takes its arrays, finds its shape, allocates its outputs, and runs it. */
#include "tools/python/native/kernel.h"

#include <time.h>
#include <xover/cuda.h>

/* A call that is known to be this quick keeps the GIL. Giving it up would cost a tenth of the call,
 * and beside a busy thread, milliseconds to get it back. */
static const int64_t QUICK_NS = 10000;

struct call {
    struct kernel_object *kernel;
    const char *name;
    xover_context *ctx;
    xover_call_options options;
    struct answer answer;
    PyObject *array_shapes;
    uint64_t scalars_hash;
    bool has_buffers; /* or device arrays */

    /* By argument. An array is held where its object is not NULL. */
    PyObject *objects[XOVER_MAX_ARGUMENTS];
    struct array arrays[XOVER_MAX_ARGUMENTS];
    struct rows rows[XOVER_MAX_ARGUMENTS];
    xover_value values[XOVER_MAX_ARGUMENTS];
};

static struct role role_of(const struct call *call, size_t index)
{
    const xover_argument *argument = &call->kernel->description->arguments[index];
    return (struct role){.function = call->name,
                         .name = argument->name,
                         .type = argument->type,
                         .is_written = argument->access & XOVER_WRITE};
}

static bool take_array(struct call *call, size_t index, PyObject *object, bool is_new)
{
    struct role role = role_of(call, index);
    struct array *array = &call->arrays[index];
    role.is_new = is_new;
    if (!array_take(object, &role, array))
        return false;
    call->objects[index] = Py_NewRef(object);
    call->has_buffers |= array->buffer || array->is_on_device;
    call->options.keep_on_stream |= array->is_on_device;
    return true;
}

static bool take_arguments(struct call *call, PyObject *const *parameters)
{
    for (size_t i = 0; i < call->kernel->argument_count; i++) {
        const xover_argument *argument = &call->kernel->description->arguments[i];
        if (!parameters[i]) {
            if (!is_pure_output(argument))
                return refuse_type("%s: %s is missing", call->name, argument->name);
        } else if (argument->access) {
            if (!take_array(call, i, parameters[i], false))
                return false;
        } else {
            if (!read_scalar(parameters[i], call->name, argument, &call->values[i]))
                return false;
            call->scalars_hash =
                (call->scalars_hash ^ call->values[i].u64) * UINT64_C(0x9E3779B97F4A7C15) + 1;
        }
    }
    return true;
}

static bool read_text(const struct call *call, PyObject *object, const char *name, const char **out)
{
    if (!object)
        return true;
    if (!PyUnicode_Check(object))
        return refuse_type("%s: %s must be a str, not %R", call->name, name, Py_TYPE(object));
    return PyArg_Parse(object, "s", out);
}

static bool take_options(struct call *call, PyObject *const *options)
{
    uint64_t reuse = 0;
    if (options[OPTION_REUSE] &&
        !read_integer(options[OPTION_REUSE], call->name, "reuse", 0, UINT32_MAX, &reuse))
        return false;
    call->options.reuse = (uint32_t)reuse;
    return read_text(call, options[OPTION_DEVICE], "device", &call->options.device) &&
           read_text(call, options[OPTION_SCHEDULE], "schedule", &call->options.schedule);
}

static bool is_in_place(const struct call *call)
{
    for (size_t i = 0; i < call->kernel->argument_count; i++) {
        int input = call->kernel->in_place_of[i];
        if (input == ABSENT || !call->objects[i] || !call->objects[input])
            continue;
        const struct array *one = &call->arrays[i], *other = &call->arrays[input];
        if (one->data == other->data && one->buffer == other->buffer)
            return true;
    }
    return false;
}

static bool make_question(const struct call *call, PyObject *const *dimensions,
                          struct question *out)
{
    const struct kernel_object *kernel = call->kernel;
    int64_t *next = out->numbers;
    for (size_t i = 0; i < kernel->dimension_count; i++) {
        uint64_t value = (int)i == kernel->in_place_dimension ? is_in_place(call) : UINT64_MAX;
        if (dimensions[i] &&
            !read_integer(dimensions[i], call->name, kernel->description->dimensions[i].name, 0,
                          INT64_MAX, &value))
            return false;
        *next++ = value == UINT64_MAX ? ABSENT : (int64_t)value;
    }
    for (size_t i = 0; i < kernel->argument_count; i++) {
        int axis_count = call->objects[i] ? call->arrays[i].axis_count : ABSENT;
        *next++ = axis_count;
        for (int axis = 0; axis < axis_count; axis++)
            *next++ = call->arrays[i].shape[axis];
    }
    out->count = (size_t)(next - out->numbers);
    return true;
}

static bool is_latest(const struct kernel_object *kernel, const struct question *question)
{
    return kernel->question.count == question->count &&
           memcmp(kernel->question.numbers, question->numbers,
                  question->count * sizeof *question->numbers) == 0;
}

/* Another thread may call the kernel whenever Python runs, so the call keeps its own answer. */
static bool find_shape(struct call *call, const struct question *question)
{
    struct kernel_object *kernel = call->kernel;
    if (is_latest(kernel, question)) {
        call->answer = kernel->answer;
        call->array_shapes = Py_NewRef(kernel->array_shapes);
        return true;
    }
    size_t bytes = question->count * sizeof *question->numbers;
    PyObject *reply =
        PyObject_CallFunction(kernel->infer, "y#", question->numbers, (Py_ssize_t)bytes);
    if (!reply)
        return false;
    memcpy(&call->answer, PyBytes_AsString(PyTuple_GetItem(reply, 0)), sizeof call->answer);
    call->array_shapes = Py_NewRef(PyTuple_GetItem(reply, 1));
    Py_DECREF(reply);

    PyObject *replaced = kernel->array_shapes;
    kernel->question.count = question->count;
    memcpy(kernel->question.numbers, question->numbers, bytes);
    kernel->answer = call->answer;
    kernel->array_shapes = Py_NewRef(call->array_shapes);
    kernel->quick_scalars = 0;
    Py_XDECREF(replaced);
    return true;
}

/* Outputs are made like the first array that is not on the host, or else like the first. */
static PyObject *find_model(const struct call *call)
{
    PyObject *first = NULL;
    for (size_t i = 0; i < call->kernel->argument_count; i++) {
        if (call->objects[i] && (call->arrays[i].buffer || call->arrays[i].is_on_device))
            return call->objects[i];
        first = first ? first : call->objects[i];
    }
    return first ? first : Py_None;
}

static bool allocate_outputs(struct call *call)
{
    for (size_t i = 0; i < call->kernel->argument_count; i++) {
        const xover_argument *argument = &call->kernel->description->arguments[i];
        if (!is_pure_output(argument) || call->objects[i])
            continue;
        PyObject *output = PyObject_CallFunction(call->kernel->allocate, "OOs", find_model(call),
                                                 PyTuple_GetItem(call->array_shapes, (Py_ssize_t)i),
                                                 ELEMENTS[argument->type].name);
        bool is_taken = output && take_array(call, i, output, true);
        Py_XDECREF(output);
        if (!is_taken)
            return false;
    }
    return true;
}

static bool lay_out_arrays(struct call *call)
{
    for (size_t i = 0; i < call->kernel->argument_count; i++) {
        if (!call->objects[i])
            continue;
        const struct array *array = &call->arrays[i];
        struct role role = role_of(call, i);
        int row_axes = (int)call->answer.row_axes[i];
        if (!array_rows(array, &role, row_axes, &call->rows[i]))
            return false;
        call->values[i] = array->buffer
                              ? xover_in_buffer(array->buffer)
                              : xover_rows(array->data, row_axes ? call->rows[i].stride : 0);
    }
    return true;
}

/* An array that is given twice gets one wrapper, or it would not count as the very same. */
static xover_status wrap_device_array(struct call *call, size_t index, xover_buffer **wrappers)
{
    const struct array *array = &call->arrays[index];
    const struct rows *rows = &call->rows[index];
    for (size_t i = 0; i < index; i++) {
        if (wrappers[i] && call->arrays[i].data == array->data &&
            memcmp(&call->rows[i], rows, sizeof *rows) == 0) {
            call->values[index] = call->values[i];
            return XOVER_OK;
        }
    }
    if (!rows->row_bytes || !rows->count)
        return XOVER_OK;
    xover_status status =
        xover_buffer_wrap_cuda(call->ctx, array->data, rows->row_bytes, rows->count, rows->stride,
                               array->stream, &wrappers[index]);
    call->values[index] = xover_in_buffer(wrappers[index]);
    if (status == XOVER_OK)
        return status;
    char message[512];
    snprintf(message, sizeof message, "%s: %s: %s", call->name, role_of(call, index).name,
             xover_last_error());
    return xover_set_error(status, message);
}

/* Needs no GIL. */
static xover_status run_with_options(struct call *call)
{
    const struct kernel_object *kernel = call->kernel;
    xover_buffer *wrappers[XOVER_MAX_ARGUMENTS] = {0};
    xover_status status = XOVER_OK;
    for (size_t i = 0; i < kernel->argument_count && status == XOVER_OK; i++)
        if (call->objects[i] && call->arrays[i].is_on_device)
            status = wrap_device_array(call, i, wrappers);
    if (status == XOVER_OK)
        status = xover_call(call->ctx, kernel->description, call->answer.shape, call->values,
                            &call->options);
    for (size_t i = 0; i < kernel->argument_count; i++)
        xover_buffer_destroy(wrappers[i]);
    return status;
}

static xover_status run_plainly(const struct call *call)
{
    return xover_call(call->ctx, call->kernel->description, call->answer.shape, call->values, NULL);
}

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static bool run(struct call *call, const struct question *question)
{
    struct kernel_object *kernel = call->kernel;
    const xover_call_options *options = &call->options;
    bool is_plain = !call->has_buffers && !options->device && !options->schedule && !options->reuse;
    if (is_plain && kernel->quick_scalars == call->scalars_hash && is_latest(kernel, question))
        return succeeded(run_plainly(call));

    PyThreadState *thread = work_begin();
    int64_t start_ns = now_ns();
    xover_status status = is_plain ? run_plainly(call) : run_with_options(call);
    bool was_quick = now_ns() - start_ns < QUICK_NS;
    work_end(thread);
    if (is_plain && was_quick && is_latest(kernel, question))
        kernel->quick_scalars = call->scalars_hash;
    return succeeded(status);
}

static PyObject *gather_outputs(const struct call *call)
{
    PyObject *outputs[XOVER_MAX_ARGUMENTS];
    Py_ssize_t count = 0;
    for (size_t i = 0; i < call->kernel->argument_count; i++)
        if (call->kernel->description->arguments[i].access & XOVER_WRITE)
            outputs[count++] = call->objects[i];
    if (count == 1)
        return Py_NewRef(outputs[0]);
    PyObject *tuple = PyTuple_New(count);
    for (Py_ssize_t i = 0; tuple && i < count; i++)
        PyTuple_SetItem(tuple, i, Py_NewRef(outputs[i]));
    return tuple;
}

PyObject *kernel_run(struct kernel_object *kernel, PyObject *const *parameters)
{
    struct call call; /* too large to clear for every call */
    call.kernel = kernel;
    call.name = kernel->description->name;
    call.ctx = shared_context();
    call.options = (xover_call_options){.struct_size = sizeof call.options};
    call.array_shapes = NULL;
    call.scalars_hash = 1;
    call.has_buffers = false;
    memset(call.objects, 0, sizeof call.objects);

    struct question question;
    PyObject *const *dimensions = parameters + kernel->argument_count;
    bool has_run = call.ctx && take_options(&call, dimensions + kernel->dimension_count) &&
                   take_arguments(&call, parameters) &&
                   make_question(&call, dimensions, &question) && find_shape(&call, &question) &&
                   allocate_outputs(&call) && lay_out_arrays(&call) && run(&call, &question);
    PyObject *outputs = has_run ? gather_outputs(&call) : NULL;
    for (size_t i = 0; i < kernel->argument_count; i++) {
        if (call.objects[i]) {
            array_release(&call.arrays[i]);
            Py_DECREF(call.objects[i]);
        }
    }
    Py_XDECREF(call.array_shapes);
    return outputs;
}
