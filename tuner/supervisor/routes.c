/* Finds the routes by which a GPU's calls on host arrays are quickest.
 *
 * What a route gains lies in the copies, which are the same for all of a device's schedules. So the
 * schedule that leads with resident data stands for them, once the planner has found it. As there,
 * the next batch follows from the stored timings alone. */
#include "tuner/supervisor/tuning.h"

#include <math.h>
#include <string.h>

enum {
    MAX_RUNGS = 16,
    MAX_WANTED = 32,
    MOST_ELECTED = 8, /* for one series and device */
    FIRST_THREADS = 8,
    FIRST_BLOCK_KB = 1024,
    FIRST_PARTS = 8,
    STEP = 4, /* between neighbouring blocks, and counts of parts */
    LEAST_BLOCK_KB = 64,
    MOST_BLOCK_KB = 4096,
    MOST_PARTS = 128
};

/* Rungs are this far apart in bytes. Above the limit, a time is as good as proportional to them. */
static const double RUNG_RATIO = 3, MOST_BYTES = 512 << 20;

/* A long call is made only where it may win, and its settings are not varied. */
static const double LONG_CALL_NS = 5e6, LONGEST_CALL_NS = 200e6;

/* A route this far behind the best is not varied; and, if its call is long, not taken further. */
static const double HOPELESS_RATIO = 3;

/* A route must save this much to be worth a place in the dispatcher's table. */
static const double LEAST_GAIN = 1.015;

struct rung {
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    double bytes;
};

/* One series on one device, largest first. */
struct ladder {
    size_t device, modes, count;
    struct rung rungs[MAX_RUNGS];
    const struct candidate *leader; /* with resident data, at the largest */
};

static bool is_at(const struct timing *timing, size_t device, const uint64_t *shape)
{
    return timing->candidate->device == device && timing_is_usable(timing) &&
           memcmp(timing->shape, shape, sizeof timing->shape) == 0;
}

const struct timing *tuning_best_run(const struct tuning *tuning, size_t device,
                                     const uint64_t *shape)
{
    const struct timing *best = NULL;
    for (size_t i = 0; i < tuning->timing_count; i++) {
        const struct timing *each = &tuning->timings[i];
        if (each->resident == (device != 0) && is_at(each, device, shape) &&
            (!best || each->time.ns < best->time.ns))
            best = each;
    }
    return best;
}

/* No way of copying will help a device that has lost by far with no copy at all. */
static bool is_worth_routing(const struct tuning *tuning, const struct timing *run)
{
    const struct timing *cpu = tuning_best_run(tuning, 0, run->shape);
    return run->time.ns < LONG_CALL_NS ||
           (run->time.ns < LONGEST_CALL_NS && (!cpu || run->time.ns < 2 * cpu->time.ns));
}

static bool add_rung(const struct tuning *tuning, size_t series, struct ladder *ladder)
{
    const struct description *description = tuning->description;
    double limit = ladder->count ? ladder->rungs[ladder->count - 1].bytes / RUNG_RATIO : MOST_BYTES;
    struct rung *rung = &ladder->rungs[ladder->count];
    rung->bytes = 0;
    for (size_t i = 0; i < tuning->timing_count; i++) {
        const struct timing *each = &tuning->timings[i];
        struct extents extents;
        if (each->candidate->device != ladder->device || !each->resident ||
            each->modes != ladder->modes || !timing_is_usable(each) ||
            shape_extents(description, each->shape, &extents) != XOVER_OK)
            continue;
        double bytes = total_bytes(description, &extents);
        if (bytes <= rung->bytes || bytes > limit || !is_worth_routing(tuning, each) ||
            !shape_lies_on_series(description, series, each->shape, each->size))
            continue;
        rung->bytes = bytes;
        memcpy(rung->shape, each->shape, sizeof rung->shape);
    }
    return rung->bytes > 0;
}

/* Without copy engines of its own, a device has nothing to overlap and nothing to stage for. */
static bool find_ladder(struct tuning *tuning, size_t device, size_t series, struct ladder *out)
{
    const struct found_device *found = &tuning->session->devices[device];
    const struct description *description = tuning->description;
    uint64_t shape[XOVER_MAX_DIMENSIONS] = {0};
    if (!found->info.is_gpu || found->info.shares_host_memory)
        return false;
    series_shape(description, series, description->series[series].given->min_size, shape);
    *out = (struct ladder){.device = device, .modes = tuning_modes(tuning, shape)};
    while (out->count < MAX_RUNGS && add_rung(tuning, series, out))
        out->count++;
    if (out->count)
        out->leader = tuning_best_run(tuning, device, out->rungs[0].shape)->candidate;
    return out->count > 0;
}

/* From pinned or from pageable arrays. With `among`, only plain and elected candidates count. */
static const struct timing *best_from_host(const struct tuning *tuning, size_t device,
                                           const struct rung *rung, uint32_t pinned, uint64_t among)
{
    const struct timing *best = NULL;
    for (size_t i = 0; i < tuning->timing_count; i++) {
        const struct timing *each = &tuning->timings[i];
        const struct route *route = &each->candidate->schedule.route;
        if (!each->resident && route->pinned == pinned && is_at(each, device, rung->shape) &&
            (!among || route_is_plain(route) || (each->candidate->contends_in & among)) &&
            (!best || each->time.ns < best->time.ns))
            best = each;
    }
    return best;
}

static void elect_on_ladder(struct tuning *tuning, const struct ladder *ladder)
{
    uint64_t modes = UINT64_C(1) << ladder->modes;
    size_t count = 0;
    for (const struct rung *rung = ladder->rungs; rung < ladder->rungs + ladder->count; rung++) {
        for (uint32_t pinned = 0; pinned < 2 && count < MOST_ELECTED; pinned++) {
            const struct timing *best = best_from_host(tuning, ladder->device, rung, pinned, 0);
            const struct timing *held = best_from_host(tuning, ladder->device, rung, pinned, modes);
            if (best && (!held || held->time.ns > LEAST_GAIN * best->time.ns)) {
                best->candidate->contends_in |= modes;
                count++;
            }
        }
    }
}

void tuning_elect_routes(struct tuning *tuning)
{
    struct ladder ladder;
    for (struct candidate *each = tuning->candidates; each; each = each->next)
        each->contends_in = route_is_plain(&each->schedule.route) ? each->contends_in : 0;
    for (size_t device = 1; device < tuning->session->device_count; device++)
        for (size_t series = 0; series < tuning->description->series_count; series++)
            if (find_ladder(tuning, device, series, &ladder))
                elect_on_ladder(tuning, &ladder);
}

/* The candidates that a rung still lacks. */
struct wanted {
    struct tuning *tuning;
    const struct ladder *ladder;
    const struct rung *rung;
    size_t count;
    struct timing timings[MAX_WANTED];
};

/* Its time over the best from the same memory; 0 if it has none, or that is below `least_ns`. */
static double loss_at(const struct wanted *wanted, const struct candidate *candidate,
                      const struct rung *rung, double least_ns)
{
    const struct timing *own = tuning_timing(wanted->tuning, candidate, rung->shape, false);
    if (!own || !timing_is_usable(own) || own->time.ns < least_ns)
        return 0;
    uint32_t pinned = candidate->schedule.route.pinned;
    return own->time.ns /
           best_from_host(wanted->tuning, candidate->device, rung, pinned, 0)->time.ns;
}

static void want(struct wanted *wanted, struct candidate *candidate)
{
    const struct ladder *ladder = wanted->ladder;
    if (!candidate || candidate->rejection || wanted->count == MAX_WANTED ||
        !route_suits(&candidate->schedule.route, wanted->rung->bytes) ||
        tuning_timing(wanted->tuning, candidate, wanted->rung->shape, false))
        return;
    for (const struct rung *below = wanted->rung + 1; below < ladder->rungs + ladder->count;
         below++)
        if (loss_at(wanted, candidate, below, LONG_CALL_NS) > HOPELESS_RATIO)
            return;
    for (size_t i = 0; i < wanted->count; i++)
        if (wanted->timings[i].candidate == candidate)
            return;
    wanted->timings[wanted->count++] = (struct timing){.candidate = candidate};
}

static void want_route(struct wanted *wanted, struct route route)
{
    const struct candidate *leader = wanted->ladder->leader;
    if (!route.parts || wanted->tuning->description->variants[leader->schedule.variant].divides)
        want(wanted, tuning_routed_candidate(wanted->tuning, leader, &route));
}

static void want_staging(struct wanted *wanted, size_t threads, uint32_t block_kb,
                         uint32_t zero_copy)
{
    threads = threads < os_usable_cores() ? threads : os_usable_cores();
    if (threads > 1 && threads <= MAX_STAGING_THREADS && block_kb >= LEAST_BLOCK_KB &&
        block_kb <= MOST_BLOCK_KB)
        want_route(wanted, (struct route){.staging = (uint32_t)threads,
                                          .block_kb = block_kb,
                                          .zero_copy = zero_copy});
}

static void want_neighbours(struct wanted *wanted, struct route route)
{
    if (route.staging > 1) {
        want_staging(wanted, 2 * (size_t)route.staging, route.block_kb, route.zero_copy);
        want_staging(wanted, route.staging / 2, route.block_kb, route.zero_copy);
        want_staging(wanted, route.staging, route.block_kb * STEP, route.zero_copy);
        want_staging(wanted, route.staging, route.block_kb / STEP, route.zero_copy);
        want_staging(wanted, route.staging, route.block_kb, !route.zero_copy);
    }
    if (route.parts && route.parts < MOST_PARTS)
        want_route(wanted, (struct route){.parts = route.parts * STEP, .pinned = route.pinned});
    if (route.parts > STEP)
        want_route(wanted, (struct route){.parts = route.parts / STEP, .pinned = route.pinned});
}

static bool is_of_one_kind(const struct route *one, const struct route *other)
{
    return one->pinned == other->pinned && !one->parts == !other->parts &&
           (one->staging > 1) == (other->staging > 1);
}

/* Whether it is short and not hopeless, and no other setting of the same means has beaten it. */
static bool is_promising(const struct wanted *wanted, const struct candidate *candidate)
{
    double loss = loss_at(wanted, candidate, wanted->rung, 0);
    for (const struct candidate *other = wanted->tuning->candidates; other; other = other->next) {
        if (other->device != candidate->device ||
            !is_of_one_kind(&other->schedule.route, &candidate->schedule.route))
            continue;
        double other_loss = loss_at(wanted, other, wanted->rung, 0);
        if (other_loss > 0 && other_loss < loss)
            return false;
    }
    return loss > 0 && loss < HOPELESS_RATIO &&
           loss_at(wanted, candidate, wanted->rung, LONG_CALL_NS) == 0;
}

static void list_wanted(struct wanted *wanted)
{
    want_route(wanted, (struct route){.staging = 1, .zero_copy = 1});
    want_route(wanted, (struct route){.parts = FIRST_PARTS});
    want_staging(wanted, FIRST_THREADS, FIRST_BLOCK_KB, 0);
    want_route(wanted, (struct route){.pinned = 1});
    want_route(wanted, (struct route){.zero_copy = 1, .pinned = 1});
    want_route(wanted, (struct route){.parts = FIRST_PARTS, .pinned = 1});
    for (struct candidate *each = wanted->tuning->candidates; each; each = each->next) {
        if (each->device != wanted->ladder->device || route_is_plain(&each->schedule.route))
            continue;
        if (each->contends_in >> wanted->ladder->modes & 1)
            want(wanted, each);
        if (is_promising(wanted, each))
            want_neighbours(wanted, each->schedule.route);
    }
}

/* The smallest rung that lacks something. */
static bool find_wanted(struct tuning *tuning, struct ladder *ladder, struct wanted *out)
{
    tuning_elect_routes(tuning);
    for (size_t device = 1; device < tuning->session->device_count; device++) {
        for (size_t series = 0; series < tuning->description->series_count; series++) {
            if (!tuning->session->devices[device].is_measured ||
                !find_ladder(tuning, device, series, ladder))
                continue;
            for (size_t i = ladder->count; i-- > 0;) {
                *out =
                    (struct wanted){.tuning = tuning, .ladder = ladder, .rung = &ladder->rungs[i]};
                list_wanted(out);
                if (out->count)
                    return true;
            }
        }
    }
    return false;
}

bool tuning_lacks_routes(struct tuning *tuning)
{
    struct ladder ladder;
    struct wanted wanted;
    return find_wanted(tuning, &ladder, &wanted);
}

bool tuning_time_routes(struct tuning *tuning)
{
    struct ladder ladder;
    struct wanted wanted;
    while (find_wanted(tuning, &ladder, &wanted))
        if (!session_may_go_on(tuning->session) ||
            !tuning_run_batch(tuning, wanted.rung->shape, wanted.timings, wanted.count,
                              EFFORT_COMPARE))
            return false;
    return true;
}
