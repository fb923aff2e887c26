/* One kernel's stored results, and what the cost model makes of them along a series. */
#ifndef XOVER_TOOLS_COMMAND_REPORT_STUDY_H
#define XOVER_TOOLS_COMMAND_REPORT_STUDY_H

#include "src/dispatch/offers.h"
#include "tools/command/results.h"

enum {
    MAX_STOPS = 256 /* far more than calibration visits, or a picture can tell apart */
};

/* A shape on a series. */
struct stop {
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    double size;
    bool is_measured;
};

/* The stops of one series, by rising size: those measured, and enough others to draw a curve. */
struct sweep {
    struct stop stops[MAX_STOPS];
    size_t count;
};

struct study {
    const char *name;
    const struct results *results;
    const struct snapshot *snapshot;
    bool is_from_other_build;
    size_t override_count;
    /* These are NULL if the stored description or results cannot be read. */
    xover_kernel *kernel;
    struct description *description;
    struct model *model;
    struct sweep *sweeps; /* by series */
};

/* What a call would cost with one contender, devices being started. */
struct price {
    const struct contender *contender; /* NULL if none can take the call */
    double ns, noise_ns;
    double upload_ns, run_ns, download_ns;
    double saved_ns; /* by its route, against the device's best with one copy each way */
};

/* The kernel is taken as the database describes it, since that is what was measured. The study
 * points into its arguments. False if memory ran out; call study_close either way. */
bool study_open(struct study *study, const struct known_kernel *known, const char *profile,
                const struct results *results, const struct snapshot *snapshot);
void study_close(struct study *study);

/* How many of the snapshot's devices, from the first, can be priced. */
size_t study_device_count(const struct study *study);

/* The stored choices for data on a device, the CPU standing for the host; NULL if it has none. */
const struct ladder *study_ladder(const struct study *study, size_t series, size_t residency);
size_t ladder_residency(const struct study *study, const struct ladder *ladder);

const struct snapshot_contender *study_chosen(const struct study *study,
                                              const struct snapshot_choice *choice);

/* False if the series has no valid shape for the size. */
bool study_stop(const struct study *study, size_t series, double size, struct stop *out);
bool study_is_on_series(const struct study *study, size_t series, const struct stop *stop);

/* The price with a given contender, and with the one that a call forced to a device would get. */
struct price contender_price(const struct study *study, const struct ladder *ladder,
                             const struct stop *stop, size_t contender);
struct price device_price(const struct study *study, const struct ladder *ladder,
                          const struct stop *stop, size_t device);

/* The time of that very call, if it was measured with the data there; else 0. */
double measured_ns(const struct study *study, const struct ladder *ladder, const struct stop *stop,
                   const struct contender *contender);

const struct snapshot_choice *ladder_choice(const struct ladder *ladder, double size);

#endif
