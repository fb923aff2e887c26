/* xover calibrate: measures what is missing or stale, and shows the result. */
#include "tools/command/supervise.h"

#include "src/core/status.h"
#include "tuner/traces.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    TRACED_SHAPES = 8 /* of each kernel: every shape costs a search of its own */
};

/* A shape that took less than this part of the time of the kernel's costliest is not worth one. */
static const double LEAST_TRACED_PART = 0.01;

/* Unless --budget says otherwise, --blas ends within 3 minutes, and a further run refines. */
static const double BLAS_BUDGET_S = 170;

struct agenda {
    const xover_kernel **kernels;
    size_t kernel_count;
    xover_extra_shape *shapes;
    size_t shape_count;
};

/* The shape goes to each kernel that it fits. */
static int add_typed_shape(const struct invocation *invocation, const char *text,
                           struct agenda *agenda)
{
    size_t before = agenda->shape_count;
    for (size_t i = 0; i < invocation->kernel_count; i++) {
        xover_extra_shape extra = {.kernel = invocation->kernels[i].kernel};
        if (shape_read(invocation->kernels[i].description, text, extra.shape) == XOVER_OK)
            agenda->shapes[agenda->shape_count++] = extra;
    }
    if (agenda->shape_count > before)
        return EXIT_DONE;
    if (invocation->kernel_count == 1)
        return complain(EXIT_USAGE, "--shape: %s", xover_last_error());
    return complain(
        EXIT_USAGE,
        "--shape: \"%s\" is a shape of none of the kernels; `xover kernels` lists their "
        "dimensions, and with --kernel the fault is named",
        text);
}

static bool add_traced_shapes(const struct known_kernel *known, json_t *totals,
                              struct agenda *agenda)
{
    double costliest_us = 0;
    size_t count = 0;
    for (; count < TRACED_SHAPES; count++) {
        xover_extra_shape extra = {.kernel = known->kernel};
        double total_us = 0;
        if (!trace_take_costliest(totals, known->description, extra.shape, &total_us) ||
            total_us < LEAST_TRACED_PART * costliest_us)
            break;
        costliest_us = count == 0 ? total_us : costliest_us;
        agenda->shapes[agenda->shape_count++] = extra;
    }
    return count > 0;
}

static bool has_shape(const struct agenda *agenda, const xover_kernel *kernel)
{
    for (size_t i = 0; i < agenda->shape_count; i++)
        if (agenda->shapes[i].kernel == kernel)
            return true;
    return false;
}

static int read_traces(const struct invocation *invocation, struct agenda *agenda)
{
    const struct words *traces = &invocation->options.traces;
    json_t *totals = json_object();
    int exit_status = totals ? EXIT_DONE : complain(EXIT_FAILED, "out of host memory");
    for (size_t i = 0; exit_status == EXIT_DONE && i < traces->count; i++)
        if (trace_add_calls(traces->items[i], totals) != XOVER_OK)
            exit_status = complain(EXIT_FAILED, "--from-trace: %s", xover_last_error());
    bool has_any = false;
    for (size_t i = 0; exit_status == EXIT_DONE && i < invocation->kernel_count; i++)
        has_any |= add_traced_shapes(&invocation->kernels[i], totals, agenda);
    if (exit_status == EXIT_DONE && !has_any)
        exit_status = complain(EXIT_FAILED,
                               "--from-trace: no call is to one of these kernels with work to do; "
                               "the first is to %s. %s",
                               json_object_iter_key(json_object_iter(totals)),
                               invocation->options.kernels.count
                                   ? "Check --kernel and --module"
                                   : "An application's own kernels need --module");
    json_decref(totals);
    return exit_status;
}

/* Given shapes, and no kernel by name, only the kernels that the shapes are for are calibrated. */
static int make_agenda(const struct invocation *invocation, struct agenda *agenda)
{
    const struct options *options = &invocation->options;
    size_t count = invocation->kernel_count;
    agenda->kernels = calloc(count + 1, sizeof *agenda->kernels);
    agenda->shapes =
        calloc(count * (options->shapes.count + TRACED_SHAPES) + 1, sizeof *agenda->shapes);
    if (!agenda->kernels || !agenda->shapes)
        return complain(EXIT_FAILED, "out of host memory");
    int exit_status = options->traces.count ? read_traces(invocation, agenda) : EXIT_DONE;
    for (size_t i = 0; exit_status == EXIT_DONE && i < options->shapes.count; i++)
        exit_status = add_typed_shape(invocation, options->shapes.items[i], agenda);
    for (size_t i = 0; i < count; i++) {
        const xover_kernel *kernel = invocation->kernels[i].kernel;
        if (agenda->shape_count == 0 || options->kernels.count > 0 || has_shape(agenda, kernel))
            agenda->kernels[agenda->kernel_count++] = kernel;
    }
    return exit_status;
}

static int calibrate(const struct invocation *invocation, const struct agenda *agenda)
{
    struct supervision supervision;
    if (!supervision_begin(&supervision, invocation, true))
        return EXIT_FAILED;
    if (invocation->options.blas && invocation->options.budget_s == 0)
        supervision.options.budget_s = BLAS_BUDGET_S;
    supervision.options.kernels = agenda->kernels;
    supervision.options.kernel_count = agenda->kernel_count;
    supervision.options.shapes = agenda->shapes;
    supervision.options.shape_count = agenda->shape_count;
    xover_status status = xover_calibrate(&supervision.options);
    int exit_status = status == XOVER_OK ? EXIT_DONE : supervision_complain(&supervision, status);
    supervision_end(&supervision);
    if (status != XOVER_OK)
        return exit_status;
    if (supervision.shows_progress && supervision.timings == 0)
        fprintf(stderr, "Nothing needed measuring; --force measures again.\n\n");
    else if (supervision.shows_progress)
        fprintf(stderr, "Took %llu timings in %.1f s.\n\n", (unsigned long long)supervision.timings,
                supervision.elapsed_s);
    return command_show(invocation);
}

int command_calibrate(const struct invocation *invocation)
{
    struct agenda agenda = {0};
    int exit_status = make_agenda(invocation, &agenda);
    if (exit_status == EXIT_DONE)
        exit_status = calibrate(invocation, &agenda);
    free(agenda.kernels);
    free(agenda.shapes);
    return exit_status;
}
