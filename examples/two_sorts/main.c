/* Sorts arrays of every size with whichever of its own functions is the fastest here. */
#include "sorts.h"

#include <xover/choice.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    OCTAVES = 19,
    LONGEST = 1 << OCTAVES,
    CALLS = 3000
};

#ifdef HAVE_CUDA
#define ALTERNATIVES "radix, insertion, cuda"
#else
#define ALTERNATIVES "radix, insertion"
#endif
static const char *const NAMES[] = {"radix", "insertion", "cuda"};

static xover_choice *sorting;

/* Says which alternative did it. */
static int sort(uint32_t *keys, size_t n)
{
    for (;;) {
        xover_pick pick = xover_choose(sorting, (double)n);
        if (pick.index == 0)
            radix_sort(keys, n);
        else if (pick.index == 1)
            insertion_sort(keys, n);
#ifdef HAVE_CUDA
        else if (!cuda_sort(keys, n)) {
            xover_failed(pick); /* no GPU, perhaps: the next pick is another */
            continue;
        }
#endif
        xover_done(pick);
        return pick.index;
    }
}

static uint32_t next_random(void)
{
    static uint64_t state;
    state = state * 6364136223846793005U + 1;
    return (uint32_t)(state >> 32);
}

int main(void)
{
    static uint32_t keys[LONGEST];
    static size_t picks[OCTAVES][3];
    xover_context *ctx;
    if (xover_open(NULL, &ctx) ||
        xover_choice_create(ctx, "example.sort", ALTERNATIVES, NULL, &sorting)) {
        fprintf(stderr, "%s\n", xover_last_error());
        return EXIT_FAILURE;
    }
    for (int call = 0; call < CALLS; call++) {
        size_t octave = next_random() % OCTAVES, least = (size_t)1 << octave;
        size_t n = least + next_random() % least;
        for (size_t i = 0; i < n; i++)
            keys[i] = next_random();
        picks[octave][sort(keys, n)]++;
        for (size_t i = 1; i < n; i++)
            if (keys[i - 1] > keys[i])
                return EXIT_FAILURE;
    }
    for (size_t octave = 0, earlier = 3; octave < OCTAVES; octave++) {
        size_t usual = 0;
        for (size_t i = 1; i < 3; i++)
            usual = picks[octave][i] > picks[octave][usual] ? i : usual;
        if (usual != earlier)
            printf("from %zu keys: mostly %s\n", (size_t)1 << octave, NAMES[usual]);
        earlier = usual;
    }
    xover_close(ctx);
    return EXIT_SUCCESS;
}
