/* Finding the nearest sizes at which a call would get another candidate. */
#include "tools/command/explain_change.h"

#include <math.h>
#include <string.h>

static const double STEP = 1.02;            /* of each dimension; finer than crossovers are known */
static const double LARGEST_VALUE = 0x1p40; /* of a dimension; beyond any memory */

enum {
    BISECTIONS = 40 /* narrow one step to one element, even at the largest value */
};

struct search {
    const struct question *question;
    const xover_decision *winner;
    bool is_for_device; /* another schedule on the same device is then no change */
};

bool same_candidate(const xover_decision *one, const xover_decision *other)
{
    return strcmp(one->device, other->device) == 0 && strcmp(one->schedule, other->schedule) == 0;
}

/* Whether the shape, with each dimension scaled, is one that gets something else. */
static bool differs_at(const struct search *search, double scale, struct change *out)
{
    const struct question *question = search->question;
    const struct description *description = question->description;
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    memcpy(shape, question->shape, sizeof shape);
    for (size_t i = 0; i < description->axis_count; i++) {
        uint64_t *value = &shape[description->axes[i]];
        *value = (uint64_t)fmax(1, round(fmax(1, (double)*value) * scale));
    }
    struct extents extents;
    xover_decision decision = {.struct_size = sizeof decision};
    if (shape_extents(description, shape, &extents) ||
        xover_decide(question->context, description->kernel, shape, question->residency, NULL,
                     &decision))
        return false;
    if (search->is_for_device ? strcmp(decision.device, search->winner->device) == 0
                              : same_candidate(&decision, search->winner))
        return false;
    out->size = extents.size;
    out->decision = decision;
    shape_format(description, shape, out->shape);
    return true;
}

static bool find_change(const struct search *search, bool is_larger, struct change *out)
{
    const struct description *description = search->question->description;
    double longest = 1;
    for (size_t i = 0; i < description->axis_count; i++)
        longest = fmax(longest, (double)search->question->shape[description->axes[i]]);
    double same = 1, other;
    for (;;) {
        other = is_larger ? same * STEP : same / STEP;
        if (is_larger ? longest * same > LARGEST_VALUE : longest * same <= 1)
            return false;
        if (differs_at(search, other, out))
            break;
        same = other;
    }
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (same + other) / 2;
        if (differs_at(search, middle, out))
            other = middle;
        else
            same = middle;
    }
    out->is_larger = is_larger;
    return true;
}

/* The candidate's change, and after it the device's if that lies further on. */
static size_t find_one_way(const struct question *question, const xover_decision *winner,
                           bool is_larger, struct change changes[2])
{
    struct search search = {question, winner, false};
    if (!find_change(&search, is_larger, &changes[0]))
        return 0;
    search.is_for_device = true;
    bool stays_on_device = strcmp(changes[0].decision.device, winner->device) == 0;
    return stays_on_device && find_change(&search, is_larger, &changes[1]) ? 2 : 1;
}

size_t find_changes(const struct question *question, const xover_decision *winner,
                    struct change changes[MAX_CHANGES])
{
    struct change smaller[2];
    size_t count = find_one_way(question, winner, false, smaller);
    for (size_t i = 0; i < count; i++)
        changes[i] = smaller[count - 1 - i];
    return count + find_one_way(question, winner, true, changes + count);
}
