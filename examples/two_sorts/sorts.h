/* The application's own functions, which know nothing of xover. */
#ifndef TWO_SORTS_SORTS_H
#define TWO_SORTS_SORTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void insertion_sort(uint32_t *keys, size_t n);
void radix_sort(uint32_t *keys, size_t n);

/* False if there is no GPU, or it lacks the memory. */
bool cuda_sort(uint32_t *keys, size_t n);

#ifdef __cplusplus
}
#endif

#endif
