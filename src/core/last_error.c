/* Holds each thread's last error. The tuner library shares this one file with libxover. */
#include "src/core/status.h"

#include <string.h>

static _Thread_local char last_error[MESSAGE_BYTES];

const char *xover_last_error(void)
{
    return last_error;
}

xover_status xover_set_error(xover_status status, const char *message)
{
    size_t length = message ? strnlen(message, sizeof last_error - 1) : 0;
    if (length)
        memmove(last_error, message, length);
    last_error[length] = '\0';
    return status;
}
