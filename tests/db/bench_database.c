/* Times snapshot_load on made-up results: one machine's file, a fleet's, and a locked one. */
#include "src/os/os.h"
#include "tests/db/fixture.h"

#include <float.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    KERNELS = 11,
    CONTENDERS = 30,
    SHAPES = 50,
    DIMENSIONS = 2,
    CHOICES = 24,
    MACHINES = 1000,
    ROUNDS = 201
};

static void publish_kernels(struct store *store)
{
    static uint64_t shapes[SHAPES * DIMENSIONS];
    static struct snapshot_point points[SHAPES];
    struct snapshot_contender contenders[CONTENDERS];
    struct store_choice choices[CHOICES];
    for (size_t i = 0; i < CONTENDERS; i++)
        contenders[i] = (struct snapshot_contender){
            i % 2, "avx512 tile=16384 stream=0 threads=2", i, 0, SHAPES, shapes, points};
    for (size_t i = 0; i < CHOICES; i++)
        choices[i] =
            (struct store_choice){{"default", SNAPSHOT_HOST, (double)i, (double)i, i}, 0, DBL_MAX};
    for (int i = 0; i < KERNELS; i++) {
        char name[] = {(char)('a' + i), '\0'};
        struct sample sample;
        sample_init(&sample, name, 10);
        sample.publication.dimension_count = DIMENSIONS;
        sample.publication.contenders = contenders;
        sample.publication.contender_count = CONTENDERS;
        sample.publication.choices = choices;
        sample.publication.choice_count = CHOICES;
        publish(store, &sample);
    }
}

static void make_fleet(const char *path, int machines)
{
    struct store *store = open_desk(path);
    publish_kernels(store);
    for (int i = 1; i < machines; i++) {
        char fingerprint[17];
        snprintf(fingerprint, sizeof fingerprint, "%016x", 0x1000 + i);
        struct store_machine machine = {fingerprint, DESK.cpu, DESK.gpus, fingerprint};
        assert_true(store_bind(store, &machine, (struct store_device[]){CPU, BIG_GPU}, 2));
        publish_kernels(store);
    }
    store_close(store);
}

static double load_ms(const char *path, size_t expected_kernels)
{
    uint64_t start_ns = os_now_ns();
    struct snapshot *snapshot = load_machine(path, &DESK);
    double ms = (double)(os_now_ns() - start_ns) / 1e6;
    assert_int_equal(snapshot->kernel_count, expected_kernels);
    snapshot_free(snapshot);
    return ms;
}

static int compare(const void *one, const void *other)
{
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

/* The two files are kept in the current folder, since the fleet's takes minutes to write. */
int main(void)
{
    static const char *const PATHS[] = {"one.db", "fleet.db"};
    static const int COUNTS[] = {1, MACHINES};
    static double ms[2][ROUNDS];
    for (size_t i = 0; i < 2; i++)
        if (!try_sql(PATHS[i], "SELECT 1 FROM machines"))
            make_fleet(PATHS[i], COUNTS[i]);
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < 2; i++)
            ms[i][round] = load_ms(PATHS[i], KERNELS);
    printf("%d kernels x %d contenders x %d shapes\n", KERNELS, CONTENDERS, SHAPES);
    for (size_t i = 0; i < 2; i++) {
        qsort(ms[i], ROUNDS, sizeof **ms, compare);
        printf("%4d machines: median %.2f ms\n", COUNTS[i], ms[i][ROUNDS / 2]);
    }
    sqlite3 *writer;
    sqlite3_open(PATHS[0], &writer);
    sqlite3_exec(writer, "BEGIN EXCLUSIVE", NULL, NULL, NULL);
    printf("locked: gives up after %.0f ms\n", load_ms(PATHS[0], 0));
    sqlite3_close(writer);
    return 0;
}
