/* Strings, files and fatal errors. */
#include "tools/generate/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct block {
    struct block *previous;
    max_align_t contents[];
};

static struct block *latest_block;

static void free_blocks(void)
{
    while (latest_block) {
        struct block *block = latest_block;
        latest_block = block->previous;
        free(block);
    }
}

void fail(const char *place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: error: ", place);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

void *allocate(size_t count, size_t bytes_each)
{
    struct block *block = calloc(1, sizeof *block + count * bytes_each);
    if (!block)
        fail("xover-generate", "out of memory");
    if (!latest_block)
        atexit(free_blocks);
    block->previous = latest_block;
    latest_block = block;
    return block->contents;
}

void text_add_list(struct text *text, const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    if (!text->bytes || text->length + length >= text->capacity) {
        text->capacity = 2 * text->length + length + 1;
        text->bytes = memcpy(allocate(text->capacity, 1), text_string(text), text->length);
    }
    vsnprintf(text->bytes + text->length, length + 1, format, arguments);
    text->length += length;
}

void text_add(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add_list(text, format, arguments);
    va_end(arguments);
}

const char *text_string(const struct text *text)
{
    return text->bytes ? text->bytes : "";
}

const char *formatted(const char *format, ...)
{
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&text, format, arguments);
    va_end(arguments);
    return text_string(&text);
}

bool among(const char *word, const char *words)
{
    size_t length = strlen(word);
    while (*words) {
        size_t next_length = strcspn(words, " ");
        if (next_length == length && strncmp(word, words, length) == 0)
            return true;
        words += next_length + (words[next_length] == ' ');
    }
    return false;
}

const char *quoted(const char *string)
{
    struct text text = {0};
    for (const char *at = string; *at; at++) {
        if (*at == '\n')
            text_add(&text, "\\n%s", at[1] ? "\"\n    \"" : "");
        else if (*at == '"' || *at == '\\' || (*at == '?' && at[1] == '?'))
            text_add(&text, *at == '?' ? "%c\\" : "\\%c", *at); /* two '?' may start a trigraph */
        else
            text_add(&text, "%c", *at);
    }
    return formatted("\"%s\"", text_string(&text));
}

const char *read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        fail(path, "%s", strerror(errno));
    struct text text = {0};
    char part[4096];
    for (size_t count; (count = fread(part, 1, sizeof part, file)) > 0;) {
        if (memchr(part, '\0', count))
            fail(path, "this is not UTF-8 text; if it is UTF-16, save it as UTF-8");
        text_add(&text, "%.*s", (int)count, part);
    }
    if (ferror(file))
        fail(path, "%s", strerror(errno));
    fclose(file);
    return text_string(&text);
}

void write_file(const char *path, const char *contents)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        fail(path, "cannot write: %s", strerror(errno));
    bool is_written = fputs(contents, file) >= 0;
    if (fclose(file) != 0 || !is_written) {
        int cause = errno;
        remove(path); /* or make would take the stump for up to date */
        fail(path, "cannot write: %s", strerror(cause));
    }
}
