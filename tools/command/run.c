/* xover run: runs a program with libxover_blas.so preloaded. */
#include "tools/command/command.h"
#include "tools/command/run_report.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_NOT_EXECUTABLE = 126, /* as a shell has them */
    EXIT_NOT_FOUND = 127
};

/* Beside the command in a build, and at a fixed way from it in an install, wherever that lies. */
static char *find_library(void)
{
    char *command = realpath("/proc/self/exe", NULL), *library = NULL;
    const char *const folders[] = {".", LIBRARY_FOLDER};
    for (size_t i = 0; command && !library && i < XOVER_COUNT(folders); i++) {
        char path[OS_PATH_BYTES];
        snprintf(path, sizeof path, "%.*s/%s/libxover_blas.so",
                 (int)(strrchr(command, '/') - command), command, folders[i]);
        library = realpath(path, NULL);
    }
    free(command);
    return library;
}

static int set_variable(const char *name, const char *value)
{
    return setenv(name, value, 1) == 0 ? EXIT_DONE : complain(EXIT_FAILED, "out of host memory");
}

static int add_to_list(const char *name, const char *item, bool goes_first)
{
    const char *others = getenv(name);
    char *list;
    if (!others || !*others)
        return set_variable(name, item);
    if (asprintf(&list, "%s:%s", goes_first ? item : others, goes_first ? others : item) < 0)
        return complain(EXIT_FAILED, "out of host memory");
    const int status = set_variable(name, list);
    free(list);
    return status;
}

/* A sanitizer's run-time library must stay first. Otherwise ours is, in case a BLAS is preloaded.
 */
static int preload(char *library)
{
    const char *others = getenv("LD_PRELOAD");
    const bool goes_first = !others || !strstr(others, "san.so");
    if (strpbrk(library, ":;"))
        return complain(EXIT_FAILED,
                        "%s cannot be preloaded, since its path holds a colon or semicolon",
                        library);
    if (!strchr(library, ' '))
        return add_to_list("LD_PRELOAD", library, goes_first);
    /* A space ends a name in LD_PRELOAD, but not a folder in LD_LIBRARY_PATH. */
    char *name = strrchr(library, '/');
    *name++ = '\0';
    const int status = add_to_list("LD_LIBRARY_PATH", library, false);
    return status ? status : add_to_list("LD_PRELOAD", name, goes_first);
}

static int prepare_environment(const struct options *options)
{
    char *library = find_library();
    int status =
        library ? preload(library)
                : complain(EXIT_FAILED,
                           "libxover_blas.so is neither beside this command nor in " LIBRARY_FOLDER
                           " from it; install xover again");
    free(library);
    if (status || !options->database)
        return status;
    /* The program may change its folder. */
    char *database = realpath(options->database, NULL);
    status = database ? set_variable("XOVER_DB", database)
                      : complain(EXIT_FAILED, "--db: %s: %s", options->database, strerror(errno));
    free(database);
    return status;
}

static int become(char *const *words)
{
    execvp(words[0], words);
    const int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    return complain(status, "%s could not be run: %s", words[0], strerror(errno));
}

/* What a terminal sends has reached the program already, since it shares our process group. */
static int wait_passing_signals(pid_t child, const sigset_t *signals)
{
    for (;;) {
        siginfo_t signal;
        int status;
        if (sigwaitinfo(signals, &signal) < 0)
            continue;
        if (signal.si_signo != SIGCHLD && signal.si_code != SI_KERNEL && signal.si_pid != child)
            kill(child, signal.si_signo);
        if (waitpid(child, &status, WNOHANG) == child)
            return status;
    }
}

static int end_like(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    return 128 + WTERMSIG(status);
}

static struct tally *create_tally(void)
{
    char path[64];
    const int file = memfd_create("xover-tally", MFD_CLOEXEC);
    snprintf(path, sizeof path, "/proc/%ld/fd/%d", (long)getpid(), file);
    if (file < 0 || ftruncate(file, sizeof(struct tally)) != 0 ||
        setenv(TALLY_VARIABLE, path, 1) != 0)
        return NULL;
    void *tally = mmap(NULL, sizeof(struct tally), PROT_READ, MAP_SHARED, file, 0);
    return tally == MAP_FAILED ? NULL : tally;
}

static int run_with_report(char *const *words)
{
    static const int passed[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                 SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};
    const struct tally *tally = create_tally();
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t i = 0; i < XOVER_COUNT(passed); i++)
        sigaddset(&signals, passed[i]);
    sigprocmask(SIG_BLOCK, &signals, &before);
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    const pid_t child = tally ? fork() : -1;
    if (child < 0)
        return complain(EXIT_FAILED, "%s could not be started: %s", words[0], strerror(errno));
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be passed on */
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &before, NULL);
        _exit(become(words));
    }
    const int status = wait_passing_signals(child, &signals);
    if (!WIFEXITED(status) || WEXITSTATUS(status) < EXIT_NOT_EXECUTABLE ||
        WEXITSTATUS(status) > EXIT_NOT_FOUND)
        run_report_print(tally, words[0]);
    return end_like(status);
}

int command_run(const struct invocation *invocation)
{
    const int status = prepare_environment(&invocation->options);
    if (status)
        return status;
    signal(SIGXFSZ, SIG_DFL); /* which the command ignores */
    char *const *words = (char *const *)invocation->options.operands.items;
    return invocation->options.report ? run_with_report(words) : become(words);
}
