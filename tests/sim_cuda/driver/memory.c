/* Allocations. A device address is mapped with no access, and its contents are kept elsewhere. */
#include "driver.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    /* Unusable addresses after each allocation, so that an overrun does not land in the next. */
    GUARD_BYTES = 1 << 20,
    PITCH_ALIGNMENT_BYTES = 512,
};

static struct allocation *allocations; /* in order of address */
static size_t allocation_count;
static unsigned long long last_id;

static size_t count_starting_by(uint64_t address)
{
    size_t low = 0, high = allocation_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (allocations[middle].region.address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct allocation *find_overlap(uint64_t address, size_t bytes)
{
    size_t count = count_starting_by(address + bytes - 1);
    struct allocation *last = count ? &allocations[count - 1] : NULL;
    return last && address < last->region.address + last->region.bytes ? last : NULL;
}

struct allocation *find_allocation(uint64_t address)
{
    return find_overlap(address, 1);
}

static CUresult make_room(void)
{
    struct allocation *larger = realloc(allocations, (allocation_count + 1) * sizeof *larger);
    if (!larger)
        return FAIL(CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    allocations = larger;
    return CUDA_SUCCESS;
}

static void insert(struct allocation allocation)
{
    size_t index = count_starting_by(allocation.region.address);
    memmove(&allocations[index + 1], &allocations[index],
            (allocation_count++ - index) * sizeof *allocations);
    allocation.id = ++last_id;
    allocations[index] = allocation;
    if (allocation.kind == ALLOCATION_DEVICE) {
        counters.allocations++;
        counters.live_allocations++;
        counters.live_allocation_bytes += allocation.region.bytes;
    }
    if (is_on_device(&allocation))
        allocation.device->used_bytes += allocation.region.bytes;
    else
        counters.live_host_allocations++;
}

static void release(const struct allocation *allocation)
{
    struct ptx_region region = allocation->region;
    if (allocation->kind == ALLOCATION_DEVICE) {
        counters.live_allocations--;
        counters.live_allocation_bytes -= region.bytes;
    }
    if (is_on_device(allocation)) {
        allocation->device->used_bytes -= region.bytes;
        munmap((void *)region.address, region.bytes + GUARD_BYTES);
    } else {
        counters.live_host_allocations--;
    }
    if (allocation->kind != ALLOCATION_REGISTERED)
        munmap(region.data, region.bytes);
    size_t index = (size_t)(allocation - allocations);
    memmove(&allocations[index], &allocations[index + 1],
            (--allocation_count - index) * sizeof *allocations);
}

static CUresult map_junk(size_t bytes, unsigned char **data)
{
    TRY(check_unsafe_call());
    TRY(make_room());
    *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
                 -1, 0);
    if (*data == MAP_FAILED)
        return FAIL(CUDA_ERROR_OUT_OF_MEMORY, "the host cannot map %zu bytes", bytes);
    memset(*data, PTX_JUNK_BYTE, bytes);
    return CUDA_SUCCESS;
}

static size_t free_bytes(const struct device *device)
{
    size_t total_bytes = device_memory_bytes();
    return total_bytes > device->used_bytes ? total_bytes - device->used_bytes : 0;
}

/* Gives the allocation its region, and keeps a copy. */
static CUresult add_on_device(struct allocation *allocation, size_t bytes)
{
    if (bytes > free_bytes(allocation->device))
        return FAIL(CUDA_ERROR_OUT_OF_MEMORY, "%zu bytes are wanted and %zu are free", bytes,
                    free_bytes(allocation->device));
    unsigned char *data;
    TRY(map_junk(bytes, &data));
    void *address = mmap(NULL, bytes + GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address == MAP_FAILED) {
        munmap(data, bytes);
        return FAIL(CUDA_ERROR_OUT_OF_MEMORY, "the host cannot reserve %zu bytes", bytes);
    }
    allocation->region = (struct ptx_region){(uintptr_t)address, bytes, data};
    insert(*allocation);
    return CUDA_SUCCESS;
}

CUresult allocate_on_device(CUcontext context, CUmodule module, size_t bytes,
                            struct ptx_region *region)
{
    struct allocation allocation = {.kind = module ? ALLOCATION_MODULE : ALLOCATION_DEVICE,
                                    .device = context->device,
                                    .context = context,
                                    .module = module};
    TRY(add_on_device(&allocation, bytes));
    *region = allocation.region;
    return CUDA_SUCCESS;
}

CUresult allocate_without_context(struct device *device, enum allocation_kind kind, size_t bytes,
                                  CUdeviceptr *address)
{
    struct allocation allocation = {.kind = kind, .device = device};
    TRY(add_on_device(&allocation, bytes));
    *address = allocation.region.address;
    return CUDA_SUCCESS;
}

void free_memory_of(CUcontext context, CUmodule module)
{
    for (size_t i = allocation_count; i-- > 0;)
        if (module ? allocations[i].module == module : allocations[i].context == context)
            release(&allocations[i]);
}

/* Like the real one, it first waits for work that may be using the memory. */
CUresult free_memory(uint64_t address, enum allocation_kind kind, CUresult error)
{
    const struct allocation *allocation = find_allocation(address);
    if (!allocation || allocation->kind != kind || allocation->region.address != address)
        return FAIL(error, "no such allocation starts at 0x%" PRIx64, address);
    TRY(check_unsafe_call());
    finish_context(NULL);
    release(allocation);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    struct ptx_region region;
    REQUIRE(address && bytes > 0);
    TRY(allocate_on_device(current_context(), NULL, bytes, &region));
    *address = region.address;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocPitch(CUdeviceptr *address, size_t *pitch_bytes, size_t row_bytes, size_t rows,
                         unsigned element_bytes)
{
    ENTER(NEEDS_CONTEXT);
    struct ptx_region region;
    REQUIRE(address && pitch_bytes && row_bytes > 0 && rows > 0);
    REQUIRE(row_bytes <= MAX_PITCH_BYTES && rows <= UINT32_MAX);
    REQUIRE(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
    *pitch_bytes =
        (row_bytes - 1) / PITCH_ALIGNMENT_BYTES * PITCH_ALIGNMENT_BYTES + PITCH_ALIGNMENT_BYTES;
    TRY(allocate_on_device(current_context(), NULL, *pitch_bytes * rows, &region));
    *address = region.address;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT);
    const struct allocation *allocation = find_allocation(address);
    enum allocation_kind kind = ALLOCATION_DEVICE;
    if (allocation &&
        (allocation->kind == ALLOCATION_POOL || allocation->kind == ALLOCATION_MANAGED))
        kind = allocation->kind;
    return address ? free_memory(address, kind, CUDA_ERROR_INVALID_VALUE) : CUDA_SUCCESS;
}

/* The memory is ready at once, not in the stream's order. */
CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream handle)
{
    ENTER(NEEDS_INIT);
    CUstream stream;
    REQUIRE(address && bytes > 0);
    TRY(find_stream(handle, &stream));
    return allocate_without_context(stream->context->device, ALLOCATION_POOL, bytes, address);
}

CUresult cuMemGetInfo(size_t *available_bytes, size_t *total_bytes)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(available_bytes && total_bytes);
    *available_bytes = free_bytes(current_context()->device);
    *total_bytes = device_memory_bytes();
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange(CUdeviceptr *base, size_t *bytes, CUdeviceptr address)
{
    ENTER(NEEDS_CONTEXT);
    const struct allocation *allocation = find_allocation(address);
    struct ptx_region mapping =
        allocation ? mapped_region(allocation, address, false) : (struct ptx_region){0};
    if (!mapping.bytes)
        return FAIL(CUDA_ERROR_NOT_FOUND, "0x%llx is in no allocation", address);
    if (base)
        *base = mapping.address;
    if (bytes)
        *bytes = mapping.bytes;
    return CUDA_SUCCESS;
}

static void add_on_host(enum allocation_kind kind, void *data, size_t bytes)
{
    insert((struct allocation){.region = {(uintptr_t)data, bytes, data},
                               .kind = kind,
                               .device = current_context()->device,
                               .context = current_context()});
}

static CUresult allocate_on_host(enum allocation_kind kind, void **pointer, size_t bytes)
{
    unsigned char *data;
    REQUIRE(pointer && bytes > 0);
    TRY(map_junk(bytes, &data));
    add_on_host(kind, data, bytes);
    *pointer = data;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    void *pointer;
    REQUIRE(address && flags == CU_MEM_ATTACH_GLOBAL);
    TRY(allocate_on_host(ALLOCATION_MANAGED, &pointer, bytes));
    *address = (uintptr_t)pointer;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocHost(void **pointer, size_t bytes)
{
    ENTER(NEEDS_CONTEXT);
    return allocate_on_host(ALLOCATION_PINNED, pointer, bytes);
}

CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(flags < 2 * CU_MEMHOSTALLOC_WRITECOMBINED);
    return allocate_on_host(ALLOCATION_PINNED, pointer, bytes);
}

CUresult cuMemFreeHost(void *pointer)
{
    ENTER(NEEDS_CONTEXT);
    return free_memory((uintptr_t)pointer, ALLOCATION_PINNED, CUDA_ERROR_INVALID_VALUE);
}

CUresult cuMemHostRegister(void *pointer, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(pointer && bytes > 0 && flags < 2 * CU_MEMHOSTREGISTER_READ_ONLY);
    if (find_overlap((uintptr_t)pointer, bytes))
        return FAIL(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "the range is already known");
    TRY(check_unsafe_call());
    TRY(make_room());
    add_on_host(ALLOCATION_REGISTERED, pointer, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *pointer)
{
    ENTER(NEEDS_CONTEXT);
    return free_memory((uintptr_t)pointer, ALLOCATION_REGISTERED,
                       CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *pointer, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    const struct allocation *allocation = find_allocation((uintptr_t)pointer);
    REQUIRE(address && flags == 0 && allocation && !is_on_device(allocation));
    *address = (uintptr_t)pointer;
    return CUDA_SUCCESS;
}

/* With no allocation, gives the values that mean "unknown". */
static CUresult read_attribute(const struct allocation *allocation, CUpointer_attribute attribute,
                               CUdeviceptr address, void *out)
{
    const struct allocation known = allocation ? *allocation : (struct allocation){0};
    bool is_managed = known.kind == ALLOCATION_MANAGED;
    unsigned type =
        is_on_device(allocation) || is_managed ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
    REQUIRE(out);
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        *(CUcontext *)out = known.context;
        break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)out = allocation ? type : 0;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        *(CUdeviceptr *)out = allocation ? address : 0;
        break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        *(void **)out = allocation && !is_on_device(allocation) ? (void *)address : NULL;
        break;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        *(unsigned long long *)out = known.id;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)out = is_managed;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)out = allocation ? known.device->ordinal : CU_DEVICE_INVALID;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)out = known.region.address;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)out = known.region.bytes;
        break;
    default:
        return FAIL(CUDA_ERROR_INVALID_VALUE, "attribute %d is not simulated", (int)attribute);
    }
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *out, CUpointer_attribute attribute, CUdeviceptr address)
{
    ENTER(NEEDS_INIT);
    const struct allocation *allocation = find_allocation(address);
    if (!allocation)
        return FAIL(CUDA_ERROR_INVALID_VALUE, "0x%llx is in no allocation", address);
    return read_attribute(allocation, attribute, address, out);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **out,
                                CUdeviceptr address)
{
    ENTER(NEEDS_INIT);
    REQUIRE(attributes && out);
    for (unsigned i = 0; i < count; i++)
        TRY(read_attribute(find_allocation(address), attributes[i], address, out[i]));
    return CUDA_SUCCESS;
}
