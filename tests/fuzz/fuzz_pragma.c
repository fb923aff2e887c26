/* Any text after `#pragma xover` is refused with its place, or gives phrases that are safe to put
 * into C: each on one line, with its brackets balanced. */
#include "tests/fuzz/fuzz.h"
#include "tools/generate/pragma.h"

#include <setjmp.h>

static jmp_buf refused;

void give_up(const char *message)
{
    require(after(message, "k.c:") && strstr(message, ": error: "));
    longjmp(refused, 1);
}

static void check_phrase(const struct phrase *phrase)
{
    int depth = 0;
    require(*phrase->text && !strpbrk(phrase->text, "\n;#\"\\"));
    require(phrase->place.line > 0 && phrase->place.column > 0);
    for (const char *at = phrase->text; *at; at++) {
        depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        require(depth >= 0);
    }
    require(depth == 0);
}

static void check_text(const char *text)
{
    struct list clauses = {0};
    const char *end = read_pragma(text, (struct place){"k.c", 1, 14}, &clauses);
    require(end >= text && end <= text + strlen(text) && (!*end || *end == '\n'));
    FOR_EACH (struct clause, clause, clauses) {
        require(clause->phrases.count > 0 &&
                (clause->kind == CLAUSE_MAP) == (clause == clauses.items[0]));
        require(clause->kind != CLAUSE_MAP || clause->phrases.count % 3 == 0);
        FOR_EACH (struct phrase, phrase, clause->phrases)
            check_phrase(phrase);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = input_text(data, size);
    if (!setjmp(refused))
        check_text(text);
    free_everything();
    free(text);
    return 0;
}
