/* Device labels, such as "cuda:1", and lists that select among them. */
#ifndef XOVER_TUNER_LABELS_H
#define XOVER_TUNER_LABELS_H

#include "src/device/device.h"

void label_write(xover_backend backend, size_t index, char label[LABEL_BYTES]);

/* A back end's name alone means its device 0. */
bool label_read(const char *label, xover_backend *backend, size_t *index);

/* Whether one item of a list, `length` characters long, names the device or its back end. */
bool label_is_named(const char *label, const char *item, size_t length);

/* Whether any item of the comma-separated list does. */
bool label_is_listed(const char *label, const char *list);

#endif
