/* Cuts a rectangle where its copies differ, and joins it again where they agree. */
#include "src/memory/pieces.h"

#include <stdlib.h>
#include <string.h>

/* The common part of two ranges. */
static bool ranges_meet(size_t *start, size_t *length, size_t other_start, size_t other_length)
{
    size_t end = *start + *length, other_end = other_start + other_length;
    end = other_end < end ? other_end : end;
    *start = other_start > *start ? other_start : *start;
    *length = end - *start;
    return end > *start;
}

bool rectangles_meet(struct rectangle one, struct rectangle other, struct rectangle *common)
{
    *common = one;
    return ranges_meet(&common->x, &common->width, other.x, other.width) &&
           ranges_meet(&common->y, &common->height, other.y, other.height);
}

void piece_map_init(struct piece_map *map, struct piece whole)
{
    *map = (struct piece_map){&map->only, 1, 1, whole};
}

void piece_map_free(struct piece_map *map)
{
    if (map->of != &map->only)
        free(map->of);
}

static bool reserve(struct piece_map *map, size_t count)
{
    if (count <= map->capacity)
        return true;
    struct piece *pieces = malloc(2 * count * sizeof *pieces);
    if (!pieces)
        return false;
    memcpy(pieces, map->of, map->count * sizeof *pieces);
    piece_map_free(map);
    map->of = pieces;
    map->capacity = 2 * count;
    return true;
}

/* What is left of `whole` around `hole`: whole rows above and below, then each side. */
static size_t cut_out(struct rectangle whole, struct rectangle hole, struct rectangle rest[4])
{
    size_t right = hole.x + hole.width, below = hole.y + hole.height, count = 0;
    const struct rectangle sides[] = {{whole.x, whole.y, whole.width, hole.y - whole.y},
                                      {whole.x, below, whole.width, whole.y + whole.height - below},
                                      {whole.x, hole.y, hole.x - whole.x, hole.height},
                                      {right, hole.y, whole.x + whole.width - right, hole.height}};
    for (size_t i = 0; i < 4; i++)
        if (sides[i].width && sides[i].height)
            rest[count++] = sides[i];
    return count;
}

static bool join(struct rectangle *one, struct rectangle other)
{
    if (one->y == other.y && one->height == other.height &&
        (one->x + one->width == other.x || other.x + other.width == one->x))
        one->width += other.width;
    else if (one->x == other.x && one->width == other.width &&
             (one->y + one->height == other.y || other.y + other.height == one->y))
        one->height += other.height;
    else
        return false;
    one->x = other.x < one->x ? other.x : one->x;
    one->y = other.y < one->y ? other.y : one->y;
    return true;
}

/* Grows each piece that lies in `area` over its neighbours, for as long as it stays a rectangle. */
static void join_around(struct piece_map *map, struct rectangle area)
{
    struct rectangle common;
    for (size_t i = 0; i < map->count; i++) {
        if (!rectangles_meet(map->of[i].area, area, &common))
            continue;
        for (size_t j = 0; j < map->count;) {
            if (j == i || map->of[j].current != map->of[i].current ||
                !join(&map->of[i].area, map->of[j].area)) {
                j++;
                continue;
            }
            map->of[j] = map->of[--map->count];
            i = i == map->count ? j : i;
            j = 0;
        }
    }
}

/* Pieces that wind around each other cannot be joined in pairs. */
static void join_if_all_agree(struct piece_map *map)
{
    struct rectangle whole = {0};
    for (const struct piece *piece = map->of; piece < map->of + map->count; piece++) {
        size_t right = piece->area.x + piece->area.width,
               below = piece->area.y + piece->area.height;
        if (piece->current != map->of->current)
            return;
        whole.width = right > whole.width ? right : whole.width;
        whole.height = below > whole.height ? below : whole.height;
    }
    map->of->area = whole;
    map->count = 1;
}

bool piece_map_change(struct piece_map *map, struct rectangle area, uint32_t kept, uint32_t added)
{
    struct rectangle common, rest[4];
    size_t count = map->count, needed = count;
    if (count == 1 && memcmp(&area, &map->of->area, sizeof area) == 0) {
        map->of->current = (map->of->current & kept) | added;
        return true;
    }
    for (const struct piece *piece = map->of; piece < map->of + count; piece++)
        if (((piece->current & kept) | added) != piece->current &&
            rectangles_meet(piece->area, area, &common))
            needed += cut_out(piece->area, common, rest);
    if (!reserve(map, needed))
        return false;
    for (struct piece *piece = map->of; piece < map->of + count; piece++) {
        uint32_t current = (piece->current & kept) | added;
        if (current == piece->current || !rectangles_meet(piece->area, area, &common))
            continue;
        for (size_t i = cut_out(piece->area, common, rest); i-- > 0;)
            map->of[map->count++] = (struct piece){rest[i], piece->current};
        *piece = (struct piece){common, current};
    }
    join_around(map, area);
    join_if_all_agree(map);
    return true;
}

void piece_map_forget(struct piece_map *map, struct rectangle area, uint32_t device)
{
    struct rectangle common;
    for (struct piece *piece = map->of; piece < map->of + map->count; piece++)
        if (piece->current != device && rectangles_meet(piece->area, area, &common))
            piece->current &= ~device;
    join_if_all_agree(map);
}

bool piece_map_find_missing(const struct piece_map *map, struct rectangle area, uint32_t devices,
                            struct piece *out)
{
    for (const struct piece *piece = map->of; piece < map->of + map->count; piece++) {
        out->current = piece->current;
        if (!(piece->current & devices) && rectangles_meet(piece->area, area, &out->area))
            return true;
    }
    return false;
}
