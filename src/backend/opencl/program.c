/* Compiles OpenCL programs and finds their entries. */
#include "src/backend/opencl/opencl.h"
#include "src/os/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct opencl_program {
    struct opencl_device *device;
    cl_program handle;
    pthread_mutex_t lock; /* of the entries */
    struct opencl_entry *entries;
};

/* Returns text that the caller frees, or NULL. */
static char *build_options(const struct opencl_device *device, const struct program_source *source)
{
    /* Without -w, compilers built on Clang count their warnings on the application's stderr. */
    const char *fixed =
        device->hardware.divides_exactly ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    size_t size = strlen(fixed) + 1;
    for (size_t i = 0; i < source->macro_count; i++)
        size += strlen(" -D") + strlen(source->macros[i]);
    char *options = calloc(size, 1);
    if (!options)
        return NULL;
    text_append(options, size, "%s", fixed);
    for (size_t i = 0; i < source->macro_count; i++)
        text_append(options, size, " -D%s", source->macros[i]);
    return options;
}

/* NULL if the driver refuses the image. */
static cl_program load_image(const struct opencl_device *device,
                             const struct program_source *source, const char *options)
{
    const unsigned char *image = source->image;
    const cl_device_id *id = &device->hardware.id;
    cl_program program = opencl.clCreateProgramWithBinary(device->context, 1, id,
                                                          &source->image_bytes, &image, NULL, NULL);
    if (program && opencl.clBuildProgram(program, 1, id, options, NULL, NULL) != CL_SUCCESS) {
        opencl.clReleaseProgram(program);
        return NULL;
    }
    return program;
}

static xover_status fail_with_log(const struct opencl_device *device, cl_program program,
                                  const char *name, const char *text)
{
    size_t bytes = 0;
    cl_device_id id = device->hardware.id;
    opencl.clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log)
        opencl.clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    char message[MESSAGE_BYTES] = "";
    opencl_log_append(message, sizeof message, log ? log : "", text);
    set_message("%s does not compile for opencl:%zu:\n%s", name, device->index, message);
    free(log);
    return XOVER_ERROR_DEVICE;
}

static xover_status compile_text(struct opencl_device *device, const char *name, const char *text,
                                 const char *options, cl_program *out)
{
    cl_int error;
    cl_program program = opencl.clCreateProgramWithSource(device->context, 1, &text, NULL, &error);
    if (error != CL_SUCCESS)
        return opencl_failure(device, "clCreateProgramWithSource", error);
    error = opencl.clBuildProgram(program, 1, &device->hardware.id, options, NULL, NULL);
    xover_status status = error == CL_BUILD_PROGRAM_FAILURE
                              ? fail_with_log(device, program, name, text)
                              : opencl_check(device, "clBuildProgram", error);
    if (status)
        opencl.clReleaseProgram(program);
    else
        *out = program;
    return status;
}

static xover_status compile(struct opencl_device *device, const struct program_source *source,
                            const char *options, cl_program *out)
{
    if (!device->hardware.has_compiler)
        return fail(XOVER_ERROR_UNAVAILABLE, "%s cannot be built, since opencl:%zu has no compiler",
                    source->name, device->index);
    char *text;
    if (asprintf(&text,
                 "#pragma OPENCL FP_CONTRACT OFF\n"
                 "#ifdef cl_khr_fp64\n"
                 "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                 "#endif\n"
                 "#line 1 \"%.200s\"\n%s",
                 strpbrk(source->name, "\"\\\n") ? "source" : source->name, source->text) < 0)
        return fail_memory();
    xover_status status = compile_text(device, source->name, text, options, out);
    free(text);
    return status;
}

xover_status opencl_build(struct device *handle, const struct program_source *source,
                          struct program **out)
{
    struct opencl_device *device = opencl_device(handle);
    struct opencl_program *program = calloc(1, sizeof *program);
    char *options = build_options(device, source);
    xover_status status =
        program && options ? pocl_check_resources(&device->hardware) : fail_memory();
    if (!status) {
        struct os_guard guard;
        os_guard_enter(&guard);
        if (source->image && source->image_bytes > 0)
            program->handle = load_image(device, source, options);
        if (!program->handle)
            status = compile(device, source, options, &program->handle);
        os_guard_leave(&guard);
    }
    free(options);
    if (status) {
        free(program);
        return status;
    }
    program->device = device;
    pthread_mutex_init(&program->lock, NULL);
    *out = (struct program *)program;
    return XOVER_OK;
}

static xover_status read_limits(struct opencl_device *device, struct opencl_entry *entry)
{
    cl_device_id id = device->hardware.id;
    cl_ulong used_local_bytes = 0;
    entry->limits = device->hardware.limits;
    xover_status status = OPENCL_CALL(device, clGetKernelInfo, entry->kernel, CL_KERNEL_NUM_ARGS,
                                      sizeof entry->argument_count, &entry->argument_count, NULL);
    if (!status)
        status = OPENCL_CALL(device, clGetKernelWorkGroupInfo, entry->kernel, id,
                             CL_KERNEL_WORK_GROUP_SIZE, sizeof entry->limits.group_items,
                             &entry->limits.group_items, NULL);
    if (!status)
        status =
            OPENCL_CALL(device, clGetKernelWorkGroupInfo, entry->kernel, id,
                        CL_KERNEL_LOCAL_MEM_SIZE, sizeof used_local_bytes, &used_local_bytes, NULL);
    entry->limits.declared_local_bytes = (size_t)used_local_bytes;
    return status;
}

static xover_status add_entry(struct opencl_program *program, const char *name)
{
    size_t name_bytes = strlen(name) + 1;
    struct opencl_entry *entry = calloc(1, sizeof *entry + name_bytes);
    if (!entry)
        return fail_memory();
    memcpy(entry->name, name, name_bytes);
    cl_int error;
    entry->kernel = opencl.clCreateKernel(program->handle, name, &error);
    xover_status status = opencl_check(program->device, "clCreateKernel", error);
    if (error == CL_INVALID_KERNEL_NAME)
        status = fail(XOVER_ERROR_DESCRIPTION, "the OpenCL source has no __kernel named %s", name);
    if (!status)
        status = read_limits(program->device, entry);
    if (status) {
        if (entry->kernel)
            opencl.clReleaseKernel(entry->kernel);
        free(entry);
        return status;
    }
    pthread_mutex_init(&entry->lock, NULL);
    entry->next = program->entries;
    program->entries = entry;
    return XOVER_OK;
}

xover_status opencl_find_entry(struct program *handle, const char *name, struct entry **out)
{
    struct opencl_program *program = (struct opencl_program *)handle;
    xover_status status = XOVER_OK;
    pthread_mutex_lock(&program->lock);
    struct opencl_entry *entry = program->entries;
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    if (!entry) {
        struct os_guard guard;
        os_guard_enter(&guard);
        status = add_entry(program, name);
        os_guard_leave(&guard);
        entry = status ? NULL : program->entries;
    }
    pthread_mutex_unlock(&program->lock);
    *out = (struct entry *)entry;
    return status;
}

/* A program has a place for each device of its context, and only ours is filled. */
static xover_status read_image(const struct opencl_program *program, void **image, size_t *bytes)
{
    enum {
        MAX_CONTEXT_DEVICES = 64
    };
    size_t sizes[MAX_CONTEXT_DEVICES] = {0}, sizes_bytes = 0, place = 0;
    xover_status status = OPENCL_CALL(program->device, clGetProgramInfo, program->handle,
                                      CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, &sizes_bytes);
    if (status)
        return status;
    while (place < MAX_CONTEXT_DEVICES && sizes[place] == 0)
        place++;
    if (place == MAX_CONTEXT_DEVICES)
        return fail(XOVER_ERROR_UNAVAILABLE, "opencl:%zu gives no compiled images",
                    program->device->index);
    void *images[MAX_CONTEXT_DEVICES] = {0};
    images[place] = malloc(sizes[place]);
    if (!images[place])
        return fail_memory();
    /* Rusticl aborts if it is offered more places than there are devices. */
    status = OPENCL_CALL(program->device, clGetProgramInfo, program->handle, CL_PROGRAM_BINARIES,
                         sizes_bytes / sizeof *sizes * sizeof *images, images, NULL);
    if (status) {
        free(images[place]);
        return status;
    }
    *image = images[place];
    *bytes = sizes[place];
    return XOVER_OK;
}

xover_status opencl_program_image(struct program *handle, void **image, size_t *bytes)
{
    const struct opencl_program *program = (struct opencl_program *)handle;
    struct os_guard guard; /* PoCL compiles now */
    xover_status status = pocl_check_linking(&program->device->hardware, true);
    if (status)
        return status;
    os_guard_enter(&guard);
    status = read_image(program, image, bytes);
    os_guard_leave(&guard);
    return status;
}

void opencl_destroy_program(struct program *handle)
{
    struct opencl_program *program = (struct opencl_program *)handle;
    while (program->entries) {
        struct opencl_entry *entry = program->entries;
        program->entries = entry->next;
        opencl.clReleaseKernel(entry->kernel);
        pthread_mutex_destroy(&entry->lock);
        free(entry);
    }
    opencl.clReleaseProgram(program->handle);
    pthread_mutex_destroy(&program->lock);
    free(program);
}
