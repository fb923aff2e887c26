/* Finds the machine's devices through workers, and measures what belongs to no one kernel. */
#include "tuner/supervisor/session.h"

#include "src/core/device_name.h"
#include "tuner/labels.h"
#include "tuner/os/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct unusable *add_unusable(struct session *session, const char *label, const char *name,
                                     const char *reason)
{
    struct unusable *unusable = &session->unusable[session->unusable_count++];
    text_append(unusable->label, sizeof unusable->label, "%s", label);
    text_append(unusable->name, sizeof unusable->name, "%s", name);
    text_append(unusable->reason, sizeof unusable->reason, "%s", reason);
    return unusable;
}

static bool is_same_card(const struct found_device *one, const struct found_device *other)
{
    if (one->backend == other->backend || !one->info.is_gpu || !other->info.is_gpu)
        return false;
    return (*one->info.uuid && strcmp(one->info.uuid, other->info.uuid) == 0) ||
           (*one->info.pci_address && strcmp(one->info.pci_address, other->info.pci_address) == 0);
}

static void add_device(struct session *session, xover_backend backend, size_t index,
                       const struct device_info *info)
{
    size_t place = session->device_count;
    struct found_device device = {
        .backend = backend, .index = index, .info = *info, .first_twin = place, .card = place};
    label_write(backend, index, device.label);
    if (!info->usable || place == SNAPSHOT_MAX_DEVICES) {
        const char *reason = info->usable ? "the database holds no more devices" : info->reason;
        add_unusable(session, device.label, info->name, reason)->is_gpu = info->is_gpu;
        return;
    }
    if (*info->pci_address)
        os_pci_id(info->pci_address, device.pci_id);
    for (size_t i = place; i-- > 0;) {
        const struct found_device *other = &session->devices[i];
        if (other->backend == backend && strcmp(other->info.name, info->name) == 0 &&
            strcmp(other->info.driver, info->driver) == 0)
            device.first_twin = i;
        if (is_same_card(other, &device))
            device.card = i;
    }
    session->devices[session->device_count++] = device;
}

static void add_cpu(struct session *session)
{
    struct device_info info = {.shares_host_memory = true, .has_double = true, .usable = true};
    snprintf(info.name, sizeof info.name, "%s", session->machine.cpu_model);
    add_device(session, XOVER_CPU, 0, &info);
}

/* In a worker of its own, so that no driver is blamed for another's damage. */
static enum outcome ask_for_list(struct session *session, xover_backend backend)
{
    session_request(session, REQUEST_LIST, NULL)->backend = backend;
    enum outcome outcome = session_ask(session);
    session_stop_worker(session);
    return outcome;
}

static void add_listed(struct session *session, xover_backend backend, enum outcome outcome)
{
    const struct reply *reply = &session->reply;
    char reason[CAUSE_BYTES] = "";
    if (outcome == OUTCOME_STOPPED)
        return;
    if (outcome == OUTCOME_ANSWERED && reply->status == XOVER_OK) {
        for (size_t i = 0; i < reply->list.count && i < MAX_BACKEND_DEVICES; i++)
            add_device(session, backend, i, &reply->list.devices[i]);
        return;
    }
    text_append(reason, sizeof reason, "%s%s", outcome == OUTCOME_DIED ? "the driver " : "",
                session_cause(session, outcome));
    add_unusable(session, backend_name(backend), "", reason);
}

static void add_broken_icd(struct session *session, xover_backend backend, const char *path)
{
    char reason[CAUSE_BYTES] = "";
    text_append(reason, sizeof reason, "when loaded, it %s", session->death.reason);
    add_unusable(session, backend_name(backend), path, reason)->is_broken_icd = true;
}

static bool show_only(struct session *session, char (*paths)[OS_PATH_BYTES], const bool *is_shown,
                      size_t count)
{
    icd_folder_remove(session->icd_folder);
    xover_status status = icd_folder_create(paths, is_shown, count, session->icd_folder);
    if (status != XOVER_OK)
        session_fail(session, status);
    return status == XOVER_OK;
}

/* Leaves the session's workers seeing what an application does, less the broken ICDs. */
static void probe_each_icd(struct session *session, xover_backend backend,
                           char (*paths)[OS_PATH_BYTES], size_t count)
{
    bool is_sound[MAX_ICDS];
    bool is_any_broken = false;
    for (size_t i = 0; i < count; i++) {
        bool is_shown[MAX_ICDS] = {false};
        is_shown[i] = true;
        if (!show_only(session, paths, is_shown, count))
            return;
        enum outcome outcome = ask_for_list(session, backend);
        is_sound[i] = outcome != OUTCOME_DIED;
        is_any_broken = is_any_broken || !is_sound[i];
        if (!is_sound[i])
            add_broken_icd(session, backend, paths[i]);
        else if (outcome == OUTCOME_ANSWERED && session->reply.status != XOVER_OK)
            add_unusable(session, backend_name(backend), paths[i], session->reply.message);
    }
    if (is_any_broken)
        show_only(session, paths, is_sound, count);
    else
        icd_folder_remove(session->icd_folder);
}

static void find_through_icds(struct session *session, xover_backend backend)
{
    char(*paths)[OS_PATH_BYTES] = malloc(MAX_ICDS * sizeof *paths);
    if (!paths) {
        session_fail(session, fail_memory());
        return;
    }
    size_t count = os_opencl_icds(paths, MAX_ICDS);
    if (count > 1)
        probe_each_icd(session, backend, paths, count);
    enum outcome outcome = ask_for_list(session, backend);
    if (count == 1 && outcome == OUTCOME_DIED)
        add_broken_icd(session, backend, paths[0]);
    else
        add_listed(session, backend, outcome);
    free(paths);
}

static xover_status refuse_device(const struct session *session, const char *name)
{
    char usable[SNAPSHOT_MAX_DEVICES * (LABEL_BYTES + 2)] = "cpu";
    for (size_t i = 1; i < session->device_count; i++)
        text_append(usable, sizeof usable, ", %s", session->devices[i].label);
    return fail(XOVER_ERROR_ARGUMENT, "there is no usable device \"%s\"; this machine has %s", name,
                usable);
}

static xover_status select_one(struct session *session, const char *name)
{
    struct device_pattern pattern;
    bool is_found = false;
    if (device_pattern_parse(name, &pattern) != XOVER_OK)
        return refuse_device(session, name);
    for (size_t i = 0; i < session->device_count; i++) {
        const struct found_device *device = &session->devices[i];
        if (device_pattern_matches(pattern, device->backend, device->index)) {
            session->devices[device->first_twin].is_measured = true;
            is_found = true;
        }
    }
    return is_found ? XOVER_OK : refuse_device(session, name);
}

static xover_status select_devices(struct session *session)
{
    const char *list = session->options.devices;
    for (size_t i = 0; i < session->device_count; i++)
        session->devices[i].is_measured = i == 0 || (!list && session->devices[i].first_twin == i);
    xover_status status = XOVER_OK;
    while (status == XOVER_OK && list && *list) {
        char name[4 * LABEL_BYTES] = "";
        int length = (int)strcspn(list, ",");
        text_append(name, sizeof name, "%.*s", length, list);
        status = select_one(session, name);
        list += length + (list[length] == ',');
    }
    return status;
}

xover_status session_find_devices(struct session *session)
{
    session_activity(session, "looking for devices");
    add_cpu(session);
    /* ICDs come last, so that a card which two back ends reach is known first by its own. */
    for (xover_backend backend = 0; (int)backend < backend_count; backend++)
        if (!backend_of(backend)->is_host && !backend_of(backend)->loads_icds)
            add_listed(session, backend, ask_for_list(session, backend));
    for (xover_backend backend = 0; (int)backend < backend_count; backend++)
        if (backend_of(backend)->loads_icds)
            find_through_icds(session, backend);
    if (!session_may_go_on(session) && !session->failure)
        return fail(XOVER_ERROR_STALE, "the budget ended while the drivers were being loaded; "
                                       "nothing was measured");
    return session->failure ? session_status(session) : select_devices(session);
}

void session_drop_device(struct session *session, size_t device, const char *cause)
{
    session->devices[device].is_measured = false;
    session_notice(session, "%s is left out: %s", session->devices[device].label, cause);
}

static void store_device(struct session *session, size_t device)
{
    struct reply *reply = &session->reply;
    struct snapshot_device measured = {.startup_ns = reply->device.startup_ns};
    for (int direction = 0; direction < DIRECTION_COUNT; direction++) {
        for (int kind = 0; kind < HOST_MEMORY_COUNT; kind++) {
            size_t count = reply->device.counts[direction][kind];
            measured.transfers[direction][kind] = (struct transfer_curve){
                reply->device.points[direction][kind], count <= MAX_TRANSFER_POINTS ? count : 0};
        }
    }
    session->timing_count++;
    os_delay_forks();
    bool is_stored = store_put_device(session->store, device, &measured);
    os_allow_forks();
    if (!is_stored)
        session_fail(session, fail(XOVER_ERROR_DATABASE, "%s", store_error(session->store)));
}

bool session_knows_transfers(const struct session *session, size_t device)
{
    const struct snapshot_device *known = &store_devices(session->store)[device];
    return device == 0 || (known->startup_ns > 0 && known->transfers[UPLOAD][HOST_PAGEABLE].count &&
                           known->transfers[DOWNLOAD][HOST_PAGEABLE].count);
}

void session_measure_devices(struct session *session)
{
    for (size_t i = 1; i < session->device_count; i++) {
        struct found_device *device = &session->devices[i];
        if (!device->is_measured ||
            (session_knows_transfers(session, i) && !session->options.force))
            continue;
        session_activity(session, "%s: measuring start-up and transfers", device->label);
        session_stop_worker(session);
        struct request *request = session_request(session, REQUEST_DEVICE, NULL);
        memcpy(request->entries[0].device, device->label, LABEL_BYTES);
        enum outcome outcome = session_left_s(session) > 0 ? session_ask(session) : OUTCOME_STOPPED;
        if (outcome == OUTCOME_STOPPED)
            device->is_measured = session_knows_transfers(session, i);
        else if (outcome == OUTCOME_ANSWERED && session->reply.status == XOVER_OK)
            store_device(session, i);
        else
            session_drop_device(session, i, session_cause(session, outcome));
    }
}
