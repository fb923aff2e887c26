/* What the commands print: complaints, JSON, figures for people, colour and wrapped text. */
#include "tools/command/command.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TEXT_BYTES = 8192
};

void make_printable(char *text, bool keep_newlines)
{
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        bool is_high_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        if (is_high_control)
            at[1] = '?';
        if (*at == '\t')
            *at = ' ';
        else if (is_high_control || *at == 0x7f || (*at < ' ' && !(keep_newlines && *at == '\n')))
            *at = '?';
    }
}

void complain_that(const char *format, ...)
{
    char text[TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    make_printable(text, true);
    fflush(stdout);
    fprintf(stderr, "xover: %s\n", text);
}

int print_json(json_t *value)
{
    /* Enough for any whole size, and few enough that 0.1 prints as it was written. */
    char *text = value ? json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) : NULL;
    json_decref(value);
    if (!text)
        return complain(EXIT_FAILED, "out of host memory");
    puts(text);
    free(text);
    return EXIT_DONE;
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *value = json_string(text);
    char *copy = value ? NULL : strdup(text);
    if (!copy)
        return value;
    for (char *at = copy; *at; at++)
        if ((unsigned char)*at >= 0x80)
            *at = '?';
    value = json_string(copy);
    free(copy);
    return value;
}

/* Three significant digits in the largest unit that leaves at least 1. */
static struct figure in_units(double value, double step, const char *const *units, size_t count)
{
    size_t unit = 0;
    for (; unit + 1 < count && fabs(value) >= step - 0.5; unit++)
        value /= step;
    struct figure figure;
    bool is_long = fabs(value) >= 999.5 && fabs(value) < 1e9;
    snprintf(figure.text, sizeof figure.text, is_long ? "%.0f%s" : "%.3g%s", value, units[unit]);
    return figure;
}

struct figure human_ns(double ns)
{
    static const char *const UNITS[] = {" ns", " us", " ms", " s"};
    return in_units(ns, 1000, UNITS, XOVER_COUNT(UNITS));
}

struct figure human_size(double size)
{
    static const char *const DECIMAL[] = {"", "k", "M", "G", "T"};
    static const char *const BINARY[] = {"", "Ki", "Mi", "Gi", "Ti"};
    static const double LARGEST_EXACT = 9999; /* no longer than its rounded form */
    if (size <= LARGEST_EXACT)
        return in_units(round(size), 1, DECIMAL, 1);
    double count = size;
    while (fmod(count, 1024) == 0)
        count /= 1024;
    if (count < 1000)
        return in_units(size, 1024, BINARY, XOVER_COUNT(BINARY));
    return in_units(size, 1000, DECIMAL, XOVER_COUNT(DECIMAL));
}

struct figure human_bytes(double bytes)
{
    static const char *const UNITS[] = {" B", " KiB", " MiB", " GiB", " TiB"};
    return in_units(bytes, 1024, UNITS, XOVER_COUNT(UNITS));
}

const char *style(enum style which)
{
    static const char *const ESCAPES[] = {[STYLE_PLAIN] = "\033[0m",
                                          [STYLE_BOLD] = "\033[1m",
                                          [STYLE_DIM] = "\033[2m",
                                          [STYLE_GOOD] = "\033[32m",
                                          [STYLE_BAD] = "\033[31m"};
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool is_unwanted = (no_color && *no_color) || (terminal && strcmp(terminal, "dumb") == 0);
    return !is_unwanted && isatty(STDOUT_FILENO) ? ESCAPES[which] : "";
}

/* Up to a newline, else the last space that fits, else the last whole character that does. */
static size_t line_length(const char *text, size_t width)
{
    size_t length = strcspn(text, "\n");
    if (length <= width)
        return length;
    for (length = width; length > 0; length--)
        if (text[length] == ' ')
            return length;
    length = width;
    while (length > 1 && ((unsigned char)text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

static void print_lines(int first_indent, int indent, char *text)
{
    make_printable(text, true);
    int blank = first_indent;
    do {
        size_t length = line_length(text, (size_t)(PAGE_COLUMNS - indent));
        printf("%*s%.*s\n", length ? blank : 0, "", (int)length, text);
        text += length;
        text += *text == '\n' ? 1 : strspn(text, " ");
        blank = indent;
    } while (*text);
}

void print_wrapped(int indent, const char *format, ...)
{
    char text[TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_lines(indent, indent, text);
}

void print_row(const char *columns, const char *format, ...)
{
    char head[PAGE_COLUMNS * 3 / 4], text[TEXT_BYTES];
    snprintf(head, sizeof head, "%s", columns);
    make_printable(head, false);
    fputs(head, stdout);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_lines(0, (int)strlen(head), text);
}
