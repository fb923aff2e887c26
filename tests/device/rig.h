/* What the tests need to treat any back end alike. A test program links one back end's rig. */
#ifndef XOVER_TESTS_DEVICE_RIG_H
#define XOVER_TESTS_DEVICE_RIG_H

#include "src/backend/backend.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#undef fail /* xover's; cmocka has its own */
#include <cmocka.h>

/* Memory and a queue of the application's, in a context of its own on the first device. */
struct application {
    void *context, *queue, *memory;
};

struct rig {
    xover_backend backend;
    /* Needs the macro STEP, and has these entries:
     *     add(uint *data, ulong n, uint addend)   data[i] += addend * STEP
     *     place(uint *out)                        out[i] = x + 10 y + 100 z, in a 3-D grid
     *     reverse(uint *data)                     within each group, through local memory
     *     arithmetic(float *v)                    v[0] = v[0] * v[1] + v[2], v[3] = v[3] / v[4] */
    const char *source;
    void (*create_application)(struct application *out, size_t bytes);
    void (*destroy_application)(const struct application *application);

    /* These need the back end's test-only driver. Arming call 0 ends any fault. */
    void (*arm_fault)(uint64_t nth_call, int error, bool sticky);
    bool (*fault_fired)(void);
    int64_t (*live_objects)(void);
    int memory_error, other_error, fatal_error;
};

extern const struct rig rig;

enum {
    STEP = 3,
    GROUP_SIZE = 16
};

/* The first device, open, with the rig's source built: the state of a group of tests. */
extern struct fixture {
    const struct backend *backend;
    struct device_info devices[MAX_BACKEND_DEVICES];
    size_t device_count;
    struct device *device;
    void *queue;
    struct program *program;
    void *image;
    size_t image_bytes;
} the;

int open_fixture(void **state);
int close_fixture(void **state);

/* The rig's source, with the fixture's image if `with_image`. */
struct program_source rig_source(bool with_image);

struct entry *entry_named(const char *name);
struct transfer packed(void *host, void *memory, size_t bytes);

/* The launch keeps the three pointers. */
struct launch add_launch(void **memory, uint64_t *n, uint32_t *addend);

/* Checks that the program's `add` works on the memory, which holds at least 400 bytes. */
void assert_adds(struct device *device, void *queue, struct program *program, void *memory);
/* Builds the source, and checks its `add` on memory of the device's. */
void assert_builds_and_adds(struct device *device, void *queue,
                            const struct program_source *source);

void check_status(xover_status status, xover_status expected, const char *words, const char *file,
                  int line);
#define assert_ok(call) check_status(call, XOVER_OK, "", __FILE__, __LINE__)
/* The message must have the words. */
#define assert_fails(call, expected, words) check_status(call, expected, words, __FILE__, __LINE__)

#endif
