/* A program that calls dgemm_ and knows nothing of xover, for timing whatever is preloaded into it.
 * It prints the first call, which pays for any start-up, and the median of the later ones.
 *
 *     xover_blas_client BLAS_LIBRARY SIDE... */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    CALLS = 6
};

typedef void dgemm_function(const char *, const char *, const int *, const int *, const int *,
                            const double *, const double *, const int *, const double *,
                            const int *, const double *, double *, const int *, size_t, size_t);

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int ascending(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

static int time_square(dgemm_function *dgemm, int side)
{
    const size_t count = (size_t)side * (size_t)side;
    double *a = side > 0 ? malloc(3 * count * sizeof *a) : NULL, ms[CALLS];
    if (!a)
        return fprintf(stderr, "there are no matrices of side %d\n", side);
    double *b = a + count, *c = b + count;
    for (size_t i = 0; i < 3 * count; i++)
        a[i] = 1;
    for (size_t i = 0; i < CALLS; i++) {
        const double start_ms = now_ms();
        dgemm("N", "N", &side, &side, &side, &(double){2}, a, &side, b, &side, &(double){0}, c,
              &side, 1, 1);
        ms[i] = now_ms() - start_ms;
    }
    size_t wrong_count = 0;
    for (size_t i = 0; i < count; i++)
        wrong_count += c[i] != 2 * side;
    free(a);
    qsort(ms + 1, CALLS - 1, sizeof *ms, ascending);
    printf("%5d cubed: %10.3f ms at first, then %10.3f%s\n", side, ms[0], ms[CALLS / 2],
           wrong_count ? ", and WRONG" : "");
    return wrong_count > 0;
}

int main(int argc, char **argv)
{
    dgemm_function *dgemm = NULL;
    if (argc > 2 && dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL))
        *(void **)&dgemm = dlsym(RTLD_DEFAULT, "dgemm_");
    if (!dgemm) {
        fprintf(stderr, "%s\n",
                argc > 2 ? dlerror() : "usage: xover_blas_client BLAS_LIBRARY SIDE...");
        return 2;
    }
    for (int i = 2; i < argc; i++)
        if (time_square(dgemm, (int)strtol(argv[i], NULL, 10)))
            return 1;
    return 0;
}
