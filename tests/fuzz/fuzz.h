/* What the libFuzzer targets share. */
#ifndef XOVER_TESTS_FUZZ_FUZZ_H
#define XOVER_TESTS_FUZZ_FUZZ_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition)
{
    if (!condition)
        abort();
}

/* The input up to its first NUL, in just enough memory that reading past its end is caught. */
static inline char *input_text(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    require(text != NULL);
    return text;
}

#endif
