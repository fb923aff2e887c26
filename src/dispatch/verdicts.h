/* What calibration's verdicts let run. Once a schedule of a variant has been rejected on a device,
 * the variant is in doubt there, and only those of its schedules that passed may run. */
#ifndef XOVER_DISPATCH_VERDICTS_H
#define XOVER_DISPATCH_VERDICTS_H

#include "src/dispatch/rule.h"

struct judged_schedule {
    const struct snapshot_device *device;
    struct schedule schedule;
    const struct snapshot_verdict *stored;
    bool has_passed;
};

/* One kernel's, for its variants that are in doubt. */
struct verdicts {
    uint64_t doubted_variants; /* on some device; a bit for each */
    struct judged_schedule *of;
    size_t count;
};

/* It points into the snapshot. False if memory ran out. Call verdicts_free either way. */
bool verdicts_gather(const struct description *description, const struct snapshot *snapshot,
                     struct verdicts *out);
void verdicts_free(struct verdicts *verdicts);

/* In these, a NULL device is one without results, where nothing is in doubt. */

bool verdicts_doubt(const struct verdicts *verdicts, const struct snapshot_device *device,
                    size_t variant);

bool verdicts_allow(const struct verdicts *verdicts, const struct snapshot_device *device,
                    const struct schedule *schedule);

/* As pattern_complete, for a variant in doubt: of the schedules that passed, the one whose threads
 * are nearest to `threads`. */
bool verdicts_complete(const struct verdicts *verdicts, const struct description *description,
                       const struct snapshot_device *device, const struct schedule_pattern *pattern,
                       size_t variant, const uint64_t *shape, size_t threads, struct schedule *out);

/* XOVER_ERROR_UNAVAILABLE, quoting a rejection, if the variant has a schedule like the pattern but
 * its verdicts let none run. `shape` may be NULL. */
xover_status verdicts_check(const struct verdicts *verdicts, const struct description *description,
                            const struct snapshot_device *device,
                            const struct schedule_pattern *pattern, size_t variant,
                            const uint64_t *shape);

/* Likewise, if they let nothing run that an override names. */
xover_status verdicts_check_rule(const struct verdicts *verdicts,
                                 const struct description *description,
                                 const struct snapshot *snapshot, const struct rule *rule);

/* A hash of the tolerances, the test ranges and `special_values`; never 0. */
uint64_t tolerances_hash(const struct description *description);

#endif
