/* Has Clang parse a source file, and the expressions in its clauses too. */
#ifndef XOVER_GENERATE_PARSE_H
#define XOVER_GENERATE_PARSE_H

#include "tools/generate/pragma.h"
#include "tools/generate/read/reader.h"

/* A function with `#pragma xover` above it. */
struct marked {
    const char *name;
    struct list clauses;
    struct place place; /* of its first pragma */
    size_t begin, end;  /* of its pragmas, in the file */
};

/* The unit has three more functions for a marked function F:
 *     xover_clauses_F has a statement for each expression of its clauses, `reduce` aside;
 *     xover_combine_F and xover_identity_F are there if it has `reduce`. */
struct parsed {
    struct unit unit;
    struct list marked;
    struct list headers; /* the paths of those that it includes, the system's aside */
};

struct parsed parse_source(const char *path, const struct list *options);
void close_unit(struct unit *unit);

/* marks.c */
struct list find_marked(const struct unit *unit, CXFile file);

/* probes.c: the source's text, with those three functions below each kernel's pragmas. */
const char *with_probes(const struct unit *unit, const char *text, const struct list *marked);

#endif
