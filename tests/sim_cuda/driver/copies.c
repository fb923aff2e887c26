/* Copies and fills. Each is checked when it is asked for, and done as late as CUDA allows. */
#include "driver.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* One end of a copy, as the caller gave it. */
struct end {
    CUmemorytype type;
    uint64_t address;
    size_t pitch_bytes;
};

struct request {
    struct end to, from;
    size_t row_bytes, rows;
};

struct copy {
    struct work work;
    unsigned char *to;
    const unsigned char *from;
    struct request request; /* with UNIFIED resolved */
    unsigned char staged[];
};

struct fill {
    struct work work;
    unsigned char *to;
    uint32_t value;
    size_t element_bytes, count;
};

/* Where the end's bytes really lie. Pageable host memory cannot be checked. */
static CUresult resolve(struct end *end, size_t row_bytes, size_t rows, unsigned char **data)
{
    const struct allocation *allocation = find_allocation(end->address);
    size_t bytes;
    REQUIRE(end->address && (rows == 1 || end->pitch_bytes >= row_bytes));
    REQUIRE(!__builtin_mul_overflow(rows - 1, end->pitch_bytes, &bytes));
    REQUIRE(!__builtin_add_overflow(bytes, row_bytes, &bytes));
    if (end->type == CU_MEMORYTYPE_HOST && is_on_device(allocation))
        return FAIL(CUDA_ERROR_INVALID_VALUE, "0x%" PRIx64 " is not host memory", end->address);
    if (end->type == CU_MEMORYTYPE_DEVICE && !allocation)
        return FAIL(CUDA_ERROR_INVALID_VALUE, "0x%" PRIx64 " is not device memory", end->address);
    end->type = is_on_device(allocation) ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
    if (!allocation) {
        *data = (unsigned char *)end->address;
        return CUDA_SUCCESS;
    }
    struct ptx_region region = mapped_region(allocation, end->address, true);
    size_t offset_bytes = end->address - region.address;
    if (bytes > region.bytes - offset_bytes)
        return FAIL(CUDA_ERROR_INVALID_VALUE,
                    "%zu bytes at offset %zu overrun an allocation of %" PRIu64, bytes,
                    offset_bytes, region.bytes);
    *data = region.data + offset_bytes;
    return CUDA_SUCCESS;
}

static void copy_rows(unsigned char *to, size_t to_pitch_bytes, const unsigned char *from,
                      const struct request *request)
{
    for (size_t row = 0; row < request->rows; row++)
        memmove(to + row * to_pitch_bytes, from + row * request->from.pitch_bytes,
                request->row_bytes);
}

static CUresult run_copy(struct work *work)
{
    const struct copy *copy = (const struct copy *)work;
    const struct request *request = &copy->request;
    copy_rows(copy->to, request->to.pitch_bytes, copy->from, request);
    if (request->to.type != request->from.type)
        delay(request->to.type == CU_MEMORYTYPE_HOST ? "SIM_CUDA_DOWNLOAD_DELAY_MS"
                                                     : "SIM_CUDA_UPLOAD_DELAY_MS");
    return CUDA_SUCCESS;
}

static void count_copy(const struct request *request)
{
    size_t bytes = request->row_bytes * request->rows;
    bool from_device = request->from.type == CU_MEMORYTYPE_DEVICE;
    bool to_device = request->to.type == CU_MEMORYTYPE_DEVICE;
    if (from_device && to_device) {
        counters.device_copy_bytes += bytes;
    } else if (to_device) {
        counters.uploads++;
        counters.upload_bytes += bytes;
    } else if (from_device) {
        counters.downloads++;
        counters.download_bytes += bytes;
    }
}

/* Of the "synchronous" copies, one between devices does not wait, and one from pageable memory
 * waits only until its source has been staged. */
static CUresult start_copy(struct request request, CUstream handle, bool synchronous)
{
    CUstream stream;
    unsigned char *to, *from;
    TRY(find_stream(handle, &stream));
    if (!request.row_bytes || !request.rows)
        return CUDA_SUCCESS;
    TRY(resolve(&request.to, request.row_bytes, request.rows, &to));
    TRY(resolve(&request.from, request.row_bytes, request.rows, &from));
    bool to_device = request.to.type == CU_MEMORYTYPE_DEVICE;
    bool staged = synchronous && to_device && !find_allocation(request.from.address);
    if (staged)
        TRY(finish_stream(stream));

    struct copy *copy = malloc(sizeof *copy + (staged ? request.row_bytes * request.rows : 0));
    if (!copy)
        return FAIL(CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    *copy = (struct copy){{.run = run_copy}, to, from, request};
    if (staged) {
        copy_rows(copy->staged, request.row_bytes, from, &request);
        copy->from = copy->staged;
        copy->request.from.pitch_bytes = request.row_bytes;
    }
    TRY(enqueue(stream, &copy->work));
    count_copy(&request);
    bool within_devices = to_device && request.from.type == CU_MEMORYTYPE_DEVICE;
    return synchronous && !staged && !within_devices ? finish_stream(stream) : CUDA_SUCCESS;
}

static struct end host(const void *pointer)
{
    return (struct end){CU_MEMORYTYPE_HOST, (uintptr_t)pointer, 0};
}

static struct end device(CUdeviceptr address)
{
    return (struct end){CU_MEMORYTYPE_DEVICE, address, 0};
}

static struct end either(CUdeviceptr address)
{
    return (struct end){CU_MEMORYTYPE_UNIFIED, address, 0};
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return start_copy((struct request){device(to), host(from), bytes, 1}, NULL, true);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return start_copy((struct request){host(to), device(from), bytes, 1}, NULL, true);
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return start_copy((struct request){device(to), device(from), bytes, 1}, NULL, true);
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return start_copy((struct request){either(to), either(from), bytes, 1}, NULL, true);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    return start_copy((struct request){device(to), host(from), bytes, 1}, stream, false);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    return start_copy((struct request){host(to), device(from), bytes, 1}, stream, false);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    return start_copy((struct request){device(to), device(from), bytes, 1}, stream, false);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    return start_copy((struct request){either(to), either(from), bytes, 1}, stream, false);
}

static CUresult start_copy_2d(const CUDA_MEMCPY2D *copy, CUstream stream, bool synchronous)
{
    REQUIRE(copy && copy->srcPitch <= MAX_PITCH_BYTES && copy->dstPitch <= MAX_PITCH_BYTES);
    REQUIRE(copy->srcMemoryType && copy->srcMemoryType != CU_MEMORYTYPE_ARRAY);
    REQUIRE(copy->dstMemoryType && copy->dstMemoryType != CU_MEMORYTYPE_ARRAY);
    struct end to = {copy->dstMemoryType, copy->dstDevice, copy->dstPitch};
    struct end from = {copy->srcMemoryType, copy->srcDevice, copy->srcPitch};
    if (to.type == CU_MEMORYTYPE_HOST)
        to.address = (uintptr_t)copy->dstHost;
    if (from.type == CU_MEMORYTYPE_HOST)
        from.address = (uintptr_t)copy->srcHost;
    to.address += copy->dstY * copy->dstPitch + copy->dstXInBytes;
    from.address += copy->srcY * copy->srcPitch + copy->srcXInBytes;
    return start_copy((struct request){to, from, copy->WidthInBytes, copy->Height}, stream,
                      synchronous);
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D *copy)
{
    ENTER(NEEDS_CONTEXT);
    return start_copy_2d(copy, NULL, true);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    return start_copy_2d(copy, stream, false);
}

static CUresult start_peer_copy(struct request request, CUcontext to, CUcontext from,
                                CUstream stream)
{
    TRY(check_context(to));
    TRY(check_context(from));
    REQUIRE(is_reachable(find_allocation(request.to.address), to));
    REQUIRE(is_reachable(find_allocation(request.from.address), from));
    return start_copy(request, stream, false);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                           CUcontext from_context, size_t bytes, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    return start_peer_copy((struct request){device(to), device(from), bytes, 1}, to_context,
                           from_context, stream);
}

/* Only one layer, from its origin. */
CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER *copy, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(copy && copy->srcPitch <= MAX_PITCH_BYTES && copy->dstPitch <= MAX_PITCH_BYTES);
    REQUIRE(copy->srcMemoryType == CU_MEMORYTYPE_DEVICE);
    REQUIRE(copy->dstMemoryType == CU_MEMORYTYPE_DEVICE);
    REQUIRE(copy->Depth == 1 && !copy->srcXInBytes && !copy->srcY && !copy->srcZ);
    REQUIRE(!copy->dstXInBytes && !copy->dstY && !copy->dstZ);
    struct request request = {{CU_MEMORYTYPE_DEVICE, copy->dstDevice, copy->dstPitch},
                              {CU_MEMORYTYPE_DEVICE, copy->srcDevice, copy->srcPitch},
                              copy->WidthInBytes,
                              copy->Height};
    return start_peer_copy(request, copy->dstContext, copy->srcContext, stream);
}

static CUresult run_fill(struct work *work)
{
    const struct fill *fill = (const struct fill *)work;
    if (fill->element_bytes == 1) {
        memset(fill->to, (int)fill->value, fill->count);
        return CUDA_SUCCESS;
    }
    for (size_t i = 0; i < fill->count; i++)
        memcpy(fill->to + i * sizeof fill->value, &fill->value, sizeof fill->value);
    return CUDA_SUCCESS;
}

static CUresult start_fill(CUdeviceptr address, uint32_t value, size_t element_bytes, size_t count,
                           CUstream handle)
{
    CUstream stream;
    unsigned char *to;
    struct end end = device(address);
    TRY(find_stream(handle, &stream));
    if (!count)
        return CUDA_SUCCESS;
    REQUIRE(address % element_bytes == 0 && count <= SIZE_MAX / element_bytes);
    TRY(resolve(&end, element_bytes * count, 1, &to));
    struct fill *fill = malloc(sizeof *fill);
    if (fill)
        *fill = (struct fill){{.run = run_fill}, to, value, element_bytes, count};
    return enqueue(stream, (struct work *)fill);
}

CUresult cuMemsetD8(CUdeviceptr address, unsigned char value, size_t count)
{
    ENTER(NEEDS_CONTEXT);
    return start_fill(address, value, sizeof value, count, NULL);
}

CUresult cuMemsetD32(CUdeviceptr address, unsigned value, size_t count)
{
    ENTER(NEEDS_CONTEXT);
    return start_fill(address, value, sizeof value, count, NULL);
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t count, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    return start_fill(address, value, sizeof value, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr address, unsigned value, size_t count, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    return start_fill(address, value, sizeof value, count, stream);
}
