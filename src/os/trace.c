/* Writes the trace: a JSON array with an event on each line. Every write replaces the closing
 * bracket and ends with another, so the file is whole whenever the process stops. */
#include "src/os/trace.h"

#include "src/core/status.h"
#include "src/os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char ENDING[] = "\n]\n";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    char pattern[OS_PATH_BYTES], path[OS_PATH_BYTES];
    size_t users;
    int file;
    off_t end;   /* of the last event */
    bool is_due; /* to be opened: this is a forked child, with a name of its own */
} trace = {.file = -1};

static void expand(const char *pattern, char path[OS_PATH_BYTES])
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    path[0] = '\0';
    for (const char *at = pattern; *at; at++) {
        bool is_escape = at[0] == '%' && at[1] && strchr("ph%", at[1]);
        at += is_escape;
        if (is_escape && *at == 'p')
            text_append(path, OS_PATH_BYTES, "%ld", (long)getpid());
        else if (is_escape && *at == 'h')
            text_append(path, OS_PATH_BYTES, "%s", host);
        else
            text_append(path, OS_PATH_BYTES, "%c", *at);
    }
}

static void close_file(void)
{
    if (trace.file >= 0)
        close(trace.file);
    trace.file = -1;
}

static void give_up(void)
{
    log_line(LOG_WARN, "cannot write the trace %s: %s", trace.path, strerror(errno));
    close_file();
}

/* `text` has room for the ending. */
static void append(char *text)
{
    size_t length = strlen(text), total = length + strlen(ENDING);
    memcpy(text + length, ENDING, sizeof ENDING);
    if (pwrite(trace.file, text, total, trace.end) == (ssize_t)total)
        trace.end += (off_t)length;
    else
        give_up();
}

/* A process that opens one context after another goes on with the same file. */
static void open_file(void)
{
    char path[OS_PATH_BYTES];
    expand(trace.pattern, path);
    bool is_same = strcmp(path, trace.path) == 0;
    memcpy(trace.path, path, sizeof path);
    trace.is_due = false;
    trace.file =
        open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | (is_same ? 0 : O_TRUNC), 0666);
    if (trace.file < 0) {
        give_up();
    } else if (!is_same || lseek(trace.file, 0, SEEK_END) <= trace.end) {
        char text[160];
        snprintf(text, sizeof text,
                 "[\n{\"name\":\"process_labels\",\"ph\":\"M\",\"pid\":%ld,\"args\":{\"labels\":"
                 "\"xover\"}}",
                 (long)getpid());
        trace.end = 0;
        append(text);
    }
}

bool trace_open(void)
{
    const char *pattern = getenv("XOVER_TRACE");
    if (!pattern || !*pattern)
        return false;
    pthread_mutex_lock(&lock);
    if (trace.file < 0) {
        snprintf(trace.pattern, sizeof trace.pattern, "%s", pattern);
        open_file();
    }
    bool is_open = trace.file >= 0;
    trace.users += is_open;
    pthread_mutex_unlock(&lock);
    return is_open;
}

void trace_close(void)
{
    pthread_mutex_lock(&lock);
    if (--trace.users == 0)
        close_file();
    pthread_mutex_unlock(&lock);
}

void trace_after_fork(void)
{
    pthread_mutex_init(&lock, NULL);
    trace.is_due = trace.file >= 0 && strstr(trace.pattern, "%p");
    close_file();
}

__attribute__((format(printf, 5, 0))) static void write_span(const char *name, const char *category,
                                                             long thread, uint64_t start_ns,
                                                             const char *format, va_list arguments)
{
    uint64_t duration_ns = os_now_ns() - start_ns;
    char members[1280], text[sizeof members + 512];
    vsnprintf(members, sizeof members, format, arguments);
    /* Microseconds from integers: %f would follow the application's locale. */
    snprintf(text, sizeof text - sizeof ENDING,
             ",\n{\"name\":\"%s\",\"cat\":\"%s\",\"ph\":\"X\",\"ts\":%" PRIu64
             ".%03u,\"dur\":%" PRIu64 ".%03u,\"pid\":%ld,\"tid\":%ld,\"args\":{%s}}",
             name, category, start_ns / 1000, (unsigned)(start_ns % 1000), duration_ns / 1000,
             (unsigned)(duration_ns % 1000), (long)getpid(), thread, members);
    pthread_mutex_lock(&lock);
    if (trace.is_due)
        open_file();
    if (trace.file >= 0)
        append(text);
    pthread_mutex_unlock(&lock);
}

void trace_span(const char *name, const char *category, uint64_t start_ns, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_span(name, category, gettid(), start_ns, format, arguments);
    va_end(arguments);
}

/* Viewers draw a row for each thread, so a track takes a number beyond Linux's for threads. */
void trace_overlapping_span(const char *name, uintptr_t track, uint64_t start_ns,
                            const char *format, ...)
{
    const long first_track = 1L << 22, tracks = 1000003;
    va_list arguments;
    va_start(arguments, format);
    write_span(name, name, first_track + (long)(track % (uintptr_t)tracks), start_ns, format,
               arguments);
    va_end(arguments);
}
