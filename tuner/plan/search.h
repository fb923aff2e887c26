/* Model-guided search for the fastest configuration of one space at one shape. */
#ifndef XOVER_TUNER_PLAN_SEARCH_H
#define XOVER_TUNER_PLAN_SEARCH_H

#include "tuner/plan/space.h"

#define SEARCH_NONE SIZE_MAX

struct search;

/* Borrows `space`. The same seed and answers give the same questions. NULL if memory runs out. */
struct search *search_create(const struct space *space, uint64_t seed);
void search_destroy(struct search *search); /* accepts NULL */

/* Reports a time, or INFINITY for a failure, whether or not it was asked for. Only the first report
 * of a configuration counts. Returns false if memory runs out. */
bool search_tell(struct search *search, size_t configuration, double ns);

/* The most promising configuration not yet asked for or told, or SEARCH_NONE if none is left. */
size_t search_ask(struct search *search);

/* The fastest configuration told, or SEARCH_NONE if all failed. */
size_t search_best(const struct search *search);

#endif
