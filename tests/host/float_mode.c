/* A call rounds as its caller does, on whichever threads it runs. */
#include "tests/call/rig.h"

#include <fenv.h>

enum {
    N = 1 << 18
};

enum way {
    AT_ONCE,
    ASYNCHRONOUS,
    ASYNCHRONOUS_PIPELINE
};

static float x[N], y[N];

/* The caller goes back to rounding to nearest before it waits. */
static void add_in_mode(xover_context *ctx, enum way way, int rounding)
{
    xover_event *event = NULL;
    xover_pipeline *pipeline = NULL;
    if (way == ASYNCHRONOUS_PIPELINE)
        assert_ok(xover_pipeline_create(ctx, &pipeline));
    fesetround(rounding);
    assert_ok(xover_saxpy_f32_with(
        ctx, N, 1, xover_array(x), xover_array(y),
        CALL(.event = way == ASYNCHRONOUS ? &event : NULL, .pipeline = pipeline)));
    if (pipeline)
        assert_ok(xover_pipeline_run(pipeline, &event));
    fesetround(FE_TONEAREST);
    if (event)
        assert_ok(xover_event_wait(event));
    if (pipeline)
        xover_pipeline_destroy(pipeline);
}

static void each_call_rounds_as_its_caller_did_when_it_was_made(void **state)
{
    (void)state;
    static const struct {
        int rounding;
        float addend, sum;
    } cases[] = {{FE_UPWARD, 1e-10f, 0x1.000002p0f},
                 {FE_TONEAREST, 1e-10f, 1},
                 {FE_DOWNWARD, -1e-10f, 0x1.fffffep-1f}};
    xover_context *ctx = OPEN();
    for (enum way way = AT_ONCE; way <= ASYNCHRONOUS_PIPELINE; way++)
        for (size_t i = 0; i < XOVER_COUNT(cases); i++) {
            for (size_t j = 0; j < N; j++) {
                x[j] = cases[i].addend;
                y[j] = 1;
            }
            add_in_mode(ctx, way, cases[i].rounding);
            for (size_t j = 0; j < N; j++)
                assert_true(y[j] == cases[i].sum);
        }
    xover_close(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(each_call_rounds_as_its_caller_did_when_it_was_made),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
