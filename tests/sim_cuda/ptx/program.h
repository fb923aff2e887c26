/* Decoded instructions and the state they run on. One instruction runs on a whole warp. */
#ifndef SIM_CUDA_PROGRAM_H
#define SIM_CUDA_PROGRAM_H

#include "ptx.h"

#include <string.h>

#define ALL_LANES UINT32_MAX
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define FOR_EACH_LANE(lane, lanes)                                             \
    for (uint32_t rest_##lane = (lanes), (lane) = 0;                           \
         rest_##lane && ((lane) = (uint32_t)__builtin_ctz(rest_##lane), true); \
         rest_##lane &= rest_##lane - 1)

enum {
    WARP_LANES = 32,
    MAX_OPERANDS = 6,
    MAX_VECTOR_ELEMENTS = 4,
    MAX_SHARED_VARIABLES = 256,
    /* An address is the same in its own space and in the generic one. These windows fit 32 bits,
     * and lie below anything that mmap returns. */
    WINDOW_BYTES = 0x10000000,
    SHARED_WINDOW = 1 * WINDOW_BYTES,
    LOCAL_WINDOW = 2 * WINDOW_BYTES,
    PARAMETER_WINDOW = 3 * WINDOW_BYTES,
    /* Shared variables lie far apart, so that overrunning one never reaches the next. */
    SHARED_VARIABLE_STRIDE = WINDOW_BYTES / MAX_SHARED_VARIABLES,
    DYNAMIC_SHARED_VARIABLE = 0,
};

/* A slot is one value for each lane. Registers follow these; constants have negative slots.
 * Bits above a value's width mean nothing: whoever reads it narrows it. */
enum {
    SLOT_DISCARD,
    SLOT_CARRY,
    SLOT_LANE,
    SLOT_LOWER_LANES,
    SLOT_WARP,
    SLOT_DYNAMIC_SHARED_BYTES,
    SLOT_THREAD,
    SLOT_BLOCK_SIZE = SLOT_THREAD + 3,
    SLOT_BLOCK = SLOT_BLOCK_SIZE + 3,
    SLOT_GRID_SIZE = SLOT_BLOCK + 3,
    SLOT_NEGATED = SLOT_GRID_SIZE + 3,
    SLOT_SCRATCH,
    SLOT_FIRST_REGISTER = SLOT_SCRATCH + MAX_OPERANDS,
};
typedef uint64_t slot_values[WARP_LANES];

struct type {
    uint64_t mask;
    uint64_t sign; /* the sign bit of a signed integer, otherwise 0 */
    unsigned bits;
    bool is_float;
};

enum space {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_PARAMETER,
};

enum flow {
    FLOW_NEXT,
    FLOW_BRANCH,
    FLOW_EXIT,
    FLOW_BARRIER,    /* waits for the block */
    FLOW_COLLECTIVE, /* waits for the lanes in members */
};

enum barrier_reduction {
    BARRIER_PLAIN,
    BARRIER_COUNT,
    BARRIER_ALL,
    BARRIER_ANY,
};

struct instruction;
struct warp;
typedef void handler(const struct instruction *in, struct warp *warp, uint32_t lanes);

struct instruction {
    handler *run;
    handler *inner; /* the arithmetic inside an atomic or an adjusted float operation */
    enum flow flow;
    int guard; /* SLOT_DISCARD: none */
    bool guard_negated;
    int operands[MAX_OPERANDS]; /* the destination first */
    struct type type;
    struct type source_type; /* differs from type only in conversions */
    unsigned mode;           /* the handler's own */
    int rounding;            /* an FE_ constant */
    bool flush_denormals;
    bool saturate;
    bool may_race; /* volatile or atomic */
    enum space space;
    int address;
    uint64_t offset_bytes;
    unsigned elements;
    int second_result; /* shfl's predicate */
    int members;
    uint32_t target;
    unsigned line;
};

struct shared_variable {
    size_t offset_bytes;
    size_t bytes;
};

struct program {
    struct instruction *instructions;
    size_t instruction_count;
    uint64_t *constants; /* constants[i] is slot -1 - i */
    size_t constant_count;
    int slot_count;
    struct shared_variable shared[MAX_SHARED_VARIABLES];
    size_t shared_count;
    size_t race_cell_bytes; /* the narrowest access that can reach shared memory, 4 at most */
};

struct shared_access {
    uint64_t time;
    unsigned thread;
};

/* The latest accesses to a cell of shared memory. Of two readers, one is not the next writer. */
struct race_cell {
    struct shared_access write;
    struct shared_access reads[2];
};

struct block {
    const struct ptx_kernel *kernel;
    const struct ptx_launch *launch;
    const struct ptx_memory *memory;
    unsigned index[3];
    unsigned char *shared;
    struct race_cell *race_cells;
    uint64_t time; /* advances at each barrier, of the block or of a warp */
    uint64_t barrier_time;
    enum ptx_fault fault;
    char *message;
};

struct warp {
    struct block *block;
    slot_values *slots;
    unsigned char *local;
    unsigned first_thread;
    uint32_t alive;
    uint32_t ready;
    uint32_t at_barrier;
    uint32_t at_collective;
    uint32_t next[WARP_LANES]; /* each lane's instruction, while it is not running */
    uint64_t barrier_time;
};

/* Records the block's first fault. */
__attribute__((format(printf, 5, 6))) void raise_fault(const struct instruction *in,
                                                       struct warp *warp, unsigned lane,
                                                       enum ptx_fault fault, const char *format,
                                                       ...);

/* One lane's inputs to an operation. */
struct sources {
    uint64_t a, b, c, d;
    struct type type;
    struct type source_type;
    unsigned mode;
};

static inline __attribute__((always_inline)) void apply(const struct instruction *in,
                                                        struct warp *warp, uint32_t lanes,
                                                        uint64_t (*operation)(struct sources))
{
    uint64_t *result = warp->slots[in->operands[0]];
    const uint64_t *a = warp->slots[in->operands[1]], *b = warp->slots[in->operands[2]];
    const uint64_t *c = warp->slots[in->operands[3]], *d = warp->slots[in->operands[4]];
    const struct type type = in->type, source_type = in->source_type;
    const unsigned mode = in->mode;
    if (lanes == ALL_LANES) {
#ifndef __clang__ /* two slots are the same or disjoint, so this loop can be vectorised */
#pragma GCC ivdep
#endif
        for (size_t i = 0; i < WARP_LANES; i++)
            result[i] =
                operation((struct sources){a[i], b[i], c[i], d[i], type, source_type, mode});
        return;
    }
    FOR_EACH_LANE (i, lanes)
        result[i] = operation((struct sources){a[i], b[i], c[i], d[i], type, source_type, mode});
}

/* Defines the handler `name` from an expression in the sources `v`. */
#define OPERATION(name, expression)                                                   \
    static inline __attribute__((always_inline)) uint64_t name##_of(struct sources v) \
    {                                                                                 \
        return (uint64_t)(expression);                                                \
    }                                                                                 \
    static void name(const struct instruction *in, struct warp *warp, uint32_t lanes) \
    {                                                                                 \
        apply(in, warp, lanes, name##_of);                                            \
    }                                                                                 \
    static handler name

/* Extends an integer of this type to 64 bits. */
static inline uint64_t widen(struct type type, uint64_t value)
{
    return ((value & type.mask) ^ type.sign) - type.sign;
}

static inline bool is_less(struct type type, uint64_t a, uint64_t b)
{
    return ((a & type.mask) ^ type.sign) < ((b & type.mask) ^ type.sign);
}

struct operation {
    const char *name; /* the opcode without its types, rounding, .ftz and .sat */
    handler *run;
    unsigned source_count;
    unsigned mode;
};

/* Each returns NULL for a name it does not know. */
const struct operation *find_integer_operation(const char *name);
const struct operation *find_float_operation(const char *name, unsigned bits);
const struct operation *find_collective_operation(const char *name);
const struct operation *find_atomic_operation(const char *name, struct type type);

handler *find_conversion(struct type to, struct type from, bool to_integral, bool saturate);

/* Runs inner under the instruction's rounding, flush_denormals and saturate. */
handler run_adjusted;
handler run_load, run_load_parameter, run_store, run_atomic;
handler run_pack, run_unpack, run_active_mask, run_trap;

static inline const struct operation *find_operation(const struct operation *table, size_t count,
                                                     const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(table[i].name, name) == 0)
            return &table[i];
    return NULL;
}

#endif
