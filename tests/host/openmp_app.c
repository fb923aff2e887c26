/* An OpenMP application that makes one large call. It prints the threads that the call used, the
 * fewest cores that any thread of xover's may run on, and the cores left to the main thread. */
#include <xover/kernels.h>

#include <dirent.h>
#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef SHARED_LIBRARY
#define XOVER(name)                            \
    (__extension__(__typeof__(xover_##name) *) \
         dlsym(dlopen(SHARED_LIBRARY, RTLD_NOW), "xover_" #name))
#else
#define XOVER(name) xover_##name
#endif

static int count_cores(pid_t thread)
{
    cpu_set_t cores;
    return sched_getaffinity(thread, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : -1;
}

/* Threads are listed in the order in which they were started, and xover's are the last. */
static int fewest_cores_of_last(int count)
{
    static int cores[2 * CPU_SETSIZE + 8];
    int total = 0, fewest = 0;
    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *entry; threads && (entry = readdir(threads));)
        cores[total++] = count_cores((pid_t)strtol(entry->d_name, NULL, 10));
    for (int i = total - count; i < total; i++)
        fewest = !fewest || cores[i] < fewest ? cores[i] : fewest;
    if (threads)
        closedir(threads);
    return fewest;
}

int main(void)
{
    static int32_t out[1 << 22];
    int team = 0;
#pragma omp parallel reduction(+ : team)
    team++;
    xover_decision ran = {.struct_size = sizeof ran};
    xover_call_options options = {.struct_size = sizeof options, .decision = &ran};
    xover_context *ctx;
    if (!team || XOVER(open)(NULL, &ctx) ||
        XOVER(index_squares_i32_with)(ctx, 1 << 22, xover_array(out), &options))
        return 1;
    int threads = (int)strtol(strstr(ran.schedule, "threads=") + strlen("threads="), NULL, 10);
    printf("threads=%d worker_cores=%d main_cores=%d", threads, fewest_cores_of_last(threads - 1),
           count_cores(0));
    XOVER(close)(ctx);
    return 0;
}
