/* Whole kernels against the host's results, and faulty kernels against the simulator's checks. */
#include "support.h"

#include <string.h>

static CUmodule module;

static int load_kernels(void **state)
{
    if (enter_context(state) != 0)
        return -1;
    module = load(test_kernels, IMAGE_CUBIN);
    return 0;
}

static CUdeviceptr zeros(size_t count)
{
    CUdeviceptr address;
    assert_cuda(driver.cuMemAlloc(&address, count * sizeof(int)));
    assert_cuda(driver.cuMemsetD32(address, 0, count));
    return address;
}

static void a_guard_stops_a_partial_block(void **state)
{
    (void)state;
    int result[101], addend = -7;
    uint64_t n = 100;
    CUdeviceptr data = zeros(COUNT_OF(result));
    assert_cuda(run(function_of(module, "add"), 3, 48, (void *[]){&data, &addend, &n}));
    assert_cuda(driver.cuMemcpyDtoH(result, data, sizeof result));
    for (size_t i = 0; i < COUNT_OF(result); i++)
        assert_int_equal(result[i], i < n ? addend : 0);
}

static void every_thread_of_a_3d_grid_runs(void **state)
{
    (void)state;
    unsigned result[2 * 3 * 4][5 * 3 * 3];
    CUdeviceptr out = zeros(sizeof result / sizeof(int));
    assert_cuda(driver.cuLaunchKernel(function_of(module, "coordinates"), 2, 3, 4, 5, 3, 3, 0, NULL,
                                      (void *[]){&out}, NULL));
    assert_cuda(driver.cuMemcpyDtoH(result, out, sizeof result));
    for (size_t block = 0; block < COUNT_OF(result); block++)
        for (size_t thread = 0; thread < COUNT_OF(result[0]); thread++)
            assert_int_equal(result[block][thread], block << 16 | thread);
}

static void lanes_may_loop_different_numbers_of_times(void **state)
{
    (void)state;
    unsigned result[200];
    CUdeviceptr out = zeros(COUNT_OF(result));
    assert_cuda(run(function_of(module, "collatz_steps"), 2, 100, (void *[]){&out}));
    assert_cuda(driver.cuMemcpyDtoH(result, out, sizeof result));
    for (size_t i = 0; i < COUNT_OF(result); i++) {
        unsigned steps = 0;
        for (uint64_t value = i + 1; value != 1; steps++)
            value = value % 2 ? 3 * value + 1 : value / 2;
        assert_int_equal(result[i], steps);
    }
}

static CUresult sum_1024(unsigned shared_bytes, int *sum)
{
    int values[1024];
    for (int i = 0; i < 1024; i++)
        values[i] = i;
    CUdeviceptr in = upload(values, sizeof values), total = zeros(1);
    assert_cuda(driver.cuLaunchKernel(function_of(module, "tree_sum"), 4, 1, 1, 256, 1, 1,
                                      shared_bytes, NULL, (void *[]){&in, &total}, NULL));
    return driver.cuMemcpyDtoH(sum, total, sizeof *sum);
}

static void barriers_order_dynamic_shared_memory(void **state)
{
    (void)state;
    int sum;
    assert_cuda(sum_1024(256 * sizeof(int), &sum));
    assert_int_equal(sum, 1023 * 1024 / 2);
}

static void lanes_shuffle_vote_and_match(void **state)
{
    (void)state;
    int result[64][10];
    CUdeviceptr out = zeros(sizeof result / sizeof(int));
    assert_cuda(run(function_of(module, "across_lanes"), 1, 64, (void *[]){&out}));
    assert_cuda(driver.cuMemcpyDtoH(result, out, sizeof result));
    for (int i = 0; i < 64; i++) {
        const int expected[] = {i % 32 < 29 ? i + 3 : i,
                                i % 8 < 2 ? i : i - 2,
                                i ^ 5,
                                i / 16 * 16 + 3,
                                0x11111111,
                                i < 32 ? 2 : 1,
                                45,
                                (int)(0xFFU << i % 32 / 8 * 8),
                                i % 2 ? i ^ 2 : -1,
                                i ^ 1};
        assert_memory_equal(result[i], expected, sizeof expected);
    }
}

static void atomics_lose_no_update(void **state)
{
    (void)state;
    int result[5];
    float sum;
    CUdeviceptr integers = zeros(5), real = zeros(1);
    assert_cuda(run(function_of(module, "atomics"), 2, 64, (void *[]){&integers, &real}));
    assert_cuda(driver.cuMemcpyDtoH(result, integers, sizeof result));
    assert_cuda(driver.cuMemcpyDtoH(&sum, real, sizeof sum));
    assert_memory_equal(result, ((int[]){-122, 122, 255, 28, 256}), sizeof result);
    assert_true(sum == 64.0F);
}

static void calls_take_structs_and_pointers_to_any_space(void **state)
{
    (void)state;
    struct {
        signed char small;
        double real;
        short table[6];
    } record = {-3, 2.5, {10, -20, 30, -40, 50, -60}};
    static const int primes[] = {2, 3, 5, 7};
    int result[40][5];
    CUdeviceptr out = zeros(sizeof result / sizeof(int));
    assert_cuda(run(function_of(module, "spaces_and_calls"), 1, 40, (void *[]){&record, &out}));
    assert_cuda(driver.cuMemcpyDtoH(result, out, sizeof result));
    for (int i = 0; i < 40; i++) {
        int index = i % 4, sign = index == 3 ? -1 : 1;
        const int expected[] = {sign * i * index, sign * (100 + index), sign * index * index,
                                primes[index], 5 * i / 2 + record.table[i % 6] - 3};
        assert_memory_equal(result[i], expected, sizeof expected);
    }
}

static CUresult reverse_vectors(size_t offset_bytes, unsigned char result[8])
{
    static const float values[12] = {1, 2, 3, 4, 5, 6, 7, 255};
    CUdeviceptr in = upload(values, sizeof values) + offset_bytes, out = zeros(2);
    run(function_of(module, "reverse_vectors"), 1, 2, (void *[]){&in, &out});
    return driver.cuMemcpyDtoH(result, out, 8);
}

static void vectors_are_loaded_and_stored(void **state)
{
    (void)state;
    unsigned char result[8];
    assert_cuda(reverse_vectors(0, result));
    assert_memory_equal(result, ((unsigned char[]){4, 3, 2, 1, 255, 7, 6, 5}), sizeof result);
}

/* A real GPU may miss what follows, and could not be used afterwards. */
static void need_simulator(void)
{
    if (!sim)
        skip();
}

static void assert_caught(CUresult result, CUresult error, const char *words)
{
    const char *message = sim->last_error();
    sim->recover();
    assert_int_equal(result, error);
    if (!strstr(message, words))
        fail_msg("'%s' does not say '%s'", message, words);
}

static void a_missing_bounds_guard_is_caught(void **state)
{
    (void)state;
    need_simulator();
    CUdeviceptr data = zeros(63);
    assert_caught(run(function_of(module, "unguarded"), 2, 32, (void *[]){&data}),
                  CUDA_ERROR_ILLEGAL_ADDRESS, "thread 31 of block (1, 0, 0)");
}

static void a_host_pointer_is_caught(void **state)
{
    (void)state;
    need_simulator();
    int value = 0, *pointer = &value;
    assert_caught(run(function_of(module, "unguarded"), 1, 1, (void *[]){&pointer}),
                  CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds");
    assert_int_equal(value, 0);
}

static void too_little_shared_memory_is_caught(void **state)
{
    (void)state;
    need_simulator();
    int sum;
    assert_caught(sum_1024(255 * sizeof(int), &sum), CUDA_ERROR_ILLEGAL_ADDRESS, "thread 255");
}

static void a_misaligned_vector_is_caught(void **state)
{
    (void)state;
    need_simulator();
    unsigned char result[8];
    assert_caught(reverse_vectors(4, result), CUDA_ERROR_MISALIGNED_ADDRESS, "16 bytes");
}

static CUresult reverse_twice(unsigned threads, bool after_write, bool after_read)
{
    int values[64];
    for (int i = 0; i < 64; i++)
        values[i] = i;
    CUdeviceptr data = upload(values, sizeof values);
    return run(function_of(module, "reverse_twice"), 1, threads,
               (void *[]){&data, &after_write, &after_read});
}

static void a_missing_barrier_is_caught_even_within_a_warp(void **state)
{
    (void)state;
    need_simulator();
    for (unsigned threads = 32; threads <= 64; threads += 32) {
        assert_cuda(reverse_twice(threads, true, true));
        assert_caught(reverse_twice(threads, false, true), CUDA_ERROR_LAUNCH_FAILED, "no barrier");
        assert_caught(reverse_twice(threads, true, false), CUDA_ERROR_LAUNCH_FAILED, "no barrier");
    }
}

static void a_deadlock_and_a_failed_assertion_are_caught(void **state)
{
    (void)state;
    need_simulator();
    CUdeviceptr data = zeros(1);
    assert_caught(run(function_of(module, "parted_at_barrier"), 1, 32, (void *[]){&data}),
                  CUDA_ERROR_LAUNCH_FAILED, "never come");
    assert_caught(run(function_of(module, "failed_assertion"), 1, 1, (void *[]){&data}),
                  CUDA_ERROR_ASSERT, "assertion");
}

static void an_unknown_modifier_is_refused_by_name(void **state)
{
    (void)state;
    need_simulator();
    CUmodule refused;
    assert_caught(driver.cuModuleLoadData(&refused, ".version 8.0\n.target sm_80\n.entry k()\n"
                                                    "{ .reg .b32 a; add.odd.s32 a, a, 1; }"),
                  CUDA_ERROR_INVALID_PTX, "line 4: unknown opcode 'add.odd.s32'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_guard_stops_a_partial_block),
        cmocka_unit_test(every_thread_of_a_3d_grid_runs),
        cmocka_unit_test(lanes_may_loop_different_numbers_of_times),
        cmocka_unit_test(barriers_order_dynamic_shared_memory),
        cmocka_unit_test(lanes_shuffle_vote_and_match),
        cmocka_unit_test(atomics_lose_no_update),
        cmocka_unit_test(calls_take_structs_and_pointers_to_any_space),
        cmocka_unit_test(vectors_are_loaded_and_stored),
        cmocka_unit_test(a_missing_bounds_guard_is_caught),
        cmocka_unit_test(a_host_pointer_is_caught),
        cmocka_unit_test(too_little_shared_memory_is_caught),
        cmocka_unit_test(a_misaligned_vector_is_caught),
        cmocka_unit_test(a_missing_barrier_is_caught_even_within_a_warp),
        cmocka_unit_test(a_deadlock_and_a_failed_assertion_are_caught),
        cmocka_unit_test(an_unknown_modifier_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, load_kernels, leave_context);
}
