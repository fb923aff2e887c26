/* Checksums, and the blob that holds a contender's points. */
#ifndef XOVER_DB_POINTS_H
#define XOVER_DB_POINTS_H

#include "db/snapshot.h"

/* Far beyond any measurement, and small enough that sums and products stay finite. */
#define DB_MAX_NS 1e18
#define DB_MAX_NOISE 1e6

uint64_t db_hash(uint64_t seed, const void *data, size_t bytes);
uint64_t db_hash_text(uint64_t seed, const char *text);
uint64_t db_hash_number(uint64_t seed, uint64_t number);

size_t db_points_bytes(size_t point_count, size_t dimension_count);

/* False if no whole number of points has that length. */
bool db_points_count(size_t bytes, size_t dimension_count, size_t *point_count);

/* The checksum covers the contender's schedule and variant key too. False if a time is out of
 * range. */
bool db_points_pack(const struct snapshot_contender *contender, size_t dimension_count,
                    unsigned char *blob);

/* Fills the contender's shapes and points, which have room for its point_count. False if the
 * checksum fails or a time is out of range. */
bool db_points_unpack(struct snapshot_contender *contender, size_t dimension_count,
                      const unsigned char *blob);

#endif
