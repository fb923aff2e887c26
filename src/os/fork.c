/* Makes a fork wait for the threads that have asked it to. */
#include "src/os/fork.h"

#include <pthread.h>
#include <stdlib.h>

/* A waiting fork goes first, or threads that take turns could delay it for ever. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static _Thread_local size_t depth;

bool os_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    /* An allocator registers its handlers when it is first used. They must come before ours, and so
     * run after them, since ours wait for threads that allocate. */
    void *volatile block = malloc(1);
    free(block);
    return pthread_atfork(before, in_parent, in_child) == 0;
}

void os_delay_forks(void)
{
    if (depth++ == 0)
        pthread_rwlock_rdlock(&lock);
}

void os_allow_forks(void)
{
    if (--depth == 0)
        pthread_rwlock_unlock(&lock);
}

static void before_fork(void)
{
    if (depth)
        pthread_rwlock_unlock(&lock);
    pthread_rwlock_wrlock(&lock);
}

static void after_fork_in_parent(void)
{
    pthread_rwlock_unlock(&lock);
    if (depth)
        pthread_rwlock_rdlock(&lock);
}

/* The child makes the lock anew, since it counts waiting threads that were not copied. */
static void after_fork_in_child(void)
{
    lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    if (depth)
        pthread_rwlock_rdlock(&lock);
}

/* Registered after those of OS_AT_LOAD, so that it runs before they take their locks. */
__attribute__((constructor(102))) static void watch_forks(void)
{
    os_at_fork(before_fork, after_fork_in_parent, after_fork_in_child);
}
