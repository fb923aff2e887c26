/* The modelled host's threads. The linker sends xover's pool and its staging copies here. A team's
 * members take turns on one real thread, the one whose clock is earliest going first. */
#include "tests/modelled/device.h"

#include "src/backend/cpu/pool.h"
#include "src/memory/relay.h"

#include <math.h>
#include <stdlib.h>
#include <ucontext.h>

enum {
    STACK_BYTES = 256 << 10
};

static struct member {
    ucontext_t context;
    double now_ns; /* INFINITY once it has ended */
    char stack[STACK_BYTES];
} members[MAX_STAGING_THREADS], *running;

static ucontext_t scheduler;
static void (*team_task)(void *, size_t);
static void *team_data;
static double memory_free_ns;

static void give_way(void)
{
    if (running)
        swapcontext(&running->context, &scheduler);
}

static void run_member(void)
{
    team_task(team_data, (size_t)(running - members));
    running = NULL;
}

static void start_member(struct member *member, double now_ns)
{
    getcontext(&member->context);
    member->context.uc_stack = (stack_t){.ss_sp = member->stack, .ss_size = STACK_BYTES};
    member->context.uc_link = &scheduler;
    member->now_ns = now_ns;
    makecontext(&member->context, run_member, 0);
}

void __wrap_pool_run(struct pool *pool, size_t threads, size_t tiles, void (*task)(void *, size_t),
                     void *data);
void __wrap_pool_run(struct pool *pool, size_t threads, size_t tiles, void (*task)(void *, size_t),
                     void *data)
{
    (void)pool;
    if (threads != tiles || threads > MAX_STAGING_THREADS)
        abort(); /* only staging is modelled */
    double end_ns = modelled_now_ns();
    team_task = task;
    team_data = data;
    modelled.on_wait = give_way;
    for (size_t i = 0; i < threads; i++)
        start_member(&members[i], end_ns + (i ? modelled.model.wake_ns : 0));
    for (size_t left = threads; left;) {
        struct member *earliest = members;
        for (size_t i = 1; i < threads; i++)
            earliest = members[i].now_ns < earliest->now_ns ? &members[i] : earliest;
        running = earliest;
        modelled_set_clock(earliest->now_ns);
        swapcontext(&scheduler, &earliest->context);
        end_ns = fmax(end_ns, modelled_now_ns());
        earliest->now_ns = running ? modelled_now_ns() : INFINITY;
        left -= !running;
    }
    modelled_set_clock(end_ns);
}

void __real_rows_copy(char *to, size_t to_stride, const char *from, size_t from_stride,
                      size_t row_bytes, size_t rows);
void __wrap_rows_copy(char *to, size_t to_stride, const char *from, size_t from_stride,
                      size_t row_bytes, size_t rows);
void __wrap_rows_copy(char *to, size_t to_stride, const char *from, size_t from_stride,
                      size_t row_bytes, size_t rows)
{
    double bytes = (double)(row_bytes * rows), now_ns = modelled_now_ns();
    if (!modelled.skips_copies)
        __real_rows_copy(to, to_stride, from, from_stride, row_bytes, rows);
    memory_free_ns = fmax(memory_free_ns, now_ns) + bytes / modelled.model.host_rate;
    modelled_set_clock(fmax(memory_free_ns, now_ns + bytes / modelled.model.thread_rate));
    give_way();
}

size_t __wrap_os_usable_cores(void);
size_t __wrap_os_usable_cores(void)
{
    return modelled.model.cores;
}
