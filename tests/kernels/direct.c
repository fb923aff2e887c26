/* Calls every CPU function of every built-in kernel directly, tile by tile, on arrays that touch
 * unreadable pages and are not even aligned to their elements.
 *
 * It needs only the C library, so that it can be built for another processor and emulated.
 *
 *     test_kernels_direct [MAX_SIZE [RANDOM_TRIALS]] */
#include "kernels/builtin.h"
#include "src/core/status.h"
#include "src/os/os.h"
#include "tests/kernels/trials.h"
#include "tuner/inputs.h"
#include "tuner/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FILLER = 0xa5,
    SCHEDULES_A_TRIAL = 3
};

enum placement {
    AFTER_A_FENCE,
    BEFORE_A_FENCE,
    OFF_BY_BYTES,
    PLACEMENT_COUNT
};

/* A copy of an array, in pages that lie between two unreadable ones. */
struct fenced {
    unsigned char *pages, *data;
    size_t bytes, stride;
};

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static void *or_exit(void *memory)
{
    if (!memory || memory == MAP_FAILED) {
        perror("allocating");
        exit(EXIT_FAILURE);
    }
    return memory;
}

static struct fenced fence_in(xover_value array, struct extent extent, enum placement placement)
{
    size_t page = page_bytes(), skew = placement == OFF_BY_BYTES;
    struct fenced copy = {.stride = (array.stride ? array.stride : extent.row_bytes) + skew};
    size_t used = extent.rows ? (extent.rows - 1) * copy.stride + extent.row_bytes : 0;
    copy.bytes = (used + skew) / page * page + page;
    copy.pages =
        or_exit(mmap(NULL, copy.bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    copy.pages += page;
    mprotect(copy.pages, copy.bytes, PROT_READ | PROT_WRITE);
    memset(copy.pages, FILLER, copy.bytes);
    copy.data = copy.pages + (placement == BEFORE_A_FENCE ? copy.bytes - used : skew);
    for (size_t row = 0; row < extent.rows; row++)
        memcpy(copy.data + row * copy.stride, (char *)array.data + row * array.stride,
               extent.row_bytes);
    return copy;
}

/* Copies the rows back and frees the pages. False if anything else in them was written. */
static bool fence_out(const struct fenced *copy, xover_value array, struct extent extent)
{
    for (size_t row = 0; row < extent.rows; row++) {
        memcpy((char *)array.data + row * array.stride, copy->data + row * copy->stride,
               extent.row_bytes);
        memset(copy->data + row * copy->stride, FILLER, extent.row_bytes);
    }
    bool intact =
        copy->pages[0] == FILLER && memcmp(copy->pages, copy->pages + 1, copy->bytes - 1) == 0;
    munmap(copy->pages - page_bytes(), copy->bytes + 2 * page_bytes());
    return intact || fail(false, "wrote outside the rows of an array");
}

/* Last tile first, so that one which writes into its successor's part is caught. */
static void run_tiles(const struct description *description, const struct schedule *schedule,
                      xover_work work)
{
    const struct variant *variant = &description->variants[schedule->variant];
    int64_t variables[VARIABLE_COUNT];
    schedule_variables(description, schedule, work.shape, variables);
    size_t items = (size_t)formula_value(&variant->items, variables, 1);
    size_t threads = schedule_threads(description, schedule);
    int64_t share = (int64_t)((items + threads - 1) / threads);
    if (variant->tile_index != NONE)
        share = schedule->parameters[variant->tile_index];
    share = formula_value(&variant->tile_items, variables, share);
    size_t tile = share > 0 ? (size_t)share : 1, tiles = (items + tile - 1) / tile;
    char *partials = or_exit(calloc(tiles + 1, variant->given->partial_bytes + 1));
    for (size_t i = tiles; i-- > 0;) {
        work.partial = partials + i * variant->given->partial_bytes;
        variant->given->function(&work, i * tile, i + 1 == tiles ? items : (i + 1) * tile);
    }
    if (variant->given->combine)
        variant->given->combine(&work, partials, tiles);
    free(partials);
}

static bool run_fenced(struct trial *trial, const struct schedule *schedule,
                       enum placement placement)
{
    const struct description *description = trial->description;
    struct fenced copies[XOVER_MAX_ARGUMENTS] = {0};
    xover_value arguments[XOVER_MAX_ARGUMENTS];
    trial_reset(trial);
    for (size_t i = 0; i < description->argument_count; i++) {
        if (trial->arrays[i].bytes)
            copies[i] = fence_in(trial->arguments[i], trial->extents.of[i], placement);
    }
    for (size_t i = 0; i < description->argument_count; i++) {
        const struct fenced *copy = &copies[argument_owner(description, trial->setting.shape, i)];
        arguments[i] = copy->data ? xover_rows(copy->data, copy->stride) : trial->arguments[i];
    }
    run_tiles(description, schedule,
              (xover_work){.shape = trial->setting.shape,
                           .arguments = arguments,
                           .parameters = schedule->parameters});
    bool intact = true;
    for (size_t i = 0; i < description->argument_count; i++) {
        if (copies[i].data)
            intact &= fence_out(&copies[i], trial->arguments[i], trial->extents.of[i]);
    }
    return intact && trial_has_right_outputs(trial) && trial_kept_within_bounds(trial);
}

struct tally {
    size_t calls, wrong;
};

static void check_trial(struct trial *trial, struct deck *deck, struct tally *tally)
{
    const struct description *description = trial->description;
    for (size_t round = 0; round < SCHEDULES_A_TRIAL; round++) {
        const struct schedule *schedule = deck_deal(deck, description, trial->setting.shape);
        if (!schedule)
            return;
        enum placement placement =
            (enum placement)((round + trial->setting.seed) % PLACEMENT_COUNT);
        tally->calls++;
        if (run_fenced(trial, schedule, placement))
            continue;
        char text[SCHEDULE_TEXT_BYTES], shape[SHAPE_TEXT_BYTES];
        schedule_format(description, schedule, text);
        shape_format(description, trial->setting.shape, shape);
        printf("%s, %s, at %s, placement %d: %s\n", description->kernel->name, text, shape,
               (int)placement, xover_last_error());
        tally->wrong++;
    }
}

static struct tally check_kernel(const struct description *description, double max_size,
                                 size_t random_count)
{
    static struct trial_setting settings[MAX_TRIALS + XOVER_MAX_ARGUMENTS];
    size_t count = list_trials(description, max_size, random_count, settings);
    for (size_t i = 0; i < description->argument_count; i++)
        count += tall_trial(description, i, &settings[count]);

    struct tally tally = {0};
    struct deck decks[MAX_VARIANTS] = {0};
    for (size_t i = 0; i < description->variant_count; i++) {
        const xover_variant *variant = description->variants[i].given;
        if (variant->function && variant->vector_unit <= os_vector_unit())
            tally.wrong += !deck_create(description, i, &decks[i]);
    }
    for (size_t i = 0; i < count; i++) {
        struct trial *trial;
        trial_create(description, &settings[i], &trial);
        or_exit(trial);
        for (size_t variant = 0; !trial->extents.is_empty && variant < description->variant_count;
             variant++)
            check_trial(trial, &decks[variant], &tally);
        trial_destroy(trial);
    }
    for (size_t i = 0; i < description->variant_count; i++)
        deck_destroy(&decks[i]);
    return tally;
}

int main(int argc, char **argv)
{
    double max_size = argc > 1 ? strtod(argv[1], NULL) : 300000;
    size_t random_count = argc > 2 ? strtoul(argv[2], NULL, 10) : 40;
    int status = EXIT_SUCCESS;
    const xover_kernel *kernels[MAX_BUILT_IN_KERNELS];
    const size_t count = list_every_built_in_kernel(kernels);
    for (const xover_kernel **kernel = kernels; kernel < kernels + count; kernel++) {
        struct description *description;
        if (description_create(*kernel, &description) != XOVER_OK) {
            puts(xover_last_error());
            return EXIT_FAILURE;
        }
        struct tally tally = check_kernel(description, max_size, random_count);
        printf("%s: %zu calls, %zu wrong\n", (*kernel)->name, tally.calls, tally.wrong);
        fflush(stdout);
        if (tally.wrong > 0 || tally.calls == 0)
            status = EXIT_FAILURE;
        description_destroy(description);
    }
    return status;
}
