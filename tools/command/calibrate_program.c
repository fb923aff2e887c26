/* xover calibrate -- PROGRAM: lets a program's choices explore, and stores what they learn. */
#include "db/store.h"
#include "src/core/status.h"
#include "tools/command/kernel_list.h"
#include "tuner/choice_results.h"
#include "tuner/journals.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int check_options(const struct options *options)
{
    if (options->kernels.count || options->modules.count || options->shapes.count ||
        options->traces.count || options->devices || options->worker || options->cold ||
        options->blas || options->budget_s > 0 || options->interval_s > 0 ||
        options->deadline_s > 0 || strcmp(options->profile, "default") != 0)
        return complain(EXIT_USAGE,
                        "with a program, calibrate takes only --db, --force, --quiet and "
                        "--json: the program itself says what runs, and under which "
                        "profile");
    return EXIT_DONE;
}

/* Better before the program has run than after. */
static int check_database(const char *path)
{
    char error[STORE_ERROR_BYTES];
    struct store *store = store_open(path, STORE_WRITE, error);
    store_close(store);
    return store ? EXIT_DONE : complain(EXIT_FAILED, "%s", error);
}

static char *make_folder(void)
{
    const char *temporary = getenv("TMPDIR");
    char pattern[OS_PATH_BYTES] = "";
    text_append(pattern, sizeof pattern, "%s/xover-journals-XXXXXX",
                temporary && *temporary ? temporary : "/tmp");
    char *folder = mkdtemp(pattern) ? os_absolute_path(pattern) : NULL;
    if (!folder)
        complain_that("cannot make %s: %s", pattern, strerror(errno));
    return folder;
}

static int set_environment(const struct invocation *invocation, const char *folder)
{
    char *database = os_absolute_path(invocation->database);
    bool is_set = database && setenv(JOURNAL_VARIABLE, folder, true) == 0 &&
                  (!invocation->options.database || setenv("XOVER_DB", database, true) == 0);
    free(database);
    return is_set ? EXIT_DONE : complain(EXIT_FAILED, "out of host memory");
}

/* Ctrl-C reaches the program by itself, and SIGTERM is passed on. Either way the command lives to
 * store what was learned. *outcome is as from waitpid. */
static int run_program(char *const *words, int *outcome)
{
    static const int AWAITED[] = {SIGCHLD, SIGINT, SIGQUIT, SIGHUP, SIGTERM};
    sigset_t awaited, earlier, defaults;
    sigemptyset(&awaited);
    for (size_t i = 0; i < XOVER_COUNT(AWAITED); i++)
        sigaddset(&awaited, AWAITED[i]);
    sigemptyset(&defaults);
    sigaddset(&defaults, SIGXFSZ);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &earlier);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &earlier);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t child;
    int error = posix_spawnp(&child, words[0], NULL, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    while (!error && waitpid(child, outcome, WNOHANG) == 0) {
        siginfo_t received;
        int number = sigwaitinfo(&awaited, &received);
        if (number > 0 && number != SIGCHLD && received.si_code != SI_KERNEL)
            kill(child, number);
    }
    return error ? complain(EXIT_FAILED, "cannot run %s: %s", words[0], strerror(error))
                 : EXIT_DONE;
}

static void warn_of_gaps(const struct invocation *invocation, const struct journal_header *header,
                         const struct learned *learned)
{
    const struct definition *definition = &header->definition;
    unsigned timed = 0;
    for (size_t i = 0; i < learned->count; i++)
        timed |= 1U << learned->times[i].alternative;
    for (size_t i = 0; i < definition->alternative_count; i++)
        if (!(timed >> i & 1))
            complain_that("%s: %s was not timed: it failed, was never allowed, or the program made "
                          "too few calls and told xover_done of them",
                          definition->name, definition->alternatives[i]);
    char *read = realpath(header->database, NULL), *written = realpath(invocation->database, NULL);
    if (!read || !written || strcmp(read, written) != 0)
        complain_that("%s: the program reads %s, so it will not see the results in %s; use --db",
                      definition->name, *header->database ? header->database : "no database",
                      invocation->database);
    free(read);
    free(written);
}

/* Lists in `shown` the choices that were stored under the first one's profile. */
static int store_choices(const struct invocation *invocation, const struct gathering *gathering,
                         struct options *shown)
{
    for (size_t i = 0; i < gathering->count; i++) {
        const struct journal_header *header = &gathering->choices[i].header;
        struct learned *learned = learner_export(gathering->choices[i].learner);
        struct choice_results results = {&header->definition, header->profile, learned,
                                         invocation->options.force};
        xover_status status =
            learned ? choice_results_store(invocation->database, &results) : fail_memory();
        if (!status)
            warn_of_gaps(invocation, header, learned);
        if (!status && learned->count &&
            (!shown->kernels.count || strcmp(shown->profile, header->profile) == 0)) {
            shown->profile = header->profile;
            shown->kernels.items[shown->kernels.count++] = header->definition.name;
        }
        free(learned);
        if (status)
            return complain(EXIT_FAILED, "%s", xover_last_error());
    }
    return EXIT_DONE;
}

static int store_and_show(const struct invocation *invocation, const struct gathering *gathering)
{
    const char *program = invocation->options.program[0];
    if (gathering->foreign_count)
        complain_that("%zu choices ran on other machines or another release, and are left out",
                      gathering->foreign_count);
    if (!gathering->count)
        return complain(EXIT_FAILED,
                        "%s created no choice on this machine. If it starts other programs, they "
                        "must inherit " JOURNAL_VARIABLE "; described kernels need --module",
                        program);
    struct invocation shown = *invocation;
    shown.options.kernels.items = calloc(gathering->count, sizeof *shown.options.kernels.items);
    int status = shown.options.kernels.items ? store_choices(invocation, gathering, &shown.options)
                                             : complain(EXIT_FAILED, "out of host memory");
    if (status == EXIT_DONE && !shown.options.kernels.count)
        status = complain(EXIT_FAILED, "nothing was learned from %s", program);
    if (status == EXIT_DONE)
        status = kernel_list_fill(&shown, false);
    if (status == EXIT_DONE)
        status = command_show(&shown);
    kernel_list_free(&shown);
    free(shown.options.kernels.items);
    return status;
}

int command_calibrate_program(const struct invocation *invocation)
{
    char *const *words = invocation->options.program;
    int status = check_options(&invocation->options), outcome = 0;
    if (status == EXIT_DONE)
        status = check_database(invocation->database);
    char *folder = status == EXIT_DONE ? make_folder() : NULL;
    if (!folder)
        return status == EXIT_DONE ? EXIT_FAILED : status;
    status = set_environment(invocation, folder);
    if (status == EXIT_DONE)
        status = run_program(words, &outcome);
    struct gathering gathering;
    if (journals_gather(folder, invocation->machine.fingerprint, &gathering) != XOVER_OK)
        status = complain(EXIT_FAILED, "%s", xover_last_error());
    if (status == EXIT_DONE)
        status = store_and_show(invocation, &gathering);
    gathering_release(&gathering);
    free(folder);
    if (WIFSIGNALED(outcome))
        return complain(EXIT_FAILED, "%s was ended by a signal (%s); what it had learned is kept",
                        words[0], strsignal(WTERMSIG(outcome)));
    if (WEXITSTATUS(outcome))
        return complain(EXIT_FAILED, "%s exited with status %d; what it had learned is kept",
                        words[0], WEXITSTATUS(outcome));
    return status;
}
