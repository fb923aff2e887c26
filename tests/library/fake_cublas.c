/* A libcublas for the simulated driver, on which the real one cannot run. It has OpenBLAS do the
 * work on the host, by cuBLAS's documented conventions, and refuses whatever xover should never do.
 */
#include <cuda.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>

#pragma GCC visibility push(default)
#include <cublas_v2.h> /* so that the signatures and constants are NVIDIA's */
#pragma GCC visibility pop

struct cublasContext {
    CUcontext context;
    CUstream stream;
    bool has_stream;
};

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value)
{
    *value = type == MAJOR_VERSION ? CUBLAS_VER_MAJOR : 0;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    CUcontext context = NULL;
    if (getenv("FAKE_CUBLAS_CANNOT_START") || cuCtxGetCurrent(&context) || !context)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = calloc(1, sizeof **handle);
    if (!*handle)
        return CUBLAS_STATUS_ALLOC_FAILED;
    (*handle)->context = context;
    return CUBLAS_STATUS_SUCCESS;
}

static bool is_current(cublasHandle_t handle)
{
    CUcontext context = NULL;
    return cuCtxGetCurrent(&context) == CUDA_SUCCESS && context == handle->context;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    if (!is_current(handle))
        abort(); /* nobody could act on a status */
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode)
{
    (void)handle;
    return mode == CUBLAS_DEFAULT_MATH ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId)
{
    handle->stream = streamId;
    handle->has_stream = true;
    return CUBLAS_STATUS_SUCCESS;
}

struct matrix {
    const void *device;
    int rows, columns, lead;
    size_t element_bytes;
    void *host;
};

static struct matrix stored(const void *device, size_t element_bytes, cublasOperation_t operation,
                            int rows, int columns, int lead)
{
    const bool as_is = operation == CUBLAS_OP_N;
    return (struct matrix){device, as_is ? rows : columns, as_is ? columns : rows,
                           lead,   element_bytes,          NULL};
}

static size_t bytes_of(const struct matrix *matrix)
{
    return ((size_t)(matrix->columns - 1) * (size_t)matrix->lead + (size_t)matrix->rows) *
           matrix->element_bytes;
}

/* Checks the matrices, and brings them to the host. */
static cublasStatus_t begin(cublasHandle_t handle, struct matrix *matrices, size_t count)
{
    if (!is_current(handle) || !handle->has_stream)
        return CUBLAS_STATUS_INVALID_VALUE;
    for (struct matrix *matrix = matrices; matrix < matrices + count; matrix++) {
        if (matrix->rows <= 0 || matrix->columns <= 0 || matrix->lead < matrix->rows ||
            (size_t)matrix->device % matrix->element_bytes)
            return CUBLAS_STATUS_INVALID_VALUE;
        matrix->host = calloc(1, bytes_of(matrix));
        if (!matrix->host ||
            cuMemcpyDtoHAsync(matrix->host, (CUdeviceptr)matrix->device, bytes_of(matrix),
                              handle->stream) ||
            cuStreamSynchronize(handle->stream))
            return CUBLAS_STATUS_EXECUTION_FAILED;
    }
    return CUBLAS_STATUS_SUCCESS;
}

/* The last matrix is the output. */
static cublasStatus_t end(cublasHandle_t handle, cublasStatus_t status, struct matrix *matrices,
                          size_t count)
{
    const struct matrix *output = &matrices[count - 1];
    if (!status && getenv("FAKE_CUBLAS_IS_WRONG"))
        ((unsigned char *)output->host)[output->element_bytes - 1] ^= 1;
    if (!status && (cuMemcpyHtoDAsync((CUdeviceptr)output->device, output->host, bytes_of(output),
                                      handle->stream) ||
                    cuStreamSynchronize(handle->stream)))
        status = CUBLAS_STATUS_EXECUTION_FAILED;
    for (size_t i = 0; i < count; i++)
        free(matrices[i].host);
    return status;
}

/* Not by linking, which would reach a preloaded BLAS instead. */
static void (*in_openblas(const char *name))(void)
{
    void (*function)(void);
    *(void **)&function = dlsym(dlopen("libopenblas.so.0", RTLD_NOW), name);
    return function;
}

static const char *letter_of(cublasOperation_t operation)
{
    return operation == CUBLAS_OP_N   ? "N"
           : operation == CUBLAS_OP_T ? "T"
           : operation == CUBLAS_OP_C ? "C"
                                      : "?";
}

#define FIVE const void *, const void *, const void *, const void *, const void *
#define FILL(uplo) ((uplo) == CUBLAS_FILL_MODE_UPPER ? "U" : "L")

#define GEMM(Name, name, type)                                                                     \
    cublasStatus_t Name(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
                        int m, int n, int k, const type *alpha, const type *A, int lda,            \
                        const type *B, int ldb, const type *beta, type C[], int ldc)               \
    {                                                                                              \
        struct matrix all[] = {stored(A, sizeof *A, transa, m, k, lda),                            \
                               stored(B, sizeof *B, transb, k, n, ldb),                            \
                               stored(C, sizeof *C, CUBLAS_OP_N, m, n, ldc)};                      \
        const cublasStatus_t status = begin(handle, all, 3);                                       \
        if (!status)                                                                               \
            ((void (*)(FIVE, FIVE, const void *, void *, int *))in_openblas(name))(                \
                letter_of(transa), letter_of(transb), &m, &n, &k, alpha, all[0].host, &lda,        \
                all[1].host, &ldb, beta, all[2].host, &ldc);                                       \
        return end(handle, status, all, 3);                                                        \
    }

#define SYRK(Name, name, type)                                                                     \
    cublasStatus_t Name(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans,     \
                        int n, int k, const type *alpha, const type *A, int lda, const type *beta, \
                        type C[], int ldc)                                                         \
    {                                                                                              \
        struct matrix all[] = {stored(A, sizeof *A, trans, n, k, lda),                             \
                               stored(C, sizeof *C, CUBLAS_OP_N, n, n, ldc)};                      \
        const cublasStatus_t status = begin(handle, all, 2);                                       \
        if (!status)                                                                               \
            ((void (*)(FIVE, FIVE))in_openblas(name))(FILL(uplo), letter_of(trans), &n, &k, alpha, \
                                                      all[0].host, &lda, beta, all[1].host, &ldc); \
        return end(handle, status, all, 2);                                                        \
    }

#define TRSM(Name, name, type)                                                               \
    cublasStatus_t Name(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo, \
                        cublasOperation_t trans, cublasDiagType_t diag, int m, int n,        \
                        const type *alpha, const type *A, int lda, type B[], int ldb)        \
    {                                                                                        \
        const int order = side == CUBLAS_SIDE_LEFT ? m : n;                                  \
        struct matrix all[] = {stored(A, sizeof *A, trans, order, order, lda),               \
                               stored(B, sizeof *B, CUBLAS_OP_N, m, n, ldb)};                \
        const cublasStatus_t status = begin(handle, all, 2);                                 \
        if (!status)                                                                         \
            ((void (*)(FIVE, FIVE, int *))in_openblas(name))(                                \
                side == CUBLAS_SIDE_LEFT ? "L" : "R", FILL(uplo), letter_of(trans),          \
                diag == CUBLAS_DIAG_UNIT ? "U" : "N", &m, &n, alpha, all[0].host, &lda,      \
                all[1].host, &ldb);                                                          \
        return end(handle, status, all, 2);                                                  \
    }

GEMM(cublasSgemm, "sgemm_", float)
GEMM(cublasDgemm, "dgemm_", double)
GEMM(cublasCgemm, "cgemm_", cuComplex)
GEMM(cublasZgemm, "zgemm_", cuDoubleComplex)
SYRK(cublasSsyrk, "ssyrk_", float)
SYRK(cublasDsyrk, "dsyrk_", double)
TRSM(cublasStrsm, "strsm_", float)
TRSM(cublasDtrsm, "dtrsm_", double)
