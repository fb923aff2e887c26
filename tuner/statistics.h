/* Summaries of timing samples that outliers do not move. */
#ifndef XOVER_TUNER_STATISTICS_H
#define XOVER_TUNER_STATISTICS_H

#include "db/measurement.h"

#include <stddef.h>

enum {
    MAX_SAMPLES = 64
};

/* Takes from 1 to MAX_SAMPLES positive samples. */
struct measurement summarise(const double *samples, size_t count);

#endif
