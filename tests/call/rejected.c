/* What calibration rejected never runs, by whatever way a call comes to it. */
#include "tests/call/rig.h"

#include "src/dispatch/rule.h"

#define SECOND "flawed threads=1 unroll=2"

enum {
    N = 1000,
    RIGHT = 7,
    WRONG = 8
};

static void fill(const xover_work *work, size_t begin, size_t end, int32_t value)
{
    for (size_t i = begin; i < end; i++)
        ((int32_t *)work->arguments[0].data)[i] = value;
}

static void reference(const xover_work *work)
{
    fill(work, 0, work->shape[0], RIGHT);
}

/* Only its second schedule is right. */
static void flawed(const xover_work *work, size_t begin, size_t end)
{
    fill(work, begin, end, work->parameters[0] == 2 ? RIGHT : WRONG);
}

#define WRONG_ON(device_backend, text)                                                 \
    {                                                                                  \
        .name = "device", .backend = (device_backend), .source = (text), .launches = { \
            {.entry = "fill", .groups = {"n"}}                                         \
        }                                                                              \
    }

static const xover_variant VARIANTS[] = {
    {.name = "flawed",
     .version = "1",
     .parameters = {{.name = "unroll", .values = "1, 2, 4"}},
     .function = flawed,
     .items = "n"},
    WRONG_ON(XOVER_OPENCL,
             "kernel void fill(global int *y, ulong n, ulong mode) { y[get_global_id(0)] = 8; }"),
    WRONG_ON(
        XOVER_CUDA,
        "extern \"C\" __global__ void fill(int *y, size_t n, size_t mode) { y[blockIdx.x] = 8; }")};

static const xover_kernel FILL = {
    .struct_size = sizeof(xover_kernel),
    .name = "test.fill",
    .dimensions = {{.name = "n"}, {.name = "mode", .is_mode = true}},
    .arguments = {{.name = "y", .type = XOVER_I32, .access = XOVER_WRITE, .elements = "n"}},
    .reference = reference,
    .series = {{"default", "n=size", 16, 4096}},
    .defaults = {{.device = "opencl"}, {.device = "cuda"}},
    .variants = VARIANTS,
    .variant_count = XOVER_COUNT(VARIANTS)};

#define FIRST_REJECTED                                             \
    {                                                              \
        false, "flawed threads=1 unroll=1", "y[0] is 8 on the CPU" \
    }
#define SECOND_PASSED       \
    {                       \
        false, SECOND, NULL \
    }
#define DEVICE_REJECTED                           \
    {                                             \
        true, "device", "y[0] is 8 on the device" \
    }

static const struct world ALL_REJECTED = {.transfer_ns = 1,
                                          .verdicts = {FIRST_REJECTED, DEVICE_REJECTED}};
static const struct world ONE_PASSED = {
    .transfer_ns = 1,
    .lines = {{false, "unroll=2", 10, 1}},
    .verdicts = {FIRST_REJECTED, SECOND_PASSED, DEVICE_REJECTED}};

static int32_t y[N];

static xover_status call(xover_context *ctx, uint64_t mode, const xover_call_options *options)
{
    memset(y, 0, sizeof y);
    return xover_call(ctx, &FILL, (uint64_t[]){N, mode}, (xover_value[]){xover_array(y)}, options);
}

static void assert_right(void)
{
    for (size_t i = 0; i < N; i++)
        assert_int_equal(y[i], RIGHT);
}

/* The other back end has no results here, so its variant would be fair to run. */
static xover_context *open_on_rig_device(const char *profile)
{
    xover_context *ctx = OPEN(.profile = profile);
    assert_ok(xover_allow_devices(ctx, rig_device));
    return ctx;
}

/* Plain calls, the repeated ones' short cut, calls with options and pipelines, in both modes. */
static void assert_every_way_runs(const char *profile, const char *schedule)
{
    xover_context *ctx = open_on_rig_device(profile);
    assert_ok(xover_warm(ctx, &FILL, NULL));
    for (uint64_t mode = 0; mode < 2; mode++) {
        xover_decision decision = {.struct_size = sizeof decision};
        xover_pipeline *pipeline;
        for (int repeat = 0; repeat < 2; repeat++) {
            assert_ok(call(ctx, mode, NULL));
            assert_right();
        }
        assert_ok(call(ctx, mode, CALL(.decision = &decision)));
        assert_string_equal(decision.schedule, schedule);
        assert_ok(xover_pipeline_create(ctx, &pipeline));
        assert_ok(call(ctx, mode, CALL(.pipeline = pipeline)));
        assert_ok(xover_pipeline_run(pipeline, NULL));
        assert_right();
        xover_pipeline_destroy(pipeline);
    }
    xover_close(ctx);
}

static void the_reference_runs_when_nothing_passed(void **state)
{
    (void)state;
    rig_plant(&FILL, ALL_REJECTED);
    assert_every_way_runs(NULL, "reference");
}

static void only_a_sibling_that_passed_runs(void **state)
{
    (void)state;
    rig_plant(&FILL, ONE_PASSED);
    assert_every_way_runs(NULL, SECOND);
}

static void an_override_does_not_bring_it_back(void **state)
{
    (void)state;
    rig_plant(&FILL, ONE_PASSED);
    rig_sql("INSERT INTO overrides (schedule) VALUES ('unroll=1'), ('unroll=4'), ('device')");
    assert_every_way_runs(NULL, SECOND);
}

static void a_rejection_holds_for_every_profile(void **state)
{
    (void)state;
    struct world wary = ALL_REJECTED;
    wary.profile = "wary";
    rig_plant(&FILL,
              (struct world){.transfer_ns = 1,
                             .lines = {{false, "unroll=1", 10, 1}, {true, "device", 1, 0.1}}});
    rig_plant(&FILL, wary);
    assert_every_way_runs(NULL, "reference");
    assert_every_way_runs("never_calibrated", "reference");
}

static void a_rejection_outlasts_a_change_of_driver(void **state)
{
    (void)state;
    rig_plant(&FILL, ALL_REJECTED);
    rig_sql("INSERT INTO model SELECT 1, backend, name, 'newer', 1, 0, 0 FROM model WHERE backend "
            "<> 'cpu';"
            "UPDATE device SET model = 1 WHERE backend <> 'cpu'");
    assert_every_way_runs(NULL, "reference");
    rig_sql("UPDATE machine SET fingerprint = 'a'; UPDATE device SET machine = 'a';"
            "UPDATE publication SET machine = 'a'");
    assert_every_way_runs(NULL, "reference");
}

static void forcing_is_refused_with_the_rejection(void **state)
{
    (void)state;
    rig_plant(&FILL, ONE_PASSED);
    xover_context *ctx = open_on_rig_device(NULL);
    assert_refused(call(ctx, 0, CALL(.device = rig_device)), XOVER_ERROR_UNAVAILABLE,
                   "y[0] is 8 on the device");
    assert_refused(xover_warm(ctx, &FILL, rig_device), XOVER_ERROR_UNAVAILABLE,
                   "y[0] is 8 on the device");
    assert_refused(
        call(ctx, 1, CALL(.schedule = "unroll=1")), XOVER_ERROR_UNAVAILABLE,
        "test.fill: calibration rejected flawed threads=1 unroll=1 on cpu (y[0] is 8 on the CPU)");
    assert_refused(call(ctx, 0, CALL(.schedule = "unroll=4")), XOVER_ERROR_UNAVAILABLE,
                   "never verified");
    assert_int_equal(y[0], 0);
    assert_ok(call(ctx, 1, CALL(.device = "cpu")));
    assert_right();
    xover_close(ctx);
}

static void a_mended_variant_is_no_longer_barred(void **state)
{
    (void)state;
    xover_variant variant = VARIANTS[0];
    xover_kernel mended = FILL;
    xover_decision decision = {.struct_size = sizeof decision};
    variant.version = "2";
    mended.variants = &variant;
    mended.variant_count = 1;
    memset(mended.defaults, 0, sizeof mended.defaults);
    rig_plant(&FILL, ALL_REJECTED);
    xover_context *ctx = open_on_rig_device(NULL);
    assert_ok(xover_decide(ctx, &mended, (uint64_t[]){N, 0}, NULL, NULL, &decision));
    assert_string_equal(decision.schedule, "flawed threads=1 unroll=1");
    xover_close(ctx);
}

static void checking_tells_of_verdicts_that_no_longer_hold(void **state)
{
    (void)state;
    xover_kernel lenient = FILL, ranged = FILL;
    lenient.absolute_tolerance = 1;
    ranged.arguments[0].high = 9;
    rig_plant(&FILL, (struct world){.transfer_ns = 1, .lines = {{false, "unroll=1", 10, 1}}});
    xover_context *ctx = open_on_rig_device(NULL);
    assert_ok(xover_check(ctx, &FILL));
    assert_refused(xover_check(ctx, &lenient), XOVER_ERROR_STALE, "another tolerance");
    assert_refused(xover_check(ctx, &ranged), XOVER_ERROR_STALE, "other test ranges");
    xover_close(ctx);

    rig_sql("DROP TABLE publication_basis");
    ctx = open_on_rig_device(NULL);
    assert_ok(xover_check(ctx, &lenient));
    xover_close(ctx);

    struct world wary = ALL_REJECTED;
    wary.profile = "wary";
    rig_plant(&FILL, wary);
    ctx = open_on_rig_device(NULL);
    assert_refused(xover_check(ctx, &FILL), XOVER_ERROR_STALE, "rest on a rejected candidate");
    xover_close(ctx);
}

static void a_rule_may_name_only_what_a_cpu_cannot_run(void **state)
{
    (void)state;
    xover_variant variants[] = {VARIANTS[0], VARIANTS[1], VARIANTS[2]};
    xover_kernel wide = FILL;
    struct description *description;
    struct rule rule;
    variants[0].vector_unit = XOVER_VECTOR_AVX512;
    wide.variants = variants;
    assert_ok(description_create(&wide, &description));
    assert_ok(rule_parse(NULL, "flawed", &rule));
    assert_true(rule_has_schedule(&rule, description, XOVER_VECTOR_AVX512));
    assert_false(rule_has_schedule(&rule, description, XOVER_VECTOR_AVX2));
    description_destroy(description);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(the_reference_runs_when_nothing_passed),
        RIG_TEST(only_a_sibling_that_passed_runs),
        RIG_TEST(an_override_does_not_bring_it_back),
        RIG_TEST(a_rejection_holds_for_every_profile),
        RIG_TEST(a_rejection_outlasts_a_change_of_driver),
        RIG_TEST(forcing_is_refused_with_the_rejection),
        RIG_TEST(a_mended_variant_is_no_longer_barred),
        RIG_TEST(checking_tells_of_verdicts_that_no_longer_hold),
        RIG_TEST(a_rule_may_name_only_what_a_cpu_cannot_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
