/* Derives each parameter's list of values from the configurations, and finds neighbours. */
#include "tuner/plan/space.h"

#include <stdlib.h>
#include <string.h>

static size_t count_below(const int32_t *list, size_t count, int32_t value)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool list_values(struct space *space, size_t parameter)
{
    size_t count = 0, capacity = 0;
    int32_t *list = NULL;
    for (size_t i = 0; i < space->configuration_count; i++) {
        int32_t value = space->values[i * space->parameter_count + parameter];
        size_t rank = count_below(list, count, value);
        if (rank < count && list[rank] == value)
            continue;
        if (count == capacity) {
            capacity = 2 * capacity + 8;
            int32_t *grown = realloc(list, capacity * sizeof *list);
            if (!grown) {
                free(list);
                return false;
            }
            list = grown;
        }
        memmove(&list[rank + 1], &list[rank], (count - rank) * sizeof *list);
        list[rank] = value;
        count++;
    }
    space->lists[parameter].values = list;
    space->lists[parameter].count = count;
    return true;
}

bool space_init(struct space *space, size_t parameter_count, size_t configuration_count,
                const int32_t *values)
{
    *space = (struct space){parameter_count, configuration_count, values, {{0}}};
    if (parameter_count > SPACE_MAX_PARAMETERS)
        return false;
    for (size_t parameter = 0; parameter < parameter_count; parameter++)
        if (!list_values(space, parameter))
            return false;
    return true;
}

void space_release(struct space *space)
{
    for (size_t parameter = 0; parameter < SPACE_MAX_PARAMETERS; parameter++)
        free(space->lists[parameter].values);
}

size_t space_rank(const struct space *space, size_t configuration, size_t parameter)
{
    return count_below(space->lists[parameter].values, space->lists[parameter].count,
                       space->values[configuration * space->parameter_count + parameter]);
}

/* The one parameter in which two rows differ, or `count` if they differ in none or several. */
static size_t only_difference(const int32_t *a, const int32_t *b, size_t count)
{
    size_t found = count;
    for (size_t i = 0; i < count; i++) {
        if (a[i] == b[i])
            continue;
        if (found < count)
            return count;
        found = i;
    }
    return found;
}

size_t space_neighbours(const struct space *space, size_t configuration,
                        size_t neighbours[SPACE_MAX_NEIGHBOURS])
{
    size_t width = space->parameter_count, count = 0;
    if (!width)
        return 0;
    int64_t least_step[SPACE_MAX_NEIGHBOURS] = {0}; /* 0: none found */
    size_t nearest[SPACE_MAX_NEIGHBOURS] = {0};
    const int32_t *centre = &space->values[configuration * width];
    for (size_t i = 0; i < space->configuration_count; i++) {
        size_t parameter = only_difference(centre, &space->values[i * width], width);
        if (parameter == width)
            continue;
        int64_t step = (int64_t)space->values[i * width + parameter] - centre[parameter];
        size_t slot = step > 0 ? parameter : width + parameter;
        if (!least_step[slot] || llabs(step) < least_step[slot]) {
            least_step[slot] = llabs(step);
            nearest[slot] = i;
        }
    }
    for (size_t slot = 0; slot < 2 * width; slot++)
        if (least_step[slot])
            neighbours[count++] = nearest[slot];
    return count;
}
