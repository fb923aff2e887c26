/* sgemm by CLBlast. Needs no OpenCL header. */
#include "kernels/sgemm/libraries.h"
#include "src/core/status.h"
#include "src/os/driver.h"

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

static int (*clblast_sgemm)(int layout, int transpose_a, int transpose_b, size_t m, size_t n,
                            size_t k, float alpha, void *a, size_t a_offset, size_t lda, void *b,
                            size_t b_offset, size_t ldb, float beta, void *c, size_t c_offset,
                            size_t ldc, void **queue, void **event);
static char version[LIBRARY_TEXT_BYTES];

static void load(void)
{
    static const struct os_symbol symbol = {"CLBlastSgemm", 0, false};
    struct os_guard guard;
    os_guard_enter(&guard);
    void *library = os_library_open("libclblast.so.1");
    /* It has no function that gives its version, but its file's real name does. */
    if (library && !os_library_bind(library, &symbol, 1, &clblast_sgemm))
        os_library_file_name(library, version, sizeof version);
    os_guard_leave(&guard);
}

const char *sgemm_clblast_version(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return clblast_sgemm ? version : NULL;
}

xover_status sgemm_clblast_setup(const xover_work *work, void **state)
{
    (void)work;
    *state = NULL;
    if (!sgemm_clblast_version())
        return fail(XOVER_ERROR_UNAVAILABLE, "sgemm: libclblast.so.1 could not be loaded");
    return XOVER_OK;
}

/* Only the last kernel that CLBlast enqueues writes to C, so after a failure C is as it was. */
static xover_status explain(int status)
{
    if (status == ALLOCATION_FAILURE || status == OUT_OF_RESOURCES ||
        status == OUT_OF_HOST_MEMORY || status == INVALID_BUFFER_SIZE)
        return fail(XOVER_ERROR_UNAVAILABLE, "sgemm: CLBlast ran out of memory: status %d", status);
    const bool is_refused = status == INVALID_GROUP_SIZE || status == INVALID_ITEM_SIZE ||
                            (status >= FIRST_REFUSAL && status <= LAST_REFUSAL);
    return fail(is_refused ? XOVER_ERROR_UNAVAILABLE : XOVER_ERROR_DEVICE,
                "sgemm: CLBlastSgemm failed: status %d", status);
}

/* CLBlast's kernels index with an int. */
static bool can_index(int lead, uint64_t rows)
{
    return lead > 0 && rows <= (uint64_t)(INT_MAX / lead);
}

xover_status sgemm_clblast(const xover_work *work)
{
    const xover_value *arguments = work->arguments;
    const int lda = leading_dimension(work, A), ldb = leading_dimension(work, B);
    const int ldc = leading_dimension(work, C);
    const uint64_t *shape = work->shape;
    if (!can_index(lda, shape[shape[TRANSPOSE_A] ? K : M]) ||
        !can_index(ldb, shape[shape[TRANSPOSE_B] ? N : K]) || !can_index(ldc, shape[M]))
        return fail(XOVER_ERROR_UNAVAILABLE, "sgemm: a stride is too long for CLBlast");
    /* It would read A and B all the same, and pass on any NaN. */
    if (arguments[ALPHA].f32 == 0)
        return fail(XOVER_ERROR_UNAVAILABLE, "sgemm: CLBlast does not take an alpha of 0");
    void *queue = work->queue;
    const int status = clblast_sgemm(
        XOVER_ROW_MAJOR, (int)transpose_of(work, TRANSPOSE_A), (int)transpose_of(work, TRANSPOSE_B),
        shape[M], shape[N], shape[K], arguments[ALPHA].f32, arguments[A].data, 0, (size_t)lda,
        arguments[B].data, 0, (size_t)ldb, arguments[BETA].f32, arguments[C].data, 0, (size_t)ldc,
        &queue, NULL);
    return status == 0 ? XOVER_OK : explain(status);
}
