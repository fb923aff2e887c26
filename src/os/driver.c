/* Loads drivers, and undoes what they do to the process. */
#include "src/os/driver.h"
#include "src/core/status.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

void *os_library_open(const char *name)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) {
        const char *reason = dlerror();
        set_message("%s", reason ? reason : name);
    }
    return library;
}

void *os_library_providing(const char *function)
{
    Dl_info owner;
    void *address = dlsym(RTLD_DEFAULT, function);
    void *library = address && dladdr(address, &owner)
                        ? dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)
                        : NULL;
    dlerror(); /* or the application would find our failure there */
    return library;
}

void os_library_file_name(void *library, char *name, size_t size)
{
    struct link_map *map;
    char *path = dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? realpath(map->l_name, NULL) : NULL;
    name[0] = '\0';
    text_append(name, size, "%s", path ? strrchr(path, '/') + 1 : "unknown");
    free(path);
}

const char *os_library_bind(void *library, const struct os_symbol *symbols, size_t count,
                            void *table)
{
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function && !symbols[i].is_optional)
            return symbols[i].name;
        memcpy((char *)table + symbols[i].offset, &function, sizeof function);
    }
    return NULL;
}

/* What belongs to the whole process is saved by the first of overlapping guards: a later one would
 * take a driver's changes for the application's. */
static struct {
    pthread_mutex_t lock;
    size_t guards;
    struct sigaction actions[NSIG];
    char locale[1024]; /* empty if its name does not fit */
} process = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void save_process(void)
{
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &process.actions[number]);
    const char *locale = setlocale(LC_ALL, NULL);
    process.locale[0] = '\0';
    if (locale && strlen(locale) < sizeof process.locale)
        text_append(process.locale, sizeof process.locale, "%s", locale);
}

static bool is_in_executable(const struct sigaction *action)
{
    void *handler;
    memcpy(&handler, &action->sa_handler, sizeof handler);
    Dl_info owner, executable;
    return dladdr(handler, &owner) && dladdr((void *)getauxval(AT_PHDR), &executable) &&
           owner.dli_fbase == executable.dli_fbase;
}

static void restore_handler(int number)
{
    struct sigaction now, *saved = &process.actions[number];
    if (sigaction(number, NULL, &now) != 0 ||
        (now.sa_handler == saved->sa_handler && now.sa_flags == saved->sa_flags))
        return;
    /* No driver lies in the executable, so another of the application's threads set this one. */
    if (now.sa_handler != saved->sa_handler && is_in_executable(&now))
        *saved = now;
    else
        sigaction(number, saved, NULL);
}

static void restore_process(void)
{
    for (int number = 1; number < NSIG; number++)
        restore_handler(number);
    const char *locale = setlocale(LC_ALL, NULL);
    if (*process.locale && locale && strcmp(locale, process.locale) != 0)
        setlocale(LC_ALL, process.locale);
}

/* The threads that were in guards at a fork do not exist in the child. */
static void forget_guards(void)
{
    pthread_mutex_init(&process.lock, NULL);
    process.guards = 0;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_guards);
}

void os_guard_enter(struct os_guard *guard)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&process.lock);
    if (process.guards++ == 0)
        save_process();
    pthread_mutex_unlock(&process.lock);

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

    pthread_mutex_lock(&process.lock);
    restore_process();
    process.guards--;
    pthread_mutex_unlock(&process.lock);
}
