/* Which devices hold a current copy of each part of a rectangle of bytes. */
#ifndef XOVER_MEMORY_PIECES_H
#define XOVER_MEMORY_PIECES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rectangle {
    size_t x, y, width, height; /* in bytes and rows */
};

/* False if they have no byte in common. */
bool rectangles_meet(struct rectangle one, struct rectangle other, struct rectangle *common);

struct piece {
    struct rectangle area;
    uint32_t current; /* never none */
};

/* Pieces that cover the whole and do not overlap. It points into itself, so it is never copied. */
struct piece_map {
    struct piece *of;
    size_t count, capacity;
    struct piece only;
};

void piece_map_init(struct piece_map *map, struct piece whole);
void piece_map_free(struct piece_map *map);

/* Within `area`, forgets the copies that are not in `kept` and adds those in `added`. False, with
 * nothing changed, if memory ran out. */
bool piece_map_change(struct piece_map *map, struct rectangle area, uint32_t kept, uint32_t added);

/* Forgets a device's copy of at least `area`, wherever it is not the only one. */
void piece_map_forget(struct piece_map *map, struct rectangle area, uint32_t device);

/* A part of `area` that none of `devices` holds; false if there is none. */
bool piece_map_find_missing(const struct piece_map *map, struct rectangle area, uint32_t devices,
                            struct piece *out);

#endif
