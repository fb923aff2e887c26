/* What `xover run --report` counts. The command makes a file of this form, and names it in the
 * environment; every process of the program maps it and adds to it, so a crash loses nothing. */
#ifndef XOVER_TOOLS_BLAS_TALLY_H
#define XOVER_TOOLS_BLAS_TALLY_H

#include "kernels/blas/call.h"

#include <stdatomic.h>

#define TALLY_VARIABLE "XOVER_BLAS_TALLY"
#define OWN_BLAS "own BLAS" /* the place of the calls that xover passed on */

enum {
    TALLY_CELLS = 65536, /* only the pages that are used take memory */
    TALLY_TEXT_BYTES = 256
};

/* The calls of one routine in one place, whose three extents have the same highest bits. */
struct tally_cell {
    _Atomic uint64_t key; /* 0: unused */
    _Atomic uint64_t calls, ns, size;
    uint8_t routine, log_extents[3];
    char place[16];
};

struct tally {
    _Atomic uint64_t uncounted_calls; /* for which no cell was left */
    /* For each routine that xover cannot take, the reason. */
    atomic_bool has_hindrance[ROUTINE_COUNT];
    char hindrances[ROUTINE_COUNT][TALLY_TEXT_BYTES];
    struct tally_cell cells[TALLY_CELLS];
};

/* NULL unless the environment names one. */
struct tally *tally_open(void);

void tally_add(struct tally *tally, enum blas_routine routine, const double extents[3],
               const char *place, uint64_t ns);
void tally_note_hindrance(struct tally *tally, enum blas_routine routine, const char *reason);

#endif
