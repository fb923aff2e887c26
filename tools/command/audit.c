/* xover audit: measures regret at shapes that calibration did not visit. */
#include "tools/command/supervise.h"

#include "tuner/supervisor/audit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_SHAPES = 12,
    MOST_SHAPES = 10000,
    SEED_RANGE = 1000000 /* short enough to type again */
};

/* Noise and interpolation explain a few percent. This much says that the machine has changed. */
static const double MISFIT_REGRET = 1.25;

/* For the progress line, until a kernel has been timed. */
static const double FIRST_GUESS_S_PER_SHAPE = 0.3;

struct case_file {
    struct tuning *tuning;
    struct audit audit;
    char misfit[MESSAGE_BYTES]; /* empty if the database fits */
};

struct inquiry {
    const struct invocation *invocation;
    struct session *session;
    struct case_file *files;
    size_t count;
    uint64_t seed;
};

static json_t *ratio_as_json(double ratio)
{
    return ratio > 0 ? json_real(ratio) : json_null();
}

static json_t *shape_as_json(const struct session *session, const struct audited_shape *shape)
{
    return json_pack("{s:s, s:f, s:o, s:o, s:f, s:s, s:s, s:f}", "shape", shape->shape, "regret",
                     shape->regret, "device", json_text(shape->decision.device), "schedule",
                     json_text(shape->decision.schedule), "dispatched_ns", shape->dispatched_ns,
                     "best_device", session->devices[shape->best->device].label, "best_schedule",
                     shape->best->text, "best_ns", shape->best_ns);
}

static json_t *file_as_json(const struct session *session, const struct case_file *file)
{
    const struct audit *audit = &file->audit;
    const struct candidate *fixed = audit->best_fixed;
    json_t *details = json_array();
    for (size_t i = 0; i < audit->shape_count; i++)
        json_array_append_new(details, shape_as_json(session, &audit->shapes[i]));
    return json_pack("{s:s, s:I, s:o, s:o, s:o, s:o, s:o, s:o, s:s?, s:s?, s:o, s:o}", "kernel",
                     file->tuning->description->kernel->name, "shapes",
                     (json_int_t)audit->shape_count, "regret_geomean", ratio_as_json(audit->regret),
                     "regret_max", ratio_as_json(audit->worst ? audit->worst->regret : 0),
                     "always_cpu", ratio_as_json(audit->always_cpu), "always_gpu",
                     ratio_as_json(audit->always_gpu), "always_device",
                     ratio_as_json(audit->always_device), "best_fixed", ratio_as_json(audit->fixed),
                     "best_fixed_device", fixed ? session->devices[fixed->device].label : NULL,
                     "best_fixed_schedule", fixed ? fixed->text : NULL, "misfit",
                     json_text(*file->misfit ? file->misfit : NULL), "details", details);
}

static int print_as_json(const struct inquiry *inquiry, bool fits)
{
    json_t *kernels = json_array();
    for (size_t i = 0; i < inquiry->count; i++)
        json_array_append_new(kernels, file_as_json(inquiry->session, &inquiry->files[i]));
    return print_json(json_pack("{s:s, s:I, s:b, s:o}", "profile",
                                inquiry->session->options.profile, "seed",
                                (json_int_t)inquiry->seed, "fits", fits, "kernels", kernels));
}

static struct figure ratio_figure(double ratio)
{
    struct figure figure = {"-"};
    if (ratio > 0)
        snprintf(figure.text, sizeof figure.text, ratio < 100 ? "%.2f" : "%.0f", ratio);
    return figure;
}

static void print_worst(const struct session *session, const struct case_file *file)
{
    const struct audited_shape *worst = file->audit.worst;
    if (worst && worst->regret > MISFIT_REGRET)
        print_wrapped(0, "\n%s at %s took %s on %s %s, but %s on %s %s.",
                      file->tuning->description->kernel->name, worst->shape,
                      human_ns(worst->dispatched_ns).text, worst->decision.device,
                      worst->decision.schedule, human_ns(worst->best_ns).text,
                      session->devices[worst->best->device].label, worst->best->text);
}

static void print_text(const struct inquiry *inquiry)
{
    const struct session *session = inquiry->session;
    bool has_gpu = false;
    for (size_t i = 0; i < session->device_count; i++)
        has_gpu = has_gpu || session->devices[i].info.is_gpu;
    int columns = (int)strlen("kernel");
    for (size_t i = 0; i < inquiry->count; i++) {
        int length = (int)strlen(inquiry->files[i].tuning->description->kernel->name);
        columns = length > columns ? length : columns;
    }
    printf("Time as a multiple of the best candidate's, with host data (--seed %llu)\n\n",
           (unsigned long long)inquiry->seed);
    printf("%s%-*s  shapes  regret  worst  always CPU  %13s  best fixed schedule%s\n",
           style(STYLE_BOLD), columns, "kernel", has_gpu ? "always GPU" : "always device",
           style(STYLE_PLAIN));
    for (const struct case_file *file = inquiry->files; file < inquiry->files + inquiry->count;
         file++) {
        const struct audit *audit = &file->audit;
        char row[2 * PAGE_COLUMNS];
        snprintf(row, sizeof row, "%-*s  %6zu  %6s  %5s  %10s  %13s  %-5s ", columns,
                 file->tuning->description->kernel->name, audit->shape_count,
                 ratio_figure(audit->regret).text,
                 ratio_figure(audit->worst ? audit->worst->regret : 0).text,
                 ratio_figure(audit->always_cpu).text,
                 ratio_figure(has_gpu ? audit->always_gpu : audit->always_device).text,
                 ratio_figure(audit->fixed).text);
        const struct candidate *fixed = audit->best_fixed;
        printf("%s%s %s\n", row, fixed ? session->devices[fixed->device].label : "",
               fixed ? fixed->text : "");
    }
    for (size_t i = 0; i < inquiry->count; i++)
        print_worst(session, &inquiry->files[i]);
}

static int report(const struct inquiry *inquiry)
{
    bool fits = true;
    for (size_t i = 0; i < inquiry->count; i++)
        fits = fits && !*inquiry->files[i].misfit;
    if (!inquiry->invocation->options.json)
        print_text(inquiry);
    else if (print_as_json(inquiry, fits) != EXIT_DONE)
        return EXIT_FAILED;
    fflush(stdout);
    for (const struct case_file *file = inquiry->files; file < inquiry->files + inquiry->count;
         file++)
        if (*file->misfit)
            complain_that("%s: %s", file->tuning->description->kernel->name, file->misfit);
    return fits ? EXIT_DONE : EXIT_FAILED;
}

/* Unless kernels are named, those that were never calibrated are passed over. */
static xover_status open_case(struct inquiry *inquiry, const xover_kernel *kernel)
{
    struct case_file *file = &inquiry->files[inquiry->count];
    xover_status status = tuning_create(inquiry->session, kernel, &file->tuning);
    if (status == XOVER_OK)
        status = tuning_consult_worker(file->tuning);
    if (status == XOVER_OK)
        status = tuning_load(file->tuning, false);
    char reason[MESSAGE_BYTES];
    enum freshness freshness =
        status == XOVER_OK ? tuning_freshness(file->tuning, reason) : MISSING;
    if (status != XOVER_OK ||
        (freshness == MISSING && !inquiry->invocation->options.kernels.count)) {
        tuning_destroy(file->tuning);
        return status;
    }
    if (freshness != FRESH)
        text_append(file->misfit, sizeof file->misfit, "%s: %s; run `xover calibrate`",
                    freshness_name(freshness), reason);
    inquiry->count++;
    return XOVER_OK;
}

static void hear_cases(struct inquiry *inquiry, size_t shape_count)
{
    struct session *session = inquiry->session;
    double start_s = session_elapsed_s(session);
    for (size_t i = 0; i < inquiry->count && !session->failure; i++) {
        struct case_file *file = &inquiry->files[i];
        double now_s = session_elapsed_s(session);
        double left = (double)(inquiry->count - i);
        double each_s =
            i ? (now_s - start_s) / (double)i : FIRST_GUESS_S_PER_SHAPE * (double)shape_count;
        session->expected_end_s = now_s + each_s * left;
        if (tuning_has_any_time(file->tuning))
            tuning_audit(file->tuning, shape_count, inquiry->seed + i,
                         now_s + session_left_s(session) / left, &file->audit);
        if (*file->tuning->failure)
            snprintf(file->misfit, sizeof file->misfit, "%s", file->tuning->failure);
        else if (!*file->misfit && file->audit.regret > MISFIT_REGRET)
            text_append(file->misfit, sizeof file->misfit,
                        "a regret of %.2f says that its results no longer fit this machine; run "
                        "`xover calibrate --force`",
                        file->audit.regret);
    }
}

static xover_status inquire(struct inquiry *inquiry)
{
    const struct invocation *invocation = inquiry->invocation;
    struct session *session = inquiry->session;
    inquiry->count = 0;
    inquiry->files = calloc(invocation->kernel_count + 1, sizeof *inquiry->files);
    if (!inquiry->files)
        return fail_memory();
    xover_status status = session_find_devices(session);
    if (status == XOVER_OK)
        status = session_open_store(session, STORE_READ);
    for (size_t i = 0; status == XOVER_OK && i < invocation->kernel_count; i++)
        status = open_case(inquiry, invocation->kernels[i].kernel);
    if (status != XOVER_OK)
        return status;
    if (inquiry->count == 0)
        return fail(XOVER_ERROR_STALE,
                    "%s has no results for these kernels on this machine, in the profile %s; run "
                    "`xover calibrate`",
                    session->database, session->options.profile);
    status = session_take_turn(session);
    if (status != XOVER_OK)
        return status;
    uint64_t shape_count = invocation->options.shape_count;
    hear_cases(inquiry, shape_count ? (size_t)shape_count : DEFAULT_SHAPES);
    return session_status(session);
}

int command_audit(const struct invocation *invocation)
{
    const struct options *options = &invocation->options;
    struct inquiry inquiry = {.invocation = invocation,
                              .seed = options->seed ? options->seed : 1 + os_now_ns() % SEED_RANGE};
    struct supervision supervision;
    if (options->shape_count > MOST_SHAPES)
        return complain(EXIT_USAGE, "--shapes may be at most %d", MOST_SHAPES);
    if (!supervision_begin(&supervision, invocation, true))
        return EXIT_FAILED;
    xover_status status = session_create(&supervision.options, &inquiry.session);
    if (status == XOVER_OK)
        status = inquire(&inquiry);
    supervision_make_room(&supervision);
    int exit_status =
        status == XOVER_OK ? report(&inquiry) : supervision_complain(&supervision, status);
    for (size_t i = 0; i < inquiry.count; i++) {
        free(inquiry.files[i].audit.shapes);
        tuning_destroy(inquiry.files[i].tuning);
    }
    free(inquiry.files);
    session_destroy(inquiry.session);
    supervision_end(&supervision);
    return exit_status;
}
