/* Reads the small text files of /proc, /sys and /etc, and the environment. */
#include "src/os/probe.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool os_format_path(char path[OS_PATH_BYTES], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, OS_PATH_BYTES, format, arguments);
    va_end(arguments);
    return length >= 0 && length < OS_PATH_BYTES;
}

bool os_read_text(char *text, size_t size, const char *format, ...)
{
    char path[OS_PATH_BYTES];
    va_list arguments;
    va_start(arguments, format);
    int path_length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    text[0] = '\0';
    if (path_length < 0 || path_length >= OS_PATH_BYTES)
        return false;

    /* Non-blocking, so that a pipe left where a file should be cannot hang the application. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    ssize_t count;
    do
        count = read(file, text, size - 1);
    while (count < 0 && errno == EINTR);
    close(file);

    size_t length = count > 0 ? (size_t)count : 0;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    text[length] = '\0';
    return count >= 0;
}

const char *os_find_field(const char *text, const char *key)
{
    size_t key_length = strlen(key);
    for (const char *line = text; *line; line += strspn(line, "\n")) {
        if (strncmp(line, key, key_length) == 0) {
            size_t separator = strspn(line + key_length, " \t:");
            if (separator > 0)
                return line + key_length + separator;
        }
        line += strcspn(line, "\n");
    }
    return NULL;
}

const char *os_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}
