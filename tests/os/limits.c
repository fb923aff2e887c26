/* Cores, caches and memory, as /proc and /sys give them. */
#include "tests/os/fake_root.h"

#include <sched.h>
#include <sys/resource.h>

static void without_cgroups_there_is_no_limit(void **state)
{
    (void)state;
    assert_true(os_quota_cores_in(root) == SIZE_MAX);
    put("/proc/meminfo", "MemTotal:  8000 kB\nMemFree:  10 kB\nMemAvailable:    2000 kB\n");
    assert_int_equal(os_available_memory_bytes_in(root), 2000 * 1024);
}

static void the_tightest_ancestor_limits_cores_rounded_up(void **state)
{
    (void)state;
    put("/proc/self/cgroup", "0::/jobs/7/step\n");
    put("/sys/fs/cgroup/jobs/7/step/cpu.max", "max 100000\n");
    put("/sys/fs/cgroup/jobs/7/cpu.max", "250000 100000\n");
    put("/sys/fs/cgroup/jobs/cpu.max", "800000 100000\n");
    assert_int_equal(os_quota_cores_in(root), 3);
    put("/sys/fs/cgroup/jobs/cpu.max", "1000 100000\n");
    assert_int_equal(os_quota_cores_in(root), 1);
}

static void a_version_1_container_sees_its_group_at_the_top(void **state)
{
    (void)state;
    put("/proc/self/cgroup", "4:cpuset:/other\n3:cpuacct,cpu:/docker/abc\n0::/\n");
    put("/sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "50000\n");
    put("/sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "50000\n");
    put("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
    put("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
    assert_int_equal(os_quota_cores_in(root), 4);
    put("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    assert_true(os_quota_cores_in(root) == SIZE_MAX);
}

static void a_malformed_quota_is_no_limit(void **state)
{
    (void)state;
    static const char *const quotas[] = {"", "junk", "100", "100 0", "0 100", "-5 100"};
    put("/proc/self/cgroup", "no colons\n\n0::/\n");
    for (size_t i = 0; i < XOVER_COUNT(quotas); i++) {
        put("/sys/fs/cgroup/cpu.max", quotas[i]);
        assert_true(os_quota_cores_in(root) == SIZE_MAX);
    }
}

static void cached_files_do_not_count_against_the_memory_limit(void **state)
{
    (void)state;
    put("/proc/meminfo", "MemAvailable: 1000 kB\n");
    put("/proc/self/cgroup", "0::/job\n");
    put("/sys/fs/cgroup/job/memory.max", "9000\n");
    put("/sys/fs/cgroup/job/memory.current", "8000\n");
    put("/sys/fs/cgroup/job/memory.stat", "active_file 1\ninactive_file 3000\n");
    assert_int_equal(os_available_memory_bytes_in(root), 4000);

    put("/proc/self/cgroup", "5:memory:/job\n0::/job\n");
    put("/sys/fs/cgroup/memory/job/memory.limit_in_bytes", "700\n");
    put("/sys/fs/cgroup/memory/job/memory.usage_in_bytes", "600\n");
    put("/sys/fs/cgroup/memory/job/memory.stat", "inactive_file 1\ntotal_inactive_file 50\n");
    assert_int_equal(os_available_memory_bytes_in(root), 150);
    put("/sys/fs/cgroup/memory/job/memory.usage_in_bytes", "900\n");
    assert_int_equal(os_available_memory_bytes_in(root), 0);
}

static void spare_threads_are_the_fewest_that_any_limit_leaves(void **state)
{
    (void)state;
    struct rlimit before, limit;
    assert_int_equal(getrlimit(RLIMIT_NPROC, &before), 0);
    limit = (struct rlimit){200, before.rlim_max};
    assert_int_equal(setrlimit(RLIMIT_NPROC, &limit), 0);
    put("/proc/loadavg", "0.20 0.18 0.12 1/80 11206\n");
    uint64_t for_user = os_spare_threads_in(root);
    put("/proc/self/cgroup", "0::/job/step\n");
    put("/sys/fs/cgroup/job/step/pids.max", "max\n");
    put("/sys/fs/cgroup/job/pids.max", "50\n");
    put("/sys/fs/cgroup/job/pids.current", "47\n");
    uint64_t for_group = os_spare_threads_in(root);
    put("/proc/loadavg", "0.20 0.18 0.12 1/900 11206\n");
    uint64_t when_crowded = os_spare_threads_in(root);
    assert_int_equal(setrlimit(RLIMIT_NPROC, &before), 0);
    assert_int_equal(for_user, 120);
    assert_int_equal(for_group, 3);
    assert_int_equal(when_crowded, 0);
}

static void online_cores_are_counted_over_ranges(void **state)
{
    (void)state;
    put("/sys/devices/system/cpu/online", "0-3,8,10-11\n");
    assert_int_equal(os_online_cores_in(root), 7);
}

static void the_last_cache_is_the_largest(void **state)
{
    (void)state;
    put("/sys/devices/system/cpu/cpu0/cache/index0/size", "48K\n");
    put("/sys/devices/system/cpu/cpu0/cache/index1/size", "36M\n");
    put("/sys/devices/system/cpu/cpu0/cache/index2/size", "2048K\n");
    assert_int_equal(os_last_cache_bytes_in(root), 36 << 20);
}

static void affinity_limits_usable_cores_but_not_the_machine(void **state)
{
    (void)state;
    struct machine before, after;
    cpu_set_t all, one;
    os_machine(&before);
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    size_t cores = os_usable_cores();
    os_machine(&after);
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
    assert_int_equal(cores, 1);
    assert_string_equal(before.fingerprint, after.fingerprint);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ROOT_TEST(without_cgroups_there_is_no_limit),
        ROOT_TEST(the_tightest_ancestor_limits_cores_rounded_up),
        ROOT_TEST(a_version_1_container_sees_its_group_at_the_top),
        ROOT_TEST(a_malformed_quota_is_no_limit),
        ROOT_TEST(cached_files_do_not_count_against_the_memory_limit),
        ROOT_TEST(spare_threads_are_the_fewest_that_any_limit_leaves),
        ROOT_TEST(online_cores_are_counted_over_ranges),
        ROOT_TEST(the_last_cache_is_the_largest),
        ROOT_TEST(affinity_limits_usable_cores_but_not_the_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
