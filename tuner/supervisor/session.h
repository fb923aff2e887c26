/* One calibration, audit or inspection: its clock, its worker, its devices and its database. */
#ifndef XOVER_TUNER_SUPERVISOR_SESSION_H
#define XOVER_TUNER_SUPERVISOR_SESSION_H

#include "db/store.h"
#include "src/os/fork.h"
#include "tuner/os/process.h"
#include "tuner/protocol.h"

#include <xover/tuner.h>

enum {
    MAX_ICDS = 16,
    MAX_UNUSABLE = MAX_BACKENDS * MAX_BACKEND_DEVICES + MAX_ICDS,
    CAUSE_BYTES = 768
};

struct found_device {
    char label[LABEL_BYTES];
    xover_backend backend;
    size_t index; /* within the back end */
    struct device_info info;
    char pci_id[10];
    size_t first_twin; /* the first device of this model and driver, whose results it shares */
    size_t card;       /* the first device that is this very hardware, through any back end */
    bool is_measured;  /* a first twin that was asked for, and that has not failed to start */
};

/* A device, a whole back end, or an ICD file. */
struct unusable {
    char label[LABEL_BYTES];
    char name[OS_PATH_BYTES];
    char reason[CAUSE_BYTES];
    bool is_gpu;
    bool is_broken_icd; /* it crashed or hung its worker */
};

/* How a worker ended before it answered. */
struct death {
    enum step step;
    int entry;
    bool has_hung, was_killed;
    char reason[CAUSE_BYTES];
};

struct session {
    xover_calibrate_options options; /* with the defaults filled in */
    char database[OS_PATH_BYTES];
    struct machine machine;
    struct store *store; /* used with forks delayed, or a child would inherit SQLite's locks */
    struct turn *turn;

    struct found_device devices[SNAPSHOT_MAX_DEVICES]; /* the usable ones, the CPU first */
    size_t device_count;
    struct unusable unusable[MAX_UNUSABLE];
    size_t unusable_count;
    char icd_folder[OS_PATH_BYTES]; /* if not empty, workers see only the ICD files in it */
    double shared_limit_bytes;      /* of a call's arrays, on a device that shares host memory */

    struct child *worker; /* NULL until it is next needed */
    struct request request;
    struct reply reply;
    void *image; /* that came with the reply; the session frees it unless it is taken */
    struct death death;

    uint64_t started_ns;
    double reported_s, reserved_s, expected_end_s, repeated_s;
    char activity[256];
    uint64_t timing_count;
    bool has_noticed_load, has_noticed_drift, has_noticed_memory;
    xover_status failure; /* the first that stops everything, a cancellation included */
    char failure_message[MESSAGE_BYTES];
};

/* ---- session.c ---- */

/* Checks the options. Starts nothing and writes nothing. */
xover_status session_create(const xover_calibrate_options *options, struct session **out);
void session_destroy(struct session *session); /* accepts NULL */

/* Opens the database and names the devices to it. Without conditions of its own, a named profile
 * takes those that it was last measured under. */
xover_status session_open_store(struct session *session, enum store_mode mode);

/* Waits until no other session on this machine is measuring. */
xover_status session_take_turn(struct session *session);

double session_elapsed_s(const struct session *session);

/* For measuring, with time held back for publishing; INFINITY without a budget. */
double session_left_s(const struct session *session);

/* Reports progress, if that is due. False after a failure, a cancellation, or the budget's end. */
bool session_may_go_on(struct session *session);

void session_report(struct session *session); /* at once */
void session_activity(struct session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void session_notice(struct session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Stops the session for the cause in xover_last_error(), unless it has failed already. */
void session_fail(struct session *session, xover_status status);

/* The session's failure, with its message, or XOVER_OK. */
xover_status session_status(const struct session *session);

/* ---- link.c ---- */

enum outcome {
    OUTCOME_ANSWERED, /* see session->reply */
    OUTCOME_DIED,     /* see session->death */
    OUTCOME_STOPPED   /* the session may not go on */
};

/* Clears session->request. `description` may be NULL. */
struct request *session_request(struct session *session, enum request_kind kind,
                                const struct description *description);

/* Sends session->request to the worker, which is started if need be, and waits. */
enum outcome session_ask(struct session *session);

/* Why the latest request did not succeed. */
const char *session_cause(const struct session *session, enum outcome outcome);

void session_stop_worker(struct session *session);

/* ---- devices.c ---- */

/* Has workers list the devices, and marks those of options.devices to be measured. */
xover_status session_find_devices(struct session *session);

bool session_knows_transfers(const struct session *session, size_t device);

/* Measures and stores the start-up and transfers that are missing. */
void session_measure_devices(struct session *session);

void session_drop_device(struct session *session, size_t device, const char *cause);

#endif
