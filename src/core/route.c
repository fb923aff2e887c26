/* A route's settings, as text. */
#include "src/core/route.h"

#include "src/core/status.h"
#include "src/core/text.h"

#include <inttypes.h>
#include <string.h>

/* A smaller part takes longer to enqueue than to copy. */
static const double LEAST_PART_BYTES = 128 << 10;

/* One thread copies more slowly than the driver does, so it only packs small calls. */
static const double MOST_PACKED_BLOCKS = 2;

static const struct setting {
    const char *name;
    size_t offset;
    int64_t least, most;
} SETTINGS[] = {{"parts", offsetof(struct route, parts), 1, INT64_MAX},
                {"staging", offsetof(struct route, staging), 0, MAX_STAGING_THREADS},
                {"block_kb", offsetof(struct route, block_kb), 1, MAX_BLOCK_KB},
                {"zero_copy", offsetof(struct route, zero_copy), 0, 1},
                {"pinned", offsetof(struct route, pinned), 0, 1}};

void route_format(const struct route *route, char *text, size_t size)
{
    for (const struct setting *each = SETTINGS; each < SETTINGS + XOVER_COUNT(SETTINGS); each++) {
        uint32_t value;
        memcpy(&value, (const char *)route + each->offset, sizeof value);
        if (value)
            text_append(text, size, " %s=%" PRIu32, each->name, value);
    }
}

bool route_set(struct route *route, const char *name, int64_t value)
{
    for (const struct setting *each = SETTINGS; each < SETTINGS + XOVER_COUNT(SETTINGS); each++) {
        if (!name_is_like(name, strlen(name), each->name) || value < each->least ||
            value > each->most)
            continue;
        uint32_t held = value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
        memcpy((char *)route + each->offset, &held, sizeof held);
        return true;
    }
    return false;
}

int route_compare(const struct route *one, const struct route *other)
{
    const uint32_t a[] = {one->staging, one->parts, one->block_kb, one->zero_copy, one->pinned};
    const uint32_t b[] = {other->staging, other->parts, other->block_kb, other->zero_copy,
                          other->pinned};
    for (size_t i = 0; i < XOVER_COUNT(a); i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

bool route_suits(const struct route *route, double bytes)
{
    double blocks = bytes / (double)route_block_bytes(route);
    if (route->staging == 1)
        return blocks <= MOST_PACKED_BLOCKS;
    return blocks >= route->staging && bytes >= LEAST_PART_BYTES * route->parts;
}
