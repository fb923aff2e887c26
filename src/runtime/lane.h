/* What one thread remembers of a context, so that deciding takes no lock and shares no write. */
#ifndef XOVER_RUNTIME_LANE_H
#define XOVER_RUNTIME_LANE_H

#include "src/core/structs.h"
#include "src/runtime/context.h"
#include "src/runtime/guard.h"
#include "src/runtime/process.h"

/* How a CPU function's items are shared among threads. */
struct tiling {
    size_t items, tile_items, tiles, threads;
};

/* All that a decision depends on besides the shape and the epoch. */
struct situation {
    uint64_t rule_key; /* of what forces the call; 0 if nothing does */
    uint32_t seats;
    uint32_t reuse;
    struct datum data[XOVER_MAX_ARGUMENTS];
    size_t bytes[XOVER_MAX_ARGUMENTS];
};

struct verdict {
    struct choice wanted; /* once devices are started */
    bool has_moved, has_ready;
    struct choice moved; /* a better one, if moving the buffers cost nothing */
    double move_ns;      /* what it does cost */
    struct choice ready; /* the best that owes no start-up, if either of those owes any */
};

/* A shape that the thread has called with. */
struct memo {
    const xover_kernel *kernel; /* NULL if the memo is unused */
    const struct binding *binding;
    size_t dimension_count;
    uint64_t shape[XOVER_MAX_DIMENSIONS];

    /* For plain calls on host arrays that go straight to the CPU; else `direct` is NULL. */
    const xover_variant *direct;
    void *state;
    struct tiling tiling;
    int64_t parameters[XOVER_MAX_PARAMETERS];
    struct guard guard;
    struct extents extents;

    bool has_verdict;
    struct situation situation;
    struct verdict verdict;
};

enum {
    MEMO_BITS = 6,
    MEMO_COUNT = 1 << MEMO_BITS,
    LANE_KERNELS = 32
};

struct lane_kernel {
    const xover_kernel *kernel;
    const struct binding *binding;
    const struct knowledge *knowledge;
};

/* A call made from inside a variant may refresh the lane, so nothing that points into it is kept
 * while a variant runs. */
struct lane {
    uint64_t epoch;
    _Atomic uint64_t cpu_calls; /* written by its own thread only */
    const struct memo *latest;  /* that a plain call used; never NULL */
    size_t turn;                /* of replacement */
    struct table *table;
    struct venue venue;
    uint32_t foreign_seats; /* the application's driver contexts */
    size_t kernel_count;
    struct lane_kernel kernels[LANE_KERNELS];
    struct memo memos[MEMO_COUNT];
};

/* By thread number. It grows by being replaced, and the old ones stay until the context closes. */
struct lanes {
    struct lanes *older;
    size_t capacity;
    struct lane *of[];
};

/* This thread's lane, if it has one and that is up to date. */
static inline struct lane *lane_if_fresh(xover_context *ctx)
{
    const struct lanes *lanes = atomic_load_explicit(&ctx->lanes, memory_order_acquire);
    size_t number = thread_number;
    struct lane *lane = number < lanes->capacity ? lanes->of[number] : NULL;
    return lane && lane->epoch == atomic_load_explicit(&ctx->epoch, memory_order_relaxed) ? lane
                                                                                          : NULL;
}

/* This thread's lane, brought up to date, and what it knows of a kernel. */
xover_status lane_enter(xover_context *ctx, const xover_kernel *kernel, struct lane **lane,
                        struct lane_kernel *known);

static inline void lane_count_call(struct lane *lane)
{
    uint64_t calls = atomic_load_explicit(&lane->cpu_calls, memory_order_relaxed);
    atomic_store_explicit(&lane->cpu_calls, calls + 1, memory_order_relaxed);
}

/* A shape's memo is at this index or beside it. */
static inline size_t memo_index(const xover_kernel *kernel, const uint64_t *shape, size_t count)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t hash = (uintptr_t)kernel;
    for (size_t i = 0; i < count; i++)
        hash = (hash << 23 | hash >> 41) + shape[i];
    return (size_t)((hash ^ hash >> 29) * golden >> (64 - MEMO_BITS));
}

static inline bool memo_is_for(const struct memo *memo, const xover_kernel *kernel,
                               const uint64_t *shape)
{
    if (memo->kernel != kernel)
        return false;
    for (size_t i = 0; i < memo->dimension_count; i++)
        if (memo->shape[i] != shape[i])
            return false;
    return true;
}

/* NULL if there is none. */
static inline const struct memo *lane_find_memo(struct lane *lane, const xover_kernel *kernel,
                                                const uint64_t *shape)
{
    if (memo_is_for(lane->latest, kernel, shape))
        return lane->latest;
    if (kernel->struct_size < FIRST_SIZE_xover_kernel)
        return NULL;
    size_t count = 1;
    while (count < XOVER_MAX_DIMENSIONS && kernel->dimensions[count].name)
        count++;
    size_t index = memo_index(kernel, shape, count);
    for (size_t way = 0; way < 2; way++)
        if (memo_is_for(&lane->memos[index ^ way], kernel, shape))
            return lane->latest = &lane->memos[index ^ way];
    return NULL;
}

/* The shape's memo, made afresh if there is none; fails if the shape is not valid. */
xover_status lane_memo(struct lane *lane, const struct binding *binding, const uint64_t *shape,
                       struct memo **out);

bool lanes_create(xover_context *ctx);
void lanes_destroy(xover_context *ctx);
uint64_t lanes_count_calls(xover_context *ctx);

#endif
