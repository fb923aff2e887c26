/* The one cost model: what each measured candidate would cost for a call, in parts. */
#ifndef XOVER_DISPATCH_OFFERS_H
#define XOVER_DISPATCH_OFFERS_H

#include "src/dispatch/model.h"
#include "src/dispatch/movement.h"

/* A call, as far as its cost goes. */
struct demand {
    const struct description *description;
    const uint64_t *shape;
    const struct extents *extents;
    const struct array_location *data; /* by argument; NULL leaves transfers out */
    double kept_weight; /* the share of a kept array's transfer that this call bears */
};

struct offer {
    size_t device_id;
    const struct contender *contender;
    struct movement movement;
    double run_ns;
};

enum {
    MAX_OFFERS = 160
};

/* By device, then simplest first, as surface_choose wants them. */
struct offers {
    size_t count;
    struct offer of[MAX_OFFERS];
    struct surface_estimate costs[MAX_OFFERS]; /* INFINITY where it cannot take the shape */
};

/* Which offers there are depends only on the table and the devices among `allowed`. */
void offers_list(const struct cost_table *table, const struct device_facts *devices,
                 uint32_t allowed, const struct demand *demand, struct offers *out);

struct movement demand_movement(const struct demand *demand, const struct device_facts *devices,
                                size_t device_id);

/* The device on which every array starts and must end, the host's being pageable and copied; else
 * NONE. These are the states that the stored choices answer for. */
int demand_residency(const struct demand *demand, const struct device_facts *devices,
                     uint32_t allowed);

/* Fills in arrays that start and must end on a device. */
void data_resident(const struct description *description, size_t device_id,
                   struct array_location data[XOVER_MAX_ARGUMENTS]);

/* Whether an input is also the output, which then stands for both. */
bool is_input_in_place(const struct description *description, const uint64_t *shape,
                       size_t argument);

/* An argument's access, once an output in place counts as read too. */
xover_access argument_access(const struct description *description, const uint64_t *shape,
                             size_t argument);

#endif
