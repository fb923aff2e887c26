/* Strings, lists, files and errors. */
#include "tools/generate/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct block {
    struct block *previous;
    max_align_t contents[];
};

static struct block *latest_block;

void free_everything(void)
{
    while (latest_block) {
        struct block *block = latest_block;
        latest_block = block->previous;
        free(block);
    }
}

static const char *message_at(struct place place, const char *severity, const char *format,
                              va_list arguments)
{
    struct text text = {0};
    text_add(&text, "%s", place.path);
    if (place.line)
        text_add(&text, ":%u:%u", place.line, place.column);
    text_add(&text, ": %s: ", severity);
    text_add_list(&text, format, arguments);
    return text_string(&text);
}

void refuse(struct place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = message_at(place, "error", format, arguments);
    va_end(arguments);
    give_up(message);
}

void warn(struct place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s\n", message_at(place, "warning", format, arguments));
    va_end(arguments);
}

void *allocate(size_t count, size_t bytes_each)
{
    struct block *block = calloc(1, sizeof *block + count * bytes_each);
    if (!block)
        give_up("xover-generate: error: out of memory");
    block->previous = latest_block;
    latest_block = block;
    return block->contents;
}

void *copied(const void *original, size_t bytes)
{
    void *copy = allocate(1, bytes);
    return bytes ? memcpy(copy, original, bytes) : copy;
}

void list_add(struct list *list, const void *item)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->count + 4;
        void **items = allocate(list->capacity, sizeof *items);
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = (void *)item;
}

static void make_room(struct text *text, size_t length)
{
    if (!text->bytes || text->length + length >= text->capacity) {
        text->capacity = 2 * text->length + length + 1;
        text->bytes = memcpy(allocate(text->capacity, 1), text_string(text), text->length);
    }
}

void text_add_bytes(struct text *text, const char *bytes, size_t count)
{
    make_room(text, count);
    memcpy(text->bytes + text->length, bytes, count);
    text->length += count;
}

void text_add_list(struct text *text, const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    make_room(text, length);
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

bool is_same(const char *one, const char *other)
{
    return strcmp(one, other) == 0;
}

const char *after(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0 ? string + strlen(prefix) : NULL;
}

size_t identifier_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return isdigit((unsigned char)*text) ? 0 : length;
}

/* FNV-1a. */
uint64_t hash_of(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash;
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
            text_add_bytes(&text, at, 1);
    }
    return formatted("\"%s\"", text_string(&text));
}

static const char *cleaned(const char *text)
{
    const char *unmarked = after(text, "\xEF\xBB\xBF");
    char *clean = allocate(strlen(text) + 1, 1), *next = clean;
    for (const char *at = unmarked ? unmarked : text; *at; at++)
        if (at[0] != '\r' || at[1] != '\n')
            *next++ = (char)(*at == '\r' ? '\n' : *at);
    return clean;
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
    return cleaned(text_string(&text));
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
