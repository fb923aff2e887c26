/* Modules, their functions, and launches. A CUfunction is the address of a ptx_kernel. */
#include "driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct CUmod_st {
    struct CUmod_st *next;
    CUcontext context;
    struct ptx_module *code;
    struct ptx_memory memory;
    bool ran_out_of_memory;
};

struct function {
    CUmodule module;
    const struct ptx_kernel *kernel;
};

struct launch {
    struct work work;
    struct function function;
    struct ptx_launch shape;
    unsigned char parameters[];
};

static CUmodule modules;

static bool allocate_variable(void *owner, size_t bytes, struct ptx_region *region)
{
    CUmodule module = owner;
    if (allocate_on_device(module->context, module, bytes, region) != CUDA_SUCCESS)
        module->ran_out_of_memory = true;
    return !module->ran_out_of_memory;
}

static bool find_reachable(void *owner, uint64_t address, struct ptx_region *region)
{
    const struct allocation *allocation = find_allocation(address);
    if (!is_reachable(allocation, ((CUmodule)owner)->context))
        return false;
    *region = mapped_region(allocation, address, true);
    return region->bytes > 0;
}

static void free_module(CUmodule module)
{
    free_memory_of(module->context, module);
    ptx_unload(module->code);
    free(module);
}

static CUresult load_module(CUmodule *out, const void *image)
{
    char *text, message[PTX_MESSAGE_BYTES];
    REQUIRE(out && image);
    TRY(check_unsafe_call());
    TRY(extract_ptx(image, current_context()->device->architecture, &text));
    CUmodule module = malloc(sizeof *module);
    if (module) {
        *module = (struct CUmod_st){.next = modules,
                                    .context = current_context(),
                                    .memory = {module, allocate_variable, find_reachable}};
        module->code = ptx_load(text, &module->memory, message);
    }
    free(text);
    if (!module)
        return FAIL(CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    if (!module->code) {
        bool out_of_memory = module->ran_out_of_memory;
        free_module(module);
        return FAIL(out_of_memory ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_INVALID_PTX, "%s",
                    message);
    }
    *out = modules = module;
    counters.module_loads++;
    counters.live_modules++;
    return CUDA_SUCCESS;
}

static void unload_modules(CUcontext context, CUmodule only)
{
    finish_context(context);
    for (CUmodule *link = &modules; *link;) {
        CUmodule module = *link;
        if (module->context != context || (only && module != only)) {
            link = &module->next;
            continue;
        }
        *link = module->next;
        counters.live_modules--;
        free_module(module);
    }
}

void unload_modules_of(CUcontext context)
{
    unload_modules(context, NULL);
}

static CUresult check_module(CUmodule handle)
{
    for (CUmodule module = modules; module; module = module->next)
        if (module == handle && module->context == current_context())
            return CUDA_SUCCESS;
    return FAIL(CUDA_ERROR_INVALID_HANDLE, "%p is not a module of the current context",
                (void *)handle);
}

static CUresult find_function(CUfunction handle, struct function *function)
{
    for (CUmodule module = modules; module; module = module->next) {
        for (size_t i = 0; i < module->code->kernel_count; i++) {
            if ((CUfunction)&module->code->kernels[i] == handle) {
                *function = (struct function){module, &module->code->kernels[i]};
                return check_module(module);
            }
        }
    }
    return FAIL(CUDA_ERROR_INVALID_HANDLE, "%p is not a function", (void *)handle);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER(NEEDS_CONTEXT);
    return load_module(module, image);
}

/* The options steer or log a compilation that does not happen here. */
CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned option_count,
                            CUjit_option *options, void **values)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(option_count == 0 || (options && values));
    return load_module(module, image);
}

CUresult cuModuleUnload(CUmodule module)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_module(module));
    TRY(check_unsafe_call());
    unload_modules(module->context, module);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(function && name);
    TRY(check_module(module));
    for (size_t i = 0; i < module->code->kernel_count; i++) {
        if (strcmp(module->code->kernels[i].name, name) == 0) {
            *function = (CUfunction)&module->code->kernels[i];
            return CUDA_SUCCESS;
        }
    }
    return FAIL(CUDA_ERROR_NOT_FOUND, "the module has no kernel '%s'", name);
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(name);
    TRY(check_module(module));
    for (size_t i = 0; i < module->code->variable_count; i++) {
        const struct ptx_variable *variable = &module->code->variables[i];
        if (strcmp(variable->name, name) != 0)
            continue;
        if (address)
            *address = variable->region.address;
        if (bytes)
            *bytes = variable->region.bytes;
        return CUDA_SUCCESS;
    }
    return FAIL(CUDA_ERROR_NOT_FOUND, "the module has no variable '%s'", name);
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction handle)
{
    ENTER(NEEDS_CONTEXT);
    struct function function;
    REQUIRE(value);
    TRY(find_function(handle, &function));
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        *value = (int)function.kernel->max_threads;
        break;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
        *value = (int)function.kernel->shared_bytes;
        break;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        *value = MAX_SHARED_BYTES - (int)function.kernel->shared_bytes;
        break;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
        *value = (int)function.kernel->local_bytes;
        break;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
        *value = function.module->context->device->architecture;
        break;
    default:
        return FAIL(CUDA_ERROR_INVALID_VALUE, "attribute %d is not simulated", (int)attribute);
    }
    return CUDA_SUCCESS;
}

#if CUDA_VERSION < 12040
EXPORTED CUresult cuFuncGetParamInfo(CUfunction handle, size_t index, size_t *offset_bytes,
                                     size_t *bytes);
#endif
CUresult cuFuncGetParamInfo(CUfunction handle, size_t index, size_t *offset_bytes, size_t *bytes)
{
    ENTER(NEEDS_CONTEXT);
    struct function function;
    TRY(find_function(handle, &function));
    if (index >= function.kernel->parameter_count) /* how callers count them: not worth a message */
        return CUDA_ERROR_INVALID_VALUE;
    if (offset_bytes)
        *offset_bytes = function.kernel->parameters[index].offset_bytes;
    if (bytes)
        *bytes = function.kernel->parameters[index].bytes;
    return CUDA_SUCCESS;
}

static CUresult run_launch(struct work *work)
{
    static const CUresult errors[] = {
        [PTX_FAULT_ADDRESS] = CUDA_ERROR_ILLEGAL_ADDRESS,
        [PTX_FAULT_ALIGNMENT] = CUDA_ERROR_MISALIGNED_ADDRESS,
        [PTX_FAULT_SYNCHRONIZATION] = CUDA_ERROR_LAUNCH_FAILED,
        [PTX_FAULT_TRAP] = CUDA_ERROR_LAUNCH_FAILED,
        [PTX_FAULT_ASSERT] = CUDA_ERROR_ASSERT,
        [PTX_FAULT_HOST_MEMORY] = CUDA_ERROR_UNKNOWN,
    };
    const struct launch *launch = (const struct launch *)work;
    char message[PTX_MESSAGE_BYTES];
    enum ptx_fault fault =
        ptx_run(launch->function.kernel, &launch->shape, &launch->function.module->memory, message);
    return fault ? FAIL(errors[fault], "%s", message) : CUDA_SUCCESS;
}

static CUresult check_shape(const struct ptx_kernel *kernel, const struct ptx_launch *shape)
{
    const unsigned *grid = shape->grid, *block = shape->block;
    REQUIRE(grid[0] && grid[1] && grid[2] && block[0] && block[1] && block[2]);
    REQUIRE(grid[0] <= INT32_MAX && grid[1] <= MAX_GRID_HEIGHT && grid[2] <= MAX_GRID_HEIGHT);
    REQUIRE(block[0] <= PTX_MAX_BLOCK_THREADS && block[1] <= PTX_MAX_BLOCK_THREADS);
    REQUIRE(block[2] <= MAX_BLOCK_DEPTH);
    REQUIRE(block[0] * block[1] * block[2] <= kernel->max_threads);
    REQUIRE(!kernel->required_block[0] ||
            memcmp(block, kernel->required_block, sizeof shape->block) == 0);
    REQUIRE(kernel->shared_bytes + shape->dynamic_shared_bytes <= MAX_SHARED_BYTES);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream_handle, void **arguments, void **extra)
{
    ENTER(NEEDS_CONTEXT);
    struct ptx_launch shape = {
        {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, NULL};
    struct function function;
    CUstream stream;
    TRY(find_function(handle, &function));
    TRY(find_stream(stream_handle, &stream));
    if (stream->context != current_context())
        return FAIL(CUDA_ERROR_INVALID_HANDLE, "the stream belongs to another context");
    const struct ptx_kernel *kernel = function.kernel;
    TRY(check_shape(kernel, &shape));
    REQUIRE(!extra && (arguments || kernel->parameter_count == 0));

    struct launch *launch = calloc(1, sizeof *launch + kernel->parameter_bytes);
    if (!launch)
        return FAIL(CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    shape.parameters = launch->parameters;
    *launch = (struct launch){{.run = run_launch}, function, shape};
    for (size_t i = 0; i < kernel->parameter_count; i++)
        memcpy(launch->parameters + kernel->parameters[i].offset_bytes, arguments[i],
               kernel->parameters[i].bytes);
    TRY(enqueue(stream, &launch->work));
    counters.launches++;
    return CUDA_SUCCESS;
}
