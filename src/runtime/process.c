/* What is shared by the whole process: its contexts, its threads' numbers, and fork and exit. */
#include "src/runtime/process.h"

#include "src/os/fork.h"
#include "src/os/trace.h"
#include "src/runtime/adapter.h"
#include "src/runtime/choice_state.h"

#include <stdlib.h>

_Thread_local size_t thread_number;

/* A thread that finds all of these taken gets a number that is never used again. Nothing is
 * allocated for them, since a plug-in may be unloaded while its threads live on. */
enum {
    REUSED_NUMBERS = 4096
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Keeps contexts open while exit waits for their jobs, which may need `lock`. */
static pthread_mutex_t closing_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, xover_context) contexts;
static pthread_key_t number_key;
static bool has_number_key;
static bool is_taken[REUSED_NUMBERS]; /* by number, less 1 */
static size_t last_number = REUSED_NUMBERS;

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
    for (xover_context *ctx = LIST_FIRST(&contexts); ctx; ctx = LIST_NEXT(ctx, link)) {
        pthread_mutex_lock(&ctx->lock);
        pthread_mutex_lock(&ctx->devices.lock);
        pthread_mutex_lock(&ctx->memory.lock);
        choices_lock(ctx);
        adapters_lock(ctx);
    }
}

static void after_fork(void)
{
    for (xover_context *ctx = LIST_FIRST(&contexts); ctx; ctx = LIST_NEXT(ctx, link)) {
        adapters_unlock(ctx);
        choices_unlock(ctx);
        pthread_mutex_unlock(&ctx->memory.lock);
        pthread_mutex_unlock(&ctx->devices.lock);
        pthread_mutex_unlock(&ctx->lock);
    }
    pthread_mutex_unlock(&lock);
}

/* The locks that are held around drivers cannot be waited for, so the child makes them anew. */
static void after_fork_in_child(void)
{
    drivers_after_fork();
    for (xover_context *ctx = LIST_FIRST(&contexts); ctx; ctx = LIST_NEXT(ctx, link)) {
        devices_after_fork(&ctx->devices);
        memory_after_fork(&ctx->memory);
        os_recursive_mutex_init(&ctx->programs.callback_lock);
        jobs_init(&ctx->calls);
        jobs_init(&ctx->starter);
    }
    pthread_mutex_init(&closing_lock, NULL);
    trace_after_fork();
    after_fork();
}

static void give_back_number(void *taken)
{
    thread_number = 0;
    pthread_mutex_lock(&lock);
    *(bool *)taken = false;
    pthread_mutex_unlock(&lock);
}

OS_AT_LOAD static void set_up(void)
{
    os_at_fork(before_fork, after_fork, after_fork_in_child);
    has_number_key = pthread_key_create(&number_key, give_back_number) == 0;
}

/* Linked statically into a plug-in, this code can be unloaded while threads live on. */
__attribute__((destructor)) static void tear_down(void)
{
    pthread_mutex_lock(&lock);
    if (has_number_key)
        pthread_key_delete(number_key);
    has_number_key = false;
    pthread_mutex_unlock(&lock);
}

size_t process_thread_number(void)
{
    if (thread_number)
        return thread_number;
    pthread_mutex_lock(&lock);
    size_t index = 0;
    while (index < REUSED_NUMBERS && is_taken[index])
        index++;
    thread_number = index < REUSED_NUMBERS ? index + 1 : ++last_number;
    if (index < REUSED_NUMBERS) {
        is_taken[index] = true;
        if (has_number_key)
            pthread_setspecific(number_key, &is_taken[index]);
    }
    pthread_mutex_unlock(&lock);
    return thread_number;
}

void process_add_context(xover_context *ctx)
{
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&contexts, ctx, link);
    pthread_mutex_unlock(&lock);
}

void process_remove_context(xover_context *ctx)
{
    pthread_mutex_lock(&closing_lock);
    pthread_mutex_lock(&lock);
    LIST_REMOVE(ctx, link);
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&closing_lock);
}

/* It runs when any submitting thread ends. Only the main one waits for work on the application's
 * queues, which may be held up until another thread has been joined. */
static void finish_jobs(void)
{
    pthread_mutex_lock(&closing_lock);
    pthread_mutex_lock(&lock);
    xover_context *first = LIST_FIRST(&contexts);
    pthread_mutex_unlock(&lock);
    for (xover_context *ctx = first; ctx; ctx = LIST_NEXT(ctx, link)) {
        jobs_wait(&ctx->calls, os_is_main_thread() ? ctx->calls.added : ctx->calls.wanted);
        jobs_drain(&ctx->starter);
    }
    pthread_mutex_unlock(&closing_lock);
}

void process_watch_exit(void)
{
    os_before_exit(finish_jobs);
}
