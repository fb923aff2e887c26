/* Streams. Work waits in its queue until something must see its result, so that a missing
 * synchronisation always shows. */
#include "driver.h"

#include <stdlib.h>

struct wait {
    struct work work;
    struct position position;
};

CUstream streams;
static uint64_t last_stream_id;

static CUresult create_stream(CUstream special_handle, unsigned flags, CUstream *out)
{
    CUstream stream = malloc(sizeof *stream);
    if (!stream)
        return FAIL(CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    *stream = (struct CUstream_st){.next = streams,
                                   .id = ++last_stream_id,
                                   .context = current_context(),
                                   .special_handle = special_handle,
                                   .thread = pthread_self(),
                                   .flags = flags};
    *out = streams = stream;
    counters.live_streams += !special_handle;
    return CUDA_SUCCESS;
}

static CUresult find_special_stream(CUstream handle, CUstream *out)
{
    TRY(check_context(current_context()));
    for (CUstream stream = streams; stream; stream = stream->next) {
        if (stream->special_handle == handle && stream->context == current_context() &&
            (handle == CU_STREAM_LEGACY || pthread_equal(stream->thread, pthread_self()))) {
            *out = stream;
            return CUDA_SUCCESS;
        }
    }
    return create_stream(handle, CU_STREAM_DEFAULT, out);
}

CUresult find_stream(CUstream handle, CUstream *out)
{
    if (!handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD)
        return find_special_stream(handle ? handle : CU_STREAM_LEGACY, out);
    for (CUstream stream = streams; stream; stream = stream->next) {
        if (stream == handle) {
            *out = stream;
            return check_context(stream->context);
        }
    }
    return FAIL(CUDA_ERROR_INVALID_HANDLE, "%p is not a stream", (void *)handle);
}

/* The stream that still has work to do before position, if any. */
static CUstream stream_behind(struct position position)
{
    for (CUstream stream = streams; stream; stream = stream->next)
        if (stream->id == position.stream_id)
            return stream->first && stream->first->sequence <= position.sequence ? stream : NULL;
    return NULL;
}

bool is_reached(struct position position)
{
    return !stream_behind(position);
}

/* After a sticky error, the device's remaining work is dropped. */
void run_until(struct position position)
{
    for (CUstream stream; (stream = stream_behind(position));) {
        struct work *work = stream->first;
        struct device *device = stream->context->device;
        stream->first = work->next;
        CUresult result = device->sticky_error ? CUDA_SUCCESS : work->run(work);
        if (result != CUDA_SUCCESS)
            device->sticky_error = result;
        free(work);
    }
}

static struct position end_of(CUstream stream)
{
    return (struct position){stream->id, stream->last_sequence};
}

static CUresult append(CUstream stream, struct work *work)
{
    if (!work)
        return FAIL(CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    work->next = NULL;
    work->sequence = ++stream->last_sequence;
    *(stream->first ? &stream->last->next : &stream->first) = work;
    stream->last = work;
    stream->polled = false;
    return CUDA_SUCCESS;
}

static CUresult run_wait(struct work *work)
{
    run_until(((struct wait *)work)->position);
    return CUDA_SUCCESS;
}

static struct work *new_wait(struct position position)
{
    struct wait *wait = malloc(sizeof *wait);
    if (wait)
        *wait = (struct wait){{.run = run_wait}, position};
    return (struct work *)wait;
}

/* The legacy stream and the blocking streams of its context each wait for the other. */
static CUresult order_with_legacy_stream(CUstream stream)
{
    CUstream capturing = capture_blocking(stream);
    if (capturing)
        return spoil_capture(capturing, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                             "the legacy stream would wait for a capturing one");
    for (CUstream other = streams; other; other = other->next) {
        if (other != stream && other->first && other->context == stream->context &&
            !((stream->flags | other->flags) & CU_STREAM_NON_BLOCKING) &&
            (stream->special_handle == CU_STREAM_LEGACY ||
             other->special_handle == CU_STREAM_LEGACY))
            TRY(append(stream, new_wait(end_of(other))));
    }
    return CUDA_SUCCESS;
}

CUresult enqueue(CUstream stream, struct work *work)
{
    if (work && stream->capture)
        return capture_work(stream, work);
    CUresult result = order_with_legacy_stream(stream);
    if (result == CUDA_SUCCESS)
        return append(stream, work);
    free(work);
    return result;
}

CUresult enqueue_wait(CUstream stream, struct position position)
{
    return enqueue(stream, new_wait(position));
}

static CUresult forbid_capture(CUstream stream)
{
    if (stream->capture)
        return spoil_capture(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                             "the stream is capturing");
    return check_unsafe_call();
}

CUresult finish_stream(CUstream stream)
{
    TRY(forbid_capture(stream));
    if (stream->special_handle == CU_STREAM_LEGACY)
        TRY(order_with_legacy_stream(stream));
    run_until(end_of(stream));
    return check_context(stream->context);
}

/* The newest stream goes first, which exposes streams that were never ordered. */
void finish_context(CUcontext context)
{
    for (CUstream stream = streams; stream; stream = stream->next)
        if (!context || stream->context == context)
            run_until(end_of(stream));
}

static void destroy_streams(CUcontext context, CUstream only)
{
    for (CUstream *link = &streams; *link;) {
        CUstream stream = *link;
        if (stream->context != context || (only && stream != only)) {
            link = &stream->next;
            continue;
        }
        run_until(end_of(stream));
        *link = stream->next;
        counters.live_streams -= !stream->special_handle;
        release_graph(stream->graph);
        free(stream);
    }
}

void destroy_streams_of(CUcontext context)
{
    destroy_streams(context, NULL);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(stream && flags <= CU_STREAM_NON_BLOCKING);
    return create_stream(NULL, flags, stream);
}

CUresult cuStreamDestroy(CUstream handle)
{
    ENTER(NEEDS_INIT);
    CUstream stream;
    TRY(find_stream(handle, &stream));
    if (stream->special_handle)
        return FAIL(CUDA_ERROR_INVALID_HANDLE, "a default stream cannot be destroyed");
    destroy_streams(stream->context, stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream handle)
{
    ENTER(NEEDS_INIT);
    CUstream stream;
    TRY(find_stream(handle, &stream));
    counters.synchronizations++;
    return finish_stream(stream);
}

/* Waiting work is "not ready" once, and then done, so that a polling loop ends. */
CUresult cuStreamQuery(CUstream handle)
{
    ENTER(NEEDS_INIT);
    CUstream stream;
    TRY(find_stream(handle, &stream));
    TRY(forbid_capture(stream));
    if (!stream->first || stream->polled)
        return finish_stream(stream);
    stream->polled = true;
    return CUDA_ERROR_NOT_READY;
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext *context)
{
    ENTER(NEEDS_INIT);
    CUstream stream;
    REQUIRE(context);
    TRY(find_stream(handle, &stream));
    *context = stream->context;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetFlags(CUstream handle, unsigned *flags)
{
    ENTER(NEEDS_INIT);
    CUstream stream;
    REQUIRE(flags);
    TRY(find_stream(handle, &stream));
    *flags = stream->flags;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12040
CUresult cuStreamGetGreenCtx(CUstream handle, CUgreenCtx *green)
{
    ENTER(NEEDS_INIT);
    CUstream stream;
    REQUIRE(green);
    TRY(find_stream(handle, &stream));
    *green = stream->context->is_green ? (CUgreenCtx)stream->context : NULL;
    return CUDA_SUCCESS;
}
#endif
