/* xover-replay: lets a scorer that holds recorded timings stand in for the devices. */
#include "tools/replay/replay.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_USAGE = 2
};

static const char usage[] =
    "usage: xover-replay space [--seed S] --budget N FILE\n"
    "       xover-replay sweep --budget N FILE\n"
    "       xover-replay live [--seed S] --budget CALLS FILE\n"
    "Writes 'measure ROW' and reads nanoseconds or 'fail'; ends with 'choose ROW' lines.\n"
    "A space's columns are parameters; a sweep's are device, schedule and the dimensions.\n"
    "With live, the columns are an alternative, up to four dimensions and nanoseconds. It calls a\n"
    "choice at random shapes of the file, and prints the regret of the first CALLS and the next.\n";

bool replay_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("xover-replay: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

static bool say(const char *verb, size_t row)
{
    if (printf("%s %zu\n", verb, row) < 0 || fflush(stdout) != 0)
        return replay_fail("cannot write to the scorer: %s", strerror(errno));
    return true;
}

bool replay_measure(size_t row, double *ns)
{
    char line[128], *end = NULL;
    if (!say("measure", row))
        return false;
    if (!fgets(line, sizeof line, stdin))
        return replay_fail("the scorer gave no answer for row %zu", row);
    line[strcspn(line, "\r\n")] = '\0';
    *ns = INFINITY;
    if (strcmp(line, "fail") == 0)
        return true;
    *ns = strtod(line, &end);
    if (end == line || *end || !(*ns >= 0.0))
        return replay_fail("the answer for row %zu is '%s', not nanoseconds or 'fail'", row, line);
    *ns = fmax(*ns, 0.5); /* an answer of 0 was rounded down; to a surface, 0 is not measured */
    return true;
}

bool replay_choose(size_t row)
{
    return say("choose", row);
}

struct arguments {
    bool is_space, is_live;
    uint64_t seed, budget;
    const char *path;
};

static bool parse_count(const char *option, const char *text, uint64_t *value)
{
    char *end = NULL;
    errno = 0;
    if (text && *text >= '0' && *text <= '9')
        *value = strtoull(text, &end, 10);
    return (end && !*end && !errno) || replay_fail("%s needs a whole number", option);
}

static bool parse_arguments(int count, char **words, struct arguments *arguments)
{
    arguments->is_space = count > 1 && strcmp(words[1], "space") == 0;
    arguments->is_live = count > 1 && strcmp(words[1], "live") == 0;
    if (!arguments->is_space && !arguments->is_live &&
        (count < 2 || strcmp(words[1], "sweep") != 0))
        return replay_fail("the first argument must be space or sweep, or live");
    for (int i = 2; i < count; i++) {
        bool is_seed = strcmp(words[i], "--seed") == 0;
        if (is_seed || strcmp(words[i], "--budget") == 0) {
            if (!parse_count(words[i], words[i + 1],
                             is_seed ? &arguments->seed : &arguments->budget))
                return false;
            i++;
        } else if (words[i][0] == '-' || arguments->path) {
            return replay_fail("unexpected argument '%s'", words[i]);
        } else {
            arguments->path = words[i];
        }
    }
    if (!arguments->budget)
        return replay_fail("--budget must be at least 1");
    return arguments->path || replay_fail("no file was named");
}

int main(int count, char **words)
{
    if (count == 2 && strcmp(words[1], "--help") == 0)
        return fputs(usage, stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    struct arguments arguments = {0};
    if (!parse_arguments(count, words, &arguments)) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    struct table table;
    bool done = table_read(&table, arguments.path) &&
                (arguments.is_space  ? replay_space(&table, arguments.seed, arguments.budget)
                 : arguments.is_live ? replay_live(&table, arguments.seed, arguments.budget)
                                     : replay_sweep(&table, arguments.budget));
    table_free(&table);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
