/* Putting a finished page in a file. */
#ifndef XOVER_TOOLS_COMMAND_REPORT_SAVE_H
#define XOVER_TOOLS_COMMAND_REPORT_SAVE_H

#include <stddef.h>

/* Returns an exit status, having complained unless it is EXIT_DONE. A file is replaced whole or
 * left as it was, and a database is never replaced. The path "-" is stdout. */
int save_page(const char *path, const char *text, size_t bytes);

#endif
