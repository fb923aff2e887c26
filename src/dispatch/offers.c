/* Adds transfers to predicted run times. */
#include "src/dispatch/offers.h"

#include <math.h>
#include <string.h>

static bool is_in_place(const struct description *description, const uint64_t *shape)
{
    return description->in_place_index != NONE && shape[description->in_place_index];
}

bool is_input_in_place(const struct description *description, const uint64_t *shape,
                       size_t argument)
{
    for (size_t i = 0; is_in_place(description, shape) && i < description->argument_count; i++)
        if (description->arguments[i].in_place_of == (int)argument)
            return true;
    return false;
}

xover_access argument_access(const struct description *description, const uint64_t *shape,
                             size_t argument)
{
    const struct argument *described = &description->arguments[argument];
    return described->in_place_of != NONE && is_in_place(description, shape)
               ? XOVER_READ_WRITE
               : described->given->access;
}

void data_resident(const struct description *description, size_t device_id,
                   struct array_location data[XOVER_MAX_ARGUMENTS])
{
    for (size_t i = 0; i < description->argument_count; i++)
        data[i] =
            (struct array_location){.current = device_bit(device_id), .home = (int16_t)device_id};
}

static double moved_bytes(const struct demand *demand, size_t argument)
{
    return (double)extent_bytes(demand->extents->of[argument]);
}

struct movement demand_movement(const struct demand *demand, const struct device_facts *devices,
                                size_t device_id)
{
    const struct description *description = demand->description;
    struct movement sum = {0};
    for (size_t i = 0; demand->data && i < description->argument_count; i++) {
        xover_access access = argument_access(description, demand->shape, i);
        if (!access || is_input_in_place(description, demand->shape, i))
            continue;
        struct array_location location = demand->data[i];
        struct movement in = {0};
        location_use(&location, moved_bytes(demand, i), access, devices, device_id, &in);
        double weight = location.traits & ARRAY_KEPT ? demand->kept_weight : 1;
        sum.upload_ns += weight * in.upload_ns;
        sum.download_ns += weight * in.download_ns;
        if (access & XOVER_WRITE)
            location_settle(&location, moved_bytes(demand, i), devices, &sum);
    }
    return sum;
}

int demand_residency(const struct demand *demand, const struct device_facts *devices,
                     uint32_t allowed)
{
    int residency = NONE;
    for (size_t i = 0; demand->data && i < demand->description->argument_count; i++) {
        struct array_location location = demand->data[i];
        if (!demand->description->arguments[i].given->access)
            continue;
        if (location.home == NONE || location.current != device_bit((size_t)location.home) ||
            (residency != NONE && location.home != residency) ||
            (location.traits & (ARRAY_PINNED | ARRAY_KEPT)))
            return NONE;
        residency = location.home;
        for (uint32_t rest = location.traits ? allowed & ~(uint32_t)HOST : 0; rest;
             rest &= rest - 1)
            if (location_kind(devices[first_device(rest)].results, location,
                              moved_bytes(demand, i)) == HOST_SHARED)
                return NONE;
    }
    return residency;
}

/* Twins share results, which may be stored under one of them only. */
static const struct snapshot_device *serving_device(const struct cost_table *table,
                                                    const struct device_facts *facts)
{
    const struct snapshot_device *twin = NULL;
    for (size_t i = 0; facts->results && i < table->count; i++)
        if (table->contenders[i]->device == facts->results)
            return facts->results;
    for (size_t i = 0; facts->results && !twin && i < table->count; i++) {
        const struct snapshot_device *device = table->contenders[i]->device;
        if (strcmp(device->name, facts->results->name) == 0 &&
            stored_backend(device) == facts->backend)
            twin = device;
    }
    return twin;
}

/* The whole call from pageable memory was itself timed, which beats a sum of its parts: each curve
 * includes a wait, and the call waits once. The curves then only share out the difference. */
static void use_host_time(struct surface_estimate host, struct offer *offer,
                          struct surface_estimate *cost)
{
    double curves_ns = offer->movement.upload_ns + offer->movement.download_ns;
    offer->run_ns = fmin(offer->run_ns, host.ns);
    double scale = curves_ns > 0 ? (host.ns - offer->run_ns) / curves_ns : 0;
    offer->movement.upload_ns *= scale;
    offer->movement.download_ns *= scale;
    *cost = host;
}

/* A route was timed on whole calls from host memory, and says nothing of any other. A few pageable
 * bytes, such as a sum's, make no difference to one for pinned memory. */
static bool route_applies(const struct route *route, const struct demand *demand)
{
    const double most_pageable_part = 0.01;
    double bytes = total_bytes(demand->description, demand->extents), pageable_bytes = 0;
    for (size_t i = 0; demand->data && i < demand->description->argument_count; i++) {
        struct array_location location = demand->data[i];
        if (!demand->description->arguments[i].given->access)
            continue;
        if (location.current != HOST || location.home != CPU_ID || (location.traits & ARRAY_KEPT))
            return false;
        pageable_bytes += location.traits & ARRAY_PINNED ? 0 : moved_bytes(demand, i);
    }
    return demand->data && route_suits(route, bytes) &&
           (!route->pinned || pageable_bytes <= most_pageable_part * bytes);
}

void offers_list(const struct cost_table *table, const struct device_facts *devices,
                 uint32_t allowed, const struct demand *demand, struct offers *out)
{
    const struct description *description = demand->description;
    uint64_t axes[XOVER_MAX_DIMENSIONS];
    for (size_t i = 0; i < description->axis_count; i++)
        axes[i] = demand->shape[description->axes[i]];
    struct surface_estimate estimates[MAX_TABLE_COLUMNS];
    surface_predict_first(table->surface, axes, demand->extents->size,
                          total_bytes(description, demand->extents), table->column_count,
                          estimates);

    out->count = 0;
    for (uint32_t rest = allowed; rest; rest &= rest - 1) {
        size_t device_id = first_device(rest);
        const struct snapshot_device *device = serving_device(table, &devices[device_id]);
        if (!device)
            continue;
        struct movement movement = demand_movement(demand, devices, device_id);
        bool is_from_host = device_id != CPU_ID &&
                            demand_residency(demand, devices, device_bit(device_id)) == CPU_ID;
        for (size_t i = 0; i < table->count && out->count < MAX_OFFERS; i++) {
            const struct contender *contender = table->contenders[i];
            if (contender->device != device)
                continue;
            struct offer *offer = &out->of[out->count];
            struct surface_estimate *cost = &out->costs[out->count++];
            *offer = (struct offer){device_id, contender, movement, estimates[i].ns};
            *cost = estimates[i];
            cost->ns += movement.upload_ns + movement.download_ns;
            bool is_routed = !route_is_plain(&contender->schedule.route);
            bool has_host_time =
                (is_routed ? route_applies(&contender->schedule.route, demand) : is_from_host) &&
                isfinite(estimates[table->host_columns[i]].ns);
            if (!schedule_accepts(description, &contender->schedule, demand->shape) ||
                (is_routed && !has_host_time))
                cost->ns = INFINITY;
            if (has_host_time && isfinite(cost->ns))
                use_host_time(estimates[table->host_columns[i]], offer, cost);
        }
    }
}
