/* A program with one choice, for `xover calibrate --` to run.
 * Usage: planted_program LEAST MOST CALLS [save | kill], of which the first two are sizes. */
#include "tools/bench/learning/programs.h"

#include <xover/tuner.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **words)
{
    if (count < 4)
        return EXIT_FAILURE;
    struct planted planted = program_make(CPU_AND_GPU, 1);
    planted.least = strtod(words[1], NULL);
    planted.most = strtod(words[2], NULL);
    xover_context *ctx;
    xover_choice *choice;
    if (xover_open(NULL, &ctx) || planted_choice(&planted, ctx, NULL, &choice))
        return EXIT_FAILURE;
    planted_run(&planted, choice, strtoul(words[3], NULL, 10));
    if (count > 4 && strcmp(words[4], "kill") == 0)
        raise(SIGKILL);
    xover_status status = count > 4 ? xover_save(ctx) : XOVER_OK;
    xover_close(ctx);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
