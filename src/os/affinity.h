/* The cores that belong to the process. Linux knows only each thread's. */
#ifndef XOVER_OS_AFFINITY_H
#define XOVER_OS_AFFINITY_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    OS_MAX_CORES = 8192 /* the most that Linux can be built for */
};

struct os_cores {
    cpu_set_t set[OS_MAX_CORES / CPU_SETSIZE];
};

size_t os_count_cores(const struct os_cores *cores);

/* The main thread's cores, which is where taskset and MPI bind a process, and this thread's. Where
 * OpenMP has pinned the main thread, the cores of its other threads too. False if unknown. */
bool os_process_cores(struct os_cores *out);

struct os_pinning {
    bool is_lifted;
    struct os_cores cores;
};

/* Between these two, this thread may run on all of the process's cores, and so may the threads and
 * processes that it starts. */
void os_unpin(struct os_pinning *pinning);
void os_repin(const struct os_pinning *pinning);

#endif
