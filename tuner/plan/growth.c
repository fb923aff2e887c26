/* Says what the measurements so far imply for a size where there is none yet. */
#include "tuner/plan/state.h"

/* Growth is judged between sizes at least this far apart, since noise swamps it between closer
 * ones. */
#define GROWTH_SPAN 2.0
/* A curve that looks flat may hide work of this part of its time. */
#define HIDDEN_WORK 0.05

static double time_at(const struct site *site, const struct curve *curve)
{
    if (!curve->candidate)
        return site->best_ns[curve->device];
    const struct plan_entry *result = plan_result(site, *curve->candidate, curve->resident);
    return result ? result->time.ns : INFINITY;
}

/* The curve's point nearest to `site`, among those with its modes and a size in this range. */
static struct point nearest_point(const struct plan *plan, const struct site *site,
                                  const struct curve *curve, double min_size, double max_size)
{
    struct point nearest = {NULL, 0.0, 0.0};
    float least = INFINITY;
    for (int is_up = 0; is_up < 2; is_up++) {
        for (struct site *other = plan_beside(plan, site, is_up);
             other && size_distance(site, other) < least; other = plan_beside(plan, other, is_up)) {
            double size = site_size(other);
            if (is_up ? size > max_size : size < min_size)
                break;
            if (other->at.modes != site->at.modes || size < min_size || size > max_size)
                continue;
            float distance =
                position_distance(plan->problem.dimension_count, &site->position, &other->position);
            double ns = distance < least ? time_at(other, curve) : INFINITY;
            if (ns < INFINITY) {
                nearest = (struct point){other, size, ns};
                least = distance;
            }
        }
    }
    return nearest;
}

struct point plan_point_below(const struct plan *plan, const struct site *site,
                              const struct curve *curve)
{
    return nearest_point(plan, site, curve, 0.0, site_size(site));
}

struct point plan_point_above(const struct plan *plan, const struct site *site,
                              const struct curve *curve)
{
    return nearest_point(plan, site, curve, site_size(site), INFINITY);
}

static struct point point_before(const struct plan *plan, struct point point,
                                 const struct curve *curve)
{
    return point.site ? nearest_point(plan, point.site, curve, 0.0, point.size / GROWTH_SPAN)
                      : point;
}

/* The power of the size that joins two points. One above 1 may be only a cache's edge. */
static double power_between(struct point low, struct point high)
{
    if (!low.site)
        return 0.0;
    return fmin(fmax(log(high.ns / low.ns) / log(high.size / low.size), 0.0), 1.0);
}

/* A fixed cost makes a curve steeper as it goes on, so its power so far gives a bound. */
struct bound plan_bound(const struct plan *plan, const struct site *site, const struct curve *curve)
{
    struct point last = plan_point_below(plan, site, curve);
    struct point second = point_before(plan, last, curve);
    if (!second.site)
        return (struct bound){.last = last};
    double size = site_size(site), power = power_between(second, last);
    double earlier_power = power_between(point_before(plan, second, curve), second);
    return (struct bound){last, power, last.ns * pow(size / last.size, power),
                          second.ns * pow(size / second.size, earlier_power)};
}

double plan_expected_ns(const struct plan *plan, const struct site *site, size_t device)
{
    double ns = site->best_ns[device];
    if (ns < INFINITY)
        return ns;
    struct vicinity vicinity;
    plan_vicinity(plan, site, device, &vicinity);
    if (!vicinity.count)
        return 0.0;
    struct site *nearest = vicinity.sites[0];
    struct point near = {nearest, site_size(nearest), nearest->best_ns[device]};
    struct point far = point_before(plan, near, &(struct curve){.device = device});
    /* Only the work follows the size. The rest is a fixed cost. */
    double work_ns = far.site ? (near.ns - far.ns) * near.size / (near.size - far.size) : near.ns;
    work_ns = fmin(fmax(work_ns, HIDDEN_WORK * near.ns), near.ns);
    ns = near.ns + work_ns * (site_size(site) / near.size - 1.0);
    for (size_t i = 1; i < vicinity.count; i++)
        if (vicinity.sites[i]->at.shape.size >= site->at.shape.size)
            ns = fmin(ns, vicinity.sites[i]->best_ns[device]);
    return ns;
}
