/* xover devices: lists the devices that workers find, and why any is unusable. */
#include "tools/command/supervise.h"

#include "tuner/supervisor/session.h"

#include <stdio.h>

static json_t *usable_as_json(const struct session *session, size_t index)
{
    const struct found_device *device = &session->devices[index];
    const struct device_info *info = &device->info;
    return json_pack(
        "{s:s, s:s, s:o, s:o, s:b, s:b, s:n, s:s, s:I, s:b, s:b}", "device", device->label,
        "backend", backend_name(device->backend), "name", json_text(info->name), "driver",
        json_text(info->driver), "is_gpu", info->is_gpu, "usable", true, "reason", "card",
        session->devices[device->card].label, "memory_bytes", (json_int_t)info->memory_bytes,
        "shares_host_memory", info->shares_host_memory, "has_double", info->has_double);
}

static int print_as_json(const struct session *session)
{
    json_t *devices = json_array();
    for (size_t i = 0; i < session->device_count; i++)
        json_array_append_new(devices, usable_as_json(session, i));
    for (size_t i = 0; i < session->unusable_count; i++) {
        const struct unusable *unusable = &session->unusable[i];
        json_array_append_new(devices, json_pack("{s:s, s:o, s:b, s:b, s:o}", "device",
                                                 unusable->label, "name", json_text(unusable->name),
                                                 "is_gpu", unusable->is_gpu, "usable", false,
                                                 "reason", json_text(unusable->reason)));
    }
    return print_json(
        json_pack("{s:s, s:o}", "machine", session->machine.fingerprint, "devices", devices));
}

static void print_device_row(const char *label, const char *text)
{
    char column[2 * LABEL_BYTES];
    snprintf(column, sizeof column, "%-10s ", label);
    print_row(column, "%s", text);
}

/* A card's other labels follow it, whichever back end they belong to. */
static void print_card(const struct session *session, size_t card)
{
    const struct found_device *device = &session->devices[card];
    const struct device_info *info = &device->info;
    char text[MESSAGE_BYTES] = "";
    if (device->backend == XOVER_CPU)
        text_append(text, sizeof text, "%s", session->machine.cpu);
    else
        text_append(text, sizeof text, "%s: %s, %s%s; %s", info->name,
                    info->is_gpu ? "a GPU" : "not a GPU",
                    human_bytes((double)info->memory_bytes).text,
                    info->shares_host_memory ? " shared with the host" : "", info->driver);
    if (device->first_twin != card)
        text_append(text, sizeof text, "; shares the results of its twin %s",
                    session->devices[device->first_twin].label);
    print_device_row(device->label, text);
    for (size_t i = card + 1; i < session->device_count; i++) {
        if (session->devices[i].card != card)
            continue;
        snprintf(text, sizeof text, "the same card is %s; %s", session->devices[i].label,
                 session->devices[i].info.driver);
        print_device_row("", text);
    }
}

static int print_text(const struct session *session)
{
    for (size_t i = 0; i < session->device_count; i++)
        if (session->devices[i].card == i)
            print_card(session, i);
    for (size_t i = 0; i < session->unusable_count; i++) {
        const struct unusable *unusable = &session->unusable[i];
        char text[MESSAGE_BYTES] = "";
        text_append(text, sizeof text, "%s%sunusable: %s", unusable->name,
                    *unusable->name ? " is " : "", unusable->reason);
        print_device_row(unusable->label, text);
    }
    return EXIT_DONE;
}

int command_devices(const struct invocation *invocation)
{
    struct supervision supervision;
    struct session *session = NULL;
    if (!supervision_begin(&supervision, invocation, false))
        return EXIT_FAILED;
    xover_status status = session_create(&supervision.options, &session);
    if (status == XOVER_OK)
        status = session_find_devices(session);
    int exit_status;
    if (status != XOVER_OK)
        exit_status = supervision_complain(&supervision, status);
    else
        exit_status = invocation->options.json ? print_as_json(session) : print_text(session);
    session_destroy(session);
    supervision_end(&supervision);
    return exit_status;
}
