/* xover's C interface: contexts, calls, decisions, buffers and pipelines.
 *
 * Errors   A function that fails returns a status and leaves the cause in xover_last_error().
 *          Outputs are untouched unless the status is XOVER_ERROR_PARTIAL.
 * Threads  Threads may share a context, and may read one buffer at once. A buffer that is being
 *          written, a pipeline and an event belong to one thread at a time.
 * Structs  One that starts with struct_size is zeroed, and struct_size set to its sizeof. Later
 *          releases add fields only at its end: xover takes those that a program lacks as zero,
 *          and never writes past struct_size. xover_value never grows.
 * Strings  Those passed in are not kept. Strides are in bytes. */
#ifndef XOVER_XOVER_H
#define XOVER_XOVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define XOVER_VERSION_MAJOR 1
#define XOVER_VERSION_MINOR 1
#define XOVER_VERSION_PATCH 0

#define XOVER_API __attribute__((visibility("default")))

#define XOVER_MAX_DIMENSIONS 12 /* of a kernel, modes included */
#define XOVER_MAX_ARGUMENTS 16  /* of a kernel */
#define XOVER_MAX_PARAMETERS 8  /* of a variant, `threads` included */

typedef enum xover_status {
    XOVER_OK = 0,
    XOVER_ERROR_ARGUMENT = 1,    /* an argument or option is wrong */
    XOVER_ERROR_DESCRIPTION = 2, /* a kernel's description or a module is wrong */
    XOVER_ERROR_MEMORY = 3,      /* host or device memory ran out */
    XOVER_ERROR_UNAVAILABLE = 4, /* the device or schedule is absent, or cannot run this call */
    XOVER_ERROR_DEVICE = 5,      /* a driver or a compiler failed */
    XOVER_ERROR_PARTIAL = 6,     /* a device failed, and outputs may be partly written */
    XOVER_ERROR_DATABASE = 7,    /* the database cannot be read or written */
    XOVER_ERROR_STALE = 8,       /* results are missing or out of date */
    XOVER_ERROR_CANCELLED = 9    /* calibration was stopped; what was finished is kept */
} xover_status;

typedef struct xover_context xover_context;
typedef struct xover_kernel xover_kernel; /* see <xover/describe.h> */
typedef struct xover_buffer xover_buffer;
typedef struct xover_event xover_event;
typedef struct xover_pipeline xover_pipeline;

/* The library's version, such as "1.1.0". */
XOVER_API const char *xover_version(void);

/* This thread's latest failure, in words; valid until its next call of xover. Never NULL. */
XOVER_API const char *xover_last_error(void);

/* ---- Contexts ---- */

/* When a device that the measurements favour is started, and a kernel compiled for it. Forcing and
 * xover_warm do both under any policy. */
typedef enum xover_start {
    XOVER_START_AUTOMATIC = 0,  /* inside a call, once the savings forgone repay it */
    XOVER_START_BACKGROUND = 1, /* at that same moment, on a thread, while calls use the CPU */
    XOVER_START_MANUAL = 2      /* only when told */
} xover_start;

/* What is learned from the program's own calls. XOVER_LEARN=0 makes any of these XOVER_LEARN_OFF.
 */
typedef enum xover_learning {
    XOVER_LEARN_EXACT =
        0, /* choices learn; kernels without a tolerance adapt, and keep their bytes */
    XOVER_LEARN_OFF = 1,    /* decisions depend only on the database */
    XOVER_LEARN_INEXACT = 2 /* every kernel adapts, so a sum's last bits may change with the load */
} xover_learning;

typedef struct xover_options {
    size_t struct_size;
    const char *database; /* NULL: $XOVER_DB, the user's, then the system's; "": none */
    const char *profile;  /* NULL: "default", which also serves kernels that the profile lacks */
    const char *device;   /* forces every call, such as "cpu" or "cuda:1"; NULL: $XOVER_DEVICE */
    xover_start start;
    uint32_t max_threads;    /* for one call on the CPU; 0: every core that the process may use */
    size_t max_device_bytes; /* that xover holds on each device; 0: three quarters of its memory */
    xover_learning learning;
} xover_options;

/* Reads this machine's results and closes the database. Loads no driver and starts no thread.
 * A missing or damaged database is no error: see xover_check. `options` may be NULL. */
XOVER_API xover_status xover_open(const xover_options *options, xover_context **out);

/* Finishes asynchronous calls, then frees the context and the buffers, events and pipelines that
 * are left, without bringing wrapped host memory up to date. No other thread may be using it. NULL
 * is ignored. */
XOVER_API void xover_close(xover_context *ctx);

/* Reads the database again; other threads may be calling. After XOVER_ERROR_DATABASE the earlier
 * results stay in use. */
XOVER_API xover_status xover_reload(xover_context *ctx);

/* XOVER_OK if the context holds fresh results for the kernel on the allowed devices, settled or
 * not. Otherwise XOVER_ERROR_STALE or XOVER_ERROR_DATABASE, with the cause and the remedy in
 * xover_last_error(). */
XOVER_API xover_status xover_check(xover_context *ctx, const xover_kernel *kernel);

/* Restricts later decisions to the CPU and a comma-separated list of devices ("cuda:1"), back ends
 * ("opencl") or "integrated" (devices that share the host's memory). NULL allows all. */
XOVER_API xover_status xover_allow_devices(xover_context *ctx, const char *devices);

/* Pays a kernel's start-up now: starts `device`, compiles, and launches each schedule that it may
 * use once, on scratch data. A NULL device means every allowed one that the results, the author's
 * defaults or forcing name. */
XOVER_API xover_status xover_warm(xover_context *ctx, const xover_kernel *kernel,
                                  const char *device);

typedef enum xover_counter {
    XOVER_COUNT_CALLS = 0,
    XOVER_COUNT_COMPILATIONS = 1, /* programs built, from source or from a stored image */
    XOVER_COUNT_ALLOCATIONS = 2,  /* of device memory, from the driver */
    XOVER_COUNT_UPLOADS = 3,
    XOVER_COUNT_UPLOAD_BYTES = 4,
    XOVER_COUNT_DOWNLOADS = 5,
    XOVER_COUNT_DOWNLOAD_BYTES = 6,
    XOVER_COUNT_WAITS = 7,      /* of the host for a device */
    XOVER_COUNT_FALLBACKS = 8,  /* calls that the device failed and the CPU took over */
    XOVER_COUNT_ADAPTATIONS = 9 /* times that live calls moved some sizes of a kernel to it */
} xover_counter;

/* A total since xover_open, for one device, one back end, or (NULL) all. Unknown names give 0. */
XOVER_API uint64_t xover_count(xover_context *ctx, xover_counter counter, const char *device);

/* ---- Calls ---- */

/* One argument of a call: a scalar, an array in host memory, or a buffer. */
typedef struct xover_value {
    union {
        void *data;
        const void *const_data;
        int32_t i32;
        uint32_t u32;
        int64_t i64;
        uint64_t u64;
        float f32;
        double f64;
    };
    /* Between the rows of a host array. An argument without rows cannot skip padding: it takes a
     * stride only as the length of packed rows, and refuses one that leaves a partial row. */
    size_t stride;
    xover_buffer *buffer; /* if not NULL, it is the array, and `stride` is 0 or the buffer's own */
} xover_value;

static inline xover_value xover_rows(const void *data, size_t stride)
{
    xover_value value;
    value.const_data = data;
    value.stride = stride;
    value.buffer = NULL;
    return value;
}

static inline xover_value xover_array(const void *data)
{
    return xover_rows(data, 0);
}

static inline xover_value xover_in_buffer(xover_buffer *buffer)
{
    xover_value value = xover_rows(NULL, 0);
    value.buffer = buffer;
    return value;
}

/* Written as one word: after a narrower store, copying the value stalls the processor. */
#define XOVER_SCALAR_(member, type)                       \
    static inline xover_value xover_##member(type scalar) \
    {                                                     \
        xover_value value = xover_rows(NULL, 0);          \
        uint64_t bits = 0;                                \
        __builtin_memcpy(&bits, &scalar, sizeof scalar);  \
        value.u64 = bits;                                 \
        return value;                                     \
    }
XOVER_SCALAR_(i32, int32_t) /* xover_i32(7), and so on */
XOVER_SCALAR_(u32, uint32_t)
XOVER_SCALAR_(i64, int64_t)
XOVER_SCALAR_(u64, uint64_t)
XOVER_SCALAR_(f32, float)
XOVER_SCALAR_(f64, double)
#undef XOVER_SCALAR_

typedef enum xover_source {
    XOVER_SOURCE_DEFAULT = 0,
    XOVER_SOURCE_MEASURED = 1,
    XOVER_SOURCE_OVERRIDE = 2,
    XOVER_SOURCE_FORCED = 3
} xover_source;

/* Whether live times, and not calibration, chose the candidate of a measured call. */
typedef enum xover_adaptation {
    XOVER_ADAPTATION_NONE = 0,
    XOVER_ADAPTATION_MOVED = 1, /* it is faster while the calibrated one misses its prediction */
    XOVER_ADAPTATION_EXPERIMENT = 2 /* it was tried for this call, to see whether it is */
} xover_adaptation;

typedef struct xover_decision {
    size_t struct_size;
    char device[16];    /* "cpu", "cuda:0" */
    char schedule[384]; /* "avx512 threads=2 tile=16384" */
    xover_source source;
    uint32_t variant;                         /* its index in the description */
    int64_t parameters[XOVER_MAX_PARAMETERS]; /* in the variant's order, then `threads` */
    double predicted_ns;                      /* upload + run + download; 0 if not measured */
    double upload_ns, run_ns, download_ns;
    double startup_ns; /* still owed on top, once */
    xover_adaptation adaptation;
    float
        slowdown; /* with an adaptation, the calibrated candidate's live time over its predicted */
} xover_decision;

typedef struct xover_call_options {
    size_t struct_size;
    const char *device;   /* forces this call, which then never falls back */
    const char *schedule; /* pins the parts given, such as "threads=1"; forces likewise */
    uint32_t reuse;       /* how many calls will use these buffers before the host does */
    bool keep_on_stream;  /* run where the wrapped device memory is, unless a device is forced */
    xover_decision *decision; /* receives what ran; not with `event` or `pipeline` */
    xover_event **event;      /* return at once, and put here something to wait on */
    xover_pipeline *pipeline; /* record the call as the next stage, and do not run it */
} xover_call_options;

/* Runs a kernel on the candidate that should finish first, and returns when it has finished.
 * `shape` and `arguments` are in the description's order. The description must stay valid and
 * unchanged until the context is closed. `options` may be NULL. Empty work succeeds. */
XOVER_API xover_status xover_call(xover_context *ctx, const xover_kernel *kernel,
                                  const uint64_t *shape, const xover_value *arguments,
                                  const xover_call_options *options);

/* The calibrated decision for a shape once devices are started; runs nothing. `residency` is where
 * the data starts and must end: a device, or "host" or NULL. `options` are those of the call in
 * question, so nothing is put in their decision, event or pipeline; they may be NULL. */
XOVER_API xover_status xover_decide(xover_context *ctx, const xover_kernel *kernel,
                                    const uint64_t *shape, const char *residency,
                                    const xover_call_options *options, xover_decision *out);

/* A context's asynchronous calls run in the order made. Their host arrays belong to xover until
 * they finish; whatever uses their buffers waits by itself. A call with wrapped device memory is
 * on that memory's stream or queue by the time it returns, and its event stands for nothing that is
 * put there later. */

/* Whether xover_event_wait would return at once. */
XOVER_API bool xover_event_done(const xover_event *event);

/* Waits, frees the event, and returns the call's status, with its message. */
XOVER_API xover_status xover_event_wait(xover_event *event);

/* ---- Buffers: arrays that know which of their copies are current ---- */

typedef enum xover_access {
    XOVER_READ = 1,
    XOVER_WRITE = 2,
    XOVER_READ_WRITE = 3
} xover_access;

/* A buffer of `rows` rows, holding zeros, whose memory is allocated where it is first needed. One
 * with a single row also serves an argument with several, packed. */
XOVER_API xover_status xover_buffer_create(xover_context *ctx, size_t row_bytes, size_t rows,
                                           xover_buffer **out);

/* A buffer whose host copy is the caller's memory, which is from now on touched only after
 * xover_buffer_host. Bytes between rows are never written. A stride of 0 means packed rows. */
XOVER_API xover_status xover_buffer_wrap(xover_context *ctx, void *data, size_t row_bytes,
                                         size_t rows, size_t stride, xover_buffer **out);

/* A rectangle of a buffer or view, as a buffer: the same bytes, with the same stride. It keeps them
 * alive until it is destroyed too. Views that overlap count as overlapping arrays; threads may
 * write those that do not at once. */
XOVER_API xover_status xover_buffer_view(xover_buffer *buffer, size_t first_byte, size_t row_bytes,
                                         size_t first_row, size_t rows, xover_buffer **out);

/* Makes the host copy current and gives its address, to be used with `access` until the buffer is
 * next passed to xover. XOVER_WRITE promises to write all of it. Rows are packed, unless the buffer
 * wraps host memory with a stride; a view's are as far apart as its parent's. Wrapped device memory
 * gives XOVER_READ only. */
XOVER_API xover_status xover_buffer_host(xover_buffer *buffer, xover_access access, void **data);

/* Makes a copy current on a device, starting it if need be, ahead of the calls that will use it. */
XOVER_API xover_status xover_buffer_upload(xover_buffer *buffer, const char *device);

/* Brings wrapped host memory up to date, then frees the buffer, even if that failed. Wrapped
 * memory is never freed. NULL is ignored. */
XOVER_API xover_status xover_buffer_destroy(xover_buffer *buffer);

/* Host memory of the fast kind: pinned for a GPU when one first uses it, and aligned so that a
 * device that shares the host's memory needs no copy. Loads no driver. It lives until
 * xover_host_free, which ignores NULL, or xover_close. */
XOVER_API xover_status xover_host_allocate(xover_context *ctx, size_t bytes, void **out);
XOVER_API xover_status xover_host_free(xover_context *ctx, void *data);

/* ---- Pipelines: calls that are placed together, and waited for once ---- */

/* Stages are added by calls with xover_call_options.pipeline, and are numbered from 0. Their
 * buffers must outlive the pipeline's last run. */
XOVER_API xover_status xover_pipeline_create(xover_context *ctx, xover_pipeline **out);

/* Replaces one argument of a stage, or with xover_u64 one dimension, for the runs that follow. The
 * next run checks them. */
XOVER_API xover_status xover_pipeline_set(xover_pipeline *pipeline, size_t stage, const char *name,
                                          xover_value value);

/* Runs every stage, on the devices that give the least total cost. With a NULL `event` it returns
 * when they have finished; otherwise the pipeline is left alone until the event is waited for. */
XOVER_API xover_status xover_pipeline_run(xover_pipeline *pipeline, xover_event **event);

/* What a stage ran on in the latest run. */
XOVER_API xover_status xover_pipeline_decision(xover_pipeline *pipeline, size_t stage,
                                               xover_decision *out);

/* NULL is ignored. */
XOVER_API void xover_pipeline_destroy(xover_pipeline *pipeline);

#ifdef __cplusplus
}
#endif

#endif
