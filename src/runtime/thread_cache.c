/* Makes threads' caches, and brings them up to date. */
#include "src/runtime/thread_cache.h"
#include "src/runtime/fit.h"

#include "src/core/status.h"
#include "src/runtime/prepared_variant.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool grow_caches(xover_context *ctx, size_t capacity)
{
    struct thread_caches *older = ctx->caches;
    struct thread_caches *caches = calloc(1, sizeof *caches + capacity * sizeof *caches->of);
    if (!caches)
        return false;
    caches->older = older;
    caches->capacity = capacity;
    if (older)
        memcpy(caches->of, older->of, older->capacity * sizeof *older->of);
    ctx->caches = caches;
    return true;
}

bool thread_caches_create(xover_context *ctx)
{
    enum {
        FIRST_CAPACITY = 16
    };
    return grow_caches(ctx, FIRST_CAPACITY);
}

void thread_caches_destroy(xover_context *ctx)
{
    struct thread_caches *caches = ctx->caches;
    for (size_t i = 0; caches && i < caches->capacity; i++) {
        if (caches->of[i])
            table_release(caches->of[i]->table);
        free(caches->of[i]);
    }
    for (struct thread_caches *older; caches; caches = older) {
        older = caches->older;
        free(caches);
    }
}

uint64_t thread_caches_count_calls(xover_context *ctx)
{
    uint64_t calls = 0;
    pthread_mutex_lock(&ctx->lock);
    const struct thread_caches *caches = ctx->caches;
    for (size_t i = 0; i < caches->capacity; i++)
        calls += caches->of[i] ? caches->of[i]->cpu_calls : 0;
    pthread_mutex_unlock(&ctx->lock);
    return calls;
}

static enum readiness readiness_in(const void *user, size_t device_id,
                                   const struct description *description,
                                   const struct schedule *schedule)
{
    const xover_context *ctx = user;
    const struct programs *programs = &ctx->programs;
    const struct prepared_variant *prepared =
        prepared_variant_find(programs, device_id, description, schedule);
    if (prepared && prepared->failure)
        return FAILED;
    bool is_ready = prepared && programs->of[device_id].warming != description &&
                    staging_is_reserved(&ctx->memory, device_id, &schedule->route);
    return is_ready ? READY : UNPREPARED;
}

/* Before the driver is loaded a label is trusted. After, results follow the model, wherever it
 * now stands in the order; the label only tells twins apart. */
static const struct snapshot_device *results_for(const struct device_state *device,
                                                 const struct snapshot *snapshot)
{
    const struct snapshot_device *found = NULL;
    bool is_listed = device->list->is_listed[device->backend] && !device->driver->is_host;
    for (size_t i = 0; i < snapshot->device_count; i++) {
        const struct snapshot_device *stored = &snapshot->devices[i];
        if (is_listed && (stored_backend(stored) != device->backend ||
                          strcmp(stored->name, device->info.name) != 0))
            continue;
        if (strcmp(stored->label, device->label) == 0)
            return stored;
        if (is_listed && !found)
            found = stored;
    }
    return found;
}

struct route stored_staging(void *user, const struct device_state *device)
{
    xover_context *ctx = user;
    pthread_mutex_lock(&ctx->devices.lock);
    const struct snapshot *snapshot = ctx->table->snapshot;
    struct route route = model_find_staging(snapshot, results_for(device, snapshot));
    pthread_mutex_unlock(&ctx->devices.lock);
    route.staging = route.staging < ctx->cores ? route.staging : (uint32_t)ctx->cores;
    return route;
}

static bool is_allowed(const xover_context *ctx, const struct device_state *device,
                       const struct device_facts *facts)
{
    bool is_integrated = ctx->devices.is_listed[device->backend]
                             ? device->info.shares_host_memory
                             : facts->results && facts->results->shares_host_memory;
    if (device->driver->loads_icds && ctx->table->snapshot->broken_icd && !device->is_started)
        return false;
    return device->id == CPU_ID || (ctx->allowed_indices[device->backend] >> device->index & 1) ||
           (ctx->allows_integrated && is_integrated);
}

static void refresh(xover_context *ctx, struct thread_cache *cache)
{
    pthread_mutex_lock(&ctx->devices.lock);
    cache->epoch = ctx->devices.epoch;
    ctx->table->holders++;
    table_release(cache->table);
    cache->table = ctx->table;
    cache->latest = cache->shapes;
    cache->kernel_count = 0;
    cache->foreign_devices = 0;
    for (size_t i = 0; i < CACHED_SHAPES; i++)
        cache->shapes[i].kernel = NULL;
    struct device_set *device_set = &cache->device_set;
    *device_set = (struct device_set){.cores = ctx->cores,
                                      .vector_unit = os_vector_unit(),
                                      .readiness = readiness_in,
                                      .make_fit = schedule_make_fit,
                                      .user = ctx};
    for (size_t i = 0; i < ctx->devices.count; i++) {
        const struct device_state *device = ctx->devices.of[i];
        device_set->devices[i] = (struct device_facts){device->backend, device->index,
                                                       results_for(device, ctx->table->snapshot),
                                                       device->info.has_double};
        cache->foreign_devices |= device->foreign_context ? device_bit(i) : 0;
        if (*device->failure || is_barred_by_fork(&ctx->devices, device->backend))
            continue;
        device_set->usable |= device_bit(i);
        device_set->allowed |= is_allowed(ctx, device, &device_set->devices[i]) ? device_bit(i) : 0;
        device_set->started |= device->is_started ? device_bit(i) : 0;
    }
    pthread_mutex_unlock(&ctx->devices.lock);
}

static xover_status enter_locked(xover_context *ctx, size_t number, const xover_kernel *kernel,
                                 struct thread_cache **out, struct cached_kernel *known)
{
    struct binding *binding;
    xover_status status = binding_find(ctx, kernel, &binding);
    if (status)
        return status;
    if (number >= ctx->caches->capacity && !grow_caches(ctx, 2 * number))
        return fail_memory();
    struct thread_cache **place = &ctx->caches->of[number];
    if (!*place)
        *place = calloc(1, sizeof **place);
    struct thread_cache *cache = *out = *place;
    const struct knowledge *knowledge = table_knowledge(ctx->table, binding->description);
    if (!cache || !knowledge)
        return fail_memory();
    if (cache->epoch != ctx->devices.epoch)
        refresh(ctx, cache);
    *known = (struct cached_kernel){kernel, binding, knowledge};
    cache->kernels[cache->kernel_count < CACHED_KERNELS ? cache->kernel_count++
                                                        : cache->turn++ % CACHED_KERNELS] = *known;
    return XOVER_OK;
}

xover_status thread_cache_enter(xover_context *ctx, const xover_kernel *kernel,
                                struct thread_cache **cache, struct cached_kernel *known)
{
    *cache = thread_cache_if_fresh(ctx);
    for (size_t i = 0; *cache && i < (*cache)->kernel_count; i++) {
        if ((*cache)->kernels[i].kernel == kernel) {
            *known = (*cache)->kernels[i];
            return XOVER_OK;
        }
    }
    size_t number = process_thread_number();
    pthread_mutex_lock(&ctx->lock);
    xover_status status = enter_locked(ctx, number, kernel, cache, known);
    pthread_mutex_unlock(&ctx->lock);
    return status;
}

/* Nothing has been predicted yet, so a call's time is guessed from its size. A program whose
 * shapes never repeat is then timed too, and follows its kernel's moves. */
static int32_t first_countdown(struct thread_cache *cache, const struct binding *binding,
                               double size)
{
    const double call_ns = 16 + size / 4, least_timed_ns = 500;
    if (cache->untimed_ns < MOST_UNTIMED_NS)
        cache->untimed_ns += call_ns;
    if (size >= atomic_load_explicit(&binding->least_moved_size, memory_order_relaxed))
        return 0;
    if (cache->untimed_ns >= TIMING_INTERVAL_NS && call_ns >= least_timed_ns) {
        cache->untimed_ns = fmin(cache->untimed_ns, MOST_UNTIMED_NS) - TIMING_INTERVAL_NS;
        return 0;
    }
    return call_ns * LONGEST_COUNTDOWN < TIMING_INTERVAL_NS
               ? LONGEST_COUNTDOWN
               : (int32_t)(TIMING_INTERVAL_NS / call_ns);
}

xover_status thread_cache_shape(struct thread_cache *cache, const struct binding *binding,
                                const uint64_t *shape, struct cached_shape **out)
{
    const struct description *description = binding->description;
    size_t count = description->dimension_count;
    size_t index = cached_shape_index(description->kernel, shape, count);
    for (size_t way = 0; way < 2; way++) {
        *out = &cache->shapes[index ^ way];
        if (cached_shape_is_for(*out, description->kernel, shape))
            return XOVER_OK;
    }
    size_t way = !cache->shapes[index].kernel       ? 0
                 : !cache->shapes[index ^ 1].kernel ? 1
                                                    : cache->turn++ & 1;
    struct cached_shape *cached = *out = &cache->shapes[index ^ way];
    xover_status status = shape_extents(description, shape, &cached->extents);
    cached->kernel = status ? NULL : description->kernel;
    cached->binding = binding;
    cached->dimension_count = count;
    cached->direct = NULL;
    cached->has_decision = cached->wants_timing = false;
    cached->moved.adaptation = XOVER_ADAPTATION_NONE;
    cached->countdown = first_countdown(cache, binding, cached->extents.size);
    cached->period = (uint32_t)cached->countdown + 1;
    for (size_t i = 0; i < count; i++)
        cached->shape[i] = shape[i];
    return status;
}
