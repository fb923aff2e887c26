/* One kernel's stored results, arranged so that a shape's run times are quick to predict. */
#ifndef XOVER_DISPATCH_MODEL_H
#define XOVER_DISPATCH_MODEL_H

#include "db/snapshot.h"
#include "src/core/schedule.h"
#include "src/dispatch/surface.h"

enum {
    MAX_TABLE_CONTENDERS = 48,
    MAX_TABLE_COLUMNS = 2 * MAX_TABLE_CONTENDERS
};

struct contender {
    const struct snapshot_contender *stored; /* NULL if its variant has changed or gone */
    const struct snapshot_device *device;
    struct schedule schedule;
    size_t threads;
};

/* The results for one combination of modes. */
struct cost_table {
    const uint64_t *modes; /* a shape that has them */
    struct surface *surface;
    size_t count, column_count;
    const struct contender *contenders[MAX_TABLE_CONTENDERS];
    /* A contender's run time is the column of its own place; on a device, its time from the host
     * is this one. */
    uint8_t host_columns[MAX_TABLE_CONTENDERS];
    size_t cpu_columns;   /* none of the later ones is the CPU's */
    double cpu_only_size; /* up to which the CPU finishes before any device could */
};

/* The stored choices of one series and residency. */
struct ladder {
    size_t series;
    const struct cost_table *table;          /* of the series' modes */
    const struct snapshot_device *residency; /* NULL for the host */
    const struct snapshot_choice *choices;
    size_t count;
};

struct model {
    const struct description *description;
    const struct snapshot_kernel *stored;
    struct contender *contenders; /* as the stored ones are ordered */
    struct cost_table *tables;
    size_t table_count;
    struct ladder *ladders;
    size_t ladder_count;
};

/* The results that best fit a description: of its revision if there are any, and of the profile
 * asked for before `default`. NULL if there are none. */
const struct snapshot_kernel *model_find_results(const struct snapshot *snapshot,
                                                 const struct description *description);

/* It points into its arguments. NULL if memory ran out. */
struct model *model_create(const struct description *description,
                           const struct snapshot_device *devices,
                           const struct snapshot_kernel *stored);
void model_destroy(struct model *model);

/* NULL if the shape's modes were never measured. */
const struct cost_table *model_cost_table(const struct model *model, const uint64_t *shape);

/* The stored choice, if the shape lies on a series that has one; else NULL. */
const struct contender *model_stored_choice(const struct model *model,
                                            const struct cost_table *table, const uint64_t *shape,
                                            double size, const struct snapshot_device *residency);

/* Of the ways of staging that won for some kernel on a device, the one for the largest calls; plain
 * if a lone copy would not gain, or the device is NULL. */
struct route model_find_staging(const struct snapshot *snapshot,
                                const struct snapshot_device *device);

xover_backend stored_backend(const struct snapshot_device *device);

#endif
