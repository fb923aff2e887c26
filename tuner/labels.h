/* Device labels, such as "cuda:1". */
#ifndef XOVER_TUNER_LABELS_H
#define XOVER_TUNER_LABELS_H

#include "src/backend/backend.h"

void label_write(xover_backend backend, size_t index, char label[LABEL_BYTES]);

/* A back end's name alone means its device 0. */
bool label_read(const char *label, xover_backend *backend, size_t *index);

#endif
