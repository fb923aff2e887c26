/* BLAS's routines by CLBlast. Needs no OpenCL header. */
#include "kernels/blas/libraries.h"
#include "src/core/status.h"
#include "src/os/driver.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>

enum {
    /* From cl.h. */
    ALLOCATION_FAILURE = -4,
    OUT_OF_RESOURCES = -5,
    OUT_OF_HOST_MEMORY = -6,
    INVALID_GROUP_SIZE = -54,
    INVALID_ITEM_SIZE = -55,
    INVALID_BUFFER_SIZE = -61,
    /* CLBlast's own refusals, made before it enqueues anything. */
    FIRST_REFUSAL = -1024,
    LAST_REFUSAL = -1007
};

/* How it takes a complex number by value. */
struct complex_f32 {
    float parts[2];
};
struct complex_f64 {
    double parts[2];
};

static void (*routines[ROUTINE_COUNT])(void);
static char version[LIBRARY_TEXT_BYTES];

#define SYMBOL(name, NAME, Name, ...) {"CLBlast" #Name, (NAME) * sizeof *routines, false},

static void load(void)
{
    static const struct os_symbol symbols[] = {FOR_EACH_ROUTINE(SYMBOL)};
    struct os_guard guard;
    os_guard_enter(&guard);
    void *library = os_library_open("libclblast.so.1");
    /* It has no function that gives its version, but its file's real name does. */
    if (library && !os_library_bind(library, symbols, ROUTINE_COUNT, (void *)routines))
        os_library_file_name(library, version, sizeof version);
    os_guard_leave(&guard);
}

const char *blas_clblast_version(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return version[0] ? version : NULL;
}

xover_status blas_clblast_setup(const xover_work *work, void **state)
{
    (void)work;
    *state = NULL;
    if (!blas_clblast_version())
        return fail(XOVER_ERROR_UNAVAILABLE, "libclblast.so.1 could not be loaded");
    return XOVER_OK;
}

/* In a product, only the last kernel that CLBlast enqueues writes to C, so after a failure C is as
 * it was. A triangular solve updates it block by block. */
static xover_status explain(enum blas_routine routine, int status)
{
    const bool is_intact = routine != STRSM && routine != DTRSM;
    if (status == ALLOCATION_FAILURE || status == OUT_OF_RESOURCES ||
        status == OUT_OF_HOST_MEMORY || status == INVALID_BUFFER_SIZE)
        return fail(is_intact ? XOVER_ERROR_UNAVAILABLE : XOVER_ERROR_MEMORY,
                    "CLBlast ran out of memory: status %d", status);
    const bool is_refused =
        (is_intact && (status == INVALID_GROUP_SIZE || status == INVALID_ITEM_SIZE)) ||
        (status >= FIRST_REFUSAL && status <= LAST_REFUSAL);
    return fail(is_refused ? XOVER_ERROR_UNAVAILABLE : XOVER_ERROR_DEVICE,
                "CLBlast failed: status %d", status);
}

/* CLBlast's kernels index with an int. */
static bool can_index(const struct blas_call *call)
{
    struct blas_matrix matrices[MATRIX_COUNT];
    blas_matrices(call, matrices);
    for (size_t i = 0; i < MATRIX_COUNT; i++)
        if (matrices[i].lines * matrices[i].lead > INT_MAX)
            return false;
    return true;
}

/* Each matrix is a cl_mem, an offset and a leading dimension. */
#define MATRIX const void *, size_t, size_t
#define CALL_GEMM(scalar, alpha, beta)                                                           \
    ((int (*)(int, int, int, size_t, size_t, size_t, scalar, MATRIX, MATRIX, scalar, MATRIX,     \
              void **, void **))function)(call->layout, call->transpose_a, call->transpose_b, m, \
                                          n, k, alpha, call->a, 0, lda, call->b, 0,              \
                                          (size_t)call->ldb, beta, call->c, 0, ldc, &queue, NULL)
#define CALL_SYRK(real, member)                                                                \
    ((int (*)(int, int, int, size_t, size_t, real, MATRIX, real, MATRIX, void **,              \
              void **))function)(call->layout, call->triangle, call->transpose_a, n, k,        \
                                 call->alpha.member[0], call->a, 0, lda, call->beta.member[0], \
                                 call->c, 0, ldc, &queue, NULL)
#define CALL_TRSM(real, member)                                                                \
    ((int (*)(int, int, int, int, int, size_t, size_t, real, MATRIX, MATRIX, void **,          \
              void **))function)(call->layout, call->side, call->triangle, call->transpose_a,  \
                                 call->diagonal, m, n, call->alpha.member[0], call->a, 0, lda, \
                                 call->c, 0, ldc, &queue, NULL)
#define PAIR(member, scalar) \
    ((struct complex_##member){{call->scalar.member[0], call->scalar.member[1]}})

static int call_library(const struct blas_call *call, void *queue)
{
    void (*function)(void) = routines[call->routine];
    const size_t m = (size_t)call->m, n = (size_t)call->n, k = (size_t)call->k;
    const size_t lda = (size_t)call->lda, ldc = (size_t)call->ldc;
    switch (call->routine) {
    case SGEMM:
        return CALL_GEMM(float, call->alpha.f32[0], call->beta.f32[0]);
    case DGEMM:
        return CALL_GEMM(double, call->alpha.f64[0], call->beta.f64[0]);
    case CGEMM:
        return CALL_GEMM(struct complex_f32, PAIR(f32, alpha), PAIR(f32, beta));
    case ZGEMM:
        return CALL_GEMM(struct complex_f64, PAIR(f64, alpha), PAIR(f64, beta));
    case SSYRK:
        return CALL_SYRK(float, f32);
    case DSYRK:
        return CALL_SYRK(double, f64);
    case STRSM:
        return CALL_TRSM(float, f32);
    default:
        return CALL_TRSM(double, f64);
    }
}

static xover_status run(enum blas_routine routine, const xover_work *work)
{
    struct blas_call call;
    if (!blas_from_kernel(routine, work, &call) || !can_index(&call))
        return fail(XOVER_ERROR_UNAVAILABLE, "a stride does not suit CLBlast");
    /* It would read A and B all the same, and pass on any NaN. */
    if (blas_is_zero(routine, &call.alpha))
        return fail(XOVER_ERROR_UNAVAILABLE, "CLBlast does not take an alpha of 0");
    const int status = call_library(&call, work->queue);
    return status == 0 ? XOVER_OK : explain(routine, status);
}

#define DEFINE_CALLBACK(name, NAME, ...)                \
    xover_status name##_clblast(const xover_work *work) \
    {                                                   \
        return run(NAME, work);                         \
    }
FOR_EACH_ROUTINE(DEFINE_CALLBACK)
