/* What the commands that use a worker share: options, Ctrl-C, and the progress line. */
#ifndef XOVER_TOOLS_COMMAND_SUPERVISE_H
#define XOVER_TOOLS_COMMAND_SUPERVISE_H

#include "tools/command/command.h"

#include <xover/tuner.h>

struct supervision {
    xover_calibrate_options options; /* without kernels or shapes */
    const char **modules;
    bool shows_progress, is_terminal, has_line;
    double printed_s;
    double elapsed_s; /* and timings, as last reported */
    uint64_t timings;
};

/* False, having complained, if memory ran out. *supervision must stay where it is. */
bool supervision_begin(struct supervision *supervision, const struct invocation *invocation,
                       bool shows_progress);

/* Clears the progress line, so that something else can be printed. */
void supervision_make_room(struct supervision *supervision);

void supervision_end(struct supervision *supervision);

/* Complains with xover_last_error(), and gives the exit status for a failure of the tuner. */
int supervision_complain(struct supervision *supervision, xover_status status);

#endif
