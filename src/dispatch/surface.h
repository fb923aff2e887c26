/* Predicts run time at any shape from the measured ones, and picks the winner among costs. */
#ifndef XOVER_DISPATCH_SURFACE_H
#define XOVER_DISPATCH_SURFACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SURFACE_MAX_DIMENSIONS = 12
};

/* What surface_choose returns when no column is allowed. */
#define SURFACE_NO_COLUMN SIZE_MAX

/* A shape without its modes. Unused dimensions are 0. */
struct surface_shape {
    uint64_t dimensions[SURFACE_MAX_DIMENSIONS];
    double size;
    double bytes; /* of its arrays; 0 at every shape if they are not known */
};

/* One column at one shape. A zeroed cell is not measured. */
struct surface_cell {
    double ns;    /* the median; 0: not measured; INFINITY: cannot run at this shape */
    double noise; /* as a fraction of ns: 0.02 is 2% */
};

/* Noise and risk are absolute, so a caller adds transfers and start-up to `ns` alone. */
struct surface_estimate {
    double ns;       /* INFINITY: not allowed, or nothing is known of the column */
    double noise_ns; /* a difference smaller than this decides nothing */
    double risk_ns;  /* a surcharge for being far from a measurement; 0 at a measured cell */
};

/* A schedule's two columns: with its data resident, and from the host. On the CPU they are one. */
struct surface_pair {
    size_t device, resident, host;
};

/* Transfers cost all of a device's schedules the same, so few are timed with them. This gives the
 * others their times from the host, in one row of cells. */
void surface_share_transfers(struct surface_cell *row, const struct surface_pair *pairs,
                             size_t pair_count);

/* One kernel's measurements for one combination of modes. A column is whatever the caller times:
 * a candidate with one residency. Immutable, so threads may share it. */
struct surface;

/* `cells` holds `shape_count` rows of `column_count` cells. Shapes are distinct, in any order.
 * Everything is copied. Returns NULL if memory runs out, if there is no shape or no column, or if
 * there are more than SURFACE_MAX_DIMENSIONS dimensions. */
struct surface *surface_create(size_t dimension_count, const struct surface_shape *shapes,
                               size_t shape_count, const struct surface_cell *cells,
                               size_t column_count);
void surface_destroy(struct surface *surface); /* accepts NULL */

/* Writes one estimate for each column, without allocating or locking. Reads `dimension_count`
 * dimensions, any of which may be 0. A column is INFINITY only where the nearest measured shapes
 * say that it cannot run, or if it was measured nowhere. */
void surface_predict(const struct surface *surface, const uint64_t *dimensions, double size,
                     struct surface_estimate *estimates);

/* The same, for only the first columns, and for a surface whose shapes have `bytes`. */
void surface_predict_first(const struct surface *surface, const uint64_t *dimensions, double size,
                           double bytes, size_t column_count, struct surface_estimate *estimates);

/* The column with the least ns + risk_ns. A difference within the noise goes to the earlier column,
 * so order them CPU first, then simplest first. */
size_t surface_choose(const struct surface_estimate *costs, size_t count);

/* Writes every column's cost at the series' shape for `size`, and returns that shape's actual size,
 * which never decreases as `size` grows. */
typedef double surface_cost_function(void *user, double size, struct surface_estimate *costs);

/* A run of sizes with one winner. In every range but the first, `min_size` is a crossover. */
struct surface_range {
    size_t column;    /* SURFACE_NO_COLUMN where nothing can run */
    double min_size;  /* the first actual size that the column wins */
    double max_size;  /* the last actual size before the next range; INFINITY in the last */
    double low_size;  /* given the noise, the crossover lies between low_size */
    double high_size; /* and high_size; in the first range both are min_size */
};

/* Finds the winners from `min_size` to `max_size`, in order. A crossover must save more than
 * the curves' scatter could by luck, and each side must somewhere lead by more than the noise.
 * Returns the number of ranges, at most `capacity` (the least useful are merged away), or 0 if
 * memory ran out. */
size_t surface_ranges(surface_cost_function *cost, void *user, size_t column_count, double min_size,
                      double max_size, struct surface_range *ranges, size_t capacity);

#endif
