/* Child processes on Linux: posix_spawn, a socket, a shared page and a parent-death signal. */
#include "tuner/os/process.h"

#include "src/core/status.h"
#include "src/os/affinity.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MARK "XOVER_WORKER"

enum {
    SOCKET_FD = 3,
    PAGE_FD = 4,
    FIRST_SPARE_FD = 5,
    /* A child stuck inside a driver cannot be reaped, and must not hold up its parent. */
    REAP_WAIT_MS = 5000,
    /* A child closes its socket a moment before it can be reaped. */
    DYING_WAIT_MS = 500
};

struct child {
    pid_t pid;
    int socket, output;
    bool has_hung_up;
    void *page;
    char printed[sizeof((struct child_end *)0)->output];
};

/* The child's ends of what joins the two. */
struct far_ends {
    int socket, output, page;
};

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

/* Moves a descriptor above those that the child's are put on. */
static int move_up(int fd)
{
    int moved = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, FIRST_SPARE_FD);
    close_if_open(fd);
    return moved;
}

static bool connect_ends(struct child *child, struct far_ends *far)
{
    int sockets[2];
    int output[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return false;
    child->socket = move_up(sockets[0]);
    far->socket = move_up(sockets[1]);
    if (pipe2(output, O_CLOEXEC) != 0)
        return false;
    child->output = move_up(output[0]);
    far->output = move_up(output[1]);
    far->page = move_up(memfd_create("xover-worker", MFD_CLOEXEC));
    if (child->socket < 0 || far->socket < 0 || child->output < 0 || far->output < 0 ||
        far->page < 0 || fcntl(child->output, F_SETFL, O_NONBLOCK) != 0 ||
        ftruncate(far->page, CHILD_PAGE_BYTES) != 0)
        return false;
    void *page = mmap(NULL, CHILD_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, far->page, 0);
    child->page = page == MAP_FAILED ? NULL : page;
    return child->page != NULL;
}

static bool is_overridden(const char *variable, const char *const *settings)
{
    for (; *settings; settings++)
        if (strncmp(variable, *settings, strcspn(*settings, "=") + 1) == 0)
            return true;
    return false;
}

static char **make_environment(const char *const *settings)
{
    size_t count = 2;
    for (char **variable = environ; variable && *variable; variable++)
        count++;
    for (const char *const *setting = settings; *setting; setting++)
        count++;
    char **environment = calloc(count, sizeof *environment);
    if (!environment)
        return NULL;
    count = 0;
    environment[count++] = MARK "=1";
    for (char **variable = environ; variable && *variable; variable++)
        if (!is_overridden(*variable, settings))
            environment[count++] = *variable;
    for (; *settings; settings++)
        if ((*settings)[strcspn(*settings, "=") + 1])
            environment[count++] = (char *)*settings;
    return environment;
}

static int arrange_descriptors(posix_spawn_file_actions_t *actions, const struct far_ends *far)
{
    const int moves[][2] = {{far->output, STDOUT_FILENO},
                            {far->output, STDERR_FILENO},
                            {far->socket, SOCKET_FD},
                            {far->page, PAGE_FD}};
    int error = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    for (size_t i = 0; !error && i < XOVER_COUNT(moves); i++)
        error = posix_spawn_file_actions_adddup2(actions, moves[i][0], moves[i][1]);
    return error;
}

static int spawn(const char *path, char **environment, const struct far_ends *far, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    struct os_pinning pinning;
    os_unpin(&pinning);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    char *arguments[] = {"xover-worker", NULL};
    int error = arrange_descriptors(&actions, far);
    if (!error)
        error = posix_spawn(pid, path, &actions, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    os_repin(&pinning);
    return error;
}

static void release(struct child *child)
{
    close_if_open(child->socket);
    close_if_open(child->output);
    if (child->page)
        munmap(child->page, CHILD_PAGE_BYTES);
    free(child);
}

xover_status child_start(const char *executable, const char *const *settings, struct child **out)
{
    struct child *child = malloc(sizeof *child);
    if (!child)
        return fail_memory();
    *child = (struct child){.socket = -1, .output = -1};
    struct far_ends far = {-1, -1, -1};
    const char *path = executable ? executable : "/proc/self/exe";
    char **environment = make_environment(settings);
    int error = ENOMEM;
    if (environment && connect_ends(child, &far))
        error = spawn(path, environment, &far, &child->pid);
    else if (errno)
        error = errno;
    free(environment);
    close_if_open(far.socket);
    close_if_open(far.output);
    close_if_open(far.page);
    if (error) {
        release(child);
        return fail(error == ENOMEM ? XOVER_ERROR_MEMORY : XOVER_ERROR_ARGUMENT,
                    "cannot start the worker %s: %s", path, strerror(error));
    }
    *out = child;
    return XOVER_OK;
}

void *child_page(const struct child *child)
{
    return child->page;
}

static bool send_all(int socket, const void *data, size_t bytes)
{
    for (size_t sent = 0; sent < bytes;) {
        ssize_t count = send(socket, (const char *)data + sent, bytes - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        sent += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool child_send(struct child *child, const void *data, size_t bytes)
{
    child->has_hung_up = !send_all(child->socket, data, bytes);
    return !child->has_hung_up;
}

/* Keeps the end of what the child printed. False if there was nothing to read. */
static bool read_output(struct child *child)
{
    char text[sizeof child->printed + 4096];
    size_t length = strlen(child->printed);
    memcpy(text, child->printed, length);
    ssize_t count =
        child->output < 0 ? -1 : read(child->output, text + length, sizeof text - length);
    if (count == 0) {
        close(child->output);
        child->output = -1;
    }
    if (count <= 0)
        return false;
    length += (size_t)count;
    size_t kept = length < sizeof child->printed ? length : sizeof child->printed - 1;
    for (size_t i = 0; i < kept; i++) {
        char letter = text[length - kept + i];
        child->printed[i] = (char)(letter >= ' ' && letter <= '~' ? letter : ' ');
    }
    child->printed[kept] = '\0';
    return true;
}

bool child_receive(struct child *child, void *data, size_t bytes, size_t *received, int wait_ms)
{
    struct pollfd waited[] = {{child->socket, POLLIN, 0}, {child->output, POLLIN, 0}};
    if (poll(waited, XOVER_COUNT(waited), wait_ms) <= 0)
        return true;
    if (waited[1].revents)
        read_output(child);
    if (!waited[0].revents)
        return true;
    ssize_t count = recv(child->socket, (char *)data + *received, bytes - *received, MSG_DONTWAIT);
    *received += count > 0 ? (size_t)count : 0;
    child->has_hung_up = count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN);
    return !child->has_hung_up;
}

/* 1 once it has ended, 0 if it has not, and -1 if the application has reaped it. */
static int await_end(pid_t pid, int options, int wait_ms, siginfo_t *info)
{
    for (int waited_ms = 0;; waited_ms++) {
        info->si_pid = 0;
        if (waitid(P_PID, (id_t)pid, info, WEXITED | WNOHANG | options) != 0 && errno != EINTR)
            return -1;
        if (info->si_pid != 0 || waited_ms >= wait_ms)
            return info->si_pid != 0;
        poll(NULL, 0, 1);
    }
}

static void describe_end(struct child *child, const siginfo_t *info, struct child_end *end)
{
    *end = (struct child_end){.how = "ended"};
    if (info && info->si_code == CLD_EXITED) {
        snprintf(end->how, sizeof end->how, "exited with status %d", info->si_status);
    } else if (info) {
        end->was_killed = info->si_status == SIGKILL;
        snprintf(end->how, sizeof end->how, "crashed (%s)", strsignal(info->si_status));
    }
    enum {
        PIPE_READS = 32
    }; /* enough to empty it */
    for (int i = 0; i < PIPE_READS && read_output(child);)
        i++;
    size_t length = strlen(child->printed);
    while (length > 0 && child->printed[length - 1] == ' ')
        length--;
    memcpy(end->output, child->printed, length);
}

void child_stop(struct child *child, struct child_end *end)
{
    siginfo_t info = {0};
    /* Until it is reaped, its id cannot pass to another process. */
    int ended = await_end(child->pid, WNOWAIT, child->has_hung_up ? DYING_WAIT_MS : 0, &info);
    if (ended >= 0) {
        siginfo_t ignored = {0};
        kill(-child->pid, SIGKILL);
        kill(child->pid, SIGKILL);
        await_end(child->pid, 0, REAP_WAIT_MS, &ignored);
    }
    if (end)
        describe_end(child, ended > 0 ? &info : NULL, end);
    release(child);
}

bool process_is_descendant(void)
{
    return getenv(MARK) != NULL;
}

void *parent_attach(void)
{
    struct stat status;
    if (!process_is_descendant() || fstat(SOCKET_FD, &status) != 0 || !S_ISSOCK(status.st_mode))
        return NULL;
    void *page = mmap(NULL, CHILD_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, PAGE_FD, 0);
    if (page == MAP_FAILED)
        return NULL;
    close(PAGE_FD);
    fcntl(SOCKET_FD, F_SETFD, FD_CLOEXEC);
    /* A parent that died before this line shows as a closed socket. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "xover-worker");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return page;
}

bool parent_send(const void *data, size_t bytes)
{
    return send_all(SOCKET_FD, data, bytes);
}

bool parent_receive(void *data, size_t bytes)
{
    for (size_t received = 0; received < bytes;) {
        ssize_t count = recv(SOCKET_FD, (char *)data + received, bytes - received, 0);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        received += count > 0 ? (size_t)count : 0;
    }
    return true;
}
