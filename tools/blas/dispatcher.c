/* Chooses between the program's own BLAS and xover. Within xover, the calibration picks the device
 * and schedule. The program's BLAS may not be the one that was calibrated, so between the two, a
 * choice learns from the program's calls. */
#include "tools/blas/dispatcher.h"

#include "src/core/hash.h"
#include "src/core/status.h"
#include "src/core/text.h"
#include "src/os/os.h"
#include "src/os/trace.h"
#include "tools/blas/execute.h"
#include "tools/blas/tally.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum alternative {
    OWN,
    XOVER
};

/* Squares of these sides, a quarter apart, are looked up in the calibration. */
enum {
    LEAST_SIDE = 8,
    MOST_SIDE = 32768
};

/* Checking a call and choosing take about 2% of this. A quicker call is passed straight on. */
static const double LEAST_TAKEN_NS = 5000;

static struct {
    xover_context *ctx; /* never closed, since a program may call BLAS as it exits */
    char open_error[TALLY_TEXT_BYTES];
    uint32_t max_threads;
    bool is_forced, is_tracing;
    struct tally *tally;
} process;

/* Whether the thread is in xover, or in a call of the program's BLAS that xover has seen. */
static _Thread_local bool is_inside;

static uint32_t bound_threads(uint32_t bound, const char *variable)
{
    const char *text = getenv(variable);
    const long threads = text ? strtol(text, NULL, 10) : 0;
    return threads > 0 && threads <= INT_MAX && (!bound || threads < bound) ? (uint32_t)threads
                                                                            : bound;
}

static void start(void)
{
    const char *device = getenv("XOVER_DEVICE");
    process.is_forced = device && *device;
    process.max_threads =
        bound_threads(bound_threads(0, "OMP_NUM_THREADS"), "OPENBLAS_NUM_THREADS");
    process.tally = tally_open();
    process.is_tracing = trace_open();
    const xover_options options = {.struct_size = sizeof options,
                                   .max_threads = process.max_threads};
    if (xover_open(&options, &process.ctx) != XOVER_OK)
        snprintf(process.open_error, sizeof process.open_error, "%s", xover_last_error());
}

static size_t count_extents(const xover_kernel *kernel)
{
    size_t count = 0;
    while (!kernel->dimensions[count].is_mode)
        count++;
    return count;
}

/* `modes` has a bit for each. False unless the routine has been calibrated. */
static bool decide_square(enum blas_routine routine, unsigned modes, uint64_t side,
                          xover_decision *out)
{
    const xover_kernel *kernel = blas_traits[routine].kernel;
    const size_t extents = count_extents(kernel);
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    for (size_t i = 0; i < XOVER_MAX_DIMENSIONS; i++)
        shape[i] = i < extents ? side : modes >> (i - extents) & 1;
    *out = (xover_decision){.struct_size = sizeof *out};
    return xover_decide(process.ctx, kernel, shape, NULL, NULL, out) == XOVER_OK &&
           out->source != XOVER_SOURCE_DEFAULT;
}

static double cube(uint64_t side)
{
    return (double)(side * side * side);
}

static double find_least_taken_size(enum blas_routine routine)
{
    xover_decision decision;
    for (uint64_t side = LEAST_SIDE; side <= MOST_SIDE; side += side / 4)
        if (decide_square(routine, 0, side, &decision) && decision.predicted_ns >= LEAST_TAKEN_NS)
            return cube(side);
    return INFINITY;
}

/* From where a device wins for good; 0 if none does. */
static double find_device_size(enum blas_routine routine, unsigned modes)
{
    double size = 0;
    xover_decision decision;
    for (uint64_t side = MOST_SIDE; side >= LEAST_SIDE; side -= side / 4) {
        if (decide_square(routine, modes, side, &decision) && strcmp(decision.device, "cpu") != 0)
            size = cube(side);
        else if (size > 0) /* the largest may not fit in the device */
            break;
    }
    return size;
}

static void note_hindrance(enum blas_routine routine, const char *reason)
{
    log_line(LOG_WARN, "%s is passed on to the program's own BLAS: %s",
             blas_traits[routine].kernel->name, reason);
    if (process.tally)
        tally_note_hindrance(process.tally, routine, reason);
}

static void meet(struct caller *caller, enum blas_routine routine, const char *library)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    char *path = realpath(library, NULL);
    caller->library_hash = hash_text(process.max_threads, path ? path : library);
    free(path);
    caller->least_taken_size = !process.ctx        ? INFINITY
                               : process.is_forced ? 0
                                                   : find_least_taken_size(routine);
    caller->least_size = process.tally || process.is_tracing ? 0 : caller->least_taken_size;
    if (!process.ctx)
        note_hindrance(routine, process.open_error);
    else if (isinf(caller->least_taken_size))
        note_hindrance(routine,
                       xover_check(process.ctx, blas_traits[routine].kernel) == XOVER_ERROR_DATABASE
                           ? xover_last_error()
                           : "it has no fresh results; run `xover calibrate --blas`");
}

/* NULL, which picks the program's own BLAS, if memory has run out. */
static xover_choice *find_choice(struct caller *caller, const struct blas_call *call)
{
    const enum blas_operation operation = blas_traits[call->routine].operation;
    const unsigned modes = operation == BLAS_TRSM
                               ? call->side == BLAS_RIGHT
                               : (call->transpose_a != XOVER_NO_TRANSPOSE) +
                                     2U * (call->transpose_b > XOVER_NO_TRANSPOSE);
    xover_choice *choice = caller->choices[modes];
    if (choice)
        return choice;
    char name[64];
    snprintf(name, sizeof name, "blas.%s_%u_%08" PRIx32, blas_traits[call->routine].kernel->name,
             modes, (uint32_t)caller->library_hash);
    const xover_choice_options options = {.struct_size = sizeof options,
                                          .dimensions = "m, n, k",
                                          .guess_from[XOVER] =
                                              find_device_size(call->routine, modes)};
    xover_choice_create(process.ctx, name, "own, xover", &options, &choice);
    caller->choices[modes] = choice;
    return choice;
}

/* Those of the product that the routine amounts to. */
static void find_extents(const struct blas_call *call, double extents[3])
{
    const enum blas_operation operation = blas_traits[call->routine].operation;
    extents[0] = (double)(operation == BLAS_SYRK ? call->n : call->m);
    extents[1] = (double)call->n;
    extents[2] = (double)(operation != BLAS_TRSM    ? call->k
                          : call->side == BLAS_LEFT ? call->m
                                                    : call->n);
}

static struct blas_call as_row_major(const struct blas_call *given)
{
    struct blas_call call = *given;
    if (call.layout != XOVER_ROW_MAJOR)
        blas_change_layout(&call);
    return call;
}

static bool run_in_xover(const struct blas_call *call, const double extents[3], uint64_t start_ns)
{
    const int saved_errno = errno;
    xover_decision decision;
    decision.struct_size = sizeof decision;
    const xover_status status = call_execute(process.ctx, call, process.tally ? &decision : NULL);
    if (status)
        note_hindrance(call->routine, xover_last_error());
    else if (process.tally)
        tally_add(process.tally, call->routine, extents, decision.device, os_now_ns() - start_ns);
    errno = saved_errno;
    return status == XOVER_OK;
}

static uint64_t now_if_watched(void)
{
    return process.tally || process.is_tracing ? os_now_ns() : 0;
}

static bool take(struct caller *caller, const struct blas_call *given, struct ticket *ticket)
{
    *ticket = (struct ticket){.is_open = !is_inside && call_is_valid(given)};
    if (!ticket->is_open)
        return false;
    is_inside = true;
    const struct blas_call call = as_row_major(given);
    double extents[3];
    find_extents(&call, extents);
    if (extents[0] * extents[1] * extents[2] >= caller->least_taken_size &&
        call_suits_xover(&call)) {
        ticket->pick =
            xover_choose_shape(process.is_forced ? NULL : find_choice(caller, &call), extents);
        if (process.is_forced || ticket->pick.index == XOVER) {
            if (run_in_xover(&call, extents, now_if_watched())) {
                xover_done(ticket->pick);
                is_inside = false;
                return true;
            }
            xover_failed(ticket->pick);
            ticket->pick =
                xover_choose_shape(process.is_forced ? NULL : find_choice(caller, &call), extents);
        }
    }
    ticket->start_ns = now_if_watched();
    return false;
}

/* In the form of xover's own calls, so that `xover calibrate --from-trace` reads it too. */
static void trace_passed_call(const struct blas_call *call, uint64_t start_ns)
{
    const xover_kernel *kernel = blas_traits[call->routine].kernel;
    uint64_t shape[XOVER_MAX_DIMENSIONS];
    xover_value arguments[XOVER_MAX_ARGUMENTS];
    char text[160] = "";
    blas_to_kernel(call, shape, arguments);
    for (size_t i = 0; kernel->dimensions[i].name; i++)
        if (shape[i] || !kernel->dimensions[i].is_mode)
            text_append(text, sizeof text, "%s%s=%" PRIu64, i ? " " : "",
                        kernel->dimensions[i].name, shape[i]);
    trace_span(kernel->name, "call", start_ns,
               "\"shape\":\"%s\",\"device\":\"cpu\",\"schedule\":\"" OWN_BLAS "\"", text);
}

static void finish(const struct blas_call *given, const struct ticket *ticket)
{
    if (!ticket->is_open)
        return;
    xover_done(ticket->pick);
    is_inside = false;
    if (!ticket->start_ns)
        return;
    const uint64_t ns = os_now_ns() - ticket->start_ns;
    const struct blas_call call = as_row_major(given);
    double extents[3];
    find_extents(&call, extents);
    if (process.tally)
        tally_add(process.tally, call.routine, extents, OWN_BLAS, ns);
    if (process.is_tracing)
        trace_passed_call(&call, ticket->start_ns);
}

const struct dispatcher xover_blas_dispatcher = {meet, take, finish};
