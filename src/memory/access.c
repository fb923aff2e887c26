/* What the application does with a buffer between calls. */
#include "src/core/status.h"
#include "src/memory/run.h"
#include "src/runtime/device_state.h"

/* A run of its own that gives the buffer a copy on one device. */
static xover_status provide(xover_buffer *buffer, struct device_state *device, xover_access access)
{
    xover_context *ctx = buffer->ctx;
    struct run run;
    struct use use;
    struct need need = {.access = access};
    jobs_wait(&ctx->calls, buffer->last_call);
    run_begin(&run, ctx, &use);
    pthread_mutex_lock(&ctx->memory_lock);
    xover_status status = run_meet_buffer(&run, buffer, &need.use);
    if (!status)
        status = run_provide(&run, device, &need, 1);
    xover_status waited = run_wait(&run, UINT32_MAX);
    if (status || waited) {
        if (run.suspect)
            device_note_failure(run.suspect);
        run_undo(&run);
    } else if (device->id != CPU_ID) {
        buffer->was_written = true; /* the caller means it to stay there */
        buffer->was_read_on_host = false;
    } else {
        buffer->was_read_on_host |= (access & XOVER_READ) != 0;
        if (access & XOVER_WRITE) {
            buffer->current = HOST;
            buffer->forgone_ns = 0;
            buffer->unchanged_runs = 0;
        }
    }
    run_end(&run);
    pthread_mutex_unlock(&ctx->memory_lock);
    return status ? status : waited;
}

xover_status xover_buffer_host(xover_buffer *buffer, xover_access access, void **data)
{
    if (!buffer || !data)
        return fail_null(buffer ? "data" : "buffer");
    *data = NULL;
    if (access < XOVER_READ || access > XOVER_READ_WRITE)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s: access is not XOVER_READ, XOVER_WRITE or XOVER_READ_WRITE", __func__);
    if (buffer->home && access != XOVER_READ)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s: access must be XOVER_READ for wrapped device memory; write to that memory "
                    "itself",
                    __func__);
    xover_status status = provide(buffer, buffer->ctx->devices[CPU_ID], access);
    if (!status)
        *data = buffer->host;
    return status;
}

xover_status xover_buffer_upload(xover_buffer *buffer, const char *name)
{
    if (!buffer || !name)
        return fail_null(buffer ? "device" : "buffer");
    if (buffer->home)
        return fail(XOVER_ERROR_ARGUMENT, "%s: buffer wraps memory that stays on %s", __func__,
                    buffer->home->label);
    struct device_state *device;
    xover_status status = device_named(buffer->ctx, name, &device);
    return status ? status : provide(buffer, device, XOVER_READ);
}

xover_status xover_buffer_destroy(xover_buffer *buffer)
{
    if (!buffer)
        return XOVER_OK;
    xover_context *ctx = buffer->ctx;
    jobs_wait(&ctx->calls, buffer->last_call);
    xover_status status =
        buffer->kind == BUFFER_HOST ? provide(buffer, ctx->devices[CPU_ID], XOVER_READ) : XOVER_OK;
    pthread_mutex_lock(&ctx->memory_lock);
    buffer_free(buffer);
    pthread_mutex_unlock(&ctx->memory_lock);
    return status;
}
