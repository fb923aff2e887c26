/* One choice under many threads, reloads, saves and forks. Also run under ThreadSanitizer. */
#include "tests/learn/support.h"

#include "src/runtime/choice_state.h"

#include <xover/tuner.h>

#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 8,
    CALLS = 4000
};

static _Thread_local uint64_t own_ns;
static xover_choice *choice;
static _Atomic int finished;

static uint64_t own_clock(void)
{
    return own_ns;
}

/* The second alternative is the faster. Returns how many calls it got. */
static size_t call_often(uint64_t seed, double least, size_t calls)
{
    size_t second = 0;
    for (size_t i = 0; i < calls; i++) {
        double size = least * pow(100, planted_uniform(&seed));
        xover_pick pick = xover_choose(choice, size);
        own_ns += (uint64_t)(pick.index ? size : 3 * size);
        second += (size_t)pick.index;
        xover_done(pick);
    }
    return second;
}

static void *work(void *seed)
{
    call_often(*(const uint64_t *)seed, 1e5, CALLS);
    finished++;
    return NULL;
}

static void threads_share_what_they_learn(void **state)
{
    (void)state;
    xover_context *ctx = open_on("x.db");
    assert_int_equal(xover_choice_create(ctx, "test.shared", "slow, fast", NULL, &choice),
                     XOVER_OK);
    choice->clock = own_clock;
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        seeds[i] = i << 32;
        assert_int_equal(pthread_create(&threads[i], NULL, work, &seeds[i]), 0);
    }
    do {
        /* A child whose learner was left locked could never learn these new sizes. */
        pid_t child = fork();
        if (child == 0)
            _exit(call_often(1, 1e9, 1000) > 800 ? 0 : 1);
        int outcome = -1;
        assert_int_equal(waitpid(child, &outcome, 0), child);
        assert_int_equal(outcome, 0);
        assert_int_equal(xover_save(ctx), XOVER_OK);
        assert_int_equal(xover_reload(ctx), XOVER_OK);
    } while (finished < THREADS);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    call_often(2, 1e5, 1000);
    assert_true(call_often(3, 1e5, 1000) > 800);
    xover_close(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SCRATCH_TEST(threads_share_what_they_learn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
