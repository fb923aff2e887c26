/* A kernel: its item function, what its signature and clauses say, and what analysis adds. */
#ifndef XOVER_GENERATE_KERNEL_H
#define XOVER_GENERATE_KERNEL_H

#include "tools/generate/formula.h"
#include "tools/generate/pragma.h"

#include <xover/describe.h>

enum {
    MAX_INDICES = 3,
    MAX_EXTENTS = 8,
    WORD_BYTES = 8 /* a struct that is passed by value takes an argument for each */
};

enum role {
    ROLE_INDEX,
    ROLE_DIMENSION,
    ROLE_SCALAR,
    ROLE_ARRAY
};

/* Test values, for a whole argument or for some members of its structs. */
struct range {
    const char *path; /* "" or such as ".mass" */
    const struct formula *low, *high;
};

/* The rows, or elements, that a range of slices touches; see xover_array_use. */
struct footprint {
    const struct formula *first, *end; /* NULL if that is not known */
};

/* Holds where step * x + rest >= 0, and x is one of the indices. */
struct limit {
    size_t index;
    int64_t step;
    const struct formula *rest;
    const char *text; /* of `rest` */
};

/* Of the item function. */
struct parameter {
    enum role role;
    const char *name;
    struct place place;
    struct symbol *symbol;
    const struct type *type; /* of an array, that of its innermost elements */
    bool is_size;            /* it was declared as a size_t */
    size_t position;         /* among the indices, the dimensions or the arguments */
    struct list ranges;

    /* Of an array. */
    size_t rank, row_rank; /* how many extents it has, and how many of the last make a row */
    struct node *written_extents[MAX_EXTENTS];
    const struct formula *extents[MAX_EXTENTS];
    xover_access access;
    bool is_accumulated, is_unique;
    bool is_ordered; /* items may store to one element, so they run one after another */
    bool is_read, is_written;
    const struct parameter *in_place_of;
    struct footprint footprint;
};

struct default_choice {
    const char *device;
    const struct formula *when;
};

struct setting {
    const struct parameter *dimension;
    const struct formula *value;
};

/* How neighbouring items use memory, inside the edges of a row. */
struct rows {
    bool is_known;      /* without it, the nodes' shortcuts are not to be trusted either */
    struct list limits; /* within which all this holds */
    bool may_repeat;    /* running an item twice does no harm */
    bool is_scattered;  /* in some long loop, neighbours' elements are far apart */
    size_t least_bytes; /* of the elements that differ from item to item */

    /* An output whose elements follow one another, or NULL; and where that of x = 0 would be. */
    const struct parameter *aligned;
    const struct formula *aligned_row, *aligned_offset;
    size_t aligned_bytes;
    bool may_stream; /* each item always stores that one element of it, and touches no other */

    /* Narrow loads without a constant step. Each has a slot for each time that it runs. */
    size_t gather_count, slot_count, gathered_bytes;
};

struct kernel {
    const char *name;
    struct list clauses;
    struct program program;
    struct function *item;
    struct function *combine, *identity; /* of a reduction */
    struct function *inputs;             /* or NULL */
    struct list parameters;
    struct list input_parameters; /* for each of those of `inputs`, the kernel's, or NULL: a seed */
    size_t index_count, dimension_count, argument_count;

    /* The first index runs along a row. */
    const struct formula *firsts[MAX_INDICES], *ends[MAX_INDICES];
    const struct formula *halo, *absolute, *relative, *min_size, *max_size, *requirement;
    struct list settings; /* the series' shape */
    struct list defaults;
    bool has_in_place, has_accumulate, may_fuse;

    /* Found by analysis. */
    bool is_ordered;
    bool needs_trace;             /* something was left for calibration to check */
    bool has_local_memory;        /* which a promise of independent iterations would cover too */
    const struct formula *slices; /* NULL if a call cannot be divided */
    struct rows rows;
};

struct source {
    const char *path;
    struct list kernels;
    struct list headers; /* the paths of those that it includes, the system's aside */
};

/* read/source.c. `options` are for Clang, such as "-DN=3". It refuses bad input, with its place. */
struct source read_source(const char *path, const struct list *options);

/* parameters.c */
void assign_roles(struct kernel *kernel);
void match_inputs(struct kernel *kernel);
struct parameter *find_parameter(const struct kernel *kernel, const char *name); /* or NULL */
struct parameter *first_array(const struct kernel *kernel, uint32_t mask);       /* or NULL */
size_t word_count(const struct parameter *parameter); /* how many arguments it takes */

static inline bool has_rows(const struct parameter *array)
{
    return array->rank > array->row_rank;
}

static inline uint32_t bit_of(const struct parameter *array)
{
    return UINT32_C(1) << array->position;
}

const struct formula *elements_of(const struct parameter *array); /* in a row */

/* How many rows a part of the array has, if that part has `rank` extents. */
const struct formula *rows_of(const struct parameter *array, size_t rank);
const struct formula *index_count_of(const struct kernel *kernel, size_t index);
const struct formula *items_of(const struct kernel *kernel);

/* The number type that all of a struct is made of, or NULL; a number is made of itself. */
const struct type *uniform_type(const struct type *type);

/* clauses.c */
const struct formula *formula_of(const struct kernel *kernel, const struct node *node,
                                 bool may_be_real);
void apply_clauses(struct kernel *kernel);

/* analyse/analyse.c: refuses what could not run alike on every device, and fills in the rest. */
void analyse(struct kernel *kernel);

#endif
