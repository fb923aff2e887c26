/* Checks candidates against a kernel's reference, in this process.
 *
 * Outputs are poisoned first. Inputs, the bytes between rows and guard bytes around each array must
 * come back unchanged, in device memory too. */
#ifndef XOVER_TUNER_VERIFY_H
#define XOVER_TUNER_VERIFY_H

#include "src/core/schedule.h"

/* One call to check: all of its data follows from this. */
struct trial_setting {
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    uint64_t seed;
    bool unaligned; /* arrays are aligned to their elements and no more */
    bool padded;    /* there are bytes between rows */
    bool special;   /* denormals, NaN, infinities and huge values, where they suit the kernel */
    bool from_host; /* a device is given host arrays, not guarded memory of its own */
};

enum {
    MAX_EDGE_TRIALS = 256
};

/* The largest size that the kernel's author gave. Whatever `max_size` says, no setting below is
 * larger than the end of its own series, unless the user asked for such a size. */
double trial_largest_size(const struct description *description);

/* Legal settings of at most about `max_size`, for every series: round sizes, primes, and each
 * dimension at 0 and at 1. Returns how many. */
size_t trial_edges(const struct description *description, double max_size, uint64_t seed,
                   struct trial_setting settings[MAX_EDGE_TRIALS]);

/* A legal setting of at most about `max_size`, with the modes of one of the series. */
bool trial_random(const struct description *description, double max_size, uint64_t seed,
                  struct trial_setting *out);

/* An odd shape near the series, just large enough to give the schedule several tiles or groups in
 * every direction, or else of about `max_size`. `asked_size` is of a shape that is to be measured,
 * which may be past the series' end. False if the schedule accepts none. */
bool trial_spanning(const struct description *description, const struct schedule *schedule,
                    size_t series, double max_size, double asked_size, uint64_t seed,
                    struct trial_setting *out);

/* A setting's inputs and the reference's outputs, for any number of candidates. */
struct trial;

xover_status trial_create(const struct description *description,
                          const struct trial_setting *setting, struct trial **out);
void trial_destroy(struct trial *trial); /* accepts NULL */

/* Checks on one device. The context must have been opened with the database "", so that its labels
 * are in the drivers' order, and must outlive the verifier. */
struct verifier;

xover_status verifier_create(xover_context *ctx, const char *device, struct verifier **out);
void verifier_destroy(struct verifier *verifier); /* accepts NULL */

/* Whether a wrong candidate has lost the device, or may have damaged this process's memory. */
bool verifier_is_spoiled(const struct verifier *verifier);

/* Whether a call's failure is down to the shape, the device or memory, and not to its code. */
static inline bool is_blameless(xover_status status)
{
    return status == XOVER_ERROR_UNAVAILABLE || status == XOVER_ERROR_MEMORY;
}

/* Unless it is VERDICT_RIGHT, xover_last_error() has the reason: the first wrong element, say, or
 * the compiler's log. */
enum verdict {
    VERDICT_RIGHT,
    VERDICT_CANNOT_RUN, /* this shape, or on this device */
    VERDICT_WRONG
};

enum verdict verify_trial(struct verifier *verifier, const struct schedule *schedule,
                          struct trial *trial);

#endif
