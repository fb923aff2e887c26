/* sgemm by cuBLAS, in full single precision. Needs no CUDA header. */
#include "kernels/sgemm/libraries.h"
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
    int (*sgemm)(void *handle, int transpose_a, int transpose_b, int m, int n, int k,
                 const float *alpha, const void *a, int lda, const void *b, int ldb,
                 const float *beta, void *c, int ldc);
};

static const struct os_symbol symbols[] = {
    {"cublasGetProperty", offsetof(struct functions, get_property), false},
    {"cublasCreate_v2", offsetof(struct functions, create), false},
    {"cublasDestroy_v2", offsetof(struct functions, destroy), false},
    {"cublasSetMathMode", offsetof(struct functions, set_math_mode), false},
    {"cublasSetStream_v2", offsetof(struct functions, set_stream), false},
    {"cublasSgemm_v2", offsetof(struct functions, sgemm), false}};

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
    for (size_t i = 0; i < XOVER_COUNT(files) && newest_major && !cublas.sgemm; i++)
        try_library(files[i], newest_major);
    os_guard_leave(&guard);
}

const char *sgemm_cublas_version(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return cublas.sgemm ? version : NULL;
}

xover_status sgemm_cublas_setup(const xover_work *work, void **state)
{
    (void)work;
    if (!sgemm_cublas_version())
        return fail(XOVER_ERROR_UNAVAILABLE,
                    "sgemm: no cuBLAS for this driver could be loaded; add the CUDA Toolkit's "
                    "lib64 to LD_LIBRARY_PATH");
    struct os_guard guard;
    os_guard_enter(&guard);
    int status = cublas.create(state);
    if (status == 0 && (status = cublas.set_math_mode(*state, DEFAULT_MATH)) != 0)
        cublas.destroy(*state);
    os_guard_leave(&guard);
    if (status != 0)
        return fail(XOVER_ERROR_UNAVAILABLE, "sgemm: %s could not start: status %d", version,
                    status);
    return XOVER_OK;
}

void sgemm_cublas_teardown(void *state)
{
    cublas.destroy(state);
}

/* cuBLAS is column-major, and so sees each matrix transposed: it is asked for C' = B' A'. */
xover_status sgemm_cublas(const xover_work *work)
{
    const xover_value *arguments = work->arguments;
    const uint64_t *shape = work->shape;
    const int lda = leading_dimension(work, A), ldb = leading_dimension(work, B);
    const int ldc = leading_dimension(work, C);
    if (!lda || !ldb || !ldc)
        return fail(XOVER_ERROR_UNAVAILABLE, "sgemm: a stride is too long for cuBLAS");
    int status = cublas.set_stream(work->state, work->queue);
    if (status != 0)
        return fail(XOVER_ERROR_UNAVAILABLE, "sgemm: cublasSetStream failed: status %d", status);
    status =
        cublas.sgemm(work->state, shape[TRANSPOSE_B] != 0, shape[TRANSPOSE_A] != 0, (int)shape[N],
                     (int)shape[M], (int)shape[K], &arguments[ALPHA].f32, arguments[B].data, ldb,
                     arguments[A].data, lda, &arguments[BETA].f32, arguments[C].data, ldc);
    if (status == 0)
        return XOVER_OK;
    const bool is_refused = status == STATUS_ALLOC_FAILED || status == STATUS_INVALID_VALUE ||
                            status == STATUS_NOT_SUPPORTED;
    return fail(is_refused ? XOVER_ERROR_UNAVAILABLE : XOVER_ERROR_DEVICE,
                "sgemm: cublasSgemm failed: status %d", status);
}
