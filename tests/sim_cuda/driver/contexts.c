/* Primary and created contexts, and each thread's stack of them. */
#include "driver.h"

#include <stdlib.h>

enum {
    MAX_CONTEXT_DEPTH = 64, /* only a missing pop goes deeper */
};

static _Thread_local CUcontext stack[MAX_CONTEXT_DEPTH];
static _Thread_local unsigned depth;
/* Destroyed ones stay here, since other threads' stacks may still hold them. */
static CUcontext created_contexts;
static unsigned long long last_id;

CUcontext current_context(void)
{
    return depth ? stack[depth - 1] : NULL;
}

unsigned context_depth(void)
{
    return depth;
}

static CUresult check_alive(CUcontext context)
{
    if (!context)
        return FAIL(CUDA_ERROR_INVALID_CONTEXT, "no context is current");
    if (!context->id)
        return FAIL(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context was destroyed or reset");
    return CUDA_SUCCESS;
}

/* A sticky error leaves the message of its cause in place. */
CUresult check_context(CUcontext context)
{
    TRY(check_alive(context));
    return context->device->sticky_error;
}

static CUresult push(CUcontext context)
{
    if (depth == MAX_CONTEXT_DEPTH)
        return FAIL(CUDA_ERROR_OUT_OF_MEMORY, "%d contexts were pushed and not popped", depth);
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

static void clear_context(CUcontext context)
{
    finish_context(NULL);
    destroy_streams_of(context);
    destroy_events_of(context);
    unload_modules_of(context);
    free_memory_of(context, NULL);
    context->id = 0;
}

static void release(CUcontext context)
{
    if (context->retains == 1)
        clear_context(context);
    context->retains--;
    counters.live_context_retains--;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice ordinal)
{
    ENTER(NEEDS_INIT);
    struct device *device;
    REQUIRE(context);
    TRY(find_device(ordinal, &device));
    if (!device->primary.id) {
        TRY(device->sticky_error);
        TRY(check_unsafe_call());
        device->primary.id = ++last_id;
    }
    device->primary.retains++;
    counters.live_context_retains++;
    *context = &device->primary;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice ordinal)
{
    ENTER(NEEDS_INIT);
    struct device *device;
    TRY(find_device(ordinal, &device));
    if (!device->primary.retains)
        return FAIL(CUDA_ERROR_INVALID_CONTEXT, "the primary context is not retained");
    if (device->primary.retains == 1)
        TRY(check_unsafe_call());
    release(&device->primary);
    return CUDA_SUCCESS;
}

/* It stays retained, and the next retain starts it again under the same handle. */
CUresult cuDevicePrimaryCtxReset(CUdevice ordinal)
{
    ENTER(NEEDS_INIT);
    struct device *device;
    TRY(find_device(ordinal, &device));
    clear_context(&device->primary);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned *flags, int *active)
{
    ENTER(NEEDS_INIT);
    struct device *device;
    REQUIRE(flags && active);
    TRY(find_device(ordinal, &device));
    *flags = device->primary.flags;
    *active = device->primary.id != 0;
    return CUDA_SUCCESS;
}

static CUresult add_context(CUcontext *out, unsigned flags, CUdevice ordinal, bool is_green)
{
    struct device *device;
    REQUIRE(out && depth < MAX_CONTEXT_DEPTH);
    TRY(find_device(ordinal, &device));
    TRY(device->sticky_error);
    CUcontext context = malloc(sizeof *context);
    if (!context)
        return FAIL(CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    *context = (struct CUctx_st){created_contexts, device, 1, flags, ++last_id, is_green};
    *out = created_contexts = context;
    counters.live_context_retains++;
    return CUDA_SUCCESS;
}

static CUresult create_context(CUcontext *out, unsigned flags, CUdevice ordinal)
{
    TRY(add_context(out, flags, ordinal, false));
    return push(*out);
}

/* Toolkit 13 renames cuCtxCreate to the second of these, and earlier ones to the first. */
EXPORTED CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice ordinal);
CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice ordinal)
{
    ENTER(NEEDS_INIT);
    return create_context(context, flags, ordinal);
}

#if CUDA_VERSION >= 13000
CUresult cuCtxCreate_v4(CUcontext *context, CUctxCreateParams *parameters, unsigned flags,
                        CUdevice ordinal)
{
    ENTER(NEEDS_INIT);
    REQUIRE(!parameters || (!parameters->numExecAffinityParams && !parameters->cigParams));
    return create_context(context, flags, ordinal);
}
#endif

CUresult cuCtxDestroy(CUcontext context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(context);
    TRY(check_alive(context));
    if (context == &context->device->primary)
        return FAIL(CUDA_ERROR_INVALID_CONTEXT, "a primary context is released, not destroyed");
    release(context);
    depth -= current_context() == context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(context);
    return push(context);
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    ENTER(NEEDS_INIT);
    if (!depth)
        return FAIL(CUDA_ERROR_INVALID_CONTEXT, "no context is current");
    if (context)
        *context = current_context();
    depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(context);
    *context = current_context();
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    ENTER(NEEDS_INIT);
    depth -= depth > 0;
    return context ? push(context) : CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *ordinal)
{
    ENTER(NEEDS_INIT);
    REQUIRE(ordinal);
    TRY(check_alive(current_context()));
    *ordinal = current_context()->device->ordinal;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    ENTER(NEEDS_CONTEXT);
    for (CUstream stream = streams; stream; stream = stream->next)
        if (stream->capture && stream->context == current_context())
            return spoil_capture(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                                 "one of the context's streams is capturing");
    TRY(check_unsafe_call());
    counters.synchronizations++;
    finish_context(current_context());
    return check_context(current_context());
}

#if CUDA_VERSION < 12000
EXPORTED CUresult cuCtxGetId(CUcontext context, unsigned long long *id);
#endif
CUresult cuCtxGetId(CUcontext context, unsigned long long *id)
{
    ENTER(NEEDS_INIT);
    REQUIRE(context && id);
    TRY(check_alive(context));
    *id = context->id;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12040
/* Multiprocessors are not simulated, so neither these two nor a green context share any out. */
CUresult cuDeviceGetDevResource(CUdevice ordinal, CUdevResource *resource, CUdevResourceType type)
{
    ENTER(NEEDS_INIT);
    struct device *device;
    REQUIRE(resource && type == CU_DEV_RESOURCE_TYPE_SM);
    *resource = (CUdevResource){.type = type};
    return find_device(ordinal, &device);
}

CUresult cuDevResourceGenerateDesc(CUdevResourceDesc *description, CUdevResource *resources,
                                   unsigned count)
{
    ENTER(NEEDS_INIT);
    REQUIRE(description && resources && count == 1);
    *description = (CUdevResourceDesc)resources;
    return CUDA_SUCCESS;
}

/* A CUgreenCtx is the address of its CUcontext. */
CUresult cuGreenCtxCreate(CUgreenCtx *green, CUdevResourceDesc description, CUdevice ordinal,
                          unsigned flags)
{
    ENTER(NEEDS_INIT);
    CUcontext context;
    REQUIRE(green && description && flags == CU_GREEN_CTX_DEFAULT_STREAM);
    TRY(add_context(&context, 0, ordinal, true));
    *green = (CUgreenCtx)context;
    return CUDA_SUCCESS;
}

CUresult cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx green)
{
    ENTER(NEEDS_INIT);
    REQUIRE(context && green);
    *context = (CUcontext)green;
    return check_alive(*context);
}

CUresult cuGreenCtxDestroy(CUgreenCtx green)
{
    ENTER(NEEDS_INIT);
    TRY(check_alive((CUcontext)green));
    release((CUcontext)green);
    return CUDA_SUCCESS;
}
#endif
