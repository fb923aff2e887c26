/* Reading names and numbers in ASCII. */
#include "src/core/text.h"

#include <string.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

const char *skip_spaces(const char *text)
{
    while (*text == ' ' || (*text >= '\t' && *text <= '\r'))
        text++;
    return text;
}

size_t name_length(const char *text)
{
    size_t length = 0;
    while (text[length] == '_' || (lower(text[length]) >= 'a' && lower(text[length]) <= 'z') ||
           (length > 0 && is_digit(text[length])))
        length++;
    return length;
}

bool name_is(const char *text, size_t length, const char *name)
{
    return strncmp(text, name, length) == 0 && name[length] == '\0';
}

bool name_is_like(const char *text, size_t length, const char *name)
{
    for (size_t i = 0; i < length; i++)
        if (!name[i] || lower(text[i]) != lower(name[i]))
            return false;
    return name[length] == '\0';
}

bool read_integer(const char **text, int64_t *out)
{
    bool is_negative = **text == '-';
    const char *at = *text + is_negative;
    if (!is_digit(*at))
        return false;
    int64_t value = 0;
    for (; is_digit(*at); at++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *at - '0', &value))
            return false;
    *out = is_negative ? -value : value;
    *text = at;
    return true;
}

bool read_setting(const char **text, size_t *length, int64_t *value)
{
    *length = name_length(*text);
    const char *at = skip_spaces(*text + *length);
    if (*length == 0 || *at != '=')
        return false;
    at = skip_spaces(at + 1);
    if (!read_integer(&at, value) || name_length(at))
        return false;
    at = skip_spaces(at);
    *text = skip_spaces(at + (*at == ','));
    return true;
}
