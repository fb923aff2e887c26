/* Prints what a process's first xover_open costs: nanoseconds, resident bytes, threads started and
 * drivers loaded. */
#include <xover/kernels.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static long status_field(const char *name)
{
    char line[256];
    long value = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, name, strlen(name)) == 0)
            value = strtol(line + strlen(name), NULL, 10);
    }
    if (status)
        fclose(status);
    return value;
}

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int is_loaded(const char *library)
{
    return dlopen(library, RTLD_LAZY | RTLD_NOLOAD) != NULL;
}

int main(int argc, char **argv)
{
    xover_options options = {.struct_size = sizeof options, .database = argc > 1 ? argv[1] : NULL};
    xover_context *ctx = NULL;
    long before_kib = status_field("VmRSS:");
    long start_ns = now_ns();
    xover_status status = xover_open(&options, &ctx);
    long open_ns = now_ns() - start_ns;
    long grown_kib = status_field("VmRSS:") - before_kib;
    if (status != XOVER_OK || xover_check(ctx, xover_index_squares_i32_kernel()) != XOVER_OK) {
        fprintf(stderr, "%s\n", xover_last_error());
        return EXIT_FAILURE;
    }
    printf("%ld %ld %ld %d\n", open_ns, grown_kib * 1024, status_field("Threads:") - 1,
           is_loaded("libOpenCL.so.1") + is_loaded("libcuda.so.1"));
    xover_close(ctx);
    return EXIT_SUCCESS;
}
