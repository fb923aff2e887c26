/* Turns a source file's kernels into a header and the C file behind it. */
#ifndef XOVER_GENERATE_EMIT_H
#define XOVER_GENERATE_EMIT_H

#include "tools/generate/kernel.h"

struct settings {
    const char *package;
    const char *nvrtc_path; /* NULL: no PTX */
    const char *salt;       /* whatever else decides the CPU code, such as the compiler's flags */
};

struct emitted {
    const char *header, *code;
};

/* The code includes the header as STEM.xover.h, and will be written to `code_path`. */
struct emitted emit_source(const struct source *source, const struct settings *settings,
                           const char *stem, const char *code_path);

/* A C file that makes a module of every kernel of the sources. */
const char *emit_module(const struct source *sources, size_t count);

#endif
