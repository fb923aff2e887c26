/* What the tests of the kernel library share. */
#include "tests/library/support.h"

#include "src/core/schedule.h"
#include "src/os/os.h"

#include <sys/mman.h>

enum {
    MAX_CANDIDATES = 64
};

int open_context(void **state)
{
    const xover_options options = {.struct_size = sizeof options, .database = ""};
    xover_context *ctx = NULL;
    const xover_status status = xover_open(&options, &ctx);
    *state = ctx;
    return (int)status;
}

int close_context(void **state)
{
    xover_close(*state);
    return 0;
}

/* NULL for a variant that is not to be tested. */
static const char *device_for(const xover_variant *variant, enum reach reach)
{
    static const char *const devices[] = {[XOVER_CPU] = "cpu",
#ifdef XOVER_HAVE_OPENCL
                                          [XOVER_OPENCL] = "opencl:0",
#endif
#ifdef XOVER_HAVE_CUDA
                                          [XOVER_CUDA] = "cuda:0",
#endif
                                          [XOVER_CUDA + 1] = NULL};
    if (variant->backend != XOVER_CPU)
        return reach == ALL_DEVICES && variant->source ? devices[variant->backend] : NULL;
    const bool is_absent = variant->library_version && !variant->library_version();
    return variant->vector_unit > os_vector_unit() || is_absent ? NULL : devices[XOVER_CPU];
}

const xover_call_options *candidates(const xover_kernel *kernel, enum reach reach)
{
    static xover_call_options list[MAX_CANDIDATES + 1];
    static char texts[MAX_CANDIDATES][SCHEDULE_TEXT_BYTES];
    struct description *description;
    assert_ok(description_create(kernel, &description));
    size_t listed = 0;
    for (size_t variant = 0; variant < kernel->variant_count; variant++) {
        const char *device = device_for(&kernel->variants[variant], reach);
        if (!device)
            continue;
        struct schedule *schedules;
        size_t count;
        assert_ok(schedule_enumerate(description, variant, os_usable_cores() > 1 ? 2 : 1,
                                     &schedules, &count));
        count = kernel->variants[variant].backend == XOVER_CPU ? count : 1;
        for (size_t i = 0; i < count; i++, listed++) {
            assert_true(listed < MAX_CANDIDATES);
            schedule_format(description, &schedules[i], texts[listed]);
            list[listed] = (xover_call_options){
                .struct_size = sizeof list[0], .device = device, .schedule = texts[listed]};
        }
        free(schedules);
    }
    description_destroy(description);
    assert_true(listed > 0);
    list[listed].device = NULL;
    return list;
}

void assert_ok(xover_status status)
{
    if (status != XOVER_OK)
        fail_msg("%s", xover_last_error());
}

void assert_refused(xover_status status, const char *naming)
{
    assert_int_equal(status, XOVER_ERROR_ARGUMENT);
    if (!strstr(xover_last_error(), naming))
        fail_msg("\"%s\" does not mention \"%s\"", xover_last_error(), naming);
}

uint32_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 32);
}

float *random_floats(size_t count)
{
    float *values = malloc(count * sizeof *values);
    assert_non_null(values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)next_random() / 0x1p31f - 1;
    return values;
}

uint8_t *random_bytes(size_t count)
{
    uint8_t *bytes = malloc(count);
    assert_non_null(bytes);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)(next_random() >> 24);
    return bytes;
}

void *sparse_zeros(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(memory != MAP_FAILED);
    madvise(memory, bytes, MADV_HUGEPAGE); /* where allowed, reading takes 512 times fewer faults */
    return memory;
}
