/* What measuring needs from a Linux machine. */
#include "tuner/os/host.h"

#include "src/core/status.h"
#include "src/os/affinity.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* /proc/stat counts in hundredths of a second, so a shorter window is mostly rounding. */
static const uint64_t LOAD_WINDOW_NS = 250000000;

void host_sleep_ns(double ns)
{
    time_t seconds = (time_t)(ns / 1e9);
    nanosleep(&(struct timespec){seconds, (long)(ns - (double)seconds * 1e9)}, NULL);
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

struct turn {
    int fd;
};

xover_status turn_open(struct turn **out)
{
    char path[OS_PATH_BYTES];
    snprintf(path, sizeof path, "%s/xover-turn.lock", temporary_folder());
    /* Reading is enough to lock, and in /tmp another user's file refuses O_CREAT. */
    int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int fd = open(path, flags | O_CREAT | O_EXCL, 0444);
    if (fd >= 0)
        fchmod(fd, 0444);
    else if (errno == EEXIST)
        fd = open(path, flags);
    if (fd < 0)
        return fail(XOVER_ERROR_UNAVAILABLE, "cannot open %s: %s", path, strerror(errno));
    *out = malloc(sizeof **out);
    if (!*out) {
        close(fd);
        return fail_memory();
    }
    (*out)->fd = fd;
    return XOVER_OK;
}

bool turn_try(struct turn *turn)
{
    /* A file system without locks must not keep calibration waiting for ever. */
    return flock(turn->fd, LOCK_EX | LOCK_NB) == 0 || (errno != EWOULDBLOCK && errno != EINTR);
}

void turn_close(struct turn *turn)
{
    if (!turn)
        return;
    flock(turn->fd, LOCK_UN); /* a child that the application forked may hold the descriptor */
    close(turn->fd);
    free(turn);
}

static double busy_seconds(const struct os_cores *cores)
{
    enum {
        IDLE_FIELD = 3,
        IO_WAIT_FIELD = 4,
        FIELD_COUNT = 8
    };
    FILE *file = fopen("/proc/stat", "re");
    if (!file)
        return 0;
    double ticks = 0;
    char line[256];
    while (fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0) {
        char *next = line + 3;
        if (!isdigit((unsigned char)*next))
            continue;
        size_t core = strtoul(next, &next, 10);
        for (int field = 0; field < FIELD_COUNT && CPU_ISSET_S(core, sizeof cores->set, cores->set);
             field++) {
            double count = (double)strtoull(next, &next, 10);
            ticks += field == IDLE_FIELD || field == IO_WAIT_FIELD ? 0 : count;
        }
    }
    fclose(file);
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

static double used_seconds(int who)
{
    struct rusage usage = {0};
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

void load_meter_update(struct load_meter *meter)
{
    uint64_t now_ns = os_now_ns();
    struct os_cores cores;
    if (now_ns - meter->since_ns < LOAD_WINDOW_NS || !os_process_cores(&cores))
        return;
    double all_s = busy_seconds(&cores);
    double own_s = used_seconds(RUSAGE_SELF) + used_seconds(RUSAGE_CHILDREN);
    double offered_s = (double)(now_ns - meter->since_ns) / 1e9 * (double)os_count_cores(&cores);
    double others_s = (all_s - meter->all_s) - (own_s - meter->own_s);
    *meter = (struct load_meter){now_ns, all_s, own_s, meter->since_ns ? others_s / offered_s : 0};
}

/* `icd` is an ICD file, or a library that the environment names in place of one. */
static bool place_icd(const char *icd, const char *name)
{
    const char *suffix = strrchr(icd, '.');
    if (suffix && strcmp(suffix, ".icd") == 0) {
        char target[OS_PATH_BYTES];
        return !realpath(icd, target) || symlink(target, name) == 0;
    }
    FILE *file = fopen(name, "we");
    if (!file)
        return false;
    bool is_written = fprintf(file, "%s\n", icd) > 0;
    return fclose(file) == 0 && is_written;
}

xover_status icd_folder_create(char (*paths)[OS_PATH_BYTES], const bool *is_chosen, size_t count,
                               char folder[OS_PATH_BYTES])
{
    snprintf(folder, OS_PATH_BYTES, "%s/xover-icds-XXXXXX", temporary_folder());
    bool is_made = mkdtemp(folder) != NULL;
    for (size_t i = 0; is_made && i < count; i++) {
        char name[OS_PATH_BYTES] = "";
        text_append(name, sizeof name, "%s/%02zu.icd", folder, i);
        is_made = !is_chosen[i] || place_icd(paths[i], name);
    }
    if (is_made)
        return XOVER_OK;
    set_message("cannot make a temporary folder in %s: %s; set TMPDIR", temporary_folder(),
                strerror(errno));
    icd_folder_remove(folder);
    return XOVER_ERROR_ARGUMENT;
}

void icd_folder_remove(char folder[OS_PATH_BYTES])
{
    DIR *listing = *folder ? opendir(folder) : NULL;
    if (listing) {
        for (const struct dirent *file; (file = readdir(listing));)
            unlinkat(dirfd(listing), file->d_name, 0);
        closedir(listing);
        rmdir(folder);
    }
    *folder = '\0';
}
