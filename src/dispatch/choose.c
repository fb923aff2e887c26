/* Decides one call. */
#include "src/dispatch/choose.h"

#include "src/dispatch/reference.h"

#include <math.h>

/* Without measurements, a thread is added for each this many bytes or units of size: about 10 us
 * of work, which is several times what waking it costs. */
static const double DEFAULT_WORK_PER_THREAD = 192 * 1024;

static const struct rule ANY;

/* FAILED also stands for whatever this process or this question rules out. */
static enum readiness readiness_of(const struct question *question, size_t seat,
                                   const struct schedule *schedule)
{
    const struct venue *venue = question->venue;
    const struct description *description = question->demand.description;
    const struct variant *variant = &description->variants[schedule->variant];
    const struct verdicts *verdicts = &question->knowledge->verdicts;
    if (variant->given->vector_unit > venue->vector_unit ||
        (verdicts->count && !verdicts_allow(verdicts, venue->seats[seat].results, schedule)))
        return FAILED;
    if (variant->given->function)
        return READY;
    if (question->only_functions || (variant->needs_double && !venue->seats[seat].has_double))
        return FAILED;
    enum readiness readiness = venue->readiness(venue->user, seat, description, schedule);
    return readiness == UNPREPARED && question->only_ready ? FAILED : readiness;
}

static void take_offer(const struct question *question, const struct offers *offers, size_t index,
                       struct choice *out)
{
    const struct offer *offer = &offers->of[index];
    const struct snapshot_device *device = question->venue->seats[offer->seat].results;
    bool is_ready = readiness_of(question, offer->seat, &offer->contender->schedule) == READY;
    bool is_started = question->venue->started & seat_bit(offer->seat);
    *out = (struct choice){.seat = offer->seat,
                           .schedule = offer->contender->schedule,
                           .source = XOVER_SOURCE_MEASURED,
                           .is_ready = is_ready,
                           .movement = offer->movement,
                           .run_ns = offer->run_ns,
                           .noise_ns = offers->costs[index].noise_ns + offers->costs[index].risk_ns,
                           .startup_ns = (is_ready ? 0 : offer->contender->stored->startup_ns) +
                                         (is_started ? 0 : device->startup_ns)};
}

/* Lists the offers on `seats`, pricing at infinity those that cannot be taken. */
static bool list_open_offers(const struct question *question, uint32_t seats,
                             const struct rule *rule, struct offers *offers)
{
    const struct demand *demand = &question->demand;
    const struct sheet *sheet = model_sheet(question->knowledge->model, demand->shape);
    if (!sheet || !seats)
        return false;
    offers_list(sheet, question->venue->seats, seats, demand, offers);
    for (size_t i = 0; i < offers->count; i++) {
        const struct contender *contender = offers->of[i].contender;
        if (contender->threads > question->venue->cores ||
            (rule != &ANY &&
             !pattern_matches(demand->description, &rule->schedule, &contender->schedule)) ||
            readiness_of(question, offers->of[i].seat, &contender->schedule) == FAILED)
            offers->costs[i].ns = INFINITY;
    }
    return true;
}

static const struct contender *stored_choice(const struct question *question, int residency)
{
    const struct snapshot_device *device =
        residency > CPU_SEAT ? question->venue->seats[residency].results : NULL;
    if (residency == NONE || (residency != CPU_SEAT && !device))
        return NULL;
    return model_stored_choice(question->knowledge->model, question->demand.shape,
                               question->demand.extents->size, device);
}

static bool is_all_on_host(const struct demand *demand)
{
    for (size_t i = 0; demand->data && i < demand->description->argument_count; i++)
        if (demand->data[i].current != HOST || demand->data[i].home > CPU_SEAT)
            return false;
    return demand->data != NULL;
}

bool is_cpu_only(const struct question *question)
{
    const struct sheet *sheet = model_sheet(question->knowledge->model, question->demand.shape);
    return !sheet || question->demand.extents->size <= sheet->cpu_only_size;
}

static bool choose_measured(const struct question *question, uint32_t seats,
                            const struct rule *rule, struct choice *out)
{
    bool stays_on_cpu = rule == &ANY && (seats & HOST) && is_all_on_host(&question->demand) &&
                        is_cpu_only(question);
    struct offers offers;
    if (!list_open_offers(question, stays_on_cpu ? HOST : seats, rule, &offers))
        return false;
    size_t winner = surface_choose(offers.costs, offers.count);
    if (winner == SURFACE_NO_COLUMN)
        return false;
    /* The stored choices are this same model's answers, less the slivers that noise makes. */
    const struct contender *stored =
        stored_choice(question, stays_on_cpu ? CPU_SEAT
                                             : demand_residency(&question->demand,
                                                                question->venue->seats, seats));
    size_t first_winner = winner;
    for (size_t i = 0; stored && i < offers.count; i++)
        if (offers.of[i].contender == stored && isfinite(offers.costs[i].ns) &&
            (offers.of[winner].contender != stored ||
             offers.of[i].seat == offers.of[first_winner].seat))
            winner = i;
    take_offer(question, &offers, winner, out);
    return true;
}

static bool can_run_on_cpu(const struct question *question, const struct contender *contender)
{
    return contender->device == question->venue->seats[CPU_SEAT].results &&
           contender->threads <= question->venue->cores &&
           readiness_of(question, CPU_SEAT, &contender->schedule) != FAILED &&
           schedule_accepts(question->demand.description, &contender->schedule,
                            question->demand.shape);
}

/* With no transfer to price, run times alone decide. */
static const struct contender *fastest_on_cpu(const struct question *question)
{
    const struct demand *demand = &question->demand;
    const struct sheet *sheet = model_sheet(question->knowledge->model, demand->shape);
    if (!sheet)
        return NULL;
    uint64_t axes[XOVER_MAX_DIMENSIONS];
    for (size_t i = 0; i < demand->description->axis_count; i++)
        axes[i] = demand->shape[demand->description->axes[i]];
    struct surface_estimate costs[MAX_SHEET_CONTENDERS];
    surface_predict_first(sheet->surface, axes, demand->extents->size, sheet->cpu_columns, costs);
    for (size_t i = 0; i < sheet->cpu_columns; i++)
        if (!can_run_on_cpu(question, sheet->contenders[i]))
            costs[i].ns = INFINITY;
    size_t winner = surface_choose(costs, sheet->cpu_columns);
    return winner == SURFACE_NO_COLUMN ? NULL : sheet->contenders[winner];
}

const struct contender *choose_quickly(const struct question *question, bool cpu_only)
{
    const struct knowledge *knowledge = question->knowledge;
    if (!knowledge->model || knowledge->override_count)
        return NULL;
    if (!cpu_only && demand_residency(&question->demand, question->venue->seats,
                                      question->venue->allowed) != CPU_SEAT)
        return NULL;
    const struct contender *chosen = stored_choice(question, CPU_SEAT);
    if (!chosen || !can_run_on_cpu(question, chosen))
        chosen = cpu_only && !chosen ? fastest_on_cpu(question) : NULL;
    return chosen && knowledge->description->variants[chosen->schedule.variant].given->function
               ? chosen
               : NULL;
}

static size_t default_threads(const struct question *question)
{
    const struct demand *demand = &question->demand;
    double bytes = 0;
    for (size_t i = 0; i < demand->description->argument_count; i++)
        bytes += (double)extent_bytes(demand->extents->of[i]);
    double threads = fmax(bytes, demand->extents->size) / DEFAULT_WORK_PER_THREAD;
    return (size_t)fmax(1, fmin(threads, (double)question->venue->cores));
}

static bool complete_schedule(const struct question *question, size_t seat, const struct rule *rule,
                              size_t variant, size_t threads, struct schedule *out)
{
    const struct verdicts *verdicts = &question->knowledge->verdicts;
    const struct snapshot_device *device = question->venue->seats[seat].results;
    const struct demand *demand = &question->demand;
    if (verdicts_doubt(verdicts, device, variant))
        return verdicts_complete(verdicts, demand->description, device, &rule->schedule, variant,
                                 demand->shape, threads, out);
    return pattern_complete(demand->description, &rule->schedule, variant, demand->shape, threads,
                            out);
}

/* Without measurements: the first variant that fits, of those with the widest vector unit. */
static bool choose_unmeasured_on(const struct question *question, size_t seat,
                                 const struct rule *rule, struct choice *out)
{
    const struct description *description = question->demand.description;
    size_t threads = default_threads(question);
    for (int unit = seat == CPU_SEAT ? (int)question->venue->vector_unit : 0; unit >= 0; unit--) {
        for (size_t i = 0; i < description->variant_count; i++) {
            const xover_variant *given = description->variants[i].given;
            struct schedule schedule;
            if (given->backend != question->venue->seats[seat].backend ||
                (int)given->vector_unit != unit ||
                !complete_schedule(question, seat, rule, i, threads, &schedule))
                continue;
            enum readiness readiness = readiness_of(question, seat, &schedule);
            if (readiness == FAILED)
                continue;
            *out =
                (struct choice){.seat = seat, .schedule = schedule, .is_ready = readiness == READY};
            return true;
        }
    }
    return false;
}

/* The seat that holds the most of what the host lacks, or that results must go back to. */
static size_t holding_seat(const struct demand *demand)
{
    size_t seat = CPU_SEAT, most_bytes = 0;
    for (size_t i = 0; demand->data && i < demand->description->argument_count; i++) {
        struct datum datum = demand->data[i];
        size_t bytes = extent_bytes(demand->extents->of[i]);
        bool is_read = demand->description->arguments[i].given->access & XOVER_READ;
        if (datum.home > CPU_SEAT)
            return (size_t)datum.home;
        if (is_read && datum.current && !(datum.current & HOST) && bytes > most_bytes) {
            seat = first_seat(datum.current);
            most_bytes = bytes;
        }
    }
    return seat;
}

static bool follow_rule(const struct question *question, const struct rule *rule, uint32_t among,
                        xover_source source, struct choice *out)
{
    uint32_t seats = rule_seats(rule, question->venue->seats, among);
    size_t holder = holding_seat(&question->demand);
    bool found = choose_measured(question, seats, rule, out) ||
                 ((seats & seat_bit(holder)) && choose_unmeasured_on(question, holder, rule, out));
    for (; seats && !found; seats &= seats - 1)
        found = choose_unmeasured_on(question, first_seat(seats), rule, out);
    out->source = source;
    return found;
}

/* Without a rejection, a shape that no variant takes is the caller's mistake, and is refused. */
static bool choose_reference(const struct question *question, struct choice *out)
{
    *out = (struct choice){.seat = CPU_SEAT,
                           .schedule = reference_schedule(question->demand.description),
                           .is_ready = true};
    return question->knowledge->verdicts.count > 0;
}

bool choose(const struct question *question, struct choice *out)
{
    const struct knowledge *knowledge = question->knowledge;
    const struct description *description = knowledge->description;
    const struct venue *venue = question->venue;
    uint32_t allowed = question->seats & venue->allowed;
    if (question->forced)
        return follow_rule(question, question->forced, question->seats & venue->usable,
                           XOVER_SOURCE_FORCED, out);

    size_t holder = holding_seat(&question->demand);
    for (size_t i = 0; i < knowledge->override_count; i++)
        if (override_applies(&knowledge->overrides[i], &question->demand, venue->seats, holder) &&
            follow_rule(question, &knowledge->overrides[i].rule, allowed, XOVER_SOURCE_OVERRIDE,
                        out))
            return true;

    /* Data on a device that has no results for the kernel is best worked on where it is. */
    if (holder != CPU_SEAT && (allowed & seat_bit(holder)) &&
        !choose_measured(question, seat_bit(holder), &ANY, out) &&
        choose_unmeasured_on(question, holder, &ANY, out))
        return true;

    /* A device's results alone, once the CPU's are stale, say nothing about which is faster. */
    struct choice on_cpu;
    if (choose_measured(question, allowed, &ANY, out) &&
        (out->seat == CPU_SEAT || !(allowed & HOST) || out->seat == holder ||
         choose_measured(question, HOST, &ANY, &on_cpu) ||
         !choose_unmeasured_on(question, CPU_SEAT, &ANY, &on_cpu)))
        return true;

    for (size_t i = 0; i < description->default_count; i++)
        if (formula_holds(&description->default_when[i], (const int64_t *)question->demand.shape) &&
            follow_rule(question, &knowledge->defaults[i], allowed, XOVER_SOURCE_DEFAULT, out))
            return true;
    return (allowed & HOST) &&
           (choose_unmeasured_on(question, CPU_SEAT, &ANY, out) || choose_reference(question, out));
}

xover_status check_rejections(const struct question *question)
{
    const struct description *description = question->demand.description;
    const struct venue *venue = question->venue;
    const struct rule *rule = question->forced;
    xover_status status = XOVER_OK;
    for (uint32_t rest = rule ? rule_seats(rule, venue->seats, question->seats & venue->usable) : 0;
         rest; rest &= rest - 1)
        for (size_t i = 0; i < description->variant_count && !status; i++)
            status = verdicts_check(&question->knowledge->verdicts, description,
                                    venue->seats[first_seat(rest)].results, &rule->schedule, i,
                                    question->demand.shape);
    return status;
}

size_t choose_all(const struct question *question, struct choice *out, size_t capacity)
{
    struct offers offers;
    size_t count = 0;
    if (!list_open_offers(question, question->seats & question->venue->allowed, &ANY, &offers))
        return 0;
    while (count < capacity && offers.count) {
        size_t fastest = 0;
        for (size_t i = 1; i < offers.count; i++)
            if (offers.costs[i].ns < offers.costs[fastest].ns)
                fastest = i;
        if (!isfinite(offers.costs[fastest].ns))
            break;
        take_offer(question, &offers, fastest, &out[count++]);
        offers.costs[fastest].ns = INFINITY;
    }
    return count;
}
