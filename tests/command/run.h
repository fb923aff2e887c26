/* Running the real xover command in a test's scratch folder, on made-up results. */
#ifndef XOVER_TESTS_COMMAND_RUN_H
#define XOVER_TESTS_COMMAND_RUN_H

#include "tests/db/fixture.h"

#include <xover/describe.h>

#include <jansson.h>
#include <string.h>

extern const xover_kernel scale_kernel; /* test.scale, from module.c */

/* It lasts until the next run. */
struct outcome {
    int status;
    char out[1 << 18], err[1 << 14];
};

/* Runs a line of shell in which `xover` is the command and XOVER_DB is x.db. */
const struct outcome *run_shell(const char *line);

/* Likewise, but stdout is a terminal. */
const struct outcome *run_on_terminal(const char *line);

const char *succeed(const char *line);                        /* gives stdout */
json_t *succeed_with_json(const char *line);                  /* the caller releases it */
void refuse(const char *line, int status, const char *cause); /* and prints nothing to stdout */

void assert_fits_page(const char *text);

/* Gives this machine a made-up GPU in x.db, with results for test.scale. The CPU takes 1 ns an
 * element. The GPU takes 10 us + 0.1 ns, each transfer 5 us + 0.2 ns, and starting it 0.2 s. */
void plant_results(const char *profile, const char *gpu_name);
enum {
    PLANTED_CROSSOVER = 40000 /* from the host: n = 20000 + n / 2 */
};

#endif
