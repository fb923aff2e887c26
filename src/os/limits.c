/* The cores, memory and threads that this process may use, under either version of cgroups. */
#include "src/os/affinity.h"
#include "src/os/probe.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define NO_LIMIT UINT64_MAX

enum {
    TABLE_BYTES = 4096 /* one page holds the lines that are wanted from each table */
};

/* NO_LIMIT for "max", "-1" and a missing number. */
static uint64_t parse_limit(const char *text)
{
    return text && isdigit((unsigned char)*text) ? strtoull(text, NULL, 10) : NO_LIMIT;
}

static uint64_t read_limit(const char *folder, const char *name)
{
    char text[64];
    os_read_text(text, sizeof text, "%s/%s", folder, name);
    return parse_limit(text);
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t cores_in_group(const char *folder, bool is_v1)
{
    char text[64];
    os_read_text(text, sizeof text, "%s/%s", folder, is_v1 ? "cpu.cfs_quota_us" : "cpu.max");
    uint64_t quota_us = parse_limit(text);
    if (quota_us == NO_LIMIT)
        return NO_LIMIT;
    const char *space = strchr(text, ' ');
    uint64_t period_us =
        is_v1 ? read_limit(folder, "cpu.cfs_period_us") : parse_limit(space ? space + 1 : NULL);
    if (quota_us == 0 || period_us == 0 || period_us == NO_LIMIT)
        return NO_LIMIT;
    /* Rounded up: a quota is an average, and calls are bursts. */
    return (quota_us - 1) / period_us + 1;
}

static uint64_t free_bytes_in_group(const char *folder, bool is_v1)
{
    uint64_t limit_bytes = read_limit(folder, is_v1 ? "memory.limit_in_bytes" : "memory.max");
    if (limit_bytes == NO_LIMIT)
        return NO_LIMIT;
    uint64_t used_bytes = read_limit(folder, is_v1 ? "memory.usage_in_bytes" : "memory.current");
    if (used_bytes == NO_LIMIT)
        return limit_bytes;
    /* Usage counts cached files, which the kernel gives up on demand. */
    char table[TABLE_BYTES];
    os_read_text(table, sizeof table, "%s/memory.stat", folder);
    uint64_t cached_bytes =
        parse_limit(os_find_field(table, is_v1 ? "total_inactive_file" : "inactive_file"));
    if (cached_bytes != NO_LIMIT)
        used_bytes -= least(cached_bytes, used_bytes);
    return limit_bytes - least(used_bytes, limit_bytes);
}

static bool lists_controller(char *controllers, const char *controller)
{
    while (controllers)
        if (strcmp(strsep(&controllers, ","), controller) == 0)
            return true;
    return false;
}

/* Finds the controller's group among lines of "id:controllers:path", which it cuts up. A version 1
 * line wins over the version 2 line, which names no controller. */
static const char *find_group(char *table, const char *controller, bool *is_v1)
{
    const char *unified = NULL;
    *is_v1 = false;
    while (table) {
        char *rest = strsep(&table, "\n");
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (!rest)
            continue;
        if (!*controllers) {
            unified = rest;
        } else if (lists_controller(controllers, controller)) {
            *is_v1 = true;
            return rest;
        }
    }
    return unified;
}

/* The tightest limit of the process's group and its ancestors. A container may see only its own
 * group, mounted where the top would be; the walk upwards ends there too. */
static uint64_t tightest_limit(const char *root, const char *controller,
                               uint64_t (*limit_of)(const char *folder, bool is_v1))
{
    char table[TABLE_BYTES], top[OS_PATH_BYTES], folder[OS_PATH_BYTES];
    bool is_v1;
    os_read_text(table, sizeof table, "%s/proc/self/cgroup", root);
    const char *group = find_group(table, controller, &is_v1);
    if (!group ||
        !os_format_path(top, "%s/sys/fs/cgroup%s%s", root, is_v1 ? "/" : "",
                        is_v1 ? controller : "") ||
        !os_format_path(folder, "%s%s", top, strcmp(group, "/") == 0 ? "" : group))
        return NO_LIMIT;

    uint64_t limit = limit_of(folder, is_v1);
    for (char *slash; (slash = strrchr(folder + strlen(top), '/')) != NULL;) {
        *slash = '\0';
        limit = least(limit, limit_of(folder, is_v1));
    }
    return limit;
}

size_t os_quota_cores_in(const char *root)
{
    return (size_t)least(tightest_limit(root, "cpu", cores_in_group), SIZE_MAX);
}

size_t os_online_cores_in(const char *root)
{
    char ranges[TABLE_BYTES]; /* "0-3,8,10-11" */
    os_read_text(ranges, sizeof ranges, "%s/sys/devices/system/cpu/online", root);
    size_t cores = 0;
    for (char *at = ranges; isdigit((unsigned char)*at); at += *at == ',') {
        unsigned long first = strtoul(at, &at, 10);
        unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        if (first <= last && last < OS_MAX_CORES)
            cores += last - first + 1;
    }
    if (cores > 0)
        return cores;
    long reported = sysconf(_SC_NPROCESSORS_ONLN);
    return reported > 0 ? (size_t)reported : 1;
}

size_t os_usable_cores(void)
{
    struct os_cores allowed;
    size_t cores = os_process_cores(&allowed) ? os_count_cores(&allowed) : os_online_cores_in("");
    return (size_t)least(cores, os_quota_cores_in(""));
}

uint64_t os_available_memory_bytes_in(const char *root)
{
    char table[TABLE_BYTES];
    os_read_text(table, sizeof table, "%s/proc/meminfo", root);
    uint64_t kibibytes = parse_limit(os_find_field(table, "MemAvailable"));
    uint64_t bytes = kibibytes > NO_LIMIT / 1024 ? NO_LIMIT : kibibytes * 1024;
    return least(bytes, tightest_limit(root, "memory", free_bytes_in_group));
}

uint64_t os_available_memory_bytes(void)
{
    uint64_t bytes = os_available_memory_bytes_in("");
    if (bytes != NO_LIMIT)
        return bytes;
    return (uint64_t)sysconf(_SC_AVPHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static uint64_t soft_limit(int resource)
{
    struct rlimit limit;
    return getrlimit((unsigned)resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
               ? limit.rlim_cur
               : NO_LIMIT;
}

bool os_has_address_limit(void)
{
    return soft_limit(RLIMIT_AS) != NO_LIMIT || soft_limit(RLIMIT_DATA) != NO_LIMIT;
}

static uint64_t spare_bytes(int resource, const char *field)
{
    uint64_t limit = soft_limit(resource);
    if (limit == NO_LIMIT)
        return NO_LIMIT;
    char table[TABLE_BYTES];
    os_read_text(table, sizeof table, "/proc/self/status");
    const char *line = strstr(table, field);
    uint64_t used_kib = line ? strtoull(line + strlen(field), NULL, 10) : 0;
    return limit - least(used_kib << 10, limit);
}

uint64_t os_spare_address_bytes(void)
{
    return least(spare_bytes(RLIMIT_AS, "VmSize:"), spare_bytes(RLIMIT_DATA, "VmData:"));
}

static uint64_t spare_threads_in_group(const char *folder, bool is_v1)
{
    (void)is_v1;
    uint64_t limit = read_limit(folder, "pids.max");
    return limit == NO_LIMIT ? NO_LIMIT : limit - least(read_limit(folder, "pids.current"), limit);
}

uint64_t os_spare_threads_in(const char *root)
{
    /* `ulimit -u` counts all of the user's threads. No file gives their number, so the whole
     * system's stands for it. */
    char load[128]; /* "0.20 0.18 0.12 1/80 11206", with 80 threads */
    os_read_text(load, sizeof load, "%s/proc/loadavg", root);
    const char *slash = strchr(load, '/');
    uint64_t spare = soft_limit(RLIMIT_NPROC);
    if (slash && spare != NO_LIMIT)
        spare -= least(parse_limit(slash + 1), spare);
    return least(spare, tightest_limit(root, "pids", spare_threads_in_group));
}

uint64_t os_spare_threads(void)
{
    return os_spare_threads_in("");
}
