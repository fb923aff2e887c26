/* For the runtime's tests: a database with made-up timings for this machine's real devices, and
 * the application's side of a driver. TEST_BACKEND names the back end, "cuda" or "opencl". */
#ifndef XOVER_TESTS_CALL_RIG_H
#define XOVER_TESTS_CALL_RIG_H

#include "src/backend/backend.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <xover/kernels.h>

#include <cmocka.h>

#define assert_ok(call)                                    \
    do {                                                   \
        if ((call) != XOVER_OK)                            \
            fail_msg("%s: %s", #call, xover_last_error()); \
    } while (0)

#define assert_refused(call, status, words)                              \
    do {                                                                 \
        xover_status got_ = (call);                                      \
        if (got_ != (status) || !strstr(xover_last_error(), words))      \
            fail_msg("%s gave %d: %s", #call, got_, xover_last_error()); \
    } while (0)

#define assert_near(value, expected, margin) assert_true(fabs((value) - (expected)) <= (margin))

#define CALL(...) (&(xover_call_options){.struct_size = sizeof(xover_call_options), __VA_ARGS__})
#define OPEN(...) rig_open((xover_options){.struct_size = sizeof(xover_options), __VA_ARGS__})

extern xover_backend rig_backend;
extern const char *rig_device; /* its first device, such as "cuda:0" */
extern char rig_database[];

/* A cmocka set-up and tear-down: each test starts without a database. */
int rig_set_up(void **state);
int rig_tear_down(void **state);
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

/* On rig_database, unless the options name one. */
xover_context *rig_open(xover_options options);

/* A candidate whose run time is a straight line in the size. */
struct line {
    bool on_device;
    const char *schedule; /* the parts that matter */
    double fixed_ns, ns_per_size;
};

struct planted_verdict {
    bool on_device;
    const char *schedule;  /* whole, as calibration writes it */
    const char *rejection; /* NULL: it passed */
};

struct world {
    const char *profile;
    double device_startup_ns;
    double variant_startup_ns; /* of each that has any setting up to do */
    double transfer_ns, upload_ns_per_byte, download_ns_per_byte;
    bool shares_for_free;
    struct line lines[4];               /* up to the first without a fixed_ns */
    struct planted_verdict verdicts[4]; /* up to the first without a schedule */
};

/* From the host the device wins from about 240K elements; on its own data, at once. */
extern const struct world TWO_WAY;
enum {
    LARGE = 1 << 20
};

/* Loads the driver. */
void rig_plant(const xover_kernel *kernel, struct world world);
void rig_sql(const char *statement);

/* Runs a function in a forked child, which must exit with 0 and not hang. A program that calls
 * xover only in children starts each with no driver loaded. */
void rig_in_child(void (*function)(void));
void rig_plant_two_way(void); /* for add_i32 */

/* A plain call of add_i32, checked; says whether it ran on rig_device. */
bool runs_on_device(xover_context *ctx, size_t n);

/* Memory and a queue that belong to the application. */
struct rig_memory {
    struct device *device;
    void *queue, *memory;
    size_t bytes;
};

struct rig_memory rig_memory_create(size_t bytes);
struct rig_memory rig_memory_create_apart(size_t bytes); /* in a new driver context */
void rig_memory_enqueue_write(const struct rig_memory *memory, const void *data);
void rig_memory_read(const struct rig_memory *memory, void *data);
xover_status rig_memory_wrap(xover_context *ctx, const struct rig_memory *memory, size_t bytes,
                             xover_buffer **out);
void rig_memory_destroy(struct rig_memory *memory);

/* Puts the address of a driver's function in the pointer that `function` points to. */
void rig_find_function(const char *library, const char *name, void *function);

size_t rig_count_threads(void);

uint32_t rig_random(uint64_t *state);
int32_t *rig_counting_array(size_t n); /* 0, 1, 2 ..., never aligned enough to be shared */
void rig_free_array(int32_t *array);
void assert_counts_from(const int32_t *array, size_t n, int32_t first);

#endif
