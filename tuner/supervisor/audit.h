/* Measures the regret of a kernel's dispatched calls, at shapes that calibration did not visit. */
#ifndef XOVER_TUNER_SUPERVISOR_AUDIT_H
#define XOVER_TUNER_SUPERVISOR_AUDIT_H

#include "tuner/supervisor/tuning.h"

struct audited_shape {
    char shape[SHAPE_TEXT_BYTES];
    xover_decision decision;
    const struct candidate *best;
    double dispatched_ns, best_ns;
    double regret; /* at least 1 */
};

/* The figures are geometric means of ratios to the best candidate; 0 where there is none. */
struct audit {
    struct audited_shape *shapes; /* the caller frees it */
    size_t shape_count;
    const struct audited_shape *worst;
    double regret;
    double always_cpu, always_gpu;
    double always_device; /* anything but `cpu`, be it a GPU or not */
    double fixed;
    const struct candidate *best_fixed;
};

/* Stops early, with the shapes done so far, at `end_s` on the session's clock. Changes nothing in
 * the database. */
bool tuning_audit(struct tuning *tuning, size_t shape_count, uint64_t seed, double end_s,
                  struct audit *out);

#endif
