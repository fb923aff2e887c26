/* Seeded host writes, calls, views, pipelines and reads, on every device and from several threads
 * at once, against a plain model. Also run under ThreadSanitizer. */
#include "tests/call/rig.h"

#include <pthread.h>

enum {
    W = 5,
    H = 6,
    ROW_BYTES = W * 16,
    BYTES = ROW_BYTES * H,
    PADDED = ROW_BYTES + 12,
    THREADS = 4,
    ARRAYS = 9,
    BAND = 7,     /* a view of a buffer whose other columns are other threads' */
    CONSTANT = 8, /* which every thread reads */
    MAX_VIEWS = 16,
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
    int steps;
    struct array arrays[ARRAYS];
    xover_buffer *views[MAX_VIEWS]; /* of this step */
    size_t view_count;
    const char *devices[8], *device;
    size_t device_count;
};

/* In pixels of 16 bytes, and rows. */
struct area {
    size_t x, y, w, h;
};

static size_t pick(struct trial *trial, size_t count)
{
    return rig_random(&trial->random) % count;
}

static void make_arrays(struct trial *trial, xover_buffer *banded, size_t band,
                        const struct array *constant)
{
    struct array *arrays = trial->arrays;
    for (size_t i = 0; i < BAND; i++) {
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
    assert_ok(xover_buffer_view(banded, band * ROW_BYTES, ROW_BYTES, 0, H, &arrays[BAND].buffer));
    arrays[BAND].stride = THREADS * ROW_BYTES;
    arrays[CONSTANT] = *constant;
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
        for (size_t x = ROW_BYTES; array->stride == PADDED && x < PADDED; x++)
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

static xover_buffer *view_of(struct trial *trial, const struct array *array, struct area area)
{
    xover_buffer **view = &trial->views[trial->view_count++];
    assert_ok(xover_buffer_view(array->buffer, area.x * 16, area.w * 16, area.y, area.h, view));
    return *view;
}

/* An array, from the area's corner on. */
static xover_value value_at(struct trial *trial, const struct array *array, struct area area)
{
    if (!array->buffer)
        return xover_rows(array->host + area.y * array->stride + area.x * 16, array->stride);
    if (!area.x && !area.y && pick(trial, 2))
        return xover_in_buffer(array->buffer);
    return xover_in_buffer(view_of(trial, array, area));
}

static unsigned char *model_at(struct array *array, struct area area, size_t row)
{
    return array->model + (area.y + row) * ROW_BYTES + area.x * 16;
}

static struct area place(struct trial *trial, size_t w, size_t h)
{
    return (struct area){pick(trial, W - w + 1), pick(trial, H - h + 1), w, h};
}

static struct area random_area(struct trial *trial)
{
    size_t w = pick(trial, 2) ? W : 1 + pick(trial, W);
    return place(trial, w, pick(trial, 2) ? H : 1 + pick(trial, H));
}

/* False if the areas that it draws overlap. */
static bool random_copy(struct trial *trial, struct array *from, struct array *to,
                        const xover_call_options *options)
{
    struct area in = random_area(trial), out = place(trial, in.w, in.h);
    if (from == to && in.x < out.x + out.w && out.x < in.x + in.w && in.y < out.y + out.h &&
        out.y < in.y + in.h)
        return false;
    if (from->memory.memory || to->memory.memory) { /* which has one row */
        in = (struct area){0, 0, W, in.h};
        out = in;
        if (from == to)
            return false;
    }
    xover_value source =
        from->memory.memory ? xover_in_buffer(from->buffer) : value_at(trial, from, in);
    xover_value target = to->memory.memory ? xover_in_buffer(to->buffer) : value_at(trial, to, out);
    assert_ok(xover_copy_rgba_f32_with(trial->ctx, in.w, in.h, source, target, options));
    for (size_t row = 0; row < in.h; row++)
        memcpy(model_at(to, out, row), model_at(from, in, row), in.w * 16);
    return true;
}

/* The packed bytes of an array from the start of a row on. */
static xover_value run_at(struct trial *trial, const struct array *array, size_t row)
{
    xover_value value =
        array->memory.memory
            ? xover_in_buffer(view_of(trial, array, (struct area){row * W, 0, (H - row) * W, 1}))
            : value_at(trial, array, (struct area){0, row, W, H - row});
    value.stride = 0;
    return value;
}

/* Adds to a run of elements, perhaps in place, which may end in the middle of a row. */
static void random_add(struct trial *trial, struct array *from, struct array *to,
                       const xover_call_options *options)
{
    size_t row = pick(trial, 2) ? 0 : pick(trial, H);
    size_t most =
        (from->stride == ROW_BYTES && to->stride == ROW_BYTES ? H - row : 1) * ROW_BYTES / 4;
    size_t n = pick(trial, 2) ? most : 1 + pick(trial, most);
    uint32_t addend = rig_random(&trial->random), word;
    xover_value in = run_at(trial, from, row), out = from == to ? in : run_at(trial, to, row);
    assert_ok(xover_add_i32_with(trial->ctx, n, in, (int32_t)addend, out, options));
    for (size_t at = row * ROW_BYTES; at < row * ROW_BYTES + 4 * n; at += 4) {
        memcpy(&word, from->model + at, 4);
        word += addend;
        memcpy(to->model + at, &word, 4);
    }
}

static void random_call(struct trial *trial, xover_call_options *options)
{
    struct array *from = &trial->arrays[pick(trial, ARRAYS)];
    struct array *to = &trial->arrays[pick(trial, CONSTANT)];
    /* A device that is kept for a while lets asynchronous calls find their data there. */
    if (pick(trial, 3) == 0)
        trial->device = trial->devices[pick(trial, trial->device_count)];
    options->device = trial->device;
    if (pick(trial, 2) || !random_copy(trial, from, to, options))
        random_add(trial, from, to, options);
}

static void check_through_a_view(struct trial *trial, struct array *array)
{
    struct area area = random_area(trial);
    void *data;
    assert_ok(xover_buffer_host(view_of(trial, array, area), XOVER_READ, &data));
    for (size_t row = 0; row < area.h; row++)
        assert_memory_equal((char *)data + row * array->stride, model_at(array, area, row),
                            area.w * 16);
}

static void random_step(struct trial *trial)
{
    struct array *array = &trial->arrays[pick(trial, ARRAYS)];
    xover_event *events[4];
    xover_pipeline *pipeline;
    switch (pick(trial, 8)) {
    case 0:
        write_on_host(trial, &trial->arrays[pick(trial, CONSTANT)]);
        break;
    case 1:
        if (array->buffer && !array->memory.memory)
            check_through_a_view(trial, array);
        break;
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
        events[0] = NULL;
        assert_ok(xover_pipeline_run(pipeline, pick(trial, 2) ? events : NULL));
        if (events[0])
            assert_ok(xover_event_wait(events[0]));
        xover_pipeline_destroy(pipeline);
        break;
    default:
        random_call(trial, CALL());
    }
    while (trial->view_count)
        assert_ok(xover_buffer_destroy(trial->views[--trial->view_count]));
}

static void *take_steps(void *data)
{
    struct trial *trial = data;
    for (int step = 0; step < trial->steps; step++)
        random_step(trial);
    for (size_t i = 0; i < CONSTANT; i++) {
        check(&trial->arrays[i]);
        assert_ok(xover_buffer_destroy(trial->arrays[i].buffer));
        free(trial->arrays[i].host);
    }
    return NULL;
}

static void add_every_device(struct trial *trial)
{
    trial->devices[trial->device_count++] = "cpu";
#ifdef XOVER_HAVE_OPENCL
    trial->devices[trial->device_count++] = "opencl:0";
#endif
#ifdef XOVER_HAVE_CUDA
    struct device_info gpus[MAX_BACKEND_DEVICES];
    size_t gpu_count;
    assert_ok(backend_of(XOVER_CUDA)->list(gpus, &gpu_count));
    trial->devices[trial->device_count++] = "cuda:0";
    trial->devices[trial->device_count++] = gpu_count > 1 ? "cuda:1" : "cuda";
#endif
}

/* With a cap on device memory no call is forced, since it might not fit. */
static void run_trials(uint64_t seed, size_t thread_count, size_t max_device_bytes)
{
    static struct trial trials[THREADS];
    const char *more = getenv("TEST_SEED");
    struct trial first = {.ctx = OPEN(.max_device_bytes = max_device_bytes),
                          .random = seed + (more ? 100 * strtoull(more, NULL, 10) : 0),
                          .steps = 2400 / (int)thread_count,
                          .device_count = 1};
    struct array constant = {.stride = ROW_BYTES};
    xover_buffer *banded;
    pthread_t threads[THREADS];
    if (!max_device_bytes)
        add_every_device(&first);
    assert_ok(xover_buffer_create(first.ctx, THREADS * ROW_BYTES, H, &banded));
    assert_ok(xover_buffer_create(first.ctx, ROW_BYTES, H, &constant.buffer));
    for (int i = 0; i < 8; i++)
        write_on_host(&first, &constant);
    for (size_t i = 0; i < thread_count; i++) {
        trials[i] = first;
        trials[i].random += i;
        make_arrays(&trials[i], banded, i, &constant);
    }
    assert_ok(xover_buffer_destroy(banded)); /* its views keep it */
    for (size_t i = 1; i < thread_count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, take_steps, &trials[i]), 0);
    take_steps(trials);
    for (size_t i = 1; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 1; i < first.device_count; i++)
        assert_true(xover_count(first.ctx, XOVER_COUNT_CALLS, first.devices[i]) > 100);
    assert_true(xover_count(first.ctx, XOVER_COUNT_CALLS, rig_device) > 100);
    assert_true((xover_count(first.ctx, XOVER_COUNT_FALLBACKS, NULL) > 0) ==
                (max_device_bytes > 0));
    xover_close(first.ctx);
    for (size_t i = 0; i < thread_count; i++)
        rig_memory_destroy(&trials[i].arrays[6].memory);
}

static void plant_close_race(bool shares_for_free)
{
    struct world world = {.transfer_ns = 10,
                          .upload_ns_per_byte = 0.01,
                          .download_ns_per_byte = 0.01,
                          .shares_for_free = shares_for_free,
                          .lines = {{false, "threads=1", 10, 2}, {true, NULL, 20, 0.1}}};
    rig_plant(xover_add_i32_kernel(), world);
    rig_plant(xover_copy_rgba_f32_kernel(), world);
}

static void no_stale_byte_is_ever_seen(void **state)
{
    (void)state;
    run_trials(10, 1, 0);
}

static void nor_when_measurements_place_calls_and_memory_is_shared(void **state)
{
    (void)state;
    plant_close_race(rig_backend == XOVER_OPENCL);
    run_trials(20, 1, 0);
}

static void nor_when_threads_share_buffers(void **state)
{
    (void)state;
    plant_close_race(rig_backend == XOVER_OPENCL);
    run_trials(30, THREADS, 0);
}

static void nor_when_they_evict_each_others_buffers(void **state)
{
    (void)state;
    plant_close_race(false);
    run_trials(40, THREADS, 8 * BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(no_stale_byte_is_ever_seen),
        RIG_TEST(nor_when_measurements_place_calls_and_memory_is_shared),
        RIG_TEST(nor_when_threads_share_buffers),
        RIG_TEST(nor_when_they_evict_each_others_buffers),
    };
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* a failure cannot jump out of another thread */
    return cmocka_run_group_tests(tests, NULL, NULL);
}
