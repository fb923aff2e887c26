/* sgemm by the machine's CBLAS, with whatever threads the application has set it to use. */
#include "kernels/sgemm/libraries.h"
#include "src/core/status.h"
#include "src/os/driver.h"
#include "src/os/os.h"

#include <pthread.h>
#include <stdio.h>

enum {
    /* Products of up to so many multiplications stay on the calling thread, in OpenBLAS. */
    MAX_UNTHREADED_SIZE = 64 * 64 * 64,
    /* The library starts a thread for each core, and so may the other processes of a job, which
     * share the limit and start at the same moment. */
    SPARE_THREADS_PER_CORE = 8
};

struct functions {
    void (*sgemm)(int layout, int transpose_a, int transpose_b, int m, int n, int k, float alpha,
                  const void *a, int lda, const void *b, int ldb, float beta, void *c, int ldc);
    const char *(*version)(void);
};

/* Not libblas.so.3, which may be the reference BLAS: that is far slower than our own variants. */
static const struct {
    const char *file, *version_function;
} choices[] = {{"libopenblas.so.0", "openblas_get_config"},
               {"libblis.so.4", "bli_info_get_version_str"},
               {"libblis.so.3", "bli_info_get_version_str"}};

static struct functions cblas;
static char version[LIBRARY_TEXT_BYTES];

/* Before a fork OpenBLAS stops its threads, and hangs if they are at work; so a fork waits for
 * threaded products to end. In the child, other libraries' threads are gone and locks may be held
 * for ever; so the child leaves the library alone. */
static pthread_rwlock_t fork_lock;
static bool is_forked_child;

static void before_fork(void)
{
    if (!is_forked_child)
        pthread_rwlock_wrlock(&fork_lock);
}

static void after_fork_in_parent(void)
{
    if (!is_forked_child)
        pthread_rwlock_unlock(&fork_lock);
}

static void after_fork_in_child(void)
{
    is_forked_child = true;
}

/* After loading, since the handler that is registered last runs first. */
static bool watch_forks(void)
{
    pthread_rwlockattr_t attributes;
    if (pthread_rwlockattr_init(&attributes) != 0)
        return false;
#ifdef __GLIBC__
    pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
#endif
    const bool is_made = pthread_rwlock_init(&fork_lock, &attributes) == 0;
    pthread_rwlockattr_destroy(&attributes);
    return is_made && pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}

static bool try_library(const char *file, const char *version_function, struct functions *out)
{
    const struct os_symbol symbols[] = {
        {"cblas_sgemm", offsetof(struct functions, sgemm), false},
        {version_function, offsetof(struct functions, version), false}};
    void *library = os_library_open(file);
    if (!library || os_library_bind(library, symbols, XOVER_COUNT(symbols), out))
        return false;
    snprintf(version, sizeof version, "%s: %s", file, out->version());
    return !strstr(version, "USE64BITINT"); /* whose integers are not ints */
}

static void load(void)
{
    struct os_guard guard;
    struct functions found;
    bool is_found = false;
    os_guard_enter(&guard);
    for (size_t i = 0; i < XOVER_COUNT(choices) && !is_found; i++)
        is_found = try_library(choices[i].file, choices[i].version_function, &found);
    os_guard_leave(&guard);
    if (is_found && watch_forks())
        cblas = found;
}

static void *do_nothing(void *unused)
{
    return unused;
}

/* OpenBLAS tries for ever when it cannot map a buffer, and ends the process when it cannot start a
 * thread. It maps buffers as calls come, so no limit on addresses is known to be wide enough. */
static xover_status check_limits(void)
{
    pthread_t trial;
    const char *hazard = NULL;
    if (os_has_address_limit())
        hazard = "can hang under `ulimit -v` or `ulimit -d`";
    else if (os_spare_threads() / SPARE_THREADS_PER_CORE < os_usable_cores())
        hazard = "can end the process when `ulimit -u` or pids.max leaves few threads";
    else if (!os_thread_start(&trial, do_nothing, NULL) || pthread_join(trial, NULL) != 0)
        hazard = "ends a process that cannot start threads";
    return hazard ? fail(XOVER_ERROR_UNAVAILABLE,
                         "sgemm: the CBLAS %s; lift the limit, or use another schedule", hazard)
                  : XOVER_OK;
}

static xover_status load_if_safe(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    xover_status status = check_limits();
    if (status)
        return status;
    pthread_once(&once, load);
    return cblas.sgemm
               ? XOVER_OK
               : fail(XOVER_ERROR_UNAVAILABLE, "sgemm: neither OpenBLAS nor BLIS could be loaded");
}

const char *sgemm_cblas_version(void)
{
    return load_if_safe() == XOVER_OK ? version : NULL;
}

xover_status sgemm_cblas_setup(const xover_work *work, void **state)
{
    (void)work;
    *state = NULL;
    return load_if_safe();
}

/* The widest of our own variants, on this thread. */
static void multiply_without_library(const xover_work *work)
{
    const int64_t tile_h = 384;
    xover_work own = *work;
    own.parameters = &tile_h;
    cpu_function *widest = NULL;
#define CONSIDER(unit, unit_needed)        \
    if ((unit_needed) <= os_vector_unit()) \
        widest = sgemm_##unit;
    XOVER_FOR_EACH_UNIT(CONSIDER)
    const size_t down = (work->shape[M] + (size_t)tile_h - 1) / (size_t)tile_h;
    widest(&own, 0, down * ((work->shape[N] + TILE_COLUMNS - 1) / TILE_COLUMNS));
}

xover_status sgemm_cblas(const xover_work *work)
{
    const xover_value *arguments = work->arguments;
    const int m = (int)work->shape[M], n = (int)work->shape[N], k = (int)work->shape[K];
    const int lda = leading_dimension(work, A), ldb = leading_dimension(work, B);
    const int ldc = leading_dimension(work, C);
    const uintptr_t address_bits =
        (uintptr_t)arguments[A].data | (uintptr_t)arguments[B].data | (uintptr_t)arguments[C].data;
    /* With an alpha of 0, some of OpenBLAS's kernels still pass on a NaN from A or B. */
    if (!lda || !ldb || !ldc || address_bits % sizeof(float) != 0 || is_forked_child ||
        arguments[ALPHA].f32 == 0 || k == 0) {
        multiply_without_library(work);
        return XOVER_OK;
    }
    const bool is_locked =
        (double)m * n * k > MAX_UNTHREADED_SIZE && pthread_rwlock_rdlock(&fork_lock) == 0;
    cblas.sgemm(XOVER_ROW_MAJOR, (int)transpose_of(work, TRANSPOSE_A),
                (int)transpose_of(work, TRANSPOSE_B), m, n, k, arguments[ALPHA].f32,
                arguments[A].data, lda, arguments[B].data, ldb, arguments[BETA].f32,
                arguments[C].data, ldc);
    if (is_locked)
        pthread_rwlock_unlock(&fork_lock);
    return XOVER_OK;
}
