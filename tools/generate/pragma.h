/* The grammar of `#pragma xover`. What its names and expressions mean is in clauses.c. */
#ifndef XOVER_GENERATE_PRAGMA_H
#define XOVER_GENERATE_PRAGMA_H

#include "tools/generate/text.h"

enum clause_kind {
    CLAUSE_MAP, /* three phrases for each index: its first value, its name and its end */
    CLAUSE_OUT,
    CLAUSE_INOUT,
    CLAUSE_ACCUMULATE,
    CLAUSE_UNIQUE,
    CLAUSE_IN_PLACE,
    CLAUSE_REDUCE,
    CLAUSE_ALLOW,
    CLAUSE_HALO,
    CLAUSE_RANGE,
    CLAUSE_INPUTS,
    CLAUSE_TOLERANCE,
    CLAUSE_SIZES,
    CLAUSE_SHAPE, /* two phrases for each dimension: its name and its value */
    CLAUSE_REQUIRE,
    CLAUSE_DEFAULT,
    CLAUSE_KINDS
};

/* A name or an expression in a clause. Its brackets are balanced, and it is on one line. */
struct phrase {
    const char *text;
    struct place place;
    bool is_expression;
    struct node *value; /* of an expression, once Clang has read it */
};

struct clause {
    enum clause_kind kind;
    struct place place;
    struct list phrases;
};

/* Adds the clauses that follow "#pragma xover" at `text`, whose place is given, to those of the
 * lines before it. Returns where the directive ends. */
const char *read_pragma(const char *text, struct place place, struct list *clauses);

const struct clause *find_clause(const struct list *clauses, enum clause_kind kind); /* or NULL */

static inline struct phrase *phrase_of(const struct clause *clause, size_t index)
{
    return index < clause->phrases.count ? clause->phrases.items[index] : NULL;
}

#endif
