/* Running the real xover command in a test's scratch folder. */
#include "tests/command/run.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static struct outcome outcome;

static void read_all(int file, char *text, size_t size)
{
    size_t used = 0;
    for (ssize_t count; (count = read(file, text + used, size - 1 - used)) > 0;)
        used += (size_t)count;
    assert_true(used < size - 1);
    text[used] = '\0';
    close(file);
}

static const struct outcome *run_into(const char *line, int reading_end, int writing_end)
{
    char script[4096];
    snprintf(script, sizeof script,
             "xover() { '%s' \"$@\"; }; modules='%s'; export XOVER_DB=x.db TERM=xterm; "
             "unset NO_COLOR XOVER_DEVICE XOVER_LOG; %s",
             XOVER_COMMAND, MODULE_FOLDER, line);
    int errors = open("stderr.txt", O_RDWR | O_CREAT | O_TRUNC, 0644);
    assert_true(errors >= 0 && reading_end >= 0 && writing_end >= 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(writing_end, STDOUT_FILENO);
        dup2(errors, STDERR_FILENO);
        execl("/bin/sh", "sh", "-c", script, (char *)NULL);
        _exit(127);
    }
    close(writing_end);
    read_all(reading_end, outcome.out, sizeof outcome.out);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    lseek(errors, 0, SEEK_SET);
    read_all(errors, outcome.err, sizeof outcome.err);
    return &outcome;
}

const struct outcome *run_shell(const char *line)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    return run_into(line, ends[0], ends[1]);
}

const struct outcome *run_on_terminal(const char *line)
{
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0)
        skip();
    return run_into(line, terminal, open(ptsname(terminal), O_RDWR | O_NOCTTY | O_CLOEXEC));
}

const char *succeed(const char *line)
{
    if (run_shell(line)->status != 0)
        fail_msg("`%s` gave %d: %s", line, outcome.status, outcome.err);
    return outcome.out;
}

json_t *succeed_with_json(const char *line)
{
    json_t *root = json_loads(succeed(line), JSON_REJECT_DUPLICATES, NULL);
    if (!root)
        fail_msg("`%s` printed no JSON: %s", line, outcome.out);
    return root;
}

void refuse(const char *line, int status, const char *cause)
{
    if (run_shell(line)->status != status)
        fail_msg("`%s` gave %d, not %d: %s", line, outcome.status, status, outcome.err);
    assert_contains(outcome.err, cause);
    assert_string_equal(outcome.out, "");
}

void assert_fits_page(const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        if (length > 100)
            fail_msg("this is wider than 100 columns: %.*s", (int)length, text);
        text += length + (text[length] == '\n');
    }
}
