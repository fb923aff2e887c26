/* Checksums, and the blob that holds a contender's points. */
#include "db/points.h"

#include <endian.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    WORD_BYTES = 8,
    FLOAT_BYTES = 4,
    POINT_BYTES = 3 * FLOAT_BYTES
};

uint64_t db_hash(uint64_t seed, const void *data, size_t bytes)
{
    return XXH64(data, bytes, seed);
}

uint64_t db_hash_text(uint64_t seed, const char *text)
{
    return db_hash(seed, text, strlen(text));
}

uint64_t db_hash_number(uint64_t seed, uint64_t number)
{
    uint64_t little = htole64(number);
    return db_hash(seed, &little, sizeof little);
}

static void put_word(unsigned char *at, uint64_t word)
{
    word = htole64(word);
    memcpy(at, &word, sizeof word);
}

static uint64_t get_word(const unsigned char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

static void put_float(unsigned char *at, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = htole32(bits);
    memcpy(at, &bits, sizeof bits);
}

static float get_float(const unsigned char *at)
{
    uint32_t bits;
    float value;
    memcpy(&bits, at, sizeof bits);
    bits = le32toh(bits);
    memcpy(&value, &bits, sizeof value);
    return value;
}

size_t db_points_bytes(size_t point_count, size_t dimension_count)
{
    return point_count * (dimension_count * WORD_BYTES + POINT_BYTES) + WORD_BYTES;
}

bool db_points_count(size_t bytes, size_t dimension_count, size_t *point_count)
{
    if (bytes < WORD_BYTES)
        return false;
    *point_count = (bytes - WORD_BYTES) / (dimension_count * WORD_BYTES + POINT_BYTES);
    return db_points_bytes(*point_count, dimension_count) == bytes;
}

static bool is_in_range(const struct snapshot_point *point)
{
    return point->run_ns >= 0 && point->run_ns <= (float)DB_MAX_NS && point->host_ns >= 0 &&
           point->host_ns <= (float)DB_MAX_NS && point->noise >= 0 &&
           point->noise <= (float)DB_MAX_NOISE;
}

static uint64_t checksum(const struct snapshot_contender *contender, size_t dimension_count,
                         const unsigned char *blob)
{
    uint64_t seed = db_hash_text(contender->variant_key + dimension_count, contender->schedule);
    return db_hash(seed, blob,
                   db_points_bytes(contender->point_count, dimension_count) - WORD_BYTES);
}

bool db_points_pack(const struct snapshot_contender *contender, size_t dimension_count,
                    unsigned char *blob)
{
    unsigned char *at = blob;
    for (size_t i = 0; i < contender->point_count * dimension_count; i++, at += WORD_BYTES)
        put_word(at, contender->shapes[i]);
    for (size_t i = 0; i < contender->point_count; i++, at += POINT_BYTES) {
        const struct snapshot_point *point = &contender->points[i];
        if (!is_in_range(point))
            return false;
        put_float(at, point->run_ns);
        put_float(at + FLOAT_BYTES, point->host_ns);
        put_float(at + 2 * FLOAT_BYTES, point->noise);
    }
    put_word(at, checksum(contender, dimension_count, blob));
    return true;
}

bool db_points_unpack(struct snapshot_contender *contender, size_t dimension_count,
                      const unsigned char *blob)
{
    const unsigned char *at = blob;
    size_t point_count = contender->point_count;
    for (size_t i = 0; i < point_count * dimension_count; i++, at += WORD_BYTES)
        contender->shapes[i] = get_word(at);
    for (size_t i = 0; i < point_count; i++, at += POINT_BYTES) {
        struct snapshot_point *point = &contender->points[i];
        point->run_ns = get_float(at);
        point->host_ns = get_float(at + FLOAT_BYTES);
        point->noise = get_float(at + 2 * FLOAT_BYTES);
        if (!is_in_range(point))
            return false;
    }
    return get_word(at) == checksum(contender, dimension_count, blob);
}
