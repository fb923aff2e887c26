/* What measuring needs from the machine: a turn, quiet, sleep, and a choice of ICD files. */
#ifndef XOVER_TUNER_OS_HOST_H
#define XOVER_TUNER_OS_HOST_H

#include "src/os/os.h"

void host_sleep_ns(double ns); /* a signal may cut it short */

/* The right to measure on this machine, whoever asks: a lock on a file in $TMPDIR or /tmp. */
struct turn;

xover_status turn_open(struct turn **out);
bool turn_try(struct turn *turn);
void turn_close(struct turn *turn); /* accepts NULL */

/* Zero it, then update it now and then. */
struct load_meter {
    uint64_t since_ns;
    double all_s, own_s;
    double others_share; /* of this process's cores, over the last quarter second or more */
};

void load_meter_update(struct load_meter *meter);

/* Makes a temporary folder that shows the OpenCL loader only the ICD files that are chosen. */
xover_status icd_folder_create(char (*paths)[OS_PATH_BYTES], const bool *is_chosen, size_t count,
                               char folder[OS_PATH_BYTES]);
void icd_folder_remove(char folder[OS_PATH_BYTES]); /* and empties the name; accepts "" */

#endif
