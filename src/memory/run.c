/* A run's beginning and end: its arrays, its queues and its waits. */
#include "src/memory/run.h"

#include "src/core/status.h"
#include "src/os/trace.h"

#include <string.h>

void run_begin(struct run *run, struct memory *memory, struct use *uses)
{
    memset(run, 0, offsetof(struct run, queues));
    run->memory = memory;
    run->uses = uses;
}

static struct use *add_use(struct run *run, struct storage *storage, struct window window)
{
    struct use *use = &run->uses[run->use_count++];
    memset(use, 0, offsetof(struct use, transient));
    use->storage = storage;
    use->window = window;
    return use;
}

static bool is_use_of(const struct use *use, const struct storage *storage, struct window window)
{
    return use->storage == storage && memcmp(&use->window, &window, sizeof window) == 0;
}

/* A search is needed only among views, or while another run holds the storage too. */
static struct use *find_or_add_use(struct run *run, struct storage *storage, struct window window)
{
    if (storage->latest_use < run->use_count &&
        is_use_of(&run->uses[storage->latest_use], storage, window))
        return &run->uses[storage->latest_use];
    bool has_siblings = false;
    for (struct use *use = run->uses; storage->holders && use < run->uses + run->use_count; use++) {
        if (is_use_of(use, storage, window))
            return use;
        if (use->storage == storage)
            has_siblings = use->has_siblings = true;
    }
    storage->holders++;
    storage->latest_use = run->use_count;
    struct use *use = add_use(run, storage, window);
    use->has_siblings = has_siblings;
    return use;
}

xover_status run_hold_window(struct run *run, struct storage *storage, struct window window,
                             struct use **out)
{
    xover_status status = XOVER_OK;
    pthread_mutex_lock(&storage->lock);
    while (storage->is_being_evicted)
        pthread_cond_wait(&storage->changed, &storage->lock);
    *out = find_or_add_use(run, storage, window);
    /* The application may have written its device memory since the last run. */
    for (size_t i = 0; storage->home && i < 2 && !status; i++)
        status = storage_change(storage, window_part(window, i), 0, device_bit(storage->home->id));
    pthread_mutex_unlock(&storage->lock);
    if (status || !storage->home)
        return status;
    run_share_queue(run, storage->home, storage->queue, true);
    return device_may_be_called(storage->home) ? XOVER_OK : device_check(storage->home);
}

struct use *run_hold_host(struct run *run, struct region region)
{
    /* Packed rows are one row, so that any view of the same bytes finds them. */
    if (region.stride == region.row_bytes || region.rows <= 1) {
        region.stride = region.row_bytes *= region.rows;
        region.rows = 1;
    }
    for (struct use *use = run->uses; use < run->uses + run->use_count; use++)
        if (use->storage == &use->transient &&
            memcmp(&use->transient.layout, &region, sizeof region) == 0)
            return use;
    struct storage *storage = &run->uses[run->use_count].transient;
    storage_init(storage, run->memory, STORAGE_TRANSIENT, &region);
    return add_use(run, storage, (struct window){storage_area(storage), 0});
}

void run_share_queue(struct run *run, const struct device_state *device, void *queue,
                     bool is_applications)
{
    if (!(run->queue_devices & device_bit(device->id)))
        run->queues[device->id] = (struct run_queue){queue, NULL, NULL, is_applications};
    run->queue_devices |= device_bit(device->id);
}

xover_status run_queue(struct run *run, struct device_state *device, void **out)
{
    run->suspect = device;
    if (!(run->queue_devices & device_bit(device->id))) {
        struct loan *loan;
        xover_status status = device_borrow(device, LOAN_QUEUE, &loan);
        if (status)
            return status;
        run_share_queue(run, device, loan->handle, false);
        run->queues[device->id].loan = loan;
    }
    *out = run->queues[device->id].handle;
    return XOVER_OK;
}

xover_status run_order_queues(struct run *run, bool is_start)
{
    xover_status status = XOVER_OK;
    for (const struct use *use = run->uses; use < run->uses + run->use_count && !status; use++) {
        struct device_state *home = use->storage->home;
        void *other = use->storage->queue, *own = home ? run->queues[home->id].handle : other;
        if (other == own)
            continue;
        run->suspect = home;
        status = home->driver->order(home->handle, is_start ? other : own, is_start ? own : other);
    }
    return status;
}

static xover_status mark(struct run *run, struct device_state *device)
{
    struct run_queue *queue = &run->queues[device->id];
    xover_status status =
        queue->event ? XOVER_OK : device_borrow(device, LOAN_EVENT, &queue->event);
    if (!status)
        status = device->driver->record(device->handle, queue->handle, &queue->event->handle);
    run->marked |= status ? 0 : device_bit(device->id);
    return status;
}

static xover_status wait_on(struct run *run, struct device_state *device)
{
    const struct run_queue *queue = &run->queues[device->id];
    bool is_marked = run->marked & device_bit(device->id);
    if (queue->loan && !is_marked)
        return device->driver->wait(device->handle, queue->handle);
    xover_status status = is_marked ? XOVER_OK : mark(run, device);
    return status ? status : device->driver->wait_event(device->handle, queue->event->handle);
}

xover_status run_enqueued(struct run *run, struct device_state *device, const char *span,
                          uint64_t start_ns, size_t bytes)
{
    if (run->is_captured)
        return XOVER_OK;
    run->unwaited |= device_bit(device->id);
    run->marked &= ~device_bit(device->id);
    if (!span || !device->list->is_tracing)
        return XOVER_OK;
    xover_status status = wait_on(run, device);
    trace_span(span, span, start_ns, "\"device\":\"%s\",\"bytes\":%zu", device->label, bytes);
    return status;
}

xover_status run_mark(struct run *run)
{
    xover_status status = XOVER_OK;
    for (uint32_t rest = run->unwaited & ~run->marked; rest && !status; rest &= rest - 1) {
        run->suspect = run->memory->devices->of[first_device(rest)];
        status = mark(run, run->suspect);
    }
    return status;
}

bool run_poll(struct run *run)
{
    for (uint32_t rest = run->unwaited; rest; rest &= rest - 1) {
        struct device_state *device = run->memory->devices->of[first_device(rest)];
        bool is_done;
        if (device->driver->poll_event(device->handle, run->queues[device->id].event->handle,
                                       &is_done))
            continue; /* the wait will report it */
        if (!is_done)
            return false;
        run->unwaited &= ~device_bit(device->id);
    }
    return true;
}

xover_status run_wait(struct run *run, uint32_t devices)
{
    xover_status failure = XOVER_OK;
    if (!(devices & run->unwaited))
        return XOVER_OK;
    for (uint32_t rest = devices & run->unwaited; rest; rest &= rest - 1) {
        struct device_state *device = run->memory->devices->of[first_device(rest)];
        device_count(device, XOVER_COUNT_WAITS, 1);
        xover_status status = wait_on(run, device);
        if (status) {
            device_note_failure(device);
            failure = status;
        } else {
            run->unwaited &= ~device_bit(device->id);
        }
    }
    run->downloading &= run->unwaited;
    for (size_t i = 0; i < run->use_count; i++)
        run->uses[i].reading_host &= run->unwaited;
    return failure;
}

void run_keep_writes(struct run *run)
{
    for (struct use *use = run->uses; use < run->uses + run->use_count; use++) {
        use->is_host_intact = false;
        run->has_touched_outputs |= use->is_written;
    }
}

/* Whether its input is still to be had. */
static bool let_go(struct run *run, struct use *use, bool has_failed)
{
    struct storage *storage = use->storage;
    bool is_restored = has_failed && use->is_written && use->is_host_intact && !use->is_entangled;
    block_release(run->memory, use->shared);
    if (storage == &use->transient) {
        storage_clear(storage);
    } else {
        pthread_mutex_lock(&storage->lock);
        use_drop_arrivals(use, has_failed);
        for (size_t i = 0; i < 2 && is_restored; i++)
            is_restored = storage_change(storage, window_part(use->window, i), 0, HOST) == XOVER_OK;
        storage->holders--;
        pthread_mutex_unlock(&storage->lock);
    }
    return is_restored || !use->is_input || !(use->is_written || use->is_entangled);
}

xover_status run_end(struct run *run, xover_status status, bool *has_inputs)
{
    if (!status)
        status = run_wait(run, UINT32_MAX);
    if (status) {
        char message[MESSAGE_BYTES] = "";
        text_append(message, sizeof message, "%s", xover_last_error());
        if (run->suspect)
            device_note_failure(run->suspect);
        run_wait(run, UINT32_MAX); /* the caller may free its arrays as soon as it hears */
        xover_set_error(status, message);
    }
    *has_inputs = true;
    for (struct use *use = run->uses; use < run->uses + run->use_count; use++)
        *has_inputs &= let_go(run, use, status != XOVER_OK);
    for (struct block *block = run->spent, *next; block; block = next) {
        next = block->next;
        (run->is_captured ? block_keep_for_graph : block_release)(run->memory, block);
    }
    for (uint32_t rest = run->queue_devices; rest; rest &= rest - 1) {
        struct device_state *device = run->memory->devices->of[first_device(rest)];
        device_give_back(device, LOAN_QUEUE, run->queues[device->id].loan);
        device_give_back(device, LOAN_EVENT, run->queues[device->id].event);
    }
    return status;
}
