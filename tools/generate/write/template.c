/* Fills in templates. */
#include "tools/generate/write/template.h"

#include <string.h>

static struct value *find_value(const struct values *values, const char *key, size_t length)
{
    struct value *value = values->first;
    while (value && (strlen(value->key) != length || strncmp(value->key, key, length) != 0))
        value = value->next;
    return value;
}

void put(struct values *values, const char *key, const char *format, ...)
{
    struct value *value = find_value(values, key, strlen(key));
    if (!value) {
        value = allocate(1, sizeof *value);
        *value = (struct value){.next = values->first, .key = key};
        values->first = value;
    }
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&value->text, format, arguments);
    va_end(arguments);
}

const char *value_of(const struct values *values, const char *key)
{
    const struct value *value = find_value(values, key, strlen(key));
    return value ? text_string(&value->text) : values->outer ? value_of(values->outer, key) : "";
}

/* Reads a key up to `terminator`, passes both, and gives the key's value. */
static const char *take_value(const char **at, const char *terminator, const struct values *values)
{
    size_t length = strcspn(*at, terminator);
    const char *value = value_of(values, formatted("%.*s", (int)length, *at));
    *at += length + ((*at)[length] != '\0');
    return value;
}

const char *fill(const char *template, const struct values *values)
{
    struct text text = {0};
    for (const char *at = template; *at;) {
        bool is_kept = true;
        while (*at == '?' || *at == '!') {
            bool wants_empty = *at++ == '!';
            is_kept &= (*take_value(&at, "|", values) == '\0') == wants_empty;
        }
        const char *end = at + strcspn(at, "\n");
        while (is_kept && at < end) {
            size_t length = strcspn(at, "@\n");
            text_add(&text, "%.*s", (int)length, at);
            at += length;
            if (*at == '@') {
                at++;
                text_add(&text, "%s", take_value(&at, "@", values));
            }
        }
        text_add(&text, "%s", is_kept ? "\n" : "");
        at = end + (*end != '\0');
    }
    return text_string(&text);
}
