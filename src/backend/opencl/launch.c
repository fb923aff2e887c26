/* Checks and queues the launches of OpenCL entries. */
#include "src/backend/opencl/opencl.h"
#include "src/os/driver.h"

#include <string.h>

static xover_status set_argument(struct opencl_device *device, const struct opencl_entry *entry,
                                 size_t index, size_t bytes, const void *value)
{
    cl_int error = opencl.clSetKernelArg(entry->kernel, (cl_uint)index, bytes, value);
    if (error != CL_INVALID_ARG_SIZE && error != CL_INVALID_ARG_VALUE)
        return opencl_check(device, "clSetKernelArg", error);
    if (!value)
        return fail(XOVER_ERROR_DESCRIPTION, "%s: argument %zu must be a __local pointer",
                    entry->name, index + 1);
    return fail(XOVER_ERROR_DESCRIPTION,
                "%s: argument %zu must take the %zu bytes that it is given", entry->name, index + 1,
                bytes);
}

/* Needs the entry's lock. */
static xover_status set_arguments(struct opencl_device *device, const struct opencl_entry *entry,
                                  const struct launch *launch)
{
    xover_status status = XOVER_OK;
    for (size_t i = 0; !status && i < launch->argument_count; i++)
        status = set_argument(device, entry, i, launch->argument_bytes[i], launch->arguments[i]);
    if (!status && launch->has_local) /* OpenCL refuses 0 bytes */
        status = set_argument(device, entry, launch->argument_count,
                              launch->local_bytes > 0 ? launch->local_bytes : 1, NULL);
    return status;
}

/* A driver may put off compiling until a launch. PoCL does it for each size of group, and again
 * for grids of 65,535 items or more along an axis. A bit for each power of two covers that. */
static uint64_t grid_width_bit(const struct launch *launch)
{
    uint64_t widths = 0;
    for (size_t axis = 0; axis < 3; axis++)
        widths |= (uint64_t)launch->groups[axis] * launch->group_size[axis] + 1;
    return UINT64_C(1) << (63 - __builtin_clzll(widths | 1));
}

/* Needs the entry's lock. MAX_KNOWN_GROUPS if it has had no such group lately. */
static size_t find_group(const struct opencl_entry *entry, const struct launch *launch)
{
    size_t i = 0;
    while (i < MAX_KNOWN_GROUPS &&
           memcmp(entry->known[i].size, launch->group_size, sizeof launch->group_size) != 0)
        i++;
    return i;
}

/* Needs the entry's lock. */
static bool may_compile(const struct opencl_entry *entry, const struct launch *launch)
{
    size_t i = find_group(entry, launch);
    return i == MAX_KNOWN_GROUPS || !(entry->known[i].grid_widths & grid_width_bit(launch));
}

/* Needs the entry's lock. */
static void note_compiled(struct opencl_entry *entry, const struct launch *launch)
{
    size_t i = find_group(entry, launch);
    if (i == MAX_KNOWN_GROUPS) {
        i = entry->group_count++ % MAX_KNOWN_GROUPS;
        memcpy(entry->known[i].size, launch->group_size, sizeof launch->group_size);
        entry->known[i].grid_widths = 0;
    }
    entry->known[i].grid_widths |= grid_width_bit(launch);
}

const struct launch_limits *opencl_entry_limits(const struct entry *entry)
{
    return &((const struct opencl_entry *)entry)->limits;
}

xover_status opencl_check_launch(struct device *device, struct entry *handle,
                                 const struct launch *launch)
{
    struct opencl_entry *entry = (struct opencl_entry *)handle;
    size_t argument_count = launch->argument_count + launch->has_local;
    if (argument_count != entry->argument_count)
        return fail(XOVER_ERROR_DESCRIPTION, "%s takes %u arguments, but is given %zu", entry->name,
                    entry->argument_count, argument_count);
    xover_status status = check_geometry(entry->name, launch, &entry->limits);
    if (status)
        return status;
    pthread_mutex_lock(&entry->lock);
    if (may_compile(entry, launch)) {
        status = pocl_check_linking(&opencl_device(device)->hardware, launch->is_forced);
        if (!status) /* OpenCL tells an argument's size only by refusing another. */
            status = set_arguments(opencl_device(device), entry, launch);
    }
    pthread_mutex_unlock(&entry->lock);
    return status;
}

static xover_status enqueue(struct opencl_device *device, cl_command_queue queue,
                            const struct opencl_entry *entry, const struct launch *launch)
{
    xover_status status = set_arguments(device, entry, launch);
    if (status)
        return status;
    size_t items[3];
    cl_uint axes = 1;
    for (cl_uint axis = 0; axis < 3; axis++) {
        items[axis] = launch->groups[axis] * launch->group_size[axis];
        if (items[axis] > 1)
            axes = axis + 1;
    }
    return OPENCL_CALL(device, clEnqueueNDRangeKernel, queue, entry->kernel, axes, NULL, items,
                       launch->group_size, 0, NULL, NULL);
}

static xover_status enqueue_first(struct opencl_device *device, cl_command_queue queue,
                                  struct opencl_entry *entry, const struct launch *launch)
{
    struct os_guard guard;
    os_guard_enter(&guard);
    xover_status status = enqueue(device, queue, entry, launch);
    os_guard_leave(&guard);
    if (!status)
        note_compiled(entry, launch);
    return status;
}

xover_status opencl_launch(struct device *handle, void *queue, struct entry *entry_handle,
                           const struct launch *launch)
{
    struct opencl_device *device = opencl_device(handle);
    struct opencl_entry *entry = (struct opencl_entry *)entry_handle;
    pthread_mutex_lock(&entry->lock);
    xover_status status = may_compile(entry, launch) ? enqueue_first(device, queue, entry, launch)
                                                     : enqueue(device, queue, entry, launch);
    pthread_mutex_unlock(&entry->lock);
    return status;
}
