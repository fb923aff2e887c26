/* Keeps what was rejected, and its unverified siblings, from running. */
#include "src/dispatch/verdicts.h"

#include "src/core/hash.h"
#include "src/core/status.h"

#include <stdlib.h>
#include <string.h>

/* NONE if the verdict is on another kernel, or on another version of the variant. */
static int judged_variant(const struct description *description,
                          const struct snapshot_verdict *verdict)
{
    size_t length = strcspn(verdict->schedule, " ");
    for (size_t i = 0; i < description->variant_count; i++) {
        const struct variant *variant = &description->variants[i];
        if (strncmp(variant->given->name, verdict->schedule, length) == 0 &&
            verdict->variant ==
                snapshot_variant_id(description->kernel->name, description->signature,
                                    backend_name(variant->given->backend), variant->given->name,
                                    variant->key, verdict->library_version))
            return (int)i;
    }
    return NONE;
}

bool verdicts_gather(const struct description *description, const struct snapshot *snapshot,
                     struct verdicts *out)
{
    *out = (struct verdicts){0};
    for (size_t i = 0; i < snapshot->verdict_count; i++) {
        const struct snapshot_verdict *stored = &snapshot->verdicts[i];
        int variant = judged_variant(description, stored);
        if (variant == NONE)
            continue;
        if (!out->of && !(out->of = malloc((snapshot->verdict_count - i) * sizeof *out->of)))
            return false;
        struct judged_schedule *judged = &out->of[out->count++];
        *judged = (struct judged_schedule){&snapshot->devices[stored->device], .stored = stored};
        /* A rejected schedule that the variant no longer offers still casts doubt on the rest. */
        if (schedule_parse(description, description->variants[variant].given->backend,
                           stored->schedule, &judged->schedule))
            judged->has_passed = !stored->rejection;
        else
            judged->schedule =
                (struct schedule){.variant = (size_t)variant, .parameters = {INT64_MIN}};
        out->doubted_variants |= UINT64_C(1) << variant;
    }
    return true;
}

void verdicts_free(struct verdicts *verdicts)
{
    free(verdicts->of);
}

static bool is_about(const struct judged_schedule *judged, const struct snapshot_device *device,
                     size_t variant)
{
    return judged->device == device && judged->schedule.variant == variant;
}

bool verdicts_doubt(const struct verdicts *verdicts, const struct snapshot_device *device,
                    size_t variant)
{
    for (size_t i = 0; (verdicts->doubted_variants >> variant & 1) && i < verdicts->count; i++)
        if (is_about(&verdicts->of[i], device, variant))
            return true;
    return false;
}

/* Under two earlier drivers a schedule may have two verdicts, and then one rejection is enough. */
bool verdicts_allow(const struct verdicts *verdicts, const struct snapshot_device *device,
                    const struct schedule *schedule)
{
    bool is_allowed = !verdicts_doubt(verdicts, device, schedule->variant);
    if (is_allowed)
        return true;
    for (size_t i = 0; i < verdicts->count; i++) {
        const struct judged_schedule *judged = &verdicts->of[i];
        if (judged->device != device || !schedule_equal(&judged->schedule, schedule))
            continue;
        if (!judged->has_passed)
            return false;
        is_allowed = true;
    }
    return is_allowed;
}

bool verdicts_complete(const struct verdicts *verdicts, const struct description *description,
                       const struct snapshot_device *device, const struct schedule_pattern *pattern,
                       size_t variant, const uint64_t *shape, size_t threads, struct schedule *out)
{
    size_t least_distance = SIZE_MAX;
    for (size_t i = 0; i < verdicts->count; i++) {
        const struct judged_schedule *judged = &verdicts->of[i];
        if (!judged->has_passed || !is_about(judged, device, variant))
            continue;
        size_t own = schedule_threads(description, &judged->schedule);
        /* Too few threads are better than too many, for which there may be no cores. */
        size_t distance = own <= threads ? threads - own : own;
        if (distance < least_distance && pattern_matches(description, pattern, &judged->schedule) &&
            (!shape || schedule_accepts(description, &judged->schedule, shape)) &&
            verdicts_allow(verdicts, device, &judged->schedule)) {
            least_distance = distance;
            *out = judged->schedule;
        }
    }
    return least_distance != SIZE_MAX;
}

xover_status verdicts_check(const struct verdicts *verdicts, const struct description *description,
                            const struct snapshot_device *device,
                            const struct schedule_pattern *pattern, size_t variant,
                            const uint64_t *shape)
{
    struct schedule schedule;
    if (!pattern_complete(description, pattern, variant, shape, 1, &schedule) ||
        verdicts_complete(verdicts, description, device, pattern, variant, shape, 1, &schedule))
        return XOVER_OK;
    const struct snapshot_verdict *quoted = NULL;
    bool is_named = false;
    for (size_t i = 0; i < verdicts->count && !is_named; i++) {
        const struct judged_schedule *judged = &verdicts->of[i];
        if (!is_about(judged, device, variant) || !judged->stored->rejection)
            continue;
        quoted = judged->stored;
        is_named = pattern_matches(description, pattern, &judged->schedule);
    }
    if (!quoted)
        return XOVER_OK;
    return fail(XOVER_ERROR_UNAVAILABLE,
                "%scalibration rejected %s on %s (%s); choose another, or mend the variant and run "
                "`xover calibrate`",
                is_named ? "" : "that schedule was never verified, and ", quoted->schedule,
                device->label, quoted->rejection);
}

static bool rule_names_device(const struct rule *rule, const struct snapshot_device *device)
{
    return !rule->has_device ||
           (rule->stored_device ? device == rule->stored_device
                                : stored_backend(device) == rule->device.backend);
}

xover_status verdicts_check_rule(const struct verdicts *verdicts,
                                 const struct description *description,
                                 const struct snapshot *snapshot, const struct rule *rule)
{
    xover_status status = XOVER_OK;
    for (size_t i = 0; verdicts->count && i < snapshot->device_count; i++) {
        const struct snapshot_device *device = &snapshot->devices[i];
        for (size_t j = 0; rule_names_device(rule, device) && j < description->variant_count; j++) {
            struct schedule schedule;
            if (description->variants[j].given->backend != stored_backend(device) ||
                !pattern_complete(description, &rule->schedule, j, NULL, 1, &schedule))
                continue;
            status = verdicts_check(verdicts, description, device, &rule->schedule, j, NULL);
            if (!status)
                return XOVER_OK;
        }
    }
    return status;
}

static uint64_t hash_real(uint64_t hash, double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return hash_number(hash, bits);
}

uint64_t tolerances_hash(const struct description *description)
{
    const xover_kernel *kernel = description->kernel;
    uint64_t hash = hash_number(0, kernel->special_values);
    hash = hash_real(hash_real(hash, kernel->absolute_tolerance), kernel->relative_tolerance);
    for (size_t i = 0; i < description->argument_count; i++)
        hash = hash_real(hash_real(hash, kernel->arguments[i].low), kernel->arguments[i].high);
    return hash | 1;
}
