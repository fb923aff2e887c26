/* Finds, starts and closes a context's devices. */
#include "src/backend/device_list.h"

#include "src/backend/cpu/pool.h"
#include "src/core/status.h"
#include "src/os/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Atomic bool is_loaded[MAX_BACKENDS];
static bool is_inherited[MAX_BACKENDS];

static struct device_state *find_device(struct device_list *list, xover_backend backend,
                                        size_t index, void *context)
{
    for (size_t i = 0; i < list->count; i++) {
        struct device_state *device = list->of[i];
        if (device->backend == backend && device->index == index &&
            device->foreign_context == context)
            return device;
    }
    return NULL;
}

static struct device_state *find_or_add_device(struct device_list *list, xover_backend backend,
                                               size_t index, void *context)
{
    struct device_state *device = find_device(list, backend, index, context);
    if (device || list->count == MAX_DEVICES)
        return device;
    device = calloc(1, sizeof *device);
    if (!device)
        return NULL;
    device->list = list;
    device->id = list->count;
    device->backend = backend;
    device->index = index;
    device->foreign_context = context;
    device->driver = backend_of(backend);
    device->info.has_double = true;
    device_pattern_format(
        (struct device_pattern){backend, device->driver->is_host ? NONE : (int)index},
        device->label);
    pthread_mutex_init(&device->loan_lock, NULL);
    os_recursive_mutex_init(&device->start_lock);
    list->of[device->id] = device;
    list->count++;
    devices_changed(list);
    return device;
}

bool devices_init(struct device_list *list, size_t threads)
{
    pthread_mutex_init(&list->lock, NULL);
    struct device_state *cpu = find_or_add_device(list, XOVER_CPU, 0, NULL);
    if (!cpu)
        return false;
    list->is_listed[XOVER_CPU] = cpu->is_started = cpu->info.usable = true;
    cpu->handle = (struct device *)pool_create(threads);
    return cpu->handle;
}

void devices_expect(struct device_list *list, struct device_pattern pattern)
{
    pthread_mutex_lock(&list->lock);
    if (!list->is_listed[pattern.backend])
        find_or_add_device(list, pattern.backend, pattern.index == NONE ? 0 : (size_t)pattern.index,
                           NULL);
    pthread_mutex_unlock(&list->lock);
}

void drivers_after_fork(void)
{
    for (size_t i = 0; i < MAX_BACKENDS; i++)
        is_inherited[i] = is_loaded[i];
}

void devices_after_fork(struct device_list *list)
{
    list->is_forked = true;
    for (size_t i = 0; i < list->count; i++) {
        os_recursive_mutex_init(&list->of[i]->start_lock);
        pthread_mutex_init(&list->of[i]->loan_lock, NULL);
    }
    devices_changed(list);
}

bool is_barred_by_fork(const struct device_list *list, xover_backend backend)
{
    return (list->is_forked || is_inherited[backend]) && !backend_of(backend)->is_host;
}

static void take_list(struct device_list *list, xover_backend backend,
                      const struct device_info *devices, size_t count)
{
    for (size_t i = 0; i < count; i++)
        find_or_add_device(list, backend, i, NULL);
    for (size_t i = 0; i < list->count; i++) {
        struct device_state *device = list->of[i];
        if (device->backend != backend)
            continue;
        if (device->index < count)
            device->info = devices[device->index];
        if (!device->info.usable)
            snprintf(device->failure, sizeof device->failure, "%s",
                     device->index < count ? device->info.reason
                     : count               ? "there is no such device"
                                           : list->absence[backend]);
    }
    list->is_listed[backend] = true;
    devices_changed(list);
}

void devices_load(struct device_list *list, xover_backend backend)
{
    if (list->is_listed[backend] || is_barred_by_fork(list, backend))
        return;
    struct device_info devices[MAX_BACKEND_DEVICES];
    size_t count = 0;
    uint64_t start_ns = os_now_ns();
    is_loaded[backend] = true;
    if (backend_of(backend)->list(devices, &count))
        count = 0;
    if (list->is_tracing)
        trace_span("load driver", "startup", start_ns, "\"backend\":\"%s\"", backend_name(backend));
    log_line(LOG_INFO, "loaded the %s driver: %zu devices%s%s", backend_name(backend), count,
             count ? "" : ": ", count ? "" : xover_last_error());
    pthread_mutex_lock(&list->lock);
    if (!list->is_listed[backend]) {
        if (!count)
            text_append(list->absence[backend], REASON_BYTES, "%s", xover_last_error());
        take_list(list, backend, devices, count);
    }
    pthread_mutex_unlock(&list->lock);
}

xover_status device_check(struct device_state *device)
{
    if (!device_may_be_called(device))
        return fail(XOVER_ERROR_UNAVAILABLE, "%s cannot be used after fork; use the CPU, or exec",
                    device->label);
    pthread_mutex_lock(&device->list->lock);
    xover_status status = *device->failure ? fail(XOVER_ERROR_UNAVAILABLE, "%s is not usable: %s",
                                                  device->label, device->failure)
                                           : XOVER_OK;
    pthread_mutex_unlock(&device->list->lock);
    return status;
}

static void retire(struct device_state *device, const char *cause)
{
    pthread_mutex_lock(&device->list->lock);
    bool is_news = !*device->failure;
    if (is_news)
        text_append(device->failure, sizeof device->failure, "%s: %s", cause, xover_last_error());
    devices_changed(device->list);
    pthread_mutex_unlock(&device->list->lock);
    if (is_news)
        log_line(LOG_WARN, "%s is not used again, since %s: %s", device->label, cause,
                 xover_last_error());
}

void device_note_failure(struct device_state *device)
{
    if (device->is_started && device_may_be_called(device) &&
        device->driver->is_lost(device->handle))
        retire(device, "it was lost");
}

xover_status device_start(struct device_state *device)
{
    devices_load(device->list, device->backend);
    pthread_mutex_lock(&device->start_lock);
    xover_status status = device_check(device);
    if (!status && !device->is_started) {
        uint64_t start_ns = os_now_ns();
        void *own_queue; /* never lent, since the back end may wait on it */
        status = device->driver->open(device->index, device->foreign_context, &device->handle,
                                      &own_queue);
        if (device->list->is_tracing)
            trace_span("start", "startup", start_ns, "\"device\":\"%s\"", device->label);
        if (!status)
            log_line(LOG_INFO, "started %s, %s", device->label, device->info.name);
        else if (status != XOVER_ERROR_MEMORY)
            retire(device, "it did not start");
        device->is_started = !status;
        devices_changed(device->list);
    }
    pthread_mutex_unlock(&device->start_lock);
    return status;
}

xover_status devices_explain_absence(struct device_list *list, struct device_pattern pattern)
{
    char usable[MAX_DEVICES * (LABEL_BYTES + 2)] = "", name[LABEL_BYTES];
    device_pattern_format(pattern, name);
    if (is_barred_by_fork(list, pattern.backend))
        return fail(XOVER_ERROR_UNAVAILABLE, "%s cannot be used after fork; use the CPU, or exec",
                    name);
    pthread_mutex_lock(&list->lock);
    const char *cause = *list->absence[pattern.backend] ? list->absence[pattern.backend]
                                                        : "there is no such device";
    for (size_t i = 0; i < list->count; i++) {
        const struct device_state *device = list->of[i];
        if (*device->failure && device_pattern_matches(pattern, device->backend, device->index))
            cause = device->failure;
        else if (!*device->failure && !device->foreign_context && device->info.usable)
            text_append(usable, sizeof usable, "%s%s", i ? ", " : "", device->label);
    }
    set_message("%s is not usable: %s; use %s, or see `xover devices`", name, cause, usable);
    pthread_mutex_unlock(&list->lock);
    return XOVER_ERROR_UNAVAILABLE;
}

xover_status device_named(struct device_list *list, const char *name, struct device_state **out)
{
    struct device_pattern pattern;
    xover_status status = device_pattern_parse(name, &pattern);
    if (status)
        return status;
    devices_load(list, pattern.backend);
    for (size_t i = 0; i < list->count; i++) {
        *out = list->of[i];
        if (!(*out)->foreign_context &&
            device_pattern_matches(pattern, (*out)->backend, (*out)->index) && !device_check(*out))
            return device_start(*out);
    }
    return devices_explain_absence(list, pattern);
}

xover_status device_holding(struct device_list *list, xover_backend backend, void *memory,
                            size_t bytes, void **queue, struct foreign *place,
                            struct device_state **out)
{
    devices_load(list, backend);
    if (is_barred_by_fork(list, backend) || *list->absence[backend]) {
        devices_explain_absence(list, (struct device_pattern){backend, NONE});
        return XOVER_ERROR_UNAVAILABLE;
    }
    xover_status status = backend_of(backend)->locate(memory, bytes, queue, place);
    if (status)
        return status;
    pthread_mutex_lock(&list->lock);
    const struct device_state *own = find_device(list, backend, place->index, NULL);
    size_t count = list->count;
    *out = own ? find_or_add_device(list, backend, place->index, place->context) : NULL;
    if (*out && list->count > count)
        (*out)->info = own->info;
    pthread_mutex_unlock(&list->lock);
    if (!*out)
        return fail(XOVER_ERROR_MEMORY,
                    "out of memory, or of room: a context holds %d devices and driver contexts",
                    MAX_DEVICES);
    return device_start(*out);
}

xover_status device_borrow(struct device_state *device, enum loan_kind kind, struct loan **out)
{
    pthread_mutex_lock(&device->loan_lock);
    struct loan *loan = device->idle[kind];
    if (loan)
        device->idle[kind] = loan->next;
    pthread_mutex_unlock(&device->loan_lock);
    if (!loan && !(loan = calloc(1, sizeof *loan)))
        return fail_memory();
    xover_status status = kind == LOAN_QUEUE && !loan->handle
                              ? device->driver->create_queue(device->handle, &loan->handle)
                              : XOVER_OK;
    if (status) {
        free(loan);
        return status;
    }
    loan->holders = 1;
    *out = loan;
    return XOVER_OK;
}

void device_give_back(struct device_state *device, enum loan_kind kind, struct loan *loan)
{
    if (!loan || --loan->holders)
        return;
    pthread_mutex_lock(&device->loan_lock);
    loan->next = device->idle[kind];
    device->idle[kind] = loan;
    pthread_mutex_unlock(&device->loan_lock);
}

void devices_destroy(struct device_list *list)
{
    for (size_t i = list->count; i-- > 0;) {
        struct device_state *device = list->of[i];
        bool may_call = device->handle && device_may_be_called(device);
        for (size_t kind = 0; kind < LOAN_KINDS; kind++) {
            for (struct loan *loan = device->idle[kind], *next; loan; loan = next) {
                next = loan->next;
                if (may_call && kind == LOAN_EVENT)
                    device->driver->release_event(device->handle, loan->handle);
                else if (may_call)
                    device->driver->destroy_queue(device->handle, loan->handle);
                free(loan);
            }
        }
        if (may_call)
            device->driver->close(device->handle);
        free(device);
    }
}
