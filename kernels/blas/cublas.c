/* BLAS's routines by cuBLAS, in full precision. Needs no CUDA header. */
#include "kernels/blas/libraries.h"
#include "src/core/status.h"
#include "src/os/driver.h"

#include <pthread.h>
#include <stdio.h>

/* From cublas_api.h and library_types.h. */
enum {
    STATUS_ALLOC_FAILED = 3,
    STATUS_INVALID_VALUE = 7,
    STATUS_NOT_SUPPORTED = 15,
    DEFAULT_MATH = 0, /* never TF32, which has to be asked for */
    FILL_UPPER = 1,
    SIDE_RIGHT = 1,
    DIAGONAL_UNIT = 1,
    PROPERTY_MAJOR = 0,
    PROPERTY_MINOR = 1,
    PROPERTY_PATCH = 2
};

struct functions {
    int (*get_property)(int property, int *value);
    int (*create)(void **handle);
    int (*destroy)(void *handle);
    int (*set_math_mode)(void *handle, int mode);
    int (*set_stream)(void *handle, void *stream);
    void (*routines[ROUTINE_COUNT])(void);
};

/* Scalars are passed by address, so the precisions share their signatures. */
typedef int gemm_function(void *handle, int transpose_a, int transpose_b, int m, int n, int k,
                          const void *alpha, const void *a, int lda, const void *b, int ldb,
                          const void *beta, void *c, int ldc);
typedef int syrk_function(void *handle, int fill, int transpose, int n, int k, const void *alpha,
                          const void *a, int lda, const void *beta, void *c, int ldc);
typedef int trsm_function(void *handle, int side, int fill, int transpose, int diagonal, int m,
                          int n, const void *alpha, const void *a, int lda, void *b, int ldb);

#define SYMBOL(name, NAME, Name, ...) \
    {"cublas" #Name "_v2", offsetof(struct functions, routines[NAME]), false},

static const struct os_symbol symbols[] = {
    {"cublasGetProperty", offsetof(struct functions, get_property), false},
    {"cublasCreate_v2", offsetof(struct functions, create), false},
    {"cublasDestroy_v2", offsetof(struct functions, destroy), false},
    {"cublasSetMathMode", offsetof(struct functions, set_math_mode), false},
    {"cublasSetStream_v2", offsetof(struct functions, set_stream), false},
    FOR_EACH_ROUTINE(SYMBOL)};

static const char *const files[] = {"libcublas.so.13", "libcublas.so.12", "libcublas.so.11"};

static struct functions cublas;
static char version[LIBRARY_TEXT_BYTES];

/* A cuBLAS of a later major version than the driver cannot start. */
static int driver_major_version(void)
{
    static const struct os_symbol symbol = {"cuDriverGetVersion", 0, false};
    int (*get_version)(int *) = NULL;
    int driver_version = 0;
    void *driver = os_library_open("libcuda.so.1");
    if (!driver || os_library_bind(driver, &symbol, 1, &get_version) ||
        get_version(&driver_version) != 0)
        return 0;
    return driver_version / 1000;
}

static void try_library(const char *file, int newest_major)
{
    struct functions found;
    int major = 0, minor = 0, patch = 0;
    void *library = os_library_open(file);
    if (!library || os_library_bind(library, symbols, XOVER_COUNT(symbols), &found) ||
        found.get_property(PROPERTY_MAJOR, &major) || found.get_property(PROPERTY_MINOR, &minor) ||
        found.get_property(PROPERTY_PATCH, &patch) || major > newest_major)
        return;
    snprintf(version, sizeof version, "cuBLAS %d.%d.%d", major, minor, patch);
    cublas = found;
}

static void load(void)
{
    struct os_guard guard;
    os_guard_enter(&guard);
    const int newest_major = driver_major_version();
    for (size_t i = 0; i < XOVER_COUNT(files) && newest_major && !cublas.create; i++)
        try_library(files[i], newest_major);
    os_guard_leave(&guard);
}

const char *blas_cublas_version(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return cublas.create ? version : NULL;
}

xover_status blas_cublas_setup(const xover_work *work, void **state)
{
    (void)work;
    if (!blas_cublas_version())
        return fail(XOVER_ERROR_UNAVAILABLE,
                    "no cuBLAS for this driver could be loaded; add the CUDA Toolkit's "
                    "lib64 to LD_LIBRARY_PATH");
    struct os_guard guard;
    os_guard_enter(&guard);
    int status = cublas.create(state);
    if (status == 0 && (status = cublas.set_math_mode(*state, DEFAULT_MATH)) != 0)
        cublas.destroy(*state);
    os_guard_leave(&guard);
    if (status != 0)
        return fail(XOVER_ERROR_UNAVAILABLE, "%s could not start: status %d", version, status);
    return XOVER_OK;
}

void blas_cublas_teardown(void *state)
{
    cublas.destroy(state);
}

/* cuBLAS numbers its transposes in CBLAS's order, from 0. */
static int call_library(void *handle, const struct blas_call *call)
{
    void (*function)(void) = cublas.routines[call->routine];
    _Alignas(16) const union blas_scalar alpha = call->alpha, beta = call->beta;
    const int m = (int)call->m, n = (int)call->n, k = (int)call->k;
    const int lda = (int)call->lda, ldc = (int)call->ldc;
    const int transpose = call->transpose_a - XOVER_NO_TRANSPOSE;
    const int fill = call->triangle == BLAS_UPPER ? FILL_UPPER : 0;
    switch (blas_traits[call->routine].operation) {
    case BLAS_SYRK:
        return ((syrk_function *)function)(handle, fill, transpose, n, k, &alpha, call->a, lda,
                                           &beta, call->c, ldc);
    case BLAS_TRSM:
        return ((trsm_function *)function)(handle, call->side == BLAS_RIGHT ? SIDE_RIGHT : 0, fill,
                                           transpose,
                                           call->diagonal == BLAS_UNIT ? DIAGONAL_UNIT : 0, m, n,
                                           &alpha, call->a, lda, call->c, ldc);
    default:
        return ((gemm_function *)function)(
            handle, transpose, call->transpose_b - XOVER_NO_TRANSPOSE, m, n, k, &alpha, call->a,
            lda, call->b, (int)call->ldb, &beta, call->c, ldc);
    }
}

static xover_status run(enum blas_routine routine, const xover_work *work)
{
    struct blas_call call;
    if (!blas_from_kernel(routine, work, &call))
        return fail(XOVER_ERROR_UNAVAILABLE, "a stride does not suit cuBLAS");
    if (((uintptr_t)call.a | (uintptr_t)call.b | (uintptr_t)call.c) %
        blas_traits[routine].element_bytes)
        return fail(XOVER_ERROR_UNAVAILABLE, "cuBLAS needs complex numbers aligned to their size");
    int status = cublas.set_stream(work->state, work->queue);
    if (status != 0)
        return fail(XOVER_ERROR_UNAVAILABLE, "cublasSetStream failed: status %d", status);
    blas_change_layout(&call);
    status = call_library(work->state, &call);
    if (status == 0)
        return XOVER_OK;
    const bool is_refused = status == STATUS_ALLOC_FAILED || status == STATUS_INVALID_VALUE ||
                            status == STATUS_NOT_SUPPORTED;
    return fail(is_refused ? XOVER_ERROR_UNAVAILABLE : XOVER_ERROR_DEVICE,
                "cuBLAS failed: status %d", status);
}

#define DEFINE_CALLBACK(name, NAME, ...)               \
    xover_status name##_cublas(const xover_work *work) \
    {                                                  \
        return run(NAME, work);                        \
    }
FOR_EACH_ROUTINE(DEFINE_CALLBACK)
