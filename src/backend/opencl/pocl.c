/* Foresees when PoCL would abort the process. To compile a kernel for the CPU it runs `ld`, waits
 * for it, and loads the result from its cache folder; it aborts if any of those steps fails,
 * and when it runs out of addresses or threads. */
#include "src/backend/opencl/opencl.h"
#include "src/os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    NEEDED_BYTES = 4 << 20,  /* well above the files of one compiled kernel */
    NEEDED_DESCRIPTORS = 32, /* the linker inherits ours, and failed with 11 to spare */
    NEEDED_THREADS = 2,      /* the linker counts as one */
    NEEDED_STACK_KIB = 256,  /* for each of its threads; it crashed with 64 */
    COMPILER_MIB = 512,      /* of addresses; a first call took under 600 in all, on two cores */
    MIB_FOR_A_CORE = 96,     /* its thread's stack, buffers and malloc arena */
};

/* Empty if it is not known. Written only while devices are listed. */
static char cache[OS_PATH_BYTES];

/* PoCL has made its folder by now, so one that is absent is not where this version keeps it. */
void pocl_find_cache(void)
{
    const char *own = getenv("POCL_CACHE_DIR"), *xdg = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME"), *is_on = getenv("POCL_KERNEL_CACHE");
    const char *leaf = is_on && *is_on != '1' ? "uncached" : "kcache";
    if (own)
        snprintf(cache, sizeof cache, "%s", own);
    else if (xdg && *xdg)
        snprintf(cache, sizeof cache, "%s/pocl/%s", xdg, leaf);
    else if (home && *home)
        snprintf(cache, sizeof cache, "%s/.cache/pocl/%s", home, leaf);
    else
        snprintf(cache, sizeof cache, "/tmp/pocl/%s", leaf);
    if (access(cache, F_OK) != 0)
        *cache = '\0';
}

static bool is_linker_on_path(void)
{
    for (const char *at = getenv("PATH"); at && *at; at += strspn(at, ":")) {
        char path[OS_PATH_BYTES];
        size_t length = strcspn(at, ":");
        snprintf(path, sizeof path, "%.*s/ld", (int)length, at);
        if (length > 0 && access(path, X_OK) == 0)
            return true;
        at += length;
    }
    return false;
}

/* NULL if the folder will do. */
static const char *cache_fault(void)
{
    struct statvfs disk;
    if (faccessat(AT_FDCWD, cache, W_OK | X_OK, AT_EACCESS) != 0 || statvfs(cache, &disk) != 0)
        return errno == ENOENT ? "has been removed" : "cannot be written";
    if (disk.f_flag & ST_NOEXEC)
        return "is mounted noexec";
    bool is_full =
        disk.f_blocks > 0 && (double)disk.f_bavail * (double)disk.f_frsize < NEEDED_BYTES;
    return is_full ? "is on a full disk" : NULL;
}

static bool has_spare_descriptors(void)
{
    int descriptors[NEEDED_DESCRIPTORS];
    size_t count = 0;
    while (count < NEEDED_DESCRIPTORS && (descriptors[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    for (size_t i = 0; i < count; i++)
        close(descriptors[i]);
    return count == NEEDED_DESCRIPTORS;
}

#define refuse(...) \
    fail(XOVER_ERROR_UNAVAILABLE, "PoCL could abort the process, since " __VA_ARGS__)

static xover_status check_room(size_t cores)
{
    size_t needed_mib = COMPILER_MIB + cores * MIB_FOR_A_CORE;
    if (os_spare_address_bytes() >> 20 < needed_mib)
        return refuse("under %zu MiB of addresses are left; raise ulimit -v and -d", needed_mib);
    if (!os_can_start_threads(NEEDED_THREADS + cores))
        return refuse("%zu more threads cannot be started; raise ulimit -u or pids.max",
                      NEEDED_THREADS + cores);
    return XOVER_OK;
}

/* The loader starts every driver before any can be asked its name, so the ICD files must tell.
 * PoCL starts a thread for each of the machine's cores. */
xover_status pocl_check_start(void)
{
    struct machine machine;
    os_machine(&machine);
    if (!strcasestr(machine.drivers, "pocl"))
        return XOVER_OK;
    const char *folder = getenv("POCL_CACHE_DIR");
    if (folder && !*folder)
        return refuse("POCL_CACHE_DIR is empty; unset it, or name a folder");
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur >> 10 < NEEDED_STACK_KIB)
        return refuse("stacks are limited to under %d KiB; raise ulimit -s", NEEDED_STACK_KIB);
    return check_room((size_t)sysconf(_SC_NPROCESSORS_ONLN));
}

xover_status pocl_check_resources(const struct opencl_hardware *hardware)
{
    if (!hardware->is_pocl_cpu)
        return XOVER_OK;
    if (!is_linker_on_path())
        return refuse("there is no ld on the PATH; install binutils, or add its folder");
    const char *fault = *cache ? cache_fault() : NULL;
    if (fault)
        return refuse("its cache %s %s; set POCL_CACHE_DIR to another folder", cache, fault);
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < NEEDED_BYTES)
        return refuse("files are limited to %zu bytes; raise ulimit -f", (size_t)limit.rlim_cur);
    if (!has_spare_descriptors())
        return refuse("too many files are open; raise ulimit -n");
    return check_room(0);
}

xover_status pocl_check_signal(const struct opencl_hardware *hardware, bool is_forced)
{
    struct sigaction action;
    if (!hardware->is_pocl_cpu || sigaction(SIGCHLD, NULL, &action) != 0)
        return XOVER_OK;
    if (action.sa_handler == SIG_IGN || (action.sa_flags & SA_NOCLDWAIT))
        return refuse("SIGCHLD is ignored or has SA_NOCLDWAIT; leave it at its default, or call "
                      "xover_warm before changing it");
    if (action.sa_handler != SIG_DFL && !is_forced)
        return refuse("the handler of SIGCHLD may reap its linker; if it reaps only its own "
                      "children, call xover_warm or force the device");
    return XOVER_OK;
}

xover_status pocl_check_linking(const struct opencl_hardware *hardware, bool is_forced)
{
    xover_status status = pocl_check_signal(hardware, is_forced);
    return status ? status : pocl_check_resources(hardware);
}
