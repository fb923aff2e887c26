/* xover report: reads one machine's results, and draws them on one page. */
#include "tools/command/report/save.h"
#include "tools/command/report/sections.h"

#include <locale.h>
#include <stdlib.h>

static struct store_table *read_all_kernels(const char *database)
{
    char error[STORE_ERROR_BYTES];
    struct store *store = store_open(database, STORE_READ, error);
    struct store_table *table = store ? store_query(store, VIEW_KERNELS, NULL) : NULL;
    store_close(store);
    return table;
}

static int read_results(struct report *report)
{
    static const enum store_view VIEWS[] = {VIEW_KERNELS,    VIEW_DESCRIPTIONS,
                                            VIEW_TIMINGS,    VIEW_CROSSOVERS,
                                            VIEW_REJECTIONS, VIEW_REJECTED_DEVICES};
    const struct invocation *invocation = report->invocation;
    int status = results_read(invocation, VIEWS, XOVER_COUNT(VIEWS), &report->results);
    const struct store_table *all = report->all_kernels = read_all_kernels(invocation->database);
    if (status == EXIT_FAILED && !report->results.machine[0] && all && all->row_count)
        complain_that("to draw another machine's results, add an option such as --machine %s",
                      store_cell(all, 0, "machine")->text);
    if (status != EXIT_DONE)
        return status;
    struct snapshot_request request = {invocation->database, invocation->options.profile,
                                       report->results.machine, "", ""};
    report->snapshot = snapshot_load(&request);
    if (!report->snapshot)
        return complain(EXIT_FAILED, "out of host memory");
    if (report->snapshot->is_unreadable)
        return complain(EXIT_FAILED, "%s", report->snapshot->problem);
    return all ? EXIT_DONE : complain(EXIT_FAILED, "%s could not be read", invocation->database);
}

static bool is_calibrated(const struct report *report, const char *name)
{
    const struct store_table *kernels = report->results.views[VIEW_KERNELS];
    for (size_t row = 0; row < kernels->row_count; row++)
        if (cell_is(kernels, row, "kernel", name))
            return report->snapshot->device_count > 0;
    return false;
}

static int open_studies(struct report *report)
{
    const struct invocation *invocation = report->invocation;
    report->studies = calloc(invocation->kernel_count + 1, sizeof *report->studies);
    bool has_memory = report->studies != NULL;
    for (size_t i = 0; has_memory && i < invocation->kernel_count; i++)
        if (is_calibrated(report, invocation->kernels[i].kernel->name))
            has_memory =
                study_open(&report->studies[report->study_count++], &invocation->kernels[i],
                           invocation->options.profile, &report->results, report->snapshot);
    if (!has_memory)
        return complain(EXIT_FAILED, "out of host memory");
    if (!report->study_count)
        return complain(EXIT_FAILED,
                        "%s has no results for %s on machine %s with profile %s; run "
                        "`xover calibrate`",
                        invocation->database,
                        invocation->kernel_count == 1 ? invocation->kernels[0].kernel->name
                                                      : "these kernels",
                        report->results.machine, invocation->options.profile);
    return EXIT_DONE;
}

/* SVG and CSS need decimal points, whatever locale a module may have set. */
static int draw(const struct report *report)
{
    char *text = NULL;
    size_t bytes = 0;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    FILE *page = plain ? open_memstream(&text, &bytes) : NULL;
    bool is_whole = false;
    if (page) {
        locale_t earlier = uselocale(plain);
        emit_page(page, report);
        uselocale(earlier);
        is_whole = !ferror(page);
        is_whole = fclose(page) == 0 && is_whole;
    }
    int status = is_whole ? save_page(report->invocation->options.output, text, bytes)
                          : complain(EXIT_FAILED, "out of host memory");
    free(text);
    if (plain)
        freelocale(plain);
    return status;
}

int command_report(const struct invocation *invocation)
{
    if (!invocation->options.output)
        return complain(EXIT_USAGE, "report needs a file to write, as in -o report.html");
    struct report report = {.invocation = invocation};
    int status = read_results(&report);
    if (status == EXIT_DONE)
        status = open_studies(&report);
    if (status == EXIT_DONE)
        status = draw(&report);
    if (status == EXIT_DONE && report.results.notice[0])
        complain_that("%s", report.results.notice);
    for (size_t i = 0; i < report.study_count; i++)
        study_close(&report.studies[i]);
    free(report.studies);
    store_table_free(report.all_kernels);
    snapshot_free(report.snapshot);
    results_free(&report.results);
    return status;
}
