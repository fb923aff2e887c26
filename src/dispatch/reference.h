/* The kernel's reference as a CPU variant, for calls that rejections leave with nothing else. */
#ifndef XOVER_DISPATCH_REFERENCE_H
#define XOVER_DISPATCH_REFERENCE_H

#include "src/core/schedule.h"

/* Puts it behind the description's variants, uncounted, so that no search finds it. */
xover_status reference_add(struct description *description);

/* Of a description that has been through reference_add. */
struct schedule reference_schedule(const struct description *description);

#endif
