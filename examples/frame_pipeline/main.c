/* Copies a frame, then resizes it. As a pipeline the intermediate image stays on the device, and
 * the host waits once. Run it with XOVER_TRACE=frames.json to see where the time goes.
 *
 * Usage: frame_pipeline [DEVICE]     the default is the first of cuda and opencl that exists */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xover/kernels.h>

enum {
    W = 1920,
    H = 1080,
    ROW_BYTES = W * 4 * sizeof(float),
    SMALL_W = 640,
    SMALL_H = 360,
    SMALL_ROW_BYTES = SMALL_W * 3,
    SMALL_BYTES = SMALL_H * SMALL_ROW_BYTES,
    FRAMES = 3
};

static void require(bool holds, const char *complaint)
{
    if (!holds) {
        fprintf(stderr, "frame_pipeline: %s\n", complaint);
        exit(1);
    }
}

static void check(xover_status status)
{
    require(status == XOVER_OK, xover_last_error());
}

/* With a NULL device, xover places the stages itself. */
static xover_pipeline *record(xover_context *ctx, const char *device, const float *frame,
                              uint8_t *small)
{
    xover_buffer *copy;
    xover_call_options stage = {.struct_size = sizeof stage, .device = device};
    check(xover_buffer_create(ctx, ROW_BYTES, H, &copy));
    check(xover_pipeline_create(ctx, &stage.pipeline));
    check(xover_copy_rgba_f32_with(ctx, W, H, xover_rows(frame, ROW_BYTES), xover_in_buffer(copy),
                                   &stage));
    check(xover_resize_bgr_u8_with(ctx, W, H, xover_in_buffer(copy), SMALL_W, SMALL_H,
                                   xover_rows(small, SMALL_ROW_BYTES), false, &stage));
    return stage.pipeline;
}

static uint8_t level(size_t x, size_t y, size_t channel, size_t number)
{
    return (uint8_t)(x + 3 * y + 50 * channel + number);
}

static void draw(float *frame, size_t number)
{
    for (size_t i = 0; i < (size_t)W * H * 4; i++)
        frame[i] = ((float)level(i / 4 % W, i / 4 / W, i % 4, number) + 0.5f) / 255;
}

static void check_pixels(const uint8_t *small, size_t number)
{
    for (size_t i = 0; i < SMALL_BYTES; i++) {
        size_t x = i / 3 % SMALL_W * W / SMALL_W, y = i / SMALL_ROW_BYTES * H / SMALL_H;
        require(small[i] == level(x, y, 2 - i % 3, number), "a pixel is wrong");
    }
}

struct traffic {
    uint64_t uploads, downloads, waits, allocations;
};

static struct traffic traffic_since(xover_context *ctx, struct traffic before)
{
    return (struct traffic){xover_count(ctx, XOVER_COUNT_UPLOADS, NULL) - before.uploads,
                            xover_count(ctx, XOVER_COUNT_DOWNLOADS, NULL) - before.downloads,
                            xover_count(ctx, XOVER_COUNT_WAITS, NULL) - before.waits,
                            xover_count(ctx, XOVER_COUNT_ALLOCATIONS, NULL) - before.allocations};
}

/* Returns what the last frame moved. */
static struct traffic play(xover_context *ctx, const char *device, float *frames[2], uint8_t *small)
{
    xover_pipeline *pipeline = record(ctx, device, frames[0], small);
    struct traffic frame;
    for (size_t number = 0; number < FRAMES; number++) {
        struct traffic before = traffic_since(ctx, (struct traffic){0});
        draw(frames[number % 2], number);
        check(xover_pipeline_set(pipeline, 0, "src", xover_rows(frames[number % 2], ROW_BYTES)));
        check(xover_pipeline_run(pipeline, NULL));
        check_pixels(small, number);
        frame = traffic_since(ctx, before);
    }
    xover_decision copy = {.struct_size = sizeof copy}, resize = copy;
    check(xover_pipeline_decision(pipeline, 0, &copy));
    check(xover_pipeline_decision(pipeline, 1, &resize));
    printf("%s: copy on %s, resize on %s; a frame has uploads=%" PRIu64 " downloads=%" PRIu64
           " waits=%" PRIu64 " allocations=%" PRIu64 "\n",
           device ? "forced" : "placed", copy.device, resize.device, frame.uploads, frame.downloads,
           frame.waits, frame.allocations);
    xover_pipeline_destroy(pipeline);
    return frame;
}

static const char *first_device(xover_context *ctx)
{
    const xover_kernel *kernel = xover_copy_rgba_f32_kernel();
    return !xover_warm(ctx, kernel, "cuda")     ? "cuda"
           : !xover_warm(ctx, kernel, "opencl") ? "opencl"
                                                : NULL;
}

int main(int argc, char **argv)
{
    float *frames[2] = {malloc((size_t)H * ROW_BYTES), malloc((size_t)H * ROW_BYTES)};
    uint8_t *small = malloc(SMALL_BYTES);
    xover_context *ctx;
    require(frames[0] && frames[1] && small, "out of memory");
    check(xover_open(NULL, &ctx));
    play(ctx, NULL, frames, small);

    const char *device = argc > 1 ? argv[1] : first_device(ctx);
    if (device) {
        /* A device that shares the host's memory may need fewer transfers. */
        struct traffic frame = play(ctx, device, frames, small);
        require(frame.uploads <= 1 && frame.downloads <= 1, "the intermediate image was moved");
        require(frame.waits <= 1 && frame.allocations == 0, "a frame waited twice, or allocated");
    } else {
        printf("there is no device to force: %s\n", xover_last_error());
    }
    xover_close(ctx); /* frees the buffers too */
    free(frames[0]);
    free(frames[1]);
    free(small);
    return 0;
}
