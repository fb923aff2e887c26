/* Counters and fault injection of the simulated CUDA driver, for tests.
 *
 *     void *driver = dlopen("libcuda.so.1", RTLD_NOW);
 *     const struct sim_cuda_control *sim = dlsym(driver, SIM_CUDA_CONTROL_SYMBOL);
 *
 * A real driver has no such symbol. Needs no CUDA header. Every function is thread-safe. */
#ifndef SIM_CUDA_H
#define SIM_CUDA_H

#include <stdbool.h>
#include <stdint.h>

#define SIM_CUDA_CONTROL_SYMBOL "sim_cuda_control"

/* Totals over all devices since the driver was loaded; the live_ ones go down again. */
struct sim_cuda_counters {
    uint64_t calls;    /* of any driver function but cuGetErrorName and cuGetErrorString */
    uint64_t failures; /* of those calls */
    uint64_t inits;    /* calls of cuInit */
    uint64_t allocations;
    uint64_t module_loads;
    uint64_t launches;
    uint64_t synchronizations; /* of a context, a stream or an event */
    uint64_t uploads;
    uint64_t downloads;
    uint64_t upload_bytes;
    uint64_t download_bytes;
    uint64_t device_copy_bytes;
    uint64_t live_allocations; /* of device memory */
    uint64_t live_allocation_bytes;
    uint64_t live_host_allocations; /* pinned or registered */
    uint64_t live_modules;
    uint64_t live_streams;
    uint64_t live_events;
    uint64_t live_context_retains; /* retains of primary contexts, plus created contexts */
};

struct sim_cuda_fault {
    uint64_t nth_call;    /* 1 is the next call; 0 disarms */
    const char *function; /* count only functions whose name starts so ("cuMemAlloc"); NULL: all */
    int error;            /* the CUresult that the call returns, having done nothing */
    bool sticky;          /* every later call that uses a context fails likewise */
};

struct sim_cuda_control {
    struct sim_cuda_counters (*counters)(void);
    /* Arms one fault, replacing any other. It fires once. */
    void (*inject)(struct sim_cuda_fault fault);
    /* Whether the fault armed last has fired. */
    bool (*fault_fired)(void);
    /* Disarms the fault and forgets sticky errors, which a real driver never does. */
    void (*recover)(void);
    /* Why the latest failure happened, in words; valid until this thread asks again. */
    const char *(*last_error)(void);
    /* How many contexts the calling thread has pushed and not popped. */
    unsigned (*context_depth)(void);
};

#endif
