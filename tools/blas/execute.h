/* Has xover do a program's BLAS call, by BLAS's rules. */
#ifndef XOVER_TOOLS_BLAS_EXECUTE_H
#define XOVER_TOOLS_BLAS_EXECUTE_H

#include "kernels/blas/call.h"

/* Whether BLAS would accept the arguments. */
bool call_is_valid(const struct blas_call *call);

/* Whether a valid call has a product to work out, into an output that overlaps no input. */
bool call_suits_xover(const struct blas_call *call);

/* Takes a row-major call that suits xover. After a failure, the call can be made again elsewhere.
 * `decision` receives what ran, and may be NULL. */
xover_status call_execute(xover_context *ctx, const struct blas_call *call,
                          xover_decision *decision);

#endif
