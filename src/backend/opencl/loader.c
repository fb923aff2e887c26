/* Opens the ICD loader, and describes every device of every platform. */
#include "src/backend/opencl/opencl.h"
#include "src/os/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From extensions that older headers lack. */
enum {
    PLATFORM_NOT_FOUND = -1001,
    DEVICE_UUID = 0x106A,
    DEVICE_PCI_BUS_INFO = 0x410F
};

enum {
    MAX_PLATFORMS = 32,
    MAX_AXES = 16,   /* OpenCL promises at least three */
    TEXT_BYTES = 512 /* a driver refuses to cut a string short, so this is generous */
};

struct opencl_functions opencl;

static struct {
    pthread_mutex_t lock;
    size_t count; /* 0 until a listing succeeds, and constant afterwards */
    struct opencl_hardware hardware[MAX_BACKEND_DEVICES];
} listing = {.lock = PTHREAD_MUTEX_INITIALIZER};

static xover_status load_functions(void)
{
    static const struct os_symbol symbols[] = {
#define SYMBOL(name) {#name, offsetof(struct opencl_functions, name), false},
        OPENCL_FUNCTIONS(SYMBOL)
#undef SYMBOL
    };
    /* An OpenCL that is linked or preloaded, as by `oclgrind ./app`, comes first: it would take
     * over the calls that another one's drivers make to themselves, and crash them. */
    void *library = os_library_providing("clGetPlatformIDs");
    if (library && !os_library_bind(library, symbols, XOVER_COUNT(symbols), &opencl))
        return XOVER_OK;
    library = os_library_open("libOpenCL.so.1");
    if (!library)
        return fail(XOVER_ERROR_UNAVAILABLE, "the OpenCL loader is not installed (%s)",
                    xover_last_error());
    const char *missing = os_library_bind(library, symbols, XOVER_COUNT(symbols), &opencl);
    if (missing)
        return fail(XOVER_ERROR_UNAVAILABLE, "the OpenCL loader lacks %s; xover needs OpenCL 1.2",
                    missing);
    return XOVER_OK;
}

/* Neither query is in every driver. */
static void read_identity(cl_device_id id, struct device_info *info)
{
    unsigned char uuid[UUID_BYTES];
    if (opencl.clGetDeviceInfo(id, DEVICE_UUID, sizeof uuid, uuid, NULL) == CL_SUCCESS)
        set_uuid(info, uuid);
    cl_uint pci[4]; /* domain, bus, device, function */
    if (opencl.clGetDeviceInfo(id, DEVICE_PCI_BUS_INFO, sizeof pci, pci, NULL) == CL_SUCCESS)
        text_append(info->pci_address, sizeof info->pci_address, "%04x:%02x:%02x.%x", pci[0],
                    pci[1], pci[2], pci[3]);
}

/* The driver's answers, in its own types. */
struct properties {
    char platform[TEXT_BYTES], name[TEXT_BYTES], driver[TEXT_BYTES], version[TEXT_BYTES];
    cl_device_type type;
    cl_bool is_available, has_compiler, is_unified;
    cl_uint address_bits;
    cl_ulong memory_bytes, max_allocation_bytes, local_bytes;
    cl_device_fp_config single, doubles;
    size_t group_items, group_size[MAX_AXES];
};

static xover_status read_properties(const struct opencl_hardware *hardware, struct properties *out)
{
    const struct {
        cl_device_info name;
        void *value;
        size_t bytes;
    } queries[] = {
#define QUERY(name, field) {name, &out->field, sizeof out->field}
        QUERY(CL_DEVICE_NAME, name),
        QUERY(CL_DRIVER_VERSION, driver),
        QUERY(CL_DEVICE_VERSION, version),
        QUERY(CL_DEVICE_TYPE, type),
        QUERY(CL_DEVICE_AVAILABLE, is_available),
        QUERY(CL_DEVICE_COMPILER_AVAILABLE, has_compiler),
        QUERY(CL_DEVICE_ADDRESS_BITS, address_bits),
        QUERY(CL_DEVICE_GLOBAL_MEM_SIZE, memory_bytes),
        QUERY(CL_DEVICE_MAX_MEM_ALLOC_SIZE, max_allocation_bytes),
        QUERY(CL_DEVICE_LOCAL_MEM_SIZE, local_bytes),
        QUERY(CL_DEVICE_SINGLE_FP_CONFIG, single),
        QUERY(CL_DEVICE_MAX_WORK_GROUP_SIZE, group_items),
        QUERY(CL_DEVICE_MAX_WORK_ITEM_SIZES, group_size),
#undef QUERY
    };
    xover_status status = OPENCL_CALL(NULL, clGetPlatformInfo, hardware->platform, CL_PLATFORM_NAME,
                                      sizeof out->platform, out->platform, NULL);
    for (size_t i = 0; !status && i < XOVER_COUNT(queries); i++)
        status = OPENCL_CALL(NULL, clGetDeviceInfo, hardware->id, queries[i].name, queries[i].bytes,
                             queries[i].value, NULL);
    /* A refusal of either means no. */
    opencl.clGetDeviceInfo(hardware->id, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof out->is_unified,
                           &out->is_unified, NULL);
    opencl.clGetDeviceInfo(hardware->id, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof out->doubles,
                           &out->doubles, NULL);
    return status;
}

static xover_status check_usable(const struct properties *properties)
{
    if (!properties->is_available)
        return fail(XOVER_ERROR_UNAVAILABLE, "its driver says that it is not available");
    if (strstr(properties->version, "OpenCL 1.0") == properties->version ||
        strstr(properties->version, "OpenCL 1.1") == properties->version)
        return fail(XOVER_ERROR_UNAVAILABLE, "it has %s, and xover needs OpenCL 1.2",
                    properties->version);
    return XOVER_OK;
}

static void describe(struct opencl_hardware *hardware)
{
    struct properties properties = {0};
    xover_status status = read_properties(hardware, &properties);
    bool is_oclgrind = strcmp(properties.platform, "Oclgrind") == 0;

    struct device_info *info = &hardware->info;
    *info = (struct device_info){
        /* Oclgrind claims to be of every type. */
        .is_gpu = (properties.type & CL_DEVICE_TYPE_GPU) && !(properties.type & CL_DEVICE_TYPE_CPU),
        .shares_host_memory = properties.is_unified && !is_oclgrind,
        .has_double = properties.doubles != 0,
        .usable = true,
        .memory_bytes = properties.memory_bytes,
        .max_allocation_bytes = properties.max_allocation_bytes,
        .max_group_size = properties.group_items,
        .max_local_bytes = properties.local_bytes,
    };
    text_append(info->name, sizeof info->name, "%s", properties.name);
    text_append(info->driver, sizeof info->driver, "%s %s", properties.platform, properties.driver);
    read_identity(hardware->id, info);
    hardware->is_pocl_cpu = strcmp(properties.platform, "Portable Computing Language") == 0 &&
                            (properties.type & CL_DEVICE_TYPE_CPU);
    if (hardware->is_pocl_cpu)
        pocl_find_cache();
    if (status || check_usable(&properties) || pocl_check_resources(hardware))
        set_unusable(info);

    hardware->has_compiler = properties.has_compiler;
    hardware->divides_exactly = properties.single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    hardware->limits.group_items = properties.group_items;
    hardware->limits.local_bytes = properties.local_bytes;
    for (size_t axis = 0; axis < 3; axis++) {
        size_t group_size = properties.group_size[axis];
        hardware->limits.group_size[axis] = group_size;
        /* OpenCL counts items, in the device's size_t; drivers count groups in 32 bits. */
        hardware->limits.groups[axis] =
            properties.address_bits < 64 && group_size > 0 ? UINT32_MAX / group_size : UINT32_MAX;
    }
}

/* A platform that fails, or has no device, costs only itself. */
static void add_devices(cl_platform_id platform)
{
    cl_device_id ids[MAX_BACKEND_DEVICES];
    cl_uint count = 0;
    cl_int error =
        opencl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_BACKEND_DEVICES, ids, &count);
    if (error == CL_DEVICE_NOT_FOUND)
        return;
    if (opencl_check(NULL, "clGetDeviceIDs", error)) {
        log_line(LOG_WARN, "an OpenCL platform is left out: %s", xover_last_error());
        return;
    }
    for (size_t i = 0; i < count && listing.count < MAX_BACKEND_DEVICES; i++) {
        struct opencl_hardware *hardware = &listing.hardware[listing.count++];
        *hardware = (struct opencl_hardware){.platform = platform, .id = ids[i]};
        describe(hardware);
    }
}

static xover_status find_devices(void)
{
    xover_status status = load_functions();
    if (status)
        return status;
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_int error = opencl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    if (error == PLATFORM_NOT_FOUND || (error == CL_SUCCESS && count == 0))
        return fail(XOVER_ERROR_UNAVAILABLE,
                    "the OpenCL loader found no platform; install a driver with an ICD file");
    if (opencl_check(NULL, "clGetPlatformIDs", error))
        return XOVER_ERROR_UNAVAILABLE;
    for (size_t i = 0; i < count && i < MAX_PLATFORMS; i++)
        add_devices(platforms[i]);
    if (listing.count == 0)
        return fail(XOVER_ERROR_UNAVAILABLE, "no OpenCL platform has a device (PoCL has none when "
                                             "it cannot write to its cache folder)");
    return XOVER_OK;
}

/* Needs the lock. */
static xover_status list_once(void)
{
    if (listing.count > 0)
        return XOVER_OK;
    xover_status status = pocl_check_start();
    if (status)
        return status;
    struct os_guard guard;
    os_guard_enter(&guard);
    status = find_devices();
    os_guard_leave(&guard);
    return status;
}

xover_status opencl_list(struct device_info devices[MAX_BACKEND_DEVICES], size_t *count)
{
    pthread_mutex_lock(&listing.lock);
    xover_status status = list_once();
    *count = listing.count;
    for (size_t i = 0; i < listing.count; i++)
        devices[i] = listing.hardware[i].info;
    pthread_mutex_unlock(&listing.lock);
    return status;
}

xover_status opencl_hardware_at(size_t index, struct opencl_hardware *out)
{
    pthread_mutex_lock(&listing.lock);
    xover_status status = list_once();
    size_t count = listing.count;
    pthread_mutex_unlock(&listing.lock);
    if (status)
        return status;
    if (index >= count)
        return fail(XOVER_ERROR_UNAVAILABLE, "there is no opencl:%zu; the last is opencl:%zu",
                    index, count - 1);
    *out = listing.hardware[index];
    return XOVER_OK;
}

bool opencl_index_of(cl_device_id id, size_t *index)
{
    for (*index = 0; *index < listing.count; ++*index)
        if (listing.hardware[*index].id == id)
            return true;
    return false;
}
