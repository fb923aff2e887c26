/* The simulated GPUs and what can be asked about them. */
#include "driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_MEMORY_BYTES (UINT64_C(2) << 30)

static const struct model {
    char letter;
    const char *name;
    int architecture;
    int multiprocessors;
} models[] = {
    {'a', "Simulated GPU A", 80, 8},
    {'b', "Simulated GPU B", 86, 4},
    {'c', "Simulated GPU C", 90, 16},
};

static struct device devices[MAX_DEVICES];
static int device_count;

static CUresult add_device(char letter)
{
    size_t index = (size_t)(letter - models[0].letter);
    if (index >= sizeof models / sizeof *models || device_count == MAX_DEVICES)
        return FAIL(CUDA_ERROR_INVALID_DEVICE, "SIM_CUDA_DEVICES takes up to %d of a, b and c",
                    MAX_DEVICES);
    struct device *device = &devices[device_count];
    *device = (struct device){.model = &models[index],
                              .ordinal = device_count++,
                              .architecture = models[index].architecture,
                              .primary.device = device};
    for (const struct device *earlier = devices; earlier < device; earlier++)
        device->twin += earlier->model == device->model;
    return CUDA_SUCCESS;
}

CUresult create_devices(void)
{
    const char *list = getenv("SIM_CUDA_DEVICES");
    device_count = 0;
    for (const char *letter = list ? list : "a,b"; *letter; letter++)
        if (*letter != ',')
            TRY(add_device(*letter));
    return device_count ? CUDA_SUCCESS : FAIL(CUDA_ERROR_NO_DEVICE, "SIM_CUDA_DEVICES is empty");
}

CUresult find_device(CUdevice ordinal, struct device **device)
{
    if (ordinal < 0 || ordinal >= device_count)
        return FAIL(CUDA_ERROR_INVALID_DEVICE, "there is no device %d", ordinal);
    *device = &devices[ordinal];
    return CUDA_SUCCESS;
}

size_t device_memory_bytes(void)
{
    return setting("SIM_CUDA_MEMORY_BYTES", DEFAULT_MEMORY_BYTES);
}

void set_sticky_error_everywhere(CUresult error)
{
    for (int i = 0; i < device_count; i++)
        devices[i].sticky_error = error;
}

/* Like the UUID, it follows the device and not its place in the list. */
static int pci_bus(const struct device *device)
{
    return 0x10 * (int)(device->model - models + 1) + device->twin;
}

CUresult cuDeviceGetCount(int *count)
{
    ENTER(NEEDS_INIT);
    REQUIRE(count);
    *count = device_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *handle, int ordinal)
{
    ENTER(NEEDS_INIT);
    struct device *device;
    REQUIRE(handle);
    TRY(find_device(ordinal, &device));
    *handle = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int capacity, CUdevice ordinal)
{
    ENTER(NEEDS_INIT);
    struct device *device;
    REQUIRE(name && capacity > 0);
    TRY(find_device(ordinal, &device));
    snprintf(name, (size_t)capacity, "%s", device->model->name);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice ordinal)
{
    ENTER(NEEDS_INIT);
    struct device *device;
    REQUIRE(uuid);
    TRY(find_device(ordinal, &device));
    *uuid = (CUuuid){"simulated-gpu-"};
    uuid->bytes[sizeof uuid->bytes - 2] = device->model->letter;
    uuid->bytes[sizeof uuid->bytes - 1] = (char)device->twin;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *address, int capacity, CUdevice ordinal)
{
    ENTER(NEEDS_INIT);
    struct device *device;
    REQUIRE(address && capacity > 0);
    TRY(find_device(ordinal, &device));
    snprintf(address, (size_t)capacity, "0000:%02X:00.0", (unsigned)pci_bus(device));
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice ordinal)
{
    ENTER(NEEDS_INIT);
    struct device *device;
    REQUIRE(bytes);
    TRY(find_device(ordinal, &device));
    *bytes = device_memory_bytes();
    return CUDA_SUCCESS;
}

#define ATTRIBUTE(name) CU_DEVICE_ATTRIBUTE_##name

static CUresult read_attribute(const struct device *device, CUdevice_attribute wanted, int *value)
{
    const struct {
        CUdevice_attribute attribute;
        int value;
    } table[] = {
        {ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR), device->architecture / 10},
        {ATTRIBUTE(COMPUTE_CAPABILITY_MINOR), device->architecture % 10},
        {ATTRIBUTE(MULTIPROCESSOR_COUNT), device->model->multiprocessors},
        {ATTRIBUTE(PCI_DOMAIN_ID), 0},
        {ATTRIBUTE(PCI_BUS_ID), pci_bus(device)},
        {ATTRIBUTE(PCI_DEVICE_ID), 0},
        {ATTRIBUTE(MAX_THREADS_PER_BLOCK), PTX_MAX_BLOCK_THREADS},
        {ATTRIBUTE(MAX_BLOCK_DIM_X), PTX_MAX_BLOCK_THREADS},
        {ATTRIBUTE(MAX_BLOCK_DIM_Y), PTX_MAX_BLOCK_THREADS},
        {ATTRIBUTE(MAX_BLOCK_DIM_Z), MAX_BLOCK_DEPTH},
        {ATTRIBUTE(MAX_GRID_DIM_X), INT32_MAX},
        {ATTRIBUTE(MAX_GRID_DIM_Y), MAX_GRID_HEIGHT},
        {ATTRIBUTE(MAX_GRID_DIM_Z), MAX_GRID_HEIGHT},
        {ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK), MAX_SHARED_BYTES},
        {ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN), MAX_SHARED_BYTES},
        {ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR), 2 * MAX_SHARED_BYTES},
        {ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR), 2 * PTX_MAX_BLOCK_THREADS},
        {ATTRIBUTE(MAX_REGISTERS_PER_BLOCK), 65536},
        {ATTRIBUTE(TOTAL_CONSTANT_MEMORY), 65536},
        {ATTRIBUTE(MAX_PITCH), MAX_PITCH_BYTES},
        {ATTRIBUTE(WARP_SIZE), 32},
        {ATTRIBUTE(L2_CACHE_SIZE), 1 << 20},
        {ATTRIBUTE(CLOCK_RATE), 1000000},
        {ATTRIBUTE(MEMORY_CLOCK_RATE), 1000000},
        {ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH), 64},
        {ATTRIBUTE(ASYNC_ENGINE_COUNT), 2},
        {ATTRIBUTE(COMPUTE_MODE), CU_COMPUTEMODE_DEFAULT},
        {ATTRIBUTE(UNIFIED_ADDRESSING), 1},
        {ATTRIBUTE(CAN_MAP_HOST_MEMORY), 1},
        {ATTRIBUTE(HOST_REGISTER_SUPPORTED), 1},
        {ATTRIBUTE(CONCURRENT_KERNELS), 0},
        {ATTRIBUTE(INTEGRATED), 0},
        {ATTRIBUTE(KERNEL_EXEC_TIMEOUT), 0},
        {ATTRIBUTE(ECC_ENABLED), 0},
        {ATTRIBUTE(MANAGED_MEMORY), 0},
        {ATTRIBUTE(PAGEABLE_MEMORY_ACCESS), 0},
        {ATTRIBUTE(MEMORY_POOLS_SUPPORTED), 0},
    };
    for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
        if (table[i].attribute == wanted) {
            *value = table[i].value;
            return CUDA_SUCCESS;
        }
    }
    return FAIL(CUDA_ERROR_INVALID_VALUE, "attribute %d is not simulated", (int)wanted);
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice ordinal)
{
    ENTER(NEEDS_INIT);
    struct device *device;
    REQUIRE(value);
    TRY(find_device(ordinal, &device));
    return read_attribute(device, attribute, value);
}
