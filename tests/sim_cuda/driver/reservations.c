/* Address ranges that are reserved first, and mapped a granule at a time. */
#include "driver.h"

enum {
    GRANULE_BYTES = 2 << 20,
    MAX_GRANULES = 64 /* each has a bit */
};

static bool is_mapped(const struct allocation *reservation, uint64_t granule)
{
    return granule < MAX_GRANULES && (reservation->mapped_granules >> granule & 1);
}

struct ptx_region mapped_region(const struct allocation *allocation, uint64_t address,
                                bool joins_neighbours)
{
    struct ptx_region whole = allocation->region;
    if (allocation->kind != ALLOCATION_RESERVED)
        return whole;
    uint64_t first = (address - whole.address) / GRANULE_BYTES, end = first + 1;
    if (!is_mapped(allocation, first))
        return (struct ptx_region){address, 0, NULL};
    while (joins_neighbours && is_mapped(allocation, first - 1))
        first--;
    while (joins_neighbours && is_mapped(allocation, end))
        end++;
    return (struct ptx_region){whole.address + first * GRANULE_BYTES, (end - first) * GRANULE_BYTES,
                               whole.data + first * GRANULE_BYTES};
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t alignment_bytes,
                             CUdeviceptr wanted, unsigned long long flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(address && !alignment_bytes && !wanted && !flags);
    REQUIRE(bytes > 0 && bytes % GRANULE_BYTES == 0 && bytes / GRANULE_BYTES <= MAX_GRANULES);
    return allocate_without_context(current_context()->device, ALLOCATION_RESERVED, bytes, address);
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes)
{
    ENTER(NEEDS_INIT);
    const struct allocation *reservation = find_allocation(address);
    REQUIRE(reservation && reservation->region.bytes == bytes && !reservation->mapped_granules);
    return free_memory(address, ALLOCATION_RESERVED, CUDA_ERROR_INVALID_VALUE);
}

/* The reservation holds the bytes, so a handle stands for nothing. */
CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    ENTER(NEEDS_INIT);
    REQUIRE(handle && bytes == GRANULE_BYTES && properties && !flags);
    *handle = 1;
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    ENTER(NEEDS_INIT);
    REQUIRE(handle);
    return CUDA_SUCCESS;
}

static CUresult set_mapped(CUdeviceptr address, size_t bytes, bool is_wanted)
{
    struct allocation *reservation = find_allocation(address);
    REQUIRE(reservation && reservation->kind == ALLOCATION_RESERVED && bytes == GRANULE_BYTES);
    uint64_t offset_bytes = address - reservation->region.address;
    REQUIRE(offset_bytes % GRANULE_BYTES == 0);
    REQUIRE(is_mapped(reservation, offset_bytes / GRANULE_BYTES) != is_wanted);
    reservation->mapped_granules ^= UINT64_C(1) << offset_bytes / GRANULE_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset_bytes,
                  CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    ENTER(NEEDS_INIT);
    REQUIRE(!offset_bytes && handle && !flags);
    return set_mapped(address, bytes, true);
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes)
{
    ENTER(NEEDS_INIT);
    return set_mapped(address, bytes, false);
}

/* Whatever is mapped can be read and written. */
CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *access,
                        size_t count)
{
    ENTER(NEEDS_INIT);
    const struct allocation *reservation = find_allocation(address);
    REQUIRE(reservation && access && count == 1);
    REQUIRE(bytes <= mapped_region(reservation, address, true).bytes);
    return CUDA_SUCCESS;
}
