/* add_i32 on the CPU, for one vector unit. */
#include "kernels/add_i32/add.h"
#include "kernels/vector.h"

void XOVER_UNIT(add)(const xover_work *work, size_t begin, size_t end)
{
    const char *in = (const char *)work->arguments[IN].data + begin * 4;
    char *out = (char *)work->arguments[OUT].data + begin * 4;
    uint32_t addend = work->arguments[ADDEND].u32;
    if (work->parameters[STREAM] && bytes_to_align(out, 4) == 0) {
        add_run(out, in, end - begin, addend, true);
        stream_fence();
    } else {
        add_run(out, in, end - begin, addend, false);
    }
}
