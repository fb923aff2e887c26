/* Random host writes, calls, pipelines and reads on every device at once, against a plain model. */
#include "tests/call/rig.h"

enum {
    W = 5,
    H = 6,
    ROW_BYTES = W * 16,
    BYTES = ROW_BYTES * H,
    PADDED = ROW_BYTES + 12,
    ARRAYS = 7,
    GAP = 0xa5
};

/* Each kind of array that a call can be given. */
struct array {
    xover_buffer *buffer; /* NULL for a plain host array */
    unsigned char *host;
    size_t stride;
    struct rig_memory memory;
    unsigned char model[BYTES];
};

struct trial {
    xover_context *ctx;
    uint64_t random;
    struct array arrays[ARRAYS];
    const char *devices[8];
    size_t device_count;
};

static size_t pick(struct trial *trial, size_t count)
{
    return rig_random(&trial->random) % count;
}

static void make_arrays(struct trial *trial)
{
    struct array *arrays = trial->arrays;
    for (size_t i = 0; i < ARRAYS; i++) {
        arrays[i].stride = i == 2 || i == 5 ? PADDED : ROW_BYTES;
        arrays[i].host = aligned_alloc(128, 1024);
        memset(arrays[i].host, GAP, 1024);
        for (size_t y = 0; y < H; y++)
            memset(arrays[i].host + y * arrays[i].stride, 0, ROW_BYTES);
    }
    assert_ok(xover_buffer_create(trial->ctx, ROW_BYTES, H, &arrays[0].buffer));
    assert_ok(xover_buffer_create(trial->ctx, ROW_BYTES, H, &arrays[1].buffer));
    assert_ok(
        xover_buffer_wrap(trial->ctx, arrays[2].host, ROW_BYTES, H, PADDED, &arrays[2].buffer));
    assert_ok(xover_buffer_wrap(trial->ctx, arrays[3].host, ROW_BYTES, H, 0, &arrays[3].buffer));
    arrays[6].memory = rig_memory_create(BYTES);
    rig_memory_enqueue_write(&arrays[6].memory, arrays[6].host);
    assert_ok(rig_memory_wrap(trial->ctx, &arrays[6].memory, BYTES, &arrays[6].buffer));
}

static unsigned char *look_at(struct array *array, xover_access access)
{
    void *data = array->host;
    if (array->memory.memory)
        rig_memory_read(&array->memory, data);
    else if (array->buffer)
        assert_ok(xover_buffer_host(array->buffer, access, &data));
    return data;
}

static void check(struct array *array)
{
    const unsigned char *data = look_at(array, XOVER_READ);
    for (size_t y = 0; y < H; y++) {
        assert_memory_equal(data + y * array->stride, array->model + y * ROW_BYTES, ROW_BYTES);
        for (size_t x = ROW_BYTES; x < array->stride; x++)
            assert_int_equal(data[y * array->stride + x], GAP);
    }
}

static void write_on_host(struct trial *trial, struct array *array)
{
    bool is_whole = pick(trial, 2);
    unsigned char *data = look_at(array, is_whole ? XOVER_WRITE : XOVER_READ_WRITE);
    for (size_t i = is_whole ? 0 : pick(trial, BYTES); i < BYTES; i += is_whole ? 1 : 97)
        data[i / ROW_BYTES * array->stride + i % ROW_BYTES] = array->model[i] =
            (unsigned char)pick(trial, 256);
    if (array->memory.memory)
        rig_memory_enqueue_write(&array->memory, data);
}

static xover_value value_of(const struct array *array)
{
    return array->buffer ? xover_in_buffer(array->buffer) : xover_rows(array->host, array->stride);
}

/* Adds to the start of a packed array, perhaps in place, or copies the top of any. */
static void random_call(struct trial *trial, xover_call_options *options)
{
    struct array *from = &trial->arrays[pick(trial, ARRAYS)],
                 *to = &trial->arrays[pick(trial, ARRAYS)];
    size_t rows = pick(trial, 2) ? H : 1 + pick(trial, H);
    options->device = trial->devices[pick(trial, trial->device_count)];
    if (from != to && (from->stride == PADDED || to->stride == PADDED || pick(trial, 2))) {
        assert_ok(
            xover_copy_rgba_f32_with(trial->ctx, W, rows, value_of(from), value_of(to), options));
        memcpy(to->model, from->model, rows * ROW_BYTES);
        return;
    }
    size_t n = (from->stride == PADDED ? 1 : rows) * ROW_BYTES / 4;
    uint32_t addend = rig_random(&trial->random), word;
    assert_ok(
        xover_add_i32_with(trial->ctx, n, value_of(from), (int32_t)addend, value_of(to), options));
    for (size_t i = 0; i < n; i++) {
        memcpy(&word, from->model + 4 * i, 4);
        word += addend;
        memcpy(to->model + 4 * i, &word, 4);
    }
}

static void random_step(struct trial *trial)
{
    struct array *array = &trial->arrays[pick(trial, ARRAYS)];
    xover_event *events[4];
    xover_pipeline *pipeline;
    switch (pick(trial, 8)) {
    case 0:
        write_on_host(trial, array);
        break;
    case 1:
    case 2:
        check(array);
        break;
    case 3:
        for (size_t i = 0; i < XOVER_COUNT(events); i++)
            random_call(trial, CALL(.event = &events[i]));
        if (array->buffer && !array->memory.memory)
            check(array);
        for (size_t i = XOVER_COUNT(events); i-- > 0;)
            assert_ok(xover_event_wait(events[i]));
        break;
    case 4:
        assert_ok(xover_pipeline_create(trial->ctx, &pipeline));
        for (size_t stages = 1 + pick(trial, 6); stages > 0; stages--)
            random_call(trial, CALL(.pipeline = pipeline));
        assert_ok(xover_pipeline_run(pipeline, NULL));
        xover_pipeline_destroy(pipeline);
        break;
    default:
        random_call(trial, CALL());
    }
}

static void run_trial(uint64_t seed, xover_options options)
{
    struct trial trial = {
        .ctx = rig_open(options), .random = seed, .devices = {NULL, "cpu"}, .device_count = 2};
#ifdef XOVER_HAVE_OPENCL
    trial.devices[trial.device_count++] = "opencl:0";
#endif
#ifdef XOVER_HAVE_CUDA
    struct device_info gpus[MAX_BACKEND_DEVICES];
    size_t gpu_count;
    assert_ok(backend_of(XOVER_CUDA)->list(gpus, &gpu_count));
    trial.devices[trial.device_count++] = "cuda:0";
    trial.devices[trial.device_count++] = gpu_count > 1 ? "cuda:1" : "cuda";
#endif
    make_arrays(&trial);
    for (int step = 0; step < 3000; step++)
        random_step(&trial);
    for (size_t i = 0; i < ARRAYS; i++) {
        check(&trial.arrays[i]);
        assert_ok(xover_buffer_destroy(trial.arrays[i].buffer));
        free(trial.arrays[i].host);
    }
    for (size_t i = 1; i < trial.device_count; i++)
        assert_true(xover_count(trial.ctx, XOVER_COUNT_CALLS, trial.devices[i]) > 100);
    assert_int_equal(xover_count(trial.ctx, XOVER_COUNT_FALLBACKS, NULL), 0);
    xover_close(trial.ctx);
    rig_memory_destroy(&trial.arrays[6].memory);
}

static void no_stale_byte_is_ever_seen(void **state)
{
    (void)state;
    run_trial(1, (xover_options){.struct_size = sizeof(xover_options)});
}

static void nor_when_measurements_place_calls_and_memory_is_shared(void **state)
{
    (void)state;
    struct world world = {.transfer_ns = 40,
                          .upload_ns_per_byte = 0.01,
                          .download_ns_per_byte = 0.01,
                          .shares_for_free = rig_backend == XOVER_OPENCL,
                          .lines = {{false, "threads=1", 10, 2}, {true, NULL, 20, 0.1}}};
    rig_plant(xover_add_i32_kernel(), world);
    rig_plant(xover_copy_rgba_f32_kernel(), world);
    run_trial(2, (xover_options){.struct_size = sizeof(xover_options)});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(no_stale_byte_is_ever_seen),
        RIG_TEST(nor_when_measurements_place_calls_and_memory_is_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
