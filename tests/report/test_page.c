/* The report as headless Chromium shows it. Without Chromium this is skipped, except in CI. */
#include "tests/report/browser.h"
#include "tests/report/planted.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    EXIT_SKIPPED = 77,
    NARROW_PX = 320,
    PAPER_PX = 718 /* A4, within margins of 1 cm */
};

#define assert_page(expression, expected) assert_string_equal(browser_ask(expression), expected)
#define assert_page_number(expression, expected, tolerance) \
    assert_float_equal(strtod(browser_ask(expression), NULL), expected, tolerance)

static void draw(void)
{
    succeed("xover report -o page.html");
    browser_load("page.html");
}

static void draw_planted(size_t device_count)
{
    remove("x.db");
    plant_halve(device_count);
    draw();
}

static void point_at(const char *element)
{
    char script[256];
    snprintf(script, sizeof script, "%s.scrollIntoView({block: 'center'}), middle(box(%s))",
             element, element);
    json_t *place = json_loads(browser_ask(script), 0, NULL);
    browser_send("Input.dispatchMouseEvent", "{ss sO sO}", "type", "mouseMoved", "x",
                 json_object_get(place, "x"), "y", json_object_get(place, "y"));
    json_decref(place);
}

static void press(const char *key)
{
    browser_send("Input.dispatchKeyEvent", "{ss ss}", "type", "keyDown", "key", key);
}

static void page_needs_nothing_else(void **state)
{
    (void)state;
    draw_planted(3);
    assert_string_equal(browser_incidents(), "");
    assert_page("all('[src], link, [href]:not([href^=\"#\"])').length", "0");
    assert_page("all('[href]').filter(link => "
                "!document.getElementById(link.getAttribute('href').slice(1))).length",
                "0");
}

static void page_opens_with_the_answer(void **state)
{
    (void)state;
    draw_planted(3);
    assert_page("box(one('.answers')).bottom < innerHeight / 2", "true");
    assert_page("texts('.answers dt')", "test.halve");
    /* A difference within the noise goes to the CPU, so crossovers lie a little above 40k. */
    assert_page("texts('.answers dd').replace(/4[0-4][.]\\dk/g, '40k')",
                "With data on the host, cpu wins below 40k, by up to 1250×; "
                "cuda:0 from 40k, by up to 2.0×. "
                "With data on cuda:0, cuda:0 wins at every size, by up to 14×. "
                "With data on opencl:0, cpu wins below 40k, by up to 3.0×; "
                "cuda:0 from 40k, by up to 1.6×.");
    assert_contains(browser_ask("texts('details:has(.plot) > summary')"),
                    "Series reversed With data on the host, cpu wins at every size, by 2.0× to");
    draw_planted(1);
    assert_page("texts('.answers dd')",
                "Only cpu has results: plain threads=1 wins at every size.");
}

static void times_can_be_read_off_logarithmic_axes(void **state)
{
    (void)state;
    draw_planted(3);
    assert_page("all('.marks.d1 use', one('.plot')).length", "21");
    static const char *const CURVES[] = {
        "strayFrom(all('.plot')[0], 0, n => n)",
        "strayFrom(all('.plot')[0], 1, n => 20000 + 0.5 * n)",
        "strayFrom(all('.plot')[0], 2, n => 60000 + 2.4 * n)",
        "strayFrom(all('.plot')[1], 0, n => 10000 + 1.4 * n)", /* the data goes there and back */
        "strayFrom(all('.plot')[1], 1, n => 10000 + 0.1 * n)"};
    for (size_t i = 0; i < COUNT(CURVES); i++)
        assert_page_number(CURVES[i], 1, 0.06);
}

static void crossover_and_noise_are_marked(void **state)
{
    (void)state;
    draw_planted(2);
    assert_page("all('.crossover', one('.plot')).length", "1");
    assert_page_number("readOff(one('.plot'), 'x', middle(box(one('.crossover line'))).x)",
                       strtod(sql("x.db", "SELECT size FROM crossovers WHERE series = 'default' "
                                          "AND residency = 'host'"),
                              NULL),
                       PLANTED_CROSSOVER / 100);
    assert_page("[box(one('.crossover rect')).left < box(one('.crossover line')).left,"
                " box(one('.crossover rect')).right > box(one('.crossover line')).right]",
                "[true,true]");
    /* The band's first and last corners lie above and below the curve's first point. */
    assert_page_number("var band = one('.noise.d0'), [over, under] = [0, band.points.length - 1]"
                       ".map(i => band.points[i].matrixTransform(band.getScreenCTM()).y)"
                       ".map(y => readOff(one('.plot'), 'y', y)); (over - under) / 2 / 16",
                       0.04, 0.02);
}

static void host_and_resident_data_are_side_by_side(void **state)
{
    (void)state;
    draw_planted(2);
    assert_page("texts('section > .figures:has(.plot) figcaption')",
                "Data on the host | Data on cuda:0");
    assert_page("var [host, resident] = all('.plot'); [box(host).top == box(resident).top,"
                "box(host).right < box(resident).left,"
                "all('.axes')[0].textContent == all('.axes')[1].textContent]",
                "[true,true,true]");
}

static void heat_map_compares_tile_widths(void **state)
{
    (void)state;
    draw_planted(2);
    assert_page("texts('tr', one('.tiles'))",
                "tile 16 128 1024 4096 64Ki 256Ki 1Mi 8Mi | "
                "64 2.5× 2.5× 2.5× 2.5× 2.5× 2.5× 2.5× 2.5× | "
                "128 1.4× 1.4× 1.4× 1.4× 1.4× 1.4× 1.4× 1.4× | "
                "256 best best best best best best best best | 512 · · · · 1.1× 1.1× 1.1× 1.1×");
    /* The slower, the darker: the order survives without colour. */
    assert_page("var levels = [3, 4, 2, 1].map(row => "
                "luminance(backdrop(one('.tiles').rows[row].lastElementChild)));"
                "levels.every((level, i) => !i || level < levels[i - 1])",
                "true");
}

static void upload_run_and_download_are_stacked(void **state)
{
    (void)state;
    draw_planted(2);
    assert_page("var bars = all('.spot svg', one('.parts')); [bars[0], bars.at(-1)].map(bar => "
                "all('rect', bar).map(part => part.classList + ' ' + [box(part).left, "
                "box(part).right].map(x => Math.round(100 * (x - box(bar).left) / box(bar).width))"
                ".join('-')).join(' ')).join(' | ')",
                "upload 0-25 run 25-75 download 75-100 | upload 0-40 run 40-60 download 60-100");
}

static void rejected_candidates_are_listed(void **state)
{
    (void)state;
    draw_planted(2);
    assert_page("texts('.rejections li')", "cuda:0 tiled tile=1024 out[3] is 0, not 9");
}

static void values_show_on_hover_and_by_keyboard(void **state)
{
    (void)state;
    draw_planted(2);
    point_at("all('.plot .spot')[16]");
    assert_page("words(one('#values'))",
                "size 1Mi: n=1048576 cpu: 1.05 ms ± 3%, 1.9× as long plain threads=1 "
                "cuda:0: 544 µs ± 3%, chosen tiled tile=256");
    point_at("one('.parts .spot')");
    assert_page("words(one('#values'))",
                "size 16: n=16 tiled tile=256 upload 5 µs run 10 µs download 5 µs in all 20 µs");
    point_at("one('.tiles .spot')");
    assert_page("words(one('#values'))", "size 16: n=16 tiled tile=64 25 µs");
    point_at("one('h1')");
    assert_page("one('#values').checkVisibility()", "false");

    browser_set_width(NARROW_PX);
    browser_ask("one('.plot').focus()");
    press("ArrowRight");
    assert_contains(browser_ask("words(one('#values'))"), "size 32: n=32");
    assert_page("var shown = box(one('#values')); [shown.width > 0, shown.left >= 0,"
                "shown.right <= document.documentElement.clientWidth]",
                "[true,true,true]");
    press("Escape");
    assert_page("one('#values').checkVisibility()", "false");
    assert_string_equal(browser_incidents(), "");
}

static void assert_readable(const char *media, const char *color_scheme, int width_px,
                            bool is_paper_light)
{
    browser_set_media(media, color_scheme);
    browser_set_width(width_px);
    assert_page("unfold(), misplacedText()", "[]");
    assert_page("faintThings()", "[]");
    assert_page("luminance(backdrop(document.body)) > 0.5", is_paper_light ? "true" : "false");
}

static void page_is_readable_light_dark_narrow_and_printed(void **state)
{
    (void)state;
    draw_planted(3);
    assert_readable("screen", "light", 1200, true);
    assert_readable("screen", "dark", 1200, false);
    assert_readable("screen", "light", NARROW_PX, true);
    assert_readable("print", "dark", PAPER_PX, true);
}

static void printing_unfolds_everything_for_a_moment(void **state)
{
    (void)state;
    draw_planted(2);
    browser_ask("var folded = () => all('details:not([open])').length, on_paper;"
                "addEventListener('beforeprint', () => on_paper = folded())");
    assert_non_null(json_object_get(browser_send("Page.printToPDF", "{}"), "data"));
    assert_page("[on_paper, folded()]", "[0,1]");
}

static void colour_is_never_the_only_sign(void **state)
{
    (void)state;
    draw_planted(3);
    assert_page("distinct('.plot .curve', curve => getComputedStyle(curve).strokeDasharray)", "3");
    assert_page("distinct('.plot .marks use', mark => one(mark.href.baseVal).getAttribute('d'))",
                "3");
    assert_page("all('rect', one('.parts .spot')).map(part => getComputedStyle(part).fill)"
                ".map(fill => fill.match(/#[a-z-]+/)).map(id => id && one(id[0]))"
                ".map(hatch => hatch?.getAttribute('patternTransform') ?? 'solid').join()",
                "rotate(45),solid,rotate(-45)");
    assert_page("all('.tiles .spot').every(cell => cell.textContent.trim())", "true");
}

/* Puts the text, as an SQL expression, wherever the page takes a name that nothing has checked. */
static void draw_with_names(const char *text)
{
    remove("x.db");
    plant_halve(3);
    plant_results("other", "Big");
    char statements[4096];
    snprintf(statements, sizeof statements,
             "CREATE TEMP TABLE name AS SELECT %s AS text;"
             "UPDATE model SET name = (SELECT * FROM name), driver = (SELECT * FROM name);"
             "UPDATE verdict SET rejection = (SELECT * FROM name), schedule = (SELECT * FROM name)"
             " WHERE rejection IS NOT NULL;"
             "UPDATE publication SET profile = (SELECT * FROM name) WHERE profile = 'other';",
             text);
    sql("x.db", statements);
    draw();
}

static void names_from_the_database_stay_text(void **state)
{
    (void)state;
#define HOSTILE \
    "</title></script>\"><script>alert(1)</script><img src=x onerror=alert(2)>&amp;%s%n<!--"
    draw_with_names("'harmless'");
    char *skeleton = strdup(browser_ask("skeleton()"));
    draw_with_names("'" HOSTILE "'' onfocus=''alert(3)'");
    assert_string_equal(browser_incidents(), "");
    assert_page("skeleton()", skeleton);
    static const char *const PLACES[] = {"document.title",         "texts('header')",
                                         "texts('.devices')",      "texts('.rejections code')",
                                         "texts('.rejections p')", "texts('footer')"};
    for (size_t i = 0; i < COUNT(PLACES); i++)
        assert_contains(browser_ask(PLACES[i]), HOSTILE "' onfocus='alert(3)");

    draw_with_names("CAST(x'41ff011b42' AS TEXT) || hex(zeroblob(100))");
    assert_page("skeleton()", skeleton);
    assert_contains(browser_ask("texts('.devices')"), "A???B000");
    browser_set_width(NARROW_PX);
    assert_page("unfold(), misplacedText()", "[]");
    free(skeleton);
}

int main(void)
{
    if (!browser_find()) {
        const char *ci = getenv("CI");
        fprintf(stderr, "Chromium is not installed, so the report cannot be tested in it.\n");
        return ci && *ci ? EXIT_FAILURE : EXIT_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(page_needs_nothing_else),
        cmocka_unit_test(page_opens_with_the_answer),
        cmocka_unit_test(times_can_be_read_off_logarithmic_axes),
        cmocka_unit_test(crossover_and_noise_are_marked),
        cmocka_unit_test(host_and_resident_data_are_side_by_side),
        cmocka_unit_test(heat_map_compares_tile_widths),
        cmocka_unit_test(upload_run_and_download_are_stacked),
        cmocka_unit_test(rejected_candidates_are_listed),
        cmocka_unit_test(values_show_on_hover_and_by_keyboard),
        cmocka_unit_test(page_is_readable_light_dark_narrow_and_printed),
        cmocka_unit_test(printing_unfolds_everything_for_a_moment),
        cmocka_unit_test(colour_is_never_the_only_sign),
        cmocka_unit_test(names_from_the_database_stay_text),
    };
    return cmocka_run_group_tests(tests, browser_start, browser_stop);
}
