/* What the supervisor and its worker say to each other. Both ends are the same build of xover. */
#ifndef XOVER_TUNER_PROTOCOL_H
#define XOVER_TUNER_PROTOCOL_H

#include "db/snapshot.h"
#include "src/backend/backend.h"
#include "src/core/schedule.h"
#include "src/core/status.h"
#include "src/os/os.h"
#include "tuner/plan/plan.h"

#include <stdatomic.h>

enum {
    MAX_ENTRIES = 2 * PLAN_MAX_BATCH,
    MAX_TRANSFER_POINTS = 12,
    PROFILE_NAME_BYTES = 64,
    LIBRARY_VERSION_BYTES = 128
};

/* The worker's first words. */
struct greeting {
    char version[32];
    uint64_t request_bytes, reply_bytes;
};

enum request_kind {
    REQUEST_MODULE,    /* load the module at `path` */
    REQUEST_LIST,      /* the devices of `backend` */
    REQUEST_LIBRARY,   /* the library version of the first entry's variant */
    REQUEST_DESCRIBE,  /* whether the worker has the kernel */
    REQUEST_GENERATOR, /* a hash of what the kernel's input generator produces */
    REQUEST_DEVICE,    /* start-up and transfers of the first entry's device; needs a new worker */
    REQUEST_VERIFY,    /* the first entry, which is about to be measured at `shape` */
    REQUEST_MEASURE,   /* every entry, interleaved */
    REQUEST_IMAGE,     /* the first entry's compiled image */
    REQUEST_STARTUP    /* the first entry's start-up, as an application with the database pays it */
};

struct request_entry {
    char device[LABEL_BYTES];
    struct schedule schedule;
    bool resident;
    bool is_dispatched;        /* a plain xover_call that follows the database at `path` */
    double expected_ns;        /* for one call; 0 if unknown */
    uint64_t max_device_bytes; /* as in xover_options */
};

struct request {
    enum request_kind kind;
    xover_backend backend;
    char path[OS_PATH_BYTES];
    char kernel[MAX_KERNEL_NAME_LENGTH + 1];
    uint64_t revision;
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    double asked_size; /* of the largest shape that the user added; verification may go there */
    enum effort effort;
    char profile[PROFILE_NAME_BYTES];
    bool is_audit; /* every entry gets its full count of samples */
    bool cold;
    double interval_ns;
    size_t entry_count;
    struct request_entry entries[MAX_ENTRIES];
};

struct reply {
    /* Where a candidate is at fault, XOVER_ERROR_DEVICE, with its entry in `culprit`. */
    xover_status status;
    char message[MESSAGE_BYTES];
    int culprit;
    bool needs_restart; /* the worker's memory or its driver can no longer be trusted */
    union {
        struct {
            size_t count;
            struct device_info devices[MAX_BACKEND_DEVICES];
        } list;
        char library_version[LIBRARY_VERSION_BYTES];
        struct {
            double startup_ns;
            size_t counts[DIRECTION_COUNT][HOST_MEMORY_COUNT];
            struct transfer_point points[DIRECTION_COUNT][HOST_MEMORY_COUNT][MAX_TRANSFER_POINTS];
        } device;
        struct {
            struct measurement times[MAX_ENTRIES];
            bool lacked_memory[MAX_ENTRIES];
            double others_share;     /* of the cores, taken by other programs */
            double clock_drift;      /* between the first rounds and the last, as a fraction */
            xover_decision decision; /* of the dispatched entry */
        } measure;
        struct {
            uint64_t key;
            size_t bytes; /* that follow the reply */
        } image;
        double startup_ns;
        uint64_t generator_hash;
    };
};

/* What the worker is doing, which sets its deadline and says who is to blame for its death. */
enum step {
    STEP_GREETING,   /* whatever the program does before it hands over */
    STEP_OWN,        /* xover's own work */
    STEP_DRIVER,     /* loading a driver or a library, or opening a device */
    STEP_REFERENCE,  /* the kernel's reference or its input generator */
    STEP_BUILD,      /* an entry's compilation or set-up */
    STEP_FIRST_CALL, /* an entry's first call on a device, which may compile too */
    STEP_CALL,       /* an entry's calls */
    STEP_COUNT
};

/* The shared page. */
struct activity {
    atomic_int step, entry;
    _Atomic uint64_t serial;      /* of the step */
    _Atomic uint64_t expected_ns; /* for one call in it */
};

#endif
