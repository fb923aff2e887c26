/* Writes markup, escaping all text on the way. */
#include "tools/command/report/html.h"

#include <stdarg.h>
#include <string.h>

/* Shapes as well as colours tell devices apart, for colour-blind readers and for print. */
static const char *const MARKS[] = {"M-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
                                    "M0-4L3.8 3H-3.8Z",
                                    "M-2.8-2.8h5.6v5.6h-5.6Z",
                                    "M0-4L4 0L0 4L-4 0Z",
                                    "M0 4L3.8-3H-3.8Z",
                                    "M-1-4h2v3h3v2h-3v3h-2v-3h-3v-2h3Z"};

static void emit_text(FILE *page, const char *text)
{
    json_t *valid = json_text(text);
    for (const char *at = valid ? json_string_value(valid) : "?"; *at; at++) {
        if (strchr("&<>\"'", *at))
            fprintf(page, "&#%d;", *at);
        else
            fputc((unsigned char)*at < ' ' && !strchr("\n\t", *at) ? '?' : *at, page);
    }
    json_decref(valid);
}

void emit(FILE *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%' || at[1] == '%') {
            at += *at == '%';
            fputc(*at, page);
            continue;
        }
        char conversion[8] = "";
        size_t length = 2 + strspn(at + 1, ".0123456789z");
        memcpy(conversion, at, length < sizeof conversion ? length : 0);
        at += length - 1;
        if (*at == 's')
            emit_text(page, va_arg(arguments, const char *));
        else if (*at == 'd')
            fprintf(page, "%d", va_arg(arguments, int));
        else if (*at == 'u')
            fprintf(page, "%zu", va_arg(arguments, size_t));
        else
            fprintf(page, conversion, va_arg(arguments, double));
    }
    va_end(arguments);
}

struct figure page_ns(double ns)
{
    struct figure figure = human_ns(ns);
    char *unit = strstr(figure.text, "us");
    if (unit)
        snprintf(unit, sizeof figure.text - (size_t)(unit - figure.text), "µs");
    return figure;
}

struct figure page_ratio(double ratio)
{
    struct figure figure;
    int decimals = ratio < 1.095 ? 2 : ratio < 9.95 ? 1 : 0;
    snprintf(figure.text, sizeof figure.text, "%.*f×", decimals, ratio);
    return figure;
}

size_t device_look(size_t device)
{
    return device ? 1 + (device - 1) % (XOVER_COUNT(MARKS) - 1) : 0;
}

void emit_device(FILE *page, size_t device, const char *label)
{
    emit(page,
         "<b class=\"device d%zu\"><svg viewBox=\"-5 -5 10 10\" aria-hidden=\"true\">"
         "<use href=\"#mark%zu\"/></svg>%s</b>",
         device_look(device), device_look(device), label);
}

void emit_shared_shapes(FILE *page)
{
    emit(page, "<svg class=\"shared\" aria-hidden=\"true\"><defs>\n");
    for (size_t i = 0; i < XOVER_COUNT(MARKS); i++)
        emit(page, "<path id=\"mark%zu\" d=\"%s\"/>\n", i, MARKS[i]);
    for (int i = 0; i < 2; i++)
        emit(page,
             "<pattern id=\"%s\" width=\"5\" height=\"5\" patternUnits=\"userSpaceOnUse\" "
             "patternTransform=\"rotate(%d)\"><rect width=\"5\" height=\"5\"/>"
             "<path d=\"M1 0v5\"/></pattern>\n",
             i ? "hatch-download" : "hatch-upload", i ? -45 : 45);
    emit(page, "</defs></svg>\n");
}
