/* Schedules: a variant with values for its parameters, their text, and which are legal. */
#ifndef XOVER_CORE_SCHEDULE_H
#define XOVER_CORE_SCHEDULE_H

#include "src/core/description.h"
#include "src/core/route.h"

enum {
    SCHEDULE_TEXT_BYTES = 384,
    MAX_SETTINGS = XOVER_MAX_PARAMETERS + sizeof(struct route) / sizeof(uint32_t)
};

struct schedule {
    size_t variant;
    int64_t parameters[XOVER_MAX_PARAMETERS]; /* unused ones are 0 */
    struct route route;                       /* plain on the CPU */
};

/* "avx512 threads=2 tile=16384" */
void schedule_format(const struct description *description, const struct schedule *schedule,
                     char text[SCHEDULE_TEXT_BYTES]);

/* Reads what schedule_format writes; false unless it is whole and legal. */
bool schedule_parse(const struct description *description, xover_backend backend, const char *text,
                    struct schedule *out);

bool schedule_equal(const struct schedule *one, const struct schedule *other);

/* 1 for a variant that has no `threads`. */
size_t schedule_threads(const struct description *description, const struct schedule *schedule);

/* Fills the variables of a variant's formulas, for a whole call. */
void schedule_variables(const struct description *description, const struct schedule *schedule,
                        const uint64_t *shape, int64_t variables[VARIABLE_COUNT]);

bool schedule_accepts(const struct description *description, const struct schedule *schedule,
                      const uint64_t *shape);

/* The values of `threads` worth trying with so many cores: powers of two, and all. */
size_t schedule_thread_values(size_t cores, int64_t values[MAX_PARAMETER_VALUES]);

/* Every distinct legal schedule of a variant with the plain route, simplest first, in an array that
 * the caller frees. XOVER_ERROR_DESCRIPTION if there is none, or more than MAX_CONFIGURATIONS. */
xover_status schedule_enumerate(const struct description *description, size_t variant, size_t cores,
                                struct schedule **out, size_t *count);

/* Some parts of a schedule, as a user gives them: in any letter case, with stray spaces. */
struct schedule_pattern {
    char variant[MAX_NAME_LENGTH + 1]; /* empty: any */
    size_t count;
    char names[MAX_SETTINGS][MAX_NAME_LENGTH + 1];
    int64_t values[MAX_SETTINGS];
};

/* NULL text matches everything. */
xover_status pattern_parse(const char *text, struct schedule_pattern *out);

/* One that says anything takes only the route that it spells, as parts can change a sum's bits. */
bool pattern_matches(const struct description *description, const struct schedule_pattern *pattern,
                     const struct schedule *schedule);

/* Gives a schedule the route that a pattern names, and says whether it then matches. */
bool pattern_set_route(const struct description *description,
                       const struct schedule_pattern *pattern, struct schedule *schedule);

/* The first legal schedule of a variant that matches the pattern and accepts the shape (any, if
 * NULL), with `threads` threads unless the pattern says otherwise. */
bool pattern_complete(const struct description *description, const struct schedule_pattern *pattern,
                      size_t variant, const uint64_t *shape, size_t threads, struct schedule *out);

/* A further demand on a schedule. */
struct schedule_filter {
    bool (*passes)(const void *user, const struct schedule *schedule);
    const void *user;
};

/* As pattern_complete, among the schedules that pass the filter, which may be NULL. */
bool pattern_complete_if(const struct description *description,
                         const struct schedule_pattern *pattern, size_t variant,
                         const uint64_t *shape, size_t threads,
                         const struct schedule_filter *filter, struct schedule *out);

#endif
