/* Calibrating from inside an application. Link xover::tuner. */
#ifndef XOVER_TUNER_H
#define XOVER_TUNER_H

#include <xover/xover.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Calibration measures in a worker, which is this program executed again. So main calls this
 * before it does anything else, with the kernels that it may calibrate. In a worker it never
 * returns; otherwise it returns at once. The array must outlive every xover_calibrate. */
XOVER_API void xover_hand_over(const xover_kernel *const *kernels, size_t count);

/* xover owns it, and may add fields at the end. Its strings last until the callback returns. */
typedef struct xover_progress {
    const char *activity; /* such as "add_i32: measuring n=65536" */
    const char *notice;   /* something to tell the user, given once; usually NULL */
    double elapsed_s;
    double left_s;    /* an estimate */
    uint64_t timings; /* taken so far */
} xover_progress;

/* A shape to tune besides the kernel's series. It lies in arrays, so it never grows. */
typedef struct xover_extra_shape {
    const xover_kernel *kernel;
    uint64_t shape[XOVER_MAX_DIMENSIONS]; /* in the description's order */
} xover_extra_shape;

typedef struct xover_calibrate_options {
    size_t struct_size;
    const char *database;               /* NULL: $XOVER_DB, then the user's */
    const xover_kernel *const *kernels; /* NULL: those given to xover_hand_over */
    size_t kernel_count;
    const char *devices; /* the CPU and this comma-separated list ("cuda:1,opencl"); NULL: all */
    double budget_s;     /* 0: until every result is settled */
    bool force;          /* start afresh, forgetting earlier timings and `shapes` */

    const char *profile; /* NULL: "default", which is back-to-back calls */
    bool cold;           /* a named profile's calls find their data out of the caches */
    double interval_s;   /* and come this far apart */

    const xover_extra_shape *shapes;
    size_t shape_count;

    const char *worker;         /* the path of a program that hands over; NULL: this one */
    const char *const *modules; /* in which the worker finds more kernels; ends in NULL */
    double deadline_s;          /* a small call that takes longer has hung; 0: 10 s */

    /* Called on the calling thread, several times a second. Returning false cancels. */
    bool (*progress)(const xover_progress *progress, void *user);
    void *user;
} xover_calibrate_options;

/* Measures what is missing or stale, and stores it; open contexts see it after xover_reload. Loads
 * no driver into this process, and waits for any other calibration on this machine.
 * `options` may be NULL. Results that were finished are kept, whatever it returns.
 *     XOVER_OK                 every kernel has a usable result; a budget may have cut refinement
 *     XOVER_ERROR_ARGUMENT     an option is wrong, or the worker does not hand over the kernel
 *     XOVER_ERROR_DESCRIPTION  a description is wrong, or all of a kernel's candidates failed
 *     XOVER_ERROR_MEMORY       one of `shapes` is too large for memory
 *     XOVER_ERROR_DATABASE     the file cannot be written, or is not an xover database
 *     XOVER_ERROR_STALE        the budget ended before every kernel had a result
 *     XOVER_ERROR_CANCELLED    the callback said so */
XOVER_API xover_status xover_calibrate(const xover_calibrate_options *options);

/* Stores what the context's choices have learned, for this machine and the context's profile.
 * Times stored earlier stay, at the sizes that this program has not met. It needs no
 * xover_hand_over, and other threads may be choosing. Under `xover calibrate -- PROGRAM` it leaves
 * the storing to that. Fails with XOVER_ERROR_DATABASE or XOVER_ERROR_MEMORY. */
XOVER_API xover_status xover_save(xover_context *ctx);

#ifdef __cplusplus
}
#endif

#endif
