/* Failures injected into whichever back end's rig is linked. */
#include "tests/device/rig.h"

#include <stdalign.h>

enum {
    ROWS = 4,
    COLUMNS = 8,
    HOST_COLUMNS = 256
};

/* All that one use of a device holds. */
struct session {
    struct device *device;
    void *queue, *memory, *pin;
    struct program *program;
};

static alignas(4096) uint32_t host[ROWS][HOST_COLUMNS];
static struct application application;

static xover_status start_session(struct session *session)
{
    const struct backend *backend = the.backend;
    struct program_source source = rig_source(true);
    struct foreign place;
    xover_status status = backend->locate(application.memory, 1, &application.queue, &place);
    if (!status)
        status = backend->open(0, NULL, &session->device, &session->queue);
    if (!status)
        status = backend->build(session->device, &source, &session->program);
    if (!status)
        status = backend->allocate(session->device, sizeof host, &session->memory);
    if (!status)
        status = backend->pin(session->device, host, sizeof host, &session->pin);
    return status;
}

/* Adds STEP to the first COLUMNS of each row, on two queues. */
static xover_status use_session(struct session *session)
{
    const struct backend *backend = the.backend;
    struct device *device = session->device;
    size_t row_bytes = COLUMNS * sizeof **host;
    struct transfer transfer = {host, sizeof *host, session->memory, row_bytes, row_bytes, ROWS, 0};
    uint64_t n = ROWS * COLUMNS;
    uint32_t addend = 1;
    struct launch launch = add_launch(&session->memory, &n, &addend);
    struct entry *entry = NULL;
    xover_status status = backend->find_entry(session->program, "add", &entry);
    if (!status)
        status = backend->upload(device, the.queue, &transfer);
    if (!status)
        status = backend->order(device, the.queue, session->queue);
    if (!status)
        status = backend->launch(device, session->queue, entry, &launch);
    if (!status)
        status = backend->download(device, session->queue, &transfer);
    return status ? status : backend->wait(device, session->queue);
}

static void end_session(const struct session *session)
{
    if (session->pin)
        the.backend->unpin(session->device, session->pin);
    if (session->memory)
        the.backend->release(session->device, session->memory);
    if (session->program)
        the.backend->destroy_program(session->program);
    if (session->device)
        the.backend->close(session->device);
}

/* Returns whether the session made as many calls as that. */
static bool fail_call(uint64_t nth_call, int error)
{
    int64_t live_before = rig.live_objects();
    struct session session = {0};
    memset(host, 0, sizeof host);
    xover_set_error(XOVER_OK, "");
    rig.arm_fault(nth_call, error, false);
    xover_status status = start_session(&session);
    if (!status)
        status = use_session(&session);
    if (status) {
        assert_true(rig.fault_fired());
        assert_non_null(strstr(xover_last_error(), "failed with"));
        assert_ok(the.backend->wait(the.device, the.queue));
        if (session.device)
            assert_ok(the.backend->wait(session.device, session.queue));
    }
    if (session.device)
        assert_false(the.backend->is_lost(session.device));
    end_session(&session);
    bool has_fired = rig.fault_fired();
    rig.arm_fault(0, 0, false);

    if (rig.live_objects() != live_before)
        fail_msg("failing call %d leaks: %s", (int)nth_call, xover_last_error());
    for (size_t row = 0; !status && row < ROWS; row++)
        for (size_t column = 0; column < HOST_COLUMNS; column++)
            assert_int_equal(host[row][column], column < COLUMNS ? STEP : 0);
    return has_fired;
}

static void each_call_failing_in_turn_leaks_nothing_and_never_goes_unnoticed(void **state)
{
    (void)state;
    rig.create_application(&application, 64);
    uint64_t nth_call = 1;
    while (fail_call(nth_call, rig.other_error))
        nth_call++;
    rig.destroy_application(&application);
    assert_true(nth_call > 25);
}

static void the_drivers_lack_of_memory_is_reported_as_that(void **state)
{
    (void)state;
    void *memory;
    rig.arm_fault(1, rig.memory_error, false);
    assert_fails(the.backend->allocate(the.device, 400, &memory), XOVER_ERROR_MEMORY,
                 "failed with");
    assert_false(the.backend->is_lost(the.device));
    assert_ok(the.backend->allocate(the.device, 400, &memory));
    assert_adds(the.device, the.queue, the.program, memory);
    the.backend->release(the.device, memory);
}

static void a_sticky_error_loses_the_device(void **state)
{
    (void)state;
    struct device *device;
    void *queue;
    assert_ok(the.backend->open(0, NULL, &device, &queue));
    rig.arm_fault(1, rig.fatal_error, true);
    assert_fails(the.backend->wait(device, queue), XOVER_ERROR_DEVICE, "failed with");
    assert_true(the.backend->is_lost(device));
    rig.arm_fault(0, 0, false);
    the.backend->close(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_failing_in_turn_leaks_nothing_and_never_goes_unnoticed),
        cmocka_unit_test(the_drivers_lack_of_memory_is_reported_as_that),
        cmocka_unit_test(a_sticky_error_loses_the_device),
    };
    return cmocka_run_group_tests(tests, open_fixture, close_fixture);
}
