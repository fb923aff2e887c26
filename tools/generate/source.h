/* What a user's source file says: its definitions, and the kernels among them. */
#ifndef XOVER_GENERATE_SOURCE_H
#define XOVER_GENERATE_SOURCE_H

#include "tools/generate/token.h"

#include <xover/describe.h>

enum definition_kind {
    DEFINITION_DIRECTIVE,
    DEFINITION_TYPE,
    DEFINITION_CONSTANT,
    DEFINITION_HELPER,
    DEFINITION_KERNEL
};

struct definition {
    enum definition_kind kind;
    struct span all;              /* without a leading `static` or `inline` */
    struct token *name;           /* of a function or a macro */
    struct span parameters, body; /* of a function; the body has its braces */
    bool has_local_array;         /* of a function */
    struct kernel *kernel;
};

struct type {
    const char *name, *enumerator;
    const char *member; /* of xover_value; NULL if it cannot be a scalar */
    bool is_float;
};

enum role {
    ROLE_INDEX,
    ROLE_DIMENSION,
    ROLE_SCALAR,
    ROLE_ARRAY
};

/* A parameter of a kernel's item function. */
struct variable {
    enum role role;
    struct token *name;
    const struct type *type;
    size_t position; /* among the indices, the dimensions or the arguments */
    xover_access access;
    struct span elements, rows, low, high; /* empty if not given */
    const struct variable *in_place_of;
};

struct default_choice {
    const char *device;
    struct span when;
};

enum {
    MAX_INDICES = 2,
    MAX_DEFAULTS = XOVER_MAX_DEFAULTS - 1, /* the generator adds one */
    MAX_VARIABLES = MAX_INDICES + XOVER_MAX_DIMENSIONS + XOVER_MAX_ARGUMENTS
};

struct kernel {
    const struct definition *function;
    struct variable variables[MAX_VARIABLES];
    size_t variable_count, index_count, dimension_count, argument_count;
    struct span indices[MAX_INDICES], bounds[MAX_INDICES]; /* along a row, then across rows */
    const struct type *result;                             /* of a reduction */
    struct token *combine;
    struct span identity, halo, absolute, relative, min_size, max_size, shape, requirement;
    struct default_choice defaults[MAX_DEFAULTS];
    size_t default_count;
    bool has_in_place;
};

struct source {
    const char *path;
    struct definition *definitions;
    size_t count;
};

/* All of these refuse bad input with its place, and exit. */

/* source.c */
struct source read_source(const char *path);
struct definition *find_definition(const struct source *source, enum definition_kind kind,
                                   const char *name); /* NULL if absent */

/* kernel.c: reads a function's signature and the clauses of the pragmas before it. */
struct kernel *read_kernel(const struct source *source, const struct definition *function,
                           struct span pragmas);

/* signature.c */
void read_signature(struct kernel *kernel);

/* The variable that a token names, or NULL. */
const struct variable *find_variable(const struct kernel *kernel, const struct token *token);

/* check.c: refuses code that would not do the same on every device. */
void check_calls(const struct source *source, const struct definition *function);
void check_arrays(const struct kernel *kernel);

/* spaces.c: marks each pointer with the memory that it points into. */
void infer_spaces(const struct source *source);

#endif
