/* The modelled GPU's back end. */
#include "tests/modelled/device.h"

#include "src/backend/common.h"
#include "src/core/status.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct modelled_settings modelled;

enum engine {
    UP,
    DOWN,
    KERNELS,
    LINK, /* which copies in both directions share */
    DRIVER,
    ENGINE_COUNT
};

struct pin {
    struct pin *next;
    uintptr_t start;
    size_t bytes;
};

/* A queue and an event are each a double: the time at which their work ends. */
struct device {
    double free_ns[ENGINE_COUNT];
    double queue;
    struct pin *pins;
};

struct entry {
    struct entry *next;
    modelled_entry *run;
};

struct program {
    struct entry *entries;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for devices, queues and events */
static _Thread_local double now_ns;

double modelled_now_ns(void)
{
    return now_ns;
}

void modelled_set_clock(double ns)
{
    now_ns = ns;
}

static xover_status allocate_zeros(size_t bytes, void **out)
{
    *out = calloc(1, bytes);
    return *out ? XOVER_OK : fail_memory();
}

static xover_status list(struct device_info devices[MAX_BACKEND_DEVICES], size_t *count)
{
    now_ns += modelled.model.load_ns;
    devices[0] = (struct device_info){.name = "modelled GPU",
                                      .driver = "model",
                                      .is_gpu = true,
                                      .has_double = true,
                                      .usable = true,
                                      .memory_bytes = modelled.model.memory_bytes,
                                      .max_allocation_bytes = modelled.model.memory_bytes};
    *count = 1;
    return XOVER_OK;
}

static xover_status locate(void *memory, size_t bytes, void **queue, struct foreign *out)
{
    (void)bytes, (void)queue;
    *out = (struct foreign){.begin = (uintptr_t)memory,
                            .kernel_access = XOVER_READ_WRITE,
                            .host_access = XOVER_READ_WRITE};
    return XOVER_OK;
}

static xover_status open_device(size_t index, void *context, struct device **out, void **queue)
{
    (void)index, (void)context;
    now_ns += modelled.model.start_ns;
    *out = calloc(1, sizeof **out);
    if (!*out)
        return fail_memory();
    *queue = &(*out)->queue;
    return XOVER_OK;
}

static void close_device(struct device *device)
{
    free(device);
}

static bool is_lost(struct device *device)
{
    (void)device;
    return false;
}

static xover_status allocate(struct device *device, size_t bytes, void **memory)
{
    (void)device;
    return allocate_zeros(bytes, memory);
}

static void release(struct device *device, void *memory)
{
    (void)device;
    free(memory);
}

static xover_status pin(struct device *device, void *host, size_t bytes, void **out)
{
    struct pin *added = *out = malloc(sizeof *added);
    if (!added)
        return fail_memory();
    pthread_mutex_lock(&lock);
    *added = (struct pin){device->pins, (uintptr_t)host, bytes};
    device->pins = added;
    pthread_mutex_unlock(&lock);
    return XOVER_OK;
}

static void unpin(struct device *device, void *handle)
{
    pthread_mutex_lock(&lock);
    struct pin **link = &device->pins;
    while (*link != handle)
        link = &(*link)->next;
    *link = (*link)->next;
    pthread_mutex_unlock(&lock);
    free(handle);
}

/* Needs the lock. Returns when the engine has done work that could start at `ready_ns`. */
static double occupy(struct device *device, enum engine engine, double ready_ns, double ns)
{
    return device->free_ns[engine] = fmax(device->free_ns[engine], ready_ns) + ns;
}

/* Needs the lock. */
static bool is_pinned(const struct device *device, const void *host)
{
    const struct pin *pinned = device->pins;
    while (pinned && (uintptr_t)host - pinned->start >= pinned->bytes)
        pinned = pinned->next;
    return pinned;
}

static xover_status map(struct device *device, void *host, size_t bytes, void **memory)
{
    pthread_mutex_lock(&lock);
    bool is_mapped = is_pinned(device, host) && is_pinned(device, (char *)host + bytes - 1);
    pthread_mutex_unlock(&lock);
    *memory = host;
    return is_mapped ? XOVER_OK : fail(XOVER_ERROR_DEVICE, "that memory is not pinned");
}

static void time_copy(struct device *device, double *queue, const struct transfer *transfer,
                      enum engine engine)
{
    const struct gpu_model *model = &modelled.model;
    double bytes = (double)(transfer->row_bytes * transfer->rows);
    pthread_mutex_lock(&lock);
    now_ns = occupy(device, DRIVER, now_ns, model->copy_ns);
    bool pinned = is_pinned(device, transfer->host);
    double rate = engine == UP ? (pinned ? model->pinned_up : model->pageable_up)
                               : (pinned ? model->pinned_down : model->pageable_down);
    *queue = fmax(occupy(device, engine, fmax(now_ns, *queue), bytes / rate),
                  occupy(device, LINK, now_ns, bytes / model->both_ways));
    if (!pinned) /* the driver stages it on the calling thread */
        now_ns = *queue;
    pthread_mutex_unlock(&lock);
}

static void copy_rows(char *to, size_t to_stride, const char *from, size_t from_stride,
                      const struct transfer *transfer)
{
    for (size_t row = 0; !modelled.skips_copies && row < transfer->rows; row++)
        memcpy(to + row * to_stride, from + row * from_stride, transfer->row_bytes);
}

static xover_status upload(struct device *device, void *queue, const struct transfer *transfer)
{
    if (modelled.on_upload)
        modelled.on_upload(transfer);
    copy_rows(transfer->memory, transfer->memory_stride, transfer->host, transfer->host_stride,
              transfer);
    time_copy(device, queue, transfer, UP);
    return XOVER_OK;
}

static xover_status download(struct device *device, void *queue, const struct transfer *transfer)
{
    copy_rows(transfer->host, transfer->host_stride, transfer->memory, transfer->memory_stride,
              transfer);
    time_copy(device, queue, transfer, DOWN);
    return XOVER_OK;
}

/* What this thread's launch has touched so far. */
static _Thread_local struct traffic {
    const struct device *device;
    double own_bytes, host_bytes[2]; /* the latter read, and written */
} traffic;

void modelled_touch(const void *array, size_t bytes, bool is_written)
{
    pthread_mutex_lock(&lock);
    *(is_pinned(traffic.device, array) ? &traffic.host_bytes[is_written] : &traffic.own_bytes) +=
        (double)bytes;
    pthread_mutex_unlock(&lock);
}

static xover_status launch_entry(struct device *device, void *queue, struct entry *entry,
                                 const struct launch *launch)
{
    const struct gpu_model *model = &modelled.model;
    traffic = (struct traffic){.device = device};
    entry->run(launch);
    double *end_ns = queue, read = traffic.host_bytes[0], written = traffic.host_bytes[1];
    double ns =
        fmax(fmax(read, written) / model->mapped_rate, (read + written) / model->mapped_both_ways);
    pthread_mutex_lock(&lock);
    now_ns = occupy(device, DRIVER, now_ns, model->launch_ns);
    *end_ns = occupy(device, KERNELS, fmax(now_ns, *end_ns),
                     fmax(ns, traffic.own_bytes / model->memory_rate));
    pthread_mutex_unlock(&lock);
    return XOVER_OK;
}

static xover_status create_queue(struct device *device, void **queue)
{
    return allocate(device, sizeof(double), queue);
}

static double end_of(const void *queue_or_event)
{
    pthread_mutex_lock(&lock);
    double end_ns = *(const double *)queue_or_event;
    pthread_mutex_unlock(&lock);
    return end_ns;
}

static xover_status wait_for(struct device *device, void *queue_or_event)
{
    (void)device;
    now_ns = fmax(now_ns, end_of(queue_or_event) + modelled.model.latency_ns);
    if (modelled.on_wait)
        modelled.on_wait();
    return XOVER_OK;
}

static xover_status follow(struct device *device, void *queue, void *event)
{
    (void)device;
    pthread_mutex_lock(&lock);
    *(double *)queue = fmax(*(double *)queue, *(double *)event);
    pthread_mutex_unlock(&lock);
    return XOVER_OK;
}

static xover_status order(struct device *device, void *first, void *then)
{
    return follow(device, then, first);
}

static xover_status record(struct device *device, void *queue, void **event)
{
    xover_status status = *event ? XOVER_OK : create_queue(device, event);
    now_ns += modelled.model.record_ns;
    if (!status)
        *(double *)*event = end_of(queue);
    return status;
}

/* Asking takes time too, so that a loop of it ends. */
static xover_status poll_event(struct device *device, void *event, bool *is_done)
{
    (void)device;
    now_ns += modelled.model.record_ns;
    *is_done = now_ns >= end_of(event) + modelled.model.latency_ns;
    return XOVER_OK;
}

static xover_status build(struct device *device, const struct program_source *source,
                          struct program **out)
{
    (void)device, (void)source;
    *out = calloc(1, sizeof **out);
    return *out ? XOVER_OK : fail_memory();
}

static xover_status find_entry(struct program *program, const char *name, struct entry **out)
{
    modelled_entry *run = modelled.find_entry(name);
    if (!run)
        return fail(XOVER_ERROR_DESCRIPTION, "the model has no entry %s", name);
    *out = malloc(sizeof **out);
    if (!*out)
        return fail_memory();
    **out = (struct entry){program->entries, run};
    program->entries = *out;
    return XOVER_OK;
}

static const struct launch_limits *entry_limits(const struct entry *entry)
{
    static const struct launch_limits limits = {
        {INT32_MAX, 65535, 65535}, {1024, 1024, 64}, 1024, 48 << 10, 0};
    (void)entry;
    return &limits;
}

static xover_status check_launch(struct device *device, struct entry *entry,
                                 const struct launch *launch)
{
    (void)device;
    return check_geometry("the modelled entry", launch, entry_limits(entry));
}

static xover_status program_image(struct program *program, void **image, size_t *bytes)
{
    (void)program;
    *image = NULL;
    *bytes = 0;
    return fail(XOVER_ERROR_UNAVAILABLE, "the model compiles nothing");
}

static void destroy_program(struct program *program)
{
    for (struct entry *entry = program->entries, *next; entry; entry = next) {
        next = entry->next;
        free(entry);
    }
    free(program);
}

static xover_status enter(struct device *device, xover_work *work)
{
    work->device = device;
    return XOVER_OK;
}

static void leave(struct device *device)
{
    (void)device;
}

const struct backend modelled_backend = {
    .has_addresses = true,
    .list = list,
    .locate = locate,
    .open = open_device,
    .close = close_device,
    .is_lost = is_lost,
    .allocate = allocate,
    .release = release,
    .pin = pin,
    .unpin = unpin,
    .map = map,
    .upload = upload,
    .download = download,
    .launch = launch_entry,
    .create_queue = create_queue,
    .destroy_queue = release,
    .wait = wait_for,
    .order = order,
    .record = record,
    .wait_event = wait_for,
    .poll_event = poll_event,
    .follow = follow,
    .release_event = release,
    .build = build,
    .find_entry = find_entry,
    .entry_limits = entry_limits,
    .check_launch = check_launch,
    .program_image = program_image,
    .destroy_program = destroy_program,
    .enter = enter,
    .leave = leave,
};
