/* Prices of European options, by the Black-Scholes formula. */
#ifndef BLACK_SCHOLES_KERNEL_H
#define BLACK_SCHOLES_KERNEL_H

#include <xover/describe.h>

/* The kernel's arguments. Its one dimension is the number of options. */
enum {
    SPOT,
    STRIKE,
    YEARS,
    RATE,
    VOLATILITY,
    CALL,
    PUT,
    ARGUMENT_COUNT
};

extern const xover_kernel price_kernel;

#endif
