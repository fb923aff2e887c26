/* xover show: prints each kernel's choices and crossovers. */
#include "src/core/status.h"
#include "src/core/text.h"
#include "tools/command/results.h"

#include <stdio.h>
#include <string.h>

static const char *text_at(const struct store_table *table, size_t row, const char *column)
{
    return store_cell(table, row, column)->text;
}

static double number_at(const struct store_table *table, size_t row, const char *column)
{
    return store_cell(table, row, column)->number;
}

/* An override may name its kernel loosely, or not at all. */
static bool is_about(const struct store_table *table, size_t row, const char *kernel)
{
    if (store_cell(table, row, "row")->type == CELL_NULL)
        return cell_is(table, row, "kernel", kernel);
    const char *name = skip_spaces(text_at(table, row, "kernel"));
    return !*name || name_is_like(name, strcspn(name, " \t\r\n"), kernel);
}

static size_t count_rows(const struct store_table *table, const char *kernel)
{
    size_t count = 0;
    for (size_t row = 0; row < table->row_count; row++)
        count += is_about(table, row, kernel);
    return count;
}

static bool same_ladder(const struct store_table *table, size_t row,
                        const struct store_table *other, size_t other_row)
{
    return cell_is(table, row, "kernel", text_at(other, other_row, "kernel")) &&
           cell_is(table, row, "series", text_at(other, other_row, "series")) &&
           cell_is(table, row, "residency", text_at(other, other_row, "residency"));
}

/* Between which sizes the crossover into a choice lies; empty for a series' first choice. */
static void format_uncertainty(const struct results *results, size_t choice, char *text,
                               size_t size)
{
    const struct store_table *choices = results->views[VIEW_CHOICES];
    const struct store_table *crossovers = results->views[VIEW_CROSSOVERS];
    text[0] = '\0';
    for (size_t row = 0; row < crossovers->row_count; row++) {
        if (number_at(crossovers, row, "size") != number_at(choices, choice, "min_size") ||
            !same_ladder(crossovers, row, choices, choice))
            continue;
        struct figure low = human_size(number_at(crossovers, row, "low_size"));
        if (store_cell(crossovers, row, "high_size")->type == CELL_NULL)
            snprintf(text, size, "%s or more", low.text);
        else
            snprintf(text, size, "%s to %s", low.text,
                     human_size(number_at(crossovers, row, "high_size")).text);
    }
}

static void print_choice(const struct results *results, size_t row)
{
    const struct store_table *choices = results->views[VIEW_CHOICES];
    char uncertainty[2 * sizeof(struct figure) + 8], columns[2 * PAGE_COLUMNS];
    if (row == 0 || !same_ladder(choices, row, choices, row - 1)) {
        bool on_host = cell_is(choices, row, "residency", "host");
        print_wrapped(2, "series %s, data on %s", text_at(choices, row, "series"),
                      on_host ? "the host" : text_at(choices, row, "residency"));
        printf("%s    %9s  %-17s %-9s %s%s\n", style(STYLE_DIM), "from size", "given the noise",
               "device", "schedule", style(STYLE_PLAIN));
    }
    format_uncertainty(results, row, uncertainty, sizeof uncertainty);
    snprintf(columns, sizeof columns, "    %9s  %-17s %-9.16s ",
             human_size(number_at(choices, row, "min_size")).text, uncertainty,
             text_at(choices, row, "device"));
    print_row(columns, "%s", text_at(choices, row, "schedule"));
}

/* Which device wins from which size, on the first series with data on the host. */
static void print_answer(const struct store_table *choices, size_t first, bool lacks_a_device)
{
    char text[MESSAGE_BYTES] = "";
    const char *device = text_at(choices, first, "device");
    for (size_t row = first; row < choices->row_count && same_ladder(choices, row, choices, first);
         row++) {
        if (cell_is(choices, row, "device", device))
            continue;
        device = text_at(choices, row, "device");
        text_append(text, sizeof text, ", %s from %s", device,
                    human_size(number_at(choices, row, "min_size")).text);
    }
    if (lacks_a_device && !*text)
        print_wrapped(
            2, "With data on the host, calls go to %s, the best of what was not rejected.", device);
    else
        print_wrapped(2, "With data on the host, %s wins at %s%s.",
                      text_at(choices, first, "device"),
                      *text ? "the smallest sizes" : "every size", text);
}

/* A choice's alternatives are its schedules, and all are called on the CPU. */
static void print_alternatives(const struct results *results, const struct description *description)
{
    const struct store_table *choices = results->views[VIEW_CHOICES];
    const char *name = description->kernel->name;
    printf("\n%s%s%s\n", style(STYLE_BOLD), name, style(STYLE_PLAIN));
    if (description->dimension_count > 1)
        print_wrapped(2, "where its dimensions are equal");
    printf("%s    %9s  %-17s %s%s\n", style(STYLE_DIM), "from size", "given the noise",
           "alternative", style(STYLE_PLAIN));
    for (size_t row = 0; row < choices->row_count; row++) {
        char uncertainty[2 * sizeof(struct figure) + 8], columns[2 * PAGE_COLUMNS];
        if (!is_about(choices, row, name))
            continue;
        format_uncertainty(results, row, uncertainty, sizeof uncertainty);
        snprintf(columns, sizeof columns, "    %9s  %-17s ",
                 human_size(number_at(choices, row, "min_size")).text, uncertainty);
        print_row(columns, "%s", text_at(choices, row, "schedule"));
    }
    const struct store_table *overrides = results->views[VIEW_OVERRIDES];
    size_t count = count_rows(overrides, name) - count_rows(overrides, "");
    if (count)
        print_wrapped(2, "Rows of `overrides` that come before these: %zu.", count);
}

static void print_kernel(const struct results *results, const char *kernel, bool is_settled)
{
    const struct store_table *choices = results->views[VIEW_CHOICES];
    printf("\n%s%s%s\n", style(STYLE_BOLD), kernel, style(STYLE_PLAIN));
    size_t printed = 0;
    for (size_t row = 0; row < choices->row_count; row++) {
        if (!is_about(choices, row, kernel))
            continue;
        if (!printed++ && cell_is(choices, row, "residency", "host"))
            print_answer(choices, row,
                         count_rows(results->views[VIEW_REJECTED_DEVICES], kernel) > 0);
        print_choice(results, row);
    }
    size_t rejections = count_rows(results->views[VIEW_REJECTIONS], kernel);
    size_t overrides = count_rows(results->views[VIEW_OVERRIDES], kernel);
    if (!printed)
        print_wrapped(2, "No candidate has a result, so calls follow the kernel's defaults%s.",
                      rejections ? ", or run its reference in place of what was rejected" : "");
    else if (!is_settled)
        print_wrapped(2, "This is a first result, which `xover calibrate` will refine.");
    if (rejections)
        print_wrapped(2, "Candidates rejected: %zu. The view `rejections` and --json say why.",
                      rejections);
    if (overrides)
        print_wrapped(2, "Rows of `overrides` that come before these choices: %zu.", overrides);
}

static void print_machine(const struct invocation *invocation, const struct results *results)
{
    const struct store_table *devices = results->views[VIEW_DEVICES];
    print_wrapped(0, "Machine %s, profile %s, in %s", results->machine, invocation->options.profile,
                  invocation->database);
    for (size_t row = 0; row < devices->row_count; row++) {
        char columns[PAGE_COLUMNS], startup[PAGE_COLUMNS] = "";
        snprintf(columns, sizeof columns, "  %-9.16s ", text_at(devices, row, "device"));
        if (number_at(devices, row, "startup_ns") > 0)
            snprintf(startup, sizeof startup, "; %sstarts in %s",
                     number_at(devices, row, "is_gpu") != 0 ? "" : "not a GPU; ",
                     human_ns(number_at(devices, row, "startup_ns")).text);
        print_row(columns, "%s%s", text_at(devices, row, "name"), startup);
    }
}

/* The kernel's row in `kernels`; one past the last if it is not calibrated. */
static size_t find_kernel(const struct store_table *kernels, const char *name)
{
    size_t row = 0;
    while (row < kernels->row_count && !is_about(kernels, row, name))
        row++;
    return row;
}

static void print_rejected_devices(const struct invocation *invocation,
                                   const struct store_table *table)
{
    for (size_t i = 0; i < invocation->kernel_count; i++) {
        for (size_t row = 0; row < table->row_count; row++) {
            char text[MESSAGE_BYTES];
            if (!is_about(table, row, invocation->kernels[i].kernel->name))
                continue;
            describe_rejected_device(table, row, text, sizeof text);
            print_wrapped(0, "%s", text);
            putchar('\n');
        }
    }
}

static int print_text(const struct invocation *invocation, const struct results *results)
{
    const struct store_table *kernels = results->views[VIEW_KERNELS];
    char missing[MESSAGE_BYTES] = "";
    print_rejected_devices(invocation, results->views[VIEW_REJECTED_DEVICES]);
    print_machine(invocation, results);
    for (size_t i = 0; i < invocation->kernel_count; i++) {
        const char *name = invocation->kernels[i].kernel->name;
        size_t row = find_kernel(kernels, name);
        if (row < kernels->row_count && invocation->kernels[i].description->is_choice)
            print_alternatives(results, invocation->kernels[i].description);
        else if (row < kernels->row_count)
            print_kernel(results, name, number_at(kernels, row, "settled") != 0);
        else
            text_append(missing, sizeof missing, "%s%s", *missing ? ", " : "", name);
    }
    if (*missing)
        print_wrapped(0, "\nNot calibrated: %s.", missing);
    return EXIT_DONE;
}

/* The rows about a kernel (all, if it is NULL), without what the enclosing objects say. */
static json_t *rows_json(const struct store_table *table, const char *kernel)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < table->row_count; row++) {
        if (kernel && !is_about(table, row, kernel))
            continue;
        json_t *object = row_json(table, row);
        json_object_del(object, "machine");
        json_object_del(object, "profile");
        json_object_del(object, "kernel");
        if (!kernel)
            json_object_set_new(object, "is_gpu",
                                json_boolean(number_at(table, row, "is_gpu") != 0));
        json_array_append_new(rows, object);
    }
    return rows;
}

static int print_as_json(const struct invocation *invocation, const struct results *results)
{
    const struct store_table *stored = results->views[VIEW_KERNELS];
    json_t *kernels = json_array();
    for (size_t i = 0; i < invocation->kernel_count; i++) {
        const char *name = invocation->kernels[i].kernel->name;
        size_t row = find_kernel(stored, name);
        json_array_append_new(
            kernels,
            json_pack("{ss sb sb so so so so}", "kernel", name, "calibrated",
                      row < stored->row_count, "settled", number_at(stored, row, "settled") != 0,
                      "choices", rows_json(results->views[VIEW_CHOICES], name), "crossovers",
                      rows_json(results->views[VIEW_CROSSOVERS], name), "rejections",
                      rows_json(results->views[VIEW_REJECTIONS], name), "overrides",
                      rows_json(results->views[VIEW_OVERRIDES], name)));
    }
    return print_json(json_pack("{so so ss so so}", "database", json_text(invocation->database),
                                "machine", json_text(results->machine), "profile",
                                invocation->options.profile, "devices",
                                rows_json(results->views[VIEW_DEVICES], NULL), "kernels", kernels));
}

int command_show(const struct invocation *invocation)
{
    static const enum store_view VIEWS[] = {VIEW_DEVICES,         VIEW_KERNELS,    VIEW_CHOICES,
                                            VIEW_CROSSOVERS,      VIEW_REJECTIONS, VIEW_OVERRIDES,
                                            VIEW_REJECTED_DEVICES};
    struct results results;
    int status = results_read(invocation, VIEWS, XOVER_COUNT(VIEWS), &results);
    if (status == EXIT_DONE)
        status = invocation->options.json ? print_as_json(invocation, &results)
                                          : print_text(invocation, &results);
    if (status == EXIT_DONE && results.notice[0])
        complain_that("%s", results.notice);
    results_free(&results);
    return status;
}
