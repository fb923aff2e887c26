/* Reads and matches rules and overrides. */
#include "src/dispatch/rule.h"

#include "src/core/status.h"
#include "src/core/text.h"

#include <math.h>
#include <string.h>

xover_status rule_parse(const char *device, const char *schedule, struct rule *out)
{
    out->has_device = device && *skip_spaces(device);
    out->stored_device = NULL;
    xover_status status = out->has_device ? device_pattern_parse(device, &out->device) : XOVER_OK;
    return status ? status : pattern_parse(schedule, &out->schedule);
}

uint32_t rule_devices(const struct rule *rule, const struct device_facts *devices, uint32_t among)
{
    uint32_t named = 0;
    for (uint32_t rest = among; rest; rest &= rest - 1) {
        const struct device_facts *facts = &devices[first_device(rest)];
        if (!rule->has_device ||
            (rule->stored_device
                 ? facts->results == rule->stored_device
                 : device_pattern_matches(rule->device, facts->backend, facts->index)))
            named |= device_bit(first_device(rest));
    }
    return named;
}

static bool is_named(const char *text, const char *name)
{
    return name_is_like(text, strlen(text), name);
}

bool override_is_for(const struct snapshot_override *row, const struct description *description)
{
    return row->kernel ? is_named(row->kernel, description->kernel->name) : !description->is_choice;
}

static xover_status find_stored_device(const struct snapshot *snapshot, const char *text,
                                       struct rule *rule)
{
    if (!rule->has_device || rule->device.backend == XOVER_CPU)
        return XOVER_OK;
    char labels[512] = "cpu";
    for (size_t i = 1; i < snapshot->device_count; i++) {
        struct device_pattern label;
        if (device_pattern_parse(snapshot->devices[i].label, &label) == XOVER_OK &&
            device_pattern_matches(rule->device, label.backend, (size_t)label.index)) {
            rule->stored_device = rule->device.index == NONE ? NULL : &snapshot->devices[i];
            return XOVER_OK;
        }
        text_append(labels, sizeof labels, ", %s", snapshot->devices[i].label);
    }
    return fail(XOVER_ERROR_ARGUMENT, "%.64s is not among this machine's calibrated devices: %s",
                text, labels);
}

static xover_status find_series(const struct description *description, const char *name, int *out)
{
    char names[XOVER_MAX_SERIES * (MAX_NAME_LENGTH + 3)] = "";
    *out = NONE;
    for (size_t i = 0; name && i < description->series_count; i++) {
        if (is_named(name, description->series[i].given->name))
            *out = (int)i;
        text_append(names, sizeof names, "%s%s", i ? ", " : "", description->series[i].given->name);
    }
    if (name && *out == NONE)
        return fail(XOVER_ERROR_ARGUMENT, "%s has no series \"%.64s\", only %s",
                    description->kernel->name, name, names);
    return XOVER_OK;
}

bool rule_has_schedule(const struct rule *rule, const struct description *description,
                       xover_vector_unit widest)
{
    struct schedule schedule;
    for (size_t i = 0; i < description->variant_count; i++)
        if (description->variants[i].given->vector_unit <= widest &&
            (!rule->has_device ||
             description->variants[i].given->backend == rule->device.backend) &&
            pattern_complete(description, &rule->schedule, i, NULL, 1, &schedule))
            return true;
    return false;
}

xover_status override_compile(const struct description *description,
                              const struct snapshot *snapshot, const struct snapshot_override *row,
                              struct override *out)
{
    if (row->problem)
        return fail(XOVER_ERROR_ARGUMENT, "%s", row->problem);
    if (!row->device && !row->schedule)
        return fail(XOVER_ERROR_ARGUMENT, "it names neither a device nor a schedule");
    if (description->is_choice && !row->schedule)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s is a choice, whose alternative is named as the schedule, not as the device",
                    description->kernel->name);
    if (row->min_size > row->max_size)
        return fail(XOVER_ERROR_ARGUMENT, "min_size is above max_size");
    out->min_size = row->min_size;
    out->max_size = row->max_size;
    out->has_residency = row->residency != NULL;
    const char *residency =
        row->residency && is_named(row->residency, "host") ? "cpu" : row->residency;
    if (rule_parse(row->device, row->schedule, &out->rule) ||
        find_stored_device(snapshot, row->device, &out->rule) ||
        find_series(description, row->series, &out->series))
        return XOVER_ERROR_ARGUMENT;
    if (rule_parse(residency, NULL, &out->residency) ||
        find_stored_device(snapshot, residency, &out->residency))
        return fail(XOVER_ERROR_ARGUMENT, "residency must be host or a device: %s",
                    xover_last_error());
    if (!rule_has_schedule(&out->rule, description, XOVER_VECTOR_AVX512))
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s has no schedule \"%.128s\" for %.64s; `xover kernels` lists its variants",
                    description->kernel->name, row->schedule ? row->schedule : "",
                    row->device ? row->device : "any device");
    return XOVER_OK;
}

/* Of the series with the shape's modes, the one whose proportions are nearest. */
static int nearest_series(const struct demand *demand)
{
    const struct description *description = demand->description;
    int nearest = NONE;
    double least = INFINITY;
    for (size_t i = 0; i < description->series_count; i++) {
        uint64_t shape[XOVER_MAX_DIMENSIONS];
        if (!series_shape(description, i, (uint64_t)fmin(demand->extents->size, 0x1p62), shape) ||
            !shape_same_modes(description, shape, demand->shape))
            continue;
        double distance = 0;
        for (size_t j = 0; j < description->dimension_count; j++)
            distance += fabs(log(((double)shape[j] + 1) / ((double)demand->shape[j] + 1)));
        if (distance < least) {
            least = distance;
            nearest = (int)i;
        }
    }
    return nearest;
}

bool override_applies(const struct override *override, const struct demand *demand,
                      const struct device_facts *devices, size_t residency)
{
    double size = demand->extents->size;
    return size >= override->min_size && size <= override->max_size &&
           (!override->has_residency ||
            rule_devices(&override->residency, devices, device_bit(residency))) &&
           (override->series == NONE || override->series == nearest_series(demand));
}
