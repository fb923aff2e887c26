/* The report of `xover run`. */
#ifndef XOVER_TOOLS_COMMAND_RUN_REPORT_H
#define XOVER_TOOLS_COMMAND_RUN_REPORT_H

#include "tools/blas/tally.h"

/* To standard error, since standard output is the program's. */
void run_report_print(const struct tally *tally, const char *program);

#endif
