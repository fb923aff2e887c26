/* Forecasts a call's time before it is made, so that a hopeless or needless one is not. */
#include "tuner/supervisor/tuning.h"

#include "src/backend/cpu/tiles.h"

#include <math.h>

/* A call is skipped when its time, multiplied by how many times the CPU beats it, exceeds this:
 * one of 10 ms must lose a hundredfold, and one of 100 ms tenfold. */
static const double HOPELESS_NS = 1e9;
static const double LEAST_HOPELESS_NS = 5e6;
static const double LEAST_HOPELESS_RATIO = 3;

/* The growth of the time is taken between sizes at least this far apart, since noise swamps it
 * between closer ones. With one size known, it is assumed halfway between none and linear. */
static const double GROWTH_SPAN = 2;
static const double UNKNOWN_GROWTH = 0.5;

/* Which timings a forecast rests on. */
struct basis {
    const struct candidate *candidate; /* NULL: the device's fastest at each size */
    size_t device, modes;
    bool resident;
};

/* The fastest at the largest size up to `size`. A time without transfers is a bound for one with.
 */
static const struct timing *nearest_below(const struct tuning *tuning, const struct basis *basis,
                                          double size)
{
    const struct timing *nearest = NULL;
    for (size_t i = 0; i < tuning->timing_count; i++) {
        const struct timing *timing = &tuning->timings[i];
        if (timing->size > size || timing->modes != basis->modes ||
            (basis->resident && !timing->resident) || timing->candidate->device != basis->device ||
            (basis->candidate && timing->candidate != basis->candidate) ||
            !timing_is_usable(timing))
            continue;
        if (!nearest || timing->size > nearest->size ||
            (timing->size == nearest->size && timing->time.ns < nearest->time.ns))
            nearest = timing;
    }
    return nearest;
}

static double extrapolate_ns(const struct tuning *tuning, const struct basis *basis, double size)
{
    const struct timing *near = nearest_below(tuning, basis, size);
    if (!near)
        return 0;
    const struct timing *far = nearest_below(tuning, basis, near->size / GROWTH_SPAN);
    double growth = UNKNOWN_GROWTH;
    if (far && far->size > 0)
        growth = log(near->time.ns / far->time.ns) / log(near->size / far->size);
    return near->time.ns * pow(size / fmax(near->size, 1), fmin(fmax(growth, 0), 1));
}

static double device_best_ns(const struct tuning *tuning, const struct timing *call, size_t device)
{
    return extrapolate_ns(tuning, &(struct basis){NULL, device, call->modes, false}, call->size);
}

double forecast_ns(const struct tuning *tuning, const struct timing *call)
{
    const struct timing *same = tuning_timing(tuning, call->candidate, call->shape, call->resident);
    if (same && timing_is_usable(same))
        return same->time.ns;
    struct basis own = {call->candidate, call->candidate->device, call->modes, call->resident};
    return fmax(extrapolate_ns(tuning, &own, call->size), device_best_ns(tuning, call, own.device));
}

bool forecast_is_hopeless(const struct tuning *tuning, const struct timing *call)
{
    double ns = forecast_ns(tuning, call);
    if (ns < LEAST_HOPELESS_NS)
        return false;
    double cpu_ns = device_best_ns(tuning, call, 0);
    return cpu_ns > 0 && ns > LEAST_HOPELESS_RATIO * cpu_ns && ns * (ns / cpu_ns) > HOPELESS_NS;
}

bool schedule_has_idle_threads(const struct tuning *tuning, const struct schedule *schedule,
                               const uint64_t *shape)
{
    const struct description *description = tuning->description;
    size_t threads = schedule_threads(description, schedule);
    struct schedule alone = *schedule;
    struct tiling tiling;
    if (threads == 1 || !tiling_make(description, schedule, shape, &tiling) ||
        2 * tiling.tiles > threads)
        return false;
    const struct variant *variant = &description->variants[schedule->variant];
    alone.parameters[variant->threads_index] = 1;
    return formula_holds(&variant->constraint, alone.parameters) &&
           schedule_accepts(description, &alone, shape);
}
