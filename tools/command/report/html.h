/* Writing markup, such that text from the database can only ever be text. */
#ifndef XOVER_TOOLS_COMMAND_REPORT_HTML_H
#define XOVER_TOOLS_COMMAND_REPORT_HTML_H

#include "tools/command/command.h"

#include <stdio.h>

/* Like fprintf, but every %s is escaped, for an element or a quoted attribute: markup can come only
 * from the format. It knows %s, %d, %zu, %% and the conversions of a double. */
void emit(FILE *page, const char *format, ...) __attribute__((format(printf, 2, 3)));

struct figure page_ns(double ns);       /* "84 ns", "1.25 µs" */
struct figure page_ratio(double ratio); /* "1.04×", "2.5×", "310×" */

/* A device's colour, dashes and mark: the class dN and the shape #markN. */
size_t device_look(size_t device);

/* The device's label, after its mark. */
void emit_device(FILE *page, size_t device, const char *label);

/* The marks and hatchings that the page's pictures refer to. */
void emit_shared_shapes(FILE *page);

#endif
