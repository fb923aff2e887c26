/* Logarithmic axes of size and time. Places are percentages of the plot, so that a picture fits any
 * width while its text keeps one size. */
#ifndef XOVER_TOOLS_COMMAND_REPORT_AXES_H
#define XOVER_TOOLS_COMMAND_REPORT_AXES_H

#include <stdio.h>

struct axes {
    double min_size, max_size, min_ns, max_ns; /* all positive, and each max above its min */
};

/* The axes that cover these ranges, whatever they are; time runs between powers of ten. */
struct axes axes_covering(double min_size, double max_size, double min_ns, double max_ns);

/* From the left and from the top. A value beyond an end is put at that end. */
double axes_x_pct(const struct axes *axes, double size);
double axes_y_pct(const struct axes *axes, double ns);

/* The grid and its labels, as SVG. */
void emit_axes(FILE *page, const struct axes *axes);

#endif
