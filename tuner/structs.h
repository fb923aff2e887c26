/* What src/core/structs.h needs to read the tuner's own public struct. */
#ifndef XOVER_TUNER_STRUCTS_H
#define XOVER_TUNER_STRUCTS_H

#include "src/core/structs.h"

#include <xover/tuner.h>

enum {
    FIRST_SIZE_xover_calibrate_options = SIZE_UP_TO(xover_calibrate_options, user)
};

PIN_FIXED(xover_extra_shape, 104);
PIN_FIRST(xover_calibrate_options, 136);

#endif
