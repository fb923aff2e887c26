/* Adds a process's calls to the tally, without a lock. */
#include "tools/blas/tally.h"

#include "src/core/hash.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_PROBES = 64
};

struct tally *tally_open(void)
{
    const char *path = secure_getenv(TALLY_VARIABLE);
    const int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    void *tally =
        lseek(file, 0, SEEK_END) == sizeof(struct tally)
            ? mmap(NULL, sizeof(struct tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
            : MAP_FAILED;
    close(file);
    return tally == MAP_FAILED ? NULL : tally;
}

void tally_add(struct tally *tally, enum blas_routine routine, const double extents[3],
               const char *place, uint64_t ns)
{
    uint8_t logs[3];
    uint64_t seed = routine;
    for (size_t i = 0; i < 3; i++) {
        logs[i] = (uint8_t)ilogb(fmax(extents[i], 1));
        seed = seed << 8 | logs[i];
    }
    const uint64_t key = hash_text(seed, place) | UINT64_C(1) << 63;
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        struct tally_cell *cell = &tally->cells[(key + probe) % TALLY_CELLS];
        uint64_t found = cell->key;
        if (!found && atomic_compare_exchange_strong(&cell->key, &found, key)) {
            cell->routine = (uint8_t)routine;
            memcpy(cell->log_extents, logs, sizeof logs);
            snprintf(cell->place, sizeof cell->place, "%s", place);
        } else if (found != key) {
            continue;
        }
        cell->calls++;
        cell->ns += ns;
        cell->size += (uint64_t)fmin(extents[0] * extents[1] * extents[2], 0x1p62);
        return;
    }
    tally->uncounted_calls++;
}

void tally_note_hindrance(struct tally *tally, enum blas_routine routine, const char *reason)
{
    if (!atomic_exchange(&tally->has_hindrance[routine], true))
        snprintf(tally->hindrances[routine], TALLY_TEXT_BYTES, "%s", reason);
}
