/* Sums the tally by routine, range of sizes and place. */
#include "tools/command/run_report.h"

#include "tools/command/command.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    RANGE_BITS = 6 /* each range of sizes is 64 times the last: squares of 4 times the side */
};

/* A rate says little about shapes that are further away than this, in doublings of the extents.
 * Past 2^8, an extent no longer changes the rate. */
static const int FARTHEST_ESTIMATE = 3, SATURATED_LOG = 8;

#define ROW "%-8s %-17s %-9s %10s %10s %12s\n"

static double mean_size(const struct tally_cell *cell)
{
    return (double)cell->size / (double)cell->calls;
}

static int range_of(const struct tally_cell *cell)
{
    return ilogb(fmax(mean_size(cell), 1)) / RANGE_BITS;
}

static bool is_own(const struct tally_cell *cell)
{
    return strcmp(cell->place, OWN_BLAS) == 0;
}

static int compare_rows(const void *left, const void *right)
{
    const struct tally_cell *one = left, *other = right;
    if (one->routine != other->routine)
        return one->routine - other->routine;
    return range_of(one) != range_of(other) ? range_of(one) - range_of(other)
                                            : strcmp(other->place, one->place);
}

static int saturate(int log_extent)
{
    return log_extent < SATURATED_LOG ? log_extent : SATURATED_LOG;
}

/* From the rate of the program's own BLAS at the most similar shapes that it ran. NaN if none. */
static double estimate_own_ns(const struct tally_cell *cells, size_t count,
                              const struct tally_cell *cell)
{
    if (is_own(cell))
        return (double)cell->ns;
    double ns = NAN;
    int least_distance = FARTHEST_ESTIMATE + 1;
    for (const struct tally_cell *other = cells; other < cells + count; other++) {
        int distance = 0;
        for (size_t i = 0; i < 3; i++)
            distance += abs(saturate(other->log_extents[i]) - saturate(cell->log_extents[i]));
        if (other->routine == cell->routine && distance < least_distance && other->size &&
            is_own(other)) {
            least_distance = distance;
            ns = (double)other->ns / (double)other->size * (double)cell->size;
        }
    }
    return ns;
}

struct sum {
    uint64_t calls;
    double ns, own_ns;
};

static void print_sum(const char *routine, const char *sizes, const char *place, struct sum sum)
{
    char calls[24];
    snprintf(calls, sizeof calls, "%llu", (unsigned long long)sum.calls);
    fprintf(stderr, ROW, routine, sizes, place, calls, human_ns(sum.ns).text,
            isnan(sum.own_ns) ? "unknown" : human_ns(sum.own_ns).text);
}

static void print_table(const struct tally_cell *cells, size_t count)
{
    struct sum total = {0}, row = {0};
    fprintf(stderr, "\n" ROW, "routine", "multiplications", "ran on", "calls", "time", "own BLAS");
    for (size_t i = 0; i < count; i++) {
        row.calls += cells[i].calls;
        row.ns += (double)cells[i].ns;
        row.own_ns += estimate_own_ns(cells, count, &cells[i]);
        if (i + 1 < count && compare_rows(&cells[i], &cells[i + 1]) == 0)
            continue;
        const int bits = range_of(&cells[i]) * RANGE_BITS;
        char sizes[2 * sizeof(struct figure) + 4];
        snprintf(sizes, sizeof sizes, "%s to %s", human_size(bits ? ldexp(1, bits) : 0).text,
                 human_size(ldexp(1, bits + RANGE_BITS)).text);
        print_sum(blas_traits[cells[i].routine].kernel->name, sizes, cells[i].place, row);
        total = (struct sum){total.calls + row.calls, total.ns + row.ns, total.own_ns + row.own_ns};
        row = (struct sum){0};
    }
    print_sum("all", "", "", total);
    fprintf(
        stderr,
        "The last column is estimated from the similar calls that the program's own BLAS ran.\n");
}

void run_report_print(const struct tally *tally, const char *program)
{
    struct tally_cell *cells = calloc(TALLY_CELLS, sizeof *cells);
    if (!cells) {
        complain_that("out of host memory");
        return;
    }
    /* Copied, since a process that the program left behind may still be counting. */
    size_t count = 0;
    for (size_t i = 0; i < TALLY_CELLS; i++) {
        memcpy(&cells[count], &tally->cells[i], sizeof *cells);
        cells[count].place[sizeof cells->place - 1] = '\0';
        count += cells[count].calls && cells[count].routine < ROUTINE_COUNT;
    }
    qsort(cells, count, sizeof *cells, compare_rows);
    if (count)
        print_table(cells, count);
    else
        complain_that("no call of gemm, syrk or trsm was caught. Either %s made none, or its BLAS "
                      "is linked statically or called only from "
                      "inside its own library, as by OpenBLAS's LAPACK; or it is set-user-ID, or "
                      "clears its environment",
                      program);
    free(cells);
    if (tally->uncounted_calls)
        complain_that("%llu calls are left out, for too many different shapes",
                      (unsigned long long)tally->uncounted_calls);
    for (size_t i = 0; i < ROUTINE_COUNT; i++)
        if (tally->has_hindrance[i])
            complain_that("%s was passed on: %.*s", blas_traits[i].kernel->name, TALLY_TEXT_BYTES,
                          tally->hindrances[i]);
}
