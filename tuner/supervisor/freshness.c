/* Says whether a kernel's published results fit its code and this machine, and if not, why. */
#include "tuner/supervisor/tuning.h"

#include "src/dispatch/verdicts.h"

#include <string.h>

const char *freshness_name(enum freshness freshness)
{
    static const char *const NAMES[] = {
        [FRESH] = "fresh", [STALE] = "stale", [MISSING] = "missing"};
    return NAMES[freshness];
}

static char *next_reason(char reason[MESSAGE_BYTES])
{
    text_append(reason, MESSAGE_BYTES, "%s", *reason ? "; " : "");
    return reason;
}

#define add_reason(reason, ...) text_append(next_reason(reason), MESSAGE_BYTES, __VA_ARGS__)

const struct store_variant *find_variant(const struct store_kernel *kernel,
                                         const struct store_variant *like)
{
    for (size_t i = 0; i < kernel->variant_count; i++)
        if (strcmp(kernel->variants[i].backend, like->backend) == 0 &&
            strcmp(kernel->variants[i].name, like->name) == 0)
            return &kernel->variants[i];
    return NULL;
}

static const char *or_absent(const char *library_version)
{
    return *library_version ? library_version : "absent";
}

static void compare_code(const struct tuning *tuning, char reason[MESSAGE_BYTES])
{
    const struct store_kernel *published = &tuning->earlier->published;
    struct store_kernel kernel = tuning_store_kernel(tuning);
    if (published->signature != kernel.signature) {
        add_reason(reason, "its dimensions or arguments changed");
        return;
    }
    for (size_t i = 0; i < kernel.variant_count; i++) {
        const struct store_variant *now = &kernel.variants[i];
        const struct store_variant *then = find_variant(published, now);
        if (!then || then->key != now->key)
            add_reason(reason, "the %s variant %s %s", now->backend, now->name,
                       then ? "changed" : "is new");
        else if (strcmp(then->library_version, now->library_version) != 0)
            add_reason(reason, "the library of the %s variant %s was %s and is %s", now->backend,
                       now->name, or_absent(then->library_version),
                       or_absent(now->library_version));
    }
    for (size_t i = 0; i < published->variant_count; i++)
        if (!find_variant(&kernel, &published->variants[i]))
            add_reason(reason, "the %s variant %s is gone", published->variants[i].backend,
                       published->variants[i].name);
    if (!*reason && published->revision != kernel.revision)
        add_reason(reason, "its series changed");
}

static void compare_verdicts(const struct tuning *tuning, char reason[MESSAGE_BYTES])
{
    uint64_t tolerances = tuning->earlier->tolerances;
    if (tuning_has_verdict_aged(tuning, VERDICT_STALE) ||
        (tolerances && tolerances != tolerances_hash(tuning->description)))
        add_reason(reason,
                   "its tolerance, test ranges or input generator changed since it was verified");
    else if (tuning->earlier->has_rejected_contender)
        add_reason(reason, "a candidate that its choices rest on has been rejected since");
}

static bool was_tried(const struct tuning *tuning, size_t device)
{
    for (size_t i = 0; i < tuning->timing_count; i++)
        if (tuning->timings[i].candidate->device == device)
            return true;
    for (const struct candidate *candidate = tuning->candidates; candidate;
         candidate = candidate->next)
        if (candidate->device == device && candidate->rejection)
            return true;
    return false;
}

static bool can_run_on(const struct tuning *tuning, size_t device)
{
    for (size_t i = 0; i < tuning->description->variant_count; i++)
        if (tuning_is_eligible(tuning, device, i))
            return true;
    return false;
}

static void explain_unmeasured(const struct session *session, const struct found_device *device,
                               char reason[MESSAGE_BYTES])
{
    os_delay_forks();
    struct store_table *known = store_query(session->store, VIEW_DEVICES, NULL);
    os_allow_forks();
    const char *old_driver = NULL;
    bool is_known = false;
    for (size_t row = 0; known && row < known->row_count; row++) {
        if (strcmp(store_cell(known, row, "name")->text, device->info.name) != 0 ||
            strcmp(store_cell(known, row, "backend")->text, backend_name(device->backend)) != 0)
            continue;
        const char *driver = store_cell(known, row, "driver")->text;
        if (device->backend == XOVER_CPU || strcmp(driver, device->info.driver) == 0)
            is_known = true;
        else
            old_driver = driver;
    }
    if (old_driver && !is_known)
        add_reason(reason, "the driver of %s changed from %s to %s", device->label, old_driver,
                   device->info.driver);
    else
        add_reason(reason, "%s (%s) has not been measured", device->label, device->info.name);
    store_table_free(known);
}

static void compare_devices(const struct tuning *tuning, char reason[MESSAGE_BYTES])
{
    const struct session *session = tuning->session;
    for (size_t i = 0; i < session->device_count; i++) {
        const struct found_device *device = &session->devices[i];
        if (!session->devices[device->first_twin].is_measured || !can_run_on(tuning, i))
            continue;
        if (!was_tried(tuning, device->first_twin) || !session_knows_transfers(session, i))
            explain_unmeasured(session, device, reason);
        else if (tuning->earlier->is_published && !tuning->earlier->covers[i])
            add_reason(reason, "%s (%s) is new here", device->label, device->info.name);
    }
}

/* Under another fingerprint: the same kernel's results on a machine with this CPU or another. */
static enum freshness judge_unpublished(const struct tuning *tuning, char reason[MESSAGE_BYTES])
{
    const struct session *session = tuning->session;
    if (tuning_has_any_time(tuning)) {
        add_reason(reason, "its results are from before this machine's GPUs or drivers changed");
        compare_devices(tuning, reason);
        return STALE;
    }
    struct store_filter filter = {.profile = session->options.profile,
                                  .kernel = tuning->description->kernel->name};
    os_delay_forks();
    struct store_table *elsewhere = store_query(session->store, VIEW_KERNELS, &filter);
    os_allow_forks();
    if (elsewhere && elsewhere->row_count > 0)
        add_reason(reason, "its results are damaged, or for another CPU than this one (%s)",
                   session->machine.cpu);
    else
        add_reason(reason, "it has not been calibrated");
    store_table_free(elsewhere);
    return MISSING;
}

enum freshness tuning_freshness(const struct tuning *tuning, char reason[MESSAGE_BYTES])
{
    *reason = '\0';
    if (!tuning->earlier->is_published)
        return judge_unpublished(tuning, reason);
    compare_code(tuning, reason);
    if (!*reason)
        compare_verdicts(tuning, reason);
    if (tuning_has_new_conditions(tuning))
        add_reason(reason, "the profile was measured under other conditions");
    if (*reason)
        return STALE;
    compare_devices(tuning, reason);
    if (!*reason && !tuning_has_any_time(tuning)) {
        add_reason(reason, "every candidate was rejected");
        return MISSING;
    }
    if (tuning->earlier->has_damaged_image)
        add_reason(reason, "a compiled image is damaged");
    if (*reason)
        return STALE;
    if (tuning_was_busy(tuning))
        add_reason(reason,
                   "it was timed on a busy machine; calibrating again replaces those timings");
    if (tuning_has_verdict_aged(tuning, VERDICT_UNDATED))
        add_reason(reason, "an earlier release verified it; calibrating again verifies it anew");
    return FRESH;
}
