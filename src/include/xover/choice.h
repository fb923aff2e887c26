/* Choosing between your own functions, by timing the program's own calls.
 *
 *     xover_choice *soften;
 *     xover_choice_create(ctx, "studio.soften", "cpu, gpu", NULL, &soften);
 *
 *     xover_pick pick = xover_choose(soften, n);
 *     if (pick.index == 0)
 *         soften_on_cpu(n, samples);
 *     else
 *         soften_on_gpu(n, samples);
 *     xover_done(pick);
 *
 * Any call may get any alternative that can take its size, so each must do the whole job. xover
 * never sees their data, and cannot check their results. */
#ifndef XOVER_CHOICE_H
#define XOVER_CHOICE_H

#include <xover/xover.h>

#ifdef __cplusplus
extern "C" {
#endif

#define XOVER_MAX_ALTERNATIVES 8
#define XOVER_MAX_CHOICE_DIMENSIONS 4

typedef struct xover_choice xover_choice;

/* It never grows. */
typedef struct xover_pick {
    int index; /* of the alternative to run, in the order named */
    uint64_t opaque[3];
} xover_pick;

/* The arrays are by alternative. With several dimensions, a size is their product. */
typedef struct xover_choice_options {
    size_t struct_size;
    const char *dimensions; /* up to four names, such as "m, n, k"; NULL: one, "n" */
    const char *version;    /* changing it makes the stored results stale */
    /* The size from which an alternative is used while nothing is known; 0: none. The first
     * alternative is used below them all. */
    double guess_from[XOVER_MAX_ALTERNATIVES];
    /* The sizes that an alternative can take, inclusive; 0: no limit. */
    double min_size[XOVER_MAX_ALTERNATIVES], max_size[XOVER_MAX_ALTERNATIVES];
    double longest_experiment_s; /* none is made that is expected to take longer; 0: no limit */
} xover_choice_options;

/* `name` is like "package.task". `alternatives` has 2 to 8 names, separated by commas. `options`
 * may be NULL. The choice lives until xover_close, and threads may share it; creating the same one
 * again gives the same handle. After XOVER_ERROR_ARGUMENT or XOVER_ERROR_MEMORY, *out is NULL. */
XOVER_API xover_status xover_choice_create(xover_context *ctx, const char *name,
                                           const char *alternatives,
                                           const xover_choice_options *options, xover_choice **out);

/* Picks the alternative for work of this size, which is a count of anything that the time grows
 * with. A negative size or NaN counts as 0. A NULL choice picks 0. It never waits. */
XOVER_API xover_pick xover_choose(xover_choice *choice, double size);

/* The same, given a number for each of the choice's dimensions. */
XOVER_API xover_pick xover_choose_shape(xover_choice *choice, const double *shape);

/* Says that the work has finished, and is not merely queued. Any thread may say so. */
XOVER_API void xover_done(xover_pick pick);

/* Most picks are not timed, and need no call. */
static inline void xover_done_(xover_pick pick)
{
    if (pick.opaque[2])
        xover_done(pick);
}
#define xover_done(pick) xover_done_(pick)

/* Says instead that it failed. This thread's next pick is another alternative, if one can take the
 * size, and the work is done again with that. The failed one is retried rarely. */
XOVER_API void xover_failed(xover_pick pick);

#ifdef __cplusplus
}
#endif

#endif
