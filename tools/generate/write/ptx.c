/* Compiles CUDA source to PTX with NVRTC, which is opened at run time. */
#include "tools/generate/write/ptx.h"

#include <dlfcn.h>
#include <string.h>

/* Declared here so that the generator builds without the CUDA Toolkit. 0 is success. */
enum {
    NVRTC_INVALID_OPTION = 5
};

struct nvrtc {
    int (*architecture_count)(int *count);
    int (*architectures)(int *ascending);
    int (*create)(void **program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*compile)(void *program, int option_count, const char *const *options);
    int (*log_bytes)(void *program, size_t *bytes);
    int (*log)(void *program, char *log);
    int (*ptx_bytes)(void *program, size_t *bytes);
    int (*ptx)(void *program, char *ptx);
    int (*destroy)(void **program);
};

static void load(void *library, const char *name, void *function)
{
    void *symbol = dlsym(library, name);
    if (!symbol)
        fail("xover-generate", "--nvrtc needs NVRTC 11.2 or later: %s", dlerror());
    memcpy(function, &symbol, sizeof symbol);
}

static struct nvrtc open_nvrtc(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        fail("xover-generate", "--nvrtc: %s", dlerror());
    struct nvrtc nvrtc;
    load(library, "nvrtcGetNumSupportedArchs", &nvrtc.architecture_count);
    load(library, "nvrtcGetSupportedArchs", &nvrtc.architectures);
    load(library, "nvrtcCreateProgram", &nvrtc.create);
    load(library, "nvrtcCompileProgram", &nvrtc.compile);
    load(library, "nvrtcGetProgramLogSize", &nvrtc.log_bytes);
    load(library, "nvrtcGetProgramLog", &nvrtc.log);
    load(library, "nvrtcGetPTXSize", &nvrtc.ptx_bytes);
    load(library, "nvrtcGetPTX", &nvrtc.ptx);
    load(library, "nvrtcDestroyProgram", &nvrtc.destroy);
    return nvrtc;
}

static int oldest_architecture(const struct nvrtc *nvrtc)
{
    int count = 0;
    nvrtc->architecture_count(&count);
    int *architectures = allocate((size_t)count + 1, sizeof *architectures);
    nvrtc->architectures(architectures);
    return architectures[0];
}

const char *compile_ptx(const char *nvrtc_path, const char *source, struct place place)
{
    struct nvrtc nvrtc = open_nvrtc(nvrtc_path);
    void *program = NULL;
    if (nvrtc.create(&program, source, "xover-generate", 0, NULL, NULL))
        refuse(place, "NVRTC cannot create a program");
    const char *options[] = {formatted("-arch=compute_%d", oldest_architecture(&nvrtc)),
                             "--fmad=false", "--disable-warnings", "--no-cache"};
    /* Its cache would start the CUDA driver. Older versions have none, and refuse the option. */
    int status = nvrtc.compile(program, 4, options);
    if (status == NVRTC_INVALID_OPTION)
        status = nvrtc.compile(program, 3, options);
    size_t bytes = 0;
    (status ? nvrtc.log_bytes : nvrtc.ptx_bytes)(program, &bytes);
    char *output = allocate(bytes + 1, 1);
    (status ? nvrtc.log : nvrtc.ptx)(program, output);
    nvrtc.destroy(&program);
    if (status)
        refuse(place, "this kernel does not compile as CUDA:\n%s", output);
    return output;
}
