/* Strings, files and fatal errors. Memory lasts as long as the process. */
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

/* Prints "PLACE: error: ..." and exits with 1. */
_Noreturn void fail(const char *place, const char *format, ...) PRINTF_LIKE(2);

void *allocate(size_t count, size_t bytes_each); /* zeroed; never NULL */

void text_add_list(struct text *text, const char *format, va_list arguments);
void text_add(struct text *text, const char *format, ...) PRINTF_LIKE(2);
const char *text_string(const struct text *text);

const char *formatted(const char *format, ...) PRINTF_LIKE(1);

/* Whether `word` is one of `words`, which are separated by spaces. */
bool among(const char *word, const char *words);

/* A C string literal, with a line for each of the string's lines. */
const char *quoted(const char *string);

const char *read_file(const char *path);
void write_file(const char *path, const char *contents);

#endif
