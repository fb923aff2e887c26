/* The way into every driver function: the lock, initialisation, counters and injected faults. */
#include "driver.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    DEFAULT_DRIVER_VERSION = 13000,
    MAX_FUNCTION_NAME_BYTES = 64,
    MESSAGE_BYTES = MAX_FUNCTION_NAME_BYTES + PTX_MESSAGE_BYTES,
};

struct sim_cuda_counters counters;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t initialized_process;
static const char *function_in_progress;
static uint64_t owed_delay_ms;
static char last_failure[MESSAGE_BYTES];
static struct sim_cuda_fault fault;
static char fault_function[MAX_FUNCTION_NAME_BYTES];
static bool fault_has_fired;

uint64_t setting(const char *variable, uint64_t fallback)
{
    const char *text = getenv(variable);
    return text && *text ? strtoull(text, NULL, 10) : fallback;
}

int driver_version(void)
{
    return (int)setting("SIM_CUDA_DRIVER_VERSION", DEFAULT_DRIVER_VERSION);
}

void record_failure(const char *format, ...)
{
    counters.failures++;
    int length = snprintf(last_failure, MAX_FUNCTION_NAME_BYTES, "%s: ", function_in_progress);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_failure + length, PTX_MESSAGE_BYTES, format, arguments);
    va_end(arguments);
    if (setting("SIM_CUDA_LOG", 0))
        fprintf(stderr, "sim_cuda: %s\n", last_failure);
}

void delay(const char *variable)
{
    owed_delay_ms += setting(variable, 0);
}

double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6 + (double)owed_delay_ms;
}

static CUresult fire_fault(void)
{
    if (!fault.nth_call ||
        strncmp(function_in_progress, fault_function, strlen(fault_function)) != 0 ||
        --fault.nth_call)
        return CUDA_SUCCESS;
    fault_has_fired = true;
    if (fault.sticky)
        set_sticky_error_everywhere((CUresult)fault.error);
    return FAIL((CUresult)fault.error, "an injected fault");
}

static CUresult admit(enum requirement requirement)
{
    TRY(fire_fault());
    if (requirement != NEEDS_NOTHING && !initialized_process)
        return FAIL(CUDA_ERROR_NOT_INITIALIZED, "cuInit has not succeeded");
    return requirement == NEEDS_CONTEXT ? check_context(current_context()) : CUDA_SUCCESS;
}

/* A forked child must not touch the lock: a thread that it lacks may have held it. */
static bool is_forked_child(void)
{
    pid_t process = initialized_process;
    return process && process != getpid();
}

struct entry enter(const char *function, enum requirement requirement)
{
    if (is_forked_child()) {
        counters.calls++;
        return (struct entry){CUDA_ERROR_NOT_INITIALIZED, false};
    }
    pthread_mutex_lock(&lock);
    counters.calls++;
    function_in_progress = function;
    return (struct entry){admit(requirement), true};
}

void leave(const struct entry *entry)
{
    if (!entry->locked)
        return;
    uint64_t delay_ms = owed_delay_ms;
    owed_delay_ms = 0;
    pthread_mutex_unlock(&lock);
    struct timespec rest = {(time_t)(delay_ms / 1000), (long)(delay_ms % 1000) * 1000000};
    while (delay_ms && nanosleep(&rest, &rest) != 0 && errno == EINTR) {
    }
}

CUresult cuInit(unsigned flags)
{
    ENTER(NEEDS_NOTHING);
    counters.inits++;
    REQUIRE(flags == 0);
    if (initialized_process)
        return CUDA_SUCCESS;
    delay("SIM_CUDA_INIT_DELAY_MS");
    TRY(create_devices());
    initialized_process = getpid();
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    ENTER(NEEDS_NOTHING);
    REQUIRE(version);
    *version = driver_version();
    return CUDA_SUCCESS;
}

static void lock_for_control(void)
{
    if (!is_forked_child())
        pthread_mutex_lock(&lock);
}

static void unlock_for_control(void)
{
    if (!is_forked_child())
        pthread_mutex_unlock(&lock);
}

static struct sim_cuda_counters read_counters(void)
{
    lock_for_control();
    struct sim_cuda_counters copy = counters;
    unlock_for_control();
    return copy;
}

static void inject(struct sim_cuda_fault new_fault)
{
    lock_for_control();
    fault = new_fault;
    snprintf(fault_function, sizeof fault_function, "%s", fault.function ? fault.function : "");
    fault_has_fired = false;
    unlock_for_control();
}

static bool fault_fired(void)
{
    lock_for_control();
    bool fired = fault_has_fired;
    unlock_for_control();
    return fired;
}

static void recover(void)
{
    lock_for_control();
    fault.nth_call = 0;
    set_sticky_error_everywhere(CUDA_SUCCESS);
    unlock_for_control();
}

static const char *last_error(void)
{
    static _Thread_local char copy[MESSAGE_BYTES];
    lock_for_control();
    memcpy(copy, last_failure, sizeof copy);
    unlock_for_control();
    return copy;
}

EXPORTED const struct sim_cuda_control sim_cuda_control = {
    read_counters, inject, fault_fired, recover, last_error, context_depth,
};
