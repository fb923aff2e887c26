/* xover_calibrate: a usable result for every kernel first, then refinement by turns. */
#include "tuner/supervisor/tuning.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_EXTRA_SHAPES = 1024
};

/* A kernel's first result is from the CPU alone, in about this long. */
static const double FIRST_RESULT_S = 0.4;

/* Of a budget, the part for first results, and of the rest, the part for the devices' first. */
static const double FIRST_RESULTS_PART = 0.3;
static const double QUICK_PART = 0.5;

/* A kernel refines for this long at a turn, so that the worker seldom changes its arrays. */
static const double TURN_S = 1;

/* What a kill can lose of a kernel's refinement. */
static const double PUBLISH_EVERY_S = 5;

/* Held back from a budget for each kernel's images, start-ups and publication, up to a part. */
static const double FINISHING_S = 0.15;
static const double MOST_FINISHING_PART = 0.1;

/* For the progress line, before the planner can say: one kernel on one device. */
static const double UNPLANNED_S = 5;

/* Beside a shape's arrays, there must be room for the worker itself. */
static const double MEMORY_MARGIN = 1.25;

struct job {
    struct tuning *tuning;
    struct planning *planning; /* while it is being refined */
    bool is_needed, was_fresh;
    bool is_quick_done; /* every device has had its first pass */
    bool is_refined;    /* nothing more will be measured */
    bool is_settled;
    double published_s;
};

struct calibration {
    struct session *session;
    struct job *jobs;
    size_t count, needed_count;
};

static const char *name_of(const struct job *job)
{
    return job->tuning->description->kernel->name;
}

static xover_status check_extra_shape(struct calibration *calibration,
                                      const xover_extra_shape *extra)
{
    struct job *job = calibration->jobs;
    while (job < calibration->jobs + calibration->count &&
           job->tuning->description->kernel != extra->kernel)
        job++;
    if (job == calibration->jobs + calibration->count)
        return fail(XOVER_ERROR_ARGUMENT, "a shape is for a kernel that is not being calibrated");
    double bytes = shape_bytes(job->tuning->description, extra->shape, NULL);
    double available_bytes = (double)os_available_memory_bytes();
    if (bytes < 0)
        return XOVER_ERROR_ARGUMENT;
    char text[SHAPE_TEXT_BYTES];
    shape_format(job->tuning->description, extra->shape, text);
    if (bytes * MEMORY_MARGIN > available_bytes)
        return fail(
            XOVER_ERROR_MEMORY,
            "%s: %s is too large for memory: its arrays take %.0f MiB, and %.0f MiB are free",
            name_of(job), text, bytes / (1 << 20), available_bytes / (1 << 20));
    if (tuning_modes(job->tuning, extra->shape) == MAX_MODES)
        return fail(XOVER_ERROR_ARGUMENT, "%s: the shapes have more than %d combinations of modes",
                    name_of(job), MAX_MODES);
    double *limit_bytes = &calibration->session->shared_limit_bytes;
    *limit_bytes = fmax(*limit_bytes, fmin(bytes * MEMORY_MARGIN, available_bytes / 4));
    job->is_needed = true;
    return XOVER_OK;
}

static xover_status add_job(struct calibration *calibration, const xover_kernel *kernel)
{
    for (size_t i = 0; i < calibration->count; i++)
        if (calibration->jobs[i].tuning->description->kernel == kernel)
            return XOVER_OK;
    if (!kernel)
        return fail(XOVER_ERROR_ARGUMENT, "one of the kernels is NULL");
    struct job *job = &calibration->jobs[calibration->count];
    xover_status status = tuning_create(calibration->session, kernel, &job->tuning);
    calibration->count += status == XOVER_OK;
    return status == XOVER_OK ? tuning_consult_worker(job->tuning) : status;
}

/* Everything that bad input can fail, before the database is touched. */
static xover_status check_input(struct calibration *calibration)
{
    const xover_calibrate_options *options = &calibration->session->options;
    if (options->kernel_count == 0)
        return fail(XOVER_ERROR_ARGUMENT, "there is no kernel to calibrate");
    if (options->shape_count > MAX_EXTRA_SHAPES)
        return fail(XOVER_ERROR_ARGUMENT, "there are more than %d shapes", MAX_EXTRA_SHAPES);
    calibration->count = 0;
    calibration->jobs = calloc(options->kernel_count, sizeof *calibration->jobs);
    if (!calibration->jobs)
        return fail_memory();
    xover_status status = session_find_devices(calibration->session);
    for (size_t i = 0; status == XOVER_OK && i < options->kernel_count; i++)
        status = add_job(calibration, options->kernels[i]);
    for (size_t i = 0; status == XOVER_OK && i < options->shape_count; i++)
        status = check_extra_shape(calibration, &options->shapes[i]);
    return status;
}

static void notice_limits(struct session *session)
{
    for (size_t i = 0; i < session->unusable_count; i++)
        if (session->unusable[i].is_broken_icd)
            session_notice(session, "the OpenCL driver %s is left out: %s",
                           session->unusable[i].name, session->unusable[i].reason);
    if (os_usable_cores() < session->machine.cores)
        session_notice(session,
                       "this process may use %zu of the %zu cores, so schedules with more "
                       "threads are not measured",
                       os_usable_cores(), session->machine.cores);
}

static void notice_short_series(struct session *session, const struct description *description)
{
    for (size_t i = 0; i < description->series_count; i++) {
        const xover_series *series = description->series[i].given;
        double reach = series_reach(description, i);
        if (reach < (double)series->max_size)
            session_notice(session,
                           "%s: the series %s is too large for memory above size %.0f, "
                           "and is measured up to there",
                           description->kernel->name, series->name, reach);
    }
}

static xover_status load_jobs(struct calibration *calibration)
{
    struct session *session = calibration->session;
    bool force = session->options.force;
    for (struct job *job = calibration->jobs; job < calibration->jobs + calibration->count; job++) {
        char reason[MESSAGE_BYTES];
        xover_status status = tuning_load(job->tuning, force);
        if (status != XOVER_OK)
            return status;
        job->was_fresh = !force && tuning_freshness(job->tuning, reason) == FRESH;
        job->is_needed = job->is_needed || !job->was_fresh || !job->tuning->earlier->is_settled;
        job->is_refined = !job->is_needed;
        calibration->needed_count += job->is_needed;
        if (!job->is_needed)
            continue;
        tuning_reopen(job->tuning);
        notice_short_series(session, job->tuning->description);
    }
    session->reserved_s = fmin(FINISHING_S * (double)calibration->needed_count,
                               MOST_FINISHING_PART * session->options.budget_s);
    return XOVER_OK;
}

static void estimate_end(const struct calibration *calibration)
{
    struct session *session = calibration->session;
    double devices = 0;
    for (size_t i = 0; i < session->device_count; i++)
        devices += session->devices[i].is_measured;
    double left_s = 0;
    for (const struct job *job = calibration->jobs; job < calibration->jobs + calibration->count;
         job++) {
        if (!job->is_refined)
            left_s += job->planning ? plan_work_left_s(planning_plan(job->planning))
                                    : UNPLANNED_S * devices;
        left_s += job->is_needed ? FINISHING_S : 0;
    }
    session->expected_end_s = session_elapsed_s(session) + left_s;
}

/* Results that were set aside stay in the database until the new ones are as complete. */
static bool may_publish(const struct job *job)
{
    const struct tuning *tuning = job->tuning;
    bool has_time = tuning_has_any_time(tuning);
    if (tuning->replaces_all && tuning->earlier->timing_count > 0)
        return job->is_quick_done && has_time;
    return has_time || job->is_settled;
}

static void publish(struct job *job, bool is_settled)
{
    /* With nothing new, it would only drop the GPUs that are hidden from this process. */
    if (may_publish(job) && (is_settled || !job->was_fresh || job->tuning->has_measured))
        tuning_publish(job->tuning, is_settled);
    job->published_s = session_elapsed_s(job->tuning->session);
}

static bool can_measure(struct session *session)
{
    return session_may_go_on(session) && session_left_s(session) > 0;
}

static void take_plan_status(struct job *job, enum plan_status status)
{
    if (status == PLAN_NO_MEMORY)
        session_fail(job->tuning->session, fail_memory());
    job->is_refined = job->is_refined || *job->tuning->failure;
}

static void get_first_results(struct calibration *calibration)
{
    struct session *session = calibration->session;
    double allowance_s = fmin(FIRST_RESULT_S, FIRST_RESULTS_PART * session_left_s(session) /
                                                  (double)calibration->needed_count);
    for (struct job *job = calibration->jobs; job < calibration->jobs + calibration->count; job++) {
        estimate_end(calibration);
        if (job->is_refined || tuning_has_time(job->tuning, 0) || !can_measure(session))
            continue;
        struct planning *planning = planning_create(job->tuning, SCOPE_CPU);
        if (planning)
            take_plan_status(job, plan_quick(planning_plan(planning), allowance_s));
        planning_destroy(planning);
        publish(job, false);
    }
}

static void get_quick_results(struct calibration *calibration)
{
    struct session *session = calibration->session;
    size_t left = calibration->needed_count;
    for (struct job *job = calibration->jobs; job < calibration->jobs + calibration->count; job++) {
        estimate_end(calibration);
        if (job->is_refined || !can_measure(session))
            continue;
        job->planning = planning_create(job->tuning, SCOPE_MEASURED);
        if (!job->planning)
            return;
        double allowance_s = QUICK_PART * session_left_s(session) / (double)left--;
        take_plan_status(job, plan_quick(planning_plan(job->planning), allowance_s));
        job->is_quick_done = session_may_go_on(session) && !*job->tuning->failure;
        if (job->tuning->has_news)
            publish(job, false);
    }
}

static void take_turn(struct calibration *calibration, struct job *job)
{
    struct session *session = calibration->session;
    double turn_s = fmin(TURN_S, session_left_s(session) / (double)(2 * calibration->needed_count));
    double end_s = session_elapsed_s(session) + turn_s;
    enum plan_status status;
    do {
        status = plan_refine(planning_plan(job->planning));
        take_plan_status(job, status);
        estimate_end(calibration);
    } while (status == PLAN_MORE && session_elapsed_s(session) < end_s && can_measure(session));
    job->is_refined = job->is_refined || status != PLAN_MORE;
    job->is_settled = status == PLAN_DONE && !*job->tuning->failure;
    if (job->is_settled)
        job->is_settled = tuning_time_routes(job->tuning) && tuning_collect_images(job->tuning);
    if (job->tuning->has_news &&
        (job->is_refined || session_elapsed_s(session) - job->published_s > PUBLISH_EVERY_S))
        publish(job, false);
}

static void refine(struct calibration *calibration)
{
    for (bool has_worked = true; has_worked;) {
        has_worked = false;
        for (struct job *job = calibration->jobs; job < calibration->jobs + calibration->count;
             job++) {
            if (job->is_refined || !job->planning || !can_measure(calibration->session))
                continue;
            take_turn(calibration, job);
            has_worked = true;
        }
    }
}

/* A later session with more devices or more cores would find more to measure. */
static bool has_seen_everything(const struct session *session)
{
    for (size_t i = 0; i < session->device_count; i++)
        if (!session->devices[session->devices[i].first_twin].is_measured)
            return false;
    return os_usable_cores() >= session->machine.cores;
}

static void finish(struct calibration *calibration)
{
    struct session *session = calibration->session;
    struct job *end = calibration->jobs + calibration->count;
    for (struct job *job = calibration->jobs; job < end; job++) {
        if (!job->is_needed)
            continue;
        if (!job->is_settled && may_publish(job))
            tuning_collect_images(job->tuning);
        if (job->tuning->has_news)
            publish(job, false);
    }
    session_stop_worker(session); /* start-up is what a process pays that has built nothing yet */
    for (struct job *job = calibration->jobs; job < end; job++) {
        if (!job->is_needed || !may_publish(job) || session->failure)
            continue;
        bool is_complete = tuning_elect(job->tuning) && tuning_measure_startups(job->tuning);
        if (job->tuning->has_news || is_complete)
            publish(job, is_complete && job->is_settled && has_seen_everything(session));
    }
}

static xover_status explain_no_result(const struct job *job)
{
    const struct tuning *tuning = job->tuning;
    const struct candidate *example = NULL;
    for (const struct candidate *each = tuning->candidates; each; each = each->next)
        example = each->rejection ? each : example;
    if (!job->is_settled)
        return fail(XOVER_ERROR_STALE, "the budget ended before %s had a result", name_of(job));
    if (!example)
        return fail(XOVER_ERROR_DESCRIPTION,
                    "%s: no candidate can run any of its shapes on this machine", name_of(job));
    return fail(XOVER_ERROR_DESCRIPTION, "%s: every candidate failed, such as %s %s: %s",
                name_of(job), tuning->session->devices[example->device].label, example->text,
                example->rejection);
}

/* The first kernel's failure is returned; any other's is a notice. */
static xover_status conclude(struct calibration *calibration)
{
    struct session *session = calibration->session;
    bool has_stopped = session->failure != XOVER_OK;
    for (size_t i = 0; !has_stopped && i < calibration->count; i++) {
        const struct job *job = &calibration->jobs[i];
        const struct tuning *tuning = job->tuning;
        bool keeps_earlier = tuning->replaces_all && tuning->earlier->is_published;
        xover_status status = XOVER_OK;
        if (*tuning->failure)
            status = fail(XOVER_ERROR_DESCRIPTION, "%s: %s", name_of(job), tuning->failure);
        else if (!tuning_has_any_time(tuning) && (job->is_settled || !keeps_earlier))
            status = explain_no_result(job);
        else if (keeps_earlier)
            session_notice(session,
                           "%s keeps its earlier results: the budget ended before the new "
                           "ones were complete",
                           name_of(job));
        if (status != XOVER_OK && session->failure)
            session_notice(session, "%s", xover_last_error());
        else if (status != XOVER_OK)
            session_fail(session, status);
    }
    xover_status status = session->failure;
    session_activity(session, "finished");
    session->expected_end_s = 0;
    session_report(session);
    return status == XOVER_OK ? XOVER_OK : session_status(session);
}

static xover_status run(struct calibration *calibration)
{
    struct session *session = calibration->session;
    xover_status status = check_input(calibration);
    if (status == XOVER_OK)
        status = session_open_store(session, STORE_WRITE);
    if (status == XOVER_OK)
        status = load_jobs(calibration);
    if (status != XOVER_OK)
        return status;
    notice_limits(session);
    if (calibration->needed_count > 0) {
        get_first_results(calibration);
        session_measure_devices(session);
        get_quick_results(calibration);
        refine(calibration);
        finish(calibration);
    }
    return conclude(calibration);
}

xover_status xover_calibrate(const xover_calibrate_options *options)
{
    struct calibration calibration = {0};
    xover_status status = session_create(options, &calibration.session);
    if (status == XOVER_OK)
        status = run(&calibration);
    for (size_t i = 0; i < calibration.count; i++) {
        planning_destroy(calibration.jobs[i].planning);
        tuning_destroy(calibration.jobs[i].tuning);
    }
    free(calibration.jobs);
    session_destroy(calibration.session);
    return status;
}
