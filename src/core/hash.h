/* Chained hashes that are the same on every machine, for keys that are stored. */
#ifndef XOVER_CORE_HASH_H
#define XOVER_CORE_HASH_H

#include <stdint.h>

uint64_t hash_text(uint64_t hash, const char *text); /* NULL counts as "" */
uint64_t hash_number(uint64_t hash, uint64_t number);

#endif
