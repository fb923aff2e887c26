/* The transfers in the cost model: where an array is, and what moving it costs. */
#ifndef XOVER_DISPATCH_MOVEMENT_H
#define XOVER_DISPATCH_MOVEMENT_H

#include "db/snapshot.h"
#include "src/core/description.h"

/* A seat is a place where a call can run: the CPU, whose memory is the host's, or a device in one
 * driver context. A set of seats is a mask of their bits. */
enum {
    MAX_SEATS = 32,
    CPU_SEAT = 0,
    HOST = 1 << CPU_SEAT
};

static inline uint32_t seat_bit(size_t seat)
{
    return (uint32_t)1 << seat;
}

static inline size_t first_seat(uint32_t seats)
{
    return (size_t)__builtin_ctz(seats);
}

struct seat {
    xover_backend backend;
    size_t index;                          /* the number in its label */
    const struct snapshot_device *results; /* NULL if it has none */
    bool has_double;
};

/* An array as the cost model sees it. It has no padding, so that memcmp can compare two. */
struct datum {
    uint32_t current; /* the seats that hold it; none if it is yet to be written */
    int16_t home;     /* the seat where it must end once written; NONE if it may stay anywhere */
    uint16_t traits;
};

enum {
    DATUM_PINNED = 1,
    DATUM_SHAREABLE = 2, /* a device that shares the host's memory could work on it there */
    DATUM_KEPT = 4,      /* a copy stays current after the call, to serve later ones */
    DATUM_PARTIAL = 8    /* the call covers only part of it, so writing needs the rest too */
};

struct movement {
    double upload_ns, download_ns;
};

double transfer_ns(const struct snapshot_device *device, enum direction direction,
                   enum host_memory kind, double bytes);

/* The kind of host memory as which a device would use the array: shared only where that measured
 * faster than copying. */
enum host_memory datum_kind(const struct snapshot_device *device, struct datum datum, double bytes);

/* Adds the cost of using the array on a seat, by way of the host, and updates where it is. */
void datum_use(struct datum *datum, double bytes, xover_access access, const struct seat *seats,
               size_t seat, struct movement *sum);

/* Adds the cost of taking a written array home. */
void datum_settle(struct datum *datum, double bytes, const struct seat *seats,
                  struct movement *sum);

#endif
