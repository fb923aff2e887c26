/* Summaries of timing samples that outliers do not move. */
#ifndef XOVER_TUNER_STATISTICS_H
#define XOVER_TUNER_STATISTICS_H

#include <stddef.h>

enum {
    MAX_SAMPLES = 64
};

struct summary {
    double median;
    double spread; /* of one sample, as a fraction of the median */
    double noise;  /* of the median, likewise */
};

/* Takes from 1 to MAX_SAMPLES positive samples. */
struct summary summarise(const double *samples, size_t count);

#endif
