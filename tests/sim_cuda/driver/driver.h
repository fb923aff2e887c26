/* What the files of the simulated driver share. One lock, taken by ENTER, guards all of it. */
#ifndef SIM_CUDA_DRIVER_H
#define SIM_CUDA_DRIVER_H

#include "../ptx/ptx.h"
#include "../sim_cuda.h"

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <pthread.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
    MAX_DEVICES = 8,
    MAX_BLOCK_DEPTH = 64,
    MAX_GRID_HEIGHT = 65535, /* and depth */
    MAX_SHARED_BYTES = 48 * 1024,
    MAX_PITCH_BYTES = INT32_MAX,
};

struct CUctx_st {
    struct CUctx_st *next;
    struct device *device;
    unsigned retains; /* 0: destroyed, or a primary context that nobody holds */
    unsigned flags;
    unsigned long long id; /* new each time that it starts; 0 once it is reset */
    bool is_green;
};

struct device {
    const struct model *model;
    int ordinal;
    int twin;         /* how many devices of this model come before it */
    int architecture; /* 86 for compute capability 8.6 */
    size_t used_bytes;
    CUresult sticky_error;
    struct CUctx_st primary;
};

/* driver.c */

enum requirement {
    NEEDS_NOTHING,
    NEEDS_INIT,
    NEEDS_CONTEXT, /* one that is current, alive and free of sticky errors */
};

struct entry {
    CUresult result;
    bool locked;
};
struct entry enter(const char *function, enum requirement requirement);
void leave(const struct entry *entry);

/* Opens every driver function: holds the lock until it returns, and returns early on a fault. */
#define ENTER(requirement)                                                                   \
    __attribute__((cleanup(leave))) const struct entry entry = enter(__func__, requirement); \
    TRY(entry.result)

#define TRY(call)                  \
    do {                           \
        CUresult tried = (call);   \
        if (tried != CUDA_SUCCESS) \
            return tried;          \
    } while (0)

/* Records why, and is the error. */
#define FAIL(error, ...) (record_failure(__VA_ARGS__), (error))
__attribute__((format(printf, 1, 2))) void record_failure(const char *format, ...);

#define REQUIRE(condition) \
    TRY((condition) ? CUDA_SUCCESS : FAIL(CUDA_ERROR_INVALID_VALUE, "needs %s", #condition))

extern struct sim_cuda_counters counters;
uint64_t setting(const char *variable, uint64_t fallback);
int driver_version(void);
/* Makes the call in progress sleep for the variable's milliseconds, once it has unlocked. */
void delay(const char *variable);
/* The host's clock, plus the delay that this call owes. */
double now_ms(void);

/* devices.c */

CUresult create_devices(void);
CUresult find_device(CUdevice ordinal, struct device **device);
size_t device_memory_bytes(void);
void set_sticky_error_everywhere(CUresult error);

/* contexts.c */

CUcontext current_context(void);
unsigned context_depth(void);
CUresult check_context(CUcontext context);

/* A green context shares the memory of its GPU's primary one. */
static inline CUcontext address_space(CUcontext context)
{
    return context->is_green ? &context->device->primary : context;
}

/* memory.c */

enum allocation_kind {
    ALLOCATION_DEVICE,
    ALLOCATION_MODULE,
    ALLOCATION_POOL,
    ALLOCATION_RESERVED,
    ALLOCATION_MANAGED,
    ALLOCATION_PINNED,
    ALLOCATION_REGISTERED,
};

struct allocation {
    struct ptx_region region;
    enum allocation_kind kind;
    struct device *device;
    CUcontext context; /* NULL in a pool or a reservation */
    CUmodule module;
    unsigned long long id;
    uint64_t mapped_granules; /* of a reservation */
};

/* Whether the host cannot read it. */
static inline bool is_on_device(const struct allocation *allocation)
{
    return allocation && allocation->kind <= ALLOCATION_RESERVED;
}

/* Whether a context's kernels can use it. There is no peer access. */
static inline bool is_reachable(const struct allocation *allocation, CUcontext context)
{
    if (!is_on_device(allocation))
        return allocation != NULL;
    return allocation->context ? address_space(allocation->context) == address_space(context)
                               : allocation->device == context->device;
}

/* Valid until the next allocation or free; NULL if address is in none. */
struct allocation *find_allocation(uint64_t address);
CUresult allocate_on_device(CUcontext context, CUmodule module, size_t bytes,
                            struct ptx_region *region);
CUresult allocate_without_context(struct device *device, enum allocation_kind kind, size_t bytes,
                                  CUdeviceptr *address);
/* Fails with `error` unless an allocation of that kind starts there. */
CUresult free_memory(uint64_t address, enum allocation_kind kind, CUresult error);
/* Frees the module's variables or, with no module, all of the context's memory. */
void free_memory_of(CUcontext context, CUmodule module);

/* reservations.c: the part of any allocation that is mapped around an address, or no bytes. */
struct ptx_region mapped_region(const struct allocation *allocation, uint64_t address,
                                bool joins_neighbours);

/* streams.c */

/* Starts a structure from malloc, which the stream frees after running it. */
struct work {
    struct work *next;
    CUresult (*run)(struct work *work);
    uint64_t sequence;
};

/* A point in a stream's work. Once the stream is gone, it has been passed. */
struct position {
    uint64_t stream_id;
    uint64_t sequence;
};

struct CUstream_st {
    struct CUstream_st *next;
    uint64_t id;
    CUcontext context;
    CUstream special_handle; /* CU_STREAM_LEGACY, CU_STREAM_PER_THREAD or NULL */
    pthread_t thread;
    unsigned flags;
    struct work *first, *last;
    uint64_t last_sequence;
    bool polled;
    CUstreamCaptureStatus capture;
    CUstreamCaptureMode capture_mode;
    pthread_t capturing_thread;
    CUgraph graph;
};

extern CUstream streams;

/* Resolves the special handles too. Fails if the stream's context has a sticky error. */
CUresult find_stream(CUstream handle, CUstream *stream);
/* Takes work, even when it fails. NULL work is a failed allocation. */
CUresult enqueue(CUstream stream, struct work *work);
CUresult enqueue_wait(CUstream stream, struct position position);
CUresult finish_stream(CUstream stream);
bool is_reached(struct position position);
void run_until(struct position position);
/* With no context, runs the work of all. */
void finish_context(CUcontext context);
void destroy_streams_of(CUcontext context);

/* graphs.c */

/* Opens each call that allocates, frees or waits. Fails, and spoils them, if captures forbid it. */
CUresult check_unsafe_call(void);
CUresult spoil_capture(CUstream stream, CUresult error, const char *reason);
/* Takes work, even when it fails. */
CUresult capture_work(CUstream stream, struct work *work);
/* If it is a legacy stream, a capturing stream that it would have to wait for; else NULL. */
CUstream capture_blocking(CUstream legacy);
void release_graph(CUgraph graph);

/* events.c */
void destroy_events_of(CUcontext context);

/* modules.c */
void unload_modules_of(CUcontext context);

/* image.c: checks that the image suits the architecture, and gives its PTX, to be freed. */
CUresult extract_ptx(const void *image, int architecture, char **text);

#endif
