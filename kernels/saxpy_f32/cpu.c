/* saxpy_f32 on the CPU, for one vector unit. */
#include "kernels/saxpy_f32/saxpy.h"
#include "kernels/vector.h"

static ALWAYS_INLINE vector_u32 saxpy_at(float a, const char *x, const char *y, size_t at)
{
    return (vector_u32)(a * (vector_f32)load_vector(x + at) + (vector_f32)load_vector(y + at));
}

void XOVER_UNIT(saxpy)(const xover_work *work, size_t begin, size_t end)
{
    const float a = work->arguments[A].f32;
    const char *x = (const char *)work->arguments[X].data + begin * 4;
    char *y = (char *)work->arguments[Y].data + begin * 4;
    const size_t step = XOVER_VECTOR_BYTES, bytes = (end - begin) * 4;
    if (bytes < step) {
        saxpy_one_by_one(a, x, y, 0, end - begin);
        return;
    }
    /* The first and last vectors overlap their neighbours, so that those can be aligned. They are
     * worked out before the rest change what they read. */
    const vector_u32 first = saxpy_at(a, x, y, 0), last = saxpy_at(a, x, y, bytes - step);
    size_t at = step - (uintptr_t)y % step / 4 * 4;
    for (; at + 4 * step <= bytes; at += 4 * step) {
        vector_u32 values[4];
        for (size_t i = 0; i < 4; i++)
            values[i] = saxpy_at(a, x, y, at + i * step);
        for (size_t i = 0; i < 4; i++)
            store_vector(y + at + i * step, values[i]);
    }
    for (; at + step < bytes; at += step)
        store_vector(y + at, saxpy_at(a, x, y, at));
    store_vector(y, first);
    store_vector(y + bytes - step, last);
}
