/* Tells the process's cores from a thread's pinning. */
#include "src/os/affinity.h"
#include "src/os/driver.h"
#include "src/os/probe.h"

#include <dirent.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

size_t os_count_cores(const struct os_cores *cores)
{
    return (size_t)CPU_COUNT_S(sizeof cores->set, cores->set);
}

static bool is_same(const struct os_cores *one, const struct os_cores *other)
{
    return CPU_EQUAL_S(sizeof one->set, one->set, other->set);
}

static bool read_cores(pid_t thread, struct os_cores *out)
{
    return sched_getaffinity(thread, sizeof out->set, out->set) == 0;
}

static void add_thread(pid_t thread, struct os_cores *cores)
{
    struct os_cores its;
    if (read_cores(thread, &its))
        CPU_OR_S(sizeof its.set, cores->set, cores->set, its.set);
}

static void add_every_thread(struct os_cores *cores)
{
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return;
    for (const struct dirent *entry; (entry = readdir(threads));)
        add_thread((pid_t)strtol(entry->d_name, NULL, 10), cores);
    closedir(threads);
}

static bool is_openmp_binding(void)
{
    const char *bind = os_variable("OMP_PROC_BIND");
    return os_variable("KMP_AFFINITY") ||
           (bind ? strcasecmp(bind, "false") != 0
                 : os_variable("OMP_PLACES") || os_variable("GOMP_CPU_AFFINITY"));
}

struct openmp {
    int (*count_places)(void);
    int (*count_cores)(int place);
    void (*list_cores)(int place, int *cores);
    void (*llvm_only)(void);
};

/* gcc's runtime, under any name that a Python wheel gives it. LLVM's is never asked, even under
 * gcc's name, since a question would start it and pin this thread. */
static bool find_gnu_openmp(struct openmp *out)
{
    static const struct os_symbol symbols[] = {
        {"omp_get_num_places", offsetof(struct openmp, count_places), false},
        {"omp_get_place_num_procs", offsetof(struct openmp, count_cores), false},
        {"omp_get_place_proc_ids", offsetof(struct openmp, list_cores), false},
        {"__kmpc_fork_call", offsetof(struct openmp, llvm_only), true}};
    void *library = os_library_loaded("libgomp");
    return library && !os_library_bind(library, symbols, XOVER_COUNT(symbols), out) &&
           !out->llvm_only;
}

static void add_place(const struct openmp *openmp, int place, struct os_cores *cores)
{
    int count = openmp->count_cores(place);
    int *numbers = count > 0 ? calloc((size_t)count, sizeof *numbers) : NULL;
    if (!numbers)
        return;
    openmp->list_cores(place, numbers);
    for (int i = 0; i < count; i++)
        CPU_SET_S((size_t)numbers[i], sizeof cores->set, cores->set);
    free(numbers);
}

/* gcc's runtime divides the process's cores into places as it is loaded, and pins the main thread
 * to the first. If that thread is elsewhere now, the process has been bound anew since. Other
 * runtimes pin it only when they start their threads, which then show the cores. */
static void add_openmp_cores(struct os_cores *of_main_thread)
{
    struct openmp openmp;
    if (!find_gnu_openmp(&openmp)) {
        add_every_thread(of_main_thread);
        return;
    }
    struct os_cores first = {0};
    add_place(&openmp, 0, &first);
    if (is_same(&first, of_main_thread))
        for (int place = 1; place < openmp.count_places(); place++)
            add_place(&openmp, place, of_main_thread);
}

bool os_process_cores(struct os_cores *out)
{
    if (!read_cores(getpid(), out))
        return false;
    if (is_openmp_binding())
        add_openmp_cores(out);
    add_thread(0, out);
    return true;
}

void os_unpin(struct os_pinning *pinning)
{
    struct os_cores all;
    pinning->is_lifted = read_cores(0, &pinning->cores) && os_process_cores(&all) &&
                         !is_same(&all, &pinning->cores) &&
                         sched_setaffinity(0, sizeof all.set, all.set) == 0;
}

void os_repin(const struct os_pinning *pinning)
{
    if (pinning->is_lifted)
        sched_setaffinity(0, sizeof pinning->cores.set, pinning->cores.set);
}
