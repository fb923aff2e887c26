/* Starts the worker, puts requests to it, and holds it to its deadlines. */
#include "tuner/supervisor/session.h"

#include "tuner/worker/worker.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    POLL_MS = 50,
    MAX_IMAGE_BYTES = 256 << 20
};

/* Each step's deadline, in multiples of the option. */
static const double PATIENCE[STEP_COUNT] = {
    [STEP_GREETING] = 0.5, /* a program that does not hand over must not run for long */
    [STEP_OWN] = 6,        [STEP_DRIVER] = 2,     [STEP_REFERENCE] = 3,
    [STEP_BUILD] = 12,     [STEP_FIRST_CALL] = 2, [STEP_CALL] = 1};

/* A step makes a few calls, each of which may be far slower than was forecast. */
static const double EXPECTED_CALLS = 50;

void session_stop_worker(struct session *session)
{
    if (session->worker)
        child_stop(session->worker, NULL);
    session->worker = NULL;
}

struct request *session_request(struct session *session, enum request_kind kind,
                                const struct description *description)
{
    struct request *request = &session->request;
    memset(request, 0, sizeof *request);
    request->kind = kind;
    request->cold = session->options.cold;
    request->interval_ns = session->options.interval_s * 1e9;
    snprintf(request->profile, sizeof request->profile, "%s", session->options.profile);
    memcpy(request->path, session->database, sizeof request->path);
    if (description) {
        snprintf(request->kernel, sizeof request->kernel, "%s", description->kernel->name);
        request->revision = description->revision;
    }
    return request;
}

/* A worker that went wrong may have written anything to the page. */
static enum step step_of(const struct activity *activity)
{
    int step = activity->step;
    return step >= 0 && step < STEP_COUNT ? (enum step)step : STEP_OWN;
}

/* `hung_s` is 0 if it ended by itself. */
static enum outcome bury(struct session *session, double hung_s)
{
    const struct activity *activity = child_page(session->worker);
    struct death *death = &session->death;
    *death = (struct death){step_of(activity), activity->entry, .has_hung = hung_s > 0};
    struct child_end end;
    child_stop(session->worker, &end);
    session->worker = NULL;
    death->was_killed = end.was_killed;
    if (death->has_hung)
        text_append(death->reason, CAUSE_BYTES, "hung for %d s", (int)ceil(hung_s));
    else
        text_append(death->reason, CAUSE_BYTES, "%s", end.how);
    if (*end.output)
        text_append(death->reason, CAUSE_BYTES, ", having printed \"%s\"", end.output);
    return OUTCOME_DIED;
}

/* Time is counted here, and a poll at most at once, so that a suspended session blames nobody. */
static enum outcome receive(struct session *session, void *data, size_t bytes)
{
    const struct activity *activity = child_page(session->worker);
    uint64_t serial = activity->serial;
    uint64_t polled_ns = os_now_ns();
    double waited_s = 0;
    for (size_t received = 0;;) {
        if (!child_receive(session->worker, data, bytes, &received, POLL_MS))
            return bury(session, 0);
        if (received == bytes)
            return OUTCOME_ANSWERED;
        uint64_t now_ns = os_now_ns();
        waited_s += fmin((double)(now_ns - polled_ns) / 1e9, 2e-3 * POLL_MS);
        polled_ns = now_ns;
        if (serial != activity->serial) {
            serial = activity->serial;
            waited_s = 0;
        }
        double limit_s = session->options.deadline_s * PATIENCE[step_of(activity)] +
                         EXPECTED_CALLS * (double)activity->expected_ns / 1e9;
        if (waited_s > limit_s)
            return bury(session, limit_s);
        if (!session_may_go_on(session)) {
            session_stop_worker(session);
            return OUTCOME_STOPPED;
        }
    }
}

static enum outcome exchange(struct session *session, const struct request *request)
{
    struct reply *reply = &session->reply;
    if (!child_send(session->worker, request, sizeof *request))
        return bury(session, 0);
    enum outcome outcome = receive(session, reply, sizeof *reply);
    reply->message[MESSAGE_BYTES - 1] = '\0';
    if (outcome != OUTCOME_ANSWERED || request->kind != REQUEST_IMAGE || reply->status != XOVER_OK)
        return outcome;
    size_t bytes = reply->image.bytes;
    free(session->image);
    session->image = bytes > 0 && bytes <= MAX_IMAGE_BYTES ? malloc(bytes) : NULL;
    if (session->image)
        return receive(session, session->image, bytes);
    reply->status = XOVER_ERROR_MEMORY;
    reply->needs_restart = true;
    return OUTCOME_ANSWERED;
}

static xover_status greet(struct session *session)
{
    const char *name = session->options.worker ? session->options.worker : "this program";
    struct greeting heard;
    struct greeting expected;
    greeting_write(&expected);
    enum outcome outcome = receive(session, &heard, sizeof heard);
    if (outcome == OUTCOME_DIED)
        return fail(XOVER_ERROR_ARGUMENT,
                    "the worker, %s, did not hand over: it %s. Its main must call xover_hand_over "
                    "before anything else",
                    name, session->death.reason);
    if (outcome == OUTCOME_ANSWERED && memcmp(&heard, &expected, sizeof heard) != 0)
        return fail(XOVER_ERROR_ARGUMENT, "the worker, %s, was not built with %s", name,
                    expected.version);
    return XOVER_OK;
}

static xover_status load_module(struct session *session, const char *path)
{
    struct request request = {.kind = REQUEST_MODULE};
    snprintf(request.path, sizeof request.path, "%s", path);
    enum outcome outcome = exchange(session, &request);
    if (outcome == OUTCOME_DIED)
        return fail(XOVER_ERROR_DESCRIPTION, "loading %s, the worker %s", path,
                    session->death.reason);
    if (outcome == OUTCOME_ANSWERED && session->reply.status != XOVER_OK)
        return fail(session->reply.status, "%s", session->reply.message);
    return XOVER_OK;
}

static void start_worker(struct session *session)
{
    char vendors[OS_PATH_BYTES + 32];
    snprintf(vendors, sizeof vendors, "OCL_ICD_VENDORS=%s", session->icd_folder);
    const char *settings[] = {"XOVER_DEVICE=",      "XOVER_TRACE=",
                              "XOVER_LOG=",         *session->icd_folder ? vendors : NULL,
                              "OCL_ICD_FILENAMES=", NULL};
    xover_status status = child_start(session->options.worker, settings, &session->worker);
    if (status == XOVER_OK)
        status = greet(session);
    const char *const *module = session->options.modules;
    for (; status == XOVER_OK && session->worker && module && *module; module++)
        status = load_module(session, *module);
    if (status != XOVER_OK) {
        session_fail(session, status);
        session_stop_worker(session);
    }
}

enum outcome session_ask(struct session *session)
{
    if (!session_may_go_on(session))
        return OUTCOME_STOPPED;
    if (!session->worker)
        start_worker(session);
    if (!session->worker)
        return OUTCOME_STOPPED;
    uint64_t start_ns = os_now_ns();
    enum outcome outcome = exchange(session, &session->request);
    log_line(LOG_DEBUG, "%llu us, %zu entries, effort %d: %s",
             (unsigned long long)(os_now_ns() - start_ns) / 1000, session->request.entry_count,
             (int)session->request.effort, session->activity);
    if (outcome == OUTCOME_ANSWERED && session->reply.needs_restart)
        session_stop_worker(session);
    return outcome;
}

const char *session_cause(const struct session *session, enum outcome outcome)
{
    return outcome == OUTCOME_DIED ? session->death.reason : session->reply.message;
}
