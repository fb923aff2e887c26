/* What the commands that use a worker share: options, Ctrl-C, and the progress line. */
#include "tools/command/supervise.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ACTIVITY_COLUMNS = 56 /* so that the line never wraps on a terminal of 80 */
};

/* In a log, where a line cannot be overwritten. */
static const double LOGGED_EVERY_S = 5;

static volatile sig_atomic_t is_interrupted;

static void interrupt(int signal_number)
{
    (void)signal_number;
    is_interrupted = 1;
}

/* The first stops the work in good order; a second ends the process at once. */
static void catch_interruptions(void)
{
    static const int SIGNALS[] = {SIGINT, SIGTERM};
    struct sigaction action = {.sa_handler = interrupt,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    for (size_t i = 0; i < XOVER_COUNT(SIGNALS); i++)
        sigaction(SIGNALS[i], &action, NULL);
}

void supervision_make_room(struct supervision *supervision)
{
    if (supervision->has_line)
        fputs("\r\033[K", stderr);
    supervision->has_line = false;
}

static void print_progress(struct supervision *supervision, const xover_progress *progress)
{
    char line[256];
    char left[32] = "";
    if (progress->left_s > 0)
        snprintf(left, sizeof left, ", %.0f s left", ceil(progress->left_s));
    snprintf(line, sizeof line, "[%.0f s%s] %.*s", progress->elapsed_s, left,
             supervision->is_terminal ? ACTIVITY_COLUMNS : (int)sizeof line / 2,
             progress->activity);
    make_printable(line, false);
    fprintf(stderr, supervision->is_terminal ? "\r%s\033[K" : "%s\n", line);
    supervision->has_line = supervision->is_terminal;
    supervision->printed_s = progress->elapsed_s;
}

static bool show_progress(const xover_progress *progress, void *user)
{
    struct supervision *supervision = user;
    supervision->elapsed_s = progress->elapsed_s;
    supervision->timings = progress->timings;
    if (progress->notice) {
        supervision_make_room(supervision);
        complain_that("%s", progress->notice);
    }
    bool is_due =
        progress->left_s > 0 && progress->elapsed_s - supervision->printed_s >= LOGGED_EVERY_S;
    if (supervision->shows_progress && (supervision->is_terminal || is_due))
        print_progress(supervision, progress);
    return !is_interrupted;
}

bool supervision_begin(struct supervision *supervision, const struct invocation *invocation,
                       bool shows_progress)
{
    const struct options *given = &invocation->options;
    const char **modules = calloc(given->modules.count + 1, sizeof *modules);
    if (!modules)
        return complain(false, "out of host memory");
    for (size_t i = 0; i < given->modules.count; i++)
        modules[i] = given->modules.items[i];
    *supervision = (struct supervision){.options = {.struct_size = sizeof supervision->options,
                                                    .database = invocation->database,
                                                    .devices = given->devices,
                                                    .budget_s = given->budget_s,
                                                    .force = given->force,
                                                    .profile = given->profile,
                                                    .cold = given->cold,
                                                    .interval_s = given->interval_s,
                                                    .worker = given->worker,
                                                    .modules = modules,
                                                    .deadline_s = given->deadline_s,
                                                    .progress = show_progress,
                                                    .user = supervision},
                                        .modules = modules,
                                        .shows_progress = shows_progress && !given->quiet,
                                        .is_terminal = isatty(STDERR_FILENO),
                                        .printed_s = -LOGGED_EVERY_S};
    catch_interruptions();
    return true;
}

void supervision_end(struct supervision *supervision)
{
    supervision_make_room(supervision);
    free(supervision->modules);
}

int supervision_complain(struct supervision *supervision, xover_status status)
{
    supervision_make_room(supervision);
    return complain(status == XOVER_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED, "%s",
                    xover_last_error());
}
