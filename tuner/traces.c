/* Reads XOVER_TRACE files for the shapes that took the most time. */
#include "tuner/traces.h"

#include "src/core/status.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    LINE_BYTES = 8192 /* several times the longest event; a longer line is read as damaged ones */
};

static bool add_call(json_t *totals, const char *kernel, const char *shape, double duration_us)
{
    if (!json_object_get(totals, kernel) && json_object_set_new(totals, kernel, json_object()) != 0)
        return false;
    json_t *shapes = json_object_get(totals, kernel);
    double total_us = json_number_value(json_object_get(shapes, shape)) + duration_us;
    return json_object_set_new(shapes, shape, json_real(total_us)) == 0;
}

static bool add_event(json_t *event, json_t *totals)
{
    const char *kernel = NULL;
    const char *category = NULL;
    const char *shape = NULL;
    double duration_us = 0;
    return event &&
           json_unpack(event, "{s:s, s:s, s:F, s:{s:s}}", "name", &kernel, "cat", &category, "dur",
                       &duration_us, "args", "shape", &shape) == 0 &&
           strcmp(category, "call") == 0 && duration_us >= 0 &&
           add_call(totals, kernel, shape, duration_us);
}

/* As xover writes it, an event on each line. This takes little memory, and a file that is cut off.
 */
static bool read_lines(FILE *file, json_t *totals)
{
    char line[LINE_BYTES];
    bool has_call = false;
    while (fgets(line, sizeof line, file)) {
        const char *start = strchr(line, '{');
        json_t *event = start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
        has_call |= add_event(event, totals);
        json_decref(event);
    }
    return has_call;
}

/* One that a tool such as jq has saved again, in any layout; NULL for xover's own. */
static json_t *load_resaved(FILE *file, json_error_t *flaw)
{
    char start[3] = "";
    bool is_own = fread(start, 1, sizeof start, file) == sizeof start &&
                  memcmp(start, "[\n{", sizeof start) == 0;
    fseek(file, 0, SEEK_SET);
    json_t *whole = is_own ? NULL : json_loadf(file, 0, flaw);
    fseek(file, 0, SEEK_SET);
    return whole;
}

/* All that is read from a trace is ASCII. Keeping only that drops a byte-order mark, and with it
 * the zeros of UTF-16. */
static FILE *copy_ascii(FILE *file)
{
    FILE *copy = tmpfile();
    for (int byte; copy && (byte = getc_unlocked(file)) != EOF;)
        if (byte != 0 && isascii(byte))
            putc_unlocked(byte, copy);
    bool is_whole = copy && !ferror(file) && !ferror(copy) && fseek(copy, 0, SEEK_SET) == 0;
    int error = errno;
    if (copy && !is_whole)
        fclose(copy);
    fclose(file);
    errno = error;
    return is_whole ? copy : NULL;
}

/* The trace as a plain file, which can be read twice; NULL, with errno set, on failure. */
static FILE *open_trace(const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return NULL;
    bool is_pipe = fseek(file, 0, SEEK_SET) != 0;
    bool has_mark = ungetc(getc(file), file) > SCHAR_MAX;
    return is_pipe || has_mark ? copy_ascii(file) : file;
}

xover_status trace_add_calls(const char *path, json_t *totals)
{
    FILE *file = open_trace(path);
    if (!file)
        return fail(XOVER_ERROR_ARGUMENT, "cannot read %s: %s", path, strerror(errno));
    json_error_t flaw = {0};
    json_t *whole = load_resaved(file, &flaw);
    json_t *events = json_is_object(whole) ? json_object_get(whole, "traceEvents") : whole;
    bool has_call = !events && read_lines(file, totals);
    for (size_t i = 0; i < json_array_size(events); i++)
        has_call |= add_event(json_array_get(events, i), totals);
    json_decref(whole);
    int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error)
        return fail(XOVER_ERROR_ARGUMENT, "cannot read %s: %s", path, strerror(error));
    if (!has_call && *flaw.text)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s holds no call that can be read: line %d is not JSON (%s); mend it, or "
                    "write a trace by running a program with XOVER_TRACE=FILE",
                    path, flaw.line, flaw.text);
    if (!has_call)
        return fail(XOVER_ERROR_ARGUMENT,
                    "%s holds no call; write a trace by running a program with XOVER_TRACE=FILE",
                    path);
    return XOVER_OK;
}

bool trace_take_costliest(json_t *totals, const struct description *description, uint64_t *shape,
                          double *total_us)
{
    json_t *shapes = json_object_get(totals, description->kernel->name);
    while (json_object_size(shapes) > 0) {
        const char *costliest = NULL;
        for (void *at = json_object_iter(shapes); at; at = json_object_iter_next(shapes, at)) {
            double us = json_number_value(json_object_iter_value(at));
            if (!costliest || us > *total_us) {
                costliest = json_object_iter_key(at);
                *total_us = us;
            }
        }
        struct extents extents;
        bool is_legal = shape_parse(description, costliest, shape) == XOVER_OK &&
                        shape_extents(description, shape, &extents) == XOVER_OK &&
                        !extents.is_empty;
        json_object_del(shapes, costliest);
        if (is_legal)
            return true;
    }
    return false;
}
