/* Says in words what wins from which size, and by how much. */
#include "tools/command/report/sections.h"

#include <math.h>

/* How many times as long the runner-up takes, over a range of sizes. */
struct lead {
    double least, most; /* `most` is 0 if there is nothing to compare with */
    bool is_beyond_noise;
};

static void add_to_lead(struct lead *lead, struct price winner, struct price other)
{
    if (!winner.contender || !other.contender)
        return;
    double ratio = other.ns / winner.ns;
    lead->least = lead->most > 0 ? fmin(lead->least, ratio) : ratio;
    lead->most = fmax(lead->most, ratio);
    if (other.ns - winner.ns > fmax(winner.noise_ns, other.noise_ns))
        lead->is_beyond_noise = true;
}

static struct price best_elsewhere(const struct study *study, const struct ladder *ladder,
                                   const struct stop *stop, size_t device)
{
    struct price best = {0};
    for (size_t i = 0; i < study_device_count(study); i++) {
        struct price price = device_price(study, ladder, stop, i);
        if (i != device && price.contender && (!best.contender || price.ns < best.ns))
            best = price;
    }
    return best;
}

/* Over the next device or, given a `rival`, over that choice. Only measured sizes count, so that
 * no claim rests on extrapolation. */
static struct lead find_lead(const struct study *study, const struct ladder *ladder,
                             const struct snapshot_choice *first,
                             const struct snapshot_choice *last,
                             const struct snapshot_choice *rival)
{
    const struct sweep *sweep = &study->sweeps[ladder->series];
    size_t device = study_chosen(study, first)->device;
    struct lead lead = {0};
    for (const struct stop *stop = sweep->stops; stop < sweep->stops + sweep->count; stop++)
        if (stop->is_measured && stop->size >= first->min_size && stop->size <= last->max_size)
            add_to_lead(&lead, device_price(study, ladder, stop, device),
                        rival ? contender_price(study, ladder, stop, rival->contender)
                              : best_elsewhere(study, ladder, stop, device));
    return lead;
}

static void emit_lead(FILE *page, struct lead lead, bool with_least)
{
    static const double LEAST_WORTH_SAYING = 1.1;
    if (lead.most == 0)
        return;
    if (!lead.is_beyond_noise)
        emit(page, ", within the noise");
    else if (with_least && lead.least >= LEAST_WORTH_SAYING &&
             lead.most >= LEAST_WORTH_SAYING * lead.least)
        emit(page, ", by <b>%s</b> to <b>%s</b>", page_ratio(lead.least).text,
             page_ratio(lead.most).text);
    else
        emit(page, ", by up to <b>%s</b>", page_ratio(lead.most).text);
}

static void emit_label(FILE *page, const struct study *study, size_t device)
{
    emit_device(page, device, study->snapshot->devices[device].label);
}

/* With one device, the contest is between its schedules. */
static void emit_only_device(FILE *page, const struct study *study, const struct ladder *ladder)
{
    const struct snapshot_choice *first = ladder->choices, *last = first + ladder->count - 1;
    if (!study->description->is_choice) {
        emit(page, "Only ");
        emit_label(page, study, study_chosen(study, first)->device);
        emit(page, " has results: ");
    }
    emit(page, "<code>%s</code> wins ", study_chosen(study, first)->schedule);
    if (first == last) {
        emit(page, "at every size.");
        return;
    }
    emit(page, "below <b>%s</b>, and <code>%s</code> from <b>%s</b>",
         human_size(first[1].min_size).text, study_chosen(study, last)->schedule,
         human_size(last->min_size).text);
    emit_lead(page, find_lead(study, ladder, last, last, first), false);
    emit(page, ".");
}

static void emit_winners(FILE *page, const struct study *study, const struct ladder *ladder)
{
    const struct snapshot_choice *end = ladder->choices + ladder->count;
    for (const struct snapshot_choice *first = ladder->choices, *next; first < end; first = next) {
        size_t device = study_chosen(study, first)->device;
        for (next = first; next < end && study_chosen(study, next)->device == device;)
            next++;
        bool is_first = first == ladder->choices;
        emit(page, "%s", is_first ? "" : "; ");
        emit_label(page, study, device);
        if (!is_first)
            emit(page, " from <b>%s</b>", human_size(first->min_size).text);
        else if (next < end)
            emit(page, " wins below <b>%s</b>", human_size(next->min_size).text);
        else
            emit(page, " wins at every size");
        emit_lead(page, find_lead(study, ladder, first, next - 1, NULL), is_first && next == end);
    }
    emit(page, ".");
}

static bool has_several_devices(const struct study *study)
{
    const struct snapshot_kernel *stored = study->model->stored;
    return stored->contenders[0].device != stored->contenders[stored->contender_count - 1].device;
}

static void emit_rejected_devices(FILE *page, const struct study *study)
{
    const struct store_table *table = study->results->views[VIEW_REJECTED_DEVICES];
    for (size_t row = 0; row < table->row_count; row++)
        if (cell_is(table, row, "kernel", study->name))
            emit(page, "<b>Every candidate on %s was rejected.</b> ",
                 store_cell(table, row, "device")->text);
}

void emit_answer(FILE *page, const struct study *study, size_t series)
{
    const struct ladder *on_host = study_ladder(study, series, CPU_ID);
    emit_rejected_devices(page, study);
    if (!study->model) {
        emit(page, "Its results cannot be read; run <code>xover calibrate</code>.");
    } else if (!on_host) {
        emit(page, "No candidate has a result, so calls follow the kernel’s defaults.");
    } else if (!has_several_devices(study)) {
        emit_only_device(page, study, on_host);
    } else {
        emit(page, "With data on the host, ");
        emit_winners(page, study, on_host);
        for (size_t device = CPU_ID + 1; device < study_device_count(study); device++) {
            const struct ladder *ladder = study_ladder(study, series, device);
            if (!ladder)
                continue;
            emit(page, " <span class=\"resident\">With data on %s, ", ladder->residency->label);
            emit_winners(page, study, ladder);
            emit(page, "</span>");
        }
    }
}
