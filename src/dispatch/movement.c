/* Prices transfers from the measured curves. */
#include "src/dispatch/movement.h"

/* For a device that holds data but was never measured: pageable memory over PCIe 3. */
static const double UNMEASURED_LATENCY_NS = 10000, UNMEASURED_NS_PER_BYTE = 0.2;

double transfer_ns(const struct snapshot_device *device, enum direction direction,
                   enum host_memory kind, double bytes)
{
    const struct transfer_curve *curve = device ? &device->transfers[direction][kind] : NULL;
    if (curve && !curve->count)
        curve = &device->transfers[direction][HOST_PAGEABLE];
    if (!curve || !curve->count)
        return UNMEASURED_LATENCY_NS + bytes * UNMEASURED_NS_PER_BYTE;
    const struct transfer_point *above = curve->points, *last = above + curve->count - 1;
    if (bytes <= above->bytes)
        return above->ns;
    if (bytes >= last->bytes)
        return last->ns * bytes / last->bytes;
    while (above->bytes < bytes)
        above++;
    const struct transfer_point *below = above - 1;
    return below->ns +
           (above->ns - below->ns) * (bytes - below->bytes) / (above->bytes - below->bytes);
}

static double round_trip_ns(const struct snapshot_device *device, enum host_memory kind,
                            double bytes)
{
    return transfer_ns(device, UPLOAD, kind, bytes) + transfer_ns(device, DOWNLOAD, kind, bytes);
}

enum host_memory location_kind(const struct snapshot_device *device, struct array_location location,
                               double bytes)
{
    enum host_memory copied = location.traits & ARRAY_PINNED ? HOST_PINNED : HOST_PAGEABLE;
    if ((location.traits & ARRAY_SHAREABLE) && device &&
        device->transfers[UPLOAD][HOST_SHARED].count &&
        round_trip_ns(device, HOST_SHARED, bytes) < round_trip_ns(device, copied, bytes))
        return HOST_SHARED;
    return copied;
}

static double leg_ns(const struct device_facts *facts, enum direction direction,
                     struct array_location location, double bytes)
{
    return transfer_ns(facts->results, direction, location_kind(facts->results, location, bytes),
                       bytes);
}

static void fetch(struct array_location *location, double bytes, const struct device_facts *devices,
                  size_t device_id, struct movement *sum)
{
    if (bytes == 0 || (location->current & device_bit(device_id)))
        return;
    if (location->current && !(location->current & HOST))
        sum->download_ns +=
            leg_ns(&devices[first_device(location->current)], DOWNLOAD, *location, bytes);
    if (device_id != CPU_ID)
        sum->upload_ns += leg_ns(&devices[device_id], UPLOAD, *location, bytes);
    location->current |= HOST | device_bit(device_id);
}

void location_use(struct array_location *location, double bytes, xover_access access,
                  const struct device_facts *devices, size_t device_id, struct movement *sum)
{
    if (access & XOVER_READ)
        fetch(location, bytes, devices, device_id, sum);
    if (access & XOVER_WRITE)
        location->current = device_bit(device_id);
}

void location_settle(struct array_location *location, double bytes,
                     const struct device_facts *devices, struct movement *sum)
{
    if (location->home != NONE)
        fetch(location, bytes, devices, (size_t)location->home, sum);
}
