/* Loads CUDA modules and launches their entries. */
#include "src/backend/cuda/cuda.h"
#include "src/os/driver.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct cuda_entry {
    struct cuda_entry *next;
    CUfunction function;
    struct launch_limits limits;
    bool knows_arguments;
    size_t argument_count; /* counted no further than one more than a launch can give */
    size_t argument_bytes[MAX_LAUNCH_ARGUMENTS + 1];
    char name[];
};

struct cuda_program {
    struct cuda_device *device;
    CUmodule module;
    char *image;
    size_t image_bytes;
    pthread_mutex_t lock; /* of the entries */
    struct cuda_entry *entries;
};

/* Loads program->image, and drops it if the driver refuses it. */
static xover_status load_module(struct cuda_program *program)
{
    xover_status status = cuda_push(program->device);
    if (!status) {
        status = CUDA_CALL(program->device, cuModuleLoadData, &program->module, program->image);
        cuda_pop(program->device);
    }
    if (status) {
        free(program->image);
        program->image = NULL;
    }
    return status;
}

/* The driver is given no length, so the copy ends in a NUL for PTX and is aligned for a CUBIN. */
static xover_status load_copy(struct cuda_program *program, const void *image, size_t bytes)
{
    program->image = calloc(bytes + 1, 1);
    if (!program->image)
        return fail_memory();
    memcpy(program->image, image, bytes);
    program->image_bytes = bytes;
    return load_module(program);
}

/* After NVRTC has failed, whose reason a second failure keeps: mending either is a way out. */
static xover_status load_embedded(struct cuda_program *program, const char *ptx)
{
    char reason[MESSAGE_BYTES] = "";
    text_append(reason, sizeof reason, "%s", xover_last_error());
    xover_status status = load_copy(program, ptx, strlen(ptx) + 1);
    if (status)
        return fail(status, "the embedded PTX does not load (%s), and %s", xover_last_error(),
                    reason);
    return XOVER_OK;
}

static xover_status load_program(struct cuda_program *program, const struct program_source *source)
{
    xover_status status;
    if (source->image && source->image_bytes > 0) {
        status = load_copy(program, source->image, source->image_bytes);
        if (!status || status == XOVER_ERROR_MEMORY || atomic_load(&program->device->is_lost))
            return status;
    }
    status = cuda_compile(program->device, source, &program->image, &program->image_bytes);
    if (!status)
        status = load_module(program);
    return status == XOVER_ERROR_UNAVAILABLE && source->ptx ? load_embedded(program, source->ptx)
                                                            : status;
}

xover_status cuda_build(struct device *device, const struct program_source *source,
                        struct program **out)
{
    struct cuda_program *program = calloc(1, sizeof *program);
    if (!program)
        return fail_memory();
    program->device = cuda_device(device);
    struct os_guard guard;
    os_guard_enter(&guard);
    xover_status status = load_program(program, source);
    os_guard_leave(&guard);
    if (status) {
        free(program);
        return status;
    }
    pthread_mutex_init(&program->lock, NULL);
    *out = (struct program *)program;
    return XOVER_OK;
}

/* The driver takes the arguments' sizes from the image, and reads past one that is shorter. */
static xover_status read_arguments(struct cuda_device *device, struct cuda_entry *entry)
{
    if (!cuda.cuFuncGetParamInfo)
        return XOVER_OK;
    for (; entry->argument_count < XOVER_COUNT(entry->argument_bytes); entry->argument_count++) {
        size_t offset, index = entry->argument_count;
        CUresult error =
            cuda.cuFuncGetParamInfo(entry->function, index, &offset, &entry->argument_bytes[index]);
        if (error == CUDA_ERROR_INVALID_VALUE)
            break;
        if (error == CUDA_ERROR_NOT_SUPPORTED)
            return XOVER_OK;
        if (error != CUDA_SUCCESS)
            return cuda_failure(device, "cuFuncGetParamInfo", error);
    }
    entry->knows_arguments = true;
    return XOVER_OK;
}

/* With the context current. */
static xover_status read_entry(const struct cuda_program *program, struct cuda_entry *entry)
{
    struct cuda_device *device = program->device;
    CUresult error = cuda.cuModuleGetFunction(&entry->function, program->module, entry->name);
    if (error == CUDA_ERROR_NOT_FOUND)
        return fail(XOVER_ERROR_DESCRIPTION,
                    "the CUDA source has no extern \"C\" __global__ function named %s",
                    entry->name);
    int group_items = 0, used_local_bytes = 0;
    xover_status status = cuda_check(device, "cuModuleGetFunction", error);
    if (!status)
        status = CUDA_CALL(device, cuFuncGetAttribute, &group_items,
                           CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, entry->function);
    if (!status)
        status = CUDA_CALL(device, cuFuncGetAttribute, &used_local_bytes,
                           CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, entry->function);
    if (status)
        return status;
    entry->limits = device->hardware.limits;
    entry->limits.group_items = (size_t)group_items;
    entry->limits.declared_local_bytes = (size_t)used_local_bytes;
    return read_arguments(device, entry);
}

static xover_status add_entry(struct cuda_program *program, const char *name)
{
    size_t name_bytes = strlen(name) + 1;
    struct cuda_entry *entry = calloc(1, sizeof *entry + name_bytes);
    if (!entry)
        return fail_memory();
    memcpy(entry->name, name, name_bytes);
    xover_status status = cuda_push(program->device);
    if (!status) {
        status = read_entry(program, entry);
        cuda_pop(program->device);
    }
    if (status) {
        free(entry);
        return status;
    }
    entry->next = program->entries;
    program->entries = entry;
    return XOVER_OK;
}

xover_status cuda_find_entry(struct program *handle, const char *name, struct entry **out)
{
    struct cuda_program *program = (struct cuda_program *)handle;
    xover_status status = XOVER_OK;
    pthread_mutex_lock(&program->lock);
    struct cuda_entry *entry = program->entries;
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    if (!entry) {
        status = add_entry(program, name);
        entry = status ? NULL : program->entries;
    }
    pthread_mutex_unlock(&program->lock);
    *out = (struct entry *)entry;
    return status;
}

xover_status cuda_program_image(struct program *handle, void **image, size_t *bytes)
{
    const struct cuda_program *program = (struct cuda_program *)handle;
    *image = malloc(program->image_bytes);
    if (!*image)
        return fail_memory();
    memcpy(*image, program->image, program->image_bytes);
    *bytes = program->image_bytes;
    return XOVER_OK;
}

void cuda_destroy_program(struct program *handle)
{
    struct cuda_program *program = (struct cuda_program *)handle;
    if (cuda_push_to_clean_up(program->device)) {
        (void)CUDA_CLEAN_UP(program->device, cuModuleUnload, program->module);
        cuda_pop(program->device);
    }
    while (program->entries) {
        struct cuda_entry *entry = program->entries;
        program->entries = entry->next;
        free(entry);
    }
    pthread_mutex_destroy(&program->lock);
    free(program->image);
    free(program);
}

static xover_status check_arguments(const struct cuda_entry *entry, const struct launch *launch)
{
    if (!entry->knows_arguments)
        return XOVER_OK;
    if (launch->argument_count != entry->argument_count)
        return fail(XOVER_ERROR_DESCRIPTION, "%s takes %zu arguments, but is given %zu",
                    entry->name, entry->argument_count, launch->argument_count);
    for (size_t i = 0; i < launch->argument_count; i++)
        if (launch->argument_bytes[i] != entry->argument_bytes[i])
            return fail(XOVER_ERROR_DESCRIPTION,
                        "%s: argument %zu must take the %zu bytes that it is given, not %zu",
                        entry->name, i + 1, launch->argument_bytes[i], entry->argument_bytes[i]);
    return XOVER_OK;
}

const struct launch_limits *cuda_entry_limits(const struct entry *entry)
{
    return &((const struct cuda_entry *)entry)->limits;
}

xover_status cuda_check_launch(struct device *device, struct entry *handle,
                               const struct launch *launch)
{
    (void)device;
    const struct cuda_entry *entry = (struct cuda_entry *)handle;
    xover_status status = check_arguments(entry, launch);
    return status ? status : check_geometry(entry->name, launch, &entry->limits);
}

xover_status cuda_launch(struct device *handle, void *queue, struct entry *entry_handle,
                         const struct launch *launch)
{
    struct cuda_device *device = cuda_device(handle);
    const struct cuda_entry *entry = (struct cuda_entry *)entry_handle;
    xover_status status =
        launch->may_capture ? cuda_push(device) : cuda_push_for_stream(device, queue);
    if (status)
        return status;
    const size_t *groups = launch->groups, *size = launch->group_size;
    status =
        CUDA_CALL(device, cuLaunchKernel, entry->function, (unsigned)groups[0], (unsigned)groups[1],
                  (unsigned)groups[2], (unsigned)size[0], (unsigned)size[1], (unsigned)size[2],
                  (unsigned)launch->local_bytes, queue, (void **)launch->arguments, NULL);
    cuda_pop(device);
    return status;
}
