/* Calls under limits on addresses and threads, where OpenBLAS would hang or end the process. */
#include "tests/call/rig.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SIDE = 256
};

static float a[SIDE][SIDE], c[SIDE][SIDE];

static xover_status square(xover_context *ctx, const xover_call_options *options)
{
    for (size_t i = 0; i < SIDE * SIDE; i++) {
        a[i / SIDE][i % SIDE] = 2;
        c[i / SIDE][i % SIDE] = 0;
    }
    const xover_value factor = xover_rows(a, sizeof *a);
    return xover_sgemm_with(ctx, XOVER_ROW_MAJOR, XOVER_NO_TRANSPOSE, XOVER_NO_TRANSPOSE, SIDE,
                            SIDE, SIDE, 1, factor, factor, 0, xover_rows(c, sizeof *c), options);
}

static void assert_squared(void)
{
    for (size_t i = 0; i < SIDE * SIDE; i++)
        assert_true(c[i / SIDE][i % SIDE] == 4 * SIDE);
}

static void assert_squares_without_openblas(xover_context *ctx)
{
    xover_event *event;
    assert_ok(xover_warm(ctx, xover_sgemm_kernel(), NULL));
    assert_ok(square(ctx, NULL));
    assert_squared();
    assert_ok(square(ctx, CALL(.event = &event)));
    assert_ok(xover_event_wait(event));
    assert_squared();
    assert_null(dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_NOLOAD));
}

static void call_uncalibrated(void)
{
    xover_context *ctx = OPEN();
    assert_ok(xover_warm(ctx, xover_sgemm_kernel(), "cpu"));
    assert_squares_without_openblas(ctx);
    xover_close(ctx);
}

static void an_uncalibrated_sgemm_loads_no_openblas(void **state)
{
    (void)state;
    rig_in_child(call_uncalibrated);
}

static void plant_winning_cblas(void)
{
    rig_plant(xover_sgemm_kernel(), (struct world){.transfer_ns = 10,
                                                   .upload_ns_per_byte = 1,
                                                   .download_ns_per_byte = 1,
                                                   .lines = {{false, "cblas", 10, 0.01}}});
}

static void set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    assert_int_equal(getrlimit((unsigned)resource, &limit), 0);
    limit.rlim_cur = value;
    assert_int_equal(setrlimit((unsigned)resource, &limit), 0);
}

static void assert_cblas_is_passed_over(const char *reason)
{
    xover_decision decision = {.struct_size = sizeof decision};
    xover_context *ctx = OPEN();
    assert_ok(xover_decide(ctx, xover_sgemm_kernel(), (uint64_t[]){SIDE, SIDE, SIDE, 0, 0}, NULL,
                           NULL, &decision));
    assert_string_equal(decision.schedule, "cblas");
    assert_squares_without_openblas(ctx);
    assert_refused(square(ctx, CALL(.schedule = "cblas")), XOVER_ERROR_UNAVAILABLE, reason);
    xover_close(ctx);
    _exit(0); /* the leak check needs a thread */
}

/* Wide enough for a sanitizer's shadow memory. */
static const rlim_t WIDE_BYTES = (rlim_t)1 << 46;

static void call_with_limited_addresses(void)
{
    set_limit(RLIMIT_AS, WIDE_BYTES);
    assert_cblas_is_passed_over("ulimit -v");
}

static void call_with_limited_data(void)
{
    set_limit(RLIMIT_DATA, WIDE_BYTES);
    assert_cblas_is_passed_over("ulimit -d");
}

static void call_with_few_threads(void)
{
    set_limit(RLIMIT_NPROC, 1);
    assert_cblas_is_passed_over("ulimit -u");
}

/* No thread starts with a stack as large as the address space, not even for root. So the pool and
 * the asynchronous call, too, must do without theirs. */
static void call_with_no_threads(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)1 << 60);
    assert_int_equal(pthread_setattr_default_np(&attributes), 0);
    assert_cblas_is_passed_over("threads");
}

static void under_any_limit_our_own_variants_stand_in_for_a_winning_cblas(void **state)
{
    (void)state;
    rig_in_child(plant_winning_cblas);
    rig_in_child(call_with_limited_addresses);
    rig_in_child(call_with_limited_data);
    rig_in_child(call_with_few_threads);
    rig_in_child(call_with_no_threads);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(an_uncalibrated_sgemm_loads_no_openblas),
        RIG_TEST(under_any_limit_our_own_variants_stand_in_for_a_winning_cblas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
