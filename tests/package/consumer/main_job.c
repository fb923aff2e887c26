/* An application whose call follows the database. */
#include "call.h"

int main(void)
{
    xover_context *ctx = NULL;
    xover_decision ran = {0};
    const bool is_right = xover_open(NULL, &ctx) == XOVER_OK && call_is_right(ctx, &ran);
    xover_close(ctx);
    return !is_right;
}
