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

enum host_memory datum_kind(const struct snapshot_device *device, struct datum datum, double bytes)
{
    enum host_memory copied = datum.traits & DATUM_PINNED ? HOST_PINNED : HOST_PAGEABLE;
    if ((datum.traits & DATUM_SHAREABLE) && device &&
        device->transfers[UPLOAD][HOST_SHARED].count &&
        round_trip_ns(device, HOST_SHARED, bytes) < round_trip_ns(device, copied, bytes))
        return HOST_SHARED;
    return copied;
}

static double leg_ns(const struct seat *seat, enum direction direction, struct datum datum,
                     double bytes)
{
    return transfer_ns(seat->results, direction, datum_kind(seat->results, datum, bytes), bytes);
}

static void fetch(struct datum *datum, double bytes, const struct seat *seats, size_t seat,
                  struct movement *sum)
{
    if (bytes == 0 || (datum->current & seat_bit(seat)))
        return;
    if (datum->current && !(datum->current & HOST))
        sum->download_ns += leg_ns(&seats[first_seat(datum->current)], DOWNLOAD, *datum, bytes);
    if (seat != CPU_SEAT)
        sum->upload_ns += leg_ns(&seats[seat], UPLOAD, *datum, bytes);
    datum->current |= HOST | seat_bit(seat);
}

void datum_use(struct datum *datum, double bytes, xover_access access, const struct seat *seats,
               size_t seat, struct movement *sum)
{
    if ((access & XOVER_READ) || (datum->traits & DATUM_PARTIAL))
        fetch(datum, bytes, seats, seat, sum);
    if (access & XOVER_WRITE)
        datum->current = seat_bit(seat);
}

void datum_settle(struct datum *datum, double bytes, const struct seat *seats, struct movement *sum)
{
    if (datum->home != NONE)
        fetch(datum, bytes, seats, (size_t)datum->home, sum);
}
