/* A modelled GPU, for checking plans. Work is done as it is enqueued, and only its time is
 * modelled: each thread has a virtual clock, and the device has two copy engines and one for
 * kernels. Nothing that it reports is a measurement. */
#ifndef XOVER_TESTS_MODELLED_DEVICE_H
#define XOVER_TESTS_MODELLED_DEVICE_H

#include "src/backend/backend.h"

#define XOVER_MODELLED ((xover_backend)3) /* its one device is "modelled:0" */

/* Rates are in bytes a nanosecond, which is GB/s. */
struct gpu_model {
    const char *name;
    double load_ns, start_ns;
    double launch_ns, copy_ns,
        record_ns;     /* that the driver, one thread at a time, takes to enqueue */
    double latency_ns; /* from the end of work until a waiting host knows */
    double pageable_up, pageable_down, pinned_up, pinned_down, both_ways;
    double memory_rate;                   /* at which kernels read and write */
    double mapped_rate, mapped_both_ways; /* the same in pinned host memory: each way, and in all */
    uint64_t memory_bytes;
    /* The host. */
    size_t cores;
    double wake_ns;
    double thread_rate, host_rate; /* of copying into a block or out: by one thread, and by all */
    double cpu_rate;               /* of a streaming kernel on every core */
};

/* The first has figures that were measured on an H100 80GB on PCIe 5, or fitted to whole calls
 * there: the rates of the host's copies and of mapped memory. The others' are assumed. */
extern const struct gpu_model MODELLED_H100, MODELLED_GH200, MODELLED_LAPTOP;

/* What a launch does; it reports each array that it reads or writes. */
typedef void modelled_entry(const struct launch *launch);
void modelled_touch(const void *array, size_t bytes, bool is_written);

/* Set while no context is open. */
extern struct modelled_settings {
    struct gpu_model model;
    modelled_entry *(*find_entry)(const char *name);    /* NULL if there is none of that name */
    bool skips_copies;                                  /* so that large plans are quick to time */
    void (*on_upload)(const struct transfer *transfer); /* may be NULL, and may block */
    void (*on_wait)(void);                              /* may be NULL; it follows each wait */
} modelled;

/* This thread's virtual clock. */
double modelled_now_ns(void);
void modelled_set_clock(double ns);

#endif
