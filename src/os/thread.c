/* The clock, and starting, parking and waking threads. */
#include "src/os/thread.h"
#include "src/os/affinity.h"
#include "src/os/os.h"

#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

uint64_t os_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

bool os_thread_start(pthread_t *thread, void *(*run)(void *), void *data)
{
    /* A fault goes to the thread that caused it, and blocking it would only bypass the
     * application's handler. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < XOVER_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    struct os_pinning pinning;
    os_unpin(&pinning);
    bool started = pthread_create(thread, NULL, run, data) == 0;
    os_repin(&pinning);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

static void *pass_gate(void *gate)
{
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

bool os_can_start_threads(size_t count)
{
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    size_t started = 0;
    pthread_mutex_lock(&gate);
    while (threads && started < count && os_thread_start(&threads[started], pass_gate, &gate))
        started++;
    pthread_mutex_unlock(&gate);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    pthread_mutex_destroy(&gate);
    free(threads);
    return started == count;
}

void os_sleep_on(_Atomic uint32_t *word, uint32_t value)
{
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

void os_wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void os_yield(void)
{
    sched_yield();
}

int os_current_core(void)
{
    return sched_getcpu();
}

void os_recursive_mutex_init(pthread_mutex_t *mutex)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

bool os_is_main_thread(void)
{
    return syscall(SYS_gettid) == getpid();
}
