/* What a learner holds, and the functions that its files share. All need the learner's lock.
 *
 * Times and numbers are held as base-2 logarithms, unless their names end in _ns. An alternative's
 * time in a cell is its usual time plus the excess from any disturbance, such as a busy device. */
#ifndef XOVER_LEARN_STATE_H
#define XOVER_LEARN_STATE_H

#include "src/learn/learner.h"

#include <math.h>
#include <pthread.h>

enum {
    MAX_CELLS = ANSWER_COUNT / 4,
    TRUSTED_SAMPLES = 2, /* one may be a spike */
    ENOUGH_SAMPLES = 8   /* alternatives that these do not tell apart are as good as equal */
};

/* An alternative's time may grow much faster than the best's, so it is trusted only this many
 * octaves above where it has been measured. */
static const float SAFE_STEP = 2.5F;

struct point {
    float of[MAX_NUMBERS];
};

/* An alternative's usual time around one point, as the cells nearby give it. */
struct fit {
    bool is_known; /* the alternative has been measured somewhere; if not, the rest is 0 */
    struct point at, slope;
    float usual;
    float error;    /* how far the truth may lie from `usual` */
    float doubt;    /* and how much further below, if a lone sample was a spike */
    float distance; /* to the nearest measurement */
    float worst;    /* what it takes if it is quadratic from its measurements on */
    float climb;    /* the least by which its numbers exceed a measurement's, summed */
};

/* Successive samples that were all slower than expected. */
struct streak {
    unsigned length;
    float least_excess;
};

/* What is known of one alternative in one cell. */
struct estimate {
    unsigned samples; /* behind `at` and `usual`, which are their means; old ones fade */
    struct point at;
    float usual, doubt;
    float excess;
    bool is_disturbed;       /* it began during a disturbance, so `usual` may hold some of that */
    bool is_excess_measured; /* here, and not inferred from other cells */
    struct streak streak;

    struct fit fit;
    unsigned fit_version; /* the alternative's version when `fit` was made */
    float credit_ns;      /* for rechecks */
    float deposit_ns;     /* paid for an experiment that is under way */
};

/* An experiment of several short calls, of which all but the last only warm the alternative. */
struct trial {
    enum sample_kind kind; /* SAMPLE_NONE unless the cell's next call is to go on with it */
    unsigned alternative, calls;
    uint64_t start_ns;
};

struct cell {
    uint64_t key;
    size_t place;    /* of its answer */
    struct point at; /* the mean of its samples' points, weighted by their times */
    double weight;
    unsigned best;   /* start-up aside */
    unsigned answer; /* the best, unless that owes a start-up which is not yet worth paying */
    unsigned samples;
    uint32_t period; /* the calls that its latest sample stands for */
    struct trial trial;
};

struct failures {
    unsigned count;  /* since the alternative last succeeded where it had failed */
    float from_size; /* it is shunned from this size up */
    double retry_ns; /* until the learner's spent_ns reaches this */
    uint64_t order;  /* of the latest, among all the learner's failures */
};

struct alternative {
    struct estimate *estimates; /* by cell */
    unsigned version;           /* raised by whatever makes its fits out of date */
    float noise;                /* the standard deviation of a sample */

    bool is_started;
    double start_up_ns, forgone_ns;
    double first_call_ns; /* 0 if there was none; start_up_ns is the part of it that is extra */
    struct point first_call_at;

    struct streak streak;
    float excess;     /* that the latest streak confirmed */
    uint32_t spikes;  /* a bit for each of its latest samples that was one */
    float spike_size; /* their mean excess */
    unsigned samples_since_recovery;
    bool is_disturbed; /* in general, and not only in some cell */
    bool is_missed;    /* it would be the best in some cell, were it not disturbed */

    double watch_credit_ns;
    double setback_ns; /* what a call lost when the latest disturbance began; 0 after a relapse */
    double setback_at_ns;    /* the learner's spent_ns then */
    double longest_tried_ns; /* of the calls that its experiments have replaced */
    unsigned refusals;       /* of experiments too far above its measurements, since a step came */
    double refused_at_ns; /* the learner's spent_ns at the latest; 0 once a step has been taken */
    struct failures failures;
};

struct learner {
    struct answers answers; /* first, for learner_answer */
    struct learner_options options;
    _Atomic unsigned shunned; /* a bit for each alternative that has failures; needs no lock */
    uint16_t cell_at[ANSWER_COUNT];

    pthread_mutex_t lock;
    size_t cell_count;
    unsigned coarsenings;
    struct alternative alternatives[MAX_ALTERNATIVES];
    uint64_t failure_count;

    double spent_ns;     /* in all calls, as estimated from the samples */
    double long_ns;      /* the part of it in calls that are not tiny */
    double discovery_ns; /* lost to experiments of that kind */
    double shortest_ns, longest_ns;
    struct cell cells[MAX_CELLS];
};

static inline struct estimate *estimate_of(const struct learner *learner, const struct cell *cell,
                                           unsigned alternative)
{
    return &learner->alternatives[alternative].estimates[cell - learner->cells];
}

/* The logarithm of the product of the numbers. */
static inline float point_size(struct point point)
{
    return point.of[0] + point.of[1] + point.of[2] + point.of[3];
}

static inline float point_distance_squared(struct point one, struct point other)
{
    float sum = 0;
    for (size_t i = 0; i < MAX_NUMBERS; i++)
        sum += (one.of[i] - other.of[i]) * (one.of[i] - other.of[i]);
    return sum;
}

/* The octaves by which the numbers of `to` exceed those of `from`, where they do, summed. */
static inline float point_climb(struct point from, struct point to)
{
    float sum = 0;
    for (size_t i = 0; i < MAX_NUMBERS; i++)
        sum += to.of[i] > from.of[i] ? to.of[i] - from.of[i] : 0;
    return sum;
}

/* Moves a point that share of the way to another. */
static inline void point_move(struct point *point, struct point to, float share)
{
    for (size_t i = 0; i < MAX_NUMBERS; i++)
        point->of[i] += share * (to.of[i] - point->of[i]);
}

/* ---- cells.c ---- */

struct point key_point(const struct learner *learner, uint64_t key);

/* Makes the cell if there is none. To find room it may merge cells, which moves them all. */
struct cell *cell_for(struct learner *learner, uint64_t key);

/* Counts a call towards the cell's mean point. */
void cell_visit(struct cell *cell, struct point point, double ns);

/* Adds the mean of some samples to an estimate. */
void estimate_add(struct estimate *estimate, struct point at, float usual, unsigned samples);

void answer_set(struct learner *learner, const struct cell *cell, unsigned rate);

/* Makes the next call in every cell a sample, so that its answer is reconsidered. */
void answers_expire(struct learner *learner);

/* ---- fit.c ---- */

struct fit fit_make(const struct learner *learner, unsigned alternative, struct point at);

/* The fit at the cell's point, made afresh if it is out of date. */
const struct fit *fit_of(struct learner *learner, const struct cell *cell, unsigned alternative);

/* How much longer than at `from` a call at `to` takes. */
float fit_rise(const struct fit *fit, struct point from, struct point to);

/* The time of a call in the cell under today's conditions; INFINITY if nothing is known. */
float expected_time(struct learner *learner, const struct cell *cell, unsigned alternative,
                    struct point at);

/* ---- evidence.c ---- */

enum finding {
    FINDING_NOTHING_NEW,
    FINDING_MEASUREMENT, /* it added to an estimate that had too few samples */
    FINDING_SUSPECT      /* it was set aside as a spike, unless the next ones are slow too */
};

enum finding evidence_add(struct learner *learner, struct cell *cell, unsigned alternative,
                          struct point at, float time);

/* What spikes add to the alternative's mean time, if they are too many to be chance. */
float spike_surcharge(const struct alternative *alternative);

/* ---- experiments.c ---- */

/* Credits the accounts that experiments are paid from with their share of a sample's calls. */
void experiments_earn(struct learner *learner, struct cell *cell, double spent_ns);

/* Makes the sample an experiment with one of the `rivals`, if one is worth its price. */
void experiment_begin(struct learner *learner, struct cell *cell, unsigned rivals,
                      struct sampled_call *sample);

/* Charges what it lost in the end. */
void experiment_settle(struct learner *learner, struct cell *cell, struct sampled_call sample,
                       double lost_ns);

/* Whether an experiment's call only warmed the alternative, so that the next must follow it. */
bool experiment_goes_on(struct cell *cell, struct sampled_call sample, uint64_t start_ns,
                        uint64_t end_ns);

#endif
