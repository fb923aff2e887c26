/* A kernel that shows how often each of its launches ran: y[i] = 2 * y[i] + 1, in two steps. */
#ifndef XOVER_TESTS_LAUNCHES_KERNEL_H
#define XOVER_TESTS_LAUNCHES_KERNEL_H

#include <xover/describe.h>

/* On each device, `steps` has the second launch's group as its parameter `tile_w`: 64, 512 or 2048.
 * The other variants' names say why their second launch is refused. */
extern const xover_kernel two_steps_kernel;

#endif
