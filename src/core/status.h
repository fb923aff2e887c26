/* Reporting: the thread's last error, and the log that XOVER_LOG turns on. */
#ifndef XOVER_CORE_STATUS_H
#define XOVER_CORE_STATUS_H

#include <xover/describe.h>

enum {
    MESSAGE_BYTES = 2048
}; /* room for the start of a compiler's log */

/* Sets xover_last_error(), which may itself be one of the arguments. */
void set_message(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* A macro, so that compilers and analysers see which status comes back. */
#define fail(status, ...) (set_message(__VA_ARGS__), (status))
#define fail_memory() ((xover_status)fail(XOVER_ERROR_MEMORY, "out of host memory"))
#define fail_null(name) ((xover_status)fail(XOVER_ERROR_ARGUMENT, "%s: %s is NULL", __func__, name))

enum log_level {
    LOG_WARN = 1,
    LOG_INFO,
    LOG_DEBUG
};

bool log_enabled(enum log_level level);
void log_line(enum log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Appends to the string in text[size], cutting it short where it does not fit. */
void text_append(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
