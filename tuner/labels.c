/* Device labels, such as "cuda:1", and lists that select among them. */
#include "tuner/labels.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void label_write(xover_backend backend, size_t index, char label[LABEL_BYTES])
{
    if (backend == XOVER_CPU)
        snprintf(label, LABEL_BYTES, "cpu");
    else
        snprintf(label, LABEL_BYTES, "%s:%zu", backend_name(backend), index);
}

bool label_read(const char *label, xover_backend *backend, size_t *index)
{
    size_t length = strcspn(label, ":");
    *index = 0;
    if (label[length] == ':') {
        char *end = NULL;
        *index = strtoul(label + length + 1, &end, 10);
        if (!isdigit((unsigned char)label[length + 1]) || *end)
            return false;
    }
    for (int i = 0; i < BACKEND_COUNT; i++) {
        *backend = (xover_backend)i;
        const char *name = backend_name(*backend);
        if (strlen(name) == length && strncmp(name, label, length) == 0)
            return true;
    }
    return false;
}

bool label_is_named(const char *label, const char *item, size_t length)
{
    return length > 0 && strncmp(label, item, length) == 0 &&
           (label[length] == '\0' || label[length] == ':');
}

bool label_is_listed(const char *label, const char *list)
{
    while (*(list += strspn(list, ", "))) {
        size_t length = strcspn(list, ", ");
        if (label_is_named(label, list, length))
            return true;
        list += length;
    }
    return false;
}
