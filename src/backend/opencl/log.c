/* Puts the author's files and lines into the log of a compiler that ignores #line. */
#include "src/backend/opencl/opencl.h"

#include <stdlib.h>
#include <string.h>

/* What such compilers call the whole source: NVIDIA's, and Oclgrind's. */
static const char *const SOURCE_NAMES[] = {"<kernel>:", "input.cl:"};

struct place {
    const char *file;
    int file_length;
    unsigned long line;
};

static const char *next_line(const char *text)
{
    text += strcspn(text, "\n");
    return text + (*text != '\0');
}

/* Moves to the next line, which `text` says more about if it is a #line directive. */
static void pass_line(struct place *place, const char *text)
{
    place->line++;
    text += strspn(text, " \t");
    if (strncmp(text, "#line ", strlen("#line ")) != 0)
        return;
    char *rest;
    place->line = strtoul(text + strlen("#line "), &rest, 10);
    rest += strspn(rest, " \t");
    if (*rest == '"') {
        place->file = rest + 1;
        place->file_length = (int)strcspn(place->file, "\"\n");
    }
}

/* Appends the author's place for the one that a line of the log starts with, if it is in the
 * source. Returns the rest of the line. */
static const char *append_place(char *text, size_t size, const char *log, const char *source)
{
    for (size_t i = 0; i < XOVER_COUNT(SOURCE_NAMES); i++) {
        size_t length = strlen(SOURCE_NAMES[i]);
        if (strncmp(log, SOURCE_NAMES[i], length) != 0)
            continue;
        char *rest;
        struct place place = {.line = 1};
        for (unsigned long line = strtoul(log + length, &rest, 10); line > 1 && *source; line--) {
            pass_line(&place, source);
            source = next_line(source);
        }
        if (!place.file)
            return log;
        text_append(text, size, "%.*s:%lu", place.file_length, place.file, place.line);
        return rest;
    }
    return log;
}

void opencl_log_append(char *text, size_t size, const char *log, const char *source)
{
    for (; *log; log = next_line(log)) {
        log = append_place(text, size, log, source);
        text_append(text, size, "%.*s", (int)(next_line(log) - log), log);
    }
}
