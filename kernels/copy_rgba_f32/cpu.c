/* copy_rgba_f32 on the CPU, for one vector unit. The items are pixels, row after row. */
#include "kernels/copy_rgba_f32/copy.h"
#include "kernels/vector.h"

static ALWAYS_INLINE void copy_pixels(const xover_work *work, size_t begin, size_t end, bool stream)
{
    const xover_value src = work->arguments[SRC], dst = work->arguments[DST];
    size_t w = work->shape[W], x = begin, y = 0;
    if (src.stride == w * PIXEL_BYTES && dst.stride == src.stride) {
        w = end; /* packed rows are one long row */
    } else if (begin >= w) {
        x = begin % w;
        y = begin / w;
    }
    for (size_t left = end - begin; left > 0; x = 0, y++) {
        size_t count = min_size(w - x, left);
        add_run((char *)row_of(&dst, y) + x * PIXEL_BYTES,
                (const char *)row_of(&src, y) + x * PIXEL_BYTES, count * CHANNELS, 0, stream);
        left -= count;
    }
}

void XOVER_UNIT(copy_rgba)(const xover_work *work, size_t begin, size_t end)
{
    const xover_value *dst = &work->arguments[DST];
    if (work->parameters[STREAM] && ((uintptr_t)dst->data | dst->stride) % 4 == 0) {
        copy_pixels(work, begin, end, true);
        stream_fence();
    } else {
        copy_pixels(work, begin, end, false);
    }
}
