/* Places and draws logarithmic axes. */
#include "tools/command/report/axes.h"

#include "tools/command/report/html.h"

#include <math.h>

enum {
    MAX_SIZE_LABELS = 6, /* that fit a narrow screen */
    MAX_TIME_LABELS = 10
};

static const double SHORTEST_NS = 0.1, LONGEST_NS = 1e15; /* beyond any real call */

struct axes axes_covering(double min_size, double max_size, double min_ns, double max_ns)
{
    struct axes axes = {.min_size = fmax(1, min_size)};
    axes.max_size = fmax(2 * axes.min_size, max_size);
    axes.min_ns = pow(10, floor(log10(fmin(LONGEST_NS, fmax(SHORTEST_NS, min_ns)))));
    axes.max_ns = pow(10, ceil(log10(fmax(2 * axes.min_ns, fmin(LONGEST_NS, max_ns)))));
    return axes;
}

static double place_pct(double value, double low, double high)
{
    return 100 * log(fmin(high, fmax(low, value)) / low) / log(high / low);
}

double axes_x_pct(const struct axes *axes, double size)
{
    return place_pct(size, axes->min_size, axes->max_size);
}

double axes_y_pct(const struct axes *axes, double ns)
{
    return 100 - place_pct(ns, axes->min_ns, axes->max_ns);
}

static void emit_sizes(FILE *page, const struct axes *axes)
{
    static const int STEPS[] = {1, 2, 4, 5, 10, 20}; /* in doublings; they land on 1Mi */
    int first = (int)ceil(log2(axes->min_size)), last = (int)floor(log2(axes->max_size));
    const int *step = STEPS;
    while (step + 1 < STEPS + XOVER_COUNT(STEPS) && (last - first) / *step >= MAX_SIZE_LABELS)
        step++;
    for (int power = (first + *step - 1) / *step * *step; power <= last; power += *step) {
        double x = axes_x_pct(axes, ldexp(1, power));
        emit(page,
             "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>"
             "<text x=\"%.2f%%\" y=\"100%%\" dy=\"16\" text-anchor=\"middle\">%s</text>",
             x, x, x, human_size(ldexp(1, power)).text);
    }
}

static void emit_decades(FILE *page, const struct axes *axes)
{
    int first = (int)lround(log10(axes->min_ns)), last = (int)lround(log10(axes->max_ns));
    for (int power = first; power <= last; power += 1 + (last - first) / MAX_TIME_LABELS) {
        double y = axes_y_pct(axes, pow(10, power));
        emit(page,
             "<line x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>"
             "<text x=\"-6\" y=\"%.2f%%\" dy=\"4\" text-anchor=\"end\">%s</text>",
             y, y, y, page_ns(pow(10, power)).text);
    }
}

void emit_axes(FILE *page, const struct axes *axes)
{
    emit(page, "<g class=\"axes\">");
    emit_sizes(page, axes);
    emit_decades(page, axes);
    emit(page, "<text x=\"50%%\" y=\"100%%\" dy=\"32\" text-anchor=\"middle\">size</text>"
               "<text x=\"-6\" y=\"-16\" text-anchor=\"end\">choice</text></g>\n");
}
