/* What every back end does alike. */
#ifndef XOVER_BACKEND_COMMON_H
#define XOVER_BACKEND_COMMON_H

#include "src/backend/backend.h"

enum {
    UUID_BYTES = 16
};

/* XOVER_ERROR_UNAVAILABLE, naming the limit, if the launch is beyond one. */
xover_status check_geometry(const char *entry_name, const struct launch *launch,
                            const struct launch_limits *limits);

/* Whether the rows are one run of bytes on both sides. */
static inline bool is_packed(const struct transfer *transfer)
{
    return transfer->rows == 1 || (transfer->host_stride == transfer->row_bytes &&
                                   transfer->memory_stride == transfer->row_bytes);
}

/* Moves the device's end of a transfer on. */
static inline void transfer_advance(struct transfer *transfer, const struct backend *backend,
                                    size_t bytes)
{
    if (backend->has_addresses)
        transfer->memory = (void *)((uintptr_t)transfer->memory + bytes);
    else
        transfer->memory_offset += bytes;
}

void set_uuid(struct device_info *info, const unsigned char uuid[UUID_BYTES]);

/* Makes the latest error the reason why the device is unusable. */
void set_unusable(struct device_info *info);

#endif
