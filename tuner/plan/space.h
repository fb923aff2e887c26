/* A variant's valid configurations, seen as points on a grid of each parameter's values. */
#ifndef XOVER_TUNER_PLAN_SPACE_H
#define XOVER_TUNER_PLAN_SPACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SPACE_MAX_PARAMETERS = 16,
    SPACE_MAX_NEIGHBOURS = 2 * SPACE_MAX_PARAMETERS
};

struct space {
    size_t parameter_count, configuration_count;
    const int32_t *values; /* borrowed: configuration_count rows of parameter_count values */
    struct {
        int32_t *values; /* ascending */
        size_t count;
    } lists[SPACE_MAX_PARAMETERS];
};

/* Returns false if memory runs out or there are too many parameters. Release it either way. */
bool space_init(struct space *space, size_t parameter_count, size_t configuration_count,
                const int32_t *values);
void space_release(struct space *space);

/* Where a configuration's value stands in the parameter's list. */
size_t space_rank(const struct space *space, size_t configuration, size_t parameter);

/* The nearest valid configurations that differ in one parameter, up and down. Returns how many. */
size_t space_neighbours(const struct space *space, size_t configuration,
                        size_t neighbours[SPACE_MAX_NEIGHBOURS]);

#endif
