/* Replays recorded times as a stream of live calls to a choice. */
#include "tools/bench/learning/planted.h"
#include "tools/replay/replay.h"

#include "src/core/status.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A recording has one time for each call, where a program's would vary. */
static const double NOISE = 0.05, SPIKE_SHARE = 0.01;

struct recorded_shape {
    double numbers[XOVER_MAX_CHOICE_DIMENSIONS];
    double ns[XOVER_MAX_ALTERNATIVES]; /* 0: it fails there */
};

struct recording {
    const char *names[XOVER_MAX_ALTERNATIVES];
    size_t name_count, dimension_count, shape_count;
    struct recorded_shape *shapes;
};

static bool add_row(struct recording *recording, const struct table *table, size_t row)
{
    const char *name = table->cells[row * table->column_count];
    size_t alternative = 0, place = 0;
    while (alternative < recording->name_count && strcmp(recording->names[alternative], name) != 0)
        alternative++;
    if (alternative == XOVER_MAX_ALTERNATIVES)
        return replay_fail("%s: there are more than %d alternatives", table->path,
                           XOVER_MAX_ALTERNATIVES);
    recording->names[alternative] = name;
    recording->name_count += alternative == recording->name_count;
    int64_t values[XOVER_MAX_CHOICE_DIMENSIONS + 1] = {0};
    for (size_t i = 0; i <= recording->dimension_count; i++)
        if (!table_integer(table, row, 1 + i, 1, INT64_MAX, &values[i]))
            return false;
    for (size_t same = 0; place < recording->shape_count; place++) {
        for (same = 0; same < recording->dimension_count &&
                       recording->shapes[place].numbers[same] == (double)values[same];)
            same++;
        if (same == recording->dimension_count)
            break;
    }
    recording->shape_count += place == recording->shape_count;
    for (size_t i = 0; i < recording->dimension_count; i++)
        recording->shapes[place].numbers[i] = (double)values[i];
    recording->shapes[place].ns[alternative] = (double)values[recording->dimension_count];
    return true;
}

static double regret(const struct recording *recording, xover_choice *choice, uint64_t *seed,
                     size_t calls)
{
    double total_ns = 0, least_ns = 0;
    for (size_t call = 0; call < calls; call++) {
        const struct recorded_shape *shape =
            &recording->shapes[(size_t)(planted_uniform(seed) * (double)recording->shape_count)];
        xover_pick pick = xover_choose_shape(choice, shape->numbers);
        for (; shape->ns[pick.index] == 0; pick = xover_choose_shape(choice, shape->numbers))
            xover_failed(pick);
        planted_clock_advance(shape->ns[pick.index] * planted_disorder(seed, NOISE, SPIKE_SHARE));
        xover_done(pick);
        double best_ns = INFINITY;
        for (size_t i = 0; i < recording->name_count; i++)
            best_ns = shape->ns[i] > 0 ? fmin(best_ns, shape->ns[i]) : best_ns;
        total_ns += shape->ns[pick.index];
        least_ns += best_ns;
    }
    return total_ns / least_ns;
}

static bool play(const struct recording *recording, uint64_t seed, size_t calls)
{
    static const char *const DIMENSIONS[] = {"a", "a, b", "a, b, c", "a, b, c, d"};
    char names[512] = "";
    for (size_t i = 0; i < recording->name_count; i++)
        text_append(names, sizeof names, "%s,", recording->names[i]);
    struct planted program = {.alternatives = names,
                              .dimensions = DIMENSIONS[recording->dimension_count - 1]};
    xover_context *ctx;
    xover_choice *choice;
    bool is_open =
        !xover_open(&(xover_options){.struct_size = sizeof(xover_options), .database = ""}, &ctx) &&
        !planted_choice(&program, ctx, NULL, &choice);
    if (is_open) {
        double first = regret(recording, choice, &seed, calls);
        printf("%.4f %.4f\n", first, regret(recording, choice, &seed, calls));
    }
    xover_close(ctx);
    return is_open || replay_fail("%s", xover_last_error());
}

bool replay_live(const struct table *table, uint64_t seed, size_t calls)
{
    if (table->column_count < 3 || table->column_count > 2 + XOVER_MAX_CHOICE_DIMENSIONS)
        return replay_fail("%s: the columns must be an alternative, 1 to %d dimensions and a time",
                           table->path, XOVER_MAX_CHOICE_DIMENSIONS);
    struct recording recording = {.dimension_count = table->column_count - 2,
                                  .shapes = calloc(table->row_count, sizeof *recording.shapes)};
    if (!recording.shapes)
        return replay_fail("%s: out of memory", table->path);
    bool is_read = true;
    for (size_t row = 0; is_read && row < table->row_count; row++)
        is_read = add_row(&recording, table, row);
    bool is_played = is_read && play(&recording, seed, calls);
    free(recording.shapes);
    return is_played;
}
