/* Draws a call's upload, run and download as stacked bars, at several sizes. */
#include "tools/command/report/sections.h"

#include "src/core/division.h"

#include <math.h>

enum {
    MAX_BARS = 6,
    PART_COUNT = 3
};

static const char *const PARTS[PART_COUNT] = {"upload", "run", "download"};

/* Bars show shares, not times: times span too many powers of ten, and logarithms do not stack. */
static void emit_bar(FILE *page, const struct study *study, const struct ladder *ladder,
                     const struct stop *stop, struct price price)
{
    const double parts_ns[PART_COUNT] = {price.upload_ns, price.run_ns, price.download_ns};
    char shape[SHAPE_TEXT_BYTES];
    shape_format(study->description, stop->shape, shape);
    emit(page, "<tr class=\"spot\" title=\"size %s: %s\n%s", human_size(stop->size).text, shape,
         price.contender->stored->schedule);
    for (size_t i = 0; i < PART_COUNT; i++)
        emit(page, "\n%s %s", PARTS[i], page_ns(parts_ns[i]).text);
    size_t count = division_estimate(study->description, &price.contender->schedule, stop->shape);
    if (count > 1)
        emit(page, "\nin about %zu parts that overlap", count);
    if (price.saved_ns > 0)
        emit(page, "\n%s less than with one plain copy each way", page_ns(price.saved_ns).text);
    emit(page, "\nin all %s\"><th>%s<td><svg aria-hidden=\"true\">", page_ns(price.ns).text,
         human_size(stop->size).text);
    double left = 0;
    for (size_t i = 0; i < PART_COUNT; i++) {
        double width = 100 * parts_ns[i] / price.ns;
        emit(page, "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"/>", PARTS[i],
             left, width);
        left += width;
    }
    struct price on_cpu = device_price(study, ladder, stop, CPU_ID);
    emit(page, "</svg><td>%s<td>%s\n", page_ns(price.ns).text,
         on_cpu.contender ? page_ns(on_cpu.ns).text : "");
}

static void emit_head(FILE *page, const struct study *study, size_t device)
{
    emit(page, "<figure><figcaption>Where the time goes on ");
    emit_device(page, device, study->snapshot->devices[device].label);
    emit(page, "<small>Shares of a call with data on the host</small></figcaption>\n"
               "<table class=\"parts chart\"><tr><th>size<th><th>in "
               "all<th>on cpu\n");
}

static void emit_foot(FILE *page)
{
    emit(page, "</table><ul class=\"legend\">");
    for (size_t i = 0; i < PART_COUNT; i++)
        emit(
            page,
            "<li><svg aria-hidden=\"true\"><rect class=\"%s\" width=\"32\" height=\"12\"/></svg>%s",
            PARTS[i], PARTS[i]);
    emit(page, "</ul></figure>\n");
}

void emit_parts(FILE *page, const struct study *study, size_t series, size_t device)
{
    const struct ladder *ladder = study_ladder(study, series, CPU_ID);
    const struct sweep *sweep = &study->sweeps[series];
    if (!ladder || device == CPU_ID)
        return;
    int first = (int)ceil(log2(sweep->stops[0].size));
    int last = (int)floor(log2(sweep->stops[sweep->count - 1].size));
    int step = 1 + (last - first) / MAX_BARS;
    size_t count = 0;
    for (int power = first + (last - first) % step; power <= last; power += step) {
        struct stop stop;
        if (!study_stop(study, series, ldexp(1, power), &stop))
            continue;
        struct price price = device_price(study, ladder, &stop, device);
        if (!price.contender)
            continue;
        if (count++ == 0)
            emit_head(page, study, device);
        emit_bar(page, study, ladder, &stop, price);
    }
    if (count)
        emit_foot(page);
}
