/* A libcublas for the simulated driver, on which the real one cannot run. It multiplies on the
 * host, by cuBLAS's documented conventions, and refuses whatever xover should never do. */
#include <cuda.h>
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
    const float *device;
    size_t rows, columns, lead;
    float *host;
};

static struct matrix stored(const float *device, cublasOperation_t operation, int rows, int columns,
                            int lead)
{
    const bool as_is = operation == CUBLAS_OP_N;
    return (struct matrix){device, (size_t)(as_is ? rows : columns),
                           (size_t)(as_is ? columns : rows), (size_t)lead, NULL};
}

static size_t bytes_of(const struct matrix *matrix)
{
    return ((matrix->columns - 1) * matrix->lead + matrix->rows) * sizeof(float);
}

static bool download(struct matrix *matrix, CUstream stream)
{
    matrix->host = calloc(1, bytes_of(matrix));
    return matrix->host &&
           !cuMemcpyDtoHAsync(matrix->host, (CUdeviceptr)matrix->device, bytes_of(matrix),
                              stream) &&
           !cuStreamSynchronize(stream);
}

static float *element(const struct matrix *matrix, cublasOperation_t operation, size_t row,
                      size_t column)
{
    return matrix->host +
           (operation == CUBLAS_OP_N ? column * matrix->lead + row : row * matrix->lead + column);
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t transa,
                           cublasOperation_t transb, int m, int n, int k, const float *alpha,
                           const float *A, int lda, const float *B, int ldb, const float *beta,
                           float *C, int ldc)
{
    struct matrix a = stored(A, transa, m, k, lda), b = stored(B, transb, k, n, ldb);
    struct matrix c = stored(C, CUBLAS_OP_N, m, n, ldc);
    if (!is_current(handle) || !handle->has_stream || transa > CUBLAS_OP_T ||
        transb > CUBLAS_OP_T || m <= 0 || n <= 0 || k <= 0 || a.lead < a.rows || b.lead < b.rows ||
        c.lead < c.rows)
        return CUBLAS_STATUS_INVALID_VALUE;
    CUstream stream = handle->stream;
    bool is_done = download(&a, stream) && download(&b, stream) && download(&c, stream);
    for (size_t i = 0; is_done && i < c.rows * c.columns; i++) {
        const size_t row = i % c.rows, column = i / c.rows;
        float sum = 0, *cell = element(&c, CUBLAS_OP_N, row, column);
        for (size_t depth = 0; depth < (size_t)k && *alpha != 0; depth++)
            sum += *element(&a, transa, row, depth) * *element(&b, transb, depth, column);
        *cell = *alpha * sum + (*beta != 0 ? *beta * *cell : 0);
    }
    is_done = is_done && !cuMemcpyHtoDAsync((CUdeviceptr)C, c.host, bytes_of(&c), stream) &&
              !cuStreamSynchronize(stream);
    free(a.host);
    free(b.host);
    free(c.host);
    return is_done ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}
