/* Indices and offsets that do not fit 32 bits, on the CPU, in little real memory. */
#include <xover/kernels.h>

#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

static const size_t TWO_TO_31 = (size_t)1 << 31;

static int open_context(void **state)
{
    xover_options options = {.struct_size = sizeof options, .database = ""};
    xover_context *ctx = NULL;
    xover_status status = xover_open(&options, &ctx);
    *state = ctx;
    return (int)status;
}

static int close_context(void **state)
{
    xover_close(*state);
    return 0;
}

/* Only the pages that are touched exist. */
static void *reserve(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(memory != MAP_FAILED);
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

/* All but the first and last 16 MiB are the same 16 MiB, mapped again and again. */
static void squares_go_past_two_to_the_31(void **state)
{
    const size_t piece_bytes = 16 << 20, n = TWO_TO_31 + 100003, bytes = n * sizeof(int32_t);
    int32_t *out = reserve(bytes);
    int file = memfd_create("middle", 0);
    assert_int_equal(ftruncate(file, (off_t)piece_bytes), 0);
    for (size_t at = piece_bytes; at + 2 * piece_bytes <= bytes; at += piece_bytes) {
        void *piece = (char *)out + at;
        assert_ptr_equal(mmap(piece, piece_bytes, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0),
                         piece);
    }
    assert_int_equal(xover_index_squares_i32(*state, n, out), XOVER_OK);
    assert_int_equal(out[3], 9);
    for (size_t i = TWO_TO_31 - 1000; i < n; i++)
        assert_int_equal((uint32_t)out[i], (uint32_t)(i * i));
    munmap(out, bytes);
    close(file);
}

static void rows_may_lie_gibibytes_apart(void **state)
{
    enum {
        SIDE = 20 /* pixels, which is wider than any vector */
    };
    const size_t stride = TWO_TO_31 / 4, row_floats = stride / sizeof(float), last = SIDE - 1;
    float *src = reserve(SIDE * stride), *dst = reserve(SIDE * stride);
    for (size_t y = 0; y < SIDE; y++) {
        for (size_t x = 0; x < SIDE * 4; x++)
            src[y * row_floats + x] = (float)(y * 100 + x) / 2048;
    }
    assert_int_equal(xover_copy_rgba_f32(*state, SIDE, SIDE, src, stride, dst, stride), XOVER_OK);
    assert_true(dst[last * row_floats + 5] == 1905.0f / 2048);
    assert_int_equal(xover_transpose_f32(*state, SIDE, SIDE, src, stride, dst, stride), XOVER_OK);
    assert_true(dst[last * row_floats + 17] == 1719.0f / 2048);
    uint8_t *bytes = (uint8_t *)dst;
    assert_int_equal(
        xover_resize_bgr_u8(*state, SIDE, SIDE, src, stride, SIDE, SIDE, bytes, stride, false),
        XOVER_OK);
    assert_int_equal(bytes[last * stride + 2], 1900 * 255 / 2048);
    munmap(src, SIDE * stride);
    munmap(dst, SIDE * stride);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(squares_go_past_two_to_the_31),
        cmocka_unit_test(rows_may_lie_gibibytes_apart),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
