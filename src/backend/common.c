/* Checks and descriptions that are the same for every back end. */
#include "src/backend/common.h"
#include "src/core/status.h"

xover_status check_geometry(const char *entry_name, const struct launch *launch,
                            const struct launch_limits *limits)
{
    size_t items = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        if (launch->groups[axis] > limits->groups[axis])
            return fail(XOVER_ERROR_UNAVAILABLE,
                        "%s: %zu groups along %c, but the device takes %zu", entry_name,
                        launch->groups[axis], "xyz"[axis], limits -> groups[axis]);
        if (launch->group_size[axis] > limits->group_size[axis])
            return fail(XOVER_ERROR_UNAVAILABLE,
                        "%s: groups of %zu items along %c, but the device takes %zu", entry_name,
                        launch->group_size[axis], "xyz"[axis], limits -> group_size[axis]);
        items *= launch->group_size[axis];
    }
    if (items > limits->group_items)
        return fail(XOVER_ERROR_UNAVAILABLE,
                    "%s: groups of %zu items, but the device takes %zu for this entry", entry_name,
                    items, limits->group_items);
    size_t local_bytes = launch->local_bytes + limits->declared_local_bytes;
    if (local_bytes > limits->local_bytes)
        return fail(XOVER_ERROR_UNAVAILABLE,
                    "%s: %zu bytes of local memory, but the device has %zu", entry_name,
                    local_bytes, limits->local_bytes);
    return XOVER_OK;
}

void set_uuid(struct device_info *info, const unsigned char uuid[UUID_BYTES])
{
    info->uuid[0] = '\0';
    for (size_t i = 0; i < UUID_BYTES; i++)
        text_append(info->uuid, sizeof info->uuid, "%02x", uuid[i]);
}

void set_unusable(struct device_info *info)
{
    info->usable = false;
    info->reason[0] = '\0';
    text_append(info->reason, sizeof info->reason, "%s", xover_last_error());
}
