/* One candidate's time at one shape: as the worker takes it, the planner reads it, and it is
 * stored. */
#ifndef XOVER_DB_MEASUREMENT_H
#define XOVER_DB_MEASUREMENT_H

#include <stdbool.h>

/* How long to sample. The planner's estimates of cost assume about these figures for each entry. */
enum effort {
    EFFORT_GLANCE = 0,  /* tells 30% apart: 3 samples or 0.5 ms; one sample of a call over 5 ms */
    EFFORT_COMPARE = 1, /* tells 5% apart: 7 samples or 3 ms; 3 samples of a call over 5 ms */
    EFFORT_SETTLE = 2   /* for close rivals: until settled, up to three times EFFORT_COMPARE */
};

struct measurement {
    double ns;         /* the median; 0: it cannot run at this shape */
    double spread_pct; /* of one sample */
    double noise;      /* of the median, as a fraction of it */
    int samples;
    enum effort effort;
    bool is_busy; /* other programs were using the cores */
};

#endif
