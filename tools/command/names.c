/* Names that people type: finding the one meant, or saying which is nearest. */
#include "tools/command/names.h"

#include "src/core/status.h"
#include "src/core/text.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_COMPARED = 96, /* the longest name there is */
    MIN_FRAGMENT = 3,  /* shorter pieces occur in too many names to point at one */
    MAX_LISTED = 40
};

int names_find(const char *typed, const char *const *valid, size_t count)
{
    typed = skip_spaces(typed);
    size_t length = strlen(typed);
    while (length && isspace((unsigned char)typed[length - 1]))
        length--;
    for (size_t i = 0; i < count; i++)
        if (name_is(typed, length, valid[i]))
            return (int)i;
    for (size_t i = 0; i < count; i++)
        if (name_is_like(typed, length, valid[i]))
            return (int)i;
    return -1;
}

static size_t smaller(size_t one, size_t other)
{
    return one < other ? one : other;
}

static bool same_letter(char one, char other)
{
    return tolower((unsigned char)one) == tolower((unsigned char)other);
}

/* How many letters must be added, dropped, changed or swapped with their neighbour. */
static size_t edit_distance(const char *one, const char *other)
{
    size_t rows = strnlen(one, MAX_COMPARED), columns = strnlen(other, MAX_COMPARED);
    unsigned char cost[MAX_COMPARED + 1][MAX_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j)
                best = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + (size_t)!same_letter(one[i - 1], other[j - 1]));
            if (i > 1 && j > 1 && same_letter(one[i - 1], other[j - 2]) &&
                same_letter(one[i - 2], other[j - 1]))
                best = smaller(best, (size_t)cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[rows][columns];
}

const char *names_nearest(const char *typed, const char *const *valid, size_t count)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX, length = strlen(typed + strspn(typed, "-"));
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(typed, valid[i]);
        bool overlaps = (length >= MIN_FRAGMENT && strcasestr(valid[i], typed)) ||
                        (strlen(valid[i]) >= MIN_FRAGMENT && strcasestr(typed, valid[i]));
        if (distance < least && (overlaps || distance <= (length + 2) / 3)) {
            least = distance;
            nearest = valid[i];
        }
    }
    return nearest;
}

xover_status names_refuse(const char *typed, const char *kind, const char *const *valid,
                          size_t count)
{
    char text[MESSAGE_BYTES] = "";
    const char *nearest = names_nearest(typed, valid, count);
    text_append(text, sizeof text, "\"%.100s\" is not %s", typed, kind);
    if (nearest)
        text_append(text, sizeof text, "; did you mean %s?", nearest);
    else
        text_append(text, sizeof text, ".");
    for (size_t i = 0; i < count && i < MAX_LISTED; i++)
        text_append(text, sizeof text, "%s%s", i ? ", " : " Valid: ", valid[i]);
    if (count > MAX_LISTED)
        text_append(text, sizeof text, ", and %zu more", count - MAX_LISTED);
    return fail(XOVER_ERROR_ARGUMENT, "%s", text);
}
