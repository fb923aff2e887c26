/* Summaries of timing samples that outliers do not move. */
#include "tuner/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* For normal samples: the deviation from the median one, and the median's error from the mean's. */
static const double DEVIATION_PER_MEDIAN_DEVIATION = 1.4826;
static const double MEDIAN_ERROR_PER_MEAN_ERROR = 1.2533;

/* A few samples can agree by chance, so the noise is at least this divided by their number. */
static const double SINGLE_SAMPLE_NOISE = 0.08;

/* Where the arrays and the code happen to lie changes a time by this much, run after run. */
static const double LEAST_NOISE = 0.005;

static int by_value(const void *one, const void *other)
{
    double difference = *(const double *)one - *(const double *)other;
    return (difference > 0) - (difference < 0);
}

/* Of an even number, the lower: a disturbance only ever adds time. */
static double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return values[(count - 1) / 2];
}

struct measurement summarise(const double *samples, size_t count)
{
    double values[MAX_SAMPLES];
    memcpy(values, samples, count * sizeof *values);
    double median = median_of(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - median);
    double spread = DEVIATION_PER_MEDIAN_DEVIATION * median_of(values, count) / median;
    double noise = MEDIAN_ERROR_PER_MEAN_ERROR * spread / sqrt((double)count);
    double least = fmax(LEAST_NOISE, SINGLE_SAMPLE_NOISE / (double)count);
    return (struct measurement){.ns = median,
                                .spread_pct = 100 * spread,
                                .noise = fmin(1, fmax(noise, least)),
                                .samples = (int)count};
}
