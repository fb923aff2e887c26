/* xover explain: one call's winner, its cost in parts, the runners-up, and where it would change.
 */
#include "src/api/inspect.h"
#include "src/core/status.h"
#include "tools/command/explain_change.h"
#include "tools/command/results.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_RUNNERS_UP = 5 /* beyond these, only each device's best is printed */
};

static const char *const SOURCES[] = {[XOVER_SOURCE_DEFAULT] = "default",
                                      [XOVER_SOURCE_MEASURED] = "measured",
                                      [XOVER_SOURCE_OVERRIDE] = "override",
                                      [XOVER_SOURCE_FORCED] = "forced"};

struct answer {
    struct question question;
    char shape[SHAPE_TEXT_BYTES], residency[2 * LABEL_BYTES];
    double size;
    struct explanation explanation;
    struct change changes[MAX_CHANGES];
    size_t change_count;
    char notice[MESSAGE_BYTES]; /* why the results are not fresh; empty if they are */
};

static double margin(const struct answer *answer, const xover_decision *candidate)
{
    return candidate->predicted_ns / answer->explanation.winner.predicted_ns - 1;
}

/* ---- JSON ---- */

static json_t *decision_json(const xover_decision *decision)
{
    return json_pack("{so so sf sf sf sf sf}", "device", json_text(decision->device), "schedule",
                     json_text(decision->schedule), "predicted_ns", decision->predicted_ns,
                     "upload_ns", decision->upload_ns, "run_ns", decision->run_ns, "download_ns",
                     decision->download_ns, "startup_ns", decision->startup_ns);
}

static int print_as_json(const struct answer *answer)
{
    const struct explanation *explanation = &answer->explanation;
    const struct question *question = &answer->question;
    json_t *candidates = json_array(), *changes = json_array();
    for (size_t i = 0; i < explanation->candidate_count; i++) {
        json_t *candidate = decision_json(&explanation->candidates[i]);
        json_t *margin_pct = json_real(100 * margin(answer, &explanation->candidates[i]));
        json_object_set_new(candidate, "margin_pct", margin_pct ? margin_pct : json_null());
        json_array_append_new(candidates, candidate);
    }
    for (size_t i = 0; i < answer->change_count; i++) {
        const struct change *change = &answer->changes[i];
        json_array_append_new(changes, json_pack("{ss sf ss so so}", "direction",
                                                 change->is_larger ? "larger" : "smaller", "size",
                                                 change->size, "shape", change->shape, "device",
                                                 json_text(change->decision.device), "schedule",
                                                 json_text(change->decision.schedule)));
    }
    json_t *root =
        json_pack("{ss ss sf so ss}", "kernel", question->description->kernel->name, "shape",
                  answer->shape, "size", answer->size, "residency", json_text(question->residency),
                  "source", SOURCES[explanation->winner.source]);
    json_object_update_new(root, decision_json(&explanation->winner));
    json_object_update_new(root, json_pack("{sI sf}", "parts", (json_int_t)explanation->parts,
                                           "saved_ns", explanation->saved_ns));
    json_object_update_new(root, json_pack("{so so so so}", "first_call",
                                           decision_json(&explanation->first_call), "candidates",
                                           candidates, "changes", changes, "notice",
                                           json_text(*answer->notice ? answer->notice : NULL)));
    return print_json(root);
}

/* ---- Text ---- */

static void print_winner(const struct answer *answer)
{
    static const char *const REASONS[] = {
        [XOVER_SOURCE_DEFAULT] = "No measurement applies, so this is the kernel's default.",
        [XOVER_SOURCE_MEASURED] = "The measurements chose it.",
        [XOVER_SOURCE_OVERRIDE] = "A row of `overrides` chose it.",
        [XOVER_SOURCE_FORCED] = "The device is forced, by --device or XOVER_DEVICE."};
    const xover_decision *winner = &answer->explanation.winner;
    const char *residency = answer->question.residency;
    print_wrapped(0, "%s at %s, with data on %s, runs on",
                  answer->question.description->kernel->name, answer->shape,
                  strcmp(residency, "host") == 0 ? "the host" : residency);
    fputs(style(STYLE_BOLD), stdout);
    print_wrapped(2, "%s  %s", winner->device, winner->schedule);
    fputs(style(STYLE_PLAIN), stdout);
    const char *reason = REASONS[winner->source];
    if (winner->predicted_ns <= 0)
        print_wrapped(0, "%s", reason);
    else if (winner->upload_ns <= 0 && winner->download_ns <= 0)
        print_wrapped(0, "in about %s, with nothing to upload or download. %s",
                      human_ns(winner->predicted_ns).text, reason);
    else
        print_wrapped(0, "in about %s: upload %s, run %s, download %s. %s",
                      human_ns(winner->predicted_ns).text, human_ns(winner->upload_ns).text,
                      human_ns(winner->run_ns).text, human_ns(winner->download_ns).text, reason);
}

static void print_route(const struct explanation *explanation)
{
    if (explanation->parts > 1)
        print_wrapped(0,
                      "It runs in about %zu parts that overlap, so the copies above are only what "
                      "running does not hide.",
                      explanation->parts);
    if (explanation->saved_ns > 0)
        print_wrapped(0, "With one plain copy each way, the device would take %s longer.",
                      human_ns(explanation->saved_ns).text);
}

static void print_first_call(const struct explanation *explanation)
{
    const xover_decision *first = &explanation->first_call, *winner = &explanation->winner;
    if (!same_candidate(first, winner))
        print_wrapped(0,
                      "\nA first call runs on %s (%s) in about %s, since one call does not repay "
                      "starting %s.",
                      first->device, first->schedule, human_ns(first->predicted_ns).text,
                      winner->device);
    else if (first->startup_ns > 0)
        print_wrapped(0, "\nA first call also pays %s of start-up.",
                      human_ns(first->startup_ns).text);
}

static struct figure human_margin(double fraction)
{
    struct figure figure;
    if (fraction >= 1)
        snprintf(figure.text, sizeof figure.text, fraction < 9 ? "%.1fx" : "%.0fx", fraction + 1);
    else if (fraction <= -0.5) /* the winner was forced or overridden */
        snprintf(figure.text, sizeof figure.text, "1/%.0f", 1 / (fraction + 1));
    else
        snprintf(figure.text, sizeof figure.text, "%+.0f%%", round(100 * fraction) + 0.0);
    return figure;
}

static struct figure human_part(double ns)
{
    return ns > 0 ? human_ns(ns) : (struct figure){"-"};
}

static bool is_best_on_device(const struct explanation *explanation, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (strcmp(explanation->candidates[i].device, explanation->candidates[index].device) == 0)
            return false;
    return true;
}

static void print_runners_up(const struct answer *answer)
{
    const struct explanation *explanation = &answer->explanation;
    size_t printed = 0;
    bool any_is_faster = false;
    for (size_t i = 0; i < explanation->candidate_count; i++) {
        const xover_decision *candidate = &explanation->candidates[i];
        if (same_candidate(candidate, &explanation->winner) ||
            (printed >= MAX_RUNNERS_UP && !is_best_on_device(explanation, i)))
            continue;
        if (!printed++)
            printf("\nRunners-up:\n%s  %7s %8s %8s %8s %8s  %-9s %s%s\n", style(STYLE_DIM),
                   "margin", "total", "upload", "run", "download", "device", "schedule",
                   style(STYLE_PLAIN));
        bool has_margin = explanation->winner.predicted_ns > 0;
        char columns[2 * PAGE_COLUMNS];
        snprintf(columns, sizeof columns, "  %7s %8s %8s %8s %8s  %-9s ",
                 has_margin ? human_margin(margin(answer, candidate)).text : "-",
                 human_ns(candidate->predicted_ns).text, human_part(candidate->upload_ns).text,
                 human_part(candidate->run_ns).text, human_part(candidate->download_ns).text,
                 candidate->device);
        print_row(columns, "%s", candidate->schedule);
        any_is_faster = any_is_faster || (has_margin && margin(answer, candidate) < 0);
    }
    if (any_is_faster && explanation->winner.source == XOVER_SOURCE_MEASURED)
        print_wrapped(2, "A gain within the noise, or far from any measurement, is not taken.");
}

static void print_changes(const struct answer *answer)
{
    bool is_choice = answer->question.description->is_choice;
    bool has_one_axis = answer->question.description->axis_count == 1;
    print_wrapped(0, "\n%s choice %s", has_one_axis ? "The" : "At these proportions, the",
                  answer->change_count ? "changes" : "is the same at every size.");
    for (size_t i = 0; i < answer->change_count; i++) {
        const struct change *change = &answer->changes[i];
        print_wrapped(2, "at %s and %s (%s), to %s%s%s", human_size(change->size).text,
                      change->is_larger ? "above" : "below", change->shape,
                      is_choice ? "" : change->decision.device, is_choice ? "" : "  ",
                      change->decision.schedule);
    }
}

static void print_pick(const struct answer *answer)
{
    const struct explanation *explanation = &answer->explanation;
    const xover_decision *winner = &explanation->winner;
    print_wrapped(0, "%s at %s picks", answer->question.description->kernel->name, answer->shape);
    printf("%s  %s%s\n", style(STYLE_BOLD), winner->schedule, style(STYLE_PLAIN));
    print_wrapped(0, "%s",
                  winner->source == XOVER_SOURCE_OVERRIDE ? "A row of `overrides` chose it."
                  : winner->source == XOVER_SOURCE_MEASURED
                      ? "The stored times chose it; a running program goes on learning."
                      : "No stored time applies, so a program starts from its own guess.");
    if (winner->source == XOVER_SOURCE_MEASURED && winner->startup_ns > 0)
        print_wrapped(0,
                      "Its start-up of %s is paid once the savings forgone would have repaid it.",
                      human_ns(winner->startup_ns).text);
    for (size_t i = 0; i < explanation->candidate_count; i++)
        printf("%s  %8s  %s\n", i ? "" : "\n",
               human_ns(explanation->candidates[i].predicted_ns).text,
               explanation->candidates[i].schedule);
}

static int print_text(const struct answer *answer)
{
    if (answer->question.description->is_choice) {
        print_pick(answer);
    } else {
        print_winner(answer);
        print_route(&answer->explanation);
        print_first_call(&answer->explanation);
        print_runners_up(answer);
    }
    print_changes(answer);
    if (*answer->notice)
        complain_that("%s", answer->notice);
    return EXIT_DONE;
}

/* ---- Asking ---- */

/* Once it has been accepted, the residency is printed as the database would have it. */
static void tidy_residency(struct answer *answer)
{
    const char *typed = answer->question.residency;
    for (size_t length = 0; *typed && length + 1 < sizeof answer->residency; typed++)
        if (!isspace((unsigned char)*typed))
            answer->residency[length++] = (char)tolower((unsigned char)*typed);
    bool is_host = !answer->residency[0] || strcmp(answer->residency, "cpu") == 0 ||
                   strcmp(answer->residency, "host") == 0;
    answer->question.residency = is_host ? "host" : answer->residency;
    /* A device that holds the data has been started. */
    if (!is_host) {
        answer->explanation.winner.startup_ns = 0;
        answer->explanation.first_call = answer->explanation.winner;
    }
}

static xover_status ask(const struct invocation *invocation, struct answer *answer)
{
    const struct options *options = &invocation->options;
    struct question *question = &answer->question;
    const struct description *description = invocation->kernels[0].description;
    question->description = description;
    question->residency = options->resident ? options->resident : "host";
    char typed[MESSAGE_BYTES] = "";
    for (size_t i = 0; i < options->operands.count; i++)
        text_append(typed, sizeof typed, "%s%s", i ? " " : "", options->operands.items[i]);
    if (strlen(typed) + 1 == sizeof typed)
        return fail(XOVER_ERROR_ARGUMENT, "the shape is longer than %zu bytes", sizeof typed - 2);

    struct extents extents;
    xover_status status = shape_read(description, typed, question->shape);
    if (!status)
        status = shape_extents(description, question->shape, &extents);
    xover_options open_options = {.struct_size = sizeof open_options,
                                  .database = invocation->database,
                                  .profile = options->profile,
                                  .device = options->devices};
    if (!status)
        status = xover_open(&open_options, &question->context);
    if (!status)
        status = explain_call(question->context, description->kernel, question->shape,
                              question->residency, &answer->explanation);
    if (status)
        return status;
    tidy_residency(answer);
    answer->size = extents.size;
    shape_format(description, question->shape, answer->shape);
    answer->change_count = find_changes(question, &answer->explanation.winner, answer->changes);
    if (xover_check(question->context, description->kernel))
        snprintf(answer->notice, sizeof answer->notice, "%s", xover_last_error());
    return XOVER_OK;
}

int command_explain(const struct invocation *invocation)
{
    if (invocation->kernel_count != 1)
        return complain(EXIT_USAGE, "explain takes one kernel");
    int exit_status = results_check_profile(invocation);
    if (exit_status != EXIT_DONE)
        return exit_status;
    struct answer *answer = calloc(1, sizeof *answer);
    if (!answer)
        return complain(EXIT_FAILED, "out of host memory");
    xover_status status = ask(invocation, answer);
    if (status)
        exit_status = complain(status == XOVER_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED, "%s",
                               xover_last_error());
    else
        exit_status = invocation->options.json ? print_as_json(answer) : print_text(answer);
    xover_close(answer->question.context);
    free(answer);
    return exit_status;
}
