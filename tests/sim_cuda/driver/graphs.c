/* Capturing a stream's work into a graph, what spoils a capture, and launching the graph. */
#include "driver.h"

#include <stdlib.h>

/* A CUgraphExec is the same object, with one more reference. */
struct CUgraph_st {
    struct work *first, *last;
    size_t node_count;
    unsigned references;
};

struct replay {
    struct work work;
    CUgraph graph;
};

static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

void release_graph(CUgraph graph)
{
    if (!graph || --graph->references)
        return;
    for (struct work *work = graph->first, *next; work; work = next) {
        next = work->next;
        free(work);
    }
    free(graph);
}

CUresult spoil_capture(CUstream stream, CUresult error, const char *reason)
{
    stream->capture = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    return FAIL(error, "%s, and the capture is spoilt", reason);
}

CUresult capture_work(CUstream stream, struct work *work)
{
    CUgraph graph = stream->graph;
    if (stream->capture == CU_STREAM_CAPTURE_STATUS_INVALIDATED) {
        free(work);
        return FAIL(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "the capture has already failed");
    }
    work->next = NULL;
    *(graph->first ? &graph->last->next : &graph->first) = work;
    graph->last = work;
    graph->node_count++;
    return CUDA_SUCCESS;
}

static bool forbids_unsafe_calls(CUstream stream)
{
    if (!stream->capture || thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    if (pthread_equal(stream->capturing_thread, pthread_self()))
        return stream->capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           stream->capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

CUresult check_unsafe_call(void)
{
    CUresult result = CUDA_SUCCESS;
    for (CUstream stream = streams; stream; stream = stream->next)
        if (forbids_unsafe_calls(stream))
            result = spoil_capture(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                                   "the thread's capture mode forbids this call");
    return result;
}

CUstream capture_blocking(CUstream legacy)
{
    for (CUstream other = streams; other && legacy->special_handle == CU_STREAM_LEGACY;
         other = other->next)
        if (other->capture && other->context == legacy->context &&
            !(other->flags & CU_STREAM_NON_BLOCKING))
            return other;
    return NULL;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    ENTER(NEEDS_INIT);
    REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status)
{
    ENTER(NEEDS_INIT);
    CUstream stream;
    REQUIRE(status);
    TRY(find_stream(handle, &stream));
    if (capture_blocking(stream))
        return FAIL(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "a blocking stream is capturing");
    *status = stream->capture;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode)
{
    ENTER(NEEDS_INIT);
    CUstream stream;
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    TRY(find_stream(handle, &stream));
    if (stream->special_handle == CU_STREAM_LEGACY)
        return FAIL(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the legacy stream cannot capture");
    if (stream->capture)
        return FAIL(CUDA_ERROR_ILLEGAL_STATE, "the stream is already capturing");
    stream->graph = calloc(1, sizeof *stream->graph);
    if (!stream->graph)
        return FAIL(CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    stream->graph->references = 1;
    stream->capture = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    stream->capture_mode = mode;
    stream->capturing_thread = pthread_self();
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph)
{
    ENTER(NEEDS_INIT);
    CUstream stream;
    REQUIRE(graph);
    TRY(find_stream(handle, &stream));
    if (!stream->capture)
        return FAIL(CUDA_ERROR_ILLEGAL_STATE, "the stream is not capturing");
    bool survived = stream->capture == CU_STREAM_CAPTURE_STATUS_ACTIVE;
    *graph = survived ? stream->graph : NULL;
    if (!survived)
        release_graph(stream->graph);
    stream->capture = CU_STREAM_CAPTURE_STATUS_NONE;
    stream->graph = NULL;
    return survived ? CUDA_SUCCESS
                    : FAIL(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "the capture had failed");
}

/* Only counts them. */
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    ENTER(NEEDS_INIT);
    REQUIRE(graph && !nodes && count);
    *count = graph->node_count;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *out, CUgraph graph, unsigned long long flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(out && graph && flags == 0);
    graph->references++;
    *out = (CUgraphExec)graph;
    return CUDA_SUCCESS;
}

static CUresult run_replay(struct work *work)
{
    for (struct work *node = ((struct replay *)work)->graph->first; node; node = node->next)
        TRY(node->run(node));
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream handle)
{
    ENTER(NEEDS_INIT);
    CUstream stream;
    REQUIRE(graph);
    TRY(find_stream(handle, &stream));
    struct replay *replay = malloc(sizeof *replay);
    if (replay)
        *replay = (struct replay){{.run = run_replay}, (CUgraph)graph};
    return enqueue(stream, (struct work *)replay);
}

CUresult cuGraphExecDestroy(CUgraphExec graph)
{
    ENTER(NEEDS_INIT);
    REQUIRE(graph);
    finish_context(NULL); /* its launches point into it */
    release_graph((CUgraph)graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    ENTER(NEEDS_INIT);
    REQUIRE(graph);
    release_graph(graph);
    return CUDA_SUCCESS;
}
