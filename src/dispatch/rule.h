/* What narrows a decision: forcing, a row of `overrides`, or an author's default. */
#ifndef XOVER_DISPATCH_RULE_H
#define XOVER_DISPATCH_RULE_H

#include "src/core/device_name.h"
#include "src/dispatch/offers.h"

struct rule {
    bool has_device;
    struct device_pattern device;
    /* An override's label means that row of `devices`, wherever the device is in the order now. */
    const struct snapshot_device *stored_device;
    struct schedule_pattern schedule;
};

/* Either may be NULL or blank. */
xover_status rule_parse(const char *device, const char *schedule, struct rule *out);

/* Those of `among` that the rule's device names. */
uint32_t rule_devices(const struct rule *rule, const struct device_facts *devices, uint32_t among);

/* A row of `overrides`, read for one kernel. */
struct override {
    struct rule rule;
    int series; /* NONE: any */
    bool has_residency;
    struct rule residency;
    double min_size, max_size;
};

/* Whether the rule names some variant that needs no wider vector unit than `widest`. */
bool rule_has_schedule(const struct rule *rule, const struct description *description,
                       xover_vector_unit widest);

bool override_is_for(const struct snapshot_override *row, const struct description *description);

/* Says why, if the row cannot be followed for this kernel. */
xover_status override_compile(const struct description *description,
                              const struct snapshot *snapshot, const struct snapshot_override *row,
                              struct override *out);

/* `residency` is the device that holds the call's data. */
bool override_applies(const struct override *override, const struct demand *demand,
                      const struct device_facts *devices, size_t residency);

#endif
