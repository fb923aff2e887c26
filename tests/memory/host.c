/* Host blocks are found by any address inside them, however many there are. */
#include "src/runtime/context.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    BLOCKS = 3000,
    STEP = 7 /* prime to BLOCKS, so that stepping by it visits every block */
};

static void blocks_are_found_until_they_are_freed(void **state)
{
    (void)state;
    static void *data[BLOCKS];
    xover_context *ctx;
    xover_options options = {.struct_size = sizeof options, .database = ""};
    assert_int_equal(xover_open(&options, &ctx), XOVER_OK);
    for (size_t i = 0; i < BLOCKS; i++)
        assert_int_equal(xover_host_allocate(ctx, i % 5 * SHARE_ALIGNMENT, &data[i]), XOVER_OK);
    assert_null(host_block_find(&ctx->memory, NULL));
    assert_null(host_block_find(&ctx->memory, &options));
    /* The rest are left for xover_close. */
    for (size_t i = 0; i < BLOCKS - 100; i++) {
        char *start = data[i * STEP % BLOCKS];
        const struct host_block *block = host_block_find(&ctx->memory, start);
        assert_true(block && block->data == start);
        assert_ptr_equal(host_block_find(&ctx->memory, start + block->bytes - 1), block);
        assert_ptr_not_equal(host_block_find(&ctx->memory, start + block->bytes), block);
        assert_int_equal(xover_host_free(ctx, start + 1), XOVER_ERROR_ARGUMENT);
        assert_int_equal(xover_host_free(ctx, start), XOVER_OK);
        assert_int_equal(xover_host_free(ctx, start), XOVER_ERROR_ARGUMENT);
    }
    xover_close(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(blocks_are_found_until_they_are_freed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
