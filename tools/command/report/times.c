/* Draws time against size for each device, with the crossovers and a table of the choices. */
#include "tools/command/report/axes.h"
#include "tools/command/report/sections.h"

#include <float.h>
#include <math.h>

/* A choice narrower than this share of the plot has no room for its number. */
static const double NUMBERED_WIDTH_PCT = 4;
/* A crossover further right than this is labelled on its left. */
static const double LAST_LABEL_PCT = 70;

struct plot {
    FILE *page;
    const struct study *study;
    const struct ladder *ladder;
    const struct sweep *sweep;
    struct axes axes;
};

/* Between which sizes a crossover lies, given the noise. */
struct doubt {
    double low_size, high_size; /* DBL_MAX: no end */
};

static const char *residency_name(const struct ladder *ladder)
{
    return ladder->residency ? ladder->residency->label : "the host";
}

static struct doubt find_doubt(const struct plot *plot, const struct snapshot_choice *choice)
{
    const struct store_table *table = plot->study->results->views[VIEW_CROSSOVERS];
    const char *residency = plot->ladder->residency ? plot->ladder->residency->label : "host";
    for (size_t row = 0; row < table->row_count; row++) {
        const struct store_cell *high = store_cell(table, row, "high_size");
        if (store_cell(table, row, "size")->number == choice->min_size &&
            cell_is(table, row, "kernel", plot->study->name) &&
            cell_is(table, row, "series", choice->series) &&
            cell_is(table, row, "residency", residency))
            return (struct doubt){store_cell(table, row, "low_size")->number,
                                  high->type == CELL_NULL ? DBL_MAX : high->number};
    }
    return (struct doubt){choice->min_size, choice->min_size};
}

/* A path through the prices, moved by `noises` times their noise. It may run backwards. */
static void emit_points(const struct plot *plot, const struct price *prices, size_t begin,
                        size_t end, double noises)
{
    size_t count = end > begin ? end - begin : begin - end;
    for (size_t i = 0; i < count; i++) {
        size_t at = end > begin ? begin + i : begin - 1 - i;
        emit(plot->page, "%.2f,%.2f ", axes_x_pct(&plot->axes, plot->sweep->stops[at].size),
             axes_y_pct(&plot->axes, prices[at].ns + noises * prices[at].noise_ns));
    }
}

/* It breaks where nothing can take the call. */
static void emit_curve(const struct plot *plot, const struct price *prices, size_t device,
                       bool is_main)
{
    for (size_t begin = 0, end; begin < plot->sweep->count; begin = end + 1) {
        for (end = begin; end < plot->sweep->count && prices[end].contender;)
            end++;
        if (end == begin)
            continue;
        if (is_main) {
            emit(plot->page, "<polygon class=\"noise d%zu\" points=\"", device_look(device));
            emit_points(plot, prices, begin, end, 1);
            emit_points(plot, prices, end, begin, -1);
            emit(plot->page, "\"/>");
        }
        emit(plot->page, "<polyline class=\"%s d%zu\" points=\"", is_main ? "curve" : "schedule",
             device_look(device));
        emit_points(plot, prices, begin, end, 0);
        emit(plot->page, "\"/>\n");
    }
}

static void emit_curves(const struct plot *plot)
{
    const struct sweep *sweep = plot->sweep;
    struct price prices[MAX_STOPS];
    emit(plot->page, "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\">\n");
    for (size_t i = 0; i < plot->ladder->count; i++) {
        const struct snapshot_choice *choice = &plot->ladder->choices[i];
        for (size_t j = 0; j < sweep->count; j++)
            prices[j] =
                contender_price(plot->study, plot->ladder, &sweep->stops[j], choice->contender);
        emit_curve(plot, prices, study_chosen(plot->study, choice)->device, false);
    }
    for (size_t device = study_device_count(plot->study); device-- > 0;) {
        for (size_t j = 0; j < sweep->count; j++)
            prices[j] = device_price(plot->study, plot->ladder, &sweep->stops[j], device);
        emit_curve(plot, prices, device, true);
    }
    emit(plot->page, "</svg>\n");
}

static void emit_marks(const struct plot *plot, size_t device)
{
    emit(plot->page, "<g class=\"marks d%zu\">", device_look(device));
    for (size_t i = 0; i < plot->sweep->count; i++) {
        const struct stop *stop = &plot->sweep->stops[i];
        struct price price = device_price(plot->study, plot->ladder, stop, device);
        double ns =
            price.contender ? measured_ns(plot->study, plot->ladder, stop, price.contender) : 0;
        if (ns > 0)
            emit(plot->page, "<use href=\"#mark%zu\" x=\"%.2f%%\" y=\"%.2f%%\"/>",
                 device_look(device), axes_x_pct(&plot->axes, stop->size),
                 axes_y_pct(&plot->axes, ns));
    }
    emit(plot->page, "</g>\n");
}

/* The strip above the plot, whose numbers are the table's rows. */
static void emit_strip(const struct plot *plot)
{
    for (size_t i = 0; i < plot->ladder->count; i++) {
        const struct snapshot_choice *choice = &plot->ladder->choices[i];
        double left = axes_x_pct(&plot->axes, choice->min_size);
        double width = axes_x_pct(&plot->axes, choice->max_size + 1) - left;
        emit(plot->page,
             "<g class=\"strip d%zu\"><rect x=\"%.2f%%\" width=\"%.2f%%\" y=\"-29\" "
             "height=\"18\"/>",
             device_look(study_chosen(plot->study, choice)->device), left, fmax(0, width));
        if (width >= NUMBERED_WIDTH_PCT)
            emit(plot->page, "<text x=\"%.2f%%\" y=\"-16\">%zu</text>", left + width / 2, i + 1);
        emit(plot->page, "</g>\n");
    }
}

static void emit_crossovers(const struct plot *plot)
{
    int label_count = 0;
    for (size_t i = 1; i < plot->ladder->count; i++) {
        const struct snapshot_choice *choice = &plot->ladder->choices[i];
        bool is_of_devices = study_chosen(plot->study, choice)->device !=
                             study_chosen(plot->study, choice - 1)->device;
        struct doubt doubt = find_doubt(plot, choice);
        double x = axes_x_pct(&plot->axes, choice->min_size);
        double left = axes_x_pct(&plot->axes, doubt.low_size);
        emit(plot->page,
             "<g class=\"crossover%s\"><rect x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"/>"
             "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"-11\" y2=\"100%%\"/>",
             is_of_devices ? " of-devices" : "", left,
             fmax(0, axes_x_pct(&plot->axes, doubt.high_size) - left), x, x);
        /* The curves rise, so the room is at the top on the left, and at the foot on the right. */
        bool is_late = x > LAST_LABEL_PCT;
        int shift = 14 * (label_count % 3);
        label_count += is_of_devices;
        if (is_of_devices)
            emit(plot->page,
                 "<text x=\"%.2f%%\" y=\"%s\" dx=\"%d\" dy=\"%d\" text-anchor=\"%s\">%s</text>", x,
                 is_late ? "100%" : "0", is_late ? -5 : 5, is_late ? -7 - shift : 15 + shift,
                 is_late ? "end" : "start", human_size(choice->min_size).text);
        emit(plot->page, "</g>\n");
    }
}

static void emit_values(const struct plot *plot, const struct stop *stop)
{
    const struct study *study = plot->study;
    size_t winner = study_chosen(study, ladder_choice(plot->ladder, stop->size))->device;
    struct price best = device_price(study, plot->ladder, stop, winner);
    char shape[SHAPE_TEXT_BYTES];
    shape_format(study->description, stop->shape, shape);
    emit(plot->page, "size %s: %s", human_size(stop->size).text, shape);
    for (size_t device = 0; device < study_device_count(study); device++) {
        struct price price = device_price(study, plot->ladder, stop, device);
        if (!price.contender)
            continue;
        emit(plot->page, "\n%s: %s ± %.0f%%", study->snapshot->devices[device].label,
             page_ns(price.ns).text, ceil(100 * price.noise_ns / price.ns));
        if (device == winner)
            emit(plot->page, ", chosen");
        else if (best.contender)
            emit(plot->page, ", %s as long", page_ratio(price.ns / best.ns).text);
        emit(plot->page, "%s\n    %s",
             measured_ns(study, plot->ladder, stop, price.contender) > 0 ? "" : " (predicted)",
             price.contender->stored->schedule);
    }
}

/* Each stop answers to the pointer as far as halfway to its neighbours. */
static void emit_spots(const struct plot *plot)
{
    const struct stop *stops = plot->sweep->stops;
    double left = 0;
    for (size_t i = 0; i < plot->sweep->count; i++) {
        double x = axes_x_pct(&plot->axes, stops[i].size);
        double right =
            i + 1 < plot->sweep->count ? (x + axes_x_pct(&plot->axes, stops[i + 1].size)) / 2 : 100;
        emit(plot->page,
             "<i class=\"spot\" style=\"left:%.2f%%;width:%.2f%%;--at:%.0f%%\" title=\"", left,
             right - left, right > left ? 100 * (x - left) / (right - left) : 0);
        emit_values(plot, &stops[i]);
        emit(plot->page, "\"></i>\n");
        left = right;
    }
}

static void emit_choices(const struct plot *plot)
{
    FILE *page = plot->page;
    emit(page, "<table class=\"choices\"><tr><th><th>from size<th>device<th>schedule\n");
    for (size_t i = 0; i < plot->ladder->count; i++) {
        const struct snapshot_choice *choice = &plot->ladder->choices[i];
        const struct snapshot_contender *chosen = study_chosen(plot->study, choice);
        struct doubt doubt = find_doubt(plot, choice);
        emit(page, "<tr><td>%zu<td>%s", i + 1, human_size(choice->min_size).text);
        if (doubt.high_size == DBL_MAX)
            emit(page, " <small>%s or more</small>", human_size(doubt.low_size).text);
        else if (doubt.high_size > doubt.low_size)
            emit(page, " <small>%s to %s</small>", human_size(doubt.low_size).text,
                 human_size(doubt.high_size).text);
        emit(page, "<td>");
        emit_device(page, chosen->device, plot->study->snapshot->devices[chosen->device].label);
        emit(page, "<td><code>%s</code>\n", chosen->schedule);
    }
    emit(page, "</table>");
}

static void emit_plot(const struct plot *plot)
{
    FILE *page = plot->page;
    emit(page,
         "<figure><figcaption>Data on %s</figcaption>\n<div class=\"plot chart\" role=\"group\" "
         "aria-label=\"Time against size, with data on %s\"><svg aria-hidden=\"true\">\n",
         residency_name(plot->ladder), residency_name(plot->ladder));
    emit_axes(page, &plot->axes);
    emit_strip(plot);
    emit_crossovers(plot);
    emit_curves(plot);
    for (size_t device = study_device_count(plot->study); device-- > 0;)
        emit_marks(plot, device);
    emit(page, "</svg>\n");
    emit_spots(plot);
    emit(page, "</div>\n");
    emit_choices(plot);
    emit(page, "</figure>\n");
}

/* Every residency gets the same axes, so that the eye can compare them. Also finds the devices
 * that have a curve. */
static struct axes find_axes(const struct study *study, size_t series, uint32_t *devices)
{
    const struct sweep *sweep = &study->sweeps[series];
    double min_ns = DBL_MAX, max_ns = 0;
    for (size_t residency = 0; residency < study_device_count(study); residency++) {
        const struct ladder *ladder = study_ladder(study, series, residency);
        for (size_t device = 0; ladder && device < study_device_count(study); device++) {
            for (size_t i = 0; i < sweep->count; i++) {
                struct price price = device_price(study, ladder, &sweep->stops[i], device);
                if (!price.contender)
                    continue;
                min_ns = fmin(min_ns, price.ns);
                max_ns = fmax(max_ns, price.ns);
                *devices |= device_bit(device);
            }
        }
    }
    return axes_covering(sweep->stops[0].size, sweep->stops[sweep->count - 1].size, min_ns, max_ns);
}

static void emit_legend(FILE *page, const struct study *study, uint32_t devices)
{
    emit(page, "<ul class=\"legend\">");
    for (; devices; devices &= devices - 1) {
        size_t index = first_device(devices);
        const struct snapshot_device *device = &study->snapshot->devices[index];
        emit(page,
             "<li><svg class=\"d%zu\" aria-hidden=\"true\"><path class=\"curve\" d=\"M0 6h32\"/>"
             "<use class=\"marks\" href=\"#mark%zu\" x=\"16\" y=\"6\"/></svg>%s%s",
             device_look(index), device_look(index), device->label,
             index != CPU_ID && !device->is_gpu ? " (really the CPU)" : "");
    }
    emit(page, "</ul>\n");
}

void emit_times(FILE *page, const struct study *study, size_t series)
{
    uint32_t devices = 0;
    struct plot plot = {page, study, NULL, &study->sweeps[series],
                        find_axes(study, series, &devices)};
    emit_legend(page, study, devices);
    emit(page, "<div class=\"figures\">\n");
    for (size_t residency = 0; residency < study_device_count(study); residency++) {
        plot.ladder = study_ladder(study, series, residency);
        if (plot.ladder && (residency == CPU_ID || (devices & device_bit(residency))))
            emit_plot(&plot);
    }
    emit(page, "</div>\n");
}
