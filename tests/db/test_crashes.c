/* Killed writers, full disks and rival writers lose nothing finished and mix nothing up. */
#include "tests/db/fixture.h"

#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* All of the kernel's timings and contenders come from one publication; returns its `ns`. */
static double assert_one_generation(void)
{
    struct snapshot *snapshot = load_machine("x.db", &DESK);
    assert_string_equal(snapshot->problem, "");
    assert_int_equal(snapshot->kernel_count, 1);
    double ns = snapshot->kernels[0].contenders[0].points[0].run_ns;
    assert_true(snapshot->kernels[0].contenders[1].points[0].run_ns == 50 * ns);
    snapshot_free(snapshot);
    char expected[64];
    snprintf(expected, sizeof expected, "ok\n6|%.1f|%.1f", ns, 10000 * ns);
    assert_string_equal(sql("x.db", "PRAGMA integrity_check;"
                                    "SELECT count(*), min(median_ns), max(median_ns) FROM timings"),
                        expected);
    return ns;
}

static bool try_publish(const char *kernel, double ns)
{
    char error[STORE_ERROR_BYTES];
    struct sample sample;
    sample_init(&sample, kernel, ns);
    sample.publication.replaces_all = true;
    struct store *store = store_open("x.db", STORE_WRITE, error);
    bool is_published = store &&
                        store_bind(store, &DESK, (struct store_device[]){CPU, BIG_GPU}, 2) &&
                        store_publish(store, &sample.publication);
    store_close(store);
    return is_published;
}

static int writes_left;

static ssize_t write_or_die(int file, const void *data, size_t bytes, off_t offset)
{
    if (writes_left-- == 0)
        raise(SIGKILL);
    return pwrite(file, data, bytes, offset);
}

/* Publishes in a child that is killed at its nth write. False if it finished before that. */
static bool is_killed_at_write(int nth, double ns)
{
    sqlite3_vfs *files = sqlite3_vfs_find(NULL);
    const char *name = files->xGetSystemCall(files, "pwrite64") ? "pwrite64" : "pwrite";
    if (!files->xGetSystemCall(files, name))
        skip();
    pid_t child = fork();
    if (child == 0) {
        writes_left = nth;
        files->xSetSystemCall(files, name, (sqlite3_syscall_ptr)write_or_die);
        _exit(try_publish("scale", ns) ? 0 : 1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == 0);
    return WIFSIGNALED(status);
}

static void kill_at_every_write_leaves_the_old_results(void **state)
{
    (void)state;
    make_database("x.db");
    int nth = 0;
    for (; is_killed_at_write(nth, 20); nth++)
        assert_true(assert_one_generation() == 10);
    assert_true(nth > 20);
    assert_true(assert_one_generation() == 20);
}

static void kill_while_creating_leaves_a_usable_file(void **state)
{
    (void)state;
    for (int nth = 0; is_killed_at_write(nth, 20); nth += 5) {
        struct snapshot *snapshot = load_machine("x.db", &DESK);
        assert_false(snapshot->is_unreadable);
        snapshot_free(snapshot);
        assert_true(try_publish("scale", 30));
        assert_true(assert_one_generation() == 30);
        assert_int_equal(remove("x.db"), 0);
    }
}

static void full_disk_loses_nothing_finished(void **state)
{
    (void)state;
    make_database("x.db");
    struct store *store = open_desk("x.db");
    struct bytes file = read_bytes("x.db");
    struct sample sample;
    sample_init(&sample, "scale", 20);
    sample.image = (struct store_image){1, file.data, file.count};
    struct rlimit roomy;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &roomy), 0);
    signal(SIGXFSZ, SIG_IGN);
    /* The journal does not fit; then it does, but the file cannot grow. */
    const rlim_t limits[] = {0, 10000, file.count, file.count + 10000};
    for (size_t i = 0; i < COUNT(limits); i++) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limits[i], roomy.rlim_max});
        bool is_published = store_publish(store, &sample.publication);
        setrlimit(RLIMIT_FSIZE, &roomy);
        assert_false(is_published);
        assert_contains(store_error(store), "the disk or a quota is full");
        assert_true(assert_one_generation() == 10);
    }
    publish(store, &sample);
    assert_true(assert_one_generation() == 20);
    store_close(store);
    free(file.data);
}

static void four_writers_share_one_new_file(void **state)
{
    (void)state;
    static const char *const KERNELS[] = {"a", "b", "c", "d"};
    pid_t writers[COUNT(KERNELS)];
    for (size_t i = 0; i < COUNT(writers); i++) {
        writers[i] = fork();
        if (writers[i] != 0)
            continue;
        for (int ns = 1; ns <= 10; ns++)
            if (!try_publish(KERNELS[i], ns))
                _exit(1);
        _exit(0);
    }
    for (size_t i = 0; i < COUNT(writers); i++) {
        int status;
        while (waitpid(writers[i], &status, WNOHANG) == 0) {
            struct snapshot *snapshot = load_machine("x.db", &DESK);
            assert_null(strstr(snapshot->problem, "damaged"));
            for (size_t j = 0; j < snapshot->kernel_count; j++)
                assert_true(snapshot->kernels[j].contenders[1].points[0].run_ns ==
                            50 * snapshot->kernels[j].contenders[0].points[0].run_ns);
            snapshot_free(snapshot);
            usleep(1000);
        }
        assert_int_equal(status, 0);
    }
    assert_string_equal(sql("x.db", "PRAGMA integrity_check;"
                                    "SELECT count(*), min(median_ns) FROM timings"),
                        "ok\n24|10.0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(kill_at_every_write_leaves_the_old_results),
        SCRATCH_TEST(kill_while_creating_leaves_a_usable_file),
        SCRATCH_TEST(full_disk_loses_nothing_finished),
        SCRATCH_TEST(four_writers_share_one_new_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
