/* What the tests of generated kernels' results share. */
#ifndef XOVER_TESTS_GENERATE_RESULTS_H
#define XOVER_TESTS_GENERATE_RESULTS_H

#include <xover/describe.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* One forced candidate. */
struct target {
    xover_context *ctx;
    xover_call_options options;
};

extern xover_backend backend_under_test;

/* Calls `check` with each of the kernel's variants for that back end. */
void for_each_variant(void **state, const xover_kernel *kernel,
                      void (*check)(const struct target *target));

#define assert_ok(call)                         \
    do {                                        \
        if ((call) != XOVER_OK)                 \
            fail_msg("%s", xover_last_error()); \
    } while (0)

/* Seeded noise, which lives until the check returns. Floats are multiples of 1/8 in [-4, 4). */
void *random_bytes(size_t count);
float *random_floats(size_t count);
void *copy_of(const void *data, size_t bytes);

#define FOR_EACH_RESULT_TEST(X)                \
    X(map_updates_an_array)                    \
    X(maths_functions_work_in_place_or_not)    \
    X(map_of_rows_leaves_padding_alone)        \
    X(map_is_taller_than_a_grid)               \
    X(gather_looks_up_a_table)                 \
    X(map_may_be_shorter_than_its_dimension)   \
    X(every_type_is_passed_intact)             \
    X(helpers_take_pointers_to_any_memory)     \
    X(stencil_clamps_at_the_edges)             \
    X(stencil_with_loops_clamps_at_the_edges)  \
    X(stencil_may_be_wider_than_the_array)     \
    X(reduction_sums_every_item_once)          \
    X(reduction_may_also_write)                \
    X(reduction_covers_padded_rows)            \
    X(map_has_three_indices_with_lower_bounds) \
    X(structs_are_scalars_and_elements)        \
    X(accumulating_loses_no_update)            \
    X(reduction_may_also_accumulate)           \
    X(scatter_is_unique_or_in_order)           \
    X(reductions_take_operators_and_structs)   \
    X(long_sum_keeps_its_tolerance)

#define DECLARE_TEST(name) void name(void **state);
FOR_EACH_RESULT_TEST(DECLARE_TEST)

#endif
