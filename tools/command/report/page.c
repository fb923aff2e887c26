/* Lays out the page: the answers first, then the machine, then each kernel. */
#include "tools/command/report/sections.h"

#include <string.h>

extern const char report_css[], report_js[];

static const char *text_at(const struct store_table *table, size_t row, const char *column)
{
    return store_cell(table, row, column)->text;
}

static void emit_head(FILE *page, const struct report *report)
{
    emit(page,
         "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
         "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
         "<title>xover report: %s</title>\n<style>\n",
         report->snapshot->devices[CPU_ID].name);
    fputs(report_css, page);
    emit(page, "</style></head><body>\n");
    emit_shared_shapes(page);
}

static void emit_title(FILE *page, const struct report *report)
{
    const struct store_table *kernels = report->results.views[VIEW_KERNELS];
    const char *latest = "";
    for (size_t row = 0; row < kernels->row_count; row++)
        if (strcmp(text_at(kernels, row, "calibrated"), latest) > 0)
            latest = text_at(kernels, row, "calibrated");
    emit(page,
         "<header><h1>What finishes first</h1>\n<p class=\"aside\"><bdi>%s</bdi> · "
         "profile <code>%s</code>",
         report->snapshot->devices[CPU_ID].name, report->invocation->options.profile);
    if (store_cell(kernels, 0, "cold")->number != 0)
        emit(page, ", cold caches");
    if (store_cell(kernels, 0, "interval_ns")->number > 0)
        emit(page, ", calls %s apart", page_ns(store_cell(kernels, 0, "interval_ns")->number).text);
    emit(page, " · calibrated %s UTC</p>\n", latest);
    if (report->results.notice[0])
        emit(page, "<p class=\"notice\">%s</p>\n", report->results.notice);
    emit(page, "</header>\n");
}

static bool is_studied(const struct report *report, const char *name)
{
    for (size_t i = 0; i < report->study_count; i++)
        if (strcmp(report->studies[i].name, name) == 0)
            return true;
    return false;
}

static void emit_answers(FILE *page, const struct report *report)
{
    emit(page, "<dl class=\"answers\">\n");
    for (size_t i = 0; i < report->study_count; i++) {
        const struct study *study = &report->studies[i];
        emit(page, "<div><dt><a href=\"#kernel-%s\">%s</a><dd>", study->name, study->name);
        emit_answer(page, study, 0);
        emit(page, "</div>\n");
    }
    emit(page, "</dl>\n<p class=\"aside\">");
    for (size_t i = CPU_ID + 1; i < report->snapshot->device_count; i++)
        if (!report->snapshot->devices[i].is_gpu)
            emit(page, "%s is really the CPU. ", report->snapshot->devices[i].label);
    emit(page, "Times are for started devices and all cores.");
    size_t missing = 0;
    for (size_t i = 0; i < report->invocation->kernel_count; i++) {
        const char *name = report->invocation->kernels[i].kernel->name;
        if (!is_studied(report, name))
            emit(page, "%s%s", missing++ ? ", " : " Not calibrated: ", name);
    }
    emit(page, "%s</p>\n", missing ? "." : "");
}

static void emit_devices(FILE *page, const struct report *report)
{
    emit(page, "<div><h2>Devices</h2>\n<table class=\"devices\">\n");
    for (size_t i = 0; i < report->snapshot->device_count; i++) {
        const struct snapshot_device *device = &report->snapshot->devices[i];
        emit(page, "<tr><td>");
        emit_device(page, i, device->label);
        emit(page, "<td><bdi>%s</bdi><small>%s", device->name,
             i == CPU_ID      ? "The CPU"
             : device->is_gpu ? "A GPU"
                              : "Really the CPU");
        if (device->startup_ns > 0)
            emit(page, " · starts in %s", page_ns(device->startup_ns).text);
        if (device->driver[0])
            emit(page, " · <bdi>%s</bdi>", device->driver);
        emit(page, "</small>\n");
    }
    emit(page, "</table></div>\n");
}

static void emit_key(FILE *page)
{
    static const struct {
        const char *name, *meaning;
    } KEYS[] = {
        {"Marks", "are measured times. Both axes are logarithmic."},
        {"A thick line", "is a device’s predicted time, transfers included, in a band of noise."},
        {"A thin line", "is a schedule that is chosen somewhere."},
        {"An upright line", "is a crossover. Given the noise, it lies within the grey band."}};
    emit(page, "<div><h2>Reading the plots</h2>\n<ul class=\"key\">\n");
    for (size_t i = 0; i < XOVER_COUNT(KEYS); i++)
        emit(page, "<li><b>%s</b> %s\n", KEYS[i].name, KEYS[i].meaning);
    emit(page, "<li class=\"on-screen\"><b>For values,</b> point or touch; or use Tab and the "
               "arrow keys.\n</ul></div>\n");
}

static void emit_rejections(FILE *page, const struct study *study)
{
    const struct store_table *table = study->results->views[VIEW_REJECTIONS];
    size_t count = 0;
    for (size_t row = 0; row < table->row_count; row++)
        count += cell_is(table, row, "kernel", study->name);
    if (!count) {
        emit(page, "<p class=\"aside\">No candidate was rejected.</p>\n");
        return;
    }
    enum {
        MAX_SHOWN_AT_ONCE = 5
    };
    emit(page, "<details%s><summary>Rejected candidates: %zu</summary><ul class=\"rejections\">\n",
         count <= MAX_SHOWN_AT_ONCE ? " open" : "", count);
    for (size_t row = 0; row < table->row_count; row++)
        if (cell_is(table, row, "kernel", study->name))
            emit(page, "<li><b>%s</b> <code>%s</code><p>%s</p>\n", text_at(table, row, "device"),
                 text_at(table, row, "schedule"), text_at(table, row, "reason"));
    emit(page, "</ul></details>\n");
}

static void emit_series(FILE *page, const struct study *study, size_t series)
{
    const xover_series *given = study->description->series[series].given;
    if (given->shape)
        emit(page, "<p class=\"aside\">Shapes: <code>%s</code></p>\n", given->shape);
    emit_times(page, study, series);
    emit(page, "<div class=\"figures more\">\n");
    for (size_t device = 0; device < study_device_count(study); device++)
        emit_parts(page, study, series, device);
    for (size_t device = 0; device < study_device_count(study); device++)
        emit_tiles(page, study, series, device);
    emit(page, "</div>\n");
}

static void emit_notices(FILE *page, const struct study *study)
{
    if (study->model && !study->model->stored->is_settled)
        emit(page, "<p class=\"notice\">This is a first result, which <code>xover calibrate</code> "
                   "will refine.</p>\n");
    if (study->is_from_other_build)
        emit(page, "<p class=\"notice\">Another build of this kernel was measured; "
                   "<code>xover status</code> says what is stale.</p>\n");
    if (study->override_count)
        emit(page,
             "<p class=\"notice\">Rows of <code>overrides</code> that come before these choices: "
             "%zu.</p>\n",
             study->override_count);
}

static void emit_kernel(FILE *page, const struct study *study)
{
    emit(page, "<section id=\"kernel-%s\"><h2>%s</h2>\n<p>", study->name, study->name);
    emit_answer(page, study, 0);
    emit(page, "</p>\n");
    emit_notices(page, study);
    if (study_ladder(study, 0, CPU_ID))
        emit_series(page, study, 0);
    for (size_t series = 1; study->model && series < study->description->series_count; series++) {
        if (!study_ladder(study, series, CPU_ID))
            continue;
        emit(page, "<details><summary>Series <code>%s</code><span>",
             study->description->series[series].given->name);
        emit_answer(page, study, series);
        emit(page, "</span></summary>\n");
        emit_series(page, study, series);
        emit(page, "</details>\n");
    }
    emit_rejections(page, study);
    emit(page, "</section>\n");
}

static void emit_foot(FILE *page, const struct report *report)
{
    const struct store_table *all = report->all_kernels;
    emit(page, "<footer><p>Drawn by xover %s, for machine <code>%s</code>.</p>\n", xover_version(),
         report->results.machine);
    const char *machine = "", *profile = "";
    size_t count = 0;
    for (size_t row = 0; row < all->row_count; row++) {
        if (cell_is(all, row, "machine", machine) && cell_is(all, row, "profile", profile))
            continue;
        machine = text_at(all, row, "machine");
        profile = text_at(all, row, "profile");
        if (strcmp(machine, report->results.machine) == 0 &&
            strcmp(profile, report->invocation->options.profile) == 0)
            continue;
        if (count++ == 0)
            emit(page, "<p>The database has other results, which these options draw:</p>\n");
        emit(page, "<p><code>--machine %s --profile %s</code></p>\n", machine, profile);
    }
    emit(page, "</footer>\n");
}

void emit_page(FILE *page, const struct report *report)
{
    emit_head(page, report);
    emit_title(page, report);
    emit(page, "<main>\n");
    emit_answers(page, report);
    emit(page, "<div class=\"figures about\">\n");
    emit_devices(page, report);
    emit_key(page);
    emit(page, "</div>\n");
    for (size_t i = 0; i < report->study_count; i++)
        emit_kernel(page, &report->studies[i]);
    emit(page, "</main>\n");
    emit_foot(page, report);
    emit(page, "<div id=\"values\" role=\"status\" hidden></div>\n<script>\n");
    fputs(report_js, page);
    emit(page, "</script></body></html>\n");
}
