/* A program that calls BLAS and knows nothing of xover. Its values are small integers, so every
 * right result is exact.
 *
 *     blas_program PATTERN             runs the tests whose names match
 *     blas_program MODULE MODULE       prints what each module's calls give */
#include "tests/blas/wheel.h"

#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    ROW_MAJOR = 101,
    AS_IS = 111,
    UPPER = 121,
    LOWER = 122,
    NON_UNIT = 131,
    LEFT = 141
};

void cblas_dgemm(int layout, int of_a, int of_b, int m, int n, int k, double alpha, const double *a,
                 int lda, const double *b, int ldb, double beta, double *c, int ldc);
void cblas_dsyrk(int layout, int triangle, int of_a, int n, int k, double alpha, const double *a,
                 int lda, double beta, double *c, int ldc);
void cblas_dtrsm(int layout, int side, int triangle, int of_a, int diagonal, int m, int n,
                 double alpha, const double *a, int lda, double *b, int ldb);

enum {
    SIDE = 16,
    THREADS = 8,
    PAGE_ALIGNMENT = 4096 /* so that a device that shares the host's memory works in place */
};

static void fill(double *values, size_t count, double value)
{
    for (size_t i = 0; i < count; i++)
        values[i] = value;
}

static bool all_are(const double *values, size_t count, double value)
{
    while (count > 0 && values[count - 1] == value)
        count--;
    return count == 0;
}

/* Whether C = A * A + beta * C is right, where A is all ones. */
static bool multiplies_ones(int side, double beta, double before)
{
    const size_t count = (size_t)side * (size_t)side,
                 room = (count / PAGE_ALIGNMENT + 1) * PAGE_ALIGNMENT;
    double *a = aligned_alloc(PAGE_ALIGNMENT, 2 * room * sizeof *a);
    if (!a)
        return false;
    double *c = a + room;
    fill(a, count, 1);
    fill(c, count, before);
    cblas_dgemm(ROW_MAJOR, AS_IS, AS_IS, side, side, side, 1, a, side, a, side, beta, c, side);
    const bool is_right = all_are(c, count, side + (beta != 0 ? beta * before : 0));
    free(a);
    return is_right;
}

static void rule_a_beta_of_zero_ignores_c(void **state)
{
    (void)state;
    assert_true(multiplies_ones(SIDE, 0, NAN));
}

static void rule_c_is_added_to_once(void **state)
{
    (void)state;
    for (int i = 0; i < 3; i++)
        assert_true(multiplies_ones(SIDE, 2, 5));
}

/* Two rows of two, whose lower left corner lies on a page that cannot be touched. */
static double *map_upper_triangle(int *lead)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    *lead = (int)(2 * page / sizeof(double)) - 1;
    return (double *)(void *)pages;
}

static void rule_the_other_triangle_is_never_touched(void **state)
{
    (void)state;
    int lead;
    double *upper = map_upper_triangle(&lead), b[] = {12, 8};
    const double a[] = {1, 2};
    upper[0] = upper[1] = upper[lead + 1] = 1;
    cblas_dsyrk(ROW_MAJOR, UPPER, AS_IS, 2, 1, 1, a, 1, 3, upper, lead);
    assert_true(upper[0] == 4 && upper[1] == 5 && upper[lead + 1] == 7);
    upper[lead + 1] = 4;
    cblas_dtrsm(ROW_MAJOR, LEFT, UPPER, AS_IS, NON_UNIT, 2, 1, 1, upper, lead, b, 1);
    assert_true(b[0] == 0.5 && b[1] == 2);
}

static void *multiply_often(void *failed)
{
    for (int i = 0; i < 10; i++)
        *(bool *)failed |= !multiplies_ones(SIDE + i, 1, i);
    return NULL;
}

static void rule_threads_and_forks_do_no_harm(void **state)
{
    (void)state;
    const unsigned patience_s = 200;
    pthread_t threads[THREADS];
    bool failed[THREADS] = {0};
    assert_true(multiplies_ones(SIDE, 0, 0));
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, multiply_often, &failed[i]), 0);
    int failures = 0;
    for (int round = 0; round < 4; round++) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(patience_s);
            _exit(!multiplies_ones(SIDE, 1, 1));
        }
        int status = -1;
        failures += child < 0 || waitpid(child, &status, 0) != child || status != 0;
    }
    for (size_t i = 0; i < THREADS; i++)
        failures += pthread_join(threads[i], NULL) != 0 || failed[i];
    assert_int_equal(failures, 0);
}

/* What comes of it is up to the program's BLAS; the script looks at where it ran. */
static void overlapping_arrays(void **state)
{
    (void)state;
    double matrix[SIDE * SIDE] = {0};
    cblas_dgemm(ROW_MAJOR, AS_IS, AS_IS, SIDE, SIDE, SIDE, 1, matrix, SIDE, matrix, SIDE, 0, matrix,
                SIDE);
    assert_true(all_are(matrix, SIDE * SIDE, 0));
}

static void large_products(void **state)
{
    (void)state;
    for (int i = 0; i < 20; i++)
        assert_true(multiplies_ones(200, 0, 0));
}

static int call_modules(char **paths, size_t count)
{
    void (*functions[2])(double *);
    for (size_t i = 0; i < count; i++)
        *(void **)&functions[i] =
            dlsym(dlopen(paths[i], RTLD_NOW | RTLD_LOCAL), "multiply_under_each_name");
    for (size_t i = 0; i < count; i++) {
        double results[NAME_COUNT] = {0};
        functions[i](results);
        for (size_t name = 0; name < NAME_COUNT; name++)
            printf("%g ", results[name]);
    }
    return puts("") < 0;
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rule_a_beta_of_zero_ignores_c),
        cmocka_unit_test(rule_c_is_added_to_once),
        cmocka_unit_test(rule_the_other_triangle_is_never_touched),
        cmocka_unit_test(rule_threads_and_forks_do_no_harm),
        cmocka_unit_test(overlapping_arrays),
        cmocka_unit_test(large_products),
    };
    if (argc != 2)
        return argc == 3 ? call_modules(argv + 1, 2) : 2;
    cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
