/* The fixture and the checks that every back end's tests share. */
#include "tests/device/rig.h"

struct fixture the;

void check_status(xover_status status, xover_status expected, const char *words, const char *file,
                  int line)
{
    if (status == expected && strstr(xover_last_error(), words))
        return;
    print_error("got status %d, \"%s\"; expected %d, \"%s\"\n", status, xover_last_error(),
                expected, words);
    _fail(file, line);
}

struct program_source rig_source(bool with_image)
{
    static const char *const macros[] = {"UNUSED=1", "STEP=3"};
    return (struct program_source){
        .name = "rig",
        .text = rig.source,
        .macros = macros,
        .macro_count = XOVER_COUNT(macros),
        .image = with_image ? the.image : NULL,
        .image_bytes = with_image ? the.image_bytes : 0,
    };
}

int open_fixture(void **state)
{
    (void)state;
    struct program_source source = rig_source(false);
    the.backend = backend_of(rig.backend);
    assert_ok(the.backend->list(the.devices, &the.device_count));
    assert_ok(the.backend->open(0, NULL, &the.device, &the.queue));
    assert_ok(the.backend->build(the.device, &source, &the.program));
    assert_ok(the.backend->program_image(the.program, &the.image, &the.image_bytes));
    return 0;
}

int close_fixture(void **state)
{
    (void)state;
    free(the.image);
    if (the.program)
        the.backend->destroy_program(the.program);
    if (the.device)
        the.backend->close(the.device);
    return 0;
}

struct entry *entry_named(const char *name)
{
    struct entry *entry;
    assert_ok(the.backend->find_entry(the.program, name, &entry));
    return entry;
}

struct transfer packed(void *host, void *memory, size_t bytes)
{
    return (struct transfer){host, bytes, memory, bytes, bytes, 1, 0};
}

struct launch add_launch(void **memory, uint64_t *n, uint32_t *addend)
{
    return (struct launch){
        .groups = {(*n + GROUP_SIZE - 1) / GROUP_SIZE, 1, 1},
        .group_size = {GROUP_SIZE, 1, 1},
        .argument_count = 3,
        .arguments = {memory, n, addend},
        .argument_bytes = {sizeof *memory, sizeof *n, sizeof *addend},
    };
}

void assert_adds(struct device *device, void *queue, struct program *program, void *memory)
{
    uint32_t data[100], addend = 7;
    uint64_t n = XOVER_COUNT(data) - 1;
    for (uint32_t i = 0; i <= n; i++)
        data[i] = i * i;
    struct entry *entry;
    struct transfer transfer = packed(data, memory, sizeof data);
    struct launch launch = add_launch(&memory, &n, &addend);
    assert_ok(the.backend->find_entry(program, "add", &entry));
    assert_ok(the.backend->upload(device, queue, &transfer));
    assert_ok(the.backend->launch(device, queue, entry, &launch));
    assert_ok(the.backend->download(device, queue, &transfer));
    assert_ok(the.backend->wait(device, queue));
    for (uint32_t i = 0; i <= n; i++)
        assert_int_equal(data[i], i * i + (i < n ? addend * STEP : 0));
}

void assert_builds_and_adds(struct device *device, void *queue, const struct program_source *source)
{
    struct program *program;
    void *memory;
    assert_ok(the.backend->build(device, source, &program));
    assert_ok(the.backend->allocate(device, 400, &memory));
    assert_adds(device, queue, program, memory);
    the.backend->release(device, memory);
    the.backend->destroy_program(program);
}
