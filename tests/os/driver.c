/* Loading libraries, and the guard that undoes what a driver does to the process. */
#include "src/os/driver.h"
#include "tests/os/fake_root.h"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void (*handler)(int);

static handler handler_of(int number)
{
    struct sigaction action;
    assert_int_equal(sigaction(number, NULL, &action), 0);
    return action.sa_handler;
}

static void application_handler(int number)
{
    (void)number;
}

static handler handler_in(const char *library)
{
    handler found;
    void *address = dlsym(os_library_open(library), "handle_signal");
    assert_non_null(address);
    memcpy(&found, &address, sizeof found);
    return found;
}

static void a_missing_library_or_function_is_named(void **state)
{
    (void)state;
    assert_null(os_library_open("libabsent.so.9"));
    assert_non_null(strstr(xover_last_error(), "libabsent.so.9"));

    double (*table[3])(double) = {NULL};
    const struct os_symbol symbols[] = {{"floor", 0, false},
                                        {"optional", sizeof *table, true},
                                        {"required", 2 * sizeof *table, false}};
    void *library = os_library_open("libm.so.6");
    assert_null(os_library_bind(library, symbols, 2, table));
    assert_true(table[0] && table[0](2.5) == 2.0);
    assert_string_equal(os_library_bind(library, symbols, 3, table), "required");
}

static void a_drivers_handlers_mask_and_stack_are_undone(void **state)
{
    (void)state;
    static char driver_stack[1 << 16];
    stack_t before, after;
    sigset_t blocked;
    signal(SIGUSR1, application_handler);
    sigaltstack(NULL, &before);

    struct os_guard guard;
    os_guard_enter(&guard);
    signal(SIGUSR1, handler_in(DRIVER_LIBRARY));
    signal(SIGUSR2, handler_in(DRIVER_LIBRARY));
    sigaltstack(&(stack_t){.ss_sp = driver_stack, .ss_size = sizeof driver_stack}, NULL);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    os_guard_leave(&guard);

    assert_true(handler_of(SIGUSR1) == application_handler);
    assert_true(handler_of(SIGUSR2) == SIG_DFL);
    sigaltstack(NULL, &after);
    assert_ptr_equal(after.ss_sp, before.ss_sp);
    assert_int_equal(after.ss_flags, before.ss_flags);
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGUSR1));
}

static void a_driver_keeps_sigfpe_unless_the_application_handles_it(void **state)
{
    (void)state;
    const handler drivers = handler_in(DRIVER_LIBRARY);
    const struct {
        handler before, after;
    } cases[] = {{SIG_DFL, drivers}, {application_handler, application_handler}};
    for (size_t i = 0; i < XOVER_COUNT(cases); i++) {
        struct os_guard guard;
        signal(SIGFPE, cases[i].before);
        os_guard_enter(&guard);
        signal(SIGFPE, drivers);
        os_guard_leave(&guard);
        assert_true(handler_of(SIGFPE) == cases[i].after);
    }
}

static void overlapping_guards_do_not_keep_a_drivers_handler(void **state)
{
    (void)state;
    signal(SIGUSR1, SIG_DFL);
    struct os_guard first, second;
    os_guard_enter(&first);
    signal(SIGUSR1, handler_in(DRIVER_LIBRARY));
    os_guard_enter(&second);
    os_guard_leave(&second);
    assert_true(handler_of(SIGUSR1) == SIG_DFL);
    os_guard_leave(&first);
    assert_true(handler_of(SIGUSR1) == SIG_DFL);
}

static void whatever_the_application_sets_meanwhile_stays(void **state)
{
    (void)state;
    const handler handlers[] = {application_handler, SIG_IGN, handler_in(APPLICATION_LIBRARY),
                                SIG_DFL};
    signal(SIGPIPE, SIG_DFL);
    for (size_t i = 0; i < XOVER_COUNT(handlers); i++) {
        struct os_guard guard;
        os_guard_enter(&guard);
        signal(SIGPIPE, handlers[i]);
        os_guard_leave(&guard);
        assert_true(handler_of(SIGPIPE) == handlers[i]);
    }
}

static void a_locale_that_the_application_sets_meanwhile_stays(void **state)
{
    (void)state;
    struct os_guard guard;
    setlocale(LC_ALL, "C");
    os_guard_enter(&guard);
    bool is_set = setlocale(LC_CTYPE, "C.UTF-8");
    os_guard_leave(&guard);
    if (!is_set)
        skip();
    assert_string_equal(setlocale(LC_CTYPE, NULL), "C.UTF-8");
}

static void a_child_forked_during_a_guard_keeps_its_own_handlers(void **state)
{
    (void)state;
    struct os_guard parents, childs;
    signal(SIGUSR1, SIG_DFL);
    os_guard_enter(&parents);
    pid_t child = fork();
    if (child == 0) {
        signal(SIGUSR1, SIG_IGN);
        os_guard_enter(&childs);
        os_guard_leave(&childs);
        _exit(handler_of(SIGUSR1) == SIG_IGN ? 0 : 1);
    }
    os_guard_leave(&parents);
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

static void a_driver_neither_sees_nor_changes_the_rounding_and_locale(void **state)
{
    (void)state;
    if (!setlocale(LC_ALL, "C.UTF-8"))
        skip();
    fesetround(FE_UPWARD);
    struct os_guard guard;
    os_guard_enter(&guard);
    int rounding_inside = fegetround();
    size_t character_bytes_inside = MB_CUR_MAX;
    fesetround(FE_TOWARDZERO);
    setlocale(LC_ALL, "C");
    os_guard_leave(&guard);

    assert_int_equal(rounding_inside, FE_TONEAREST);
    assert_int_equal(character_bytes_inside, 1);
    assert_int_equal(fegetround(), FE_UPWARD);
    assert_string_equal(setlocale(LC_ALL, NULL), "C.UTF-8");
    assert_true(MB_CUR_MAX > 1);
    fesetround(FE_TONEAREST);
}

static void *read_mask(void *mask)
{
    pthread_sigmask(SIG_SETMASK, NULL, mask);
    return NULL;
}

static void our_threads_take_their_own_faults_and_no_other_signal(void **state)
{
    (void)state;
    sigset_t theirs, ours;
    pthread_t thread;
    assert_true(os_thread_start(&thread, read_mask, &theirs));
    pthread_join(thread, NULL);
    read_mask(&ours);
    assert_true(sigismember(&theirs, SIGINT));
    assert_false(sigismember(&theirs, SIGSEGV));
    assert_false(sigismember(&ours, SIGINT));
}

int main(void)
{
    signal(SIGUSR2, SIG_DFL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_library_or_function_is_named),
        cmocka_unit_test(a_drivers_handlers_mask_and_stack_are_undone),
        cmocka_unit_test(a_driver_keeps_sigfpe_unless_the_application_handles_it),
        cmocka_unit_test(overlapping_guards_do_not_keep_a_drivers_handler),
        cmocka_unit_test(whatever_the_application_sets_meanwhile_stays),
        cmocka_unit_test(a_locale_that_the_application_sets_meanwhile_stays),
        cmocka_unit_test(a_child_forked_during_a_guard_keeps_its_own_handlers),
        cmocka_unit_test(a_driver_neither_sees_nor_changes_the_rounding_and_locale),
        cmocka_unit_test(our_threads_take_their_own_faults_and_no_other_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
