/* Calls on an application's OpenCL sub-buffers, and on buffers whose flags forbid something. */
#include "tests/call/rig.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdalign.h>
#include <xover/opencl.h>

enum {
    COUNT = 4096,
    BYTES = COUNT * sizeof(int32_t),
    SHIFT_BYTES = 1024, /* every driver's alignment for a sub-buffer divides it */
    MAX_BUFFERS = 16
};

static struct {
    xover_context *ctx;
    cl_context context;
    cl_command_queue queue;
    cl_mem buffers[MAX_BUFFERS];
    size_t buffer_count;
} app;

static alignas(4096) int32_t counting[2 * COUNT];

static int start_application(void **state)
{
    cl_platform_id platform;
    cl_device_id device;
    if (rig_set_up(state) != 0 || clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return -1;
    app.context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    app.queue = clCreateCommandQueue(app.context, device, 0, NULL);
    app.ctx = OPEN();
    for (int32_t i = 0; i < 2 * COUNT; i++)
        counting[i] = i;
    return app.queue ? 0 : -1;
}

static int end_application(void **state)
{
    xover_close(app.ctx);
    while (app.buffer_count > 0)
        clReleaseMemObject(app.buffers[--app.buffer_count]);
    clReleaseCommandQueue(app.queue);
    clReleaseContext(app.context);
    return rig_tear_down(state);
}

static cl_mem keep(cl_mem memory)
{
    assert_true(memory && app.buffer_count < MAX_BUFFERS);
    return app.buffers[app.buffer_count++] = memory;
}

/* Of twice COUNT integers: 0, 1, 2 ... */
static cl_mem create(cl_mem_flags flags)
{
    flags |= flags & CL_MEM_USE_HOST_PTR ? 0 : CL_MEM_COPY_HOST_PTR;
    return keep(clCreateBuffer(app.context, flags, sizeof counting, counting, NULL));
}

static cl_mem part_of(cl_mem whole, size_t offset_bytes)
{
    return keep(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                  &(cl_buffer_region){offset_bytes, BYTES}, NULL));
}

static xover_value wrap(cl_mem memory)
{
    xover_buffer *buffer;
    assert_ok(xover_buffer_wrap_opencl(app.ctx, memory, BYTES, 1, 0, app.queue, &buffer));
    return xover_in_buffer(buffer);
}

static xover_status add_one(xover_value in, xover_value out, const xover_call_options *options)
{
    return xover_add_i32_with(app.ctx, COUNT, in, 1, out, options);
}

/* By way of a copy, which no flag forbids. */
static void assert_memory_counts_from(cl_mem memory, int32_t first)
{
    int32_t values[COUNT];
    cl_mem copy = clCreateBuffer(app.context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    assert_int_equal(clEnqueueCopyBuffer(app.queue, memory, copy, 0, 0, BYTES, 0, NULL, NULL), 0);
    assert_int_equal(clEnqueueReadBuffer(app.queue, copy, CL_TRUE, 0, BYTES, values, 0, NULL, NULL),
                     0);
    clReleaseMemObject(copy);
    assert_counts_from(values, COUNT, first);
}

static void sub_buffers_that_overlap_are_refused_and_others_work(void **state)
{
    (void)state;
    cl_mem whole = create(CL_MEM_READ_WRITE), second_half = part_of(whole, BYTES);
    xover_value first = wrap(part_of(whole, 0)), shifted = wrap(part_of(whole, SHIFT_BYTES));
    assert_refused(add_one(first, shifted, NULL), XOVER_ERROR_ARGUMENT, "overlaps");
    assert_refused(add_one(shifted, wrap(whole), NULL), XOVER_ERROR_ARGUMENT, "overlaps");
    assert_refused(add_one(shifted, wrap(second_half), NULL), XOVER_ERROR_ARGUMENT, "overlaps");
    assert_ok(add_one(first, wrap(second_half), NULL));
    assert_memory_counts_from(second_half, 1);
}

static void a_buffer_over_a_host_array_overlaps_that_array(void **state)
{
    (void)state;
    static int32_t apart[COUNT];
    xover_value part = wrap(part_of(create(CL_MEM_USE_HOST_PTR), BYTES));
    assert_refused(add_one(part, xover_array(counting + 1), NULL), XOVER_ERROR_ARGUMENT,
                   "overlaps");
    assert_ok(add_one(part, xover_array(apart), NULL));
    assert_counts_from(apart, COUNT, COUNT + 1);
}

/* Each stage adds one in place, in turn through a buffer and through its sub-buffer. */
static void a_later_stage_sees_what_an_earlier_wrote_through_another_handle(void **state)
{
    (void)state;
    const char *const devices[] = {"cpu", "opencl:0"};
    cl_mem whole = create(CL_MEM_READ_WRITE);
    xover_value names[] = {wrap(whole), wrap(part_of(whole, 0))};
    for (int32_t places = 0; places < 16; places++) {
        xover_pipeline *pipeline;
        assert_ok(xover_pipeline_create(app.ctx, &pipeline));
        for (size_t i = 0; i < 4; i++)
            assert_ok(add_one(names[i % 2], names[i % 2],
                              CALL(.pipeline = pipeline, .device = devices[places >> i & 1])));
        assert_ok(xover_pipeline_run(pipeline, NULL));
        xover_pipeline_destroy(pipeline);
        assert_memory_counts_from(whole, 4 * (places + 1));
    }
}

static void plant(double device_ns)
{
    rig_plant(xover_add_i32_kernel(),
              (struct world){.transfer_ns = 10,
                             .lines = {{false, "threads=1", 1e4, 0.01}, {true, "", device_ns, 0}}});
    assert_ok(xover_reload(app.ctx));
    assert_ok(xover_warm(app.ctx, xover_add_i32_kernel(), "opencl:0"));
}

static void assert_runs_on(const char *device, cl_mem_flags in_flags, cl_mem_flags out_flags)
{
    xover_decision decision = {.struct_size = sizeof decision};
    cl_mem out = create(out_flags);
    assert_ok(add_one(wrap(create(in_flags)), wrap(out), CALL(.decision = &decision)));
    assert_string_equal(decision.device, device);
    assert_memory_counts_from(out, 1);
    assert_int_equal(xover_count(app.ctx, XOVER_COUNT_FALLBACKS, NULL), 0);
}

static void a_call_stays_on_the_device_if_the_host_may_not_copy_its_memory(void **state)
{
    (void)state;
    plant(1e7);
    assert_runs_on("cpu", CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY);
    assert_runs_on("opencl:0", CL_MEM_HOST_NO_ACCESS, 0);
    assert_runs_on("opencl:0", CL_MEM_HOST_WRITE_ONLY, 0);
    assert_runs_on("opencl:0", 0, CL_MEM_HOST_READ_ONLY);
}

static void a_call_leaves_the_device_if_kernels_may_not_use_its_memory(void **state)
{
    (void)state;
    plant(1);
    assert_runs_on("opencl:0", CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY);
    assert_runs_on("cpu", CL_MEM_WRITE_ONLY, 0);
    assert_runs_on("cpu", 0, CL_MEM_READ_ONLY);
}

static void a_pipeline_is_placed_again_for_memory_with_other_flags(void **state)
{
    (void)state;
    xover_pipeline *pipeline;
    cl_mem hidden = create(CL_MEM_HOST_NO_ACCESS);
    plant(1e7);
    assert_ok(xover_pipeline_create(app.ctx, &pipeline));
    assert_ok(add_one(wrap(create(0)), wrap(create(0)), CALL(.pipeline = pipeline)));
    assert_ok(xover_pipeline_run(pipeline, NULL));
    assert_int_equal(xover_count(app.ctx, XOVER_COUNT_CALLS, "cpu"), 1);
    assert_ok(xover_pipeline_set(pipeline, 0, "out", wrap(hidden)));
    assert_ok(xover_pipeline_run(pipeline, NULL));
    assert_memory_counts_from(hidden, 1);
    xover_pipeline_destroy(pipeline);
}

static void what_the_flags_leave_no_way_to_do_is_refused(void **state)
{
    (void)state;
    cl_mem plain = create(0);
    xover_value out = wrap(plain), constant = wrap(part_of(create(CL_MEM_READ_ONLY), 0));
    xover_value hidden = wrap(part_of(create(CL_MEM_HOST_NO_ACCESS), 0));
    assert_refused(add_one(out, constant, CALL(.device = "opencl:0")), XOVER_ERROR_ARGUMENT,
                   "forbid kernels to write out");
    assert_refused(add_one(out, constant, CALL(.keep_on_stream = true)), XOVER_ERROR_ARGUMENT,
                   "forbid kernels to write out");
    assert_refused(add_one(hidden, out, CALL(.device = "cpu")), XOVER_ERROR_ARGUMENT,
                   "forbid the host to read in");
    assert_refused(add_one(hidden, constant, NULL), XOVER_ERROR_ARGUMENT, "forbid");
    assert_refused(xover_buffer_host(hidden.buffer, XOVER_READ, &(void *){NULL}),
                   XOVER_ERROR_ARGUMENT, "forbid the host to read");
    assert_memory_counts_from(plain, 0);
}

#define APPLICATION_TEST(name) \
    cmocka_unit_test_setup_teardown(name, start_application, end_application)

int main(void)
{
    const struct CMUnitTest tests[] = {
        APPLICATION_TEST(sub_buffers_that_overlap_are_refused_and_others_work),
        APPLICATION_TEST(a_buffer_over_a_host_array_overlaps_that_array),
        APPLICATION_TEST(a_later_stage_sees_what_an_earlier_wrote_through_another_handle),
        APPLICATION_TEST(a_call_stays_on_the_device_if_the_host_may_not_copy_its_memory),
        APPLICATION_TEST(a_call_leaves_the_device_if_kernels_may_not_use_its_memory),
        APPLICATION_TEST(a_pipeline_is_placed_again_for_memory_with_other_flags),
        APPLICATION_TEST(what_the_flags_leave_no_way_to_do_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
