/* Reads devices' names. */
#include "src/core/device_name.h"

#include "src/core/status.h"
#include "src/core/text.h"

#define NAME(name) #name,
static const char *const names[] = {BACKENDS(NAME)};
const int backend_count = XOVER_COUNT(names);
_Static_assert(XOVER_COUNT(names) <= MAX_BACKENDS, "raise MAX_BACKENDS");

const char *backend_name(xover_backend backend)
{
    return (size_t)backend < XOVER_COUNT(names) ? names[backend] : "unknown";
}

xover_status device_pattern_parse(const char *text, struct device_pattern *out)
{
    const char *name = skip_spaces(text);
    size_t length = name_length(name);
    const char *at = skip_spaces(name + length);
    int64_t index = NONE;
    bool is_valid = true;
    if (*at == ':') {
        at = skip_spaces(at + 1);
        is_valid = read_integer(&at, &index) && index >= 0 && index < MAX_BACKEND_DEVICES;
    }
    for (int backend = 0; is_valid && !*skip_spaces(at) && backend < backend_count; backend++) {
        if (name_is_like(name, length, backend_name((xover_backend)backend)) &&
            (backend != XOVER_CPU || index == NONE)) {
            *out = (struct device_pattern){(xover_backend)backend, (int)index};
            return XOVER_OK;
        }
    }
    return fail(XOVER_ERROR_ARGUMENT,
                "\"%.64s\" is not a device; use cpu, opencl, cuda, or one with its number, such "
                "as cuda:0 (`xover devices` lists them)",
                text);
}

void device_pattern_format(struct device_pattern pattern, char text[LABEL_BYTES])
{
    text[0] = '\0';
    text_append(text, LABEL_BYTES, "%s", backend_name(pattern.backend));
    if (pattern.index != NONE)
        text_append(text, LABEL_BYTES, ":%d", pattern.index);
}
