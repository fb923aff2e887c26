/* Opens the CUDA driver, and describes every GPU. */
#include "src/backend/cuda/cuda.h"
#include "src/os/driver.h"
#include "src/os/os.h"

struct cuda_functions cuda;

static struct {
    pthread_mutex_t lock;
    size_t count; /* 0 until a listing succeeds, and constant afterwards */
    int driver_version;
    struct cuda_hardware hardware[MAX_BACKEND_DEVICES];
} listing = {.lock = PTHREAD_MUTEX_INITIALIZER};

static xover_status load_functions(void)
{
    static const struct os_symbol symbols[] = {
        {"cuCtxGetId", offsetof(struct cuda_functions, cuCtxGetId), true},
        {"cuStreamGetGreenCtx", offsetof(struct cuda_functions, cuStreamGetGreenCtx), true},
        {"cuFuncGetParamInfo", offsetof(struct cuda_functions, cuFuncGetParamInfo), true},
#define SYMBOL(name) {#name, offsetof(struct cuda_functions, name), false},
        CUDA_FUNCTIONS(SYMBOL)
#undef SYMBOL
    };
    void *library = os_library_open("libcuda.so.1");
    if (!library)
        return fail(XOVER_ERROR_UNAVAILABLE, "no NVIDIA driver is installed (%s)",
                    xover_last_error());
    const char *missing = os_library_bind(library, symbols, XOVER_COUNT(symbols), &cuda);
    if (missing)
        return fail(XOVER_ERROR_UNAVAILABLE, "the NVIDIA driver lacks %s; update it", missing);
    return XOVER_OK;
}

/* The driver's answers, in its own type. */
struct attributes {
    int major, minor, compute_mode;
    int pci_domain, pci_bus, pci_device;
    int groups[3], group_size[3], group_items, local_bytes;
};

static xover_status read_attributes(CUdevice id, struct attributes *out)
{
    const struct {
        CUdevice_attribute name;
        int *value;
    } queries[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &out->major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &out->minor},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, &out->compute_mode},
        {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, &out->pci_domain},
        {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, &out->pci_bus},
        {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, &out->pci_device},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &out->groups[0]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &out->groups[1]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &out->groups[2]},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &out->group_size[0]},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &out->group_size[1]},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &out->group_size[2]},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &out->group_items},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &out->local_bytes},
    };
    xover_status status = XOVER_OK;
    for (size_t i = 0; !status && i < XOVER_COUNT(queries); i++)
        status = CUDA_CALL(NULL, cuDeviceGetAttribute, queries[i].value, queries[i].name, id);
    return status;
}

static void apply_attributes(const struct attributes *attributes, struct cuda_hardware *hardware)
{
    struct device_info *info = &hardware->info;
    hardware->architecture = attributes->major * 10 + attributes->minor;
    text_append(info->pci_address, sizeof info->pci_address, "%04x:%02x:%02x.0",
                (unsigned)attributes->pci_domain, (unsigned)attributes->pci_bus,
                (unsigned)attributes->pci_device);
    for (size_t axis = 0; axis < 3; axis++) {
        hardware->limits.groups[axis] = (size_t)attributes->groups[axis];
        hardware->limits.group_size[axis] = (size_t)attributes->group_size[axis];
    }
    hardware->limits.group_items = info->max_group_size = (size_t)attributes->group_items;
    hardware->limits.local_bytes = info->max_local_bytes = (size_t)attributes->local_bytes;
}

static xover_status describe(int ordinal, struct cuda_hardware *hardware)
{
    *hardware = (struct cuda_hardware){
        .driver_version = listing.driver_version,
        .info = {.is_gpu = true, .has_double = true, .usable = true},
    };
    struct device_info *info = &hardware->info;
    /* Many releases of the driver give one CUDA version, and they differ in speed. */
    char release[OS_VERSION_BYTES];
    os_gpu_driver_version("nvidia", release);
    text_append(info->driver, sizeof info->driver, "CUDA %d.%d%s%s", listing.driver_version / 1000,
                listing.driver_version % 1000 / 10, *release ? ", driver " : "", release);

    struct attributes attributes;
    CUuuid uuid;
    size_t memory_bytes;
    if (CUDA_CALL(NULL, cuDeviceGet, &hardware->id, ordinal) ||
        CUDA_CALL(NULL, cuDeviceGetName, info->name, (int)sizeof info->name - 1, hardware->id) ||
        CUDA_CALL(NULL, cuDeviceGetUuid_v2, &uuid, hardware->id) ||
        CUDA_CALL(NULL, cuDeviceTotalMem_v2, &memory_bytes, hardware->id) ||
        read_attributes(hardware->id, &attributes))
        return XOVER_ERROR_UNAVAILABLE;
    set_uuid(info, (const unsigned char *)uuid.bytes);
    info->memory_bytes = info->max_allocation_bytes = memory_bytes;
    apply_attributes(&attributes, hardware);
    if (attributes.compute_mode == CU_COMPUTEMODE_PROHIBITED)
        return fail(XOVER_ERROR_UNAVAILABLE, "its compute mode is prohibited; see nvidia-smi -c");
    return XOVER_OK;
}

static xover_status find_devices(void)
{
    int count = 0;
    if (load_functions() || CUDA_CALL(NULL, cuInit, 0) ||
        CUDA_CALL(NULL, cuDriverGetVersion, &listing.driver_version) ||
        CUDA_CALL(NULL, cuDeviceGetCount, &count))
        return XOVER_ERROR_UNAVAILABLE;
    if (count <= 0)
        return fail(XOVER_ERROR_UNAVAILABLE, "the NVIDIA driver has no GPU");
    for (int i = 0; i < count && i < MAX_BACKEND_DEVICES; i++, listing.count++)
        if (describe(i, &listing.hardware[i]))
            set_unusable(&listing.hardware[i].info);
    return XOVER_OK;
}

/* Needs the lock. */
static xover_status list_once(void)
{
    if (listing.count > 0)
        return XOVER_OK;
    struct os_guard guard;
    os_guard_enter(&guard);
    xover_status status = find_devices();
    os_guard_leave(&guard);
    return status;
}

xover_status cuda_list(struct device_info devices[MAX_BACKEND_DEVICES], size_t *count)
{
    pthread_mutex_lock(&listing.lock);
    /* What made a GPU unusable may have passed. */
    for (size_t i = 0; i < listing.count; i++)
        if (!listing.hardware[i].info.usable && describe((int)i, &listing.hardware[i]))
            set_unusable(&listing.hardware[i].info);
    xover_status status = list_once();
    *count = listing.count;
    for (size_t i = 0; i < listing.count; i++)
        devices[i] = listing.hardware[i].info;
    pthread_mutex_unlock(&listing.lock);
    return status;
}

xover_status cuda_hardware_at(size_t index, struct cuda_hardware *out)
{
    pthread_mutex_lock(&listing.lock);
    xover_status status = list_once();
    if (!status && index >= listing.count)
        status = fail(XOVER_ERROR_UNAVAILABLE, "there is no cuda:%zu; the last is cuda:%zu", index,
                      listing.count - 1);
    if (!status)
        *out = listing.hardware[index];
    pthread_mutex_unlock(&listing.lock);
    if (!status && !out->info.usable)
        return fail(XOVER_ERROR_UNAVAILABLE, "cuda:%zu is unusable: %s", index, out->info.reason);
    return status;
}
