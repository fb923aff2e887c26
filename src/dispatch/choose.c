/* Decides one call. */
#include "src/dispatch/choose.h"

#include "src/dispatch/reference.h"

#include <math.h>
#include <string.h>

/* Without measurements, a thread is added for each this many bytes or units of size: about 10 us
 * of work, which is several times what waking it costs. */
static const double DEFAULT_WORK_PER_THREAD = 192 * 1024;

static const struct rule ANY;

/* FAILED also stands for whatever this process or this question rules out. */
static inline enum readiness readiness_of(const struct question *question, size_t device_id,
                                          const struct schedule *schedule)
{
    const struct device_set *device_set = question->device_set;
    const struct description *description = question->demand.description;
    const struct variant *variant = &description->variants[schedule->variant];
    const struct verdicts *verdicts = &question->knowledge->verdicts;
    if (variant->given->vector_unit > device_set->vector_unit ||
        (verdicts->count &&
         !verdicts_allow(verdicts, device_set->devices[device_id].results, schedule)))
        return FAILED;
    if (variant->given->function)
        return READY;
    if ((question->no_callbacks && variant->given->callback) ||
        (variant->needs_double && !device_set->devices[device_id].has_double))
        return FAILED;
    enum readiness readiness =
        device_set->readiness(device_set->user, device_id, description, schedule);
    return readiness == UNPREPARED && question->only_ready ? FAILED : readiness;
}

static void take_offer(const struct question *question, const struct offers *offers, size_t index,
                       struct choice *out)
{
    const struct offer *offer = &offers->of[index];
    const struct snapshot_device *device = question->device_set->devices[offer->device_id].results;
    bool is_ready = readiness_of(question, offer->device_id, &offer->contender->schedule) == READY;
    /* A choice's alternatives are started by its program, which explaining cannot see. */
    bool owes_nothing = is_ready && !question->demand.description->is_choice;
    bool is_started = question->device_set->started & device_bit(offer->device_id);
    *out = (struct choice){.device_id = offer->device_id,
                           .schedule = offer->contender->schedule,
                           .source = XOVER_SOURCE_MEASURED,
                           .is_ready = is_ready,
                           .movement = offer->movement,
                           .run_ns = offer->run_ns,
                           .noise_ns = offers->costs[index].noise_ns + offers->costs[index].risk_ns,
                           .startup_ns = (owes_nothing ? 0 : offer->contender->stored->startup_ns) +
                                         (is_started ? 0 : device->startup_ns)};
}

/* Lists the offers on `devices`, pricing at infinity those that cannot be taken. */
static bool list_open_offers(const struct question *question, uint32_t devices,
                             const struct rule *rule, struct offers *offers)
{
    const struct demand *demand = &question->demand;
    const struct cost_table *table = model_cost_table(question->knowledge->model, demand->shape);
    if (!table || !devices)
        return false;
    offers_list(table, question->device_set->devices, devices, demand, offers);
    for (size_t i = 0; i < offers->count; i++) {
        const struct contender *contender = offers->of[i].contender;
        if (contender->threads > question->device_set->cores ||
            contender->schedule.route.staging > question->device_set->cores ||
            (rule != &ANY &&
             !pattern_matches(demand->description, &rule->schedule, &contender->schedule)) ||
            readiness_of(question, offers->of[i].device_id, &contender->schedule) == FAILED)
            offers->costs[i].ns = INFINITY;
    }
    return true;
}

static const struct contender *stored_choice(const struct question *question,
                                             const struct cost_table *table, int residency)
{
    const struct snapshot_device *device =
        residency > CPU_ID ? question->device_set->devices[residency].results : NULL;
    if (residency == NONE || (residency != CPU_ID && !device))
        return NULL;
    return model_stored_choice(question->knowledge->model, table, question->demand.shape,
                               question->demand.extents->size, device);
}

static bool is_all_on_host(const struct demand *demand)
{
    for (size_t i = 0; demand->data && i < demand->description->argument_count; i++)
        if (demand->data[i].current != HOST || demand->data[i].home > CPU_ID)
            return false;
    return demand->data != NULL;
}

static bool choose_measured(const struct question *question, uint32_t devices,
                            const struct rule *rule, struct choice *out)
{
    const struct cost_table *table =
        model_cost_table(question->knowledge->model, question->demand.shape);
    bool stays_on_cpu = rule == &ANY && (devices & HOST) && is_all_on_host(&question->demand) &&
                        is_cpu_only(table, question->demand.extents->size);
    struct offers offers;
    if (!list_open_offers(question, stays_on_cpu ? HOST : devices, rule, &offers))
        return false;
    size_t winner = surface_choose(offers.costs, offers.count);
    if (winner == SURFACE_NO_COLUMN)
        return false;
    /* The stored choices are this same model's answers, less the slivers that noise makes. */
    const struct contender *stored = stored_choice(
        question, table,
        stays_on_cpu ? CPU_ID
                     : demand_residency(&question->demand, question->device_set->devices, devices));
    size_t first_winner = winner;
    for (size_t i = 0; stored && i < offers.count; i++)
        if (offers.of[i].contender == stored && isfinite(offers.costs[i].ns) &&
            (offers.of[winner].contender != stored ||
             offers.of[i].device_id == offers.of[first_winner].device_id))
            winner = i;
    take_offer(question, &offers, winner, out);
    return true;
}

static inline bool can_run_on_cpu(const struct question *question,
                                  const struct contender *contender)
{
    return contender->device == question->device_set->devices[CPU_ID].results &&
           contender->threads <= question->device_set->cores &&
           readiness_of(question, CPU_ID, &contender->schedule) != FAILED &&
           schedule_accepts(question->demand.description, &contender->schedule,
                            question->demand.shape);
}

/* With no transfer to price, run times alone decide. */
static const struct contender *fastest_on_cpu(const struct question *question,
                                              const struct cost_table *table)
{
    const struct demand *demand = &question->demand;
    uint64_t axes[XOVER_MAX_DIMENSIONS];
    for (size_t i = 0; i < demand->description->axis_count; i++)
        axes[i] = demand->shape[demand->description->axes[i]];
    struct surface_estimate costs[MAX_TABLE_CONTENDERS];
    surface_predict_first(table->surface, axes, demand->extents->size,
                          total_bytes(demand->description, demand->extents), table->cpu_columns,
                          costs);
    for (size_t i = 0; i < table->cpu_columns; i++)
        if (!can_run_on_cpu(question, table->contenders[i]))
            costs[i].ns = INFINITY;
    size_t winner = surface_choose(costs, table->cpu_columns);
    return winner == SURFACE_NO_COLUMN ? NULL : table->contenders[winner];
}

const struct contender *choose_quickly(const struct question *question,
                                       const struct cost_table *table)
{
    const struct knowledge *knowledge = question->knowledge;
    bool cpu_only = is_cpu_only(table, question->demand.extents->size);
    if (!table || knowledge->override_count)
        return NULL;
    if (!cpu_only && demand_residency(&question->demand, question->device_set->devices,
                                      question->device_set->allowed) != CPU_ID)
        return NULL;
    const struct contender *chosen = stored_choice(question, table, CPU_ID);
    if (!chosen || !can_run_on_cpu(question, chosen))
        chosen = cpu_only && !chosen ? fastest_on_cpu(question, table) : NULL;
    return chosen && knowledge->description->variants[chosen->schedule.variant].given->function
               ? chosen
               : NULL;
}

static size_t default_threads(const struct question *question)
{
    const struct demand *demand = &question->demand;
    double bytes = total_bytes(demand->description, demand->extents);
    double threads = fmax(bytes, demand->extents->size) / DEFAULT_WORK_PER_THREAD;
    return (size_t)fmax(1, fmin(threads, (double)question->device_set->cores));
}

static bool complete_schedule(const struct question *question, size_t device_id,
                              const struct rule *rule, size_t variant, size_t threads,
                              struct schedule *out)
{
    const struct verdicts *verdicts = &question->knowledge->verdicts;
    const struct snapshot_device *device = question->device_set->devices[device_id].results;
    const struct demand *demand = &question->demand;
    if (verdicts_doubt(verdicts, device, variant))
        return verdicts_complete(verdicts, demand->description, device, &rule->schedule, variant,
                                 demand->shape, threads, out);
    if (!pattern_complete(demand->description, &rule->schedule, variant, demand->shape, threads,
                          out))
        return false;
    if (demand->description->variants[variant].given->source)
        question->device_set->make_fit(question->device_set->user, device_id, demand,
                                       &rule->schedule, out);
    return true;
}

/* Without measurements: the first variant that fits, of those with the widest vector unit. */
static bool choose_unmeasured_on(const struct question *question, size_t device_id,
                                 const struct rule *rule, struct choice *out)
{
    const struct description *description = question->demand.description;
    size_t threads = default_threads(question);
    for (int unit = device_id == CPU_ID ? (int)question->device_set->vector_unit : 0; unit >= 0;
         unit--) {
        for (size_t i = 0; i < description->variant_count; i++) {
            const xover_variant *given = description->variants[i].given;
            struct schedule schedule;
            if (given->backend != question->device_set->devices[device_id].backend ||
                (int)given->vector_unit != unit ||
                !complete_schedule(question, device_id, rule, i, threads, &schedule))
                continue;
            enum readiness readiness = readiness_of(question, device_id, &schedule);
            if (readiness == FAILED)
                continue;
            *out = (struct choice){
                .device_id = device_id, .schedule = schedule, .is_ready = readiness == READY};
            return true;
        }
    }
    return false;
}

/* The device that holds the most of what the host lacks, or that results must go back to. */
static size_t holding_device(const struct demand *demand)
{
    size_t device_id = CPU_ID, most_bytes = 0;
    for (size_t i = 0; demand->data && i < demand->description->argument_count; i++) {
        struct array_location location = demand->data[i];
        size_t bytes = extent_bytes(demand->extents->of[i]);
        bool is_read = demand->description->arguments[i].given->access & XOVER_READ;
        if (location.home > CPU_ID)
            return (size_t)location.home;
        if (is_read && location.current && !(location.current & HOST) && bytes > most_bytes) {
            device_id = first_device(location.current);
            most_bytes = bytes;
        }
    }
    return device_id;
}

/* A route that was pinned but never measured goes with the best schedule that was. */
static bool choose_rerouted(const struct question *question, uint32_t devices,
                            const struct rule *rule, struct choice *out)
{
    struct rule plain = *rule;
    struct schedule_pattern *pattern = &plain.schedule;
    pattern->count = 0;
    for (size_t i = 0; i < rule->schedule.count; i++) {
        if (route_set(&(struct route){0}, rule->schedule.names[i], rule->schedule.values[i]))
            continue;
        memcpy(pattern->names[pattern->count], rule->schedule.names[i], sizeof *pattern->names);
        pattern->values[pattern->count++] = rule->schedule.values[i];
    }
    struct question resident = *question;
    resident.demand.data = NULL;
    if (pattern->count == rule->schedule.count ||
        !choose_measured(&resident, devices & ~(uint32_t)HOST, &plain, out))
        return false;
    *out = (struct choice){.device_id = out->device_id, .schedule = out->schedule};
    if (!pattern_set_route(question->demand.description, &rule->schedule, &out->schedule))
        return false;
    enum readiness readiness = readiness_of(question, out->device_id, &out->schedule);
    out->is_ready = readiness == READY;
    return readiness != FAILED;
}

static bool follow_rule(const struct question *question, const struct rule *rule, uint32_t among,
                        xover_source source, struct choice *out)
{
    uint32_t devices = rule_devices(rule, question->device_set->devices, among);
    size_t holder = holding_device(&question->demand);
    bool found =
        choose_measured(question, devices, rule, out) ||
        choose_rerouted(question, devices, rule, out) ||
        ((devices & device_bit(holder)) && choose_unmeasured_on(question, holder, rule, out));
    for (; devices && !found; devices &= devices - 1)
        found = choose_unmeasured_on(question, first_device(devices), rule, out);
    out->source = source;
    return found;
}

/* Without a rejection, a shape that no variant takes is the caller's mistake, and is refused. */
static bool choose_reference(const struct question *question, struct choice *out)
{
    *out = (struct choice){.device_id = CPU_ID,
                           .schedule = reference_schedule(question->demand.description),
                           .is_ready = true};
    return question->knowledge->verdicts.count > 0;
}

bool choose(const struct question *question, struct choice *out)
{
    const struct knowledge *knowledge = question->knowledge;
    const struct description *description = knowledge->description;
    const struct device_set *device_set = question->device_set;
    uint32_t allowed = question->devices & device_set->allowed;
    if (question->forced)
        return follow_rule(question, question->forced, question->devices & device_set->usable,
                           XOVER_SOURCE_FORCED, out);

    size_t holder = holding_device(&question->demand);
    for (size_t i = 0; i < knowledge->override_count; i++)
        if (override_applies(&knowledge->overrides[i], &question->demand, device_set->devices,
                             holder) &&
            follow_rule(question, &knowledge->overrides[i].rule, allowed, XOVER_SOURCE_OVERRIDE,
                        out))
            return true;

    /* Data on a device that has no results for the kernel is best worked on where it is. */
    if (holder != CPU_ID && (allowed & device_bit(holder)) &&
        !choose_measured(question, device_bit(holder), &ANY, out) &&
        choose_unmeasured_on(question, holder, &ANY, out))
        return true;

    /* A device's results alone, once the CPU's are stale, say nothing about which is faster. */
    struct choice on_cpu;
    if (choose_measured(question, allowed, &ANY, out) &&
        (out->device_id == CPU_ID || !(allowed & HOST) || out->device_id == holder ||
         choose_measured(question, HOST, &ANY, &on_cpu) ||
         !choose_unmeasured_on(question, CPU_ID, &ANY, &on_cpu)))
        return true;

    for (size_t i = 0; i < description->default_count; i++)
        if (formula_holds(&description->default_when[i], (const int64_t *)question->demand.shape) &&
            follow_rule(question, &knowledge->defaults[i], allowed, XOVER_SOURCE_DEFAULT, out))
            return true;
    return (allowed & HOST) &&
           (choose_unmeasured_on(question, CPU_ID, &ANY, out) || choose_reference(question, out));
}

void weigh_alternatives(const struct question *asked, bool may_move, struct decision *decision)
{
    struct question question = *asked;
    decision->has_moved = decision->has_ready = false;
    if (may_move && decision->wanted.source == XOVER_SOURCE_MEASURED) {
        question.demand.kept_weight = 0;
        decision->has_moved = choose(&question, &decision->moved) &&
                              decision->moved.device_id != decision->wanted.device_id &&
                              choice_ns(&decision->moved) < choice_ns(&decision->wanted);
        question = *asked;
    }
    if (decision->has_moved) {
        struct movement full = demand_movement(&question.demand, question.device_set->devices,
                                               decision->moved.device_id);
        decision->move_ns = full.upload_ns + full.download_ns + decision->moved.run_ns -
                            choice_ns(&decision->moved);
    }
    question.only_ready = true;
    if (!question.forced &&
        (!decision->wanted.is_ready || (decision->has_moved && !decision->moved.is_ready)))
        decision->has_ready = choose(&question, &decision->ready);
}

xover_status check_rejections(const struct question *question)
{
    const struct description *description = question->demand.description;
    const struct device_set *device_set = question->device_set;
    const struct rule *rule = question->forced;
    xover_status status = XOVER_OK;
    for (uint32_t rest =
             rule ? rule_devices(rule, device_set->devices, question->devices & device_set->usable)
                  : 0;
         rest; rest &= rest - 1)
        for (size_t i = 0; i < description->variant_count && !status; i++)
            status = verdicts_check(&question->knowledge->verdicts, description,
                                    device_set->devices[first_device(rest)].results,
                                    &rule->schedule, i, question->demand.shape);
    return status;
}

size_t choose_all(const struct question *question, struct choice *out, size_t capacity)
{
    struct offers offers;
    size_t count = 0;
    if (!list_open_offers(question, question->devices & question->device_set->allowed, &ANY,
                          &offers))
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
