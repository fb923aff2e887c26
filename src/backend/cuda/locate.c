/* Finds the GPU and the context in which the application's memory and stream can be used. */
#include "src/backend/cuda/cuda.h"

/* What the driver knows of a pointer: all zeros if nothing. */
struct pointer_facts {
    unsigned type, is_managed;
    int ordinal;
    CUcontext context; /* NULL in a pool or a reserved range, which suit every context of a GPU */
    CUdeviceptr range_start;
    size_t range_bytes;
};

static xover_status read_pointer(const void *pointer, struct pointer_facts *out)
{
    CUpointer_attribute names[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_CONTEXT,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
    };
    *out = (struct pointer_facts){0};
    void *values[] = {&out->type,    &out->is_managed,  &out->ordinal,
                      &out->context, &out->range_start, &out->range_bytes};
    CUresult error =
        cuda.cuPointerGetAttributes(XOVER_COUNT(names), names, values, (uintptr_t)pointer);
    return error == CUDA_ERROR_INVALID_VALUE ? XOVER_OK
                                             : cuda_check(NULL, "cuPointerGetAttributes", error);
}

static size_t bytes_left(const struct pointer_facts *facts, const void *pointer)
{
    return facts->range_bytes - (size_t)((uintptr_t)pointer - facts->range_start);
}

size_t cuda_pinned_bytes(const void *host)
{
    struct pointer_facts facts;
    if (read_pointer(host, &facts) || facts.type != CU_MEMORYTYPE_HOST || !facts.range_bytes)
        return 0;
    return bytes_left(&facts, host);
}

bool cuda_is_pinned(const void *host, size_t bytes)
{
    for (size_t done_bytes = 0, piece_bytes; done_bytes < bytes; done_bytes += piece_bytes) {
        piece_bytes = cuda_pinned_bytes((const char *)host + done_bytes);
        if (piece_bytes == 0)
            return false;
    }
    return true;
}

/* Managed and pinned memory can be used from every GPU. */
static bool is_on_one_gpu(const struct pointer_facts *facts)
{
    return facts->type == CU_MEMORYTYPE_DEVICE && !facts->is_managed;
}

/* NULL if the primary context is not active: retaining it would start it for nothing. */
static xover_status find_primary_context(CUdevice id, CUcontext *primary)
{
    unsigned flags;
    int is_active = 0;
    *primary = NULL;
    xover_status status = CUDA_CALL(NULL, cuDevicePrimaryCtxGetState, id, &flags, &is_active);
    if (status || !is_active)
        return status;
    status = CUDA_CALL(NULL, cuDevicePrimaryCtxRetain, primary, id);
    if (!status)
        (void)CUDA_CLEAN_UP(NULL, cuDevicePrimaryCtxRelease_v2, id);
    return status;
}

struct context_facts {
    CUcontext context;
    CUdevice gpu;      /* which is also its ordinal */
    CUcontext primary; /* of that GPU */
    CUcontext space;   /* whose memory it uses: a green context has that of the primary one */
};

static xover_status read_context(CUcontext context, struct context_facts *out)
{
    struct cuda_device device = {.context = context};
    void *green = NULL;
    *out = (struct context_facts){.context = context};
    xover_status status = cuda_push(&device);
    if (status)
        return status;
    status = CUDA_CALL(NULL, cuCtxGetDevice, &out->gpu);
    if (!status)
        status = find_primary_context(out->gpu, &out->primary);
    if (!status && context != out->primary && cuda.cuStreamGetGreenCtx) {
        CUresult error = cuda.cuStreamGetGreenCtx(CU_STREAM_LEGACY, &green);
        if (error != CUDA_ERROR_NOT_SUPPORTED)
            status = cuda_check(NULL, "cuStreamGetGreenCtx", error);
    }
    cuda_pop(&device);
    out->space = green ? out->primary : context;
    return status;
}

/* The context that the memory was made in, or else the primary one of its GPU. */
static xover_status read_owner(const struct pointer_facts *memory, struct context_facts *out)
{
    CUcontext context = memory->context;
    xover_status status = context ? XOVER_OK : find_primary_context(memory->ordinal, &context);
    if (!status && !context)
        return fail(XOVER_ERROR_ARGUMENT,
                    "the memory is on cuda:%d, which has no context; call cudaSetDevice first",
                    memory->ordinal);
    return status ? status : read_context(context, out);
}

/* XOVER_ERROR_ARGUMENT if kernels in that context cannot use the memory. */
static xover_status check_reach(const struct pointer_facts *memory,
                                const struct context_facts *user)
{
    struct context_facts owner;
    if (!is_on_one_gpu(memory) || memory->context == user->context)
        return XOVER_OK;
    if (user->gpu != memory->ordinal)
        return fail(XOVER_ERROR_ARGUMENT, "the memory is on cuda:%d, but the stream is on cuda:%d",
                    memory->ordinal, user->gpu);
    if (!memory->context)
        return XOVER_OK;
    xover_status status = read_context(memory->context, &owner);
    if (!status && owner.space != user->space)
        return fail(XOVER_ERROR_ARGUMENT, "the memory is of another CUDA context than the stream");
    return status;
}

/* The default stream is that of the current context, if the memory can be used there. */
static xover_status choose_default_context(const struct pointer_facts *memory,
                                           struct context_facts *out)
{
    CUcontext current = NULL;
    xover_status status = CUDA_CALL(NULL, cuCtxGetCurrent, &current);
    if (status || (current && !read_context(current, out) && !check_reach(memory, out)))
        return status;
    return read_owner(memory, out);
}

static xover_status choose_context(const struct pointer_facts *memory, CUstream stream,
                                   struct context_facts *out)
{
    if (stream == CU_STREAM_LEGACY)
        return choose_default_context(memory, out);
    CUcontext context = NULL;
    CUresult error = cuda.cuStreamGetCtx(stream, &context);
    if (error == CUDA_ERROR_INVALID_HANDLE || error == CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return fail(XOVER_ERROR_ARGUMENT, "%p is not a CUDA stream", (void *)stream);
    xover_status status = cuda_check(NULL, "cuStreamGetCtx", error);
    if (!status)
        status = read_context(context, out);
    return status ? status : check_reach(memory, out);
}

/* With a context current. An allocator that grows in place maps its range piece by piece. */
static xover_status check_mapped(CUdeviceptr pointer, size_t bytes)
{
    for (size_t mapped_bytes = 0; mapped_bytes < bytes;) {
        CUdeviceptr start;
        size_t piece_bytes;
        CUresult error = cuda.cuMemGetAddressRange_v2(&start, &piece_bytes, pointer + mapped_bytes);
        if (error == CUDA_ERROR_NOT_FOUND || error == CUDA_ERROR_INVALID_VALUE)
            return fail(XOVER_ERROR_ARGUMENT, "the memory has %zu bytes mapped, but %zu are needed",
                        mapped_bytes, bytes);
        if (error != CUDA_SUCCESS)
            return cuda_failure(NULL, "cuMemGetAddressRange_v2", error);
        mapped_bytes = (size_t)(start + piece_bytes - pointer);
    }
    return XOVER_OK;
}

/* With a context current. Some systems give registered memory another address on a GPU. */
static xover_status check_address(void *memory)
{
    CUpointer_attribute name = CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
    CUdeviceptr address = 0;
    void *value = &address;
    xover_status status =
        CUDA_CALL(NULL, cuPointerGetAttributes, 1, &name, &value, (uintptr_t)memory);
    if (!status && address != (uintptr_t)memory)
        return fail(XOVER_ERROR_ARGUMENT,
                    "the stream's GPU does not see the memory at %p; pass what "
                    "cudaHostGetDevicePointer gives",
                    memory);
    return status;
}

xover_status cuda_locate(void *memory, size_t bytes, void **queue, struct foreign *out)
{
    /* The legacy stream is ordered with every thread's own default stream. */
    CUstream stream = !*queue || *queue == CU_STREAM_PER_THREAD ? CU_STREAM_LEGACY : *queue;
    struct device_info devices[MAX_BACKEND_DEVICES];
    size_t count;
    struct pointer_facts facts;
    struct context_facts place = {0};
    xover_status status = cuda_list(devices, &count);
    if (!status)
        status = read_pointer(memory, &facts);
    if (status)
        return status;
    if (facts.type != CU_MEMORYTYPE_DEVICE && facts.type != CU_MEMORYTYPE_HOST)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%p is not CUDA device memory, nor managed or pinned memory", memory);
    if (facts.range_bytes > 0 && bytes_left(&facts, memory) < bytes)
        return fail(XOVER_ERROR_ARGUMENT, "the memory has %zu bytes, but %zu are needed",
                    bytes_left(&facts, memory), bytes);
    status = choose_context(&facts, stream, &place);
    struct cuda_device device = {.context = place.context};
    if (!status)
        status = cuda_hardware_at((size_t)place.gpu, &device.hardware);
    if (!status)
        status = cuda_push(&device);
    if (status)
        return status;
    status = is_on_one_gpu(&facts) ? check_mapped((uintptr_t)memory, bytes) : check_address(memory);
    cuda_pop(&device);
    if (status)
        return status;
    *queue = stream;
    /* All of CUDA's memory lies in the host's address space. */
    *out = (struct foreign){.index = (size_t)place.gpu,
                            .context = place.context == place.primary ? NULL : place.context,
                            .begin = (uintptr_t)memory,
                            .kernel_access = XOVER_READ_WRITE,
                            .host_access = XOVER_READ_WRITE};
    return XOVER_OK;
}
