/* The transfers in the cost model: where an array is, and what moving it costs. */
#ifndef XOVER_DISPATCH_MOVEMENT_H
#define XOVER_DISPATCH_MOVEMENT_H

#include "db/snapshot.h"
#include "src/core/device_name.h"

struct device_facts {
    xover_backend backend;
    size_t index;                          /* the number in its label */
    const struct snapshot_device *results; /* NULL if it has none */
    bool has_double;
};

/* An array as the cost model sees it. It has no padding, so that memcmp can compare two. */
struct array_location {
    uint32_t current; /* the devices that hold it; none if it is yet to be written */
    int16_t home;     /* the device where it must end once written; NONE if it may stay anywhere */
    uint16_t traits;
};

enum {
    ARRAY_PINNED = 1,
    ARRAY_SHAREABLE = 2, /* a device that shares the host's memory could work on it there */
    ARRAY_KEPT = 4,      /* a copy stays current after the call, to serve later ones */
};

struct movement {
    double upload_ns, download_ns;
};

double transfer_ns(const struct snapshot_device *device, enum direction direction,
                   enum host_memory kind, double bytes);

/* The kind of host memory as which a device would use the array: shared only where that measured
 * faster than copying. */
enum host_memory location_kind(const struct snapshot_device *device, struct array_location location,
                               double bytes);

/* Adds the cost of using the array on a device, by way of the host, and updates where it is. */
void location_use(struct array_location *location, double bytes, xover_access access,
                  const struct device_facts *devices, size_t device_id, struct movement *sum);

/* Adds the cost of taking a written array home. */
void location_settle(struct array_location *location, double bytes,
                     const struct device_facts *devices, struct movement *sum);

#endif
