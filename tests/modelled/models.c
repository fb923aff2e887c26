/* The machines that are modelled. */
#include "tests/modelled/device.h"

#define DRIVER                                                                                 \
    .load_ns = 210e6, .start_ns = 147e6, .launch_ns = 3600, .copy_ns = 2500, .record_ns = 200, \
    .latency_ns = 5400, .wake_ns = 5000

const struct gpu_model MODELLED_H100 = {.name = "H100",
                                        DRIVER,
                                        .pageable_up = 6,
                                        .pageable_down = 9,
                                        .pinned_up = 39,
                                        .pinned_down = 45,
                                        .both_ways = 52,
                                        .memory_rate = 2975,
                                        .mapped_rate = 45,
                                        .mapped_both_ways = 67,
                                        .memory_bytes = 80000000000,
                                        .cores = 16,
                                        .thread_rate = 5.5,
                                        .host_rate = 28,
                                        .cpu_rate = 84};

/* Its pageable copies are as fast as its pinned ones. */
const struct gpu_model MODELLED_GH200 = {.name = "GH200",
                                         DRIVER,
                                         .pageable_up = 100,
                                         .pageable_down = 100,
                                         .pinned_up = 100,
                                         .pinned_down = 100,
                                         .both_ways = 200,
                                         .memory_rate = 3500,
                                         .mapped_rate = 100,
                                         .mapped_both_ways = 200,
                                         .memory_bytes = 96000000000,
                                         .cores = 72,
                                         .thread_rate = 12,
                                         .host_rate = 170,
                                         .cpu_rate = 340};

/* On eight lanes of PCIe 4, where kernels reach host memory more slowly than copies do. */
const struct gpu_model MODELLED_LAPTOP = {.name = "laptop",
                                          DRIVER,
                                          .pageable_up = 7,
                                          .pageable_down = 6,
                                          .pinned_up = 12,
                                          .pinned_down = 12,
                                          .both_ways = 20,
                                          .memory_rate = 180,
                                          .mapped_rate = 8,
                                          .mapped_both_ways = 14,
                                          .memory_bytes = 4000000000,
                                          .cores = 8,
                                          .thread_rate = 8,
                                          .host_rate = 16,
                                          .cpu_rate = 30};
