/* A modelled GPU, for checking plans. Work is done as it is enqueued, and only its time is
 * modelled: each thread has a virtual clock, and the device has two copy engines and one for
 * kernels. Nothing that it reports is a measurement. */
#ifndef XOVER_TESTS_MODELLED_DEVICE_H
#define XOVER_TESTS_MODELLED_DEVICE_H

#include "src/backend/backend.h"

#define XOVER_MODELLED ((xover_backend)3) /* its one device is "modelled:0" */

/* Rates are in bytes a nanosecond, which is GB/s. */
struct gpu_model {
    double load_ns, start_ns;
    double launch_ns, copy_ns, record_ns; /* that the host takes to enqueue each */
    double latency_ns;                    /* from the end of work until a waiting host knows */
    double pageable_up, pageable_down, pinned_up, pinned_down, both_ways;
    double memory_rate; /* at which kernels read and write */
    uint64_t memory_bytes;
};

/* Its figures were measured on an H100 80GB on PCIe 5. */
extern const struct gpu_model MODELLED_H100;

/* What a launch does; it returns the bytes that it reads and writes. */
typedef size_t modelled_entry(const struct launch *launch);

/* Set while no context is open. */
extern struct modelled_settings {
    struct gpu_model model;
    modelled_entry *(*find_entry)(const char *name);    /* NULL if there is none of that name */
    bool skips_copies;                                  /* so that large plans are quick to time */
    void (*on_upload)(const struct transfer *transfer); /* may be NULL, and may block */
} modelled;

/* This thread's virtual clock. */
double modelled_now_ns(void);

#endif
