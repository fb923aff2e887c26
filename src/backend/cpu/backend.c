/* The CPU as a back end. Its device is a thread pool, and its callbacks need nothing around them.
 */
#include "src/backend/backend.h"
#include "src/backend/cpu/pool.h"

static void close_device(struct device *device)
{
    pool_destroy((struct pool *)device);
}

static bool is_lost(struct device *device)
{
    (void)device;
    return false;
}

static xover_status enter(struct device *device, xover_work *work)
{
    (void)device, (void)work;
    return XOVER_OK;
}

static void leave(struct device *device)
{
    (void)device;
}

const struct backend cpu_backend = {
    .is_host = true, .close = close_device, .is_lost = is_lost, .enter = enter, .leave = leave};
