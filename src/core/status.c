/* Formats error messages and log lines. */
#include "src/core/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void set_message(const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    xover_set_error(XOVER_OK, message);
}

bool log_enabled(enum log_level level)
{
    const char *wanted = getenv("XOVER_LOG");
    if (!wanted || !*wanted)
        return false;
    if (strcasecmp(wanted, "debug") == 0)
        return true;
    return level <= (strcasecmp(wanted, "info") == 0 ? LOG_INFO : LOG_WARN);
}

void log_line(enum log_level level, const char *format, ...)
{
    static const char *const names[] = {
        [LOG_WARN] = "warn", [LOG_INFO] = "info", [LOG_DEBUG] = "debug"};
    if (!log_enabled(level))
        return;
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "xover %s: %s\n", names[level], message);
}

void text_append(char *text, size_t size, const char *format, ...)
{
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}
