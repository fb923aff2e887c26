/* xover's threads follow the process's cores, whatever the calling thread is pinned to. */
#include "src/os/driver.h"
#include "src/os/os.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static cpu_set_t all, two, one;

/* Binds this process to two cores, as `taskset` would. */
static int bind_to_two(void **state)
{
    (void)state;
    return CPU_COUNT(&two) == 2 ? sched_setaffinity(0, sizeof two, &two) : 0;
}

static void skip_without_two_cores(void)
{
    if (os_usable_cores() != 2)
        skip();
}

static void assert_apps_print(const char *settings, const char *expected)
{
    static const char *const linkings[] = {"shared", "static", "loaded"};
    for (size_t i = 0; i < XOVER_COUNT(linkings); i++) {
        char command[OS_PATH_BYTES], printed[128] = "";
        snprintf(command, sizeof command, "%s '%s/openmp_app_%s'", settings, APPS, linkings[i]);
        FILE *output = popen(command, "r"); /* NOLINT(cert-env33-c) */
        assert_non_null(output);
        assert_non_null(fgets(printed, sizeof printed, output));
        assert_int_equal(pclose(output), 0);
        assert_string_equal(printed, expected);
    }
}

static void openmp_pins_the_main_thread_but_not_xovers(void **state)
{
    (void)state;
    skip_without_two_cores();
    assert_apps_print("OMP_PROC_BIND=false", "threads=2 worker_cores=2 main_cores=2");
    assert_apps_print("OMP_PROC_BIND=true OMP_PLACES=threads",
                      "threads=2 worker_cores=2 main_cores=1");
    assert_apps_print("OMP_PLACES=threads", "threads=2 worker_cores=2 main_cores=1");
}

static void a_launchers_binding_is_obeyed(void **state)
{
    (void)state;
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_apps_print("OMP_PROC_BIND=false", "threads=1 worker_cores=0 main_cores=1");
    assert_apps_print("OMP_PROC_BIND=true", "threads=1 worker_cores=0 main_cores=1");
}

static size_t own_cores(void)
{
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    return (size_t)CPU_COUNT(&cores);
}

struct seen {
    size_t usable, by_new_thread, by_driver, afterwards;
};

static void *note_own_cores(void *count)
{
    *(size_t *)count = own_cores();
    return NULL;
}

static void *look_while_pinned(void *data)
{
    struct seen *seen = data;
    struct os_guard guard;
    pthread_t thread;
    sched_setaffinity(0, sizeof one, &one);
    seen->usable = os_usable_cores();
    if (os_thread_start(&thread, note_own_cores, &seen->by_new_thread))
        pthread_join(thread, NULL);
    os_guard_enter(&guard);
    seen->by_driver = own_cores();
    os_guard_leave(&guard);
    seen->afterwards = own_cores();
    return NULL;
}

static void a_pinned_thread_keeps_its_pinning_and_passes_it_to_none(void **state)
{
    (void)state;
    skip_without_two_cores();
    struct seen seen = {0};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, look_while_pinned, &seen), 0);
    pthread_join(thread, NULL);
    assert_int_equal(seen.usable, 2);
    assert_int_equal(seen.by_new_thread, 2);
    assert_int_equal(seen.by_driver, 2);
    assert_int_equal(seen.afterwards, 1);
}

int main(void)
{
    sched_getaffinity(0, sizeof all, &all);
    for (size_t core = 0; core < CPU_SETSIZE && CPU_COUNT(&two) < 2; core++) {
        if (!CPU_ISSET(core, &all))
            continue;
        CPU_SET(core, &two);
        if (CPU_COUNT(&one) == 0)
            CPU_SET(core, &one);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(openmp_pins_the_main_thread_but_not_xovers, bind_to_two),
        cmocka_unit_test_setup(a_launchers_binding_is_obeyed, bind_to_two),
        cmocka_unit_test_setup(a_pinned_thread_keeps_its_pinning_and_passes_it_to_none,
                               bind_to_two),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
