/* Puts the CUDA driver's error codes into words and statuses. */
#include "src/backend/cuda/cuda.h"

/* By number, since older headers lack some of the names. */
static const int fatal_errors[] = {
    4,   /* the driver is shutting down */
    214, /* uncorrectable memory error */
    220, /* uncorrectable NVLink error */
    709, /* the application destroyed or reset the context */
    /* Sticky: a kernel faulted, and every later call fails until the process ends. */
    226,
    700,
    702,
    710,
    714,
    715,
    716,
    717,
    718,
    719,
    721,
    810,
    911,
};

static const struct {
    int code;
    xover_status status;
    const char *meaning;
} meanings[] = {
    {2, XOVER_ERROR_MEMORY, "the GPU is out of memory"},
    {3, XOVER_ERROR_UNAVAILABLE, "the driver is not initialised, as after a fork"},
    {34, XOVER_ERROR_UNAVAILABLE, "libcuda.so.1 is the toolkit's stub, not a driver"},
    {46, XOVER_ERROR_UNAVAILABLE, "the GPU is reserved by another process"},
    {100, XOVER_ERROR_UNAVAILABLE, "no GPU is visible; see CUDA_VISIBLE_DEVICES"},
    {209, XOVER_ERROR_UNAVAILABLE, "the code was compiled for another GPU"},
    {221, XOVER_ERROR_UNAVAILABLE, "the driver's PTX compiler is not installed"},
    {222, XOVER_ERROR_UNAVAILABLE, "the PTX is newer than the driver; update the driver"},
    {701, XOVER_ERROR_UNAVAILABLE, "a group needs more registers or memory than the GPU has"},
    {802, XOVER_ERROR_UNAVAILABLE, "the system is not ready; is the fabric manager running?"},
    {803, XOVER_ERROR_UNAVAILABLE, "libcuda.so.1 does not match the kernel driver"},
    {804, XOVER_ERROR_UNAVAILABLE, "this GPU cannot use the forward-compatible libcuda.so.1"},
};

static bool is_fatal(CUresult error)
{
    for (size_t i = 0; i < XOVER_COUNT(fatal_errors); i++)
        if (fatal_errors[i] == (int)error)
            return true;
    return false;
}

bool cuda_note_error(struct cuda_device *device, CUresult error)
{
    if (error == CUDA_SUCCESS)
        return false;
    if (device && is_fatal(error))
        atomic_store(&device->is_lost, true);
    if (device && error == CUDA_ERROR_CONTEXT_IS_DESTROYED)
        atomic_store(&device->was_reset, true);
    return true;
}

xover_status cuda_failure(struct cuda_device *device, const char *function, CUresult error)
{
    cuda_note_error(device, error);
    const char *name = NULL; /* the stub leaves it unwritten */
    cuda.cuGetErrorName(error, &name);
    set_message("%s failed with %s (%d)", function, name ? name : "a CUDA error", (int)error);
    if (error == CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return fail(XOVER_ERROR_DEVICE,
                    "%s: the application reset or destroyed it; open xover again to use the GPU",
                    xover_last_error());
    if (is_fatal(error))
        return fail(XOVER_ERROR_DEVICE, "%s: the GPU is lost to this process", xover_last_error());
    for (size_t i = 0; i < XOVER_COUNT(meanings); i++)
        if (meanings[i].code == (int)error)
            return fail(meanings[i].status, "%s: %s", xover_last_error(), meanings[i].meaning);
    return XOVER_ERROR_DEVICE;
}
