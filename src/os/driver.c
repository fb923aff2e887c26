/* Loads libraries, and finds their functions. */
#include "src/os/driver.h"
#include "src/core/status.h"
#include "src/os/fork.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <xover/describe.h>

/* A fork cannot wait for the dynamic linker, which runs other people's code. A child that was
 * forked while xover may have been in it finds its lists half changed, and so loads nothing. */
static atomic_size_t threads_loading;
static bool is_linker_unsafe;

static void after_fork_in_child(void)
{
    is_linker_unsafe |= threads_loading != 0;
}

OS_AT_LOAD static void watch_forks(void)
{
    os_at_fork(NULL, NULL, after_fork_in_child);
}

void os_loading_begin(void)
{
    threads_loading++;
}

void os_loading_end(void)
{
    threads_loading--;
}

void *os_library_open(const char *name)
{
    if (is_linker_unsafe) {
        set_message("%s cannot be loaded: this process was forked while a driver was starting",
                    name);
        return NULL;
    }
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) {
        const char *reason = dlerror();
        set_message("%s", reason ? reason : name);
    }
    return library;
}

void *os_library_providing(const char *function)
{
    if (is_linker_unsafe)
        return NULL;
    Dl_info owner;
    void *address = dlsym(RTLD_DEFAULT, function);
    void *library = address && dladdr(address, &owner)
                        ? dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)
                        : NULL;
    dlerror(); /* or the application would find our failure there */
    return library;
}

struct search {
    const char *prefix;
    char path[PATH_MAX];
};

static int copy_if_named(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (strncmp(basename(library->dlpi_name), search->prefix, strlen(search->prefix)) != 0)
        return 0;
    text_append(search->path, sizeof search->path, "%s", library->dlpi_name);
    return 1;
}

void *os_library_loaded(const char *prefix)
{
    struct search search = {.prefix = prefix};
    os_loading_begin();
    void *library = !is_linker_unsafe && dl_iterate_phdr(copy_if_named, &search)
                        ? dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)
                        : NULL;
    os_loading_end();
    return library;
}

static bool defines(void *library, const void *base, const char *function)
{
    Dl_info owner;
    void *address = dlsym(library, function);
    return address && dladdr(address, &owner) && owner.dli_fbase == base;
}

/* An OpenCL driver, CUDA's driver, CUDA's compiler, and the compiler of PoCL and Mesa. */
static const char *const marks[] = {"clGetExtensionFunctionAddress", "cuInit", "nvrtcCreateProgram",
                                    "LLVMContextCreate"};

static bool is_in_marked_library(const void *address, size_t mark_count)
{
    Dl_info owner;
    void *library = !is_linker_unsafe && dladdr(address, &owner)
                        ? dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    bool is_driver = false;
    for (size_t i = 0; library && i < mark_count; i++)
        is_driver |= defines(library, owner.dli_fbase, marks[i]);
    if (library)
        dlclose(library);
    dlerror();
    return is_driver;
}

bool os_is_driver_code(const void *address)
{
    return is_in_marked_library(address, XOVER_COUNT(marks));
}

bool os_is_opencl_driver_code(const void *address)
{
    return is_in_marked_library(address, 1);
}

void os_library_file_name(void *library, char *name, size_t size)
{
    struct link_map *map;
    char *path = dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? realpath(map->l_name, NULL) : NULL;
    name[0] = '\0';
    text_append(name, size, "%s", path ? strrchr(path, '/') + 1 : "unknown");
    free(path);
}

const char *os_library_bind(void *library, const struct os_symbol *symbols, size_t count,
                            void *table)
{
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        dlerror();
        if (!function && !symbols[i].is_optional)
            return symbols[i].name;
        memcpy((char *)table + symbols[i].offset, &function, sizeof function);
    }
    return NULL;
}
