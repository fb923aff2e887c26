/* What one thread remembers of a context, so that deciding takes no lock and shares no write. */
#ifndef XOVER_RUNTIME_THREAD_CACHE_H
#define XOVER_RUNTIME_THREAD_CACHE_H

#include "src/backend/cpu/tiles.h"
#include "src/core/structs.h"
#include "src/runtime/context.h"
#include "src/runtime/layout_check.h"
#include "src/runtime/process.h"

/* All that a decision depends on besides the shape and the epoch. */
struct situation {
    uint64_t rule_key; /* of what forces the call; 0 if nothing does */
    uint32_t devices;
    uint32_t reuse;
    struct array_location data[XOVER_MAX_ARGUMENTS];
};

/* A shape that the thread has called with. */
struct cached_shape {
    const xover_kernel *kernel; /* NULL if the cached shape is unused */
    const struct binding *binding;
    size_t dimension_count;
    uint64_t shape[XOVER_MAX_DIMENSIONS];

    /* For calls on host memory that go straight to the CPU; else `direct` is NULL. */
    const xover_variant *direct;
    uint64_t direct_rule_key; /* of the options for which it does */
    bool takes_buffers;       /* it would too if the arrays were buffers, held only by the host */
    bool wants_timing;        /* its next call that may adapt is to be timed */
    int32_t countdown;        /* the calls that may go untimed before that */
    void *state;
    struct tiling tiling;
    int64_t parameters[XOVER_MAX_PARAMETERS];
    struct layout_check check;
    struct extents extents;

    uint32_t period; /* the calls that the next timed one stands for */
    bool has_decision;
    struct situation situation;
    struct decision decision;

    struct choice moved,
        moved_from; /* if the first has an adaptation, it stands in for the second */
};

/* Entries of such a size would compete for a few lines of the processor's cache. */
_Static_assert(sizeof(struct cached_shape) % 512 != 0, "add a word of padding");

enum {
    CACHED_SHAPE_BITS = 6,
    CACHED_SHAPES = 1 << CACHED_SHAPE_BITS,
    CACHED_KERNELS = 32,
    LONGEST_COUNTDOWN = 4096,
    TIMING_INTERVAL_NS = 500000, /* of calls with new shapes */
    MOST_UNTIMED_NS = 4 * TIMING_INTERVAL_NS
};

struct cached_kernel {
    const xover_kernel *kernel;
    const struct binding *binding;
    const struct knowledge *knowledge;
};

/* A call made from inside a variant may refresh the thread cache, so nothing that points into it is
 * kept while a variant runs. */
struct thread_cache {
    uint64_t epoch;
    _Atomic uint64_t cpu_calls; /* written by its own thread only */
    double untimed_ns; /* roughly what its calls with new shapes have taken since one was timed */
    struct cached_shape *latest; /* that a plain call used; never NULL */
    size_t turn;                 /* of replacement */
    struct table *table;
    struct device_set device_set;
    uint32_t foreign_devices; /* the application's driver contexts */
    size_t kernel_count;
    struct cached_kernel kernels[CACHED_KERNELS];
    struct cached_shape shapes[CACHED_SHAPES];
};

/* By thread number. It grows by being replaced, and the old ones stay until the context closes. */
struct thread_caches {
    struct thread_caches *older;
    size_t capacity;
    struct thread_cache *of[];
};

/* This thread's thread cache, if it has one and that is up to date. */
static inline struct thread_cache *thread_cache_if_fresh(xover_context *ctx)
{
    const struct thread_caches *caches = atomic_load_explicit(&ctx->caches, memory_order_acquire);
    size_t number = thread_number;
    struct thread_cache *cache = number < caches->capacity ? caches->of[number] : NULL;
    return cache && cache->epoch == atomic_load_explicit(&ctx->devices.epoch, memory_order_relaxed)
               ? cache
               : NULL;
}

/* This thread's thread cache, brought up to date, and what it knows of a kernel. */
xover_status thread_cache_enter(xover_context *ctx, const xover_kernel *kernel,
                                struct thread_cache **cache, struct cached_kernel *known);

static inline void thread_cache_count_call(struct thread_cache *cache)
{
    uint64_t calls = atomic_load_explicit(&cache->cpu_calls, memory_order_relaxed);
    atomic_store_explicit(&cache->cpu_calls, calls + 1, memory_order_relaxed);
}

/* A shape's cached shape is at this index or beside it. */
static inline size_t cached_shape_index(const xover_kernel *kernel, const uint64_t *shape,
                                        size_t count)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t hash = (uintptr_t)kernel;
    for (size_t i = 0; i < count; i++)
        hash = (hash << 23 | hash >> 41) + shape[i];
    return (size_t)((hash ^ hash >> 29) * golden >> (64 - CACHED_SHAPE_BITS));
}

static inline bool cached_shape_is_for(const struct cached_shape *cached,
                                       const xover_kernel *kernel, const uint64_t *shape)
{
    if (cached->kernel != kernel)
        return false;
    for (size_t i = 0; i < cached->dimension_count; i++)
        if (cached->shape[i] != shape[i])
            return false;
    return true;
}

/* NULL if there is none. */
static inline struct cached_shape *thread_cache_find_shape(struct thread_cache *cache,
                                                           const xover_kernel *kernel,
                                                           const uint64_t *shape)
{
    if (cached_shape_is_for(cache->latest, kernel, shape))
        return cache->latest;
    if (kernel->struct_size < FIRST_SIZE_xover_kernel)
        return NULL;
    size_t count = 1;
    while (count < XOVER_MAX_DIMENSIONS && kernel->dimensions[count].name)
        count++;
    size_t index = cached_shape_index(kernel, shape, count);
    for (size_t way = 0; way < 2; way++)
        if (cached_shape_is_for(&cache->shapes[index ^ way], kernel, shape))
            return cache->latest = &cache->shapes[index ^ way];
    return NULL;
}

/* The shape's cached shape, made afresh if there is none; fails if the shape is not valid. */
xover_status thread_cache_shape(struct thread_cache *cache, const struct binding *binding,
                                const uint64_t *shape, struct cached_shape **out);

/* The memory's `find_staging`, given a context. */
struct route stored_staging(void *user, const struct device_state *device);

bool thread_caches_create(xover_context *ctx);
void thread_caches_destroy(xover_context *ctx);
uint64_t thread_caches_count_calls(xover_context *ctx);

#endif
