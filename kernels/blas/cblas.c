/* BLAS's routines by the machine's CBLAS, with whatever threads the application has set it to use.
 */
#include "kernels/blas/blocked.h"
#include "kernels/blas/libraries.h"
#include "src/core/status.h"
#include "src/os/driver.h"
#include "src/os/os.h"

#include <pthread.h>
#include <stdio.h>

enum {
    /* Real products of up to so many multiplications stay on the calling thread, in OpenBLAS. */
    MAX_UNTHREADED_SIZE = 64 * 64 * 64,
    /* The library starts a thread for each core, and so may the other processes of a job, which
     * share the limit and start at the same moment. */
    SPARE_THREADS_PER_CORE = 8
};

struct functions {
    void (*routines[ROUTINE_COUNT])(void);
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

#define SYMBOL(name, NAME, ...) {"cblas_" #name, offsetof(struct functions, routines[NAME]), false},

static bool try_library(const char *file, const char *version_function, struct functions *out)
{
    const struct os_symbol symbols[] = {
        {version_function, offsetof(struct functions, version), false}, FOR_EACH_ROUTINE(SYMBOL)};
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
                         "the CBLAS %s; lift the limit, or use another schedule", hazard)
                  : XOVER_OK;
}

static xover_status load_if_safe(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    xover_status status = check_limits();
    if (status)
        return status;
    pthread_once(&once, load);
    return cblas.version
               ? XOVER_OK
               : fail(XOVER_ERROR_UNAVAILABLE, "neither OpenBLAS nor BLIS could be loaded");
}

const char *blas_cblas_version(void)
{
    return load_if_safe() == XOVER_OK ? version : NULL;
}

xover_status blas_cblas_setup(const xover_work *work, void **state)
{
    (void)work;
    *state = NULL;
    return load_if_safe();
}

#define CALL_GEMM(scalar, alpha, beta)                                                             \
    ((void (*)(int, int, int, int, int, int, scalar, const void *, int, const void *, int, scalar, \
               void *, int))function)(call->layout, call->transpose_a, call->transpose_b, m, n, k, \
                                      alpha, call->a, lda, call->b, (int)call->ldb, beta, call->c, \
                                      ldc)
#define CALL_SYRK(real, member)                                                                \
    ((void (*)(int, int, int, int, int, real, const void *, int, real, void *, int))function)( \
        call->layout, call->triangle, call->transpose_a, n, k, call->alpha.member[0], call->a, \
        lda, call->beta.member[0], call->c, ldc)
#define CALL_TRSM(real, member)                                                                    \
    ((void (*)(int, int, int, int, int, int, int, real, const void *, int, void *, int))function)( \
        call->layout, call->side, call->triangle, call->transpose_a, call->diagonal, m, n,         \
        call->alpha.member[0], call->a, lda, call->c, ldc)

static void call_library(const struct blas_call *call)
{
    void (*function)(void) = cblas.routines[call->routine];
    const int m = (int)call->m, n = (int)call->n, k = (int)call->k;
    const int lda = (int)call->lda, ldc = (int)call->ldc;
    switch (call->routine) {
    case SGEMM:
        CALL_GEMM(float, call->alpha.f32[0], call->beta.f32[0]);
        break;
    case DGEMM:
        CALL_GEMM(double, call->alpha.f64[0], call->beta.f64[0]);
        break;
    case SSYRK:
        CALL_SYRK(float, f32);
        break;
    case DSYRK:
        CALL_SYRK(double, f64);
        break;
    case STRSM:
        CALL_TRSM(float, f32);
        break;
    case DTRSM:
        CALL_TRSM(double, f64);
        break;
    default:
        CALL_GEMM(const void *, &call->alpha, &call->beta);
    }
}

static xover_status run(enum blas_routine routine, const xover_work *work)
{
    const struct blas_traits *traits = &blas_traits[routine];
    struct blas_call call;
    const bool has_leads = blas_from_kernel(routine, work, &call);
    const uintptr_t address_bits = (uintptr_t)call.a | (uintptr_t)call.b | (uintptr_t)call.c;
    const bool is_aligned = address_bits % (traits->type == XOVER_F32 ? 4 : 8) == 0;
    /* With an alpha of 0, some of OpenBLAS's kernels still pass on a NaN from A or B. */
    if (!has_leads || !is_aligned || is_forked_child || blas_is_zero(routine, &call.alpha) ||
        (traits->operation != BLAS_TRSM && call.k == 0)) {
        blas_run_own_code(routine, work);
        return XOVER_OK;
    }
    const bool is_unthreaded =
        (routine == SGEMM || routine == DGEMM) &&
        (double)call.m * (double)call.n * (double)call.k <= MAX_UNTHREADED_SIZE;
    const bool is_locked = !is_unthreaded && pthread_rwlock_rdlock(&fork_lock) == 0;
    call_library(&call);
    if (is_locked)
        pthread_rwlock_unlock(&fork_lock);
    return XOVER_OK;
}

#define DEFINE_CALLBACK(name, NAME, ...)              \
    xover_status name##_cblas(const xover_work *work) \
    {                                                 \
        return run(NAME, work);                       \
    }
FOR_EACH_ROUTINE(DEFINE_CALLBACK)
