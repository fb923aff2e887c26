/* Finds an NVRTC that suits a GPU and its driver, and compiles with it. */
#include "src/backend/cuda/cuda.h"
#include "src/os/driver.h"

#include <nvrtc.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NVRTC_FUNCTIONS(X)       \
    X(nvrtcCompileProgram)       \
    X(nvrtcCreateProgram)        \
    X(nvrtcDestroyProgram)       \
    X(nvrtcGetCUBIN)             \
    X(nvrtcGetCUBINSize)         \
    X(nvrtcGetErrorString)       \
    X(nvrtcGetNumSupportedArchs) \
    X(nvrtcGetPTX)               \
    X(nvrtcGetPTXSize)           \
    X(nvrtcGetProgramLog)        \
    X(nvrtcGetProgramLogSize)    \
    X(nvrtcGetSupportedArchs)    \
    X(nvrtcVersion)

struct nvrtc {
#define DECLARE(name) __typeof__(name) *(name);
    NVRTC_FUNCTIONS(DECLARE)
#undef DECLARE
    int architecture; /* the newest that it knows and the GPU runs */
    bool knows_gpu;   /* if not, it can only give PTX */
};

/* Newest first. The toolkit's installer does not always put its folder on the linker's path. */
static const struct {
    int major;
    const char *name;
} libraries[] = {
    {13, "libnvrtc.so.13"},   {13, "/usr/local/cuda/lib64/libnvrtc.so.13"},
    {12, "libnvrtc.so.12"},   {12, "/usr/local/cuda/lib64/libnvrtc.so.12"},
    {11, "libnvrtc.so.11.2"}, {11, "/usr/local/cuda/lib64/libnvrtc.so.11.2"},
};

static void choose_architecture(struct nvrtc *nvrtc, int gpu_architecture)
{
    int architectures[256], count = 0;
    nvrtc->architecture = 0;
    if (nvrtc->nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS ||
        count > (int)XOVER_COUNT(architectures) ||
        nvrtc->nvrtcGetSupportedArchs(architectures) != NVRTC_SUCCESS)
        return;
    for (int i = 0; i < count; i++)
        if (architectures[i] <= gpu_architecture && architectures[i] > nvrtc->architecture)
            nvrtc->architecture = architectures[i];
    nvrtc->knows_gpu = nvrtc->architecture == gpu_architecture;
}

static xover_status load(const char *name, const struct cuda_hardware *gpu, struct nvrtc *nvrtc)
{
    static const struct os_symbol symbols[] = {
#define SYMBOL(name) {#name, offsetof(struct nvrtc, name), false},
        NVRTC_FUNCTIONS(SYMBOL)
#undef SYMBOL
    };
    void *library = os_library_open(name);
    if (!library)
        return XOVER_ERROR_UNAVAILABLE;
    const char *missing = os_library_bind(library, symbols, XOVER_COUNT(symbols), nvrtc);
    if (missing)
        return fail(XOVER_ERROR_UNAVAILABLE, "%s lacks %s", name, missing);
    int major = 0, minor = 0;
    nvrtc->nvrtcVersion(&major, &minor);
    if (major > gpu->driver_version / 1000)
        return fail(XOVER_ERROR_UNAVAILABLE, "%s is of CUDA %d, newer than the driver", name,
                    major);
    choose_architecture(nvrtc, gpu->architecture);
    if (nvrtc->architecture == 0)
        return fail(XOVER_ERROR_UNAVAILABLE, "%s is too new for sm_%d", name, gpu->architecture);
    return XOVER_OK;
}

/* Done for each compilation, beside which it costs nothing: the answer depends on the GPU. */
static xover_status find(const struct cuda_hardware *gpu, struct nvrtc *nvrtc)
{
    const char *chosen = getenv("XOVER_NVRTC");
    if (chosen && *chosen) {
        if (load(chosen, gpu, nvrtc) == XOVER_OK)
            return XOVER_OK;
        return fail(XOVER_ERROR_UNAVAILABLE, "XOVER_NVRTC names no usable NVRTC: %s",
                    xover_last_error());
    }
    char first_reason[256] = "";
    for (size_t i = 0; i < XOVER_COUNT(libraries); i++) {
        if (libraries[i].major > gpu->driver_version / 1000)
            continue;
        if (load(libraries[i].name, gpu, nvrtc) == XOVER_OK)
            return XOVER_OK;
        if (!*first_reason)
            text_append(first_reason, sizeof first_reason, "%s", xover_last_error());
    }
    return fail(XOVER_ERROR_UNAVAILABLE,
                "there is no usable NVRTC (%s); install that of CUDA %d or earlier, or give its "
                "path in XOVER_NVRTC",
                first_reason, gpu->driver_version / 1000);
}

static nvrtcResult compile(const struct nvrtc *nvrtc, nvrtcProgram program,
                           const struct program_source *source)
{
    enum {
        FIXED_OPTIONS = 4
    };
    const char **options = calloc(2 * source->macro_count + FIXED_OPTIONS, sizeof *options);
    if (!options)
        return NVRTC_ERROR_OUT_OF_MEMORY;
    char target[48];
    snprintf(target, sizeof target, "--gpu-architecture=%s_%d", nvrtc->knows_gpu ? "sm" : "compute",
             nvrtc->architecture);
    int count = 0;
    for (size_t i = 0; i < source->macro_count; i++) {
        options[count++] = "-D";
        options[count++] = source->macros[i];
    }
    options[count++] = target;
    options[count++] = "-lineinfo";
    options[count++] = "--fmad=false";
    /* Keeps NVRTC from writing to the user's home. Last, since older versions refuse it. */
    options[count++] = "--no-cache";
    nvrtcResult result = nvrtc->nvrtcCompileProgram(program, count, options);
    if (result == NVRTC_ERROR_INVALID_OPTION)
        result = nvrtc->nvrtcCompileProgram(program, count - 1, options);
    free(options);
    return result;
}

static nvrtcResult read_image(const struct nvrtc *nvrtc, nvrtcProgram program, char **image,
                              size_t *bytes)
{
    nvrtcResult result =
        (nvrtc->knows_gpu ? nvrtc->nvrtcGetCUBINSize : nvrtc->nvrtcGetPTXSize)(program, bytes);
    if (result != NVRTC_SUCCESS)
        return result;
    *image = malloc(*bytes);
    if (!*image)
        return NVRTC_ERROR_OUT_OF_MEMORY;
    result = (nvrtc->knows_gpu ? nvrtc->nvrtcGetCUBIN : nvrtc->nvrtcGetPTX)(program, *image);
    if (result != NVRTC_SUCCESS) {
        free(*image);
        *image = NULL;
    }
    return result;
}

static xover_status fail_with_log(const struct nvrtc *nvrtc, nvrtcProgram program,
                                  nvrtcResult result, const char *name, size_t index)
{
    if (result == NVRTC_ERROR_OUT_OF_MEMORY)
        return fail_memory();
    size_t bytes = 0;
    nvrtc->nvrtcGetProgramLogSize(program, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log)
        nvrtc->nvrtcGetProgramLog(program, log);
    const char *words = log && *log ? log : nvrtc->nvrtcGetErrorString(result);
    /* NVRTC opens its builtins by name, so it loads, but fails here, if only it was found by path.
     */
    xover_status status =
        result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE
            ? fail(XOVER_ERROR_UNAVAILABLE,
                   "NVRTC cannot compile; add its folder to LD_LIBRARY_PATH: %s", words)
            : fail(XOVER_ERROR_DEVICE, "%s does not compile for cuda:%zu:\n%s", name, index, words);
    free(log);
    return status;
}

xover_status cuda_compile(const struct cuda_device *device, const struct program_source *source,
                          char **image, size_t *bytes)
{
    struct nvrtc nvrtc;
    xover_status status = find(&device->hardware, &nvrtc);
    if (status)
        return status;
    nvrtcProgram program = NULL;
    nvrtcResult result =
        nvrtc.nvrtcCreateProgram(&program, source->text, source->name, 0, NULL, NULL);
    if (result == NVRTC_SUCCESS)
        result = compile(&nvrtc, program, source);
    if (result == NVRTC_SUCCESS)
        result = read_image(&nvrtc, program, image, bytes);
    if (result != NVRTC_SUCCESS)
        status = fail_with_log(&nvrtc, program, result, source->name, device->index);
    if (program)
        nvrtc.nvrtcDestroyProgram(&program);
    return status;
}
