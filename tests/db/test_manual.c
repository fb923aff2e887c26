/* Every query in docs/database.md runs, and finds something in a file that has something to find.
 */
#include "tests/db/fixture.h"

#include <stdlib.h>
#include <string.h>

static void calibrate_add(const struct store_machine *machine, double ns)
{
    struct sample sample;
    sample_init(&sample, "add_i32", ns);
    sample.timings[3] = sample.timings[4] = sample.timings[5];
    sample.timings[3].resident = sample.timings[4].resident = true;
    sample.timings[4].schedule = "tiled tile=64";
    struct store *store = open_machine("x.db", machine, (struct store_device[]){CPU, BIG_GPU}, 2);
    publish(store, &sample);
    store_close(store);
}

static void every_query_finds_rows(void **state)
{
    (void)state;
    static const char OPENING[] = "```sql\n";
    make_database("x.db");
    calibrate_add(&DESK, 10);
    calibrate_add(&(struct store_machine){"5e", "Model 7", DESK.gpus, DESK.drivers}, 20);
    struct bytes page = read_bytes(SOURCE_FOLDER "/docs/database.md");
    size_t count = 0;
    for (char *query = strstr((char *)page.data, OPENING); query; count++) {
        query += sizeof OPENING - 1;
        char *end = strstr(query, "```");
        assert_non_null(end);
        *end = '\0';
        if (!*sql("x.db", query))
            fail_msg("this finds nothing: %s", query);
        query = strstr(end + 1, OPENING);
    }
    assert_true(count >= 10);
    free(page.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SCRATCH_TEST(every_query_finds_rows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
