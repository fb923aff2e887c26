/* The application's own side of a driver: one allocation, and a stream or queue. */
#ifndef OWN_H
#define OWN_H

#include <xover/xover.h>

/* Allocates, and enqueues the upload of `data` without waiting for it. */
bool own_create(const void *data, size_t bytes);

/* Lends xover the first `bytes` of the allocation. */
xover_status own_wrap(xover_context *ctx, size_t bytes, xover_buffer **out);

bool own_read(void *data, size_t bytes);
bool own_destroy(void);

#endif
