/* The map of current copies, against a grid with a mask for every byte. */
#include "src/memory/pieces.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    SIDE = 12
};

static const struct rectangle WHOLE = {0, 0, SIDE, SIDE};

static size_t below(unsigned *seed, size_t limit)
{
    return (size_t)rand_r(seed) % limit;
}

static void assert_same(const struct piece_map *map, uint32_t grid[SIDE][SIDE])
{
    size_t bytes = 0;
    for (const struct piece *piece = map->of; piece < map->of + map->count; piece++) {
        struct rectangle area = piece->area;
        bytes += area.width * area.height;
        for (size_t i = 0; i < area.width * area.height; i++)
            assert_int_equal(piece->current,
                             grid[area.y + i / area.width][area.x + i % area.width]);
        for (const struct piece *other = map->of; other < piece; other++)
            assert_false(rectangles_meet(other->area, piece->area, &area));
    }
    assert_int_equal(bytes, SIDE * SIDE);
}

static void every_byte_is_in_one_piece_that_has_its_mask(void **state)
{
    (void)state;
    uint32_t grid[SIDE][SIDE];
    unsigned seed = 1;
    struct piece_map map;
    piece_map_init(&map, (struct piece){WHOLE, 1});
    for (int step = 0; step < 5000; step++) {
        struct rectangle area = {.x = below(&seed, SIDE), .y = below(&seed, SIDE)};
        area.width = 1 + below(&seed, SIDE - area.x);
        area.height = 1 + below(&seed, SIDE - area.y);
        area = step % 100 ? area : WHOLE;
        uint32_t kept = step % 100 && below(&seed, 2) ? UINT32_MAX : 0,
                 added = 1u << below(&seed, 3);
        assert_true(piece_map_change(&map, area, kept, added));
        for (size_t i = 0; i < area.width * area.height; i++) {
            uint32_t *byte = &grid[area.y + i / area.width][area.x + i % area.width];
            *byte = (kept ? *byte : 0) | added;
        }
        assert_same(&map, grid);
        assert_true(step % 100 || map.count == 1);
    }
    piece_map_free(&map);
}

static void tiles_that_are_written_in_turn_stay_a_few_pieces(void **state)
{
    (void)state;
    struct piece_map map;
    piece_map_init(&map, (struct piece){WHOLE, 1});
    for (size_t i = 0; i < SIDE * SIDE; i++) {
        assert_true(piece_map_change(&map, (struct rectangle){i % SIDE, i / SIDE, 1, 1}, 0, 2));
        assert_in_range(map.count, 1, 4);
    }
    assert_int_equal(map.count, 1);
    piece_map_free(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_byte_is_in_one_piece_that_has_its_mask),
        cmocka_unit_test(tiles_that_are_written_in_turn_stay_a_few_pieces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
