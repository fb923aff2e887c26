/* Chained hashes, by xxHash. */
#include "src/core/hash.h"

#include <string.h>

#ifndef __clang_analyzer__ /* which would report on xxHash's own code */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t hash_text(uint64_t hash, const char *text)
{
    if (!text)
        text = "";
    return XXH64(text, strlen(text), hash);
}

uint64_t hash_number(uint64_t hash, uint64_t number)
{
    unsigned char bytes[sizeof number];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(number >> (8 * i));
    return XXH64(bytes, sizeof bytes, hash);
}
