/* How a kernel is described to xover. The built-in kernels are described the same way.
 *
 * A description is constant data. Its fixed arrays end at the first entry left empty.
 *
 * Later releases add fields only at the end of xover_kernel and xover_variant, and take those that
 * a description lacks as zero. The structs in their fixed arrays never grow.
 *
 * Fields marked `formula` are text, so that the database can explain a kernel without its code.
 * A formula is a C expression in 64-bit integers, where overflow is an error. It has
 *     + - * / % < <= > >= == != && || ! ?: ( )  min(a,b) max(a,b) ceil_div(a,b) sqrt(a) cbrt(a)
 * over the kernel's dimensions and, in a variant, its parameters. Division by zero gives 0. */
#ifndef XOVER_DESCRIBE_H
#define XOVER_DESCRIBE_H

#include <xover/xover.h>

#ifdef __cplusplus
extern "C" {
#endif

#define XOVER_MAX_SERIES 8
#define XOVER_MAX_DEFAULTS 8
#define XOVER_MAX_LAUNCHES 4

#define XOVER_COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef struct xover_dimension {
    const char *name;
    bool is_mode; /* matched exactly, never interpolated; 0 unless a series sets it */
} xover_dimension;

typedef enum xover_type {
    XOVER_U8 = 1, /* the 8- and 16-bit types are for arrays only */
    XOVER_I8 = 2,
    XOVER_U16 = 3,
    XOVER_I16 = 4,
    XOVER_U32 = 5,
    XOVER_I32 = 6,
    XOVER_U64 = 7,
    XOVER_I64 = 8,
    XOVER_F32 = 9,
    XOVER_F64 = 10
} xover_type;

typedef struct xover_argument {
    const char *name;
    xover_type type;
    xover_access access;  /* 0 for a scalar. XOVER_WRITE promises to write every element. */
    const char *elements; /* formula: of the array, or of each of its rows */
    const char *rows;     /* formula; NULL for an array without rows or stride */
    /* An input that this output is the very same array as, when the kernel's mode `in_place` is 1.
     * Any other overlap with an output is refused. */
    const char *in_place_of;
    /* The range of generated test values. If both are 0: any integer, and floats in [0, 1]. */
    double low, high;
} xover_argument;

/* What a variant, the reference or the input generator works on. xover owns it, and may add
 * fields at the end. */
typedef struct xover_work {
    const uint64_t *shape;
    const xover_value *arguments; /* arrays as `data` and `stride`, never as buffers */
    const int64_t *parameters;    /* in the variant's order, then `threads` */
    void *partial;                /* this tile's partial result, in a CPU reduction */
    /* For callbacks. On a device, an array's `data` is a device pointer or a cl_mem. */
    void *state;   /* from setup */
    void *queue;   /* CUstream or cl_command_queue, on which all work must be put */
    void *context; /* CUcontext, which is current, or cl_context */
    void *device;  /* CUdevice, as an integer, or cl_device_id */
} xover_work;

typedef enum xover_backend {
    XOVER_CPU = 0,
    XOVER_OPENCL = 1,
    XOVER_CUDA = 2
} xover_backend;

typedef enum xover_vector_unit {
    XOVER_VECTOR_ANY = 0,   /* the platform's baseline: SSE2 on x86-64 */
    XOVER_VECTOR_AVX2 = 1,  /* with FMA and BMI2 */
    XOVER_VECTOR_AVX512 = 2 /* F, DQ, BW and VL */
} xover_vector_unit;

typedef enum xover_passing {
    XOVER_PASS_NONE = 0,     /* device source sees it only through the launch geometry */
    XOVER_PASS_ARGUMENT = 1, /* as a 32-bit integer argument */
    XOVER_PASS_MACRO = 2     /* as -DNAME=VALUE, its name in capitals; each value is compiled */
} xover_passing;

/* On the CPU, two names have a meaning. `tile` is the items that a thread takes at a time, and is
 * not varied for one thread. `stream` is non-zero for streaming stores, which are charged for
 * what they cost the next reader of the output. */
typedef struct xover_parameter {
    const char *name;
    const char *values; /* such as "64, 128, 256", in the order to try; the first is the default */
    xover_passing passing;
} xover_parameter;

/* One launch of OpenCL or CUDA source. The entry's arguments are, in order:
 *     each of the kernel's arguments, one with rows being followed by its stride (64 bits);
 *     each dimension (64 bits); what `takes_slices` adds;
 *     each parameter passed as an argument (32 bits);
 *     the scratch memory, if the variant has any; in OpenCL, the local memory, if it has any.
 * Arrays are aligned to their elements; those that xover allocates, to 128 bytes. */
typedef struct xover_launch {
    const char *entry;
    const char *groups[3];     /* formulas: work-groups or blocks; NULL is 1 */
    const char *group_size[3]; /* formulas: items or threads in each; NULL is 1 */
    const char *local_bytes;   /* formula: local or dynamic shared memory; NULL for none */
} xover_launch;

/* One implementation. It has exactly one of `function`, `source` and `callback`. */
typedef struct xover_variant {
    const char *name; /* unique within its back end */
    xover_backend backend;
    /* Changing it makes this variant's results stale. Optional with `source`, which is hashed. */
    const char *version;
    xover_parameter parameters[XOVER_MAX_PARAMETERS];
    const char *constraint; /* formula over the parameters alone; NULL: every combination */
    const char *accepts;    /* formula: the shapes that it can take; NULL: all */
    xover_vector_unit vector_unit;
    bool needs_double; /* implied by an XOVER_F64 argument */
    bool gpu_only;     /* calibration leaves it out on devices that are not GPUs */

    /* A CPU function, which does the items from `begin` up to `end`. With `items`, xover adds the
     * parameter `threads` and shares the tiles among them; without, it is called once, with 0, 1.
     */
    void (*function)(const xover_work *work, size_t begin, size_t end);
    const char *items;      /* formula */
    const char *tile_items; /* formula; NULL: `tile`, or equal shares if there is none */
    /* A reduction: each tile writes `partial_bytes` at work->partial, and `combine` is then given
     * all of them, in order and packed. The tiles depend only on the shape and the schedule. */
    size_t partial_bytes;
    void (*combine)(const xover_work *work, const void *partials, size_t count);

    /* OpenCL or CUDA source, compiled without fused multiply-add unless it asks for it. */
    const char *source;
    const char *ptx; /* the same CUDA source, for machines without NVRTC; optional */
    xover_launch launches[XOVER_MAX_LAUNCHES];
    const char *scratch_bytes; /* formula: device memory that the launches share, not cleared */

    /* Code that launches itself. On a device it need not wait, and is not entered by two threads
     * of a context at once. `setup` runs once for each context and device, counts as start-up, and
     * sees no shape or arguments. A failure is explained with xover_set_error;
     * XOVER_ERROR_UNAVAILABLE says that nothing was written. `teardown` is left out once the
     * application has reset the CUDA context. */
    xover_status (*callback)(const xover_work *work);
    xover_status (*setup)(const xover_work *work, void **state);
    void (*teardown)(void *state);
    /* The version of the library that it calls, or NULL if that is absent. Only the tuner asks. */
    const char *(*library_version)(void);

    /* It can run a range of the kernel's `slices`. Source then has `slice_begin` and `slice_end` in
     * its geometry and scratch_bytes, and as 64-bit arguments; a call without slices has 0 and
     * INT64_MAX. After those come, for each array with a `first`, the bytes by which its pointer
     * lies past the array's start. A function has equally many items in each slice, in order. */
    bool takes_slices;
} xover_variant;

/* A ladder of shapes, along which the tuner measures and crossovers are reported. */
typedef struct xover_series {
    const char *name; /* the first is "default" */
    /* Formulas over `size` and the dimensions already set, such as "w = sqrt(size), h = size / w".
     * NULL, for a kernel with one dimension besides its modes, sets that to `size`. */
    const char *shape;
    uint64_t min_size, max_size;
} xover_series;

/* What an uncalibrated kernel does: the first default that applies and can run, else the CPU. */
typedef struct xover_default {
    const char *when;     /* formula; NULL: always */
    const char *device;   /* "cpu", "opencl", "cuda:0" */
    const char *schedule; /* the parts to fix; NULL: none */
} xover_default;

typedef enum xover_sharing {
    XOVER_SHARING_NONE = 0,        /* an element that one item writes, no other touches */
    XOVER_SHARING_UNIQUE = 1,      /* the same, provided that the data is valid */
    XOVER_SHARING_ACCUMULATED = 2, /* items only add to elements, in any order */
    XOVER_SHARING_IN_ORDER = 3,    /* items may store to one element, and the last must win */
    XOVER_SHARING_COMBINED = 4     /* each part writes a result of its own, for `combine` */
} xover_sharing;

/* More about an array argument; all of it is optional. */
typedef struct xover_array_use {
    /* Formulas that also see `slice_begin`, `slice_end` and the integer scalars. Those slices touch
     * at most the rows from `first` up to `end`, or the bytes if it has no rows. Either may lie
     * outside the array. NULL: they may touch all of it. */
    const char *first, *end;
    /* For an array of structs, what each holds: counts, each followed by one of b h i q for signed
     * integers of 1, 2, 4 and 8 bytes, B H I Q for unsigned ones, f, d, or x for a byte of padding.
     * "3f1B3x" is three floats and a byte. Outputs are then compared member by member. */
    const char *members;
    xover_sharing sharing;
} xover_array_use;

/* What a kernel's `trace` reports to. */
typedef struct xover_tracer {
    /* Call it before touching an array; it returns `address`, or does not return. With an access
     * of 0 it counts a turn of a loop whose end is read from an array. */
    void *(*touch)(struct xover_tracer *tracer, void *address, size_t bytes, xover_access access);
    uint64_t item; /* add 1 after each */
} xover_tracer;

struct xover_kernel {
    size_t struct_size; /* sizeof(xover_kernel); it also tells xover the variants' size */
    const char *name;   /* "package.kernel" */
    xover_dimension dimensions[XOVER_MAX_DIMENSIONS];
    xover_argument arguments[XOVER_MAX_ARGUMENTS];
    const char *size;        /* formula; NULL: the product of the dimensions, modes aside */
    const char *requirement; /* formula that every shape with work in it must satisfy; optional */

    /* Does the whole call, plainly. A float passes within absolute + relative * |reference|, an
     * integer within absolute; NaN matches NaN. */
    void (*reference)(const xover_work *work);
    double absolute_tolerance, relative_tolerance;
    /* Also verify with NaN, infinities, values far outside the range, and denormals. A kernel with
     * no tolerance gets denormals anyway. */
    bool special_values;
    /* Optional: amends the random inputs and scalars, where not every value is valid. */
    void (*generate)(const uint64_t *shape, xover_value *arguments, uint64_t seed);

    xover_series series[XOVER_MAX_SERIES];
    xover_default defaults[XOVER_MAX_DEFAULTS];
    const xover_variant *variants; /* simplest first; at least one is for the CPU */
    size_t variant_count;

    /* formula: into how many slices the items divide, such as an image's rows. Ranges of slices
     * can run apart, in any order. NULL, or a value of 0: the call cannot be divided. */
    const char *slices;
    xover_array_use uses[XOVER_MAX_ARGUMENTS]; /* in the arguments' order */
    /* Optional: the reference, item by item, reporting what each touches. With it, calibration sees
     * conflicts and invalid test data. It may be left by longjmp. */
    void (*trace)(const xover_work *work, xover_tracer *tracer);
    /* Instead of `slices`: dimensions, such as "m, n", of which any range is a call in its own
     * right, on the matching rows or columns of the arrays that grow with it. Every variant then
     * divides, callbacks too. */
    const char *divisible;
    /* Adds a later part's result to an earlier one's. Both are aligned as malloc's memory is. */
    void (*combine)(void *total, const void *part);
};

/* Sets this thread's xover_last_error() and returns `status`: for a callback that fails. */
XOVER_API xover_status xover_set_error(xover_status status, const char *message);

/* Makes a shared library a module, for `xover calibrate --module`: XOVER_MODULE(&one, &other); */
#define XOVER_MODULE(...) const xover_kernel *const xover_module_kernels[] = {__VA_ARGS__, NULL}
XOVER_API extern const xover_kernel *const xover_module_kernels[];

#ifdef __cplusplus
}
#endif

#endif
