/* Made-up results for test.halve, whose every figure on the page can be worked out by hand.
 *
 *     cpu        n ns; in the series `reversed`, a quarter of that
 *     cuda:0     10 us + 0.1 n ns with tile=256; each transfer 5 us + 0.2 n ns
 *     opencl:0   50 us + 2 n ns, and the same transfers
 *
 * So from the host, cuda:0 wins from n = 40000. Its tile=64 takes 2.5 times as long, tile=128 1.4
 * times, and tile=512, which is measured only from 64Ki, 1.1 times. Its tile=1024 is rejected. */
#ifndef XOVER_TESTS_REPORT_PLANTED_H
#define XOVER_TESTS_REPORT_PLANTED_H

#include "tests/command/run.h"

/* Publishes them in x.db for this machine, with the first `device_count` of those devices. */
void plant_halve(size_t device_count);

#endif
