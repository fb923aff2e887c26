/* One machine's results, as the dispatcher reads them: plain data, with the file closed again.
 * Every number in a snapshot is finite and in range, and every string is there unless noted. */
#ifndef XOVER_DB_SNAPSHOT_H
#define XOVER_DB_SNAPSHOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum direction {
    UPLOAD,
    DOWNLOAD,
    DIRECTION_COUNT
};
enum host_memory {
    HOST_PAGEABLE,
    HOST_PINNED,
    HOST_SHARED,
    HOST_MEMORY_COUNT
};
enum {
    SNAPSHOT_HOST = -1,
    SNAPSHOT_MAX_DEVICES = 33,
    SNAPSHOT_MAX_DIMENSIONS = 12
};

struct transfer_point {
    double bytes, ns; /* both positive; the time includes the wait */
};

struct transfer_curve {
    struct transfer_point *points; /* by rising bytes */
    size_t count;                  /* 0: not measured */
};

struct snapshot_device {
    const char *label; /* "cpu", "cuda:0": as calibrated, whatever the order is now */
    const char *name, *driver;
    const char *pci_id; /* empty if it has none */
    bool is_gpu, shares_host_memory;
    double startup_ns; /* loading the driver and opening the device */
    struct transfer_curve transfers[DIRECTION_COUNT][HOST_MEMORY_COUNT];
};

struct snapshot_point {
    float run_ns;  /* with the data where the candidate runs; 0: cannot run at this shape */
    float host_ns; /* on a device, from and to pageable host memory; 0: not measured */
    float noise;   /* of the median, as a fraction of it */
};

/* A candidate that wins somewhere, at least on its own device. */
struct snapshot_contender {
    size_t device; /* an index into the snapshot's devices */
    const char *schedule;
    uint64_t variant_key;
    double startup_ns; /* on a started device: building, set-up, and the first call's extra */
    size_t point_count;
    uint64_t *shapes; /* point_count times the kernel's dimension_count */
    struct snapshot_point *points;
};

struct snapshot_choice {
    const char *series;
    int residency;             /* a device's index, or SNAPSHOT_HOST */
    double min_size, max_size; /* inclusive; DBL_MAX: no end */
    size_t contender;          /* an index into the kernel's contenders */
};

struct snapshot_kernel {
    const char *name;
    const char *profile;
    uint64_t signature, revision;
    uint64_t tolerances; /* the hash of those that it was verified under; 0 if unknown */
    size_t dimension_count;
    struct snapshot_contender *contenders; /* by device, then simplest first */
    size_t contender_count;
    struct snapshot_choice *choices; /* by series, residency and size */
    size_t choice_count;
    bool is_settled; /* false: calibration reached only a first result */
    bool is_stale;   /* measured on this hardware under other drivers; it has no choices */
};

/* What verifying one candidate found. */
struct snapshot_verdict {
    size_t device;    /* an index into the snapshot's devices */
    uint64_t variant; /* from snapshot_variant_id */
    const char *library_version, *schedule;
    const char *rejection; /* the start of the reason; NULL if it passed */
};

uint64_t snapshot_variant_id(const char *kernel, uint64_t signature, const char *backend,
                             const char *name, uint64_t key, const char *library_version);

/* A row of `overrides`, its names trimmed and in lower case. NULL: any. */
struct snapshot_override {
    int64_t row;
    const char *kernel, *series, *residency, *device, *schedule;
    double min_size, max_size;
    const char *problem; /* not NULL if a value is of the wrong kind; it is then not followed */
};

/* Which machine's results were found. */
enum snapshot_match {
    MATCH_NONE,
    MATCH_CPU,      /* the same CPU with other GPUs; devices whose PCI id is gone are left out */
    MATCH_HARDWARE, /* the same hardware with other drivers */
    MATCH_EXACT
};

struct snapshot {
    enum snapshot_match match;
    const char *machine;    /* the fingerprint of that machine; NULL with MATCH_NONE */
    bool is_unreadable;     /* the file is there but cannot be used, as opposed to uncalibrated */
    char problem[512];      /* cause and remedy, unless the match is exact */
    const char *broken_icd; /* an ICD file that crashed or hung a worker here; may be NULL */
    struct snapshot_device *devices; /* the CPU is first, if there is any */
    size_t device_count;
    /* Those of the profile asked for come before those of `default`; within each, newest first.
     * Choices are left out when the match is MATCH_CPU. */
    struct snapshot_kernel *kernels;
    size_t kernel_count;
    /* Only of those variants that had some schedule rejected on the device. */
    struct snapshot_verdict *verdicts;
    size_t verdict_count;
    struct snapshot_override *overrides; /* newest first */
    size_t override_count;
    struct snapshot_storage *storage; /* private */
};

struct snapshot_request {
    const char *path, *profile;
    const char *fingerprint, *cpu, *gpus; /* of this machine */
};

/* Returns within 100 ms whatever the file holds, and never creates or changes one, except to roll
 * back a dead writer's journal. NULL only if memory ran out. */
struct snapshot *snapshot_load(const struct snapshot_request *request);
void snapshot_free(struct snapshot *snapshot);

/* A compiled image, which the caller frees; NULL if it is absent or fails its checksum. */
void *snapshot_load_image(const char *path, uint64_t key, size_t *bytes);

#endif
