/* The CPU pool. */
#include "src/backend/cpu/pool.h"
#include "src/os/os.h"

#include <dirent.h>
#include <fenv.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    THREADS = 4,
    MAX_TILES = 100
};

static struct pool *pool;

static int create(void **state)
{
    (void)state;
    pool = pool_create(THREADS);
    return pool ? 0 : -1;
}

static int destroy(void **state)
{
    (void)state;
    pool_destroy(pool);
    return 0;
}

/* Plain integers, so that TSan sees any tile that the pool fails to order. */
static void count_tile(void *counts, size_t tile)
{
    ((int *)counts)[tile]++;
}

static bool runs_each_tile_once(size_t threads, size_t tiles)
{
    int counts[MAX_TILES + 1] = {0};
    pool_run(pool, threads, tiles, count_tile, counts);
    for (size_t tile = 0; tile <= MAX_TILES; tile++)
        if (counts[tile] != (tile < tiles))
            return false;
    return true;
}

/* No tile ends until THREADS of them have begun, so each of those has a thread to itself. */
struct meeting {
    atomic_int arrivals;
    pthread_t thread[MAX_TILES];
    int rounding[MAX_TILES];
    float third[MAX_TILES];
};

static void meet(void *data, size_t tile)
{
    struct meeting *meeting = data;
    volatile float three = 3;
    meeting->thread[tile] = pthread_self();
    meeting->rounding[tile] = fegetround();
    meeting->third[tile] = 1 / three;
    meeting->arrivals++;
    while (meeting->arrivals < THREADS)
        sched_yield();
}

/* The process's threads, or only those that are not asleep. */
static size_t count_threads(bool only_awake)
{
    size_t count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *entry; tasks && (entry = readdir(tasks)) != NULL;) {
        char path[300], state = 'S';
        snprintf(path, sizeof path, "/proc/self/task/%s/stat", entry->d_name);
        FILE *file = entry->d_name[0] == '.' ? NULL : fopen(path, "r");
        if (!file)
            continue;
        if (fscanf(file, "%*s (%*[^)]) %c", &state) == 1 && (!only_awake || state != 'S'))
            count++;
        fclose(file);
    }
    if (tasks)
        closedir(tasks);
    return count;
}

static void no_thread_starts_until_one_is_needed(void **state)
{
    (void)state;
    size_t before = count_threads(false);
    assert_true(runs_each_tile_once(1, 50));
    assert_true(runs_each_tile_once(THREADS, 1));
    assert_int_equal(count_threads(false), before);
    assert_true(runs_each_tile_once(2, 50));
    size_t with_one_worker = count_threads(false); /* TSan adds a thread of its own */
    assert_true(with_one_worker > before);
    assert_true(runs_each_tile_once(1000, 50));
    assert_int_equal(count_threads(false), with_one_worker + THREADS - 2);
}

static void every_tile_runs_once(void **state)
{
    (void)state;
    for (int round = 0; round < 20; round++)
        for (size_t threads = 0; threads <= THREADS + 1; threads++)
            for (size_t tiles = 0; tiles <= MAX_TILES; tiles++)
                assert_true(runs_each_tile_once(threads, tiles));
}

static void each_thread_starts_on_the_same_share_every_call(void **state)
{
    (void)state;
    struct meeting first = {0};
    pool_run(pool, THREADS, THREADS, meet, &first);
    assert_true(pthread_equal(first.thread[0], pthread_self()));
    for (int call = 0; call < 20; call++) {
        struct meeting next = {0};
        pool_run(pool, THREADS, 10 * THREADS, meet, &next);
        for (size_t i = 0; i < THREADS; i++)
            assert_true(pthread_equal(next.thread[10 * i], first.thread[i]));
    }
}

static void stall_on_one_tile(void *done, size_t tile)
{
    while (tile == MAX_TILES / 2 && atomic_load((atomic_int *)done) < MAX_TILES - 1)
        sched_yield();
    atomic_fetch_add((atomic_int *)done, 1);
}

static void others_finish_the_share_of_a_stalled_thread(void **state)
{
    (void)state;
    atomic_int done = 0;
    pool_run(pool, 2, MAX_TILES, stall_on_one_tile, &done);
    assert_int_equal(done, MAX_TILES);
}

static void meet_then_linger(void *data, size_t tile)
{
    meet(data, tile);
    if (tile > 0)
        usleep(5000); /* far longer than the caller spins */
    ((struct meeting *)data)->arrivals++;
}

static void the_caller_waits_for_a_slow_worker(void **state)
{
    (void)state;
    struct meeting meeting = {0};
    pool_run(pool, THREADS, THREADS, meet_then_linger, &meeting);
    assert_int_equal(meeting.arrivals, 2 * THREADS);
}

static void idle_workers_sleep_and_wake_again(void **state)
{
    (void)state;
    for (int call = 0; call < 3; call++) {
        struct meeting meeting = {0};
        pool_run(pool, THREADS, THREADS, meet, &meeting);
        for (int wait = 0; wait < 10000 && count_threads(true) > 1; wait++)
            usleep(1000);
        assert_int_equal(count_threads(true), 1);
    }
}

static void workers_follow_the_callers_rounding(void **state)
{
    (void)state;
    static const int roundings[] = {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST};
    for (size_t i = 0; i < XOVER_COUNT(roundings); i++) {
        struct meeting meeting = {0};
        fesetround(roundings[i]);
        pool_run(pool, THREADS, THREADS, meet, &meeting);
        for (size_t tile = 1; tile < THREADS; tile++) {
            assert_int_equal(meeting.rounding[tile], roundings[i]);
            assert_true(meeting.third[tile] == meeting.third[0]);
        }
    }
}

static void call_again(void *results, size_t tile)
{
    ((bool *)results)[tile] = runs_each_tile_once(THREADS, 30);
}

static void a_task_may_call_its_own_pool(void **state)
{
    (void)state;
    bool results[MAX_TILES] = {false};
    pool_run(pool, THREADS, MAX_TILES, call_again, results);
    for (size_t tile = 0; tile < MAX_TILES; tile++)
        assert_true(results[tile]);
}

static void *call_often(void *unused)
{
    (void)unused;
    for (size_t call = 0; call < 2000; call++)
        if (!runs_each_tile_once(2 + call % THREADS, call % MAX_TILES))
            return NULL;
    return pool;
}

static void sixteen_callers_share_a_pool(void **state)
{
    (void)state;
    pthread_t callers[16];
    size_t right = 0;
    for (size_t i = 0; i < XOVER_COUNT(callers); i++)
        assert_int_equal(pthread_create(&callers[i], NULL, call_often, NULL), 0);
    for (size_t i = 0; i < XOVER_COUNT(callers); i++) {
        void *result;
        pthread_join(callers[i], &result);
        right += result != NULL;
    }
    assert_int_equal(right, XOVER_COUNT(callers));
}

static atomic_bool is_held, may_finish;

static void hold(void *unused, size_t tile)
{
    (void)unused, (void)tile;
    is_held = true;
    while (!may_finish)
        usleep(100);
}

static void *keep_pool_busy(void *unused)
{
    pool_run(pool, THREADS, MAX_TILES, hold, unused);
    return NULL;
}

static bool is_under_tsan(void)
{
#if defined(__SANITIZE_THREAD__)
    return true;
#elif defined(__has_feature)
    return __has_feature(thread_sanitizer);
#else
    return false;
#endif
}

static void a_child_forked_during_a_call_has_a_working_pool(void **state)
{
    (void)state;
    if (is_under_tsan())
        skip(); /* it cannot follow threads that a forked child starts */
    /* Started threads only: one that is still starting can hold a sanitizer's lock at the fork. */
    struct meeting meeting = {0};
    pool_run(pool, THREADS, THREADS, meet, &meeting);
    pthread_t caller;
    assert_int_equal(pthread_create(&caller, NULL, keep_pool_busy, NULL), 0);
    while (!is_held)
        sched_yield();
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        meeting.arrivals = 0;
        pool_run(pool, THREADS, THREADS, meet, &meeting);
        bool is_right = runs_each_tile_once(THREADS, MAX_TILES);
        pool_destroy(pool);
        _exit(is_right ? 0 : 1);
    }
    may_finish = true;
    pthread_join(caller, NULL);
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

static void a_child_may_destroy_a_pool_that_it_never_used(void **state)
{
    (void)state;
    struct meeting meeting = {0};
    pool_run(pool, THREADS, THREADS, meet, &meeting);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        pool_destroy(pool);
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

#define POOL_TEST(test) cmocka_unit_test_setup_teardown(test, create, destroy)

int main(void)
{
    const struct CMUnitTest tests[] = {
        POOL_TEST(no_thread_starts_until_one_is_needed),
        POOL_TEST(every_tile_runs_once),
        POOL_TEST(each_thread_starts_on_the_same_share_every_call),
        POOL_TEST(others_finish_the_share_of_a_stalled_thread),
        POOL_TEST(the_caller_waits_for_a_slow_worker),
        POOL_TEST(idle_workers_sleep_and_wake_again),
        POOL_TEST(workers_follow_the_callers_rounding),
        POOL_TEST(a_task_may_call_its_own_pool),
        POOL_TEST(sixteen_callers_share_a_pool),
        POOL_TEST(a_child_forked_during_a_call_has_a_working_pool),
        POOL_TEST(a_child_may_destroy_a_pool_that_it_never_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
