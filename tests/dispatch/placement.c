/* Pipeline placement against exhaustive search, which has a transfer model of its own. */
#include "src/dispatch/placement.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum {
    DEVICES = 3,
    MOST_STAGES = 7,
    ARRAYS = 5,
    PROBLEMS = 2000,
    LONG_STAGES = 256,
    TILES = LONG_STAGES / 2
};

static uint64_t seed = 1;

static uint32_t below(uint32_t limit)
{
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(seed >> 33) % limit;
}

static struct transfer_point rates[DEVICES][DIRECTION_COUNT]; /* of one byte */
static struct snapshot_device stored_devices[DEVICES];
static struct device_facts devices[DEVICES];
static struct placement_stage stages[LONG_STAGES];
static struct placement_array arrays[LONG_STAGES + 1];

static struct placement_problem random_problem(void)
{
    for (size_t device_id = 0; device_id < DEVICES; device_id++) {
        for (size_t way = 0; way < DIRECTION_COUNT; way++) {
            rates[device_id][way] = (struct transfer_point){1, 1 + below(5)};
            stored_devices[device_id].transfers[way][HOST_PAGEABLE] =
                (struct transfer_curve){&rates[device_id][way], 1};
        }
        devices[device_id].results = &stored_devices[device_id];
    }
    for (size_t i = 0; i < ARRAYS; i++)
        arrays[i] = (struct placement_array){
            {device_bit(below(DEVICES)) | below(2), (int16_t)((int)below(DEVICES + 1) - 1), 0},
            1 + below(20)};
    size_t count = 1 + below(MOST_STAGES);
    for (struct placement_stage *stage = stages; stage < stages + count; stage++) {
        stage->devices = below(3) ? (1 << DEVICES) - 1 : 1 + below((1 << DEVICES) - 1);
        for (size_t device_id = 0; device_id < DEVICES; device_id++)
            stage->run_ns[device_id] = below(200);
        stage->use_count = 1 + below(3);
        for (size_t i = 0, first = below(ARRAYS); i < stage->use_count; i++) {
            stage->uses[i].array = (first + i) % ARRAYS;
            stage->uses[i].access = (xover_access)(1 + below(3));
        }
    }
    return (struct placement_problem){devices, stages, count, arrays, ARRAYS};
}

/* Data goes from one device to another by way of the host. */
static double bring(size_t array, uint32_t *holders, size_t device_id)
{
    double ns_per_byte = 0;
    if (*holders & device_bit(device_id))
        return 0;
    if (!(*holders & HOST))
        ns_per_byte += rates[first_device(*holders)][DOWNLOAD].ns;
    if (device_id != CPU_ID)
        ns_per_byte += rates[device_id][UPLOAD].ns;
    *holders |= HOST | device_bit(device_id);
    return ns_per_byte * arrays[array].bytes;
}

static double cost_of(size_t stage_count, size_t array_count, const uint8_t *placed)
{
    uint32_t holders[XOVER_COUNT(arrays)];
    bool is_written[XOVER_COUNT(arrays)] = {false};
    double total_ns = 0;
    for (size_t i = 0; i < array_count; i++)
        holders[i] = arrays[i].location.current;
    for (size_t k = 0; k < stage_count; k++) {
        if (!(stages[k].devices & device_bit(placed[k])))
            return INFINITY;
        total_ns += stages[k].run_ns[placed[k]];
        for (size_t i = 0; i < stages[k].use_count; i++) {
            size_t array = stages[k].uses[i].array;
            if (stages[k].uses[i].access & XOVER_READ)
                total_ns += bring(array, &holders[array], placed[k]);
            if (stages[k].uses[i].access & XOVER_WRITE) {
                holders[array] = device_bit(placed[k]);
                is_written[array] = true;
            }
        }
    }
    for (size_t i = 0; i < array_count; i++)
        if (is_written[i] && arrays[i].location.home != NONE)
            total_ns += bring(i, &holders[i], (size_t)arrays[i].location.home);
    return total_ns;
}

static double least_cost(size_t stage_count, uint8_t *placed, size_t next)
{
    if (next == stage_count)
        return cost_of(stage_count, ARRAYS, placed);
    double least_ns = INFINITY;
    for (placed[next] = 0; placed[next] < DEVICES; placed[next]++)
        least_ns = fmin(least_ns, least_cost(stage_count, placed, next + 1));
    return least_ns;
}

/* Costs are small whole numbers, so sums are exact. */
static void placement_equals_exhaustive_search(void **state)
{
    (void)state;
    for (size_t i = 0; i < PROBLEMS; i++) {
        struct placement_problem problem = random_problem();
        uint8_t solved[MOST_STAGES], tried[MOST_STAGES];
        double total_ns = placement_solve(&problem, solved);
        assert_true(isfinite(total_ns));
        assert_int_equal(total_ns, least_cost(problem.stage_count, tried, 0));
        assert_int_equal(total_ns, cost_of(problem.stage_count, ARRAYS, solved));
    }
}

/* Each stage reads one array and writes the next. With `tiles` above 1, that many arrays are made
 * from the first before any of them is read, so all are alive at once. */
static struct placement_problem long_problem(size_t tiles)
{
    random_problem();
    for (size_t i = 0; i <= LONG_STAGES; i++)
        arrays[i] = (struct placement_array){{HOST, i + tiles > LONG_STAGES ? CPU_ID : NONE, 0},
                                             1 + below(20)};
    for (size_t i = 0; i < LONG_STAGES; i++)
        stages[i] = (struct placement_stage){
            .devices = (1 << DEVICES) - 1,
            .run_ns = {below(200), below(200), below(200)},
            .use_count = 2,
            .uses = {{i < tiles ? 0 : i - tiles + 1, XOVER_READ}, {i + 1, XOVER_WRITE}}};
    return (struct placement_problem){devices, stages, LONG_STAGES, arrays, LONG_STAGES + 1};
}

/* In a chain, all that the future depends on is the latest stage's device. */
static double least_cost_of_chain(void)
{
    double least_ns[DEVICES] = {0, INFINITY, INFINITY}, total_ns = INFINITY;
    for (size_t i = 0; i < LONG_STAGES; i++) {
        double next_ns[DEVICES] = {INFINITY, INFINITY, INFINITY};
        for (size_t from = 0; from < DEVICES; from++)
            for (size_t to = 0; to < DEVICES; to++)
                next_ns[to] = fmin(next_ns[to], least_ns[from] + stages[i].run_ns[to] +
                                                    bring(i, &(uint32_t){device_bit(from)}, to));
        memcpy(least_ns, next_ns, sizeof least_ns);
    }
    for (size_t device_id = 0; device_id < DEVICES; device_id++)
        total_ns =
            fmin(total_ns, least_ns[device_id] +
                               bring(LONG_STAGES, &(uint32_t){device_bit(device_id)}, CPU_ID));
    return total_ns;
}

static void a_long_chain_is_placed_exactly(void **state)
{
    (void)state;
    for (size_t i = 0; i < 20; i++) {
        struct placement_problem problem = long_problem(1);
        uint8_t solved[LONG_STAGES];
        double total_ns = placement_solve(&problem, solved);
        assert_int_equal(total_ns, least_cost_of_chain());
        assert_int_equal(total_ns, cost_of(LONG_STAGES, problem.array_count, solved));
    }
}

static void a_wide_pipeline_does_at_least_as_well_as_any_one_device(void **state)
{
    (void)state;
    for (size_t i = 0; i < 40; i++) {
        struct placement_problem problem = long_problem(TILES);
        uint8_t solved[LONG_STAGES], tried[LONG_STAGES];
        /* In half of them, a device gains only once the tiles are used. */
        for (size_t k = 0; i % 2 && k < LONG_STAGES; k++) {
            stages[k].run_ns[CPU_ID] = k < TILES ? 10 : 500;
            stages[k].run_ns[1] = stages[k].run_ns[2] = 11;
        }
        double total_ns = placement_solve(&problem, solved);
        assert_int_equal(total_ns, cost_of(LONG_STAGES, problem.array_count, solved));
        for (int device_id = 0; device_id < DEVICES; device_id++) {
            memset(tried, device_id, sizeof tried);
            double one_device_ns = cost_of(LONG_STAGES, problem.array_count, tried);
            assert_true(i % 2 ? total_ns <= one_device_ns : total_ns < one_device_ns);
        }
    }
}

static void a_stage_with_nowhere_to_run_has_no_placement(void **state)
{
    (void)state;
    struct placement_problem problem = random_problem();
    uint8_t solved[MOST_STAGES];
    stages[0].devices = 0;
    assert_true(isinf(placement_solve(&problem, solved)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(placement_equals_exhaustive_search),
        cmocka_unit_test(a_long_chain_is_placed_exactly),
        cmocka_unit_test(a_wide_pipeline_does_at_least_as_well_as_any_one_device),
        cmocka_unit_test(a_stage_with_nowhere_to_run_has_no_placement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
