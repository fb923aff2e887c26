/* What a choice follows before any learning: ranges of sizes, each with the alternatives that may
 * take it and a first guess. They come from forcing, overrides, stored results and the options. */
#ifndef XOVER_LEARN_RANGES_H
#define XOVER_LEARN_RANGES_H

#include "db/snapshot.h"
#include "src/learn/definition.h"
#include "src/learn/learner.h"

struct range {
    double min_size;
    uint64_t rule;   /* from key_of_rule */
    uint32_t takers; /* the alternatives that can take these sizes */
    bool is_pinned;  /* forced or overridden: only the guess is allowed, and nothing is learned */
};

/* Immutable. */
struct ranges {
    struct ranges *older; /* for the owner, which keeps those that a thread may still be reading */
    uint64_t digest;      /* of all that they say */
    /* With several dimensions, the stored times; else NULL. Its columns are `alternatives`. */
    struct surface *surface;
    size_t column_count;
    uint8_t alternatives[MAX_ALTERNATIVES];
    size_t count;
    struct range of[];
};

/* The newest results that some alternative, as it is now, took part in; NULL if there are none. */
const struct snapshot_kernel *stored_results(const struct stand_in *stand_in,
                                             const struct snapshot *snapshot);

/* `forced` is an alternative, or NONE. Nothing points into the arguments. NULL if memory ran out.
 */
struct ranges *ranges_create(const struct stand_in *stand_in, const struct snapshot *snapshot,
                             int forced);
void ranges_destroy(struct ranges *ranges); /* and the older ones; accepts NULL */

/* A negative size or NaN is in the first. The search has no branch to mispredict. */
static inline const struct range *range_at(const struct ranges *ranges, double size)
{
    const struct range *range = ranges->of;
    for (size_t left = ranges->count; __builtin_expect(left > 1, 0); left -= left / 2)
        range = size >= range[left / 2].min_size ? range + left / 2 : range;
    return range;
}

/* What the database alone says for a call, among the alternatives that its key allows. */
unsigned ranges_stored_answer(const struct ranges *ranges, uint64_t key, const double *shape,
                              size_t dimension_count);

/* Gives a learner the stored times, where it has none of its own. Without `ranges` they go
 * under ANY_RULE. `results` may be NULL. */
void seed_from_results(struct learner *learner, const struct stand_in *stand_in,
                       const struct snapshot_kernel *results, const struct ranges *ranges);

#endif
