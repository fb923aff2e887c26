/* A folder that stands for "/", made afresh for each test with a clean environment. */
#ifndef XOVER_TESTS_OS_FAKE_ROOT_H
#define XOVER_TESTS_OS_FAKE_ROOT_H

#include "src/os/probe.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

extern char root[OS_PATH_BYTES];

int create_root(void **state);
int remove_root(void **state);
#define ROOT_TEST(test) cmocka_unit_test_setup_teardown(test, create_root, remove_root)

/* The real path of a fake one; valid until the next call. */
const char *in_root(const char *path);

/* Writes a file, and the folders above it. */
void put(const char *path, const char *text);

#endif
