/* A session's options, clock, progress and database. */
#include "tuner/supervisor/session.h"

#include "tuner/os/host.h"
#include "tuner/structs.h"
#include "tuner/worker/worker.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_PROFILE "default"
#define PROFILE_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static const double REPORT_EVERY_S = 0.1;
static const double TURN_POLL_NS = 50e6;
static const double DEFAULT_DEADLINE_S = 10;
static const double LONGEST_INTERVAL_S = 60;

/* Work that is under way at the budget's end gets this long, within the 3 s or 10% promised. */
static const double GRACE_S = 1.5;
static const double GRACE_PART = 0.04;

/* Such a device holds two more copies: with the host's, they stay under 2 GB. */
static const double SHARED_LIMIT_BYTES = 288 << 20;

static xover_status check_options(const xover_calibrate_options *options)
{
    const char *profile = options->profile;
    if (!(options->budget_s >= 0))
        return fail(XOVER_ERROR_ARGUMENT, "budget_s must be positive, or 0 for no limit");
    if (!(options->deadline_s > 0))
        return fail(XOVER_ERROR_ARGUMENT, "deadline_s must be positive, or 0 for the default");
    if (!(options->interval_s >= 0 && options->interval_s <= LONGEST_INTERVAL_S))
        return fail(XOVER_ERROR_ARGUMENT, "the interval must be from 0 to %d s",
                    (int)LONGEST_INTERVAL_S);
    if (!*profile || strlen(profile) >= PROFILE_NAME_BYTES ||
        profile[strspn(profile, PROFILE_LETTERS)])
        return fail(XOVER_ERROR_ARGUMENT,
                    "the profile \"%.80s\" must be 1 to %d letters, digits, '_', '-' or '.'",
                    profile, PROFILE_NAME_BYTES - 1);
    if ((options->cold || options->interval_s > 0) && strcmp(profile, DEFAULT_PROFILE) == 0)
        return fail(XOVER_ERROR_ARGUMENT, "the default profile is back-to-back calls; name another "
                                          "profile to measure cold or at an interval");
    if (options->shape_count > 0 && !options->shapes)
        return fail(XOVER_ERROR_ARGUMENT, "shape_count is %zu, but shapes is NULL",
                    options->shape_count);
    if (options->database && strlen(options->database) >= OS_PATH_BYTES)
        return fail(XOVER_ERROR_ARGUMENT, "the database's path is too long");
    return XOVER_OK;
}

static xover_status complete_options(xover_calibrate_options *options)
{
    const xover_kernel *const *kernels = NULL;
    size_t count = 0;
    if (process_is_descendant())
        return fail(XOVER_ERROR_ARGUMENT, "this process is a worker, so it cannot calibrate; call "
                                          "xover_hand_over first in main");
    if (!handed_over_kernels(&kernels, &count) && !options->worker)
        return fail(XOVER_ERROR_ARGUMENT,
                    "calibration runs this program again as its worker, so main must call "
                    "xover_hand_over first; or name another program as the worker");
    if (!options->kernels && options->kernel_count && options->kernel_count != count)
        return fail(XOVER_ERROR_ARGUMENT, "kernel_count is %zu, but kernels is NULL",
                    options->kernel_count);
    if (!options->kernels) {
        options->kernels = kernels;
        options->kernel_count = count;
    }
    options->profile = options->profile ? options->profile : DEFAULT_PROFILE;
    options->deadline_s = options->deadline_s == 0 ? DEFAULT_DEADLINE_S : options->deadline_s;
    return check_options(options);
}

xover_status session_create(const xover_calibrate_options *options, struct session **out)
{
    struct session *session = calloc(1, sizeof *session);
    *out = NULL;
    if (!session)
        return fail_memory();
    session->started_ns = os_now_ns();
    session->reported_s = -REPORT_EVERY_S;
    session->shared_limit_bytes = SHARED_LIMIT_BYTES;
    xover_status status = STRUCT_READ(xover_calibrate_options, options, &session->options);
    if (status == XOVER_OK)
        status = complete_options(&session->options);
    if (status != XOVER_OK) {
        free(session);
        return status;
    }
    os_machine(&session->machine);
    *out = session;
    return XOVER_OK;
}

void session_destroy(struct session *session)
{
    if (!session)
        return;
    session_stop_worker(session);
    icd_folder_remove(session->icd_folder);
    os_delay_forks();
    store_close(session->store);
    os_allow_forks();
    turn_close(session->turn);
    free(session->image);
    free(session);
}

static bool bind_devices(struct session *session)
{
    const struct machine *machine = &session->machine;
    struct store_device devices[SNAPSHOT_MAX_DEVICES];
    for (size_t i = 0; i < session->device_count; i++) {
        const struct found_device *found = &session->devices[i];
        devices[i] = (struct store_device){found->label,       found->info.name,
                                           found->info.driver, found->pci_id,
                                           found->info.is_gpu, found->info.shares_host_memory};
    }
    return store_bind(session->store,
                      &(struct store_machine){machine->fingerprint, machine->cpu, machine->gpus,
                                              machine->drivers},
                      devices, session->device_count);
}

static bool record_broken_icds(struct session *session)
{
    struct store_broken_icd icds[MAX_UNUSABLE];
    size_t count = 0;
    for (size_t i = 0; i < session->unusable_count; i++)
        if (session->unusable[i].is_broken_icd)
            icds[count++] =
                (struct store_broken_icd){session->unusable[i].name, session->unusable[i].reason};
    return store_put_broken_icds(session->store, icds, count);
}

static bool recall_conditions(struct session *session)
{
    xover_calibrate_options *options = &session->options;
    struct store_profile profile = {.name = options->profile};
    bool is_found = false;
    if (options->cold || options->interval_s > 0)
        return true;
    if (!store_find_profile(session->store, &profile, &is_found))
        return false;
    options->cold = is_found && profile.cold;
    options->interval_s = is_found ? profile.interval_ns / 1e9 : 0;
    return true;
}

xover_status session_open_store(struct session *session, enum store_mode mode)
{
    const char *path = session->options.database;
    if (path && !*path)
        return fail(XOVER_ERROR_DATABASE, "there is no database; name one, or set XOVER_DB");
    if (path)
        snprintf(session->database, sizeof session->database, "%s", path);
    else if (!os_database_path(mode == STORE_WRITE, session->database))
        return XOVER_ERROR_DATABASE;
    char error[STORE_ERROR_BYTES];
    os_delay_forks();
    session->store = store_open(session->database, mode, error);
    os_allow_forks();
    if (!session->store)
        return fail(XOVER_ERROR_DATABASE, "%s", error);
    /* Before binding, which reads what an earlier turn measured of the devices. */
    if (mode == STORE_WRITE) {
        xover_status status = session_take_turn(session);
        if (status != XOVER_OK)
            return status;
    }
    os_delay_forks();
    bool is_ready = bind_devices(session) && recall_conditions(session) &&
                    (mode != STORE_WRITE || record_broken_icds(session));
    os_allow_forks();
    return is_ready ? XOVER_OK : fail(XOVER_ERROR_DATABASE, "%s", store_error(session->store));
}

xover_status session_take_turn(struct session *session)
{
    if (turn_open(&session->turn) != XOVER_OK) {
        session_notice(session, "%s; so other calibrations may disturb this one",
                       xover_last_error());
        return XOVER_OK;
    }
    if (turn_try(session->turn))
        return XOVER_OK;
    session_stop_worker(session);
    session_activity(session, "waiting for another calibration");
    session_notice(session, "another calibration is running on this machine; waiting for it");
    while (session_may_go_on(session) && session_left_s(session) > 0) {
        host_sleep_ns(TURN_POLL_NS);
        if (turn_try(session->turn))
            return XOVER_OK;
    }
    if (session->failure)
        return session_status(session);
    return fail(XOVER_ERROR_STALE, "the budget ended while another calibration had its turn on "
                                   "this machine; nothing was measured");
}

double session_elapsed_s(const struct session *session)
{
    return (double)(os_now_ns() - session->started_ns) / 1e9;
}

double session_left_s(const struct session *session)
{
    double budget_s = session->options.budget_s;
    if (session->failure)
        return 0;
    return budget_s > 0 ? budget_s - session->reserved_s - session_elapsed_s(session) : INFINITY;
}

static void report(struct session *session, const char *notice)
{
    const xover_calibrate_options *options = &session->options;
    double now_s = session_elapsed_s(session);
    double end_s =
        fmin(session->expected_end_s, options->budget_s > 0 ? options->budget_s : INFINITY);
    xover_progress progress = {.activity = session->activity,
                               .notice = notice,
                               .elapsed_s = now_s,
                               .left_s = fmax(end_s - now_s, 0),
                               .timings = session->timing_count};
    session->reported_s = now_s;
    if (options->progress && !options->progress(&progress, options->user))
        session_fail(session, fail(XOVER_ERROR_CANCELLED, "stopped; what was finished is kept"));
}

bool session_may_go_on(struct session *session)
{
    double now_s = session_elapsed_s(session);
    double budget_s = session->options.budget_s;
    if (!session->failure && now_s - session->reported_s >= REPORT_EVERY_S)
        report(session, NULL);
    return !session->failure &&
           (budget_s == 0 || now_s < budget_s + fmax(GRACE_S, GRACE_PART * budget_s));
}

void session_report(struct session *session)
{
    report(session, NULL);
}

void session_activity(struct session *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(session->activity, sizeof session->activity, format, arguments);
    va_end(arguments);
}

void session_notice(struct session *session, const char *format, ...)
{
    char notice[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice, sizeof notice, format, arguments);
    va_end(arguments);
    if (!session->options.progress)
        log_line(LOG_WARN, "%s", notice);
    report(session, notice);
}

void session_fail(struct session *session, xover_status status)
{
    if (session->failure)
        return;
    session->failure = status;
    snprintf(session->failure_message, sizeof session->failure_message, "%s", xover_last_error());
}

xover_status session_status(const struct session *session)
{
    return session->failure ? fail(session->failure, "%s", session->failure_message) : XOVER_OK;
}
