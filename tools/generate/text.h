/* Strings, lists, files and errors. Memory lasts until free_everything. */
#ifndef XOVER_GENERATE_TEXT_H
#define XOVER_GENERATE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* A string that grows. All zero is the empty one. */
struct text {
    char *bytes;
    size_t length, capacity;
};

/* Pointers. All zero is the empty list. */
struct list {
    void **items;
    size_t count, capacity;
};

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH(type, item, list)                                              \
    for (type * item, *const *item##_at = (type *const *)(list).items;          \
         item##_at && item##_at < (type *const *)(list).items + (list).count && \
         (item = *item##_at, true);                                             \
         item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct place {
    const char *path;
    unsigned line, column; /* 0: the whole file */
};

/* Prints "FILE:LINE:COLUMN: error: ..." and gives up. */
_Noreturn void refuse(struct place place, const char *format, ...) PRINTF_LIKE(2);
void warn(struct place place, const char *format, ...) PRINTF_LIKE(2);
#define fail(path, ...) refuse((struct place){path, 0, 0}, __VA_ARGS__)

/* Each program that links this defines what follows an error. */
_Noreturn void give_up(const char *message);

void *allocate(size_t count, size_t bytes_each); /* zeroed; never NULL */
void *copied(const void *original, size_t bytes);
#define NEW(type, ...) ((type *)copied(&(type){__VA_ARGS__}, sizeof(type)))
void free_everything(void);

void list_add(struct list *list, const void *item); /* not while FOR_EACH walks it */

void text_add_list(struct text *text, const char *format, va_list arguments);
void text_add(struct text *text, const char *format, ...) PRINTF_LIKE(2);
void text_add_bytes(struct text *text, const char *bytes, size_t count);
const char *text_string(const struct text *text);

const char *formatted(const char *format, ...) PRINTF_LIKE(1);

bool is_same(const char *one, const char *other);
const char *after(const char *string, const char *prefix); /* NULL unless it starts so */

/* Whether `word` is one of `words`, which are separated by spaces. */
bool among(const char *word, const char *words);

size_t identifier_length(const char *text); /* of the ASCII one that starts it, or 0 */
uint64_t hash_of(const char *text);

/* A C string literal, with a line for each of the string's lines. */
const char *quoted(const char *string);

/* Without a byte-order mark, and with every kind of line end as '\n'. */
const char *read_file(const char *path);
void write_file(const char *path, const char *contents);

#endif
