/* xover status: says what is fresh, stale or missing, and what else needs the user's attention. */
#include "tools/command/supervise.h"

#include "src/api/inspect.h"
#include "src/dispatch/rule.h"
#include "tools/command/results.h"
#include "tuner/supervisor/tuning.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Both forms of the output are printed from these. */
struct findings {
    json_t *kernels, *problems;
    json_t *rejected; /* a sentence for each kernel and device where no candidate is left */
    bool is_all_fresh;
};

__attribute__((format(printf, 2, 3))) static void add_problem(struct findings *findings,
                                                              const char *format, ...)
{
    char text[OS_PATH_BYTES + MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    json_array_append_new(findings->problems, json_text(text));
}

static void add_kernel(struct findings *findings, const xover_kernel *kernel,
                       enum freshness freshness, bool is_settled, const char *reason)
{
    findings->is_all_fresh = findings->is_all_fresh && freshness == FRESH;
    json_array_append_new(findings->kernels,
                          json_pack("{s:s, s:s, s:b, s:o}", "kernel", kernel->name, "state",
                                    freshness_name(freshness), "settled", is_settled, "reason",
                                    json_text(*reason ? reason : NULL)));
}

static xover_status find_rejected_devices(struct session *session, const char *kernel,
                                          struct findings *findings)
{
    struct store_filter filter = {session->machine.fingerprint, session->options.profile, kernel};
    struct store_table *table = store_query(session->store, VIEW_REJECTED_DEVICES, &filter);
    if (!table)
        return fail(XOVER_ERROR_DATABASE, "%s", store_error(session->store));
    for (size_t row = 0; row < table->row_count; row++) {
        char text[MESSAGE_BYTES];
        describe_rejected_device(table, row, text, sizeof text);
        json_array_append_new(findings->rejected, json_text(text));
    }
    store_table_free(table);
    return XOVER_OK;
}

/* Only its program knows whether the alternatives have changed since. */
static xover_status judge_choice(struct session *session, const xover_kernel *kernel,
                                 struct findings *findings)
{
    struct store_filter filter = {session->machine.fingerprint, session->options.profile,
                                  kernel->name};
    struct store_table *table = store_query(session->store, VIEW_KERNELS, &filter);
    if (!table)
        return fail(XOVER_ERROR_DATABASE, "%s", store_error(session->store));
    add_kernel(findings, kernel, table->row_count ? FRESH : MISSING, table->row_count,
               table->row_count ? ""
                                : "a choice, stored only for other hardware, drivers or profiles; "
                                  "run `xover calibrate -- PROGRAM`");
    store_table_free(table);
    return XOVER_OK;
}

static xover_status judge_kernel(struct session *session, const struct known_kernel *known,
                                 struct findings *findings)
{
    if (known->description->is_choice)
        return judge_choice(session, known->kernel, findings);
    struct tuning *tuning = NULL;
    xover_status status = tuning_create(session, known->kernel, &tuning);
    if (status == XOVER_OK)
        status = known->origin == ORIGIN_DATABASE ? tuning_assume_libraries(tuning)
                                                  : tuning_consult_worker(tuning);
    if (status == XOVER_OK)
        status = tuning_load(tuning, false);
    if (status == XOVER_OK)
        status = find_rejected_devices(session, known->kernel->name, findings);
    if (status == XOVER_OK) {
        char reason[MESSAGE_BYTES];
        enum freshness freshness = tuning_freshness(tuning, reason);
        add_kernel(findings, known->kernel, freshness,
                   freshness == FRESH && tuning->earlier->is_settled, reason);
    }
    tuning_destroy(tuning);
    return status;
}

static void check_override(const struct invocation *invocation, const struct snapshot *snapshot,
                           const struct snapshot_override *row, struct findings *findings)
{
    bool has_kernel = false;
    bool can_follow = false;
    char cause[MESSAGE_BYTES] = "";
    for (size_t i = 0; i < invocation->kernel_count; i++) {
        const struct known_kernel *known = &invocation->kernels[i];
        if (!override_is_for(row, known->description))
            continue;
        has_kernel = true;
        if (override_check(known->description, snapshot, row) == XOVER_OK)
            can_follow = true;
        else if (!*cause)
            text_append(cause, sizeof cause, "%s", xover_last_error());
    }
    bool knows_all_kernels =
        !invocation->options.kernels.count && !invocation->options.modules.count;
    if (!has_kernel && knows_all_kernels)
        text_append(cause, sizeof cause, "no kernel is named %s", row->kernel);
    if (!can_follow && *cause)
        add_problem(findings, "row %lld of overrides cannot be followed: %s", (long long)row->row,
                    cause);
}

/* Such rows are in no snapshot, so nothing else would ever mention them. */
static xover_status check_stray_overrides(struct session *session, struct findings *findings)
{
    struct store_filter filter = {session->machine.fingerprint, session->options.profile, NULL};
    struct store_table *table = store_query(session->store, VIEW_STRAY_OVERRIDES, &filter);
    if (!table)
        return fail(XOVER_ERROR_DATABASE, "%s", store_error(session->store));
    for (size_t i = 0; i < table->row_count; i++) {
        long long row = store_cell(table, i, "row")->integer;
        if (store_cell(table, i, "machine")->type != CELL_NULL)
            add_problem(findings,
                        "row %lld of overrides cannot be followed: \"%.64s\" is not the whole "
                        "fingerprint of a machine in `machines`; this one is %s",
                        row, store_cell(table, i, "machine")->text, session->machine.fingerprint);
        else
            add_problem(findings,
                        "row %lld of overrides is for the profile \"%.64s\", which has never been "
                        "calibrated; correct the name, or calibrate that profile",
                        row, store_cell(table, i, "profile")->text);
    }
    store_table_free(table);
    return XOVER_OK;
}

static void check_icds(const struct session *session, const struct snapshot *snapshot,
                       struct findings *findings)
{
    bool is_any_broken = false;
    for (size_t i = 0; i < session->unusable_count; i++) {
        const struct unusable *icd = &session->unusable[i];
        is_any_broken |= icd->is_broken_icd;
        if (icd->is_broken_icd)
            add_problem(findings,
                        "the OpenCL driver %s is broken: %s. Once calibrated, applications leave "
                        "OpenCL alone. Remove that file or reinstall its driver, then run `xover "
                        "calibrate`",
                        icd->name, icd->reason);
    }
    if (snapshot->broken_icd && !is_any_broken)
        add_problem(findings,
                    "applications leave OpenCL alone, since %s was broken at the last calibration; "
                    "run `xover calibrate`",
                    snapshot->broken_icd);
}

/* What an application would meet, which is not always what the tuner does. */
static xover_status check_as_application(const struct invocation *invocation,
                                         const struct session *session, struct findings *findings)
{
    const struct machine *machine = &invocation->machine;
    struct snapshot *snapshot = snapshot_load(
        &(struct snapshot_request){invocation->database, invocation->options.profile,
                                   machine->fingerprint, machine->cpu, machine->gpus});
    if (!snapshot)
        return fail_memory();
    if (*snapshot->problem && json_array_size(findings->problems) == 0)
        add_problem(findings, "%s", snapshot->problem);
    check_icds(session, snapshot, findings);
    for (size_t i = snapshot->override_count; i-- > 0;)
        check_override(invocation, snapshot, &snapshot->overrides[i], findings);
    snapshot_free(snapshot);
    return XOVER_OK;
}

static xover_status investigate(const struct invocation *invocation, struct session *session,
                                struct findings *findings)
{
    xover_status status = session_find_devices(session);
    if (status == XOVER_OK)
        status = session_open_store(session, STORE_READ);
    size_t judged = 0;
    while (status == XOVER_OK && judged < invocation->kernel_count) {
        status = judge_kernel(session, &invocation->kernels[judged], findings);
        judged += status == XOVER_OK;
    }
    bool is_readable = status == XOVER_OK;
    if (status != XOVER_OK && status != XOVER_ERROR_DATABASE)
        return status;
    if (status == XOVER_ERROR_DATABASE)
        add_problem(findings, "%s", xover_last_error());
    for (; judged < invocation->kernel_count; judged++)
        add_kernel(findings, invocation->kernels[judged].kernel, MISSING, false,
                   "the database cannot be read");
    status = check_as_application(invocation, session, findings);
    return status == XOVER_OK && is_readable ? check_stray_overrides(session, findings) : status;
}

static void print_kernel(const json_t *kernel, int name_columns)
{
    const char *reason = json_string_value(json_object_get(kernel, "reason"));
    char columns[2 * MAX_KERNEL_NAME_LENGTH];
    snprintf(columns, sizeof columns, "%-*s  %-7s  ", name_columns,
             json_string_value(json_object_get(kernel, "kernel")),
             json_string_value(json_object_get(kernel, "state")));
    if (!reason)
        reason = json_is_true(json_object_get(kernel, "settled"))
                     ? ""
                     : "calibrating again may refine it";
    print_row(columns, "%s", reason);
}

static void print_text(const struct invocation *invocation, const struct findings *findings)
{
    int name_columns = 0;
    for (size_t i = 0; i < invocation->kernel_count; i++) {
        int length = (int)strlen(invocation->kernels[i].kernel->name);
        name_columns = length > name_columns ? length : name_columns;
    }
    for (size_t i = 0; i < json_array_size(findings->rejected); i++) {
        print_wrapped(0, "%s", json_string_value(json_array_get(findings->rejected, i)));
        putchar('\n');
    }
    print_wrapped(0, "%s, machine %s, profile %s",
                  *invocation->database ? invocation->database : "No database",
                  invocation->machine.fingerprint, invocation->options.profile);
    putchar('\n');
    for (size_t i = 0; i < json_array_size(findings->kernels); i++)
        print_kernel(json_array_get(findings->kernels, i), name_columns);
    for (size_t i = 0; i < json_array_size(findings->problems); i++) {
        putchar('\n');
        print_row("Problem: ", "%s", json_string_value(json_array_get(findings->problems, i)));
    }
    if (!findings->is_all_fresh && json_array_size(findings->problems) == 0)
        printf("\n`xover calibrate` measures what is missing or stale.\n");
}

static int report(const struct invocation *invocation, const struct findings *findings)
{
    bool is_well = findings->is_all_fresh && json_array_size(findings->problems) == 0;
    if (!invocation->options.json)
        print_text(invocation, findings);
    else if (print_json(json_pack(
                 "{s:o, s:s, s:s, s:b, s:O, s:O, s:O}", "database", json_text(invocation->database),
                 "machine", invocation->machine.fingerprint, "profile", invocation->options.profile,
                 "fresh", is_well, "rejected", findings->rejected, "kernels", findings->kernels,
                 "problems", findings->problems)) != EXIT_DONE)
        return EXIT_FAILED;
    return is_well ? EXIT_DONE : EXIT_FAILED;
}

int command_status(const struct invocation *invocation)
{
    struct supervision supervision;
    struct session *session = NULL;
    if (!supervision_begin(&supervision, invocation, false))
        return EXIT_FAILED;
    struct findings findings = {json_array(), json_array(), json_array(), true};
    xover_status status = session_create(&supervision.options, &session);
    if (status == XOVER_OK)
        status = investigate(invocation, session, &findings);
    int exit_status = status == XOVER_OK ? report(invocation, &findings)
                                         : supervision_complain(&supervision, status);
    json_decref(findings.kernels);
    json_decref(findings.problems);
    json_decref(findings.rejected);
    session_destroy(session);
    supervision_end(&supervision);
    return exit_status;
}
