/* The state and the steps that the tests of an application's own CUDA work share. */
#include "tests/device/cuda_application.h"

struct cuda_application app;

int start_application(void **state)
{
    if (rig_set_up(state) != 0 || enter_context(state) != 0)
        return -1;
    app.ctx = OPEN();
    assert_cuda(driver.cuStreamCreate(&app.stream, CU_STREAM_NON_BLOCKING));
    assert_cuda(driver.cuMemAlloc(&app.memory, BYTES));
    write_counting(app.memory);
    return 0;
}

/* The last release of the context frees the rest. */
int end_application(void **state)
{
    xover_close(app.ctx);
    return leave_context(state) | rig_tear_down(state);
}

void write_counting(CUdeviceptr memory)
{
    int32_t *values = rig_counting_array(COUNT);
    assert_cuda(driver.cuMemcpyHtoD(memory, values, BYTES));
    assert_cuda(driver.cuCtxSynchronize());
    rig_free_array(values);
}

void assert_memory_counts_from(CUdeviceptr memory, int32_t first)
{
    int32_t values[COUNT];
    assert_cuda(driver.cuMemcpyDtoH(values, memory, BYTES));
    assert_counts_from(values, COUNT, first);
}

xover_buffer *wrap(CUdeviceptr memory, CUstream stream)
{
    xover_buffer *buffer;
    assert_ok(xover_buffer_wrap_cuda(app.ctx, (void *)memory, BYTES, 1, 0, stream, &buffer));
    return buffer;
}

xover_status add_one(xover_buffer *in, xover_buffer *out, const xover_call_options *options)
{
    return xover_add_i32_with(app.ctx, COUNT, xover_in_buffer(in), 1, xover_in_buffer(out),
                              options);
}

const xover_kernel *kernel_with_callback(xover_status (*callback)(const xover_work *work),
                                         void (*teardown)(void *state))
{
    static xover_kernel kernel;
    static xover_variant variants[2];
    kernel = *xover_add_i32_kernel();
    variants[0] = kernel.variants[0];
    variants[1] = (xover_variant){.name = "library",
                                  .backend = XOVER_CUDA,
                                  .version = "1",
                                  .callback = callback,
                                  .teardown = teardown};
    kernel.name = "test.library";
    kernel.variants = variants;
    kernel.variant_count = COUNT_OF(variants);
    memset(kernel.defaults, 0, sizeof kernel.defaults);
    return &kernel;
}
