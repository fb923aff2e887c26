/* The parts of the page. Each writes nothing where it has nothing to show. */
#ifndef XOVER_TOOLS_COMMAND_REPORT_SECTIONS_H
#define XOVER_TOOLS_COMMAND_REPORT_SECTIONS_H

#include "tools/command/report/html.h"
#include "tools/command/report/study.h"

struct report {
    const struct invocation *invocation;
    struct results results;
    struct snapshot *snapshot;
    struct store_table *all_kernels; /* VIEW_KERNELS, of every machine and profile */
    struct study *studies;           /* of the calibrated kernels among those asked for */
    size_t study_count;
};

void emit_page(FILE *page, const struct report *report);

/* In words: what wins from which size, and by how much. */
void emit_answer(FILE *page, const struct study *study, size_t series);

/* Time against size, for each residency, with the choices. */
void emit_times(FILE *page, const struct study *study, size_t series);

/* Upload, run and download on one device, for data on the host. */
void emit_parts(FILE *page, const struct study *study, size_t series, size_t device);

/* Tile width against size on one device. */
void emit_tiles(FILE *page, const struct study *study, size_t series, size_t device);

#endif
