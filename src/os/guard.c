/* Undoes what a driver does to the process, and nothing that another thread did meanwhile. */
#include "src/core/status.h"
#include "src/os/driver.h"
#include "src/os/fork.h"

#include <pthread.h>
#include <string.h>

enum {
    CATEGORY_COUNT = LC_IDENTIFICATION + 1, /* of a locale; LC_ALL is among their numbers */
    LOCALE_NAME_BYTES = 256                 /* glibc accepts no longer name */
};

/* What belongs to the whole process is saved by the first of overlapping guards: a later one would
 * take a driver's changes for the application's. */
static struct {
    pthread_mutex_t lock;
    size_t guards;
    struct sigaction actions[NSIG];
    char locales[CATEGORY_COUNT][LOCALE_NAME_BYTES];
} process = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void save_locale(int category)
{
    process.locales[category][0] = '\0';
    text_append(process.locales[category], LOCALE_NAME_BYTES, "%s", setlocale(category, NULL));
}

/* A driver that changes the locale resets it to "C". Any other is the application's choice. */
static void restore_locale(int category)
{
    if (strcmp(setlocale(category, NULL), "C") != 0)
        save_locale(category);
    else if (strcmp(process.locales[category], "C") != 0)
        setlocale(category, process.locales[category]);
}

/* Even a question to setlocale takes a lock that fork does not reset. */
static void for_each_category(void (*visit)(int category))
{
    os_delay_forks();
    for (int category = 0; category < CATEGORY_COUNT; category++)
        if (category != LC_ALL)
            visit(category);
    os_allow_forks();
}

static void save_process(void)
{
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &process.actions[number]);
    for_each_category(save_locale);
}

/* Nothing shows who set SIG_IGN or SIG_DFL, so those count as the application's. An OpenCL kernel
 * may divide by zero, which on a CPU ends the process unless its driver handles SIGFPE. */
static bool must_undo(int number, const struct sigaction *saved, const struct sigaction *now)
{
    void *handler;
    memcpy(&handler, &now->sa_handler, sizeof handler);
    if (number == SIGFPE && saved->sa_handler == SIG_DFL && os_is_opencl_driver_code(handler))
        return false;
    return os_is_driver_code(handler);
}

static void restore_handler(int number)
{
    struct sigaction now, replaced, *saved = &process.actions[number];
    if (sigaction(number, NULL, &now) != 0)
        return;
    if (now.sa_handler == saved->sa_handler || !must_undo(number, saved, &now))
        *saved = now;
    else if (sigaction(number, saved, &replaced) == 0 && replaced.sa_handler != now.sa_handler)
        sigaction(number, &replaced, NULL); /* another thread set this one just now */
}

static void restore_process(void)
{
    for (int number = 1; number < NSIG; number++)
        restore_handler(number);
    for_each_category(restore_locale);
}

/* The threads that were in guards at a fork do not exist in the child. */
static void forget_guards(void)
{
    pthread_mutex_init(&process.lock, NULL);
    process.guards = 0;
}

OS_AT_LOAD static void watch_forks(void)
{
    os_at_fork(NULL, NULL, forget_guards);
}

void os_guard_enter(struct os_guard *guard)
{
    os_loading_begin();
    pthread_mutex_lock(&process.lock);
    if (process.guards++ == 0)
        save_process();
    pthread_mutex_unlock(&process.lock);

    os_unpin(&guard->pinning);
    pthread_sigmask(SIG_SETMASK, NULL, &guard->blocked);
    sigaltstack(NULL, &guard->alternate_stack);
    fegetenv(&guard->float_environment);
    fesetenv(FE_DFL_ENV);
    guard->plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    guard->thread_locale = uselocale(guard->plain_locale);
}

void os_guard_leave(const struct os_guard *guard)
{
    uselocale(guard->thread_locale);
    if (guard->plain_locale)
        freelocale(guard->plain_locale);
    fesetenv(&guard->float_environment);
    if (!(guard->alternate_stack.ss_flags & SS_ONSTACK))
        sigaltstack(&guard->alternate_stack, NULL);
    pthread_sigmask(SIG_SETMASK, &guard->blocked, NULL);
    os_repin(&guard->pinning);

    pthread_mutex_lock(&process.lock);
    restore_process();
    process.guards--;
    pthread_mutex_unlock(&process.lock);
    os_loading_end();
}
