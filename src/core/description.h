/* A kernel's description once checked and compiled, and what follows from it for a shape. */
#ifndef XOVER_CORE_DESCRIPTION_H
#define XOVER_CORE_DESCRIPTION_H

#include "src/core/formula.h"

#include <xover/describe.h>

enum {
    MAX_NAME_LENGTH = 31, /* of a dimension, argument, variant, parameter or series */
    MAX_KERNEL_NAME_LENGTH = 95,
    MAX_VARIANTS = 64,
    MAX_PARAMETER_VALUES = 64,
    MAX_CONFIGURATIONS = 1 << 20, /* of one variant, once constrained */
    MAX_COMBINATIONS = 1 << 26,   /* of one variant's values, before that */
    /* A variant's formulas see the dimensions, from XOVER_MAX_DIMENSIONS on the parameters, and
     * then the slices. A footprint's see the dimensions, the slices and the scalars. */
    SLICE_BEGIN = XOVER_MAX_DIMENSIONS + XOVER_MAX_PARAMETERS,
    SLICE_END,
    VARIABLE_COUNT,
    FIRST_SCALAR = VARIABLE_COUNT,
    FOOTPRINT_VARIABLE_COUNT = FIRST_SCALAR + XOVER_MAX_ARGUMENTS,
    SHAPE_TEXT_BYTES = XOVER_MAX_DIMENSIONS * (MAX_NAME_LENGTH + 22),
    NONE = -1
};

/* The name of the one argument of a kernel that stands for a choice. */
#define CHOICE_MARK "xover_choice"

struct parameter {
    const char *name;
    int64_t *values; /* NULL for `threads`, whose values depend on the machine */
    size_t value_count;
};

struct launch_formulas {
    struct formula groups[3], group_size[3], local_bytes;
};

struct variant {
    const xover_variant *given;
    uint64_t key; /* of its version, source and formulas; library_version is not in it */
    struct parameter parameters[XOVER_MAX_PARAMETERS];
    size_t parameter_count;                      /* `threads` included */
    int threads_index, tile_index, stream_index; /* among the parameters of a CPU variant; NONE */
    bool needs_double;
    bool divides; /* its calls can run in parts */
    struct formula constraint, accepts, items, tile_items, scratch_bytes;
    struct launch_formulas launches[XOVER_MAX_LAUNCHES];
    size_t launch_count;
};

struct argument {
    const xover_argument *given;
    size_t element_bytes;
    struct formula elements, rows;
    int in_place_of; /* an argument's index, or NONE */
    struct formula first, end;
};

struct series {
    const xover_series *given;
    struct formula values[XOVER_MAX_DIMENSIONS]; /* in the order written */
    size_t dimensions[XOVER_MAX_DIMENSIONS];     /* which dimension each sets */
    size_t count;
};

struct description {
    /* The author's own, whose address is the kernel's identity. It may be of an earlier release, so
     * its variants, and any field added since 1.0, are read only from `extended`. */
    const xover_kernel *kernel;
    xover_kernel extended; /* a copy in this release's layout, which every `given` points into */
    xover_variant *extended_variants;
    uint64_t signature; /* of the name, dimensions, arguments and size: what a timing means */
    uint64_t revision;  /* of the signature, the series and every variant's key */
    size_t dimension_count, argument_count, series_count, default_count, variant_count;
    size_t axis_count;                 /* dimensions that are not modes */
    size_t axes[XOVER_MAX_DIMENSIONS]; /* their indices */
    int in_place_index;                /* of the mode `in_place`, or NONE */
    uint32_t divisible;                /* a bit for each such dimension */
    bool is_choice;                    /* its variants are the alternatives; it cannot be run */
    struct formula size, requirement, slices;
    struct argument arguments[XOVER_MAX_ARGUMENTS];
    struct series series[XOVER_MAX_SERIES];
    struct formula default_when[XOVER_MAX_DEFAULTS];
    struct variant *variants;
};

/* Refuses, naming the field, a kernel that is incomplete, contradicts itself or is for a newer
 * xover. The kernel must outlive the description. */
xover_status description_create(const xover_kernel *kernel, struct description **out);
void description_destroy(struct description *description);

size_t type_bytes(xover_type type); /* 0 if it is not a type */

/* Some numbers that follow one another in a struct. */
struct member_run {
    xover_type type; /* 0 for bytes of padding */
    size_t count, bytes_each;
};

/* Takes the first run off an xover_array_use's `members`. False at their end, or at a fault. */
bool members_next(const char **members, struct member_run *out);

struct extent {
    size_t row_bytes, rows; /* both 0 for a scalar */
};

static inline size_t extent_bytes(struct extent extent)
{
    return extent.row_bytes * extent.rows;
}

/* Of the dimension with this name, in any letter case; NONE if there is none. */
int dimension_index(const struct description *description, const char *name, size_t length);

/* What a shape amounts to. */
struct extents {
    double size;
    bool is_empty; /* no output has an element */
    struct extent of[XOVER_MAX_ARGUMENTS];
};

static inline double total_bytes(const struct description *description,
                                 const struct extents *extents)
{
    double bytes = 0;
    for (size_t i = 0; i < description->argument_count; i++)
        bytes += (double)extent_bytes(extents->of[i]);
    return bytes;
}

/* XOVER_ERROR_ARGUMENT if the shape overflows or breaks the kernel's requirement. */
xover_status shape_extents(const struct description *description, const uint64_t *shape,
                           struct extents *out);

/* The series' shape for a size, whose own size may differ a little. False if it overflows. */
bool series_shape(const struct description *description, size_t series, uint64_t size,
                  uint64_t *shape);

/* With one axis, every shape with a series' modes lies on it. */
bool shape_lies_on_series(const struct description *description, size_t series,
                          const uint64_t *shape, double size);

bool shape_same_modes(const struct description *description, const uint64_t *one,
                      const uint64_t *other);

/* "w=1920 h=1080"; modes that are 0 are left out. */
void shape_format(const struct description *description, const uint64_t *shape,
                  char text[SHAPE_TEXT_BYTES]);

/* Reads what shape_format writes. */
xover_status shape_parse(const struct description *description, const char *text, uint64_t *shape);

#endif
