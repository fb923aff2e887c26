/* The PTX interpreter, as the simulated driver sees it. */
#ifndef SIM_CUDA_PTX_H
#define SIM_CUDA_PTX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PTX_MESSAGE_BYTES = 320,
    PTX_MAX_BLOCK_THREADS = 1024,
    /* Fills memory that nothing has written: large as an integer, negative as a float. */
    PTX_JUNK_BYTE = 0xCD,
};

/* Device addresses [address, address + bytes), whose contents lie at data. */
struct ptx_region {
    uint64_t address;
    uint64_t bytes;
    unsigned char *data;
};

/* The global memory that a module may use. */
struct ptx_memory {
    void *owner;
    bool (*allocate)(void *owner, size_t bytes, struct ptx_region *region);
    bool (*find)(void *owner, uint64_t address, struct ptx_region *region);
};

struct ptx_parameter {
    size_t offset_bytes;
    size_t bytes;
};

struct ptx_kernel {
    char *name;
    struct ptx_parameter *parameters;
    size_t parameter_count;
    size_t parameter_bytes;
    size_t shared_bytes; /* without the dynamic part */
    size_t local_bytes;
    unsigned max_threads;
    unsigned required_block[3]; /* zeros if any will do */
    struct program *program;
};

struct ptx_variable {
    char *name;
    struct ptx_region region;
};

struct ptx_module {
    struct ptx_kernel *kernels;
    size_t kernel_count;
    struct ptx_variable *variables;
    size_t variable_count;
};

struct ptx_launch {
    unsigned grid[3];
    unsigned block[3];
    size_t dynamic_shared_bytes;
    unsigned char *parameters;
};

enum ptx_fault {
    PTX_FAULT_NONE,
    PTX_FAULT_ADDRESS,
    PTX_FAULT_ALIGNMENT,
    PTX_FAULT_SYNCHRONIZATION, /* a race on shared memory, or threads that can never meet */
    PTX_FAULT_TRAP,
    PTX_FAULT_ASSERT,
    PTX_FAULT_HOST_MEMORY,
};

/* Decodes every kernel. Returns NULL, with a message, for anything it does not know.
 * Either way, what it allocated through memory is the caller's to free. */
struct ptx_module *ptx_load(const char *text, const struct ptx_memory *memory,
                            char message[PTX_MESSAGE_BYTES]);
void ptx_unload(struct ptx_module *module);

/* Runs the whole grid on this thread, stopping at the first fault. */
enum ptx_fault ptx_run(const struct ptx_kernel *kernel, const struct ptx_launch *launch,
                       const struct ptx_memory *memory, char message[PTX_MESSAGE_BYTES]);

#endif
