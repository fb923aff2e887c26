/* Times the generated CPU code beside a hand-written loop, on one thread and in cache. */
#include "timing.h"

#include "saxpy.xover.h"

#include <stdio.h>
#include <time.h>
#include <xover/describe.h>

enum {
    MAX_LENGTH = 65536,       /* 512 KiB for both arrays */
    ITEMS_A_SAMPLE = 1 << 22, /* long enough to hide the clock */
    ROUNDS = 101
};

enum contender {
    HAND_WRITTEN,
    GENERATED,  /* the variant that xover chooses, called directly */
    DISPATCHED, /* saxpy(), with its checks and its decision */
    CONTENDER_COUNT
};

static _Alignas(64) float x[MAX_LENGTH], y[MAX_LENGTH];

static double now_ns(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)(now.tv_sec % 100000) * 1e9 + (double)now.tv_nsec;
}

static double sample_ns(xover_context *ctx, enum contender contender,
                        const xover_decision *decision, uint64_t n)
{
    const xover_variant *variant = &saxpy_kernel()->variants[decision->variant];
    const xover_value arguments[] = {xover_f32(2), xover_array(x), xover_array(y)};
    const xover_work work = {&n, arguments, .parameters = decision->parameters};
    const uint64_t calls = ITEMS_A_SAMPLE / n;
    const double start_ns = now_ns();
    for (uint64_t call = 0; call < calls; call++) {
        if (contender == HAND_WRITTEN)
            hand_written_saxpy(n, 2, x, y);
        else if (contender == GENERATED)
            variant->function(&work, 0, n);
        else
            saxpy(ctx, n, 2, x, y);
    }
    return (now_ns() - start_ns) / (double)calls;
}

xover_status print_times(xover_context *ctx)
{
    for (size_t i = 0; i < MAX_LENGTH; i++)
        x[i] = y[i] = 1;
    printf("%8s %16s %16s %16s  %s\n", "n", "hand-written ns", "generated", "dispatched",
           "schedule");
    for (uint64_t n = 1024; n <= MAX_LENGTH; n *= 4) {
        const xover_call_options options = {sizeof options, .device = "cpu",
                                            .schedule = "threads=1"};
        xover_decision decision = {.struct_size = sizeof decision};
        xover_status status = xover_decide(ctx, saxpy_kernel(), &n, NULL, &options, &decision);
        if (status != XOVER_OK)
            return status;
        /* Interleaved, so that a busy moment slows all alike. */
        double best_ns[CONTENDER_COUNT];
        for (int round = 0; round < ROUNDS; round++) {
            for (enum contender contender = 0; contender < CONTENDER_COUNT; contender++) {
                double ns = sample_ns(ctx, contender, &decision, n);
                if (round == 0 || ns < best_ns[contender])
                    best_ns[contender] = ns;
            }
        }
        printf("%8zu %16.0f %8.0f (%.2fx) %8.0f (%.2fx)  %s\n", (size_t)n, best_ns[HAND_WRITTEN],
               best_ns[GENERATED], best_ns[GENERATED] / best_ns[HAND_WRITTEN], best_ns[DISPATCHED],
               best_ns[DISPATCHED] / best_ns[HAND_WRITTEN], decision.schedule);
    }
    return XOVER_OK;
}
