/* Made-up machines and results, in a scratch folder, for the tests of the database. */
#ifndef XOVER_TESTS_DB_FIXTURE_H
#define XOVER_TESTS_DB_FIXTURE_H

#include "db/store.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A test that runs in an empty folder of its own. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);
#define SCRATCH_TEST(test) \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)

extern const struct store_machine DESK;
extern const struct store_device CPU, BIG_GPU, SMALL_GPU; /* cpu, cuda:0, cuda:1 */

/* Opened for writing and bound; `open_desk` has the CPU and the big GPU. */
struct store *open_machine(const char *path, const struct store_machine *machine,
                           const struct store_device *devices, size_t count);
struct store *open_desk(const char *path);

enum {
    SAMPLE_POINTS = 3,
    SAMPLE_CROSSOVER = 5000,
    SAMPLE_IMAGE = 77
};

/* A kernel whose every time is a multiple of `ns`, on which device 1 wins from SAMPLE_CROSSOVER.
 * It points into itself; change any part before publishing it. */
struct sample {
    struct store_publication publication;
    struct store_variant variants[2];
    struct store_timing timings[2 * SAMPLE_POINTS];
    struct store_verdict verdicts[2];
    uint64_t shapes[SAMPLE_POINTS];
    struct snapshot_point points[2][SAMPLE_POINTS];
    struct snapshot_contender contenders[2];
    struct store_choice choices[3];
    struct store_image image;
};

void sample_init(struct sample *sample, const char *kernel, double ns);
void publish(struct store *store, const struct sample *sample);
void publish_sample(struct store *store, const char *kernel, double ns);

/* A file with transfers, an override, and the sample kernel "scale" at 10 ns, on DESK. */
void make_database(const char *path);

/* The real calibration in version_1.sql, as it was written. */
void restore_version_1(const char *path);

struct snapshot *load_machine(const char *path, const struct store_machine *machine);

/* Plain SQL, as a user would type it. The text holds rows as the sqlite3 program prints them, and
 * lasts until the next call. */
const char *sql(const char *path, const char *statements);
bool try_sql(const char *path, const char *statements);

struct bytes {
    unsigned char *data; /* the caller frees it; a NUL follows */
    size_t count;
};

struct bytes read_bytes(const char *path);
void write_bytes(const char *path, const void *data, size_t count);
void assert_file_is(const char *path, struct bytes expected);

#define assert_contains(text, part)                              \
    do {                                                         \
        const char *whole_text = (text);                         \
        if (!strstr(whole_text, part))                           \
            fail_msg("\"%s\" lacks \"%s\"", whole_text, (part)); \
    } while (0)

#endif
