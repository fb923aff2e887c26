/* Running first at exit. Drivers register exit handlers as they go, and the latest runs first, so
 * atexit alone comes too late. glibc runs the exiting thread's destructors before any of them. */
#include "src/os/fork.h"
#include "src/os/os.h"

#include <stdatomic.h>
#include <stdlib.h>

int __cxa_thread_atexit_impl(void (*destructor)(void *), void *data, void *library)
    __attribute__((weak));

static void (*_Atomic finisher)(void);

static void run_finisher(void *unused)
{
    (void)unused;
    finisher();
}

void os_before_exit(void (*finish)(void))
{
    static _Thread_local bool is_registered;
    if (is_registered)
        return;
    is_registered = true;
    os_delay_forks();
    if (!atomic_exchange(&finisher, finish))
        atexit(finish);
    os_allow_forks();
    if (__cxa_thread_atexit_impl)
        __cxa_thread_atexit_impl(run_finisher, NULL, (void *)&finisher);
}
