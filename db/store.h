/* Writing results, and reading them back for the tuner and the command.
 *
 * A store belongs to one thread and never crosses a fork. Each function is one transaction, so
 * nothing is held between calls. One that returns false or NULL has changed nothing, and leaves
 * the cause and the remedy in store_error. Strings passed in are not kept. */
#ifndef XOVER_DB_STORE_H
#define XOVER_DB_STORE_H

#include "db/measurement.h"
#include "db/snapshot.h"

enum {
    STORE_ERROR_BYTES = 1024
};

enum store_mode {
    STORE_READ, /* a missing or empty file reads as one without results, and is not created */
    STORE_WRITE /* creates the file and its folders; migrates an older schema */
};

struct store;

/* Refuses, untouched, a file that is damaged, newer or not xover's. */
struct store *store_open(const char *path, enum store_mode mode, char error[STORE_ERROR_BYTES]);
void store_close(struct store *store); /* accepts NULL */
const char *store_error(const struct store *store);

/* ---- This machine and its devices ---- */

struct store_machine {
    const char *fingerprint, *cpu, *gpus, *drivers; /* `cpu` is the CPU's key */
};

/* Results are keyed on back end, name and driver; the CPU's on the machine's `cpu`. So twins, and
 * machines with the same device, share one set: measure only the first twin. */
struct store_device {
    const char *label; /* as it is now, such as "cuda:1"; it begins with the back end */
    const char *name, *driver;
    const char *pci_id; /* may be NULL */
    bool is_gpu, shares_host_memory;
};

/* Names the machine and the usable devices, the CPU first, that the functions below are about:
 * their `device` is an index into this list. With STORE_WRITE it records them too; a device that
 * the machine had before keeps its stored label, and one that is hidden now keeps its results. */
bool store_bind(struct store *store, const struct store_machine *machine,
                const struct store_device *devices, size_t device_count);

/* The bound devices, with their start-up and transfers so far (0 and empty if never measured), as
 * choices_compute takes them. Valid until store_put_device, store_bind or store_close. */
const struct snapshot_device *store_devices(const struct store *store);

/* Replaces a device's start-up and transfers by those in `measured`, whose other fields are not
 * read. Its twins get them too. */
bool store_put_device(struct store *store, size_t device, const struct snapshot_device *measured);

struct store_broken_icd {
    const char *path, *reason;
};

/* Replaces the list of ICD files that crash or hang on the bound machine. */
bool store_put_broken_icds(struct store *store, const struct store_broken_icd *icds, size_t count);

/* ---- One kernel's results on the bound machine ---- */

struct store_variant {
    const char *backend, *name;
    uint64_t key;
    const char *library_version; /* NULL is handed back as "" */
};

struct store_kernel {
    const char *name;
    uint64_t signature, revision;
    const char *description; /* JSON, from catalog_to_json; only store_publish reads it */
    const struct store_variant *variants;
    size_t variant_count;
};

/* The latest answer for a shape, candidate and residency. */
struct store_timing {
    size_t device, variant; /* variant: an index into the store_kernel's */
    const char *schedule, *shape;
    double size;
    bool resident; /* the data was on the device; false for the CPU */
    struct measurement time;
};

/* What verifying a candidate found. It holds for every profile. */
struct store_verdict {
    size_t device, variant;
    const char *schedule;
    const char *rejection; /* the reason; NULL if it passed */
    double startup_ns;     /* on a started device; 0 if not measured */
    uint64_t criteria;     /* a hash of what it was verified by; 0 if unknown */
};

struct store_profile {
    const char *name;
    bool cold;
    double interval_ns;
};

struct store_results {
    /* Those of the bound devices, whichever machine measured them, whose variant's key and library
     * version are the kernel's. Of twins, they name the first. */
    struct store_timing *timings;
    size_t timing_count;
    struct store_verdict *verdicts;
    size_t verdict_count;

    /* What the bound machine has published under this name and profile: the kernel's own revision
     * if that is there, else the newest. Compare it with the kernel to say what is stale. */
    bool is_published;
    bool is_settled;
    uint64_t tolerances;               /* as in snapshot_kernel */
    struct store_kernel published;     /* without its description */
    struct store_profile profile;      /* the conditions that it was measured under */
    bool covers[SNAPSHOT_MAX_DEVICES]; /* each bound device, with its present driver */
    uint64_t *images;                  /* the keys of those of its images that are whole */
    size_t image_count;
    bool has_damaged_image;
    bool has_rejected_contender; /* which another profile or machine has found wrong since */

    struct snapshot_storage *storage; /* private */
};

struct store_results *store_load(struct store *store, const struct store_kernel *kernel,
                                 const char *profile);
void store_results_free(struct store_results *results); /* accepts NULL */

/* The conditions last published under out->name on any machine; *found is false if none were. */
bool store_find_profile(struct store *store, struct store_profile *out, bool *found);

struct store_choice {
    struct snapshot_choice choice;
    double low_size, high_size; /* between which the crossover at min_size lies */
};

struct store_image {
    uint64_t key;
    const void *data; /* NULL keeps the one that is stored */
    size_t bytes;
};

struct store_publication {
    struct store_kernel kernel;
    struct store_profile profile;
    bool is_settled;     /* false: a first result, which a later calibration goes on from */
    bool is_busy;        /* many of its timings are, so in a merge it gives way to a quiet one */
    uint64_t tolerances; /* as in snapshot_kernel */
    /* Drops the earlier timings (of this profile) and verdicts of these variants on the bound
     * devices, for --force. Otherwise those given are added, and replace their like. */
    bool replaces_all;
    const struct store_timing *timings;
    size_t timing_count;
    const struct store_verdict *verdicts;
    size_t verdict_count;

    /* These replace the revision's earlier ones. List each twin's contenders. May be none. */
    size_t dimension_count;
    const struct snapshot_contender *contenders;
    size_t contender_count;
    const struct store_choice *choices;
    size_t choice_count;
    const struct store_image *images; /* an image lives while some publication lists it */
    size_t image_count;
};

/* The only way in for a kernel's results: readers see all of it or none. Publish after the first
 * result, now and then while refining, and when stopping. Takes tens of milliseconds. */
bool store_publish(struct store *store, const struct store_publication *publication);

/* ---- The public views, row by row; these need no store_bind ---- */

enum store_view {
    VIEW_MACHINES,     /* machine, cpu, gpus, drivers, calibrated */
    VIEW_DEVICES,      /* the CPU first */
    VIEW_BROKEN_ICDS,  /* machine, path, reason */
    VIEW_KERNELS,      /* machine, profile, kernel, settled, cold, interval_ns, calibrated */
    VIEW_DESCRIPTIONS, /* kernel, description: the newest under each name, this machine's first */
    VIEW_TIMINGS,      /* by kernel, residency, device, size */
    VIEW_TRANSFERS,    /* by device, direction, host memory, bytes */
    VIEW_CHOICES,      /* by kernel, series, residency (host first), size */
    VIEW_CROSSOVERS,   /* likewise */
    VIEW_REJECTIONS,
    VIEW_OVERRIDES,        /* with `row` */
    VIEW_REJECTED_DEVICES, /* kernel, device, and one schedule and reason: where nothing else ran */
    VIEW_STRAY_OVERRIDES,  /* row, and the machine or profile that it names in vain */
    VIEW_COUNT
};

/* NULL: any. A view ignores what it has no column for. */
struct store_filter {
    const char *machine, *profile, *kernel;
};

enum cell_type {
    CELL_NULL,
    CELL_INTEGER,
    CELL_REAL,
    CELL_TEXT
};

struct store_cell {
    const char *column;
    enum cell_type type;
    const char *text; /* "" unless CELL_TEXT; as stored, so not always UTF-8 or printable */
    int64_t integer;
    double number; /* of an integer or a real; otherwise 0 */
};

struct store_table {
    size_t row_count, column_count;
    struct store_cell *cells; /* row by row */
    struct snapshot_storage *storage;
};

/* The views are described in docs/database.md. `filter` may be NULL. */
struct store_table *store_query(struct store *store, enum store_view view,
                                const struct store_filter *filter);
void store_table_free(struct store_table *table); /* accepts NULL */

/* Never NULL: an unknown column gives a cell of CELL_NULL. */
const struct store_cell *store_cell(const struct store_table *table, size_t row,
                                    const char *column);

/* Makes the queries from now until store_close see one state of the file. Writers wait meanwhile.
 */
bool store_begin_reading(struct store *store);

/* ---- Merging ---- */

struct store_merged {
    size_t machines, kernels, timings, overrides; /* how many were added or improved */
};

/* Adds another file's results; on a conflict the better-founded one wins. Never changes it. */
bool store_merge(struct store *store, const char *other_path, struct store_merged *out);

/* Whether store_merge would accept the file: to ask before creating a database for it. */
bool store_check(const char *path, char error[STORE_ERROR_BYTES]);

#endif
