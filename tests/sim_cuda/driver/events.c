/* Events: positions in streams, with the time at which each was reached. */
#include "driver.h"

#include <stdlib.h>

struct CUevent_st {
    struct CUevent_st *next;
    CUcontext context;
    unsigned flags;
    uint64_t record_id; /* of the latest record; 0 before the first */
    struct position position;
    double reached_ms;
    bool polled;
    bool is_captured; /* its position is then in a graph, and is never reached */
};

/* It names no event, since that may be destroyed or recorded again before this runs. */
struct record {
    struct work work;
    uint64_t id;
};

static CUevent events;
static uint64_t last_record_id;

static CUresult check_event(CUevent handle)
{
    for (CUevent event = events; event; event = event->next)
        if (event == handle)
            return check_context(event->context);
    return FAIL(CUDA_ERROR_INVALID_HANDLE, "%p is not an event", (void *)handle);
}

static void destroy_events(CUcontext context, CUevent only)
{
    for (CUevent *link = &events; *link;) {
        CUevent event = *link;
        if (event->context != context || (only && event != only)) {
            link = &event->next;
            continue;
        }
        *link = event->next;
        counters.live_events--;
        free(event);
    }
}

void destroy_events_of(CUcontext context)
{
    destroy_events(context, NULL);
}

CUresult cuEventCreate(CUevent *out, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(out && flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING));
    CUevent event = malloc(sizeof *event);
    if (!event)
        return FAIL(CUDA_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    *event = (struct CUevent_st){.next = events, .context = current_context(), .flags = flags};
    *out = events = event;
    counters.live_events++;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
    ENTER(NEEDS_INIT);
    TRY(check_event(event));
    destroy_events(event->context, event);
    return CUDA_SUCCESS;
}

static CUresult run_record(struct work *work)
{
    for (CUevent event = events; event; event = event->next)
        if (event->record_id == ((struct record *)work)->id)
            event->reached_ms = now_ms();
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream handle)
{
    ENTER(NEEDS_INIT);
    CUstream stream;
    TRY(check_event(event));
    TRY(find_stream(handle, &stream));
    if (stream->context != event->context)
        return FAIL(CUDA_ERROR_INVALID_HANDLE, "the event and the stream differ in context");
    event->is_captured = stream->capture;
    if (event->is_captured) {
        event->position = (struct position){stream->id, 0};
        return CUDA_SUCCESS;
    }
    struct record *record = malloc(sizeof *record);
    if (record)
        *record = (struct record){{.run = run_record}, ++last_record_id};
    TRY(enqueue(stream, (struct work *)record));
    event->record_id = last_record_id;
    event->position = (struct position){stream->id, stream->last_sequence};
    event->polled = false;
    return CUDA_SUCCESS;
}

static CUresult forbid_captured(CUevent event)
{
    static const char reason[] = "the event was recorded in a capture";
    if (!event->is_captured)
        return CUDA_SUCCESS;
    for (CUstream stream = streams; stream; stream = stream->next)
        if (stream->id == event->position.stream_id && stream->capture)
            return spoil_capture(stream, CUDA_ERROR_CAPTURED_EVENT, reason);
    return FAIL(CUDA_ERROR_CAPTURED_EVENT, reason);
}

/* A real driver lets a captured event draw another stream into the capture. */
CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags)
{
    ENTER(NEEDS_INIT);
    CUstream stream;
    REQUIRE(flags == 0);
    TRY(check_event(event));
    TRY(find_stream(handle, &stream));
    if (stream->capture && event->is_captured && event->position.stream_id == stream->id)
        return CUDA_SUCCESS;
    TRY(forbid_captured(event));
    if (stream->capture)
        return spoil_capture(stream, CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                             "the event was recorded outside the capture");
    return enqueue_wait(stream, event->position);
}

CUresult cuEventSynchronize(CUevent event)
{
    ENTER(NEEDS_INIT);
    TRY(check_event(event));
    TRY(forbid_captured(event));
    TRY(check_unsafe_call());
    counters.synchronizations++;
    run_until(event->position);
    return check_context(event->context);
}

/* Like a stream, it is "not ready" once. */
CUresult cuEventQuery(CUevent event)
{
    ENTER(NEEDS_INIT);
    TRY(check_event(event));
    TRY(forbid_captured(event));
    TRY(check_unsafe_call());
    if (!is_reached(event->position) && !event->polled) {
        event->polled = true;
        return CUDA_ERROR_NOT_READY;
    }
    run_until(event->position);
    return check_context(event->context);
}

static CUresult elapsed_time(float *elapsed_ms, CUevent start, CUevent end)
{
    REQUIRE(elapsed_ms);
    TRY(check_event(start));
    TRY(check_event(end));
    if (!start->record_id || !end->record_id ||
        ((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING))
        return FAIL(CUDA_ERROR_INVALID_HANDLE, "an event is unrecorded or has timing disabled");
    if (!is_reached(start->position) || !is_reached(end->position))
        return FAIL(CUDA_ERROR_NOT_READY, "an event has not been reached");
    *elapsed_ms = (float)(end->reached_ms - start->reached_ms);
    return CUDA_SUCCESS;
}

/* Drivers have both names, and which one cuda.h declares depends on its version. */
#undef cuEventElapsedTime
EXPORTED CUresult cuEventElapsedTime(float *elapsed_ms, CUevent start, CUevent end);
EXPORTED CUresult cuEventElapsedTime_v2(float *elapsed_ms, CUevent start, CUevent end);

CUresult cuEventElapsedTime(float *elapsed_ms, CUevent start, CUevent end)
{
    ENTER(NEEDS_INIT);
    return elapsed_time(elapsed_ms, start, end);
}

CUresult cuEventElapsedTime_v2(float *elapsed_ms, CUevent start, CUevent end)
{
    ENTER(NEEDS_INIT);
    return elapsed_time(elapsed_ms, start, end);
}
