/* Repeats the dynamic linker's search for a name, leaving this library out. It takes no lock of its
 * own, since a constructor may call BLAS while the linker's is held. */
#include "tools/blas/own_blas.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_UNDEFINED_SYMBOL = 127,
    PAGE_BYTES = 4096
};

const struct dispatcher *_Atomic loaded_dispatcher;

/* Asks for the loaded object that holds an address, or with none for the one at an index. */
struct object {
    uintptr_t address;
    size_t index;
    uintptr_t begin, length; /* of the segment that holds the address */
    char path[PATH_MAX];
};

static int visit(struct dl_phdr_info *info, size_t info_bytes, void *data)
{
    (void)info_bytes;
    struct object *object = data;
    bool is_wanted = !object->address && object->index-- == 0;
    for (size_t i = 0; object->address && i < info->dlpi_phnum; i++) {
        const uintptr_t begin = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
        if (info->dlpi_phdr[i].p_type == PT_LOAD &&
            object->address - begin < info->dlpi_phdr[i].p_memsz) {
            object->begin = begin;
            object->length = info->dlpi_phdr[i].p_memsz;
            is_wanted = true;
        }
    }
    if (is_wanted)
        snprintf(object->path, sizeof object->path, "%s", info->dlpi_name);
    return is_wanted;
}

/* Any copy of this library has it, and no BLAS does. */
XOVER_API extern const char xover_blas_mark;
const char xover_blas_mark = 0;

static bool is_ours(void *function)
{
    Dl_info holder, marked;
    void *library =
        dladdr(function, &holder) ? dlopen(holder.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *mark = library ? dlsym(library, "xover_blas_mark") : NULL;
    const bool has_mark = mark && dladdr(mark, &marked) && marked.dli_fbase == holder.dli_fbase;
    if (library)
        dlclose(library);
    return has_mark;
}

/* In a loaded library, or in what it depends on. */
static void *find_from(const char *path, const char *name)
{
    void *library = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *function = library ? dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    return function && !is_ours(function) ? function : NULL;
}

/* Python loads each module privately, so its BLAS is found only through the caller. After a tail
 * call, or one from generated code, the caller is unknown, and any loaded BLAS has to serve. */
static void *find_function(const char *name, struct object *object)
{
    void *function = dlsym(RTLD_NEXT, name);
    if (!function || is_ours(function))
        function = find_from(object->path, name);
    for (size_t i = 0; !function; i++) {
        object->address = 0;
        object->index = i;
        if (!dl_iterate_phdr(visit, object))
            break;
        function = find_from(object->path, name);
    }
    return function;
}

/* These give the usual names to routines with 64-bit integers. */
static bool is_wide_library(const char *path)
{
    const char *file = strrchr(path, '/') ? strrchr(path, '/') : path;
    return strstr(file, "ilp64") || strstr(file, "blas64") || strstr(file, "blis64");
}

static void fill_caller(struct caller *caller, const struct export *export, uintptr_t address)
{
    struct object object = {
        .address = address, .begin = address / PAGE_BYTES * PAGE_BYTES, .length = PAGE_BYTES};
    dl_iterate_phdr(visit, &object);
    void *function = find_function(export->name, &object);
    Dl_info library;
    if (!function || !dladdr(function, &library)) {
        fprintf(stderr,
                "libxover_blas.so: %s is called, but the process has no BLAS that defines it; link "
                "one after -Wl,--no-as-needed\n",
                export->name);
        _exit(EXIT_UNDEFINED_SYMBOL);
    }
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD); /* never closed, so `own` stays valid */
    caller->begin = object.begin;
    caller->length = object.length;
    memcpy((void *)&caller->own, (void *)&function, sizeof function);
    caller->has_wide_integers = export->has_wide_integers || is_wide_library(library.dli_fname);
    caller->least_size = INFINITY;

    void *module = dlopen("$ORIGIN/libxover_blas_dispatcher.so", RTLD_NOW);
    const struct dispatcher *dispatcher = module ? dlsym(module, "xover_blas_dispatcher") : NULL;
    if (dispatcher) {
        loaded_dispatcher = dispatcher;
        dispatcher->meet(caller, export->routine, library.dli_fname);
    }
    dlerror(); /* the program is not to see our failed searches */
}

struct caller *add_caller(struct export *export, uintptr_t address)
{
    static _Thread_local struct caller unlisted; /* for when memory has run out */
    const int saved_errno = errno;
    struct caller *caller = calloc(1, sizeof *caller);
    fill_caller(caller ? caller : &unlisted, export, address);
    errno = saved_errno;
    if (!caller) {
        unlisted.least_size = INFINITY;
        return &unlisted;
    }
    caller->next = export->callers;
    while (!atomic_compare_exchange_weak(&export->callers, &caller->next, caller))
        continue;
    return caller;
}
