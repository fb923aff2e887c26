/* A fork-join pool in which the caller never waits for a worker that has not begun.
 *
 * Thread i always gets the i-th share of the tiles, so that its data stays in its core's cache. It
 * works from the front of that share, and then takes from the back of the others. All that a worker
 * needs lies in one cache line, its mailbox, which is also the line that it spins on. */
#include "src/backend/cpu/pool.h"
#include "src/os/fork.h"
#include "src/os/os.h"
#include "src/os/thread.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Processors fetch cache lines in pairs. */
    MAILBOX_ALIGNMENT_BYTES = 128,
    /* A few times the cost of sleeping and being woken. */
    SPIN_NS = 100000,
    /* After a sleep this long, calls are sparse, and the workers split one SPIN_NS between them. */
    LONG_SLEEP_NS = 1000000,
    /* A spinning worker offers its core this often, in case another thread is waiting for it. */
    YIELD_PERIOD_NS = 10000,
    /* About a microsecond, so that reading the clock seldom delays a response. */
    PAUSES_PER_CLOCK_READING = 32
};

enum state {
    IDLE,    /* spinning */
    ASLEEP,  /* set by the worker; whoever changes it wakes the worker */
    OFFERED, /* set by the caller, who takes it back if the tiles run out first */
    WORKING, /* set by the worker */
    AWAITED, /* working, and the caller sleeps until it is done */
    STOPPED
};

struct job {
    void (*task)(void *, size_t);
    void *data;
    uint32_t threads;
    uint32_t float_mode;
};

/* Mailbox 0 is the caller's, and has only a share. */
struct mailbox {
    alignas(MAILBOX_ALIGNMENT_BYTES) _Atomic uint32_t state;
    atomic_int core; /* of whichever of caller and worker wrote the state last */
    struct job job;
    size_t first_tile;
    atomic_size_t end_tile;       /* lowered by the other threads */
    _Atomic ptrdiff_t tiles_left; /* lowering it from above 0 claims one tile, at either end */
    struct pool *pool;
    pthread_t thread;
};

struct pool {
    atomic_uint busy_generation; /* 0 when free; an older one was busy only in the parent */
    unsigned workers_generation; /* the workers exist only in that generation's process */
    size_t max_threads;
    size_t threads; /* started so far, counting the caller */
    struct mailbox mailboxes[];
};

/* Rises in each forked child, which inherits the pools but none of their threads. */
static atomic_uint generation = 1;
static bool notices_forks;

static void next_generation(void)
{
    atomic_fetch_add(&generation, 1);
}

OS_AT_LOAD static void watch_forks(void)
{
    notices_forks = os_at_fork(NULL, NULL, next_generation);
}

static bool claim_tile(struct mailbox *mailbox, ptrdiff_t tiles_to_leave)
{
    /* Looking first leaves the line of a finished share unwritten. */
    return atomic_load_explicit(&mailbox->tiles_left, memory_order_relaxed) > tiles_to_leave &&
           atomic_fetch_sub_explicit(&mailbox->tiles_left, 1, memory_order_acquire) > 0;
}

static void run_tiles(struct mailbox *mailboxes, size_t self, struct job job)
{
    for (size_t tile = mailboxes[self].first_tile; claim_tile(&mailboxes[self], 0); tile++)
        job.task(job.data, tile);
    for (size_t other = self + 1; other < self + job.threads; other++) {
        struct mailbox *mailbox = &mailboxes[other < job.threads ? other : other - job.threads];
        /* A thread that has begun keeps its last tile: on a short call, moving the tile's data to
         * another core and back costs more than the wait. */
        while (claim_tile(mailbox, mailbox == mailboxes || atomic_load(&mailbox->state) != OFFERED))
            job.task(job.data,
                     atomic_fetch_sub_explicit(&mailbox->end_tile, 1, memory_order_relaxed) - 1);
    }
}

static bool change_state(struct mailbox *mailbox, uint32_t from, uint32_t to)
{
    return atomic_compare_exchange_strong(&mailbox->state, &from, to);
}

static bool shares_core(const struct mailbox *mailbox)
{
    int core = os_current_core();
    return core >= 0 && core == atomic_load_explicit(&mailbox->core, memory_order_relaxed);
}

/* Spins for about a microsecond at most; true if the mailbox has left the state. */
static bool leaves_state(const struct mailbox *mailbox, uint32_t state)
{
    for (int i = 0; i < PAUSES_PER_CLOCK_READING; i++) {
        if (atomic_load_explicit(&mailbox->state, memory_order_acquire) != state)
            return true;
        os_pause();
    }
    return false;
}

static bool spin_for_offer(const struct mailbox *mailbox, uint64_t spin_ns)
{
    if (leaves_state(mailbox, IDLE))
        return true;
    uint64_t start_ns = os_now_ns(), yield_at_ns = YIELD_PERIOD_NS;
    while (!leaves_state(mailbox, IDLE)) {
        uint64_t spun_ns = os_now_ns() - start_ns;
        if (spun_ns >= spin_ns)
            return false;
        if (spun_ns >= yield_at_ns) {
            os_yield();
            yield_at_ns = spun_ns + YIELD_PERIOD_NS;
        }
    }
    return true;
}

/* Returns how long it slept. */
static uint64_t sleep_for_offer(struct mailbox *mailbox)
{
    uint64_t start_ns = os_now_ns();
    if (change_state(mailbox, IDLE, ASLEEP))
        while (atomic_load(&mailbox->state) == ASLEEP)
            os_sleep_on(&mailbox->state, ASLEEP);
    return os_now_ns() - start_ns;
}

static void *work(void *data)
{
    struct mailbox *mailbox = data, *mailboxes = mailbox->pool->mailboxes;
    size_t self = (size_t)(mailbox - mailboxes);
    uint64_t spin_ns = SPIN_NS;
    size_t workers = self;
    for (;;) {
        if (spin_for_offer(mailbox, spin_ns))
            spin_ns = SPIN_NS;
        else
            spin_ns = sleep_for_offer(mailbox) < LONG_SLEEP_NS ? SPIN_NS : SPIN_NS / workers;
        if (!change_state(mailbox, OFFERED, WORKING)) {
            if (atomic_load(&mailbox->state) == STOPPED)
                return NULL;
            continue;
        }
        bool is_on_callers_core = shares_core(mailbox);
        atomic_store_explicit(&mailbox->core, os_current_core(), memory_order_relaxed);
        workers = mailbox->job.threads - 1;
        if (os_float_mode() != mailbox->job.float_mode)
            os_set_float_mode(mailbox->job.float_mode);
        run_tiles(mailboxes, self, mailbox->job);
        if (atomic_exchange(&mailbox->state, IDLE) == AWAITED)
            os_wake(&mailbox->state);
        if (is_on_callers_core)
            os_yield();
    }
}

static void tell_worker(struct mailbox *mailbox, uint32_t state)
{
    if (atomic_exchange(&mailbox->state, state) == ASLEEP)
        os_wake(&mailbox->state);
}

/* Afterwards the worker no longer touches the job, and what it wrote is visible. */
static void join_worker(struct mailbox *mailbox)
{
    if (atomic_load_explicit(&mailbox->state, memory_order_acquire) == OFFERED &&
        change_state(mailbox, OFFERED, IDLE))
        return;
    if (leaves_state(mailbox, WORKING))
        return;
    /* Spinning would only keep a worker that is on this core from finishing. */
    if (!shares_core(mailbox))
        for (uint64_t start_ns = os_now_ns(); os_now_ns() - start_ns < SPIN_NS;)
            if (leaves_state(mailbox, WORKING))
                return;
    if (change_state(mailbox, WORKING, AWAITED))
        while (atomic_load(&mailbox->state) == AWAITED)
            os_sleep_on(&mailbox->state, AWAITED);
}

static bool acquire(struct pool *pool)
{
    unsigned now = atomic_load_explicit(&generation, memory_order_relaxed);
    if (atomic_load_explicit(&pool->busy_generation, memory_order_relaxed) == now ||
        atomic_exchange_explicit(&pool->busy_generation, now, memory_order_acquire) == now)
        return false;
    if (pool->workers_generation != now) {
        pool->workers_generation = now;
        pool->threads = 1;
        memset(pool->mailboxes, 0, pool->max_threads * sizeof *pool->mailboxes);
    }
    return true;
}

/* Returns how many of the threads there are. */
static size_t start_threads(struct pool *pool, size_t threads)
{
    for (; pool->threads < threads; pool->threads++) {
        struct mailbox *mailbox = &pool->mailboxes[pool->threads];
        mailbox->pool = pool;
        if (!os_thread_start(&mailbox->thread, work, mailbox))
            return pool->threads;
    }
    return threads;
}

static void run_job(struct mailbox *mailboxes, struct job job, size_t tiles)
{
    size_t share = tiles / job.threads, longer_shares = tiles % job.threads, first_tile = 0;
    int core = os_current_core();
    for (size_t i = 0; i < job.threads; i++) {
        struct mailbox *mailbox = &mailboxes[i];
        size_t count = share + (i < longer_shares);
        mailbox->job = job;
        mailbox->first_tile = first_tile;
        first_tile += count;
        atomic_store_explicit(&mailbox->core, core, memory_order_relaxed);
        atomic_store_explicit(&mailbox->end_tile, first_tile, memory_order_relaxed);
        atomic_store_explicit(&mailbox->tiles_left, (ptrdiff_t)count, memory_order_release);
        if (i > 0)
            tell_worker(mailbox, OFFERED);
    }
    run_tiles(mailboxes, 0, job);
    for (size_t i = 1; i < job.threads; i++)
        join_worker(&mailboxes[i]);
}

void pool_run(struct pool *pool, size_t threads, size_t tiles, void (*task)(void *, size_t),
              void *data)
{
    if (threads > tiles)
        threads = tiles;
    if (threads > pool->max_threads)
        threads = pool->max_threads;
    if (threads < 2 || !acquire(pool)) {
        for (size_t tile = 0; tile < tiles; tile++)
            task(data, tile);
        return;
    }
    struct job job = {task, data, (uint32_t)start_threads(pool, threads), os_float_mode()};
    run_job(pool->mailboxes, job, tiles);
    atomic_store_explicit(&pool->busy_generation, 0, memory_order_release);
}

struct pool *pool_create(size_t max_threads)
{
    enum {
        MOST_THREADS = 8192 /* Linux supports no more cores */
    };
    if (max_threads > MOST_THREADS)
        max_threads = MOST_THREADS;
    size_t bytes = sizeof(struct pool) + max_threads * sizeof(struct mailbox);
    struct pool *pool = notices_forks ? aligned_alloc(alignof(struct pool), bytes) : NULL;
    if (pool) {
        memset(pool, 0, sizeof *pool);
        pool->max_threads = max_threads;
    }
    return pool;
}

void pool_destroy(struct pool *pool)
{
    if (pool && pool->workers_generation == atomic_load(&generation)) {
        for (size_t i = 1; i < pool->threads; i++)
            tell_worker(&pool->mailboxes[i], STOPPED);
        for (size_t i = 1; i < pool->threads; i++)
            pthread_join(pool->mailboxes[i].thread, NULL);
    }
    free(pool);
}
