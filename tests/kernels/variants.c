/* Checks every variant of every built-in kernel against its reference, on one device.
 *
 *     test_kernels_cpu [DEVICE [MAX_SIZE [RANDOM_TRIALS [tall|short [KERNEL]]]]] */
#include "kernels/builtin.h"
#include "src/os/os.h"
#include "src/runtime/context.h"
#include "src/runtime/fit.h"
#include "tests/kernels/trials.h"
#include "tuner/labels.h"

#include <xover/kernels.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    MAX_KERNELS = 64,
    CPU_SCHEDULES_A_TRIAL = 3 /* they cost far less than making the trial does */
};

static struct {
    const char *device;
    xover_backend backend;
    double max_size;
    size_t random_count;
    bool tall, has_double;
    xover_context *ctx;
    struct verifier *verifier;
} run;

/* One kernel's variants on the device. Those that are not checked have empty decks. */
struct check {
    struct description *description;
    struct deck decks[MAX_VARIANTS];
    size_t right_counts[MAX_VARIANTS];
    size_t wrong_count;
};

/* Libraries for GPUs are too slow to start, or cannot run, on what stands in for one. */
static bool is_checked(const xover_variant *variant)
{
    bool is_gpu_library = variant->callback && variant->backend != XOVER_CPU;
    if (variant->backend != run.backend || variant->vector_unit > os_vector_unit() ||
        (is_gpu_library && !getenv("XOVER_TEST_REAL_GPU")))
        return false;
    return !variant->library_version || variant->library_version();
}

static void check_schedule(struct check *check, const struct schedule *schedule,
                           struct trial *trial)
{
    if (verify_trial(run.verifier, schedule, trial) == VERDICT_RIGHT) {
        check->right_counts[schedule->variant]++;
        return;
    }
    char text[SCHEDULE_TEXT_BYTES];
    schedule_format(check->description, schedule, text);
    print_error("%s, %s, %s: %s\n", check->description->kernel->name, run.device, text,
                xover_last_error());
    check->wrong_count++;
}

static void check_setting(struct check *check, const struct trial_setting *setting)
{
    struct trial *trial;
    assert_int_equal(trial_create(check->description, setting, &trial), XOVER_OK);
    size_t rounds = run.backend == XOVER_CPU ? CPU_SCHEDULES_A_TRIAL : 1;
    for (size_t variant = 0; variant < check->description->variant_count; variant++) {
        for (size_t round = 0; round < rounds; round++) {
            const struct schedule *schedule =
                deck_deal(&check->decks[variant], check->description, setting->shape);
            if (schedule)
                check_schedule(check, schedule, trial);
        }
    }
    trial_destroy(trial);
}

/* Every schedule once, on a shape that gives it several tiles, as far as the size allows. */
static void check_whole_deck(struct check *check, const struct deck *deck)
{
    for (size_t i = 0; i < deck->count; i++) {
        struct trial_setting setting;
        struct trial *trial;
        if (!trial_spanning(check->description, &deck->schedules[i], 0, run.max_size, 0, i,
                            &setting))
            continue;
        assert_int_equal(trial_create(check->description, &setting, &trial), XOVER_OK);
        check_schedule(check, &deck->schedules[i], trial);
        trial_destroy(trial);
    }
}

/* The schedule that asks for the tallest grid, and of those the one with the smallest groups. */
static const struct schedule *tallest(const struct description *description,
                                      const struct deck *deck, const uint64_t *shape)
{
    const struct schedule *best = NULL;
    int64_t best_height = 0, best_width = 0;
    for (size_t i = 0; i < deck->count; i++) {
        const struct schedule *schedule = &deck->schedules[i];
        const struct launch_formulas *launch = description->variants[schedule->variant].launches;
        int64_t variables[VARIABLE_COUNT];
        schedule_variables(description, schedule, shape, variables);
        int64_t height = formula_value(&launch->groups[1], variables, 1);
        int64_t width = formula_value(&launch->group_size[0], variables, 1);
        if (schedule_accepts(description, schedule, shape) &&
            (height > best_height || (height == best_height && width <= best_width))) {
            best = schedule;
            best_height = height;
            best_width = width;
        }
    }
    return best;
}

static void check_tall_arrays(struct check *check)
{
    const struct description *description = check->description;
    struct trial_setting setting, previous = {0};
    for (size_t argument = 0; argument < description->argument_count; argument++) {
        if (!tall_trial(description, argument, &setting) ||
            memcmp(setting.shape, previous.shape, sizeof setting.shape) == 0)
            continue;
        previous = setting;
        struct trial *trial;
        assert_int_equal(trial_create(description, &setting, &trial), XOVER_OK);
        for (size_t variant = 0; variant < description->variant_count; variant++) {
            const struct schedule *schedule =
                tallest(description, &check->decks[variant], setting.shape);
            if (schedule)
                check_schedule(check, schedule, trial);
        }
        trial_destroy(trial);
    }
}

/* Such a schedule would only take the turn of one that can be checked. */
static void drop_what_never_fits(const struct description *description, struct deck *deck)
{
    uint64_t shape[XOVER_MAX_DIMENSIONS] = {0};
    assert_true(series_shape(description, 0, description->series[0].given->min_size, shape));
    size_t kept = 0;
    for (size_t i = 0; i < deck->count; i++)
        if (!schedule_never_fits(run.ctx, description->kernel, shape, run.device,
                                 &deck->schedules[i]))
            deck->schedules[kept++] = deck->schedules[i];
    deck->count = kept;
}

/* Each variant takes each route, by turns on the host's arrays and on the device's own. */
static void check_routes(struct check *check)
{
    static const struct route routes[] = {{.parts = 2},
                                          {.parts = 7},
                                          {.parts = 3, .pinned = 1},
                                          {.parts = 3, .staging = 2},
                                          {.staging = 2, .block_kb = 2},
                                          {.staging = 1, .zero_copy = 1},
                                          {.parts = 5, .staging = 2, .zero_copy = 1},
                                          {.zero_copy = 1, .pinned = 1},
                                          {.parts = 3, .zero_copy = 1, .pinned = 1}};
    for (size_t i = 0; i < XOVER_COUNT(routes) * (1 + run.random_count / 5); i++) {
        struct trial_setting setting;
        struct trial *trial;
        /* In a short run, the kernels share the routes out between them. */
        bool is_left_out = !run.tall && (i + strlen(check->description->kernel->name)) % 3;
        if (is_left_out || !trial_random(check->description, run.max_size / 2, i, &setting))
            continue;
        setting.from_host = i != 0 && i != XOVER_COUNT(routes) + 1;
        assert_int_equal(trial_create(check->description, &setting, &trial), XOVER_OK);
        for (size_t variant = 0; variant < check->description->variant_count; variant++) {
            const struct schedule *dealt =
                deck_deal(&check->decks[variant], check->description, setting.shape);
            if (!dealt)
                continue;
            struct schedule schedule = *dealt;
            schedule.route = routes[i % XOVER_COUNT(routes)];
            if (schedule.route.staging && getenv("OCLGRIND_DATA_RACES"))
                schedule.route.staging = 1; /* Oclgrind aborts if two threads launch at once */
            assert_true(check->description->variants[variant].divides);
            check_schedule(check, &schedule, trial);
        }
        trial_destroy(trial);
    }
}

static void every_variant_matches_the_reference(void **state)
{
    const xover_kernel *kernel = *state;
    struct check check = {0};
    if (description_create(kernel, &check.description) != XOVER_OK)
        fail_msg("%s", xover_last_error());
    if (check.description->variants[0].needs_double && !run.has_double) {
        description_destroy(check.description);
        skip();
    }
    size_t checked_count = 0;
    for (size_t i = 0; i < kernel->variant_count; i++) {
        if (is_checked(&kernel->variants[i])) {
            assert_true(deck_create(check.description, i, &check.decks[i]));
            drop_what_never_fits(check.description, &check.decks[i]);
            checked_count++;
        }
    }
    assert_true(checked_count > 0);

    static struct trial_setting settings[MAX_TRIALS];
    size_t count = list_trials(check.description, run.max_size, run.random_count, settings);
    for (size_t i = 0; i < count; i++)
        check_setting(&check, &settings[i]);
    for (size_t i = 0; i < kernel->variant_count; i++)
        check_whole_deck(&check, &check.decks[i]);
    if (run.tall)
        check_tall_arrays(&check);
    if (run.backend != XOVER_CPU)
        check_routes(&check);

    size_t run_count = 0;
    for (size_t i = 0; i < kernel->variant_count; i++) {
        run_count += check.right_counts[i] > 0;
        deck_destroy(&check.decks[i]);
    }
    description_destroy(check.description);
    assert_int_equal(check.wrong_count, 0);
    assert_int_equal(run_count, checked_count);
}

static int open_device(void **state)
{
    (void)state;
    xover_options options = {.struct_size = sizeof options, .database = ""};
    size_t index;
    struct device_state *device;
    if (label_read(run.device, &run.backend, &index) &&
        xover_open(&options, &run.ctx) == XOVER_OK &&
        device_named(&run.ctx->devices, run.device, &device) == XOVER_OK &&
        verifier_create(run.ctx, run.device, &run.verifier) == XOVER_OK) {
        run.has_double = device->info.has_double;
        return 0;
    }
    print_error("cannot use %s: %s\n", run.device, xover_last_error());
    return -1;
}

static int close_device(void **state)
{
    (void)state;
    verifier_destroy(run.verifier);
    xover_close(run.ctx);
    return 0;
}

int main(int argc, char **argv)
{
    run.device = argc > 1 ? argv[1] : "cpu";
    run.max_size = argc > 2 ? strtod(argv[2], NULL) : 300000;
    run.random_count = argc > 3 ? strtoul(argv[3], NULL, 10) : 24;
    run.tall = argc <= 4 || strcmp(argv[4], "tall") == 0;

    static struct CMUnitTest tests[MAX_KERNELS];
    static char names[MAX_KERNELS][MAX_KERNEL_NAME_LENGTH + 32];
    size_t count = 0;
    /* On a device, BLAS's other routines have only libraries, which tests/blas checks. */
    const xover_kernel *every[MAX_BUILT_IN_KERNELS + 1] = {0};
    list_every_built_in_kernel(every);
    for (const xover_kernel *const *kernel =
             strcmp(run.device, "cpu") == 0 ? every : xover_builtin_kernels();
         *kernel && count < MAX_KERNELS; kernel++) {
        if (argc > 5 && strcmp(argv[5], (*kernel)->name) != 0)
            continue;
        snprintf(names[count], sizeof names[count], "%s_matches_its_reference", (*kernel)->name);
        tests[count] = (struct CMUnitTest){.name = names[count],
                                           .test_func = every_variant_matches_the_reference,
                                           .initial_state = (void *)*kernel};
        count++;
    }
    return count == 0 ||
           _cmocka_run_group_tests(run.device, tests, count, open_device, close_device) != 0;
}
