/* PoCL aborts the process if it cannot link a kernel, so it is not asked to when it could not.
 * Its cache starts empty here, or it would have nothing to link. */
#include "tests/launches/kernel.h"

#include <ftw.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    ROOM_BYTES = 300 << 20, /* enough to load PoCL, and too little to use it */
    SMALL = 256,
    WIDE = 100000 /* for which PoCL compiles again */
};

static char cache[] = "pocl-XXXXXX";
static xover_kernel kernel;
static xover_context *ctx;

static xover_status call(uint64_t n, xover_call_options options)
{
    static uint32_t y[WIDE];
    for (uint32_t i = 0; i < n; i++)
        y[i] = i;
    options.struct_size = sizeof options;
    xover_value argument = xover_array(y);
    xover_status status = xover_call(ctx, &kernel, &n, &argument, &options);
    for (uint32_t i = 0; i < n; i++)
        assert_int_equal(y[i], status ? i : 2 * i + 1);
    return status;
}

static void expect_unforced_on(const char *device, uint64_t n)
{
    xover_decision decision = {.struct_size = sizeof decision};
    assert_int_equal(call(n, (xover_call_options){.decision = &decision}), XOVER_OK);
    assert_string_equal(decision.device, device);
}

static void expect_forced_refusal(uint64_t n, const char *schedule, const char *cause)
{
    assert_int_equal(call(n, (xover_call_options){.device = "opencl", .schedule = schedule}),
                     XOVER_ERROR_UNAVAILABLE);
    if (!strstr(xover_last_error(), cause))
        fail_msg("%s", xover_last_error());
}

/* What has run still runs; a new grid and a new group do not. */
static void expect_no_compiling(const char *cause)
{
    expect_unforced_on("opencl:0", SMALL);
    expect_unforced_on("cpu", WIDE);
    expect_forced_refusal(WIDE, "steps tile_w=64", cause);
    expect_forced_refusal(SMALL, "steps tile_w=512", cause);
}

/* A driver that is not there yet is looked for again by the next context. */
static void expect_no_start(const char *cause)
{
    expect_unforced_on("cpu", SMALL);
    expect_forced_refusal(SMALL, NULL, cause);
    xover_close(ctx);
    assert_int_equal(xover_open(NULL, &ctx), XOVER_OK);
}

static void with_limit(int resource, rlim_t value, void (*expect)(const char *), const char *cause)
{
    struct rlimit limit;
    assert_int_equal(getrlimit((unsigned)resource, &limit), 0);
    assert_int_equal(setrlimit((unsigned)resource, &(struct rlimit){value, limit.rlim_max}), 0);
    expect(cause);
    assert_int_equal(setrlimit((unsigned)resource, &limit), 0);
}

static void with_little_room(void (*expect)(const char *))
{
    char pages[128];
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(file);
    assert_non_null(fgets(pages, sizeof pages, file));
    fclose(file);
    rlim_t used_bytes = strtoull(pages, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
    with_limit(RLIMIT_AS, used_bytes + ROOM_BYTES, expect, "ulimit -v");

    /* Root ignores `ulimit -u`, but starts no thread whose stack is larger than any memory. */
    pthread_attr_t usual, huge;
    assert_int_equal(pthread_getattr_default_np(&usual), 0);
    pthread_attr_init(&huge);
    pthread_attr_setstacksize(&huge, SIZE_MAX / 16);
    assert_int_equal(pthread_setattr_default_np(&huge), 0);
    expect("threads cannot be started");
    assert_int_equal(pthread_setattr_default_np(&usual), 0);
    pthread_attr_destroy(&huge);
    pthread_attr_destroy(&usual);
}

static void there_may_be_no_room_to_start(void **state)
{
    (void)state;
    with_little_room(expect_no_start);
}

static void the_caches_name_may_be_empty(void **state)
{
    (void)state;
    setenv("POCL_CACHE_DIR", "", 1);
    expect_no_start("POCL_CACHE_DIR is empty");
    setenv("POCL_CACHE_DIR", cache, 1);
}

static void stacks_may_be_small(void **state)
{
    (void)state;
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_STACK, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_STACK, &(struct rlimit){255 << 10, before.rlim_max}), 0);
    expect_no_start("raise ulimit -s");
    assert_int_equal(setrlimit(RLIMIT_STACK, &before), 0);
}

static void there_may_be_no_room_to_compile(void **state)
{
    (void)state;
    with_little_room(expect_no_compiling);
}

static void sigchld_may_be_ignored_from_the_start(void **state)
{
    (void)state;
    signal(SIGCHLD, SIG_IGN);
    expect_unforced_on("cpu", SMALL);
    expect_forced_refusal(SMALL, NULL, "SIGCHLD is ignored");
    signal(SIGCHLD, SIG_DFL);
    expect_unforced_on("opencl:0", SMALL);
}

static void sigchld_may_change_later(void **state)
{
    (void)state;
    signal(SIGCHLD, SIG_IGN);
    expect_no_compiling("SIGCHLD is ignored");
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDWAIT}, NULL);
    expect_no_compiling("SA_NOCLDWAIT");
    signal(SIGCHLD, SIG_DFL);
}

static void reap_all(int number)
{
    (void)number;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
}

static void a_handler_may_reap_every_child(void **state)
{
    (void)state;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap_all}, NULL);
    expect_unforced_on("opencl:0", SMALL);
    expect_unforced_on("cpu", WIDE);
    signal(SIGCHLD, SIG_DFL);
}

static volatile sig_atomic_t ended_children;

static void count_children(int number)
{
    (void)number;
    ended_children = ended_children + 1;
}

static void a_start_in_the_background_is_not_forced(void **state)
{
    (void)state;
    static xover_kernel wide_groups;
    static uint32_t y[SMALL];
    wide_groups = kernel;
    wide_groups.defaults[0].schedule = "steps tile_w=512";
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = count_children, .sa_flags = SA_RESTART},
              NULL);
    xover_context *other;
    const xover_options options = {.struct_size = sizeof options, .start = XOVER_START_BACKGROUND};
    assert_int_equal(xover_open(&options, &other), XOVER_OK);
    xover_value argument = xover_array(y);
    assert_int_equal(xover_call(other, &wide_groups, &(uint64_t){SMALL}, &argument, NULL),
                     XOVER_OK);
    assert_int_equal(xover_warm(other, &wide_groups, "cpu"), XOVER_OK); /* waits for that start */
    assert_int_equal(xover_count(other, XOVER_COUNT_COMPILATIONS, "opencl"), 1);
    assert_int_equal(ended_children, 0);

    /* This handler leaves the linker to PoCL, so asking is safe. */
    assert_int_equal(xover_warm(other, &wide_groups, "opencl"), XOVER_OK);
    assert_int_not_equal(ended_children, 0);
    xover_close(other);
    signal(SIGCHLD, SIG_DFL);
}

static int callback_count;

static xover_status count_callback(const xover_work *work)
{
    (void)work;
    callback_count++;
    return XOVER_OK;
}

static void a_callback_may_compile_at_any_call(void **state)
{
    (void)state;
    static xover_variant variants[2];
    static xover_kernel calling;
    static uint32_t y[SMALL];
    variants[0] = kernel.variants[0];
    variants[1] = (xover_variant){
        .name = "library", .version = "1", .backend = XOVER_OPENCL, .callback = count_callback};
    calling = kernel;
    calling.variants = variants;
    calling.variant_count = XOVER_COUNT(variants);
    const uint64_t n = SMALL;
    const xover_value argument = xover_array(y);
    const xover_call_options forced = {.struct_size = sizeof forced, .device = "opencl"};
    assert_int_equal(xover_call(ctx, &calling, &n, &argument, NULL), XOVER_OK);
    assert_int_equal(callback_count, 1);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap_all}, NULL);
    assert_int_equal(xover_call(ctx, &calling, &n, &argument, NULL), XOVER_OK);
    assert_int_equal(callback_count, 1);
    assert_int_equal(xover_call(ctx, &calling, &n, &argument, &forced), XOVER_OK);
    assert_int_equal(callback_count, 2);
    signal(SIGCHLD, SIG_IGN);
    assert_int_equal(xover_call(ctx, &calling, &n, &argument, &forced), XOVER_ERROR_UNAVAILABLE);
    signal(SIGCHLD, SIG_DFL);
}

static void the_linker_may_be_missing(void **state)
{
    (void)state;
    char path[8192];
    snprintf(path, sizeof path, "%s", getenv("PATH"));
    setenv("PATH", cache, 1);
    expect_no_compiling("no ld on the PATH");
    unsetenv("PATH");
    expect_no_compiling("no ld on the PATH");
    setenv("PATH", path, 1);
}

static void the_cache_may_be_removed(void **state)
{
    (void)state;
    char moved[sizeof cache + 8];
    snprintf(moved, sizeof moved, "%s.moved", cache);
    assert_int_equal(rename(cache, moved), 0);
    expect_no_compiling("has been removed");
    assert_int_equal(rename(moved, cache), 0);
}

static void files_may_be_limited(void **state)
{
    (void)state;
    with_limit(RLIMIT_FSIZE, 1024, expect_no_compiling, "ulimit -f");
    with_limit(RLIMIT_NOFILE, 3, expect_no_compiling, "ulimit -n");
    int first_free = dup(STDERR_FILENO);
    close(first_free);
    with_limit(RLIMIT_NOFILE, (rlim_t)first_free + 10, expect_no_compiling, "ulimit -n");
}

static void compiling_resumes_when_all_is_well(void **state)
{
    (void)state;
    expect_unforced_on("opencl:0", WIDE);
}

static int set_up(void **state)
{
    (void)state;
    kernel = two_steps_kernel;
    kernel.defaults[0].device = "opencl";
    return !mkdtemp(cache) || setenv("POCL_CACHE_DIR", cache, 1) || xover_open(NULL, &ctx);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int tear_down(void **state)
{
    (void)state;
    xover_close(ctx);
    return nftw(cache, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
    /* In this order: the third leaves a small grid compiled, and only the last a wide one. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(there_may_be_no_room_to_start),
        cmocka_unit_test(the_caches_name_may_be_empty),
        cmocka_unit_test(stacks_may_be_small),
        cmocka_unit_test(sigchld_may_be_ignored_from_the_start),
        cmocka_unit_test(sigchld_may_change_later),
        cmocka_unit_test(a_handler_may_reap_every_child),
        cmocka_unit_test(a_start_in_the_background_is_not_forced),
        cmocka_unit_test(a_callback_may_compile_at_any_call),
        cmocka_unit_test(the_linker_may_be_missing),
        cmocka_unit_test(the_cache_may_be_removed),
        cmocka_unit_test(files_may_be_limited),
        cmocka_unit_test(there_may_be_no_room_to_compile),
        cmocka_unit_test(compiling_resumes_when_all_is_well),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
