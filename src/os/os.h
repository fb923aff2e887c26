/* What xover needs from the operating system, beyond C11 and POSIX threads. */
#ifndef XOVER_OS_OS_H
#define XOVER_OS_OS_H

#include <xover/describe.h>

#include <pthread.h>

uint64_t os_now_ns(void); /* monotonic */

/* The cores that this process may use, by its affinity (see affinity.h) and its cgroup's quota. */
size_t os_usable_cores(void);

xover_vector_unit os_vector_unit(void); /* the widest that processor and system support */
size_t os_last_cache_bytes(void);
uint64_t os_available_memory_bytes(void); /* within the cgroup's limit too */

bool os_has_address_limit(void);       /* as set by `ulimit -v` or `ulimit -d` */
uint64_t os_spare_address_bytes(void); /* what those limits leave; UINT64_MAX without them */

/* How many more threads `ulimit -u` and the cgroup's pids.max allow, at the least. */
uint64_t os_spare_threads(void);

/* Starts a thread that may run on all of the process's cores, and never takes the application's
 * signals: all but its own faults are blocked. */
bool os_thread_start(pthread_t *thread, void *(*run)(void *), void *data);

bool os_is_main_thread(void);

void os_recursive_mutex_init(pthread_mutex_t *mutex);

/* Whether that many more threads can run at once, found by starting them. */
bool os_can_start_threads(size_t count);

/* Has `finish`, always the same function, called when the process exits: ahead of drivers' exit
 * handlers, if it is this thread that exits. It is also called when this thread ends. */
void os_before_exit(void (*finish)(void));

enum {
    OS_PATH_BYTES = 4096,
    OS_VERSION_BYTES = 64
};

/* The database to use if none is named: $XOVER_DB, else the user's. For reading, the system's
 * stands in where the user's does not exist. False, with a message, if there is no such place. */
bool os_database_path(bool for_writing, char path[OS_PATH_BYTES]);

/* A copy that still holds after the application changes folder; NULL if memory ran out. */
char *os_absolute_path(const char *path);

/* This machine, read in well under a millisecond and without loading a driver. Host names, the
 * order of devices and the process's affinity have no part in it. */
struct machine {
    char fingerprint[17]; /* hex hash of the three below */
    char cpu[192];        /* model, vector unit and core count: the CPU's key */
    char gpus[256];       /* sorted PCI ids, such as "10de:2330 10de:2330" */
    char drivers[1024];   /* GPU kernel drivers' versions, and the ICD files with their libraries */
    char cpu_model[128];
    size_t cores;
};

void os_machine(struct machine *out);

/* "10de:2330" for the device at a PCI address; empty if unknown. */
void os_pci_id(const char *pci_address, char id[10]);

/* "580.65.06" for the kernel driver "nvidia"; empty if unknown. */
void os_gpu_driver_version(const char *driver, char version[OS_VERSION_BYTES]);

/* The ICD files that the OpenCL loader would read, sorted; returns how many. A library that the
 * environment names in place of a file is listed as it is named. */
size_t os_opencl_icds(char (*paths)[OS_PATH_BYTES], size_t capacity);

#endif
