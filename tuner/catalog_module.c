/* Loading a module, or saying why a file is not one. */
#include "tuner/catalog.h"

#include "src/core/description.h"
#include "src/core/status.h"
#include "src/os/os.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define refuse(...) fail(XOVER_ERROR_DESCRIPTION, __VA_ARGS__)

/* The loader maps a library that is cut short without a look, and then dies of SIGBUS. */
static const char *find_flaw(int file)
{
    struct stat status;
    ElfW(Ehdr) header;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
        pread(file, &header, sizeof header, 0) != (ssize_t)sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN)
        return "it is not a shared library";
    if (header.e_phentsize != sizeof(ElfW(Phdr)))
        return "it was built for another processor";
    for (size_t i = 0; i < header.e_phnum; i++) {
        ElfW(Phdr) segment;
        off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, offset) != (ssize_t)sizeof segment ||
            segment.p_offset + segment.p_filesz > (uint64_t)status.st_size)
            return "it is cut short";
    }
    return NULL;
}

static xover_status open_library(const char *path, void **library)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        char buffer[128];
        return refuse("the module %s cannot be opened: %s", path,
                      strerror_r(errno, buffer, sizeof buffer));
    }
    const char *flaw = find_flaw(file);
    close(file);
    if (flaw)
        return refuse("%s is not a module: %s", path, flaw);

    char explicit_path[OS_PATH_BYTES + 2];
    snprintf(explicit_path, sizeof explicit_path, "%s%s", strchr(path, '/') ? "" : "./", path);
    *library = dlopen(explicit_path, RTLD_NOW | RTLD_LOCAL);
    if (*library)
        return XOVER_OK;
    const char *cause = dlerror();
    if (strstr(cause, "undefined symbol: xover_") || strstr(cause, "version `XOVER_"))
        return refuse("%s was built for a newer xover than this one (%s), which must be "
                      "upgraded: %s",
                      path, xover_version(), cause);
    return refuse("the module %s cannot be loaded: %s", path, cause);
}

static xover_status check_kernels(const char *path, const xover_kernel *const *kernels)
{
    if (!kernels)
        return refuse("%s is not a module: it lacks xover_module_kernels, which XOVER_MODULE(...) "
                      "defines",
                      path);
    if (!kernels[0])
        return refuse("the module %s lists no kernels", path);
    for (size_t i = 0; kernels[i]; i++) {
        struct description *description;
        xover_status status = description_create(kernels[i], &description);
        description_destroy(description);
        if (status)
            return fail(status, "%s: %s", path, xover_last_error());
        for (size_t j = 0; j < i; j++)
            if (strcmp(kernels[i]->name, kernels[j]->name) == 0)
                return refuse("the module %s lists two kernels named %s", path, kernels[i]->name);
    }
    return XOVER_OK;
}

xover_status catalog_load_module(const char *path, const xover_kernel *const **kernels)
{
    void *library = NULL;
    xover_status status = open_library(path, &library);
    if (status)
        return status;
    *kernels = dlsym(library, "xover_module_kernels");
    status = check_kernels(path, *kernels);
    if (status) {
        *kernels = NULL;
        dlclose(library);
    }
    return status;
}
