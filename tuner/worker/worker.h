/* The worker's state, and the requests that it serves. It frees nothing at its end: it is killed.
 */
#ifndef XOVER_TUNER_WORKER_WORKER_H
#define XOVER_TUNER_WORKER_WORKER_H

#include "src/api/inspect.h"
#include "tuner/os/host.h"
#include "tuner/protocol.h"
#include "tuner/verify.h"
#include "tuner/worker/workload.h"

enum {
    MAX_KEPT_TRIALS = 512
};

/* A context for each device, so that each has its own cap on memory. */
struct worker_device {
    char label[LABEL_BYTES];
    xover_context *ctx;
    struct verifier *verifier;
    bool is_cpu;
};

struct worker_kernel {
    const xover_kernel *kernel;
    struct description *description; /* NULL until it is asked for */
    struct worker_kernel *next;
};

struct worker {
    struct activity *activity;
    struct worker_kernel *kernels;
    struct worker_device devices[SNAPSHOT_MAX_DEVICES];
    size_t device_count;
    xover_context *dispatcher; /* opened on the database, for dispatched entries */
    struct workload workload;
    struct load_meter load;
    struct trial *trials[MAX_KEPT_TRIALS];
    size_t trial_count, trial_bytes;
    const struct description *traced; /* the latest whose touches were found sound */

    /* The request being served. */
    struct request request;
    const struct description *description;
    struct reply reply;
    void *image; /* sent after the reply */
};

/* Tells the supervisor what comes next, and starts its deadline. `entry` may be NONE. */
void worker_step(struct worker *worker, enum step step, int entry, double expected_ns);

/* Starts the entry's device, if this is its first use. */
xover_status worker_device(struct worker *worker, const struct request_entry *entry,
                           struct worker_device **out);

/* Lays the latest failure at an entry's door, and returns XOVER_ERROR_DEVICE. */
xover_status worker_blame(struct worker *worker, int entry, bool needs_restart);

/* The kernels given to xover_hand_over; false if it has not been called. */
bool handed_over_kernels(const xover_kernel *const **kernels, size_t *count);

void greeting_write(struct greeting *out);

xover_status serve_device(struct worker *worker);
xover_status serve_verify(struct worker *worker);
xover_status serve_measure(struct worker *worker);
xover_status serve_image(struct worker *worker);
xover_status serve_startup(struct worker *worker);

#endif
