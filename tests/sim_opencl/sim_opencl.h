/* Counters and fault injection of faulty.icd, for tests. Once the loader has listed its platforms:
 *
 *     void *icd = dlopen(SIM_OPENCL_LIBRARY, RTLD_NOW);
 *     const struct sim_opencl_control *sim = dlsym(icd, SIM_OPENCL_CONTROL_SYMBOL);
 *
 * Needs no OpenCL header. Every function is thread-safe. */
#ifndef SIM_OPENCL_H
#define SIM_OPENCL_H

#include <stdbool.h>
#include <stdint.h>

#define SIM_OPENCL_LIBRARY "libsim_opencl_faulty.so"
#define SIM_OPENCL_CONTROL_SYMBOL "sim_opencl_control"

struct sim_opencl_fault {
    uint64_t nth_call;    /* 1 is the next call; 0 disarms */
    const char *function; /* count only functions whose name starts so; NULL: all */
    int error;            /* what the call returns, having done nothing */
    bool sticky;          /* every later call fails likewise */
};

struct sim_opencl_control {
    /* References held to contexts, queues, buffers, programs, kernels and markers' events. */
    int64_t (*live_objects)(void);
    /* Arms one fault, replacing any other and ending a sticky one. */
    void (*inject)(struct sim_opencl_fault fault);
    /* Whether the fault armed last has fired. */
    bool (*fault_fired)(void);
};

#endif
