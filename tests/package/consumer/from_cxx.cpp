/* The same in C++. */
#include "call.h"

#include <memory>

int main()
{
    xover_context *opened = nullptr;
    if (xover_open(nullptr, &opened) != XOVER_OK)
        return 1;
    const std::unique_ptr<xover_context, decltype(&xover_close)> ctx(opened, xover_close);
    xover_decision ran{};
    return call_is_right(ctx.get(), &ran) ? 0 : 1;
}
